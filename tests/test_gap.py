"""The opening lesson: best of N, and greedy decoding."""

import pytest
from helpers import SEEDS

from lecture03 import gap
from lecture03.common.panels import (
    Data,
)
from lecture03.common.tables import transpose
from verifier_tools import mean


def test_first_samples_of_each_problem_are_retained():
    data = Data([[k] for k in range(6)], [True] * 6, [0, 0, 0, 1, 1, 1])
    assert gap.keep_first_samples(data, 2).votes == [[0], [1], [3], [4]]


def test_baseline_scores_match_a_worked_example():
    scores = [[0.1], [0.2], [0.9]]
    data = Data([[0]] * 3, [False, False, True], [0, 0, 0], [7, 7, 9], scores)
    baseline_scores = gap.compute_baseline_scores(data, {"PRM": 0})
    accuracies = {
        name: data.accuracy(scores) for name, scores in baseline_scores.items()
    }
    assert accuracies == {"coverage": 1, "PRM": 1, "majority": 0}


@pytest.mark.sweep
def test_greedy_beats_each_verifier_but_fails_on_systematic_errors():
    runs = [gap.compare_with_greedy(seed) for seed in SEEDS]
    greedy_accuracy, _, _, weaver_accuracy = map(
        mean, transpose(run["all"] for run in runs)
    )
    best_of_16_runs = [gap.evaluate_best_of_n(16, seed) for seed in SEEDS]
    for name in [*gap.SCORE_COLUMNS, "majority"]:
        assert (
            mean(run[name] for run in best_of_16_runs)
            < greedy_accuracy
            < weaver_accuracy
        )
    systematic_error_runs = transpose(run["systematic error"] for run in runs)
    greedy_accuracy, coverage, majority_accuracy, weaver_accuracy = map(
        mean, systematic_error_runs
    )
    assert greedy_accuracy == 0 and majority_accuracy + 0.2 < weaver_accuracy < coverage
