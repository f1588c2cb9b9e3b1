"""Equal answers are correct or incorrect together.

Candidates with the same final answer have the same label, and at most one
answer is correct. So score *answers*, not candidates. An answer written ten
times has ten votes from each verifier, and the question is what those are worth.

From a judge with random errors, ten acceptances are ten pieces of evidence. From a
checker with a systematic error, they are one piece, repeated. One number per
verifier covers both: the correlation of its votes on one answer, known as the
*intraclass correlation* (ICC). The count of acceptances is then beta-binomial, and
n votes are worth about

    n / (1 + (n - 1) * icc)    independent ones: n at ICC 0, and 1 at ICC 1.

EM estimates each verifier's TPR, FPR and ICC with no labels. An answer's prior is
its fraction of the samples. We must select something, so the model assumes that one
of a problem's answers is correct. On hard problems that is false, and the fit can
switch its labels. No formula gives the best rates, so the M step searches a grid.

Where it does not help. The toy judges draw a new random vote for every candidate, so
their ICC is 0 and pooling makes them nearly perfect. That favours the method. A real
judge that accepts an incorrect answer once tends to accept it again. Let the toy
judges vote once per answer, as the table's last row does, and the gain is gone.
"""

import math
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

if not __package__:  # run as a script: import from the parent directory
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from lecture03.common.algebra import compute_group_softmax
from lecture03.common.baselines import count_equal_answers, weaver
from lecture03.common.panels import Data, toy
from lecture03.common.seeds import SEEDS, format_seed_table
from lecture03.common.tables import (
    Groups,
    Ids,
    group_equal_answers,
    positions,
    transpose,
)
from lecture03.common.validation import validate_scores
from verifier_tools import Row, run_script, validate_votes, warn_not_converged
from weaver_demo import (
    CHECKER_COUNT,
    INITIAL_FPR,
    INITIAL_TPR,
    JUDGES,
    MAX_ITER,
    MIN_VERIFIERS,
)

type VoteCounts = tuple[int, int]  # one verifier's acceptances and rejections
type AnswersByCounts = dict[VoteCounts, list[int]]  # the answers that got those counts

INITIAL_ICC = 0.5  # halfway between independent votes and identical ones
GRID_STEPS = (0.1, 0.01)  # the M step searches a coarse grid, and then a fine one


class VerifierParameters(NamedTuple):
    """How one verifier votes on answers."""

    tpr: float
    fpr: float
    icc: float

    def compute_log_likelihood_ratio(self, counts: VoteCounts) -> float:
        """Return log P(`counts` | correct answer) - log P(`counts` | incorrect one)."""
        log_p_correct = compute_log_beta_binomial(counts, self.tpr, self.icc)
        log_p_incorrect = compute_log_beta_binomial(counts, self.fpr, self.icc)
        return log_p_correct - log_p_incorrect


def compute_log_beta_binomial(counts: VoteCounts, rate: float, icc: float) -> float:
    """Return the log-probability of one sequence of votes with these `counts`.

    Each answer has its own positive rate, drawn from a beta distribution with mean
    `rate`. The higher `icc` is, the nearer those rates are to 0 or 1. That distribution
    is like having seen a acceptances and b rejections already, and

        P(sequence) = B(a + acceptances, b + rejections) / B(a, b)
    """
    accept_count, reject_count = counts
    concentration = 1 / icc - 1  # a + b
    a = rate * concentration
    b = (1 - rate) * concentration
    return compute_log_beta(a + accept_count, b + reject_count) - compute_log_beta(a, b)


def compute_log_beta(a: float, b: float) -> float:
    """Return the log of B(a, b) = Gamma(a) * Gamma(b) / Gamma(a + b)."""
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


def fit_answers(
    votes: Sequence[Row], problems: Ids, answers: Ids, n_iter: int | None = None
) -> tuple[list[float], list[VerifierParameters]]:
    """Return each row's score, which is its answer's, and each verifier's parameters.

    It runs until no parameter changes, or for at most `n_iter` iterations if given.
    """
    votes = validate_votes(votes, "votes", MIN_VERIFIERS)
    validate_scores(votes, problems=problems, answers=answers)

    # From here on, an index is that of a distinct answer.
    answer_rows = group_equal_answers(problems, answers)
    answer_problems = [problems[indices[0]] for indices in answer_rows]
    problem_groups = positions(answer_problems)
    tallies = tally_votes(votes, answer_rows)
    sample_counts = Counter(problems)
    log_priors = []
    for indices, problem in zip(answer_rows, answer_problems, strict=True):
        log_priors.append(math.log(len(indices) / sample_counts[problem]))

    panel = [VerifierParameters(INITIAL_TPR, INITIAL_FPR, INITIAL_ICC)] * len(tallies)
    for _ in range(MAX_ITER if n_iter is None else n_iter):
        previous_panel = panel
        # E step: of each problem's answers, one is correct.
        answer_scores = score_answers(log_priors, panel, tallies)
        q = compute_group_softmax(answer_scores, problem_groups)
        panel = [update_parameters(panel[j], tallies[j], q) for j in range(len(panel))]
        if panel == previous_panel:
            break
    else:
        if n_iter is None:
            warn_not_converged(MAX_ITER)

    row_scores = [0.0] * len(votes)
    answer_scores = score_answers(log_priors, panel, tallies)
    for indices, score in zip(answer_rows, answer_scores, strict=True):
        for i in indices:
            row_scores[i] = score
    return row_scores, panel


