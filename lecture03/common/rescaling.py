"""Step 1 of combined.py: put every verifier's scores on one scale."""

from collections.abc import Sequence
from itertools import zip_longest
from math import atan
from typing import NamedTuple

from lecture03.common.columns import (
    Column,
    build_column,
    infer_fill_value,
    is_vote_column,
)
from lecture03.common.scales import (
    center_scores,
    compute_std,
    divide_by_std,
    fill_group_means,
)
from lecture03.common.tables import Groups
from verifier_tools import mean

MAX_SPARSE_FRACTION = 0.5  # of a problem's candidates: fewer give a poor mean


class Scaler(NamedTuple):
    """The parameters that rescaled one verifier's scores, to apply to new ones."""

    fill_value: float | None  # what a missing value implies, if it is one-sided
    half_center: float  # half the median
    half_scale: float  # half the range of the middle 80%
    fills_by_problem: bool  # whether a missing value takes its problem's mean
    column_mean: float = 0  # after the arctangent transform
    std: float = 0  # after centering


def rescale_column(
    column: Column, groups: Groups, fitted_scaler: Scaler | None = None
) -> tuple[Scaler, Sequence[float]]:
    """Return the Scaler of `column`, and the rescaled column.

    For new rows, give the `fitted_scaler`. Otherwise it is measured on `column`.
    """
    scaler = fitted_scaler or fit_scaler(column, groups)
    column = apply_arctan(column, scaler)
    if not fitted_scaler:
        scaler = scaler._replace(column_mean=mean(column.scores))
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


def fit_scaler(column: Column, groups: Groups) -> Scaler:
    """Measure the center and scale of `column`, halved so that nothing overflows."""
    fill_value = infer_fill_value(column)
    sorted_scores = sorted(column.fill_missing(fill_value).scores)

    def get_half_decile(decile: int) -> float:
        return sorted_scores[len(sorted_scores) * decile // 10] / 2

    half_scale = get_half_decile(9) - get_half_decile(1)
    if half_scale == 0:  # nearly all scores are equal, so take the whole range
        half_scale = sorted_scores[-1] / 2 - sorted_scores[0] / 2
    fills_by_problem = not is_vote_column(column) and not is_sparse(column, groups)
    return Scaler(fill_value, get_half_decile(5), half_scale or 1, fills_by_problem)


def is_sparse(column: Column, groups: Groups) -> bool:
    """Return whether a score in `column` usually has few others in its problem.

    A crowd worker may score one candidate of a problem. Its mean on that problem is
    then its own score, and subtracting that would leave nothing.
    """
    if len(column.scores) == column.row_count:
        return False
    scored_indices = set(column.indices)
    pair_count = 0  # of a scored candidate, and another in its problem
    scored_pair_count = 0  # where the other is scored too
    for indices in groups:
        scored_count = len(scored_indices.intersection(indices))
        pair_count += scored_count * (len(indices) - 1)
        scored_pair_count += scored_count * (scored_count - 1)
    return scored_pair_count < MAX_SPARSE_FRACTION * pair_count


def apply_arctan(column: Column, scaler: Scaler) -> Column:
    """Return atan((score - center) / scale): linear near the center, then bounded."""
    column = column.fill_missing(scaler.fill_value)
    half_center, half_scale = scaler.half_center, scaler.half_scale
    scores = [atan((0.5 * score - half_center) / half_scale) for score in column.scores]
    return column._replace(scores=scores)


def subtract_means(column: Column, scaler: Scaler, groups: Groups) -> Column:
    """Subtract each group's mean, or the column's. A score still missing means 0."""
    if not groups:
        scores = [score - scaler.column_mean for score in column.scores]
        return column._replace(scores=scores)
    if scaler.fills_by_problem and len(column.scores) < column.row_count:
        column = build_column(fill_group_means(column.to_dense(), groups))
    else:
        column = column.fill_missing(scaler.column_mean)
    return column._replace(scores=center_scores(column.scores, groups))
