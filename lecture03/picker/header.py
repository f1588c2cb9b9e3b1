"""Recognize a header that is missing, or that has several rows."""

import math
from collections.abc import Sequence

from lecture03.picker.cell_parser import (
    map_declared_words,
    normalize_cell,
    parse_number,
)
from lecture03.picker.column_names import Role, find_role_names
from lecture03.picker.raw_table import RECIPE_ADVICE
from lecture03.picker.reader_options import ReaderOptions

type Cells = Sequence[str]  # one row of a file, or one column


def validate_header(header: Cells, rows: list[Cells], options: ReaderOptions) -> None:
    """Raise ValueError unless `header` is the one row of names above `rows`."""
    if is_data_row(header, rows):
        raise ValueError(f"the header is missing. To add one, {RECIPE_ADVICE}")
    if rows and continues_header(header, rows, list(map_declared_words(options))):
        raise ValueError(f"the header has several rows. To join them, {RECIPE_ADVICE}")


def parse_finite(cell: str) -> float | None:
    number = parse_number(cell)
    return number if number is not None and math.isfinite(number) else None


def is_data_row(header: Cells, rows: list[Cells]) -> bool:
    """Return whether `header` is a row like `rows`, so that the file has no header."""
    names = [normalize_cell(cell) for cell in header]
    filled_names = [name for name in names if name]
    if filled_names == [str(k) for k in range(len(filled_names))]:  # as pandas has them
        return False
    if None not in map(parse_number, filled_names):
        return "correct" not in names
    # A real header may number its voters too, but then it names the items.
    if names[0] in ("", "id") or find_role_names(Role.PROBLEM, names):
        return False
    matches = []
    for name, *cells in zip(header, *rows, strict=False):
        if None not in map(parse_number, cells) and any(cells):
            if parse_number(name) is None:
                return False
            matches.append(is_typical(name, cells))
    return 2 * sum(matches) > len(matches)


def is_typical(cell: str, column: Cells) -> bool:
    """Return whether `cell` is in `column`, or is a number within its range."""
    number = parse_finite(cell)
    if number is None or cell.strip().isalpha():
        return cell in column
    numbers = [x for x in map(parse_finite, column) if x is not None]
    return bool(numbers) and min(numbers) <= number <= max(numbers)


def continues_header(header: Cells, rows: list[Cells], declared_words: Cells) -> bool:
    """Return whether the first of `rows` has names, where the last has numbers."""
    names = []
    for cell, last_cell in zip(rows[0], rows[-1], strict=False):
        if parse_finite(cell) is not None or normalize_cell(cell) in declared_words:
            return False
        if parse_number(cell) is None and parse_finite(last_cell) is not None:
            names.append(cell)
    # One word in every column may be a failed call, unless cells were merged too.
    has_merged_cells = len(set(header)) < len(header) or not rows[0][0]
    return len(set(names)) > 1 or (bool(names) and has_merged_cells)