def tally_votes(votes: Sequence[Row], answer_rows: Groups) -> list[AnswersByCounts]:
    """Return, for each verifier, the answers to which it gave each pair of counts."""
    tallies: list[AnswersByCounts] = [defaultdict(list) for _ in votes[0]]
    for answer, indices in enumerate(answer_rows):
        for j, column in enumerate(transpose(votes[i] for i in indices)):
            counts = (column.count(1), column.count(0))
            tallies[j][counts].append(answer)
    return tallies


def score_answers(
    log_priors: list[float],
    panel: list[VerifierParameters],
    tallies: list[AnswersByCounts],
) -> list[float]:
    """Apply Bayes' rule: `log_priors` plus every verifier's log-likelihood ratio."""
    scores = log_priors.copy()
    for parameters, tally in zip(panel, tallies, strict=True):
        for counts, answers in tally.items():
            weight = parameters.compute_log_likelihood_ratio(counts)
            for answer in answers:
                scores[answer] += weight
    return scores


def update_parameters(
    parameters: VerifierParameters, tally: AnswersByCounts, q: Sequence[float]
) -> VerifierParameters:
    """M step: improve one verifier's `parameters`. `q` has the answers' soft labels."""
    correct_totals = {}  # the expected number of correct answers with these counts
    incorrect_totals = {}
    for counts, answers in tally.items():
        correct_totals[counts] = sum([q[answer] for answer in answers])
        incorrect_totals[counts] = len(answers) - correct_totals[counts]

    @cache
    def compute_expected_log_likelihood(grid_point: VerifierParameters) -> float:
        tpr, fpr, icc = grid_point
        total = 0.0
        for counts in tally:
            log_p_correct = compute_log_beta_binomial(counts, tpr, icc)
            log_p_incorrect = compute_log_beta_binomial(counts, fpr, icc)
            total += correct_totals[counts] * log_p_correct
            total += incorrect_totals[counts] * log_p_incorrect
        return total

    for grid_step in GRID_STEPS:
        previous_parameters = None
        while parameters != previous_parameters:  # hill climbing, to a local maximum
            previous_parameters = parameters
            neighbours = list_neighbours(parameters, grid_step)
            parameters = max(neighbours, key=compute_expected_log_likelihood)
    return parameters


def list_neighbours(
    parameters: VerifierParameters, grid_step: float
) -> list[VerifierParameters]:
    """Return `parameters`, then each variant with one of them `grid_step` away."""
    neighbours = [parameters]
    for name, value in parameters._asdict().items():
        for new_value in (round(value - grid_step, 2), round(value + grid_step, 2)):
            if 0 < new_value < 1:
                neighbours.append(parameters._replace(**{name: new_value}))
    return neighbours


def resample_votes_per_answer(data: Data, seed: int) -> Data:
    """Return `data` with each judge drawing one vote per answer, not per candidate."""
    rng = random.Random(f"{seed}|stubborn")  # this text fixes the printed figures
    votes = list(data.votes)
    for indices in group_equal_answers(data.problems, data.answers):
        judge_votes = []
        for tpr, fpr in JUDGES.values():
            accept_probability = tpr if data.labels[indices[0]] else fpr
            judge_votes.append(int(rng.random() < accept_probability))
        for i in indices:
            checker_votes = votes[i][:CHECKER_COUNT]
            votes[i] = [*checker_votes, *judge_votes]
    return data._replace(votes=votes)


def compare_methods(data: Data) -> list[float]:
    """Return the accuracy on `data` of coverage, majority, Weaver and this method."""
    answer_scores, _ = fit_answers(data.votes, data.problems, data.answers)
    majority_scores = count_equal_answers(data.problems, data.answers)
    method_scores = [data.labels, majority_scores, weaver(data.votes), answer_scores]
    return [data.accuracy(scores) for scores in method_scores]


def main() -> None:
    cases = defaultdict(list)
    for seed in SEEDS:
        cases["demo 1"].append(compare_methods(toy(seed)))
        cases["demo 2"].append(compare_methods(toy(seed, demo=2)))
        data = resample_votes_per_answer(toy(seed), seed)
        cases["one vote per answer"].append(compare_methods(data))
    header = ["", "coverage", "majority", "Weaver", "by answer"]
    print(format_seed_table("Selection accuracy, the best of 16.", header, cases))


if __name__ == "__main__":
    run_script(main)
