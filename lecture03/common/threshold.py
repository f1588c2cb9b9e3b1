"""The decision threshold of combined.py, on a table with no problems.

With nothing to select among, each row is classified: accepted or rejected. A weighted
sum ranks the rows, but cannot say how many are correct. That *positive rate* comes
from the first of these that there is:

    1. the user's prior
    2. the user's threshold, which turns scores into votes
    3. a random sample of labels
    4. the columns of votes, if there are three, or if no column holds scores

With none of them it is an error. Every rule that guesses it fails on some real table.
If a sample confirms the rate of the votes, we keep that rate: it is more precise.
"""

import math
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from enum import StrEnum
from itertools import pairwise
from numbers import Real
from typing import NamedTuple

from lecture03.common.algebra import DECIMALS, round_scores
from lecture03.common.baselines import vote_count
from lecture03.common.columns import (
    MIN_ONE_SIDED_VOTES,
    Column,
    fill_one_sided,
    is_vote_column,
)
from lecture03.common.labels import index_labels
from lecture03.common.likelihood import compute_log_likelihood
from lecture03.common.preparation import Panel
from lecture03.common.scales import binarize_at_median, binarize_scores
from lecture03.common.tables import Labels
from verifier_tools import Row, compute_wilson_interval, mean
from weaver_demo import (
    MIN_VERIFIERS,
    Fit,
    clip_ratio,
    compute_log_odds,
    em_weak_supervision,
)

EM_MAX_ROWS = 20_000  # enough for any rate to two decimals
EM_MAX_ITER = 300  # with imbalanced classes, EM has not converged at 50
# A needless parameter adds about 0.5 to the log-likelihood. This is three times that.
MIN_GAIN_PER_PARAMETER = 1.5
END_MARGIN = 1  # the sums' standard deviation
UNKNOWN_RATE_MESSAGE = (
    "with no problems, each row is accepted or rejected, and scores cannot show how "
    "many rows are correct. Give the fraction that you expect (--prior 0.3), the score "
    "above which a verifier accepts (--threshold 0.5), or labels for about 20 random "
    "rows (--labels sample). In Python: prior=0.3, threshold=0.5, or labels with "
    'labels_are="sample"'
)


class RateSource(StrEnum):
    PRIOR = "the prior"
    THRESHOLD = "the votes at the threshold"
    LABELS = "the sample of labels"
    VOTES = "the columns of votes"


class PositiveRate(NamedTuple):
    value: float
    source: RateSource


class RateOptions(NamedTuple):
    """What the user knows of the positive rate."""

    prior: float | None = None
    thresholds: Mapping[str, float] = frozendict()  # for each verifier, by its name


def validate_rate_options(options: RateOptions, panel: Panel) -> None:
    """Raise ValueError if `options` are invalid, or would have no effect on `panel`."""
    prior = options.prior
    if prior is not None and not (is_finite_number(prior) and 0 <= prior <= 1):
        raise ValueError(f"prior must be a number from 0 to 1, got {prior!r}")
    for threshold in options.thresholds.values():
        if not is_finite_number(threshold):
            raise ValueError(f"threshold must be a finite number, got {threshold!r}")
    if prior is not None and options.thresholds:
        raise ValueError("give a prior or a threshold, not both")
    if panel.problems and (prior is not None or options.thresholds):
        raise ValueError(
            "a prior or a threshold is only for classification. This table has "
            "problems to select within, so leave it out"
        )


