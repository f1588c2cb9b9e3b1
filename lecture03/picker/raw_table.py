"""A file's cells as text, by column, whatever format they came in."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

MAX_ROWS = 1_000_000
MAX_CELLS = 25_000_000  # rows times verifiers: 15 times the paper's size
BLOCK_SIZE = 500  # rows to add at a time
PREVIEW_LENGTH = 15  # characters, so that an error's table fits a terminal
TERMINATOR = "\0"  # ends a packed cell; no text file has this character
RECIPE_ADVICE = 'see "Other layouts" in lecture03/pick_answers.md'


class RawTable:
    """Columns of text.

    A Python string costs about 50 bytes beyond its text, which is several times a
    typical cell. So each block of a column's cells is packed into one string, and a
    column is split into cells only while it is in use.
    """

    def __init__(self) -> None:
        self.columns: dict[str, list[str]] = {}  # each column's packed blocks
        self.line_numbers = array("q")  # where each row is in the file
        self.location_unit = "line"  # what those numbers count
        self.has_semicolons = False  # which suggest that 0,5 is a decimal
        self.ignored_keys: dict[str, bool] = {}  # of JSON; True for an unknown list

    def add_rows(
        self, lines: Sequence[int], block: Mapping[str, Sequence[str]]
    ) -> None:
        """Append `block`, read from `lines`. A column that it lacks is blank there."""
        row_count = len(self.line_numbers)
        all_names = self.columns.keys() | block.keys()
        validate_size(row_count + len(lines), len(all_names))
        for name in block:
            if name not in self.columns:  # so it is blank in the rows so far
                self.columns[name] = [TERMINATOR * row_count]
        blank_cells = [""] * len(lines)
        for name, blocks in self.columns.items():
            blocks.append(TERMINATOR.join(block.get(name, blank_cells)) + TERMINATOR)
        self.line_numbers.extend(lines)

    def format_location(self, row_index: int) -> str:
        return f"{self.location_unit} {self.line_numbers[row_index]}"

    def get_cells(self, name: str) -> list[str]:
        cells = "".join(self.columns[name]).split(TERMINATOR)
        cells.pop()  # the empty string after the last TERMINATOR
        if len(cells) != len(self.line_numbers):
            raise ValueError(f"column {name!r} holds a NUL character")
        return cells

    def get_first_cells(self, name: str) -> list[str]:
        """Return a block of the nonblank cells of column `name`, as a sample."""
        return list(islice(filter(None, self.iterate_cells(name)), BLOCK_SIZE))

    def format_preview(self, name: str) -> str:
        """Return the first three nonblank cells of column `name`, on one short line."""
        text = ", ".join(self.get_first_cells(name)[:3])
        text = " ".join(text.split())  # line breaks and runs of spaces become a space
        if len(text) > PREVIEW_LENGTH:
            return text[:PREVIEW_LENGTH] + "..."
        return text

    def iterate_cells(self, name: str) -> Iterator[str]:
        """Yield column `name` a block at a time, for a loop that may stop early."""
        for block in self.columns.get(name, []):
            yield from block.split(TERMINATOR)[:-1]


def validate_size(row_count: int, column_count: int) -> None:
    if row_count > MAX_ROWS:
        raise ValueError(f"{row_count:,} rows are over the limit of {MAX_ROWS:,} rows")
    if row_count * column_count > MAX_CELLS:
        raise ValueError(
            f"{row_count:,} rows times {column_count:,} verifiers or other columns is "
            f"over the limit of {MAX_CELLS:,}; split the table"
        )


def validate_names(names: Iterable[str]) -> None:
    counts = Counter(name.strip().lower() for name in names)
    for name, count in counts.items():
        if name and count > 1:
            raise ValueError(f"the column name {name!r} is repeated. Rename one column")
