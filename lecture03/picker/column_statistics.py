"""What a column's values show, whatever its name."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from lecture03.common.columns import Column
from lecture03.common.tables import Ids, Labels, is_unique, positions

NEARLY_ALL = 0.9  # the fraction of rows or problems that allows for a few exceptions
MIN_INDEX_ROWS = 4  # on fewer, any ratings may look like an index
MIN_COPY_LABELS = 30  # a good verifier often matches fewer labels by chance
MIN_RANKED_PROBLEMS = 3  # on fewer, any ratings may look like ranks with ties
MAX_WHOLE_SCORE = 100  # no usual rating scale goes further


def forms_groups(ids: Ids, members: Ids) -> bool:
    """Return whether at least half of `ids` occur with more than one of `members`."""
    sizes = Counter(group for group, _ in set(zip(ids, members, strict=True)))
    return 2 * sum(size > 1 for size in sizes.values()) >= len(sizes)


def is_contiguous(values: Ids) -> bool:
    """Return whether equal `values` are all adjacent, as in 7 7 7 3 3 9 9."""
    return is_unique([value for value, _run in groupby(values)])


def explain_non_scores(
    values: Sequence[float], problems: Ids, may_be_index: bool
) -> str:
    """Return why `values`, with NaN for missing, may be no scores; or else ""."""
    if any(x % 0.5 > 0 for x in values):  # even tied ranks are multiples of 0.5
        return ""
    numbers = {x for x in set(values) if not math.isnan(x)}
    is_whole = all(map(float.is_integer, numbers))
    if is_whole and max(map(abs, numbers), default=0) > MAX_WHOLE_SCORE:
        return "large whole numbers: sizes or ids?"
    if len(values) < MIN_INDEX_ROWS or max(numbers, default=0) < 2 or min(numbers) < 0:
        return ""
    may_be_index = may_be_index and is_whole and not math.isnan(sum(values))
    if (may_be_index and is_index(values, problems)) or is_ranking(values, problems):
        return "it may number or rank the rows"
    return ""


def is_index(values: Sequence[float], problems: Ids) -> bool:
    """Return whether `values` number groups (1 1 2 2), or the rows of `problems`."""
    counts = Counter(values)
    is_sorted = len(counts) > 1 and list(values) == sorted(values)
    group_sizes = set(counts.values())
    has_equal_groups = 2 < len(counts) < len(values) and len(group_sizes) == 1
    has_no_ties = is_unique(list(zip(problems, values, strict=True)), NEARLY_ALL)
    is_row_index = has_no_ties and max(values) <= max(Counter(problems).values())
    return is_sorted or has_equal_groups or is_row_index


def is_ranking(values: Sequence[float], problems: Ids) -> bool:
    """Return whether `values` are ranks within nearly all `problems`, with any ties."""
    offset = 1 if 0 in values else 0  # for ranks that start at 0
    max_rank = max(x for x in values if not math.isnan(x))
    matches = []
    for indices in positions(problems):
        ranks = sorted(values[i] + offset for i in indices if not math.isnan(values[i]))
        lowest = [bisect_left(ranks, rank) + 1 for rank in ranks]  # 1 2 2 4
        highest = [bisect_right(ranks, rank) for rank in ranks]  # 1 3 3 4
        average = [(a + b) / 2 for a, b in zip(lowest, highest, strict=True)]
        # 1 2 2 3. Ratings look the same if they start at 0, or with many candidates.
        is_dense = set(ranks) == set(range(1, len(set(ranks)) + 1))
        is_dense = is_dense and not offset and len(ranks) < 2 * max_rank
        if len(ranks) > 1:
            matches.append(is_dense or ranks in (lowest, highest, average))
    if len(matches) < MIN_RANKED_PROBLEMS:
        return False
    return sum(matches) >= NEARLY_ALL * len(matches)


def is_label_copy(column: Column, labels: Labels) -> bool:
    """Return whether `column` has one value for each class of enough `labels`."""
    class_scores: dict[bool, float] = {}
    match_count = 0
    for i, score in zip(column.indices, column.scores, strict=True):
        label = labels[i]
        if label is not None:
            if class_scores.setdefault(label, score) != score:
                return False
            match_count += 1
    return match_count >= MIN_COPY_LABELS and len(set(class_scores.values())) == 2


def is_summary(value: float, values: Sequence[float]) -> bool:
    """Return whether `value` is the sum or the mean of `values`, after any rounding."""
    numbers = [x for x in values if not math.isnan(x)] or [math.nan]
    decimals = next((k for k in range(1, 9) if round(value, k) == value), 9)
    tolerance = 0.51 * 10**-decimals  # half its last digit
    total = sum(numbers)
    return any(abs(value - x) <= tolerance for x in (total, total / len(numbers)))
