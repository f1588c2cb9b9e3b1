"""Where the positive rate comes from, when `combined` classifies."""

import random

import pytest
from helpers import compute_accuracy, get_data_path
from pytest import approx

from lecture03.combined import fit_table
from lecture03.common import threshold
from lecture03.common.panels import make_symmetric_rates, planted
from lecture03.common.tables import transpose
from lecture03.picker.file_reader import read_file
from verifier_tools import mean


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
        [[4, 5, 4], [5, 5, 4], [4, 4, 5]],
        [
            [1, None, None, k % 5] if k < 2 else [None, *[[None, 1][k == 3]] * 2, k % 5]
            for k in range(20)
        ],
    ],
    ids=["scores", "one column", "two of votes", "two ratings", "sparse ratings"],
)
def test_scores_alone_give_an_error_with_three_remedies(rows, run_picker, capsys):
    with pytest.raises(ValueError, match=r"prior=0\.3.*threshold=0\.5.*labels_are"):
        fit_table(rows)
    for options in [], ["--method=combined"]:
        with pytest.raises(SystemExit, match="2"):
            run_picker(rows, "--verifiers=*", *options)
        error = capsys.readouterr().err
        assert all(x in error for x in ["--prior 0.3", "--threshold 0.5", "--labels"])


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


def test_sample_sets_the_rate_of_scores_and_corrections_do_not():
    rows, labels = simulate_similarities(0.3)
    sample = keep_labels(labels, range(20))
    fit = fit_table(rows, labels=sample, labels_are="sample")
    assert mean(score > 0 for score in fit.score(rows)) == approx(mean(labels[:20]))
    with pytest.raises(ValueError, match="prior="):
        fit_table(rows, labels=sample, labels_are="corrections")


@pytest.mark.parametrize("label", [True, False])
@pytest.mark.parametrize("has_scores", [True, False])
def test_sample_of_one_class_sets_the_rate(label, has_scores):
    prior = 0.9 if label else 0.1
    data = planted([(0.9, 0.1)] * 4, 300, prior)
    rows = simulate_similarities(prior)[0] if has_scores else data.votes
    fit = fit_table(rows, labels=[label] * 10 + [None] * 290, labels_are="sample")
    assert compute_accepted_fraction(fit) == label


@pytest.mark.parametrize(("correct_count", "source"), [(12, "VOTES"), (17, "LABELS")])
def test_sample_confirms_the_rate_of_the_votes_or_replaces_it(correct_count, source):
    data = planted([(0.9, 0.1)] * 4, 400)
    indices = [i for i in range(400) if data.labels[i]][:correct_count]
    indices += [i for i in range(400) if not data.labels[i]][: 20 - correct_count]
    fit = fit_table(
        data.votes, labels=keep_labels(data.labels, indices), labels_are="sample"
    )
    assert fit.model.positive_rate.source.name == source


def test_rate_of_the_votes_is_inverted_with_them():
    data = planted(make_symmetric_rates(0.9, 0.9, 0.1, 0.1, 0.1), prior=0.35, seed=1)
    fit = fit_table(
        data.votes, labels=keep_labels(data.labels, range(25)), labels_are="sample"
    )
    assert fit.model.positive_rate == (
        approx(0.35, abs=0.02),
        threshold.RateSource.VOTES,
    )


@pytest.mark.parametrize("codes", [(0, 1), (-1, 1), (1, 2), (0, 100)])
def test_three_columns_of_votes_set_the_rate_beside_scores(codes):
    data = planted([(0.9, 0.1)] * 3, 500, prior=0.2)
    rng = random.Random(0)
    rows = [
        [*(codes[vote] for vote in row), rng.gauss(50 + label, 1)]
        for row, label in zip(data.votes, data.labels, strict=True)
    ]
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
