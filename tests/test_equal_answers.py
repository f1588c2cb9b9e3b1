"""Pooling equal answers."""

import math
import random
from itertools import pairwise

import pytest
from helpers import SEEDS
from pytest import approx

from lecture03.common.baselines import weaver
from lecture03.common.panels import (
    toy,
)
from lecture03.common.tables import group_equal_answers, positions, transpose
from lecture03.equal_answers import (
    VerifierParameters,
    compute_log_beta_binomial,
    fit_answers,
    resample_votes_per_answer,
    update_parameters,
)
from verifier_tools import mean


def fit_answer_model(data):
    return fit_answers(data.votes, data.problems, data.answers)


@pytest.mark.parametrize("demo", [1, 2])
@pytest.mark.sweep
def test_answer_pooling_closes_two_thirds_of_the_coverage_gap(demo):
    runs = [toy(seed, demo) for seed in SEEDS]
    pooled_gap = mean(
        d.accuracy(d.labels) - d.accuracy(fit_answer_model(d)[0]) for d in runs
    )
    weaver_gap = mean(d.accuracy(d.labels) - d.accuracy(weaver(d.votes)) for d in runs)
    assert pooled_gap <= weaver_gap / 3


@pytest.mark.sweep
def test_em_recovers_planted_parameters():
    panel = [
        VerifierParameters(0.8, 0.3, 0.1),
        VerifierParameters(0.75, 0.2, 0.5),
        VerifierParameters(0.85, 0.25, 0.9),
    ] * 2
    rng, rows = random.Random(0), []
    for problem in range(1500):
        answers = rng.choices(range(3), k=9)
        for answer in set(answers):
            rates = [h.tpr if answer == answers[0] else h.fpr for h in panel]
            answer_rates = [
                rng.betavariate(r * (1 / h.icc - 1), (1 - r) * (1 / h.icc - 1))
                for r, h in zip(rates, panel, strict=True)
            ]
            for _ in range(answers.count(answer)):
                rows.append(
                    ([int(rng.random() < p) for p in answer_rates], problem, answer)
                )
    _, estimates = fit_answers(*zip(*rows, strict=True))
    assert estimates == [approx(parameters, abs=0.05) for parameters in panel]


def compute_answer_log_likelihood(data, panel):
    """log P(votes): in each problem, a sum over which of its answers is correct."""
    answer_rows, total = group_equal_answers(data.problems, data.answers), 0
    for problem_groups in positions(data.problems[rows[0]] for rows in answer_rows):
        probability = 0
        for correct_answer in problem_groups:
            log_probabilities = [
                compute_log_beta_binomial(
                    (column.count(1), column.count(0)), h[a != correct_answer], h.icc
                )
                for a in problem_groups
                for h, column in zip(
                    panel, transpose(data.votes[i] for i in answer_rows[a]), strict=True
                )
            ]
            probability += (
                len(answer_rows[correct_answer]) / 16 * math.exp(sum(log_probabilities))
            )
        total += math.log(probability)
    return total


@pytest.mark.parametrize("seed", SEEDS[:2])
@pytest.mark.sweep
def test_answer_log_likelihood_increases(seed):
    data = toy(seed)
    fits = [
        fit_answers(data.votes, data.problems, data.answers, k)[1] for k in range(6)
    ]
    log_likelihoods = [
        compute_answer_log_likelihood(data, panel)
        for panel in [*fits, fit_answer_model(data)[1]]
    ]
    assert all(current >= previous for previous, current in pairwise(log_likelihoods))
    assert log_likelihoods[-1] > log_likelihoods[1] > log_likelihoods[0]


@pytest.mark.sweep
def test_orm_icc_estimate_is_not_at_a_boundary():
    assert all(0.05 < fit_answer_model(toy(seed))[1][1].icc < 0.6 for seed in SEEDS[:4])


def test_one_vote_per_answer_gives_a_high_icc():
    data = toy(SEEDS[0])
    assert fit_answer_model(data)[1][3].icc < 0.2
    assert fit_answer_model(resample_votes_per_answer(data, 0))[1][3].icc > 0.8


def test_score_is_the_log_prior_when_votes_cancel():
    scores, _ = fit_answers([[1, 0, 1, 0]] * 4, "pppp", "aaab", n_iter=0)
    assert scores == approx([math.log(0.75)] * 3 + [math.log(0.25)])


def test_missing_answers_are_not_pooled():
    data = toy(SEEDS[0])
    missing_answers = [None if i % 16 < 8 else a for i, a in enumerate(data.answers)]
    unique_answers = [
        f"#{i}" if a is None else a for i, a in enumerate(missing_answers)
    ]
    assert fit_answer_model(data._replace(answers=missing_answers)) == fit_answer_model(
        data._replace(answers=unique_answers)
    )


def test_m_step_matches_a_worked_example():
    # One vote to an answer: it accepts 8 of 10 correct answers, and 3 of 10 others.
    tally = {(1, 0): [*range(8), 10, 11, 12], (0, 1): [8, 9, *range(13, 20)]}
    parameters = update_parameters(
        VerifierParameters(0.7, 0.5, 0.5), tally, q=[1] * 10 + [0] * 10
    )
    assert (parameters.tpr, parameters.fpr) == (0.8, 0.3)


def test_beta_binomial_matches_a_worked_example():
    # Rate 0.5 and ICC 1/3 are a uniform positive rate: P(two acceptances) is 1/3.
    assert compute_log_beta_binomial((2, 0), 0.5, 1 / 3) == approx(math.log(1 / 3))
    assert compute_log_beta_binomial((1, 0), 0.8, 0.4) == approx(math.log(0.8))
