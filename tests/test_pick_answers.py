"""pick_answers.py, from a file in to a file out."""

import io
import math
import random
import re
import statistics
import sys

import pytest
from helpers import (
    SEEDS,
    capture_error,
    compute_accuracy,
    get_data_path,
    mark_sweep_after,
    read_data_rows,
)
from pytest import approx

from lecture03.common.baselines import compute_mean_scores
from lecture03.common.panels import in_problems, planted, toy, with_copies
from lecture03.common.real_table import VERIFIER_DESCRIPTIONS
from lecture03.common.tables import group_equal_answers, transpose
from lecture03.pick_answers import EXAMPLE_PATH, main
from lecture03.picker.csv_writer import write_csv
from lecture03.picker.methods import METHODS
from verifier_tools import compute_wilson_interval, mean

GOOD, POOR, CONTRARIAN = (0.8, 0.2), (0.6, 0.4), (0.2, 0.8)
SMALL_TABLE = "problem,a,b\np,1,1\np,0,1\nq,0,0\nq,1,1\n"


def get_scores(output_rows):
    return [float(row["score"]) for row in output_rows]


def capture_picker_error(capsys, *args):
    return capture_error(main, capsys, *args)


def load_real_table(name):
    """Return a real file's verifier rows, its labels, and its other columns."""
    rows = [dict(row) for row in read_data_rows(name)]
    roles = [
        key for key in ("problem", "candidate", "answer", "correct") if key in rows[0]
    ]
    columns = {key: [row.pop(key) for row in rows] for key in roles}
    labels = [cell == "1" for cell in columns.pop("correct")]
    return [list(row.values()) for row in rows], labels, columns


def parse_report(report):
    """Return the numbers in each table row of `report`, by the row's first word."""
    rows = [line.split() for line in report.splitlines() if "  " in line]
    return {
        r[0]: [float(x) for x in r[1:] if re.fullmatch(r"[-+]?\d\.\d+", x)]
        for r in rows
    }


@pytest.mark.sweep
def test_default_matches_the_mean_on_real_selection_sets(run_picker):
    differences = []
    names = "mav_math rewardmath llmbar_ratings frank rewardbench2 peerreview_math"
    for name in names.split():
        rows, labels, columns = load_real_table(name)
        baseline = compute_mean_scores(
            [float(x) if x else None for x in c] for c in transpose(rows)
        )
        actual = get_scores(run_picker(rows, **columns)[0])
        differences.append(compute_accuracy(actual, labels, columns["problem"]))
        differences[-1] -= compute_accuracy(baseline, labels, columns["problem"])
    assert min(differences) >= -0.02 and mean(differences) > 0


@pytest.mark.parametrize(
    ("name", "em"), mark_sweep_after([("bluebirds", 0.898), ("sentiment", 0.960)], 1)
)
def test_default_matches_em_on_real_crowds(name, em, run_picker):
    rows, labels, columns = load_real_table(name)
    assert (
        compute_accuracy(get_scores(run_picker(rows, **columns)[0]), labels)
        >= em - 0.03
    )


def test_reported_accuracies_match_known_baselines(capsys):
    main([str(get_data_path("rewardmath")), "--method", "count"])
    reported = {
        name: x[:1] for name, x in parse_report(capsys.readouterr().out).items()
    }
    expected_values = {"mean": [0.339], "best": [0.351]}
    assert {name: reported[name] for name in expected_values} == expected_values
    main([str(get_data_path("llmbar_judges")), "--method", "em"])
    reported = parse_report(capsys.readouterr().out)
    assert (reported["count"][0], reported["em"][0]) == (0.553, 0.487)


def test_default_beats_every_baseline_on_the_example(capsys):
    main([])
    reported = parse_report(capsys.readouterr().out)
    assert reported["combined"][0] > max(
        reported[r][0] for r in ("count", "mean", "majority")
    )
    assert reported["count"][3] == approx(
        reported["combined"][0] - reported["count"][0], abs=0.002
    )


def test_reported_interval_is_the_wilson_interval(capsys):
    main([])
    reported = parse_report(capsys.readouterr().out)
    assert sum(reported[name][0] for name in VERIFIER_DESCRIPTIONS) == approx(
        1, abs=0.02
    )
    assert reported["combined"][1:] == approx(
        compute_wilson_interval(reported["combined"][0], 240), abs=0.002
    )


