"""What the lessons share: evaluation, baselines, algebra and validation."""

import math
import random
import statistics

import pytest
from helpers import compute_accuracy
from pytest import approx

from lecture03 import moments
from lecture03.common.algebra import compute_correlations, solve
from lecture03.common.baselines import (
    compute_mean_scores,
    count_equal_answers,
    vote_count,
)
from lecture03.common.grading import evaluate_scores
from lecture03.common.labels import propagate_labels
from lecture03.common.pair_counts import measure_pair, pack_rows
from lecture03.common.scales import to_votes
from lecture03.common.seeds import format_seed_table
from lecture03.common.tables import transpose
from lecture03.correlated import fit_correlated_votes
from lecture03.equal_answers import fit_answers
from lecture03.keep_scores import fit_scores
from verifier_tools import mean


def test_baselines_match_worked_examples():
    assert vote_count([[1, 1, 0], [None, 0, 0]]) == [1, -2]
    assert compute_mean_scores([[0, 10, 5], [None, 1, 3]]) == [-0.5, 0, 0.25]
    assert count_equal_answers("aaab", [7, 7, None, 7]) == [2, 2, 0, 1]
    assert compute_accuracy([1, -1, 0, 2], [True, True, False, True]) == 2.5 / 4


def test_seed_table_reports_the_paired_difference():
    text = format_seed_table(
        "", ["", "a", "b"], {"case": [[k, k + 0.25] for k in range(10)]}
    )
    assert text.endswith("+0.250 +-0.000")


def test_correlations_equal_mean_products():
    rng = random.Random(0)
    x = [[rng.gauss(0, 1) for _ in range(4500)] for _ in range(3)]
    assert compute_correlations(x) == [
        approx([math.sumprod(a, b) / 4500 for b in x]) for a in x
    ]


@pytest.mark.parametrize("seed", range(5))
def test_solve_recovers_the_solution(seed):
    rng = random.Random(seed)
    matrix = [[rng.gauss(0, 1) for _ in range(6)] for _ in range(6)]
    w = [rng.gauss(0, 1) for _ in range(6)]
    assert solve(matrix, [math.sumprod(row, w) for row in matrix]) == approx(w)


@pytest.mark.parametrize("first_coefficient", [0, 1e-20])
def test_solve_pivots_on_the_largest_coefficient(first_coefficient):
    assert solve([[first_coefficient, 1], [1, 1]], [1, 2]) == approx([1, 1])


@pytest.mark.parametrize(
    ("method", "args", "message"),
    [
        (fit_scores, [[]], "at least 1 row"),
        (fit_scores, [[[1, 2], [3]]], "one nonzero length"),
        (fit_scores, [[[1, 2], [3, float("nan")]]], "finite"),
        (fit_scores, [[[1, 2], [3, 4]], "a"], "one entry for each row"),
        (fit_answers, [[[1, 0, 1]] * 3, "aa", "xy"], "one entry for each row"),
        (fit_answers, [[[1, 0, None]], "a", "x"], "at least 3 verifiers"),
        (fit_correlated_votes, [[[1, 0]]], "at least 3 verifiers"),
        (moments.match_moments, [[[1, 0, 2]], 0.5], "got 2"),
        (moments.match_moments, [[[1, 0, -1]], 0.5], "got -1"),
        (moments.match_moments, [[[1, 0, 0.5]], 0.5], "got 0.5"),
        (moments.match_moments, [[[1, 0, 1], [1]], 0.5], "equal length"),
        (moments.match_moments, [[[1, 0, None]], 0.5], "at least 3 verifiers"),
        (moments.compute_paper_log_odds, [[[1, 2, 3]], {0: True}], "both classes"),
    ],
)
def test_invalid_tables_raise_value_error(method, args, message):
    with pytest.raises(ValueError, match=message):
        method(*args)


def test_tie_counts_as_the_fraction_of_correct_candidates():
    assert evaluate_scores([1, 3, 3, 3], [1, 0, 1, 0], problems="pppp") == [1 / 3]


@pytest.mark.parametrize("seed", range(30))
def test_binarizing_a_varying_column_gives_both_votes(seed):
    rng = random.Random(seed)
    column = [1, 5, *rng.choices([1, 2, 5, None], [1, 1, rng.choice([1, 30]), 1], k=20)]
    votes = to_votes(column)
    rejected_scores, accepted_scores = (
        [x for x, v in zip(column, votes, strict=True) if v == k] for k in (0, 1)
    )
    assert (
        rejected_scores
        and accepted_scores
        and max(rejected_scores) < min(accepted_scores)
    )


@pytest.mark.parametrize("choices", [[0, 1], [0, 1, None]])
def test_bit_mask_counts_equal_loop_counts(choices):
    rng = random.Random(0)
    rows = [rng.choices(choices, k=2) for _ in range(300)]
    complete_rows = [row for row in rows if None not in row]
    pair_rates = measure_pair(*pack_rows(rows))
    fractions = [mean(column) for column in transpose(complete_rows)]
    assert pair_rates == approx(
        (len(complete_rows), *fractions, mean(a * b for a, b in complete_rows))
    )
    assert pair_rates.compute_correlation() == approx(
        statistics.correlation(*transpose(complete_rows))
    )


def test_labels_propagate_to_equal_answers_unless_they_conflict():
    labels = [True, None, True, False, None]
    assert propagate_labels(labels, "ppppp", "aabbb") == [True, True, True, False, None]
