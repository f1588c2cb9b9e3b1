"""Which rows `combined` accepts, when it classifies."""

import math
import random
from array import array

import pytest
from helpers import compute_accuracy, get_data_path, mark_sweep_after
from pytest import approx

from lecture03.combined import fit_table
from lecture03.common import threshold
from lecture03.common.panels import make_symmetric_rates, planted
from lecture03.common.tables import transpose
from lecture03.picker import file_reader
from lecture03.picker.file_reader import read_file
from verifier_tools import mean, sigmoid


def simulate_similarities(prior, row_count=300):
    """Return scores that are all above 0.5, with the classes at 0.7 and 0.9."""
    rng = random.Random(0)
    labels = [rng.random() < prior for _ in range(row_count)]
    rows = [[round(rng.gauss(0.7 + 0.2 * y, 0.04), 3) for _ in "abc"] for y in labels]
    return rows, labels


def keep_labels(labels, indices):
    return [label if i in indices else None for i, label in enumerate(labels)]


def compute_accepted_fraction(fit):
    return mean(score > 0 for score in fit.scores)


def list_selections(output_rows):
    return [row["picked"] == "1" for row in output_rows]


@pytest.mark.parametrize(
    "rows",
    [
        [[0.2, 0.9, 0.4], [0.7, 0.8, 0.1], [0.5, 0.3, 0.6]],
        [[0.2], [0.7], [0.5]],
        [[1, 0, 0.4], [0, 1, 0.1], [1, 1, 0.6]],
        [[1, 0, 1, 0.4], [0, 1, 1, 0.1], [1, 1, 0, 0.6]] * 5,
        [[4, 5, 4], [5, 5, 4], [4, 4, 5]],
        [
            [1, None, None, k % 5] if k < 2 else [None, *[[None, 1][k == 3]] * 2, k % 5]
            for k in range(20)
        ],
    ],
    ids=[
        "scores",
        "one column",
        "two of votes",
        "three of votes",
        "two ratings",
        "sparse ratings",
    ],
)
def test_scores_alone_give_an_error_with_three_remedies(rows, run_picker, capsys):
    with pytest.raises(ValueError, match=r"prior=0\.3.*threshold=X.*labels_are"):
        fit_table(rows)
    for options in [], ["--method=combined"]:
        with pytest.raises(SystemExit, match="2"):
            run_picker(rows, "--verifiers=*", *options)
        error = capsys.readouterr().err
        assert all(x in error for x in ["--prior 0.3", "--threshold X", "--labels"])


@pytest.mark.parametrize("options", [[], ["--reverse=v*"]])
def test_error_gives_the_range_of_the_scores_in_the_file(options, run_picker, capsys):
    with pytest.raises(SystemExit, match="2"):
        run_picker([[2, 9, 1], [7, 3, 0], [5, 6, 1]], "--verifiers=*", *options)
    assert "the scores run from 2 to 9" in capsys.readouterr().err


@pytest.mark.parametrize("prior", [0, 0.05, 0.5, 0.95, 1])
def test_prior_or_threshold_sets_the_rate(prior):
    rows, labels = simulate_similarities(prior)
    assert compute_accepted_fraction(fit_table(rows, prior=prior)) == approx(prior)
    assert compute_accuracy(fit_table(rows, threshold=0.8).scores, labels) > 0.98


def test_prior_is_of_the_rows_that_have_a_score():
    rows, labels = simulate_similarities(0.8)
    fit = fit_table(rows + [[None] * 3] * 300, prior=mean(labels))
    assert compute_accuracy(fit.scores[:300], labels) > 0.99


@pytest.mark.parametrize(
    ("format_score", "options"),
    [
        (lambda x: 100 * x, "--threshold 80"),
        (lambda x: x - 1, "--threshold -0.2"),
        (lambda x: f"{x:.1%}", "--threshold 80%"),
        (lambda x: f"{10 * x:.2f}/10", "--threshold 8/10"),
        (lambda x: max(1 - x, 0), "--threshold 0.2 --reverse v*"),
        (lambda x: 10 - 10 * x, "--threshold 2 --reverse v*"),
    ],
)
def test_threshold_is_in_the_units_of_the_file(format_score, options, run_picker):
    rows, labels = simulate_similarities(0.2, 60)
    rows = [list(map(format_score, row)) for row in rows]
    assert list_selections(run_picker(rows, *options.split())[0]) == labels


