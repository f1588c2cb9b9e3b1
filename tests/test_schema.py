"""Schema inference: every column gets a role, or the table is ambiguous."""

import csv
import io
import json
import random
import re

import pytest
from helpers import mark_sweep_after

from lecture03.pick_answers import main, parse_arguments
from lecture03.picker.ambiguity import AmbiguousSchemaError
from lecture03.picker.reader_options import quote_argument

RNG = random.Random(0)
ROW_COUNT = 60
PROBLEMS = [f"q{i // 4}" for i in range(ROW_COUNT)]
IDS = [i % 4 for i in range(ROW_COUNT)]
ANSWERS = [RNG.choice(["12", "99", "7"]) for _ in range(ROW_COUNT)]
JUDGES = {f"judge_{j}": [RNG.randrange(2) for _ in range(ROW_COUNT)] for j in "abc"}
SCORES = [round(RNG.random(), 3) for _ in range(ROW_COUNT)]
RANKS = [k for _ in range(ROW_COUNT // 4) for k in RNG.sample([1, 2, 3, 4], 4)]


def format_csv(**columns):
    file = io.StringIO()
    csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return file.getvalue()


def format_json(**columns):
    rows = zip(*columns.values(), strict=True)
    return "".join(json.dumps(dict(zip(columns, r, strict=True))) + "\n" for r in rows)


def build_long_columns(voter, vote, votes=JUDGES, **item_columns):
    """Return the columns of a table with a row for each vote."""
    columns = {
        name: [x for x in item_columns[name] for _ in votes] for name in item_columns
    }
    columns[voter] = [name for _ in range(ROW_COUNT) for name in votes]
    columns[vote] = [votes[name][i] for i in range(ROW_COUNT) for name in votes]
    return columns


def build_word_votes(yes, no):
    return {name: [yes if v else no for v in JUDGES[name]] for name in JUDGES}


@pytest.fixture(
    params=mark_sweep_after([format_csv, format_json], 1), ids=["csv", "json"]
)
def read_columns(request, load_table):
    """Read these columns, from each format in turn."""
    return lambda columns, options="": load_table(request.param(**columns), options)


@pytest.fixture
def resolve_ambiguity(read_columns):
    """Assert that `name` is ambiguous, and return the table read with `resolution`."""

    def resolve_ambiguity(columns, name, resolution, options=""):
        with pytest.raises(AmbiguousSchemaError, match=rf"\n\?  {re.escape(name)} "):
            read_columns(columns, options)
        return read_columns(columns, f"{options} {resolution}")

    return resolve_ambiguity


REFERENCE_COLUMNS = {"problem": PROBLEMS, **JUDGES}
LABELS = [RNG.randrange(2) for _ in range(ROW_COUNT)]
SUBJECTS = [f"subject {i // 12}" for i in range(ROW_COUNT)]
PROMPTS = [f"What is the answer to question {i // 4}?" for i in range(ROW_COUNT)]


def matches_reference(table, problems=PROBLEMS):
    return (table.verifiers, list(table.problems)) == (JUDGES, list(map(str, problems)))


# ---- Declaring a column's role


@pytest.mark.parametrize(
    "options",
    [
        "--verifiers 'judge_*'",
        "--verifiers judge_a judge_b JUDGE_C",
        "--verifiers='judge_[ab]' --verifiers=judge_c",
    ],
)
def test_only_listed_verifiers_vote(options, read_columns):
    extra_columns = {"top_p": SCORES, "exact_match": IDS, "judge_a_why": PROBLEMS[::-1]}
    table = read_columns({"problem": PROBLEMS, **JUDGES, **extra_columns}, options)
    assert table.verifiers == JUDGES and set(table.skipped) == set(extra_columns)


def test_glob_excludes_the_label_column_and_full_name_includes_it(read_columns):
    columns = {"problem": PROBLEMS, "label": JUDGES["judge_a"], "tokens": SCORES}
    assert list(read_columns(columns, "--verifiers '*'").verifiers) == ["tokens"]
    table = read_columns(columns, "--verifiers label tokens")
    assert list(table.verifiers) == ["label", "tokens"] and table.labels == []


def test_reverse_option_inverts_scores(read_columns):
    columns = {"loss": SCORES, "latency": IDS, "flagged": [1, None] * 30}
    table = read_columns(columns, "--reverse loss --reverse latency --reverse flagged")
    assert table.verifiers == {
        "loss": [1 - x for x in SCORES],
        "latency": [-x for x in IDS],
        "flagged": [0, None] * 30,
    }


def test_options_apply_to_voters_in_the_long_layout(read_columns):
    columns = build_long_columns("worker", "label", task=range(ROW_COUNT))
    table = read_columns(columns, "--verifiers 'judge_[ab]' --reverse judge_b")
    reversed_b = [1 - vote for vote in JUDGES["judge_b"]]
    assert table.verifiers == {"judge_a": JUDGES["judge_a"], "judge_b": reversed_b}
    columns_with_cost = columns | {"judge_cost": SCORES * 3}
    assert read_columns(columns_with_cost, "--verifiers 'judge_*'").verifiers == JUDGES
    assert read_columns(columns, "--reverse label").verifiers["judge_b"] == reversed_b


def test_role_options_accept_any_column_name(read_columns):
    columns = build_long_columns(
        "who", "said", build_word_votes("ja", "nein"), nr=PROBLEMS, k=IDS
    )
    options = "--problem nr --candidate k --voter who --vote said --yes JA --no nein"
    table = read_columns(columns, options)
    assert (table.verifiers, table.problems) == (JUDGES, PROBLEMS)


def test_missing_option_applies_to_answers(read_columns):
    answers = ["[invalid]", "Na", "NA", "None", "-1"] * 12
    columns = {"problem": PROBLEMS, "answer": answers, **JUDGES}
    table = read_columns(columns, "--missing='[INVALID]' --missing=NA --missing=none")
    assert table.answers[:5] == [None, "na", None, "none", "-1"]
    assert read_columns(columns, "--missing=None").answers[3] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--verifiers 'rm_*'", "no column of votes or scores matches 'rm_\\*'"),
        ("--reverse loss", "no verifier 'loss'"),
        ("--verifiers judge_a --reverse judge_b", "no verifier 'judge_b'"),
        ("--vote judge_a", "needs --voter too"),
        ("--yes C --no c", "only one of"),
        ("--yes 1 --no 2", "--reverse"),
        ("--answer judge_a --correct judge_a", "another option"),
        ("--verifiers notes", "column 'notes'"),
    ],
)
def test_invalid_option_raises_value_error(options, message, read_columns):
    with pytest.raises(ValueError, match=message):
        read_columns({"problem": PROBLEMS, "notes": PROBLEMS, **JUDGES}, options)


