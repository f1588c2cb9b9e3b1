"""The Gaussian model of raw scores."""

import math
import random

import pytest
from helpers import SEEDS, compute_accuracy
from pytest import approx

from lecture03 import keep_scores
from lecture03.common import real_table
from lecture03.common.algebra import compute_correlations
from lecture03.common.baselines import compute_mean_scores
from lecture03.common.panels import (
    flatten_dataset,
)
from lecture03.common.pruning import build_pruned_panels
from lecture03.common.scales import min_max, standardize_column
from lecture03.common.tables import positions, transpose
from lecture03.keep_scores import fit_gaussian_em, fit_scores, simulate_reward_models
from verifier_tools import mean, sigmoid

EFFECT_SIZES = [0, 0.3, 0.6, 0.9, 1.2, 1.5]


@pytest.mark.parametrize("bias", [0, 0.5])
@pytest.mark.sweep
def test_gaussian_em_matches_the_mean_with_several_correct(bias):
    runs = [simulate_reward_models(seed, EFFECT_SIZES, bias) for seed in SEEDS]
    gaussian_accuracy = mean(d.accuracy(fit_scores(d.scores, d.problems)) for d in runs)
    assert gaussian_accuracy >= mean(
        d.accuracy(compute_mean_scores(transpose(d.scores))) for d in runs
    )


def test_correlated_verifiers_get_lower_weights():
    x = [[1, -1] * 2] * 3  # the same mean difference for all three
    correlation_matrix = [[1, 0, 0], [0, 1, 0.8], [0, 0.8, 1]]
    w, _ = fit_gaussian_em(x, correlation_matrix, (), [0.1] * 3, n_iter=1)
    assert w[0] / w[1] == approx(1.4, abs=0.02)  # 1 + 0.8 / 2


def test_scores_are_invariant_to_scale_and_difficulty():
    data = simulate_reward_models(0, EFFECT_SIZES)
    rows = zip(data.scores, data.problems, strict=True)
    transformed_rows = [[1e300 * (x + problem) for x in row] for row, problem in rows]
    expected = fit_scores(data.scores, data.problems)
    assert fit_scores(transformed_rows, data.problems) == approx(expected, abs=1e-6)


def test_gaussian_em_recovers_the_prior_and_a_contrarian():
    rng, effect_sizes = random.Random(0), [1.5, 1.5, 1.5, 1, -1.5]
    labels = [rng.random() < 0.2 for _ in range(4000)]
    rows = [
        [rng.gauss(effect_size * y, 1) for effect_size in effect_sizes] for y in labels
    ]
    scores = fit_scores(rows)
    optimal_scores = [
        math.sumprod(effect_sizes, row)
        - math.sumprod(effect_sizes, effect_sizes) / 2
        - 1.386
        for row in rows
    ]
    assert mean(map(sigmoid, scores)) == approx(0.2, abs=0.03)
    assert compute_accuracy(scores, labels) == approx(
        compute_accuracy(optimal_scores, labels), abs=0.01
    )


def test_noise_covariance_matches_a_worked_example():
    r = [[1, 0.6], [0.6, 1]]  # with pi = 0.5, the classes explain d * d / 4
    assert keep_scores.estimate_noise_covariance(r, [1, 0.8], 0.5) == [
        approx([0.75, 0.2]),
        approx([0.2, 0.84]),
    ]


def test_perfect_verifier_gets_a_finite_weight():
    assert keep_scores.estimate_noise_covariance([[1]], [2], 0.5) == [[0.05]]
    weights, _ = fit_gaussian_em([[1, -1] * 4], [[1]], (), [50], n_iter=1)
    assert weights == approx([2 / 0.05])


@pytest.mark.sweep
def test_real_table_fails_because_of_the_one_correct_assumption():
    def evaluate_fit(data, problems):
        return data.accuracy(fit_scores(data.scores, problems))

    full_data = flatten_dataset(real_table.read_dataset())
    pruned_data = flatten_dataset(
        real_table.read_dataset(build_pruned_panels()["prm_own"])
    )
    one_correct_data = keep_scores.keep_one_correct_candidate(full_data)
    assert (
        evaluate_fit(full_data, full_data.problems) < 0.25
        and evaluate_fit(pruned_data, pruned_data.problems) < 0.25
    )
    assert (
        evaluate_fit(pruned_data, ()) > 0.68
        and evaluate_fit(one_correct_data, one_correct_data.problems) > 0.68
    )

    problem_groups = positions(full_data.problems)
    x = [
        standardize_column(min_max(column), problem_groups)
        for column in transpose(full_data.scores)
    ]
    weights, _ = fit_gaussian_em(
        x, compute_correlations(x), problem_groups, [1 / 6] * 6
    )
    assert max(weights) < 0
