"""Validate a caller's table, and convert NumPy, PyTorch or pandas objects to lists.

Those libraries write a missing value as NaN or as pandas.NA. Here it is always None.
"""

import math
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set, Sized
from typing import Any, NamedTuple

from lecture03.common.columns import Column
from lecture03.common.tables import Ids, Labels, Scores, drop_missing


class Table(NamedTuple):
    """A caller's arguments as lists. One that was left out is empty."""

    rows: list[Scores]
    column_names: list[object]  # of a DataFrame
    problems: Ids
    answers: Ids
    labels: Labels


def convert_table(rows: Any, problems: Any, answers: Any, labels: Any) -> Table:
    """Return the arguments of `fit_table` as lists, or raise ValueError."""
    validate_indexes(rows=rows, problems=problems, answers=answers, labels=labels)
    column_names = list(getattr(rows, "columns", ()))
    table = Table(
        convert_rows(rows, column_names),
        column_names,
        convert_values(problems, "problems"),
        convert_values(answers, "answers"),
        convert_values(labels, "labels"),
    )
    validate_scores(
        table.rows, problems=table.problems, answers=table.answers, labels=table.labels
    )
    if None in table.problems:
        index = table.problems.index(None)
        raise ValueError(f"problems[{index}] must be an id, got None")
    for label in table.labels:
        if label not in (True, False, None):
            raise ValueError(f"labels must be True, False or None, got {label!r}")
    return table._replace(
        answers=[normalize_unicode(answer) for answer in table.answers],
        labels=[None if label is None else bool(label) for label in table.labels],
    )


def validate_indexes(**arguments: Any) -> None:
    """Raise ValueError if two pandas objects in `arguments` differ in their index."""
    names = [name for name in arguments if hasattr(arguments[name], "iloc")]
    for name in names[1:]:
        if not arguments[name].index.equals(arguments[names[0]].index):
            raise ValueError(
                f"{name} must have the same index as {names[0]}, in the same order. To "
                f"match them by position, pass {name}.tolist()"
            )


def validate_columns(
    table: Table, fitted_names: Sequence[object], fitted_count: int
) -> None:
    """Raise ValueError unless `table` has the columns that were fitted."""
    if table.column_names and fitted_names and table.column_names != fitted_names:
        raise ValueError(
            f"rows must have the columns {fitted_names} that were fitted, in that "
            f"order, got {table.column_names}"
        )
    if len(table.rows[0]) != fitted_count:
        raise ValueError(
            f"rows must have the {fitted_count} columns that were fitted, got "
            f"{len(table.rows[0])}"
        )


def validate_abstentions(name: str, column: Column, had_votes: bool = False) -> None:
    """Raise ValueError if -1 in `column` may be an abstention, as snorkel writes it.

    `had_votes` means that the column had only 0 and 1 when it was fitted.
    """
    has_votes = had_votes or (column.has_only(-1, 0, 1) and 0 in column.scores)
    if has_votes and -1 in column.scores:
        raise ValueError(
            f"-1 in {name!r} of rows is ambiguous. If it means no vote, replace it by "
            "None or NaN, as in numpy.where(rows == -1, numpy.nan, rows). If it is a "
            "score, add 1 to every score and to any threshold. Classes are not "
            "supported"
        )


def convert_to_list(values: Any, name: str) -> list[Any]:
    """Return `values` as a list. `name` is the caller's parameter, for the error."""
    # A loop over a DataFrame would give its names. A Series must not go through NumPy,
    # which turns integers into floats if one is missing.
    if hasattr(values, "to_numpy") and not hasattr(values, "tolist"):
        values = values.to_numpy()
    if hasattr(values, "tolist"):  # an array, a tensor or a Series
        values = values.tolist()
    # A loop over a dict would give its keys, and a set has no order.
    if isinstance(values, Mapping | Set) or not isinstance(values, Iterable):
        raise ValueError(f"{name} must be a list, got {values!r:.60}")
    return list(values)


def is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)  # only NaN differs from itself
    except TypeError:  # pandas.NA is neither equal nor unequal to anything
        return True


def convert_values(values: Any, name: str) -> list[Any]:
    """Return `values`, one for each row, as a list with None for each missing value.

    >>> convert_values(["a", float("nan"), None], "answers")
    ['a', None, None]
    """
    if values is None:
        return []
    converted_values = []
    for i, value in enumerate(convert_to_list(values, name)):
        if hasattr(value, "tolist"):  # in a dict, equal tensors would be different keys
            value = value.tolist()
        if not isinstance(value, Hashable):
            raise ValueError(f"{name}[{i}] must be a single value, got {value!r:.60}")
        converted_values.append(None if is_missing(value) else value)
    return converted_values


def normalize_unicode(answer: Hashable) -> Hashable:
    """Give a text `answer` one encoding for each accented letter."""
    return unicodedata.normalize("NFC", answer) if isinstance(answer, str) else answer


def convert_rows(rows: Any, column_names: Sequence[object]) -> list[Scores]:
    """Return each of `rows` as a list of floats, with None for each missing value."""
    score_rows: list[Scores] = []
    for i, row in enumerate(convert_to_list(rows, "rows")):
        if isinstance(row, str | bytes):
            raise ValueError(f"rows[{i}] must be a list, got {row!r:.60}")
        scores = []
        for j, value in enumerate(convert_to_list(row, f"rows[{i}]")):
            try:
                scores.append(None if is_missing(value) else float(value))
            except TypeError, ValueError, OverflowError:
                column_name = column_names[j] if column_names else j
                raise ValueError(
                    f"column {column_name!r} of rows must hold numbers or None, got "
                    f"{value!r:.60} in rows[{i}]"
                ) from None
        score_rows.append(scores)
    return score_rows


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