def test_exact_name_takes_precedence_over_normalized_name(read_columns):
    columns = {
        "problem": PROBLEMS,
        "suite": SCORES,
        "suite+": LABELS,
        "suite_b": LABELS,
    }
    assert list(read_columns(columns, "--skip=suite+").verifiers) == [
        "suite",
        "suite_b",
    ]
    assert list(read_columns(columns, "--verifiers 'suite_*'").verifiers) == ["suite_b"]


# ---- Tables that need no option


@pytest.mark.parametrize(
    "names",
    [
        ("Problem #", "Sample-Idx", "Correct?"),
        ("QUESTIONID", "responseId", "IS CORRECT"),
        ("prompt.id", "candidate", "[label]"),
    ],
)
def test_role_names_ignore_case_spacing_and_punctuation(names, read_columns):
    ids = [k + 1 for k in IDS]
    table = read_columns(
        dict(zip(names, [PROBLEMS, ids, LABELS], strict=True)) | JUDGES
    )
    assert matches_reference(table) and table.labels == LABELS
    assert table.candidates == list(map(str, ids))


@pytest.mark.parametrize("coarse_name", ["task", "question_id", "problem_id"])
def test_finest_grouping_is_the_problem(coarse_name, read_columns):
    assert matches_reference(
        read_columns({coarse_name: SUBJECTS, "question": PROMPTS, **JUDGES}), PROMPTS
    )


