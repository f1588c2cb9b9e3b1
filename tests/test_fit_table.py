"""`fit_table` takes what callers pass, and gives the command's scores."""

import math
import random
import re
import warnings

import pytest
from helpers import mark_sweep_after
from pytest import approx

from lecture03.combined import fit_table
from lecture03.common import real_table
from lecture03.common.panels import flatten_dataset, in_problems, planted, toy
from lecture03.picker import file_reader

ROWS = [[0.9, 1, 7], [0.2, 0, 4], [0.6, 1, 8], [0.4, None, 3]]


def draw_table(rng):
    """Return the arguments of `fit_table` for a small table, often a degenerate one."""
    row_count = rng.choice([1, 2, 6, 40, 40, 40])
    columns = []
    for _ in range(rng.randint(1, 5)):
        values = rng.choice(
            [[0, 1], [0, 1], [0.1, 0.35, 0.5, 0.9], [3, 4, 8], [1], [0.5], [None]]
        )
        values = values + [None] * (rng.random() < 0.4)
        columns.append(rng.choices(values, k=row_count))
    rows = [list(row) for row in zip(*columns, strict=True)]
    if rng.random() < 0.3:
        rows[0] = [None] * len(columns)

    group_size = rng.choice([1, 2, 4, 40])
    problems = [i // group_size for i in range(row_count)]
    arguments = {"rows": rows, "problems": rng.choice([None, problems, problems])}
    answers = rng.choices(["x", "z", "\xe9", "e\u0301", None], k=row_count)
    gold_answers = [rng.choice([problem, problem, None]) for problem in problems]
    arguments["answers"] = rng.choice([None, answers, gold_answers])
    if rng.random() < 0.4:
        arguments["labels"] = rng.choices(
            [0, 1, None], [1, 1, rng.choice([0, 4])], k=row_count
        )
        arguments["labels_are"] = rng.choice(["sample", "corrections"])
    if not arguments["problems"] or group_size == 1:
        arguments |= rng.choice([{}, {"prior": 0.3}, {"threshold": 0.4}])
    return arguments


@pytest.mark.parametrize("seed", mark_sweep_after(range(40), 2))
def test_python_and_the_command_give_equal_scores(
    seed, run_picker, capsys, monkeypatch
):
    # The last row of a tiny random table can be the sum of the others.
    monkeypatch.setattr(file_reader, "validate_last_rows", lambda schema: None)
    rng, compared_count = random.Random(seed), 0
    for _ in range(30):
        arguments = draw_table(rng)
        columns = {"candidate": range(len(arguments["rows"]))}
        options = ["--verifiers=v*"]
        for role, keyword in [
            ("problem", "problems"),
            ("answer", "answers"),
            ("correct", "labels"),
        ]:
            if arguments.get(keyword):
                columns[role] = arguments[keyword]
                options.append(f"--{role}={role}")
        for option, keyword in [
            ("labels", "labels_are"),
            ("prior",) * 2,
            ("threshold",) * 2,
        ]:
            if keyword in arguments:
                options.append(f"--{option}={arguments[keyword]}")
        try:
            fit = fit_table(**arguments)
        except ValueError as error:
            with pytest.raises(SystemExit, match="2"):
                run_picker(arguments["rows"], *options, **columns)
            assert str(error)[:25] in capsys.readouterr().err
            continue
        output_rows, report = run_picker(arguments["rows"], *options, **columns)
        assert fit.scores == [float(row["score"]) for row in output_rows]
        for j, weight in re.findall(r"^v(\d) +([-+]\d\.\d\d)", report, re.M):
            assert f"{fit.weights[int(j)]:+.2f}" == weight
        if "labels" not in arguments:
            ids = {key: arguments[key] for key in ("problems", "answers")}
            assert fit.score(arguments["rows"], **ids) == fit.scores
        compared_count += 1
    assert compared_count >= 10


def test_score_pools_answers_within_each_problem():
    data = flatten_dataset(real_table.read_dataset())
    fit = fit_table(data.scores, data.problems, data.answers)
    scores = fit.score(data.scores, answers=data.answers, problems=data.problems)
    assert data.accuracy(scores) == approx(0.688, abs=0.005) and scores == fit.scores


def test_weights_add_up_to_one_and_a_constant_column_has_none():
    weights = fit_table([[5, *row] for row in ROWS], "aabb").weights
    assert len(weights) == 4 and weights[0] == 0 and sum(map(abs, weights)) == approx(1)


class Tensor:
    """As in PyTorch, it yields tensors, and equal ones have different hashes."""

    def __init__(self, value):
        self.value = value

    def __iter__(self):
        return map(Tensor, self.value)

    def tolist(self):
        return self.value


def test_tensors_of_ids_are_compared_by_value():
    problems, answers = [0, 0, 1, 1], [5, 6, 7, 7]
    expected = fit_table(ROWS, problems, answers)
    assert fit_table(Tensor(ROWS), Tensor(problems), Tensor(answers)) == expected
    assert fit_table(ROWS, list(Tensor(problems)), list(Tensor(answers))) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"labels": ["yes", "no"]}, "got 'yes'"),
        ({"labels": [1, -1]}, "got -1"),
        ({"problems": [1, math.nan]}, "problems.1. must be an id"),
        ({"problems": {0: "p", 1: "p"}}, "problems must be a list"),
        ({"problems": Tensor([[0], [0]])}, "problems.0. must be a single value"),
        ({"answers": 7}, "answers must be a list"),
        ({"labels_are": "random"}, "got 'random'"),
        ({"prior": "0.3"}, "prior must be a number"),
        ({"threshold": [0.5]}, "threshold must be a finite number"),
        ({"rows": [[1], ["good"]]}, "column 0 of rows.*'good' in rows.1."),
        ({"rows": [0.5, 0.7]}, "rows.0. must be a list"),
        ({"rows": ["101", "011"]}, "rows.0. must be a list"),
        ({"rows": [{0: 0.9, 1: 0.8}, {0: 0.1, 1: 0.2}]}, "rows.0. must be a list"),
        ({"rows": {"a": [1, 0], "b": [1, 0]}}, "rows must be a list"),
        ({"rows": None}, "rows must be a list"),
        ({"rows": [[1], [math.inf]]}, "finite"),
        ({"rows": [[1], [0], [-1]]}, "-1 in 'column 0'.*None or NaN.*add 1"),
        ({"rows": [[1, 0], [0, -1]]}, "-1 in 'column 1'"),
    ],
)
def test_invalid_arguments_raise_value_error(arguments, message):
    with pytest.raises(ValueError, match=message):
        fit_table(**{"rows": [[1], [0]], **arguments})


