"""Validate a caller's scores, and convert NumPy or pandas objects to lists.

Those libraries write a missing value as NaN or as pandas.NA. Here it is always None.
"""

import math
from collections.abc import Iterable, Sequence, Sized
from typing import Any

from lecture03.common.tables import Labels, Scores, drop_missing


def is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)  # only NaN differs from itself
    except TypeError:  # pandas.NA is neither equal nor unequal to anything
        return True


def convert_values(values: Iterable[Any]) -> list[Any]:
    """Return `values` as a list, with None for each missing value.

    >>> convert_values(["a", float("nan"), None])
    ['a', None, None]
    """
    return [None if is_missing(value) else value for value in values]


def convert_rows(rows: Any) -> list[Scores]:
    """Return each of `rows` as a list of floats, with None for each missing value."""
    if hasattr(rows, "to_numpy"):  # a loop over a DataFrame would give its column names
        rows = rows.to_numpy()
    score_rows: list[Scores] = []
    for i, row in enumerate(rows):
        try:
            score_rows.append([None if is_missing(x) else float(x) for x in row])
        except TypeError, ValueError:
            raise ValueError(
                f"rows[{i}] must be a list of numbers or None, got {row!r}"
            ) from None
    return score_rows


def get_column_names(rows: Any) -> list[object]:
    """Return the column names of a DataFrame `rows`. The default 0, 1, ... are none."""
    names = list(getattr(rows, "columns", ()))
    return [] if names == list(range(len(names))) else names


def convert_labels(labels: Iterable[Any]) -> Labels:
    """Return `labels` as a list of True, False and None."""
    boolean_labels: list[bool | None] = []
    for label in convert_values(labels):
        if label not in (True, False, None):
            raise ValueError(f"labels must be True, False or None, got {label!r}")
        boolean_labels.append(None if label is None else bool(label))
    return boolean_labels


def validate_scores(rows: Sequence[Scores], **row_values: Sized) -> None:
    """Raise ValueError unless `rows` is a rectangular table of finite scores.

    Each of `row_values`, such as `problems`, must be empty or have one entry per row.
    """
    if not rows:
        raise ValueError("rows must have at least 1 row, got 0")
    lengths = sorted(set(map(len, rows)))
    if len(lengths) > 1 or lengths == [0]:
        raise ValueError(f"rows must have one nonzero length, got lengths {lengths}")
    for i, row in enumerate(rows):
        if not all(map(math.isfinite, drop_missing(row))):
            raise ValueError(f"rows[{i}] must hold finite numbers or None, got {row}")
    for name, values in row_values.items():
        if len(values) not in (0, len(rows)):
            raise ValueError(
                f"{name} must have one entry for each row, got {len(values)} for "
                f"{len(rows)} rows"
            )
