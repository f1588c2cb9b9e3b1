"""Worked answers to exercises.py. `check_exercises.py --answers` checks these."""

import math
from collections.abc import Sequence

from lecture03.trials import weaver
from verifier_tools import OPERATIONS, mean


def by_hand() -> float:
    """Posterior: odds of 1 to 3, times 0.9/0.2 for A's vote, times 0.2/0.6 for B's.

    That makes odds of 1 to 2, which is a probability of 0.333.
    """
    odds = (1 / 3) * (0.9 / 0.2) * (0.2 / 0.6)
    return odds / (1 + odds)


def coverage(probabilities: list[float], n: int) -> float:
    """Coverage: a problem is missed only if all `n` samples are incorrect.

    Average afterwards: a problem with probability 0 stays uncovered at any `n`.
    """
    return mean(1 - (1 - p) ** n for p in probabilities)


def swing(tpr: float, fpr: float) -> float:
    """Log odds ratio: the weight of an acceptance, minus the weight of a rejection.

    It is 2.4 for 0.99/0.90 and 1.7 for 0.70/0.30. The lenient judge seldom rejects,
    but what it rejects is nearly always incorrect. Yet it selects worse, since it
    accepts almost every candidate. If half are correct, its *precision* is
    0.99 / (0.99 + 0.90) = 0.52, and the other judge's is 0.70.
    """
    return math.log(tpr / fpr) - math.log((1 - tpr) / (1 - fpr))


def m_step(votes: Sequence[int | None], q: list[float]) -> tuple[float, float]:
    """M step: means of `votes`, weighted by `q` and 1 - `q`, without abstentions."""
    true_positives = false_positives = correct_total = incorrect_total = 0.0
    for vote, soft_label in zip(votes, q, strict=True):
        if vote is not None:
            true_positives += soft_label * vote
            correct_total += soft_label
            false_positives += (1 - soft_label) * vote
            incorrect_total += 1 - soft_label
    return true_positives / correct_total, false_positives / incorrect_total


def orient(scores: list[float], labels: dict[int, bool]) -> list[float]:
    """Label switching negates every log-odds z in `scores`.

    A row labelled correct is sigmoid(z) / sigmoid(-z) = exp(z) times as likely under
    the fit as under the switched one, and an incorrect row exp(-z) times. Add the logs.
    """
    log_likelihood_ratio = 0.0
    for i, is_correct in labels.items():
        log_likelihood_ratio += scores[i] if is_correct else -scores[i]
    return scores if log_likelihood_ratio >= 0 else [-z for z in scores]


def sabotage(votes: list[list[int]]) -> list[list[int]]:
    """Correlated errors: copy the poor judge, which is the last column of `votes`.

    Independent judges that vary agree always only if they are perfect, so EM
    concludes that the copies are, and follows them.
    """
    return [row + [row[-1]] * 4 for row in votes]


def mend(votes: list[list[int]]) -> list[float]:
    """Pruning: retain a column of `votes` only if it is no near copy of an earlier one.

    Two independent 0.8/0.2 judges agree on 0.68 of the rows, so 0.9 suggests a copy.
    This discards votes; correlated.py keeps them, in groups.
    """

    def compute_agreement(j: int, k: int) -> float:
        return mean(row[j] == row[k] for row in votes)

    retained_indices: list[int] = []
    for j in range(len(votes[0])):
        if all(compute_agreement(j, k) < 0.9 for k in retained_indices):
            retained_indices.append(j)
    return weaver([[row[j] for j in retained_indices] for row in votes])


def em(votes: list[list[int]], n_iter: int) -> tuple[float, list[float], list[float]]:
    """Expectation-maximisation: compute every q from the old rates, and then update."""
    judge_count = len(votes[0])
    pi = 0.5
    tpr = [0.7] * judge_count
    fpr = [0.3] * judge_count
    for _ in range(n_iter):
        q = []
        for row in votes:
            p_correct = pi  # becomes P(correct, these votes)
            p_incorrect = 1 - pi
            for j, vote in enumerate(row):
                p_correct *= tpr[j] if vote else 1 - tpr[j]
                p_incorrect *= fpr[j] if vote else 1 - fpr[j]
            q.append(p_correct / (p_correct + p_incorrect))
        pi = mean(q)
        for j in range(judge_count):
            tpr[j], fpr[j] = m_step([row[j] for row in votes], q)
    return pi, tpr, fpr


def own_verifier(steps: list[tuple[int, str, int, int]]) -> bool:
    """A modular check: do each of `steps` on the remainders after dividing by 3.

    A correct step always passes, and an error only if it is a multiple of 3. That is
    independent of the model's probabilities, so it detects systematic errors. A check
    that each value has about the expected size adds nothing: few errors are that large,
    and the other verifiers detect those already.
    """
    for previous_value, operator, operand, value in steps:
        if OPERATIONS[operator](previous_value % 3, operand % 3) % 3 != value % 3:
            return False
    return True