@pytest.mark.parametrize("reversed_name", ["v0", "w*"])
def test_threshold_is_reversed_in_the_long_layout(reversed_name, run_picker):
    rows, labels = simulate_similarities(0.2, 60)
    items = [i // 3 for i in range(180)]
    votes = [[10 - 10 * score] for row in rows for score in row]
    options = (
        "--voter=judge",
        "--vote=v0",
        "--threshold=2",
        f"--reverse={reversed_name}",
    )
    output_rows, _ = run_picker(
        votes, *options, item=items, judge=["wa", "wb", "wc"] * 60
    )
    assert list_selections(output_rows) == labels


def test_threshold_applies_to_ratings_and_not_to_votes():
    data = planted([(0.95, 0.05)] * 3, 200)
    rows = [[a, 2 * b - 1, 2 + 6 * c] for a, b, c in data.votes]
    assert data.accuracy(fit_table(rows, threshold=5).scores) > 0.95
    low_ratings = [[vote + 1 for vote in row] for row in data.votes]
    assert compute_accepted_fraction(fit_table(low_ratings, threshold=3)) == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--prior 30", "from 0 to 1, got 30"),
        ("--prior nan", "from 0 to 1"),
        ("--threshold high", "must be a number"),
        ("--threshold nan", "finite"),
        ("--threshold 70", "such as '80%'"),
        ("--prior 0.5 --threshold 0.5", "not both"),
        ("--prior 0.5 --method em", "not for --method em"),
        ("--prior 0.5 --problem v1", "only for classification"),
    ],
)
def test_invalid_rate_option_is_an_error(options, message, run_picker, capsys):
    with pytest.raises(SystemExit, match="2"):
        run_picker([["80%", 1], ["20%", 1], ["70%", 0], ["30%", 0]], *options.split())
    assert message in capsys.readouterr().err


# ---- The user's threshold


def draw_rows(rng, row_count, column_values):
    return [list(map(rng.choice, column_values)) for _ in range(row_count)]


@pytest.mark.parametrize("seed", mark_sweep_after(range(40), 2))
def test_no_row_is_decided_against_all_its_scores(seed, run_picker, monkeypatch):
    # The last row of a random table can be the mean of the others.
    monkeypatch.setattr(file_reader, "validate_last_rows", lambda schema: None)
    rng = random.Random(seed)
    for _ in range(15):
        unit = rng.choice([1, 0.1, 1e-12, -1])
        values = [unit * k for k in range(2, 10)]
        cutoff = unit * rng.choice([1.5, 3, 5.5, 8, 9.5])
        # Besides ordinary columns: sparse, constant and empty ones, and a good batch.
        choices = [values, values + [None] * 20, values[-1:], [values[0], None], [None]]
        column_values = [
            values[4:] + [None],
            *rng.choices(choices, k=rng.randint(0, 4)),
        ]
        rows = draw_rows(rng, 40, column_values) + [[None] * len(column_values)]
        new_rows = draw_rows(rng, 40, [values + [None] * 8] * len(column_values))

        fit = fit_table(rows, threshold=cutoff)
        output_rows, _ = run_picker(
            rows, "--verifiers=v*", f"--threshold={cutoff}", item=range(41)
        )
        assert list_selections(output_rows) == [score > 0 for score in fit.scores]
        all_scores = fit.scores + fit.score(new_rows)
        for row, score in zip(rows + new_rows, all_scores, strict=True):
            decisions = {x > cutoff for x in row if x is not None} or {False}
            assert (score > 0) in decisions


def test_score_is_the_weighted_mean_minus_the_threshold():
    rows, _ = simulate_similarities(0.5)
    fit = fit_table(rows, threshold=0.8)
    a, b, c = fit.weights
    expected = [0.1 * a + 0.5 * b + 0.9 * c, (0.1 * a + 0.9 * c) / (a + c), 0.3]
    scores = fit.score([[0.1, 0.5, 0.9], [0.1, None, 0.9], [None, 0.3, None]])
    assert [score + 0.8 for score in scores] == approx(expected)


def test_negative_weight_counts_as_almost_zero():
    rows = [[*row, 1.6 - row[0]] for row in simulate_similarities(0.5)[0]]
    fit = fit_table(rows, threshold=0.8)
    scores = fit.score([[0.9, 0.9, 0.9, 0.1], [None, None, None, 0.9]])
    assert fit.weights[3] < 0 and scores == approx([0.1, 0.1])