def is_finite_number(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


# ---- The positive rate --------------------------------------------------------


def find_positive_rate(
    panel: Panel,
    sums: Sequence[float],
    sample_labels: Labels,
    options: RateOptions,
    is_inverted: bool,
) -> PositiveRate:
    """Return the fraction of rows to accept. `sums` has each row's weighted sum.

    `is_inverted` means that the labels have shown the verifiers to be contrarians.
    """
    if options.prior is not None:
        return PositiveRate(options.prior, RateSource.PRIOR)
    if options.thresholds:
        vote_columns = []
        for name, column in zip(panel.names, panel.columns, strict=True):
            vote_columns.append(apply_threshold(column, options.thresholds[name]))
        rate = estimate_from_votes(vote_columns, sums)
        return PositiveRate(rate, RateSource.THRESHOLD)

    labels = list(index_labels(sample_labels).values())
    vote_columns = list_vote_columns(panel.columns)
    if vote_columns:
        rate = estimate_from_votes(vote_columns, sums)
        if is_inverted:
            rate = 1 - rate
        if not labels or is_confirmed(rate, labels):
            return PositiveRate(rate, RateSource.VOTES)
    if labels:
        return PositiveRate(mean(labels), RateSource.LABELS)
    raise ValueError(UNKNOWN_RATE_MESSAGE)


def is_confirmed(rate: float, labels: Sequence[bool]) -> bool:
    """Return whether `labels` have both classes, and `rate` in their 95% interval.

    Ten labels give the rate to within 0.3, and accurate votes give it far better.
    """
    low, high = compute_wilson_interval(mean(labels), len(labels))
    return len(set(labels)) == 2 and low <= rate <= high


def apply_threshold(column: Column, threshold: float) -> Row:
    """Return the votes of `column` at `threshold`. Votes such as 0 and 1 need none."""
    if is_vote_column(column) and set(column.scores) <= {-1, 0, 1}:
        return binarize_at_median(fill_one_sided(column))
    return column.expand(binarize_scores(column.scores, threshold), None)


def list_vote_columns(columns: Sequence[Column]) -> list[Row]:
    """Return the votes among `columns`, or nothing if they cannot give the rate."""
    vote_columns = [column for column in columns if is_vote_column(column)]
    if len(vote_columns) < len(columns):
        # Some hold scores. Then a worker's few scores may only look like votes.
        min_count = min(MIN_ONE_SIDED_VOTES, columns[0].row_count)
        vote_columns = [c for c in vote_columns if len(c.scores) >= min_count]
        if len(vote_columns) < MIN_VERIFIERS:
            return []
    return [binarize_at_median(fill_one_sided(column)) for column in vote_columns]


def estimate_from_votes(vote_columns: Sequence[Row], sums: Sequence[float]) -> float:
    """Return the fraction that `vote_columns` accept, of the rows that they decide."""
    # Of a large table, take evenly spaced rows, from the lowest sum to the highest.
    sorted_indices = sorted(range(len(sums)), key=lambda i: sums[i])
    rows = []
    for i in sorted_indices[:: math.ceil(len(sums) / EM_MAX_ROWS)]:
        row = tuple([column[i] for column in vote_columns])
        if row.count(None) < len(row):
            rows.append(row)
    scores = round_scores(score_votes(rows))
    decisions = [score > 0 for score in scores if score != 0]  # a tie decides nothing
    return mean(decisions) if decisions else 0.5


def score_votes(rows: Sequence[Row]) -> list[float]:
    """Score `rows` by EM, or by counting if they agree no more than by chance.

    EM always finds two classes, even in a batch that has no incorrect row. So we ask
    whether its two classes explain the votes better than a single class does.
    """
    positive_rates = []
    voter_count = 0
    for column in zip(*rows, strict=True):
        vote_total = len(column) - column.count(None)
        positive_rates.append(clip_ratio(column.count(1), vote_total))
        voter_count += vote_total > 0
    if voter_count < MIN_VERIFIERS:
        return vote_count(rows)

    with warnings.catch_warnings(action="ignore"):  # it need not converge
        fit = em_weak_supervision(rows, max_iter=EM_MAX_ITER)
    one_class_fit = Fit(0.5, tpr=positive_rates, fpr=positive_rates)
    one_class_log_likelihood = compute_log_likelihood(rows, one_class_fit)
    gain = compute_log_likelihood(rows, fit) - one_class_log_likelihood
    extra_parameter_count = voter_count + 1  # a second rate for each voter, and pi
    if gain > MIN_GAIN_PER_PARAMETER * extra_parameter_count:
        return compute_log_odds(rows, fit)
    return vote_count(rows)


# ---- The threshold ------------------------------------------------------------


def choose_threshold(sums: Sequence[float], positive_rate: float) -> float:
    """Return the threshold that accepts the closest fraction to `positive_rate`.

    >>> choose_threshold([1, 2, 3, 4], 0.25)
    3.5
    """
    row_counts = Counter(round_scores(sums))
    # Start by accepting every row, and raise the threshold past one value at a time.
    # A value with no rows at each end lets it accept all of them, or none.
    values = [min(sums) - END_MARGIN, *sorted(row_counts), max(sums) + END_MARGIN]
    accepted_count = len(sums)
    rate_errors = {}
    for lower, upper in pairwise(values):
        accepted_count -= row_counts[lower]
        rate_error = abs(accepted_count / len(sums) - positive_rate)
        rate_errors[(lower + upper) / 2] = round(rate_error, DECIMALS)
    return min(rate_errors, key=lambda threshold: rate_errors[threshold])
