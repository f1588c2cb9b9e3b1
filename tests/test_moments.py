"""The paper's estimator."""

import random

import pytest
from helpers import SEEDS, compute_accuracy, mark_sweep_after
from pytest import approx

from lecture03 import moments
from lecture03.common.panels import (
    planted,
    toy,
)

RATES = [(0.85, 0.3), (0.75, 0.25), (0.8, 0.1), (0.52, 0.48), (0.35, 0.6)]


@pytest.mark.parametrize("prior", mark_sweep_after([0.25, 0.5, 0.7], 1))
def test_moments_recover_planted_rates_with_abstentions(prior):
    rng = random.Random(0)
    votes = planted(RATES, 30_000, prior, seed=5).votes
    votes = [[None if rng.random() < 0.1 else v for v in row] + [None] for row in votes]
    fit = moments.match_moments(votes, prior)
    assert fit.tpr == approx([t for t, _ in RATES] + [0.5], abs=0.03)
    assert fit.fpr == approx([f for _, f in RATES] + [0.5], abs=0.03)


@pytest.mark.parametrize(
    ("prior", "retained_rates"), [(0.5, [0.5]), (0.1, [0.1, 0.5]), (0.9, [0.5, 0.9])]
)
def test_positive_rate_filter_depends_on_the_prior(prior, retained_rates):
    assert [
        y for y in (0.1, 0.5, 0.9) if moments.passes_filter(y, prior)
    ] == retained_rates


def test_threshold_is_chosen_on_the_dev_labels():
    rng = random.Random(0)
    labels = [rng.random() < 0.4 for _ in range(1000)]
    scores = [[rng.gauss(7 + y, 0.5) for _ in range(4)] for y in labels]
    scores[-1] = [0] * 4  # an outlier, which moves the best threshold far from 0.5
    dev_labels = dict(enumerate(labels[:300]))
    assert (
        compute_accuracy(moments.compute_paper_log_odds(scores, dev_labels), labels)
        > 0.9
    )


def test_dev_problems_are_excluded_from_evaluation():
    data = toy(SEEDS[0])
    corrupted_labels = [
        y if i < moments.DEV_ROW_COUNT else False for i, y in enumerate(data.labels)
    ]
    assert moments.compare_held_out_accuracies(
        data._replace(labels=corrupted_labels)
    ) == [0, 0]


def test_rank_one_fit_recovers_the_factor():
    x = [0.8, 0.5, -0.4]
    weights = [[i != j for j in range(3)] for i in range(3)]
    products = [[a * b for b in x] for a in x]
    assert moments.fit_rank_one(products, weights) == approx(x, abs=1e-3)


def test_rank_one_fit_follows_the_stronger_minority():
    x = [-0.2, -0.2, -0.2, -0.2, 0.6, 0.6]
    weights = [[i != j for j in range(6)] for i in range(6)]
    for order in (x, x[::-1]):
        products = [[a * b for b in order] for a in order]
        assert moments.fit_rank_one(products, weights) == approx(order, abs=1e-3)


@pytest.mark.sweep
def test_paper_estimator_depends_on_the_dev_set():
    accuracies = moments.evaluate_on_real_model()
    assert len(accuracies) == 12
    assert min(accuracies) < 0.55 and 0.65 < max(accuracies) < 0.70
