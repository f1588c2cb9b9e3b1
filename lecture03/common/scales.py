"""Convert a verifier's scores to another scale: votes, 0 to 1, or variance 1."""

import math
from array import array
from collections.abc import Sequence

from lecture03.common.columns import Column
from lecture03.common.tables import Groups, Scores, drop_missing
from verifier_tools import Row, Vote

MIN_STD = 1e-12  # a standard deviation below this is rounding error
VOTE_SIGNS = {1: 1, 0: -1, None: 0}


def binarize_scores(column: Scores, threshold: float) -> list[Vote]:
    """Return 1 for each score above `threshold`, and 0 for each other score."""
    votes: list[Vote] = []
    for score in column:
        if score is None:
            votes.append(None)
        else:
            votes.append(1 if score > threshold else 0)
    return votes


def to_votes(column: Scores) -> list[Vote]:
    """Binarize `column` as the lecture does: 1 is strictly above the median.

    >>> to_votes([0.1, 0.9, None, 0.4])
    [0, 1, None, 0]

    If the median is the maximum, that would accept nothing. Then the maximum is 1.

    >>> to_votes([5, 5, 5, 4, 1])
    [1, 1, 1, 0, 0]

    A verifier that gives a single value accepts if it is above 0.
    """
    return binarize_scores(column, find_median_threshold(drop_missing(column)))


def find_median_threshold(scores: Sequence[float]) -> float:
    """Return the threshold that `to_votes` applies to `scores`."""
    sorted_scores = sorted(scores)
    if not sorted_scores or sorted_scores[0] == sorted_scores[-1]:
        return 0
    median = sorted_scores[(len(sorted_scores) - 1) // 2]  # of two, the lower
    if median == sorted_scores[-1]:
        return sorted_scores[sorted_scores.index(median) - 1]  # the next below
    return median


def binarize_at_median(column: Column, abstention: Vote = None) -> Row:
    threshold = find_median_threshold(column.scores)
    return column.expand([1 if x > threshold else 0 for x in column.scores], abstention)


def min_max(column: Scores) -> Scores:
    """Min-max scale `column` to [0, 1]: (score - minimum) / (maximum - minimum)."""
    scores = drop_missing(column)
    if not scores or min(scores) == max(scores):
        return to_votes(column)
    half_min = min(scores) / 2  # everything is halved, so that no difference overflows
    half_range = max(scores) / 2 - half_min
    return [None if x is None else (x / 2 - half_min) / half_range for x in column]


def compute_column_mean(column: Scores) -> float:
    """Return the mean of the scores in `column`, or 0 if all are missing."""
    scores = drop_missing(column)
    return sum(scores) / len(scores) if scores else 0.0


def center_scores(scores: Sequence[float], groups: Groups = ()) -> list[float]:
    """Subtract from `scores` the mean of each of `groups`, or the overall mean."""
    centered_scores = list(scores)
    for indices in groups or [range(len(scores))]:
        group_mean = sum([scores[i] for i in indices]) / len(indices)
        for i in indices:
            centered_scores[i] -= group_mean
    return centered_scores


def compute_std(centered_scores: Sequence[float], row_count: int) -> float:
    """Return the standard deviation: sqrt(sum of squared scores / `row_count`)."""
    std = math.hypot(*centered_scores) / math.sqrt(row_count)
    return std if std > MIN_STD else 0


def divide_by_std(centered_scores: Sequence[float], std: float) -> Sequence[float]:
    """Return `centered_scores` / `std`, as an array: a quarter of a list's memory."""
    if std == 0:
        return array("d", [0]) * len(centered_scores)
    return array("d", [score / std for score in centered_scores])


def fill_group_means(column: Scores, groups: Groups = ()) -> list[float]:
    """Replace each missing value in `column` by the mean of its group, or of all."""
    filled_scores = [0.0] * len(column)
    for indices in groups or [range(len(column))]:
        group_mean = compute_column_mean([column[i] for i in indices])
        for i in indices:
            score = column[i]
            filled_scores[i] = group_mean if score is None else score
    return filled_scores


def standardize_column(column: Scores, groups: Groups = ()) -> Sequence[float]:
    """Center `column` within each of `groups`, and scale it to variance 1.

    A missing value is filled with its group's mean, and so favours no candidate.

    >>> list(standardize_column([0, 4, 6, 10], groups=[[0, 1], [2, 3]]))
    [-1.0, 1.0, -1.0, 1.0]
    """
    centered_scores = center_scores(fill_group_means(column, groups), groups)
    return divide_by_std(centered_scores, compute_std(centered_scores, len(column)))
