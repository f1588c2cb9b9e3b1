"""Compare the candidates of one problem, when some of their scores are missing.

On a hard problem every score is low. If a missing score counted as its column's mean,
it would beat them all. So it counts as the problem's *level*: how many standard
deviations the problem's scores are above their columns' means, over all verifiers.

Let x be a transformed score minus its column's mean, w the column's weight, and s the
standard deviation of its present values. Every sum is over the cells that are present:

    level = the problem's sum of w x / the problem's sum of |w| s
    score = the row's sum of w x - level * the row's sum of |w| s

With no score missing, that is the weighted sum minus its mean on the problem. A row's
plain mean would be simpler, but it favours a candidate with a single lucky score.
"""

from collections.abc import Sequence

from lecture03.common.columns import Column
from lecture03.common.rescaling import Scaler, apply_arctan
from lecture03.common.tables import Groups


def compute_sums_above_level(
    columns: Sequence[Column],
    scalers: Sequence[Scaler],
    weights: Sequence[float],
    groups: Groups,
) -> list[float]:
    """Return each row's score by the formula above. `groups` are the problems."""
    sums = [0.0] * columns[0].row_count  # of w x
    total_weights = [0.0] * len(sums)  # of |w| s
    for column, scaler, weight in zip(columns, scalers, weights, strict=True):
        if scaler.std == 0:  # it distinguishes no candidates
            continue
        w = weight / scaler.std  # `weight` is for the column divided by its std
        weight_per_score = abs(scaler.compute_weight_per_score(weight))  # |w| s
        column = apply_arctan(column, scaler)
        column_mean = scaler.column_mean
        for i, score in zip(column.indices, column.scores, strict=True):
            sums[i] += w * (score - column_mean)
            total_weights[i] += weight_per_score

    for indices in groups:
        problem_sum = sum(sums[i] for i in indices)
        problem_weight = sum(total_weights[i] for i in indices)
        level = problem_sum / problem_weight if problem_weight else 0
        for i in indices:
            sums[i] -= level * total_weights[i]
    return sums
