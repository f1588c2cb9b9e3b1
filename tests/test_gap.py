"""The opening lesson: best of N, and greedy decoding."""

from lecture03 import gap
from lecture03.common.panels import (
    Data,
)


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
