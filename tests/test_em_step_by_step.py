"""The likelihood, label switching and overfitting."""

import math

from helpers import list_parameters
from pytest import approx

import weaver_demo as wd
from lecture03.common.panels import planted
from lecture03.em_step_by_step import (
    SWITCHED_START,
    WEAK_FIT,
    compute_log_likelihood,
    simulate_votes,
)
from weaver_demo import Fit, em_weak_supervision


def test_log_likelihood_matches_a_worked_example():
    fit = Fit(0.25, [0.9, 0.8], [0.2, 0.4])
    expected = 2 * math.log(0.25 * 0.9 * 0.2 + 0.75 * 0.2 * 0.6) + math.log(0.5)
    assert compute_log_likelihood([[1, 0], [1, 0], [None, 1]], fit) == approx(expected)


def test_switched_start_gives_the_label_switched_fit():
    rows = planted([(0.85, 0.3), (0.75, 0.25), (0.8, 0.1)]).votes
    pi, tpr, fpr = em_weak_supervision(rows, 20)
    switched_fit = em_weak_supervision(rows, 20, SWITCHED_START)
    assert list_parameters(switched_fit) == approx([1 - pi, *fpr, *tpr])


def test_converged_em_overfits_only_a_small_table():
    def compute_accuracy_loss(data):
        fit = em_weak_supervision(data.votes)
        assert compute_log_likelihood(data.votes, fit) > compute_log_likelihood(
            data.votes, WEAK_FIT
        )
        true_fit_accuracy, em_accuracy = (
            data.accuracy(wd.compute_log_odds(data.votes, f)) for f in (WEAK_FIT, fit)
        )
        return true_fit_accuracy - em_accuracy

    assert compute_accuracy_loss(simulate_votes(WEAK_FIT, 2000)) > 0.05
    assert compute_accuracy_loss(simulate_votes(WEAK_FIT, 50_000)) < 0.01
