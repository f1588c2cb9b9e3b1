"""What a column's name indicates: its role, or a category other than a verifier."""

import re
from collections.abc import Iterable
from enum import StrEnum


class Role(StrEnum):
    """How a column is read."""

    PROBLEM = "problem"
    CANDIDATE = "candidate"
    ANSWER = "answer"
    CORRECT = "correct"
    VOTER = "voter"  # this and VOTE are the long layout's, which has a row per vote
    VOTE = "vote"
    VERIFIER = "verifier"
    SKIPPED = "skipped"
    AMBIGUOUS = "ambiguous"
    AMBIGUOUS_ID = "ambiguous id"  # it may identify the problems or the candidates


# For each role, regular expressions for a name's letters and digits, the best first.
ID_SUFFIX = "(id|idx|index|no|num|number)"
PROBLEM = "(question|prompt|query|task|item|instance|example)"
SAMPLE = "(candidate|response|sample|completion|generation|rollout|solution)"
VOTER = "(worker|annotator|rater|labell?er|judge|verifier)"
ROLE_PATTERNS = {
    Role.PROBLEM: [f"(problem|q){ID_SUFFIX}", PROBLEM + ID_SUFFIX, "problem", PROBLEM],
    Role.CANDIDATE: ["candidate(id)?", SAMPLE + ID_SUFFIX],
    Role.ANSWER: ["(extracted|predicted|model)answers?", "answer(id)?", "finalanswer"],
    Role.CORRECT: ["correct(id)?", "(is|answer)correct", "(gold|true)?label"],
    Role.VOTER: [f"{VOTER}({ID_SUFFIX}|name|model)?"],
    Role.VOTE: ["vote|rating|verdict|score|reward|judge?ment|annotation", "label"],
}

# The expressions below are for a normalized name, in which _ separates the words.
SIZE_PATTERN = (
    "(.*_)?(tokens|latency|duration|elapsed|(token|word|char)_count)(_.*)?"
    "|(.*_)?(length|len|(run)?time|cost)(_s|_sec|_seconds|_ms|_usd|_chars)?"
    "|(n_|num_)?(chars|words|steps|seconds)|temperature|timestamp"
)
SCORE_PATTERN = ".*(score|verdict|reward)s?"
FREE_TEXT_PATTERN = (
    "working|response|completion|generation|solution|output"
    "|(.*_)?(reason|reasoning|rationale|explanation)"
)
JUDGE_PATTERN = ".*(judge|verifier|评委).*"
COMMENT_PATTERN = ".*(comment|feedback|critique|note|prompt)s?"
SYSTEM_PATTERN = ".*(model|system).*"
ID_PATTERN = ".*id"


class Category(StrEnum):
    """What a name may suggest, other than a verifier."""

    LABEL = "the true label"
    RANK = "a rank or a loss"
    TOPIC = "a topic"
    ID = "an id"
    SIZE = "a size or a setting"


def build_pattern(words: str) -> str:
    """Return an expression for a name with one of `words`, as in pass@1 or pass1."""
    return rf"(.*_)?({'|'.join(words.split())})(e?s|ed)?\d*(_.*)?"


# A category only ever causes an error, so these lists are broad. The first match wins.
CATEGORY_PATTERNS = {
    build_pattern(
        "gold golden truth groundtruth gt true oracle human expert manual actual "
        "correct iscorrect correctness incorrect pass fail solved resolved success "
        "successful acc accuracy em exact exactmatch match f1 advantage"
    ): Category.LABEL,
    build_pattern(
        "rank ranking loss nll ppl perplexity penalty distance"
    ): Category.RANK,
    SCORE_PATTERN: None,  # this suffix outweighs the weaker patterns below
    build_pattern(
        "label target expected answer ans pred prediction predicted outcome result "
        "solution output response right wrong ok hit win winner best chosen selected "
        "picked error verified valid validated equal equiv equivalent accepted status "
        "graded annotation real test"
    ): Category.LABEL,
    "(ref|reference|y)(_.*)?|is_.*|grade|.*(正确|答案|标签|对错).*": Category.LABEL,
    "task|domain|data_source|(.*_)?type": Category.TOPIC,
    build_pattern(
        "dataset benchmark subset split subject topic category level difficulty lang "
        "language"
    ): Category.TOPIC,
    build_pattern(
        "id uid uuid qid idx index key nr seq order position pos doc row group batch "
        "fold seed run trial attempt epoch iter shard version checkpoint ckpt "
        "iteration round turn"
    ): Category.ID,
    f"({SAMPLE}|step|unnamed)(_\\d+)?|.*_(no|num|number)|n|no|.*号|": Category.ID,
    build_pattern(
        "length len size count n num time latency cost ms sec second mb memory line "
        "price ts at"
    ): Category.SIZE,
    ".*(count|length|time)|(.*_)?(step|depth|temp)|top_[pk]": Category.SIZE,
}


def normalize_name(name: str) -> str:
    """Return `name` without its case, spacing or punctuation.

    >>> [normalize_name(name) for name in ("Problem ID", "problemId", "Correct?")]
    ['problem_id', 'problem_id', 'correct']
    """
    word_boundary = r"[\W_]+|(?<=[a-z])(?=[A-Z])"
    return re.sub(word_boundary, "_", name).strip("_").lower()


def matches_pattern(name: str, pattern: str) -> bool:
    return re.fullmatch(pattern, normalize_name(name)) is not None


def find_role_names(role: Role, names: Iterable[str]) -> list[str]:
    """Return those of `names` that stand for `role`, the best first."""
    letters = {name: normalize_name(name).replace("_", "") for name in names}
    role_names = []
    for pattern in ROLE_PATTERNS[role]:
        role_names += [name for name in letters if re.fullmatch(pattern, letters[name])]
    return list(dict.fromkeys(role_names))


def is_id_name(name: str) -> bool:
    """Return whether `name` is an id's, whatever its other words: annotation_id."""
    last_word = normalize_name(name).rpartition("_")[2]
    return matches_pattern(last_word, ID_SUFFIX) or categorize_name(name) is Category.ID


def is_voter_name(name: str) -> bool:
    """Return whether `name` is who voted. A bare `judge` may be a verifier instead."""
    return bool(find_role_names(Role.VOTER, [name])) and is_id_name(name)


def is_size_name(name: str) -> bool:
    is_score = matches_pattern(name, SCORE_PATTERN)
    return matches_pattern(name, SIZE_PATTERN) and not is_score


def categorize_name(name: str) -> Category | None:
    """Return what `name` suggests, or None if it may be a verifier's.

    >>> [categorize_name(name) for name in ("passed", "length_score", "judge A")]
    [<Category.LABEL: 'the true label'>, None, None]
    """
    if find_role_names(Role.CANDIDATE, [name]):
        return Category.ID
    for pattern, category in CATEGORY_PATTERNS.items():
        if category is Category.TOPIC and matches_pattern(name, JUDGE_PATTERN):
            continue
        if matches_pattern(name, pattern):
            return category
    if normalize_name(name) in ("judge", "verifier"):
        return None
    is_id = find_role_names(Role.VOTER, [name]) or find_role_names(Role.PROBLEM, [name])
    return Category.ID if is_id else None
