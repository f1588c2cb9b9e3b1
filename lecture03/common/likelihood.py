"""How well a fit explains the votes."""

import math
from collections import Counter
from collections.abc import Sequence

from verifier_tools import Row, log
from weaver_demo import Fit


def compute_log_likelihood(votes: Sequence[Row], fit: Fit) -> float:
    """Return what EM maximises: the sum of log(A + B) over the rows of `votes`.

    As in the notes, A = P(correct, this row) and B = P(incorrect, this row).
    """
    total = 0.0
    for row, count in Counter(map(tuple, votes)).items():
        log_a = log(fit.pi)
        log_b = log(1 - fit.pi)
        for j, vote in enumerate(row):
            if vote is not None:
                log_a += log(fit.tpr[j] if vote else 1 - fit.tpr[j])
                log_b += log(fit.fpr[j] if vote else 1 - fit.fpr[j])
        total += count * compute_log_of_sum(log_a, log_b)
    return total


def compute_log_of_sum(log_a: float, log_b: float) -> float:
    """Return log(A + B). With many verifiers, A and B themselves would round to 0."""
    log_max = max(log_a, log_b)  # so divide both by the larger one first
    scaled_sum = math.exp(log_a - log_max) + math.exp(log_b - log_max)
    return log_max + math.log(scaled_sum)
