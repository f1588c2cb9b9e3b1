"""The decision threshold of combined.py, on a table with no problems.

With nothing to select among, each row is classified: accepted or rejected. If the user
gives a threshold on the scores, mean_rule.py applies it. Otherwise we need a threshold
on the weighted sum, which ranks the rows but cannot say how many are correct. It comes
from the first of these that there is:

    1. the user's prior: accept that fraction of the rows
    2. a random sample of labels: put it where the correct rows begin
    3. the votes, if no column holds scores: accept as many rows as they do

With none of them it is an error. Every rule that guesses it fails on some real table.
"""

import math
import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from enum import StrEnum
from itertools import pairwise
from numbers import Real
from typing import NamedTuple

from lecture03.common.algebra import DECIMALS, round_scores
from lecture03.common.baselines import vote_count
from lecture03.common.columns import Column, fill_one_sided, has_scores
from lecture03.common.labels import index_labels
from lecture03.common.likelihood import compute_log_likelihood
from lecture03.common.mean_rule import measure_range, select_score_columns
from lecture03.common.preparation import Panel
from lecture03.common.scales import binarize_at_median
from lecture03.common.tables import Labels
from verifier_tools import Row, mean, sigmoid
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
LABEL_SLOPE = 2  # the log-odds that one standard deviation of the sum adds
VOTE_PRIOR_STD = 1  # how far the best threshold may be from the votes' own
SCORE_PRIOR_STD = 2  # and, with scores, from the mean sum: it may be past every row
BISECTION_TOLERANCE = 1e-6  # in the sums' standard deviations
UNKNOWN_RATE_MESSAGE = (
    "with no problems, each row is accepted or rejected, and scores cannot show how "
    "many rows are correct. Give the fraction that you expect (--prior 0.3), the mean "
    "score above which a row is accepted (--threshold X; the scores run from {:g} to "
    "{:g}), or labels for about 20 random rows (--labels sample). In Python: "
    'prior=0.3, threshold=X, or labels with labels_are="sample"'
)


class RateSource(StrEnum):
    PRIOR = "the prior"
    THRESHOLD = "the threshold"
    LABELS = "the sample of labels"
    VOTES = "the votes"


class RateOptions(NamedTuple):
    """What the user knows of which rows to accept."""

    prior: float | None = None
    threshold: float | None = None  # in the file's units


def validate_rate_options(options: RateOptions, panel: Panel) -> None:
    """Raise ValueError if `options` are invalid, or would have no effect on `panel`."""
    prior, threshold = options
    if prior is not None and not (is_finite_number(prior) and 0 <= prior <= 1):
        raise ValueError(f"prior must be a number from 0 to 1, got {prior!r}")
    if threshold is not None and not is_finite_number(threshold):
        raise ValueError(f"threshold must be a finite number, got {threshold!r}")
    if prior is not None and threshold is not None:
        raise ValueError("give a prior or a threshold, not both")
    if panel.problems and options != RateOptions():
        raise ValueError(
            "a prior or a threshold is only for classification. This table has "
            "problems to select within, so leave it out"
        )


def is_finite_number(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def find_threshold(
    panel: Panel,
    sums: Sequence[float],
    sample_labels: Labels,
    prior: float | None,
    is_inverted: bool,
) -> tuple[float, RateSource]:
    """Return the threshold on `sums`, each row's weighted sum, and where it came from.

    `is_inverted` means that the labels have shown the verifiers to be contrarians.
    """
    unscored_indices = panel.find_unscored_rows()  # rejected, whatever the threshold
    indices = [i for i in range(len(sums)) if i not in unscored_indices]
    scored_sums = [sums[i] for i in indices]
    if prior is not None:
        return choose_threshold(scored_sums, prior), RateSource.PRIOR

    vote_threshold = None
    if not has_scores(panel.columns):
        rate = estimate_from_votes(panel.columns, sums)
        if is_inverted:
            rate = 1 - rate
        vote_threshold = choose_threshold(scored_sums, rate)
    sample = list_labelled_sums(sums, sample_labels, unscored_indices)
    if sample:
        return estimate_from_labels(sample, vote_threshold), RateSource.LABELS
    if vote_threshold is None:
        low, high = measure_range(list(select_score_columns(panel.verifiers).values()))
        raise ValueError(UNKNOWN_RATE_MESSAGE.format(low, high))
    return vote_threshold, RateSource.VOTES


# ---- From a sample of labels --------------------------------------------------

type Sample = Sequence[tuple[float, bool]]  # each labelled row's sum, and its label


def list_labelled_sums(
    sums: Sequence[float], labels: Labels, unscored_indices: Collection[int] = ()
) -> Sample:
    sample = []
    for i, label in index_labels(labels).items():
        if i not in unscored_indices:
            sample.append((sums[i], label))
    return sample


def estimate_from_labels(sample: Sample, vote_threshold: float | None) -> float:
    """Return the most probable threshold c, given a `sample` of sums z and labels y.

    The sums have mean 0 and variance 1. The model is P(correct) = sigmoid(2 (z - c)),
    with a normal prior on c. That prior is centered on any `vote_threshold`, or else 0.
    """
    if vote_threshold is None:
        prior_mean, prior_std = 0.0, SCORE_PRIOR_STD
    else:
        prior_mean, prior_std = vote_threshold, VOTE_PRIOR_STD

    def compute_log_posterior_slope(c: float) -> float:
        slope = (prior_mean - c) / prior_std**2
        for z, y in sample:
            slope += LABEL_SLOPE * (sigmoid(LABEL_SLOPE * (z - c)) - y)
        return slope

    # The slope falls as c rises, so *bisection* finds where it is 0. Each label adds at
    # most LABEL_SLOPE to it, which limits how far that can be from the prior's mean.
    max_distance = LABEL_SLOPE * len(sample) * prior_std**2
    low = prior_mean - max_distance
    high = prior_mean + max_distance
    while high - low > BISECTION_TOLERANCE:
        midpoint = (low + high) / 2
        if compute_log_posterior_slope(midpoint) > 0:
            low = midpoint
        else:
            high = midpoint
    return (low + high) / 2


# ---- From the votes -----------------------------------------------------------


def estimate_from_votes(columns: Sequence[Column], sums: Sequence[float]) -> float:
    """Return the fraction that the vote `columns` accept, of the rows they decide."""
    vote_columns = [binarize_at_median(fill_one_sided(column)) for column in columns]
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


# ---- From a fraction of the rows ----------------------------------------------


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