@pytest.mark.parametrize("period", [4, 40])
def test_weight_per_score_does_not_shrink_with_few_scores(period):
    rng, rows = random.Random(0), []
    for i in range(4000):
        quality = rng.choice([0, 1])
        *row, last_score = (rng.gauss(quality, 1) for _ in range(4))
        rows.append([*row, None if i % period else last_score])
    [score] = fit_table(rows, threshold=0).score([[-1, None, None, 1]])
    assert score == approx(0, abs=0.2)


@pytest.mark.parametrize("cutoff", [0.8, 0.7, -0.1])
def test_difference_within_float32_rounding_is_a_rejected_tie(cutoff):
    fit = fit_table(simulate_similarities(0.5)[0], threshold=cutoff)
    tie, above = fit.score([array("f", [cutoff] * 3), [cutoff + 1e-6] * 3])
    assert tie == 0 < above


def test_threshold_on_votes_alone_is_a_weighted_fraction():
    votes = planted([(0.8, 0.2)] * 3, 200).votes
    scores = fit_table(votes, threshold=0.9).scores
    assert [score > 0 for score in scores] == list(map(all, votes))


@pytest.mark.parametrize("options", [[], ["--reverse=v1"]])
def test_threshold_on_different_scales_is_an_error(options, run_picker, capsys):
    rows = [[0.2, 3, -4], [0.9, 8, 20], [0.5, 6, 1]]
    with pytest.raises(SystemExit, match="2"):
        run_picker(rows, "--verifiers=*", "--threshold=0.5", *options)
    expected = "'v0' runs from 0.2 to 0.9, 'v1' runs from 3 to 8. "
    assert expected in capsys.readouterr().err
    with pytest.raises(ValueError, match="'column 1' runs from 10 to 80"):
        fit_table([[2, 10], [10, 80], [5, 60]], threshold=5)


def test_vote_counts_as_the_median_distance_from_the_threshold():
    fit = fit_table([[2, 0], [4, 0], [8, 1], [1e308, 1], [1e308, 1]], threshold=5)
    assert fit.score([[None, 1], [None, 0]]) == [3, -3]


def test_close_maxima_are_on_one_scale():
    assert fit_table([[0.99, 1.01], [0.2, 0.3]], threshold=0.5).scores[0] > 0


def test_few_ratings_of_1_are_neither_votes_nor_another_scale():
    rows = [[1 + i % 5, 1 + i % 4, None] for i in range(40)] + [[None, None, 1]] * 2
    assert fit_table(rows, threshold=3.5).scores[-1] == -2.5


# ---- A row with no score


@pytest.mark.parametrize("seed", mark_sweep_after(range(20), 1))
@pytest.mark.parametrize("source", ["prior", "threshold", "labels", "votes"])
def test_row_with_no_score_is_rejected(source, seed, run_picker):
    rng = random.Random(seed)
    rows, labels = simulate_similarities(rng.uniform(0.7, 1), 60)
    arguments, options, columns = {}, [], {}
    if source == "votes":
        rows = planted([(0.8, 0.2)] * 4, 60, 0.9, seed).votes
    elif source == "labels":
        columns["correct"] = keep_labels(labels, range(20)) + [None]
        arguments = {"labels": columns["correct"], "labels_are": "sample"}
        options = ["--labels=sample"]
    else:
        arguments[source] = rng.uniform(0.6, 0.85)
        options = [f"--{source}={arguments[source]}"]
    empty_row = [None] * len(rows[0])
    rows.append(empty_row)

    fit = fit_table(rows, **arguments)
    assert fit.scores[-1] < 0 and fit.score([empty_row])[0] < 0
    output_rows, report = run_picker(rows, *options, item=range(61), **columns)
    accepted_count = sum(list_selections(output_rows))
    assert output_rows[-1]["picked"] == "0" and "no score, rejected: 1." in report
    assert f"Accepted: {accepted_count} of 61 rows" in report


def test_row_with_no_score_is_rejected_by_em_too(run_picker):
    rows = [*planted([(0.8, 0.2)] * 4, 200, prior=0.9).votes, [None] * 4]
    assert run_picker(rows, "--method=em")[0][-1]["picked"] == "0"


# ---- A sample of labels