RATES = [(0.9, 0.1), (0.9, 0.1), (0.8, 0.3), (0.5, 0.5), (0.2, 0.7)]


@pytest.mark.parametrize("labelled", mark_sweep_after([False, True], 1))
def test_reported_rates_match_the_planted_rates(labelled, run_picker):
    data = planted(RATES, 20_000, prior=0.3)
    columns = {"correct": data.labels} if labelled else {}
    options = [] if labelled else ["--method=em"]
    columns["problem"] = [i // 8 for i in range(20_000)]
    _, report = run_picker([[*row, 1, None] for row in data.votes], *options, **columns)
    reported = parse_report(report)
    for j, rates in enumerate(RATES):
        assert reported[f"v{j}"][labelled:][:2] == approx(rates, abs=0.03)
    if labelled:
        assert reported["v0"][0] > reported["v2"][0] > 0.01 >= reported["v3"][0] >= 0
    assert re.search(r"v4 .*inverted\nv5 +0.00  constant\nv6 +1.00  empty", report)
    assert ("EM TPR" in report) == ("estimates" in report) == (not labelled)


def parse_pairs(report):
    """Return the report's pairs, each with its rows, correlation and any ratio."""
    matches = re.findall(r"^(v\d+, v\d+) +([\d,]+) +(\S+) *([\d.]*)", report, re.M)
    return {p: [float(x.replace(",", "")) for x in xs if x] for p, *xs in matches}


def test_report_lists_the_most_correlated_pairs(run_picker):
    data = with_copies(planted([GOOD] * 3 + [POOR]), 2, 0.05)
    _, report = run_picker(data.votes, correct=data.labels)
    a, b = transpose(data.votes)[3:]
    incorrect = [row for row, y in zip(data.votes, data.labels, strict=True) if not y]
    first, second = (mean(row[j] for row in incorrect) for j in (3, 4))
    ratio = mean(row[3] * row[4] for row in incorrect) / (first * second)
    pairs = parse_pairs(report)
    assert len(pairs) == 3 and list(pairs)[0] == "v3, v4" and "--skip" in report
    expected = [2000, statistics.correlation(a, b), ratio]
    assert pairs["v3, v4"] == approx(expected, abs=0.006)
    _, report = run_picker(data.votes)
    assert parse_pairs(report)["v3, v4"] == pairs["v3, v4"][:2] and "TPR" not in report


def test_pairs_are_ranked_by_lower_bound_of_absolute_correlation(run_picker):
    data = with_copies(planted([GOOD] * 2 + [POOR]), 2, 0.05)
    rows = [[*row[:3], 1 - row[3], None] for row in data.votes]
    for row in rows[:30]:
        row[4] = row[0]
    pairs = parse_pairs(run_picker(rows)[1])
    assert list(pairs)[:2] == ["v2, v3", "v0, v4"] and pairs["v2, v3"][1] < -0.7


def test_pairs_are_compared_on_overlapping_rows(run_picker):
    data = planted([GOOD] * 6, 3000)
    rows = [
        [vote if j // 3 == i % 2 else None for j, vote in enumerate(row)]
        for i, row in enumerate(data.votes)
    ]
    for pair_values in parse_pairs(run_picker(rows, correct=data.labels)[1]).values():
        assert pair_values == approx([1500, 0.36, 1], abs=0.35)
        assert pair_values[1] == approx(0.36, abs=0.06)
    assert "none are compared" in run_picker(rows[:20])[1]


@pytest.mark.parametrize("method", ["count", "em"])
def test_ratings_with_median_at_maximum_are_binarized(method, run_picker):
    data = planted([(0.9, 0.1)] * 3, 400, prior=0.9)
    rows = [
        [5 if vote else 1 + i % 4 for vote in row] for i, row in enumerate(data.votes)
    ]
    output_rows, report = run_picker(rows, "--method", method, correct=data.labels)
    assert compute_accuracy(get_scores(output_rows), data.labels) > 0.95
    assert parse_report(report)["v0"][-3] == approx(0.9, abs=0.04)


def test_report_has_single_verifier_accuracy(run_picker):
    data = planted([(0.9, 0.1), POOR], 4000)
    reported = parse_report(run_picker(data.votes, correct=data.labels)[1])
    assert [reported["v0"][3], reported["v1"][3]] == approx([0.9, 0.6], abs=0.02)
    assert reported["best"][0] == approx(reported["v0"][3], abs=0.006)


@pytest.mark.parametrize(
    "method", mark_sweep_after(sorted(set(METHODS) - {"moments"}), 3)
)
def test_full_labels_are_used_only_for_evaluation(method, run_picker):
    data = toy(0, n_candidates=4)
    columns = {"problem": data.problems, "answer": data.answers}
    incorrect = [not label for label in data.labels]
    evaluation, report = run_picker(
        data.scores, "--method", method, correct=incorrect, **columns
    )
    assert evaluation == run_picker(data.scores, "--method", method, **columns)[0]
    assert all(word in report for word in (f"{method} (used)", "majority", "oracle"))


@pytest.mark.parametrize(
    "method", mark_sweep_after(["answers", "scores", "combined"], 1)
)
def test_scores_are_invariant_to_row_order(method, run_picker):
    data = toy(0, n_candidates=4)

    def score_in_order(order):
        output_rows, _ = run_picker(
            [data.scores[i] for i in order],
            f"--method={method}",
            problem=[data.problems[i] for i in order],
            answer=[data.answers[i] for i in order],
        )
        return dict(zip(order, get_scores(output_rows), strict=True))

    rows = range(len(data.scores))
    assert score_in_order(random.Random(0).sample(rows, len(rows))) == approx(
        score_in_order(rows), abs=1e-6
    )


def select_with_extra_problem(run_picker, rows, *options, **columns):
    """Return the output for one small problem, which is put before the toy's."""
    data = toy(0, n_candidates=4)
    toy_columns = {"answer": data.answers, "correct": [None] * len(data.votes)}
    columns = {name: [*cells, *toy_columns[name]] for name, cells in columns.items()}
    problems = ["ours"] * len(rows) + list(data.problems)
    output_rows, _ = run_picker(
        [*rows, *data.votes], *options, problem=problems, **columns
    )
    return output_rows[: len(rows)]


ACCEPTED, MIXED, REJECTED = [1] * 6 + [0], [1, 0, 1, 0, 0, 0, 0], [0] * 6 + [1]


def get_selected_index(output_rows):
    return [row["picked"] for row in output_rows].index("1")


@pytest.mark.parametrize("method", ["combined", "count", "em"])
def test_unanswered_candidates_rank_last(method, run_picker):
    answers = ["NO_ANSWER", "", 9]
    rows = [ACCEPTED, ACCEPTED, REJECTED]
    assert (
        get_selected_index(
            select_with_extra_problem(
                run_picker, rows, "--method", method, answer=answers
            )
        )
        == 2
    )


def test_equivalent_answers_are_pooled(run_picker):
    answers = [7, 7, ".50", "1/2", "0.5"]
    assert (
        get_selected_index(
            select_with_extra_problem(run_picker, [ACCEPTED] * 5, answer=answers)
        )
        == 2
    )


def test_label_propagates_to_equal_answers(run_picker):
    columns = {"answer": [4, 4, 5], "correct": [0, None, None]}
    assert (
        get_selected_index(
            select_with_extra_problem(
                run_picker, [ACCEPTED, ACCEPTED, MIXED], **columns
            )
        )
        == 2
    )


def test_margin_is_over_the_best_different_answer(run_picker):
    def compute_margins(rows, answers):
        output_rows = select_with_extra_problem(
            run_picker, rows, "--method=count", answer=answers
        )
        return {float(row["margin"]) for row in output_rows}

    assert compute_margins([ACCEPTED, ACCEPTED, MIXED, REJECTED], [1, 1, 2, 3]) == {8}
    assert compute_margins([ACCEPTED, ACCEPTED], [1, 2]) == {0}
    assert compute_margins([ACCEPTED, REJECTED], [1, 1]) == {math.inf}


@pytest.mark.parametrize("method", ["combined", "count", "em"])
def test_one_sided_verifiers_are_informative(method, run_picker):
    data = planted([(0.6, 0.1)] * 3 + [(0.9, 0.4)] * 3)
    rows = [[v or -1 for v in r[:3]] + [-v for v in r[3:]] for r in data.votes]
    output_rows, _ = run_picker(rows, "--missing=-1", "--method", method)
    assert compute_accuracy(get_scores(output_rows), data.labels) > 0.9


def test_single_verifier_selects_its_maximum(run_picker):
    rows = [[0.2], [0.9], [0.4], [-50], [3], [2]]
    output_rows, _ = run_picker(rows, problem="aaabbb")
    assert [row["picked"] for row in output_rows] == list("010010")


@pytest.mark.parametrize("method", ["combined", "moments"])
def test_dev_labels_are_used_and_the_rest_are_held_out(method, run_picker):
    data = toy(0, n_candidates=4)
    options = "--dev=10", "--method", method
    output_rows, report = run_picker(
        data.scores, *options, problem=data.problems, correct=data.labels
    )
    assert "Selection accuracy, on 110 problems" in report and "Labels: 40." in report
    max_score = max(map(abs, get_scores(output_rows)))
    changed_labels = [
        y == (abs(z) == max_score)
        for y, z in zip(data.labels, get_scores(output_rows), strict=True)
    ]
    assert (
        run_picker(
            data.scores, *options, problem=data.problems, correct=changed_labels
        )[0]
        == output_rows
    )


def test_gold_answer_column_is_not_pooled(run_picker):
    data = toy(0, n_candidates=4)
    output_rows, report = run_picker(
        data.votes, problem=data.problems, answer=data.problems
    )
    assert output_rows == run_picker(data.votes, problem=data.problems)[0]
    assert "not pooled" in report


def evaluate_with_labels(run_picker, rows, labels, n, seed, *options):
    """Return the accuracy on the other rows, when n random rows are labelled."""
    expected_values = set(random.Random(seed).sample(range(len(rows)), n))
    cells = [y if i in expected_values else None for i, y in enumerate(labels)]
    output_rows, report = run_picker(rows, *options, correct=cells)
    outcomes = [
        (row["picked"] == "1") == y for row, y in zip(output_rows, labels, strict=True)
    ]
    assert "oracle" not in report
    assert all(outcomes[i] for i in expected_values)
    return mean(
        is_correct for i, is_correct in enumerate(outcomes) if i not in expected_values
    )


@pytest.mark.parametrize("rates", [[GOOD] * 2 + [CONTRARIAN] * 3, [GOOD] * 5])
@pytest.mark.sweep
def test_ten_labels_correct_label_switching_without_harm(rates, run_picker):
    runs = [(planted(rates, seed=seed), seed) for seed in SEEDS]
    accuracies = [
        evaluate_with_labels(run_picker, *data[:2], 10, seed, "--labels=sample")
        for data, seed in runs
    ]
    assert mean(accuracies) >= 0.9


@pytest.mark.sweep
def test_ten_labels_correct_biased_judges(run_picker):
    rows, labels, _ = load_real_table("llmbar_judges")
    runs = [
        evaluate_with_labels(run_picker, rows, labels, 10, seed, "--labels=sample")
        for seed in range(60)
    ]
    assert mean(runs) >= 0.7


def test_moments_method_accepts_sample_labels(run_picker):
    data = planted([GOOD] * 5)
    args = data.votes, data.labels, 50, 0, "--method=moments", "--labels=sample"
    assert evaluate_with_labels(run_picker, *args) >= 0.9


def test_output_preserves_order_and_escapes_formulas(run_picker):
    ids = ["=1+1", "题", "007", "-3", "=1+1", "题", "@x", "007"]
    output_rows, _ = run_picker(
        planted([GOOD] * 4, n=8).votes, problem=ids, candidate="+abcdefg"
    )
    assert list(output_rows[0]) == ["problem", "candidate", "score", "picked", "margin"]
    assert [row["problem"] for row in output_rows] == [
        f"'{i}" if i[0] in "=@" else i for i in ids
    ]
    assert [row["candidate"] for row in output_rows] == ["'+", *"abcdefg"]
    assert sum(row["picked"] == "1" for row in output_rows) == len(set(ids))


@pytest.mark.parametrize("seed", mark_sweep_after(range(40), 10))
def test_random_small_table_gives_output_or_an_error(seed, run_picker, capsys):
    rng = random.Random(seed)
    n, cells = rng.choice([2, 5, 45]), rng.choice([[0, 1, None], [1e308, -1e308, 0, 2]])
    columns = {
        key: [rng.choice(values) for _ in range(n)]
        for key, values in [
            ("problem", range(rng.choice([1, 3, 99]))),
            ("answer", ["x", "y", None]),
            ("correct", rng.choice([[0, 1], [0, 1, None], [1, None], [None]])),
        ]
        if rng.random() < 0.7
    }
    rows = [[rng.choice(cells) for _ in range(4)] + [1] for _ in range(n)]
    try:
        output_rows, _ = run_picker(
            rows,
            *rng.choice([[], ["--method", rng.choice(list(METHODS))]]),
            **columns,
        )
    except SystemExit:
        error = capsys.readouterr().err
        assert any(
            message in error
            for message in (
                "scores vary",
                "need",
                "both classes",
                "--prior",
                "filter",
                "with a ?",
                "at least 3",
            )
        )
    else:
        assert len(output_rows) == n and all(
            map(math.isfinite, get_scores(output_rows))
        )


def test_template_equals_the_example_and_is_never_overwritten(tmp_path, capsys):
    path, link = tmp_path / "example.csv", tmp_path / "link.csv"
    main(["--template", str(path)])
    original_bytes, _ = path.read_bytes(), capsys.readouterr()
    main([])
    main([str(path)])
    _, built_in, from_file = collapse_whitespace(capsys.readouterr().out).split("Read ")
    assert built_in.split("Method")[1].strip() == from_file.split("Method")[1]
    link.hardlink_to(path)
    assert "already exists" in capture_picker_error(capsys, "--template", path)
    assert "is the input" in capture_picker_error(capsys, path, "--out", link)
    assert path.read_bytes() == original_bytes
    assert original_bytes.splitlines() == EXAMPLE_PATH.read_bytes().splitlines()


def test_invalid_arguments_print_one_line_errors(tmp_path, capsys, monkeypatch):
    path = tmp_path / "two.csv"
    assert "two.csv: No such file" in capture_picker_error(capsys, path)
    path.write_text("a,b,c\n1,0,1\n0,1,1\n")
    assert "at least 3 verifiers that vote, got 2" in capture_picker_error(
        capsys, path, "--method=em"
    )
    assert "nine rows in ten" in capture_picker_error(capsys, path, "--dev=1")
    assert "0 < K < 240" in capture_picker_error(capsys, "--dev=240")
    assert "directory does not exist" in capture_picker_error(
        capsys, "--out", tmp_path / "no" / "x.csv"
    )
    monkeypatch.setattr(sys, "stdin", None)
    assert "standard input: it is closed" in capture_picker_error(capsys, "-")
    assert "--labels=sample" in capture_picker_error(capsys, "--method", "moments")


@pytest.mark.parametrize(
    ("existing_text", "is_replaced"),
    [
        ("", True),
        ("problem,candidate,score,picked\r\nq,0,1.5,1\r\n", False),
        ("problem,candidate,score,picked,margin\n", True),
        ("problem,candidate,score,picked,margin,my notes\n", False),
        ("problem,judge_a,judge_b\nq,1,0\n", False),
    ],
)
def test_out_replaces_only_a_previous_output(
    existing_text, is_replaced, tmp_path, capsys
):
    source, path = tmp_path / "in.csv", tmp_path / "scores.csv"
    source.write_text(SMALL_TABLE)
    path.write_bytes(existing_text.encode())
    if is_replaced:
        main([str(source), "--out", str(path)])
    else:
        assert "other data" in capture_picker_error(capsys, source, "--out", path)
    assert (path.read_bytes() != existing_text.encode()) == is_replaced


def test_example_never_replaces_an_output(tmp_path, capsys):
    path = tmp_path / "picks.csv"
    main(["--out", str(path)])
    capsys.readouterr()
    assert "other data" in capture_picker_error(capsys, "--out", path)


@pytest.mark.parametrize("options", [["-"], ["--verifiers", "a", "b", "-"]])
def test_dash_reads_standard_input(options, tmp_path, capsys, monkeypatch):
    source, actual, expected = (tmp_path / name for name in "abc")
    source.write_text(SMALL_TABLE)
    main([str(source), "--out", str(expected)])
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(SMALL_TABLE.encode()))
    )
    main(["--out", str(actual), *options])
    assert actual.read_bytes() == expected.read_bytes()
    assert "Read standard input: 4 candidates" in capsys.readouterr().out


