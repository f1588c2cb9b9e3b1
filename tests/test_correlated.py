"""Grouping correlated verifiers."""

import math

import pytest
from helpers import SEEDS, mark_sweep_after

from lecture03.common import real_table
from lecture03.common.baselines import weaver
from lecture03.common.likelihood import compute_log_likelihood
from lecture03.common.panels import (
    flatten_dataset,
    in_problems,
    planted,
    toy,
    with_copies,
)
from lecture03.correlated import fit_correlated_votes
from verifier_tools import mean
from weaver_demo import em_weak_supervision

RATES = [(0.85, 0.3), (0.75, 0.25), (0.8, 0.1), (0.52, 0.48), (0.35, 0.6)]
GOOD, POOR = (0.8, 0.2), (0.6, 0.4)


def find_groups(votes):
    return sorted(sorted(g) for g in fit_correlated_votes(votes).groups if len(g) > 1)


@pytest.mark.sweep
def test_grouping_beats_weaver_on_demo_1():
    runs = [(d, fit_correlated_votes(d.votes)) for d in map(toy, range(1000, 1200, 10))]
    gains = [d.accuracy(m.log_odds) - d.accuracy(weaver(d.votes)) for d, m in runs]
    assert mean(gains) >= 0.02
    assert mean(any({0, 1} <= set(g) for g in m.groups) for _, m in runs) >= 0.8


@pytest.mark.parametrize("rates", [RATES, [(0.96, 0.04)] * 5, [POOR] * 12])
@pytest.mark.sweep
def test_independent_judges_are_not_grouped(rates):
    assert [find_groups(planted(rates, seed=s).votes) for s in SEEDS] == [[]] * len(
        SEEDS
    )


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("seed", mark_sweep_after(SEEDS[:5], 1))
def test_copies_count_as_one_vote(noise, seed):
    data = with_copies(planted([GOOD] * 3 + [POOR], seed=seed), 4, noise)
    assert data.accuracy(weaver(data.votes)) < 0.65
    assert data.accuracy(fit_correlated_votes(data.votes).log_odds) >= 0.88


def test_inverted_copies_are_grouped():
    votes = planted([GOOD] * 3 + [POOR]).votes
    assert find_groups([[*v, 1 - v[3], v[3]] for v in votes]) == [[3, 4, 5]]


def test_strong_judges_are_misgrouped_beside_a_noisy_pair():
    data = with_copies(planted([(0.9, 0.1)] * 4 + [(0.7, 0.3)]), 2, 0.2)
    assert find_groups(data.votes) == [[0, 1, 2, 3]]


def test_grouping_fails_if_the_most_correlated_group_is_accurate():
    data = with_copies(planted([(0.9, 0.1)] * 3 + [POOR]), 3, 0.2)
    assert data.accuracy(fit_correlated_votes(data.votes).log_odds) < 0.7


@pytest.mark.sweep
def test_copies_are_found_among_forty_verifiers():
    data = with_copies(planted([(0.65, 0.35)] * 30 + [POOR]), 10, 0.03)
    assert find_groups(data.votes) == [list(range(30, 40))]


def test_one_panel_of_independent_judges_is_not_grouped():
    assert find_groups(planted(RATES).votes) == []


def test_copies_harm_classification_more_than_selection():
    data = with_copies(planted([GOOD] * 3 + [POOR]), 4)
    scores = weaver(data.votes)
    assert data.accuracy(scores) < 0.65 and in_problems(data).accuracy(scores) > 0.95


def test_real_correlated_verifiers_are_found_without_labels():
    [group] = find_groups(flatten_dataset(real_table.read_dataset()).votes)
    assert [real_table.VERIFIER_NAMES[j] for j in group] == [
        "prm_own",
        "prm_words",
        "orm",
    ]


def test_bic_penalty_is_half_log_n_for_each_rate():
    votes = planted(RATES, n=500).votes
    log_likelihood = compute_log_likelihood(votes, em_weak_supervision(votes))
    rate_count = 2 * len(RATES)
    expected = log_likelihood - rate_count * math.log(500) / 2
    assert fit_correlated_votes(votes).bic == pytest.approx(expected)