@pytest.mark.parametrize("correct_count", [4, 10, 16])
def test_sample_sets_the_threshold_by_where_its_rows_fall(correct_count):
    rows, labels = simulate_similarities(0.3)
    indices = [i for i in range(300) if labels[i]][:correct_count]
    indices += [i for i in range(300) if not labels[i]][: 20 - correct_count]
    sample = keep_labels(labels, indices)
    fit = fit_table(rows, labels=sample, labels_are="sample")
    assert compute_accuracy(fit.score(rows), labels) > 0.97
    with pytest.raises(ValueError, match="prior="):
        fit_table(rows, labels=sample, labels_are="corrections")


@pytest.mark.parametrize("label", [True, False])
def test_sample_of_one_class_does_not_overrule_unanimous_votes(label):
    data = planted([(0.9, 0.1)] * 5, 300, prior=0.9 if label else 0.1)
    indices = [i for i in range(300) if data.labels[i] == label][:20]
    sample = keep_labels(data.labels, indices)
    fit = fit_table(data.votes, labels=sample, labels_are="sample")
    rejected_score, accepted_score = fit.score([[0] * 5, [1] * 5])
    assert rejected_score < 0 < accepted_score


@pytest.mark.parametrize(
    ("vote_threshold", "prior_mean", "prior_std"), [(None, 0, 2), (-1.5, -1.5, 1)]
)
def test_bisection_finds_the_most_probable_threshold(
    vote_threshold, prior_mean, prior_std
):
    sample = [(-1.2, False), (0.3, False), (0.1, True), (1.4, True), (0.8, True)]

    def compute_posterior(c):
        density = math.exp(-((c - prior_mean) ** 2) / (2 * prior_std**2))
        for z, y in sample:
            density *= sigmoid(2 * (z - c)) if y else sigmoid(2 * (c - z))
        return density

    expected = max((k / 1000 for k in range(-2000, 2000)), key=compute_posterior)
    actual = threshold.estimate_from_labels(sample, vote_threshold)
    assert actual == approx(expected, abs=0.001)


def test_threshold_of_the_votes_is_inverted_with_them():
    data = planted(make_symmetric_rates(0.9, 0.9, 0.1, 0.1, 0.1), prior=0.35, seed=1)
    fit = fit_table(
        data.votes, labels=keep_labels(data.labels, range(25)), labels_are="sample"
    )
    assert compute_accepted_fraction(fit) == approx(0.35, abs=0.02)


# ---- Votes


@pytest.mark.parametrize("codes", [(0, 1), (-1, 1), (1, 2), (0, 100)])
def test_votes_set_the_rate_in_any_coding(codes):
    data = planted([(0.9, 0.1)] * 3, 500, prior=0.2)
    rows = [[codes[vote] for vote in row] for row in data.votes]
    assert compute_accepted_fraction(fit_table(rows)) == approx(0.2, abs=0.04)


@pytest.mark.parametrize("prior", [0, 1])
def test_votes_of_a_single_class_are_counted(prior):
    for seed in range(5):
        data = planted([(0.9, 0.1)] * 5, 100, prior, seed)
        assert data.accuracy(fit_table(data.votes).scores) >= 0.95


def test_em_sets_the_rate_of_weak_votes_that_do_agree():
    data = planted([(0.7, 0.3)] * 5, 2400, prior=0.07)
    assert data.accuracy(fit_table(data.votes).scores) > 0.9  # counting has 0.84


def test_tied_votes_do_not_pull_the_rate_to_a_half():
    data = planted([(0.9, 0.1)] * 4, 1000, prior=1)
    assert data.accuracy(fit_table(data.votes).scores) > 0.99


def test_threshold_can_accept_all_rows_or_none():
    assert threshold.choose_threshold([1, 2, 3], 1) < 1
    assert threshold.choose_threshold([1, 2, 3], 0) > 3


@pytest.mark.sweep
def test_twenty_labels_are_nearly_as_good_as_the_prior_on_real_scores():
    losses = []
    names = "rewardmath llmbar_ratings frank rewardbench2 peerreview_math"
    for name in names.split():
        table = read_file(get_data_path(name))
        rows = transpose(column.to_dense() for column in table.verifiers.values())
        labels = table.labels
        accuracy = compute_accuracy(fit_table(rows, prior=mean(labels)).scores, labels)
        for seed in range(20):
            indices = random.Random(seed).sample(range(len(rows)), 20)
            fit = fit_table(
                rows, labels=keep_labels(labels, indices), labels_are="sample"
            )
            held_out = [i for i in range(len(rows)) if i not in indices]
            losses.append(
                accuracy - mean((fit.scores[i] > 0) == labels[i] for i in held_out)
            )
    assert mean(losses) < 0.03