def test_report_lists_column_roles_and_reasons(run_picker):
    rows = [[1, 0.5, 3], [0, 0.7, 1], [1, 0.1, 2], [0, 0.9, 5]]
    options = "--reverse=v1", "--skip=v2", "--answer=said"
    _, report = run_picker(
        rows, *options, qid="aabb", said=[1, 2, 3, None], tokens="5678"
    )
    assert (
        "Columns read: qid as problem, said as answer, v1 in "
        "reverse. Skipped: tokens (a size), v2 (by --skip). Candidates with no answer, "
        "ranked last: 1."
    ) in " ".join(report.split())


def test_symlink_output_is_rejected(tmp_path, capsys):
    log, link = tmp_path / "log", tmp_path / "stdout"
    log.write_text("old")
    link.symlink_to(log)
    assert "is a link" in capture_picker_error(capsys, "--out", link)
    assert log.read_text() == "old"


def test_failed_write_preserves_the_existing_file(tmp_path):
    def generate_rows():
        yield ["a"]
        raise OSError(28, "No space left on device")

    path = tmp_path / "picks.csv"
    path.write_text("old")
    with pytest.raises(ValueError, match="No space"):
        write_csv(path, generate_rows())
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_is_printed_only_on_a_terminal(is_terminal, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    main([])
    assert ("fitting" in capsys.readouterr().err) == is_terminal


def collapse_whitespace(report):
    return " ".join(report.split())


@pytest.mark.parametrize("is_biased", [True, False])
def test_partial_labels_report_chance_accuracy_without_updating_weights(
    is_biased, run_picker, capsys
):
    data = planted([GOOD] * 2 + [CONTRARIAN if is_biased else GOOD] * 3, n=300)
    partial_labels = [y if i < 10 else None for i, y in enumerate(data.labels)]
    for options in (["--verifiers=*"], ["--verifiers=*", "--labels=corrections"]):
        output_rows, report = run_picker(data.votes, *options, correct=partial_labels)
        assert output_rows[10:] == run_picker(data.votes, "--verifiers=*")[0][10:]
        assert "do not update the weights" in collapse_whitespace(report)
        assert ("no better than chance" in collapse_whitespace(report)) == is_biased
    output_rows, report = run_picker(data.votes, "--dev=10", correct=data.labels)
    assert (
        compute_accuracy(get_scores(output_rows), data.labels) > 0.8
        and "chance" not in report
    )
    assert "--dev draws" in capture_picker_error(
        capsys, "--dev=10", "--labels=corrections"
    )


def test_report_counts_the_training_labels(run_picker):
    data = toy(0, n_candidates=4)

    def get_report(rows):
        partial_labels = [y if i in rows else None for i, y in enumerate(data.labels)]
        columns = {"problem": data.problems, "correct": partial_labels}
        return collapse_whitespace(
            run_picker(data.votes, "--labels=sample", **columns)[1]
        )

    single_label_report = get_report(range(0, 480, 4))
    assert (
        "fully labelled" in single_label_report
        and "no better" not in single_label_report
    )
    mixed_count = sum(0 < sum(data.labels[i : i + 4]) < 4 for i in range(0, 40, 4))
    assert f"{4 * mixed_count} rows also update the weights" in get_report(range(42))


@pytest.mark.parametrize(
    ("blank_count", "options", "evaluation"),
    [
        (1, [], True),
        (4, [], True),
        (5, [], False),
        (0, ["--labels=corrections"], False),
    ],
)
def test_labels_are_held_out_if_nine_tenths_are_present(
    blank_count, options, evaluation, run_picker
):
    labels = [0, 1] * 20
    labels[len(labels) - blank_count :] = [None] * blank_count
    problems = [i // 2 for i in range(40)]
    rows = [[0.9, 0.8], [0.2, 0.1], [0.8, 0.9], [0.1, 0.2]] * 10
    output_rows, report = run_picker(rows, *options, problem=problems, correct=labels)
    assert ("oracle" in report) == evaluation == (get_selected_index(output_rows) == 0)
    assert ("no label are left out" in collapse_whitespace(report)) == evaluation


def test_report_lists_unmatched_missing_codes(run_picker):
    rows = [[1, -9], ["Timeout", 0.5], [0, 0.25], [1, 0.75]]
    codes = ["-9.0", "timeout", "?", "none", "time out", "-999"]
    options = [f"--missing={code}" for code in codes]
    _, report = run_picker(rows, *options, problem="aabb", answer=[1, 2, "?", 3])
    assert re.findall("--missing=(.*) matched nothing", report) == [
        '"time out"',
        "-999",
    ]


def test_equivalent_missing_codes_all_match_an_answer(run_picker):
    rows = [[1, 0.2], [0, 0.5], [0, 0.25], [1, 0.75]]
    options = ["--missing=-1", "--missing=-1.0"]
    _, report = run_picker(rows, *options, problem="aabb", answer=[1, -1, 2, 3])
    assert "matched nothing" not in report


def test_output_has_default_file_permissions(tmp_path):
    def generate_rows():
        assert all(path.is_file() for path in tmp_path.iterdir())
        yield ["a"]

    baseline, path = tmp_path / "plain", tmp_path / "picks.csv"
    baseline.touch()
    write_csv(path, generate_rows())
    assert path.stat().st_mode == baseline.stat().st_mode


def test_one_sample_label_per_answer_equals_labelling_every_row(run_picker):
    data = toy(0, n_candidates=8)
    full_labels = [y if i < 160 else None for i, y in enumerate(data.labels)]
    one_per_answer = [None] * len(full_labels)
    for first_index, *_ in group_equal_answers(data.problems, data.answers):
        one_per_answer[first_index] = full_labels[first_index]
    columns = {"problem": data.problems, "answer": data.answers}
    expected, report = run_picker(
        data.scores, "--labels=sample", correct=full_labels, **columns
    )
    actual, _ = run_picker(
        data.scores, "--labels=sample", correct=one_per_answer, **columns
    )
    assert "also update the weights" in collapse_whitespace(report)
    assert actual == expected


@pytest.mark.parametrize("method", ["combined", "count", "mean", "em", "scores"])
def test_candidate_with_no_score_is_selected_only_if_all_have_none(method, run_picker):
    unscored = [None] * 7
    rows = [unscored, REJECTED]
    output_rows = select_with_extra_problem(run_picker, rows, "--method", method)
    assert get_selected_index(output_rows) == 1
    rows = [unscored, unscored]
    output_rows = select_with_extra_problem(run_picker, rows, "--method", method)
    assert get_selected_index(output_rows) == 0


def test_inverting_a_third_of_a_wide_table_needs_confirmation(run_picker, capsys):
    data = planted([GOOD, CONTRARIAN, CONTRARIAN], n=400)
    with pytest.raises(SystemExit, match="2"):
        run_picker(data.votes)
    error = capsys.readouterr().err
    assert re.search(r"^\?  v0 ", error, re.M) and "--reverse NAME" in error
    output_rows, _ = run_picker(data.votes, "--reverse=v1", "--reverse=v2")
    assert data.accuracy(get_scores(output_rows)) > 0.85
    output_rows, _ = run_picker(data.votes, "--verifiers", "v*")
    assert data.accuracy(get_scores(output_rows)) < 0.15
    assert run_picker(planted([GOOD] * 3 + [CONTRARIAN], n=400).votes)


def test_two_opposed_verifiers_are_ambiguous(run_picker, capsys):
    data = in_problems(planted([(0.9, 0.1), (0.1, 0.9)], n=80), 4)
    with pytest.raises(SystemExit, match="2"):
        run_picker(data.votes, problem=data.problems)
    assert re.findall(r"^\?  (\w+) ", capsys.readouterr().err, re.M) == ["v0", "v1"]
    output_rows, _ = run_picker(data.votes, "--reverse=v1", problem=data.problems)
    assert data.accuracy(get_scores(output_rows)) > data.accuracy(data.labels) - 0.1
    assert run_picker([[1, 0], [0, 1]] * 2, problem="ppqq")  # too few rows to be clear


def test_report_counts_the_ties(run_picker):
    rows = [[1, 1], [1, 1], [1, 0], [0, 0], [0, 0], [0, 0]]
    assert "Ties: 2 of 3." in run_picker(rows, problem="aabbcc")[1]
    assert "Ties: 1 of 3." in run_picker(rows, problem="aabbcc", answer="112345")[1]
    assert "Ties: 1 of 6." in run_picker(rows, "--method=count")[1]


@pytest.mark.parametrize("encoding", ["no-such-codec", "hex"])
def test_invalid_encoding_prints_a_one_line_error(encoding, capsys):
    assert repr(encoding) in capture_picker_error(capsys, "--encoding", encoding)


@pytest.mark.parametrize("option", ["--prior=0.95", "--threshold=0", "--dev=30"])
def test_baselines_have_the_information_of_the_method(option, run_picker):
    rng = random.Random(0)
    labels = [i % 20 > 0 for i in range(400)]
    rows = [[rng.gauss(6 * label - 3, 1) for _ in "abc"] for label in labels]
    reported = parse_report(run_picker(rows, option, correct=labels)[1])
    for name in "combined", "count", "mean", "best":
        assert reported[name][0] > 0.85  # at their medians, they score about 0.55
    assert all(reported[f"v{j}"][3] > 0.94 for j in range(3))


def test_baselines_with_a_sample_start_from_their_own_votes(run_picker):
    data = planted([(0.95, 0.05)] * 5, 400, prior=0.9)
    reported = parse_report(run_picker(data.votes, "--dev=5", correct=data.labels)[1])
    assert reported["count"][0] > 0.97 and reported["mean"][0] > 0.97


def test_report_counts_a_score_at_the_threshold_as_rejected(run_picker):
    rows = [[3, 3, None], [5, 4, 7], [2, 3, None], [4, 5, None]]
    options = "--verifiers=*", "--threshold=3"
    reported = parse_report(run_picker(rows, *options, correct=[0, 1, 0, 1])[1])
    assert [reported[name][0] for name in ("combined", "count", "mean")] == [1, 1, 1]
    assert reported["v0"][1:] == [1, 0, 1, 0, 0.5]  # TPR, FPR, alone, missing, above
    assert reported["v2"][-2:] == [0.75, 1]


def test_report_counts_the_rows_that_were_accepted(run_picker):
    _, report = run_picker([[5, 5]] * 8 + [[2, 3]] * 2, "--verifiers=*", "--prior=0.1")
    assert "Accepted: 0 of 10 rows" in report
    assert "missing" not in report and "above" not in report


@pytest.mark.parametrize("is_opposed", [True, False])
def test_report_names_opposed_verifiers_that_are_listed(is_opposed, run_picker):
    data = in_problems(planted([GOOD] * 2 + [CONTRARIAN] * 2, n=400), 4)
    options = [] if is_opposed else ["--reverse", "v2", "v3"]
    _, report = run_picker(
        data.votes, "--verifiers=v*", *options, problem=data.problems
    )
    pattern = r"oppose the others: (v0, v1|v2, v3)\..*--reverse"
    assert bool(re.search(pattern, collapse_whitespace(report))) == is_opposed


@pytest.mark.parametrize("options", [[], ["--verifiers=v*"]])
@pytest.mark.parametrize(
    ("columns", "expected_name"),
    [
        ({"id": range(1, 21)}, "id"),
        ({"comment_id": [f"c{k}" for k in range(20)]}, "comment_id"),
        ({"index": range(20), "uid": range(500, 520)}, "uid"),
        ({"prompt": [f"Why {k}?" for k in range(20)], "id": range(1, 21)}, "id"),
        ({"id": range(1, 21), "question_id": range(7, 27)}, "question_id"),
        ({"id": [*range(1, 20), 19]}, "id"),
    ],
)
def test_classification_writes_the_ids_that_were_read(
    columns, expected_name, options, run_picker
):
    output_rows, _ = run_picker(planted([GOOD] * 3, 20).votes, *options, **columns)
    expected = list(map(str, columns[expected_name]))
    assert [row["candidate"] for row in output_rows] == expected
