"""Step 1 of combined.py: put every verifier's scores on one scale."""

from collections.abc import Sequence
from itertools import zip_longest
from math import atan, sqrt, sumprod
from typing import NamedTuple

from lecture03.common.columns import Column
from lecture03.common.scales import center_scores, compute_std, divide_by_std
from lecture03.common.tables import Groups
from verifier_tools import Vote


class Scaler(NamedTuple):
    """The parameters that rescaled one verifier's scores, to apply to new ones."""

    fill_value: Vote  # what a missing value implies, if it is one-sided
    half_center: float  # half the median
    half_scale: float  # half the range of the middle 80%
    column_mean: float = 0  # after the arctangent transform
    present_std: float = 0  # likewise, of the scores that are present
    std: float = 0  # of every row, after centering
    density: float = 1  # the fraction of rows with a score, or an implied vote

    def compute_weight_per_score(self, weight: float) -> float:
        """Return what a score one standard deviation above its mean adds to a sum.

        A column's `weight` is small if its verifier scored few rows. This is not.
        """
        return weight * self.present_std / self.std if self.std else 0


def rescale_column(
    column: Column, groups: Groups, fitted_scaler: Scaler | None = None
) -> tuple[Scaler, Sequence[float]]:
    """Return the Scaler of `column`, and the rescaled column.

    For new rows, give the `fitted_scaler`. Otherwise it is measured on `column`.
    """
    scaler = fitted_scaler or fit_scaler(column)
    column = apply_arctan(column, scaler)
    if not fitted_scaler:
        scaler = measure_present_scores(column, scaler)
    column = subtract_means(column, scaler, groups)
    if not fitted_scaler:
        scaler = scaler._replace(std=compute_std(column.scores, column.row_count))
    return scaler, column.expand(divide_by_std(column.scores, scaler.std), 0.0)


def rescale_columns(
    columns: Sequence[Column], groups: Groups, fitted_scalers: Sequence[Scaler] = ()
) -> tuple[list[Scaler], list[Sequence[float]]]:
    """Return the Scaler of each of `columns`, and the rescaled columns x."""
    scalers, x = [], []
    for column, fitted_scaler in zip_longest(columns, fitted_scalers):
        scaler, rescaled_column = rescale_column(column, groups, fitted_scaler)
        scalers.append(scaler)
        x.append(rescaled_column)
    return scalers, x


def fit_scaler(column: Column) -> Scaler:
    """Measure the center and scale of `column`, halved so that nothing overflows."""
    fill_value = column.implied_vote
    sorted_scores = sorted(column.fill_missing(fill_value).scores)

    def get_half_decile(decile: int) -> float:
        return sorted_scores[len(sorted_scores) * decile // 10] / 2

    half_scale = get_half_decile(9) - get_half_decile(1)
    if half_scale == 0:  # nearly all scores are equal, so take the whole range
        half_scale = sorted_scores[-1] / 2 - sorted_scores[0] / 2
    return Scaler(fill_value, get_half_decile(5), half_scale or 1)


def measure_present_scores(column: Column, scaler: Scaler) -> Scaler:
    """Return `scaler` with the mean and standard deviation of `column`."""
    count = len(column.scores)
    column_mean = sum(column.scores) / count
    variance = sumprod(column.scores, column.scores) / count - column_mean**2
    present_std = sqrt(max(variance, 0))  # rounding can take a variance of 0 below it
    return scaler._replace(
        column_mean=column_mean,
        present_std=present_std,
        density=count / column.row_count,
    )


def apply_arctan(column: Column, scaler: Scaler) -> Column:
    """Return atan((score - center) / scale): linear near the center, then bounded."""
    column = column.fill_missing(scaler.fill_value)
    half_center, half_scale = scaler.half_center, scaler.half_scale
    scores = [atan((0.5 * score - half_center) / half_scale) for score in column.scores]
    return column._replace(scores=scores)


def subtract_means(column: Column, scaler: Scaler, groups: Groups) -> Column:
    """Subtract each group's mean, or the column's. A missing score is the latter."""
    if not groups:
        scores = [score - scaler.column_mean for score in column.scores]
        return column._replace(scores=scores)
    column = column.fill_missing(scaler.column_mean)
    return column._replace(scores=center_scores(column.scores, groups))