def test_pandas_arguments_must_have_one_index():
    pandas = pytest.importorskip("pandas")
    frame, problems = pandas.DataFrame(ROWS), pandas.Series(list("aabb"))
    fit = fit_table(frame, problems)
    with pytest.raises(ValueError, match="problems must have the same index as rows"):
        fit_table(frame.sort_values(0), problems)
    with pytest.raises(
        ValueError, match="answers must have the same index as problems"
    ):
        fit.score(ROWS, answers=problems[::-1], problems=problems)


@pytest.mark.parametrize("names", [["a", "b", "c"], [0, 1, 2], [2, 1, 0]])
def test_score_rejects_different_pandas_column_names(names):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(ROWS, columns=names)
    fit = fit_table(frame, "aabb")
    assert fit.score(frame[:2]) == fit.score(ROWS[:2])
    for other_frame in frame[names[::-1]], frame.rename(columns={names[0]: "x"}):
        with pytest.raises(ValueError, match=re.escape(f"columns {names}")):
            fit.score(other_frame)


def test_error_names_a_pandas_column_of_text():
    pandas = pytest.importorskip("pandas")
    with pytest.raises(ValueError, match="column 'reply' of rows"):
        fit_table(pandas.DataFrame({"judge": [1, 0], "reply": ["I think", "No"]}))


def test_nan_is_missing_in_scores_answers_and_labels():
    data = toy(1000, n_candidates=4)

    def fit_with_missing(missing_value):
        rows = [
            [missing_value if i % 3 else row[0], *row[1:]]
            for i, row in enumerate(data.scores)
        ]
        answers = [a if i % 5 else missing_value for i, a in enumerate(data.answers)]
        labels = [
            float(y) if i < 40 else missing_value for i, y in enumerate(data.labels)
        ]
        fit = fit_table(rows, data.problems, answers, labels, "sample")
        return fit, fit.score(rows[:4], answers=answers[:4])

    assert fit_with_missing(math.nan) == fit_with_missing(None)


@pytest.mark.parametrize("nullable", [False, True])
def test_numpy_and_pandas_inputs_equal_list_inputs(nullable):
    pandas = pytest.importorskip("pandas")
    data = toy(1000, n_candidates=4)
    rows = [[None if i % 3 else row[0], *row[1:]] for i, row in enumerate(data.scores)]
    answers = [str(a) if i % 5 else None for i, a in enumerate(data.answers)]
    lists = [rows, data.problems, answers, [*data.labels[:40], *[None] * 440]]
    expected = fit_table(*lists, "sample")

    index = range(len(rows), 0, -1)  # as after sorting or filtering
    frames = [
        pandas.DataFrame(rows, index),
        *(pandas.Series(x, index) for x in lists[1:]),
    ]
    frames = [frame.convert_dtypes() for frame in frames] if nullable else frames
    arrays = [frame.to_numpy() for frame in frames]
    assert fit_table(*frames, "sample")[:3] == expected[:3]
    assert fit_table(*arrays, "sample") == expected
    new_scores = expected.score(arrays[0][:4], answers=arrays[2][:4])
    assert new_scores == expected.score(rows[:4], answers=answers[:4])


def test_score_takes_problems_and_answers_only_as_keywords():
    with pytest.raises(TypeError, match="positional"):
        fit_table(ROWS, "aabb").score(ROWS, "aabb")


def test_minus_one_is_ambiguous_only_beside_votes_of_0():
    fit = fit_table([[1, 1, 2], [0, -1, -1], [1, 1, 0], [0, -1, 1]], "aabb")
    accepted, rejected = fit.score([[1, 1, 0], [0, -1, -1]])
    assert accepted > rejected
    with pytest.raises(ValueError, match="-1 in 'column 0'"):
        fit.score([[-1, 1, 2]])


def test_opposed_verifiers_give_a_warning():
    data = in_problems(planted([(0.8, 0.2)] * 4, 400), 4)
    with warnings.catch_warnings(action="error"):
        fit_table(data.votes, data.problems)
    rows = [[a, b, 1 - c, 1 - d] for a, b, c, d in data.votes]
    with pytest.warns(UserWarning, match="others: column [02], column [13]. If lower"):
        fit_table(rows, data.problems)


@pytest.mark.parametrize("dtype", ["Int64", "UInt64", "category"])
def test_large_pandas_integers_stay_distinct(dtype):
    pandas = pytest.importorskip("pandas")
    answers = [2**53, 2**53 + 1, 2**53, None]
    series = pandas.Series(answers, dtype="Int64").astype(dtype)
    expected = fit_table(ROWS, "aaaa", answers)
    for values in series, series.array, pandas.Index(series):
        assert fit_table(ROWS, "aaaa", values) == expected
