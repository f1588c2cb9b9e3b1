"""The decision threshold of combined.py, on a table with no problems.

With nothing to select among, each row is classified: accepted or rejected. A weighted
sum only ranks the rows. So we accept the highest sums, at the positive rate of the
lecture's EM. That EM needs votes: scores in [0, 1] are binarized at 0.5, ratings at the
midpoint of their range, and other scores at their mean. Labels, if there are any, then
move the threshold.
"""

import math
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from lecture03.common.algebra import DECIMALS, Matrix
from lecture03.common.baselines import vote_count
from lecture03.common.columns import Column, fill_one_sided
from lecture03.common.scales import binarize_scores, min_max
from lecture03.common.tables import transpose
from verifier_tools import Row, mean
from weaver_demo import MIN_VERIFIERS, compute_log_odds, em_weak_supervision

MAX_RATING_LEVELS = 11  # a verifier with no more values, as on 0 to 10, gives ratings
EM_MAX_ROWS = 20_000  # enough for any rate to two decimals
EM_MAX_ITER = 300  # with imbalanced classes, EM has not converged at 50
EM_PSEUDOCOUNT = 50  # EM's positive rate has the weight of this many labels
END_MARGIN = 1  # the sums' standard deviation


def binarize_column(column: Column, rescaled_column: Sequence[float]) -> Row:
    """Return the votes of `column`. A median would force a positive rate of 0.5."""
    column = fill_one_sided(column)
    distinct_scores = set(column.scores)
    if min(distinct_scores) >= 0 and max(distinct_scores) <= 1:  # probabilities
        votes = binarize_scores(column.scores, 0.5)
    elif len(distinct_scores) <= MAX_RATING_LEVELS:
        votes = binarize_scores(min_max(column.scores), 0.5 + 10**-DECIMALS)  # midpoint
    else:
        votes = binarize_scores([rescaled_column[i] for i in column.indices], 0)  # mean
    return column.expand(votes, None)


def estimate_positive_rate(
    columns: Iterable[Column], x: Matrix, sums: Sequence[float]
) -> float:
    """Return the fraction of rows that EM accepts; under three verifiers, a count.

    `x` has the rescaled `columns`, and `sums` their weighted sum for each row.
    """
    # Of a large table, take evenly spaced rows, from the lowest sum to the highest.
    sorted_indices = sorted(range(len(sums)), key=lambda i: sums[i])
    sample_indices = sorted(sorted_indices[:: math.ceil(len(sums) / EM_MAX_ROWS)])
    vote_columns = []
    for column, rescaled_column in zip(columns, x, strict=True):
        if any(rescaled_column):
            votes = binarize_column(column, rescaled_column)
            vote_columns.append([votes[i] for i in sample_indices])
    rows = transpose(vote_columns)
    if len(vote_columns) >= MIN_VERIFIERS:
        with warnings.catch_warnings(action="ignore"):  # it need not converge
            fit = em_weak_supervision(rows, max_iter=EM_MAX_ITER)
        scores = compute_log_odds(rows, fit)
    else:
        scores = vote_count(rows) or [0]
    return mean(0.5 if round(score, DECIMALS) == 0 else score > 0 for score in scores)


def choose_threshold(
    sums: Sequence[float], positive_rate: float, labels: Mapping[int, bool]
) -> float:
    """Return the threshold on `sums` that best matches `positive_rate` and `labels`."""
    rounded_sums = [round(z, DECIMALS) for z in sums]
    row_counts = Counter(rounded_sums)
    correct_counts = Counter(rounded_sums[i] for i in labels if labels[i])
    incorrect_counts = Counter(rounded_sums[i] for i in labels if not labels[i])

    if len(row_counts) == 1:  # every row ties, so none is above or below
        return 0

    # Start by accepting every row, and raise the threshold past one value at a time.
    # A value with no rows at each end lets it accept all of them, or none.
    values = [min(sums) - END_MARGIN, *sorted(row_counts), max(sums) + END_MARGIN]
    accepted_count = len(sums)
    error_count = incorrect_counts.total()
    costs = {}
    for lower, upper in pairwise(values):
        accepted_count -= row_counts[lower]
        error_count += correct_counts[lower] - incorrect_counts[lower]
        rate_error = abs(accepted_count / len(sums) - positive_rate)
        cost = EM_PSEUDOCOUNT * rate_error + error_count
        costs[(lower + upper) / 2] = round(cost, DECIMALS)
    return min(costs, key=lambda threshold: costs[threshold])


def update_threshold(
    threshold: float,
    previous_sums: Sequence[float],
    sums: Sequence[float],
    labels: Mapping[int, bool],
) -> float:
    """Return the threshold for `sums`, given the `threshold` for `previous_sums`.

    Both have variance 1. The old threshold carries over as far as they correlate.
    """
    correlation = math.sumprod(previous_sums, sums) / len(sums)
    positive_rate = mean(z > threshold * correlation for z in sums)
    return choose_threshold(sums, positive_rate, labels)