@pytest.mark.parametrize(
    "column",
    [
        {"subject": SUBJECTS},
        {"input": PROMPTS},
        {"gold": [i // 4 % 2 for i in range(ROW_COUNT)]},
        {"label": [i // 4 * 7 % 10 for i in range(ROW_COUNT)]},
        {"hardness": [i // 4 * 7 % 10 / 10 for i in range(ROW_COUNT)]},
        {"run": ["first"] * ROW_COUNT},
        {"uuid": RNG.sample(range(10**6), ROW_COUNT)},
        {"said": [f"Some working, {k}" for k in range(ROW_COUNT)]},
        {"response": ANSWERS[:10] + ["I think so", "No idea", "x", "w", "z"] * 10},
        {"completion_tokens": RANKS},
    ],
    ids=lambda column: next(iter(column)),
)
def test_metadata_columns_are_skipped(column, read_columns):
    table = read_columns(REFERENCE_COLUMNS | column)
    assert (
        matches_reference(table)
        and list(table.skipped) == list(column)
        and not table.labels
    )


@pytest.mark.parametrize("name", ["question_id", "problem"])
def test_unique_problem_id_becomes_the_row_id(name, read_columns):
    table = read_columns({name: range(100, 100 + ROW_COUNT), **JUDGES})
    assert matches_reference(table, []) and table.candidates[:2] == ["100", "101"]


def test_one_hot_votes_and_ratings_are_verifiers(read_columns):
    ratings = [RNG.randint(1, 4) for _ in range(ROW_COUNT)]
    columns = {
        "problem": PROBLEMS,
        "a": [1, 0, 0, 0] * 15,
        "b": ratings,
        "judge": LABELS,
    }
    assert list(read_columns(columns).verifiers) == ["a", "b", "judge"]


@pytest.mark.parametrize("vote", ["reward", "score", "label"])
def test_long_layout_is_detected(vote, read_columns):
    item_columns = {"problem": PROBLEMS, "generation_id": IDS, "answer": ANSWERS}
    table = read_columns(
        build_long_columns(
            "judge_model",
            vote,
            **item_columns,
            level=[i // 20 for i in range(ROW_COUNT)],
        )
    )
    assert matches_reference(table) and table.answers == ANSWERS


@pytest.mark.parametrize("item", ["task", "item_id"])
def test_long_layout_skips_the_item_text(item, read_columns):
    texts = [f"The text of item number {i}" for i in range(ROW_COUNT)]
    assert matches_reference(
        read_columns(
            build_long_columns(
                "worker", "label", **{item: range(ROW_COUNT)}, text=texts
            )
        ),
        [],
    )


# ---- Ambiguous tables


@pytest.mark.parametrize(
    "name",
    [
        "passed",
        "Solved?",
        "acc",
        "exact_match",
        "pass@1",
        "gold_score",
        "human",
        "y_true",
    ],
)
def test_label_like_name_is_ambiguous(name, resolve_ambiguity):
    table = resolve_ambiguity(
        REFERENCE_COLUMNS | {name: LABELS}, name, f"--correct={name}"
    )
    assert matches_reference(table) and table.labels == LABELS


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("pred", ANSWERS),
        ("advantage", SCORES),
        ("message_count", [RNG.randrange(9) for _ in range(ROW_COUNT)]),
        ("top_p", SCORES),
        ("worker_id", IDS),
        ("seed", LABELS),
        ("k", IDS),
        ("k", RANKS),
        ("k", range(ROW_COUNT)),
        ("model", ["small", "large"] * 30),
        ("x", [RNG.randrange(90, 4000) for _ in range(ROW_COUNT)]),
        (
            "x",
            [f"{RNG.choice(['Yes', 'No'])}, see step {k}." for k in range(ROW_COUNT)],
        ),
        ("x", [f"Step {k} is flawed. [[NO]]" for k in range(ROW_COUNT)]),
        ("x", [f"{k % 10}/10, since step {k} fails" for k in range(ROW_COUNT)]),
        ("评委4", [f"对，见第 {k} 步" for k in range(ROW_COUNT)]),
        ("steps_taken", [[k, 0.5] for k in range(ROW_COUNT)]),
        ("notes", [{"a": [k, 2]} for k in range(ROW_COUNT)]),
    ],
)
def test_unknown_column_is_ambiguous_without_an_option(
    name, cells, resolve_ambiguity, read_columns
):
    columns = REFERENCE_COLUMNS | {name: cells}
    assert matches_reference(read_columns(columns, "--verifiers 'judge_*'"))
    with pytest.raises(AmbiguousSchemaError) as error:
        read_columns(columns)
    assert re.findall(r"^\?  (\w+)", str(error.value), re.M) == [name]
    table = read_columns(columns, f"--skip={name}*")
    assert matches_reference(table) and table.candidates == list(map(str, IDS))


@pytest.mark.parametrize("options", ["", "--verifiers 'judge_*'"])
@pytest.mark.parametrize("other_columns", [{}, {"task": SUBJECTS}, {"k": IDS}])
@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("doc_id", PROBLEMS),
        ("sample_id", PROBLEMS),
        ("sheet", [i // 4 for i in range(ROW_COUNT)]),
        ("题号", [i // 4 for i in range(ROW_COUNT)]),
        ("input", PROMPTS),
    ],
)
def test_possible_problem_id_is_ambiguous_despite_verifiers_option(
    name, ids, other_columns, options, resolve_ambiguity
):
    resolution = f"--problem={name}"
    if "k" in other_columns:
        resolution += " --candidate=k"
    assert matches_reference(
        resolve_ambiguity(
            {**other_columns, name: ids, **JUDGES}, name, resolution, options
        ),
        ids,
    )


def test_duplicate_candidate_id_is_an_error(resolve_ambiguity, read_columns):
    columns = REFERENCE_COLUMNS | {"candidate": [0, 0, 1, 2] * 15}
    assert resolve_ambiguity(
        columns, "candidate", "--skip=candidate"
    ).candidates == list(map(str, IDS))
    with pytest.raises(ValueError, match="'candidate' repeats.*--voter"):
        read_columns(columns, "--candidate=candidate")


def test_one_duplicate_problem_id_does_not_skip_a_score_column(resolve_ambiguity):
    scores = [*SCORES[1:], SCORES[1]]
    table = resolve_ambiguity(
        {"prompt": [*range(ROW_COUNT - 1), 0], "rm": scores, **JUDGES},
        "prompt",
        "--skip=prompt",
    )
    assert table.verifiers["rm"] == scores and table.problems == []


def test_shuffled_problem_ids_are_ambiguous(resolve_ambiguity):
    ids = RNG.sample([i // 4 for i in range(ROW_COUNT)], ROW_COUNT)
    assert matches_reference(
        resolve_ambiguity({"sheet": ids, **JUDGES}, "sheet", "--problem=sheet"), ids
    )


@pytest.mark.parametrize(
    ("columns", "name", "problems"),
    [
        ({"task": PROBLEMS}, "task", PROBLEMS),
        ({"task": SUBJECTS}, "task", []),
        ({"task": PROBLEMS, "question": range(ROW_COUNT)}, "task", []),
        ({"prompt": [*range(ROW_COUNT - 1), 0]}, "prompt", []),
        ({"problem": PROBLEMS, "item_id": range(ROW_COUNT)}, "problem", PROBLEMS),
    ],
)
def test_problem_name_with_inconsistent_values_is_ambiguous(
    columns, name, problems, resolve_ambiguity
):
    resolution = f"--problem={name}" if problems else f"--skip={name}"
    table = resolve_ambiguity(columns | JUDGES, name, resolution)
    assert matches_reference(table, problems)


@pytest.mark.parametrize("options", ["", "--verifiers 'judge_*'"])
def test_problem_ids_that_restart_must_be_made_unique(options, read_columns):
    ids = [i // 4 % 3 for i in range(ROW_COUNT)]
    with pytest.raises(AmbiguousSchemaError, match="restart: make them unique"):
        read_columns({"dataset": SUBJECTS, "question_id": ids, **JUDGES}, options)


@pytest.mark.parametrize("name", ["rank", "Judge Ranking", "loss"])
def test_rank_name_is_ambiguous(name, resolve_ambiguity, read_columns):
    columns = REFERENCE_COLUMNS | {name: RANKS}
    assert resolve_ambiguity(columns, name, f"--reverse='{name}'").verifiers[name] == [
        -k for k in RANKS
    ]
    assert read_columns(columns, f"--verifiers '{name}'").verifiers == {name: RANKS}


@pytest.mark.parametrize(
    ("yes", "no"),
    [("C", "I"), ("WAHR", "FALSCH"), ("是", "否"), ("it is safe", "it is unsafe")],
)
def test_unknown_verdict_words_are_ambiguous(yes, no, resolve_ambiguity):
    columns = {"problem": PROBLEMS, **build_word_votes(yes, no)}
    words = f"--yes='{yes}' --no='{no}'"
    assert matches_reference(resolve_ambiguity(columns, "judge_a", words))
    long_columns = build_long_columns(
        "judge", "verdict", build_word_votes(yes, no), problem=PROBLEMS, candidate=IDS
    )
    assert matches_reference(resolve_ambiguity(long_columns, "verdict", words))
    columns["judge_b"][0] = "P"
    table = resolve_ambiguity(columns, "judge_b", f"{words} --missing=P")
    assert table.verifiers["judge_b"] == [None, *JUDGES["judge_b"][1:]]


def test_judges_with_label_like_names_are_ambiguous(resolve_ambiguity):
    columns = {f"{name}_correct": votes for name, votes in JUDGES.items()}
    resolution = " ".join(f"--verifiers={name}" for name in columns)
    table = resolve_ambiguity(
        {"problem": PROBLEMS, **columns}, "judge_a_correct", resolution
    )
    assert table.verifiers == columns


@pytest.mark.parametrize(
    ("problem", "candidate", "voter", "vote", "ambiguous_name", "resolution"),
    [
        (
            "problem",
            "candidate",
            "model",
            "score",
            "model",
            "--candidate=candidate --voter=model --vote=score",
        ),
        ("problem", "gen", "judge", "score", "gen", "--candidate=gen"),
        (
            "problem",
            "gen",
            "grader",
            "points",
            "grader",
            "--candidate=gen --voter=grader --vote=points",
        ),
        (
            "problem",
            "candidate",
            "verifier",
            "result",
            "result",
            "--candidate=candidate --voter=verifier --vote=result",
        ),
        ("doc_id", "response_id", "worker", "label", "doc_id", "--problem=doc_id"),
    ],
)
def test_long_layout_with_unknown_names_is_ambiguous(
    problem, candidate, voter, vote, ambiguous_name, resolution, resolve_ambiguity
):
    columns = build_long_columns(voter, vote, **{problem: PROBLEMS, candidate: IDS})
    assert matches_reference(resolve_ambiguity(columns, ambiguous_name, resolution))


def test_crowd_with_unknown_names_is_ambiguous(resolve_ambiguity):
    items = range(ROW_COUNT)
    columns = build_long_columns("worker", "label", doc=items)
    assert matches_reference(resolve_ambiguity(columns, "doc", "--problem=doc"), [])
    columns = build_long_columns("worker", "points", item=items)
    table = resolve_ambiguity(columns, "worker", "--voter=worker --vote=points")
    assert matches_reference(table, [])
    numbered_voters = dict(zip([3, 17, 42], JUDGES.values(), strict=True))
    columns = build_long_columns("judge", "label", numbered_voters, item=items)
    table = resolve_ambiguity(columns, "judge", "--voter=judge --vote=label")
    assert list(table.verifiers.values()) == list(JUDGES.values())


def test_extra_score_column_in_long_layout_is_ambiguous(resolve_ambiguity):
    columns = build_long_columns("worker", "label", task=range(ROW_COUNT)) | {
        "confidence": SCORES * 3
    }
    assert matches_reference(
        resolve_ambiguity(columns, "confidence", "--skip=confidence"), []
    )


def test_multiclass_labels_are_ambiguous_and_ratings_are_not(
    resolve_ambiguity, read_columns
):
    classes = {name: [RNG.randrange(3) for _ in range(ROW_COUNT)] for name in JUDGES}
    assert (
        resolve_ambiguity(
            build_long_columns("worker", "label", classes, task=range(ROW_COUNT)),
            "label",
            "--vote=label",
        ).verifiers
        == classes
    )
    assert (
        read_columns(
            build_long_columns("worker", "rating", classes, task=range(ROW_COUNT))
        ).verifiers
        == classes
    )


@pytest.mark.parametrize("fraction", [0.02, 0.6])
def test_failed_call_among_scores_is_an_invalid_cell(fraction, read_columns):
    cells = [
        "timeout" if i < fraction * ROW_COUNT else SCORES[i] for i in range(ROW_COUNT)
    ]
    with pytest.raises(ValueError, match="'judge'.*--missing=timeout"):
        read_columns(REFERENCE_COLUMNS | {"judge": cells})


# ---- The error's advice


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("是", "是"),
        ("-1", "-1"),
        ("not bad", '"not bad"'),
        ("a,b", '"a,b"'),
        ("[x]", '"[x]"'),
        ("#DIV/0!", '"#DIV/0!"'),
    ],
)
def test_arguments_are_quoted_portably(text, quoted):
    assert quote_argument(text) == quoted


def test_error_lists_the_options_of_help_within_80_columns(tmp_path, capsys):
    path = tmp_path / "scores.csv"
    path.write_text(format_csv(doc=PROBLEMS, **JUDGES))
    with pytest.raises(SystemExit, match="2"):
        main([str(path), "--out", str(tmp_path / "picks.csv")])
    out, err = capsys.readouterr()
    assert out == "" and list(tmp_path.iterdir()) == [path]
    option_list = err.partition("add the options that apply:\n\n")[2]
    assert max(map(len, option_list.splitlines())) <= 80
    with pytest.raises(SystemExit, match="0"):
        main(["--help"])
    assert option_list in capsys.readouterr().out

    options = re.findall(r"(--\w+) (?:NAME|WORD)", option_list)
    assert len(options) == 11
    for option in options:
        assert (
            parse_arguments([option, "x"]).reader_options
            != parse_arguments([]).reader_options
        )


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("passed", LABELS, "suggests the true label"),
        ("outcome", ["solved", "unsolved"] * 30, "suggests the true label"),
        ("answer_relevancy", SCORES, "are they a verifier's"),
        ("Answer.rating", [3, 5, 2, 2] * 15, "are they a verifier's"),
        ("annotation_id", LABELS, "suggests an id"),
        ("status", ["new", "old", "new", "done"] * 15, "repeated words"),
        ("candidate", [0, 0, 1, 2] * 15, "--voter"),
        ("WorkerId", ["w1", "w2", "w3"] * 20, "--voter"),
    ],
)
def test_reason_is_true_of_the_column(name, cells, reason, read_columns):
    with pytest.raises(AmbiguousSchemaError, match=rf"\n\?  {name} .*{reason}"):
        read_columns(REFERENCE_COLUMNS | {name: cells})


def test_unique_id_is_skipped_whatever_its_other_words(read_columns):
    table = read_columns(REFERENCE_COLUMNS | {"annotation_id": range(ROW_COUNT)})
    assert table.skipped == {"annotation_id": "an id"}


def test_votes_of_a_crowd_are_not_read_as_one_verifier(resolve_ambiguity):
    columns = build_long_columns("WorkerId", "points", problem=PROBLEMS, reply_id=IDS)
    with pytest.raises(AmbiguousSchemaError, match=r"WorkerId .*--voter"):
        resolve_ambiguity(columns, "WorkerId", "--problem=problem --verifiers points")
    options = "--voter=WorkerId --vote=points --candidate=reply_id"
    assert matches_reference(resolve_ambiguity(columns, "WorkerId", options))


@pytest.mark.parametrize(
    "command_line",
    [
        "FILE --skip a b --reverse c d",
        "--skip a b --reverse c d FILE",
        "--reverse c d --skip a b FILE",
        "--skip a FILE --skip b --reverse c --reverse d",
        "--skip=a --skip=b --reverse c --reverse=d FILE",
    ],
)
def test_file_may_follow_a_list_of_names(command_line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "FILE").touch()
    (tmp_path / "b").mkdir()
    args = parse_arguments(command_line.split())
    options = args.reader_options
    assert (str(args.file), options.skip, options.reverse) == (
        "FILE",
        ["a", "b"],
        ["c", "d"],
    )


# ---- JSON Lines


def test_candidate_records_allow_nested_and_missing_fields(load_table):
    records = [
        {"problem": "p", "scores": {"a": 1, "b": 0.5}, "said": "x"},
        {"problem": "p", "scores": {"a": False}, "c": [2]},
    ]
    table = load_table("\n".join(map(json.dumps, records)))
    assert table.verifiers == {
        "scores.a": [1, 0],
        "scores.b": [0.5, None],
        "c": [None, 2],
    }
    assert table.skipped == {"said": "text"}


@pytest.mark.parametrize(
    "other_columns", [{"problem": PROBLEMS, "a": SCORES}, {"reward": SCORES}, JUDGES]
)
def test_ambiguous_json_layout_needs_records_option(other_columns, load_table):
    text = format_json(token_scores=[[0.1, 0.9]] * ROW_COUNT, **other_columns)
    with pytest.raises(AmbiguousSchemaError, match="token_scores.*lists in cells"):
        load_table(text)
    assert len(load_table(text, "--records=problems").candidates) == 2 * ROW_COUNT
    table = load_table(text, "--records=candidates --verifiers '[arj]*'")
    assert len(table.candidates) == ROW_COUNT and "token_scores" in table.skipped


@pytest.mark.parametrize(
    "unknown_field", [{"rewards": [1, 2]}, {"meta": {"scores": [1, 2]}}]
)
def test_unknown_list_in_official_record_is_ambiguous(unknown_field, load_table):
    text = json.dumps({"rm_scores": [0.1, 0.9], "samples": ["a", "b"], **unknown_field})
    with pytest.raises(AmbiguousSchemaError, match="a list that may hold scores"):
        load_table(text)
    assert list(load_table(text, "--verifiers rm_scores").verifiers) == ["rm_scores"]


@pytest.mark.parametrize(
    "field", [{"options": ["x", "y"]}, {"choices": [3, 4]}, {"tags": ["x", "y", "z"]}]
)
def test_official_list_that_is_not_per_candidate_is_skipped(field, load_table):
    table = load_table(json.dumps({"rm_scores": [0.1, 0.9], **field}))
    assert list(table.verifiers) == ["rm_scores"] and list(table.skipped) == list(field)


def test_nested_candidates_point_to_the_recipes(load_table):
    text = format_json(
        problem_id=[0, 1], level=[1, 2], candidates=[[{"rm": 1}, {"rm": 2}]] * 2
    )
    with pytest.raises(AmbiguousSchemaError, match="Other layouts"):
        load_table(text)


@pytest.mark.parametrize(
    "other_columns",
    [
        {
            "problem": range(ROW_COUNT),
            "level": RANKS,
            "answer": ANSWERS,
            "idx": range(ROW_COUNT),
        },
        {"answer_correct": [[True, False], [False, True]] * 30, "mean_score": SCORES},
    ],
)
def test_official_record_with_problem_metadata_is_unambiguous(
    other_columns, load_table
):
    table = load_table(format_json(rm_scores=[[0.1, 0.9]] * ROW_COUNT, **other_columns))
    assert list(table.verifiers) == ["rm_scores"]


def test_verifiers_option_accepts_any_list_name(load_table):
    text = format_json(rewards=[[0.1, 0.9]] * 2, rm_scores=[[1, 0]] * 2)
    assert load_table(text, "--verifiers rewards").verifiers == {
        "rewards": [0.1, 0.9] * 2
    }


def test_voter_can_be_reversed_twice_and_skipped_voter_is_reported(read_columns):
    columns = build_long_columns("worker", "label", task=range(ROW_COUNT))
    table = read_columns(columns, "--reverse label --reverse judge_a --skip judge_c")
    reversed_b = [1 - vote for vote in JUDGES["judge_b"]]
    assert table.verifiers == {"judge_a": JUDGES["judge_a"], "judge_b": reversed_b}
    assert list(table.skipped) == ["judge_c"]


# ---- Ambiguities that the values show

RATINGS = [RNG.randint(1, 4) for _ in range(ROW_COUNT)]


def rank_within_problems(rank_function):
    ranks = []
    for start in range(0, ROW_COUNT, 4):
        ratings = RATINGS[start : start + 4]
        ranks += [rank_function(sorted(ratings), rating) for rating in ratings]
    return ranks


@pytest.mark.parametrize(
    "rank_function",
    [
        lambda ratings, x: ratings.index(x) + 1,
        lambda ratings, x: ratings.index(x),
        lambda ratings, x: ratings.index(x) + ratings.count(x),
        lambda ratings, x: ratings.index(x) + (ratings.count(x) + 1) / 2,
        lambda ratings, x: sorted(set(ratings)).index(x) + 1,
    ],
    ids=["lowest", "from zero", "highest", "average", "dense"],
)
def test_tied_ranks_are_ambiguous(rank_function, resolve_ambiguity):
    ranks = rank_within_problems(rank_function)
    table = resolve_ambiguity(REFERENCE_COLUMNS | {"x": ranks}, "x", "--reverse=x")
    assert table.verifiers["x"] == [-rank for rank in ranks]
    votes = dict.fromkeys(JUDGES, ranks)
    columns = build_long_columns(
        "judge", "score", votes, problem=PROBLEMS, candidate=IDS
    )
    table = resolve_ambiguity(columns, "score", "--reverse=score")
    assert table.verifiers["judge_a"] == [-rank for rank in ranks]


def test_ratings_of_many_candidates_are_not_ranks(read_columns):
    ratings = [RNG.randint(1, 5) for _ in range(400)]
    table = read_columns({"problem": [i // 40 for i in range(400)], "x": ratings})
    assert table.verifiers == {"x": ratings}


def test_whole_numbers_up_to_100_and_large_fractions_are_scores(read_columns):
    columns = {"x": [100, -100, 7, 7] * 15, "z": [1000 * x + 0.1 for x in SCORES]}
    assert read_columns({"problem": PROBLEMS, **columns}).verifiers == columns


@pytest.mark.parametrize(
    "values", [LABELS, [1 - y for y in LABELS], [10 * y - 5 for y in LABELS]]
)
def test_copy_of_the_labels_is_ambiguous(values, resolve_ambiguity, read_columns):
    columns = REFERENCE_COLUMNS | {"x": values, "correct": LABELS}
    assert matches_reference(resolve_ambiguity(columns, "x", "--skip=x"))
    assert "x" in resolve_ambiguity(columns, "x", "--verifiers=x").verifiers
    few_labels = LABELS[:12] + [None] * (ROW_COUNT - 12)
    assert "x" in read_columns(columns | {"correct": few_labels}).verifiers


@pytest.mark.parametrize("options", ["", "--voter=worker --vote=rating"])
def test_text_that_splits_a_long_item_is_ambiguous(options, resolve_ambiguity):
    responses = [f"Reply number {i}" for i in range(ROW_COUNT)]
    columns = build_long_columns(
        "worker", "rating", problem=PROBLEMS, response=responses
    )
    table = resolve_ambiguity(columns, "response", "--candidate=response", options)
    assert matches_reference(table)


@pytest.mark.parametrize("name", ["language_judge", "Topic Verifier"])
def test_judge_in_a_name_outweighs_a_topic(name, read_columns):
    assert read_columns(REFERENCE_COLUMNS | {name: SCORES}).verifiers[name] == SCORES


@pytest.mark.parametrize("name", ["model", "Modell"])
def test_text_that_names_the_candidates_is_their_id(name, read_columns):
    names = [["north", "south", "east", "west"][rank - 1] for rank in RANKS]
    table = read_columns(REFERENCE_COLUMNS | {name: names})
    assert matches_reference(table) and table.candidates == names
    for columns in [
        {"a": SCORES},
        {**JUDGES, "candidate": IDS},
        {**JUDGES, "x": names},
    ]:
        with pytest.raises(AmbiguousSchemaError):
            read_columns({"problem": PROBLEMS, name: names, **columns})


def test_pairwise_verdict_words_are_not_candidate_ids(read_columns):
    verdicts = [*RNG.sample(["win", "lose"], 2) for _ in range(ROW_COUNT // 2)]
    problems = [i // 2 for i in range(ROW_COUNT)]
    with pytest.raises(AmbiguousSchemaError, match=r"\?  x .*repeated words"):
        read_columns({"problem": problems, "x": verdicts, **JUDGES})


def test_long_table_sorted_by_rating_is_not_an_index(load_table):
    table = load_table("task,worker,rating\n1,a,1\n2,b,1\n1,b,3\n3,a,3\n2,a,5\n3,b,5\n")
    assert table.verifiers == {"a": [1, 5, 3], "b": [3, 1, 5]}
