"""Update combined.py's weights with a random sample of labels.

The weights that were fitted with no labels are the prior, and the labels are regressed
on the columns. A few labels move the weights a little, and many move them far.

The labels must be a random sample. People often label the errors that they find, and
on those rows any fit looks inverted. So only the user can allow this step.
"""

import math
from collections.abc import Mapping

from lecture03.common.algebra import (
    Matrix,
    compute_correlations,
    normalize_weights,
    solve,
)
from lecture03.common.labels import index_labels
from lecture03.common.scales import center_scores
from lecture03.common.tables import Groups, Ids, Labels

PRIOR_SLOPE = 0.2  # what one standard deviation of a good score adds to P(correct)
PRIOR_STD = 0.25  # of that slope: large enough that labels can change its sign
NOISE_VARIANCE = 0.2  # of a label, when a quarter to three quarters are correct
MAX_LABELS_PER_PROBLEM = 3  # one problem's labels are correlated, so no more count


def select_training_labels(labels: Labels, groups: Groups) -> dict[int, bool]:
    """Return, by row index, those `labels` that can be regressed on.

    A problem must be fully labelled, since the few rows that someone chose to check
    are no random sample of it. And it needs a correct row and an incorrect one. With
    no `groups`, the labels as a whole need both.
    """
    known_labels = index_labels(labels)
    training_labels = {}
    for indices in groups or [list(known_labels)]:
        if {known_labels.get(i) for i in indices} == {True, False}:
            training_labels.update({i: known_labels[i] for i in indices})
    return training_labels


def update_weights(
    weights: list[float],
    x: Matrix,
    r: Matrix,
    labels: Mapping[int, bool],
    problems: Ids,
) -> list[float]:
    """Return the posterior mean v of a regression of `labels` y on their rows X of `x`.

    The prior has mean PRIOR_SLOPE * `weights`. Its covariance is proportional to the
    correlations `r`, so that correlated verifiers move together. Then v solves

        (k + r X'X) v = k * PRIOR_SLOPE * weights + r X'y
        k = NOISE_VARIANCE * the number of verifiers / PRIOR_STD^2
    """
    problem_count = len({problems[i] for i in labels}) if problems else len(labels)
    n = min(len(labels), MAX_LABELS_PER_PROBLEM * problem_count)  # effective size
    y = list(labels.values())
    labelled_columns = [center_scores([column[i] for i in labels]) for column in x]
    xx = compute_correlations(labelled_columns)  # X'X / n
    xy = [math.sumprod(column, y) / len(y) for column in labelled_columns]  # X'y / n

    verifier_count = sum(r[j][j] for j in range(len(r)))  # those that vary
    k = NOISE_VARIANCE * max(verifier_count, 1) / PRIOR_STD**2
    matrix, target = [], []
    for j, row in enumerate(r):
        matrix.append([n * math.sumprod(row, column) for column in xx])
        matrix[j][j] += k
        target.append(k * PRIOR_SLOPE * weights[j] + n * math.sumprod(row, xy))
    return normalize_weights(solve(matrix, target), r)
