"""Read comma-, semicolon-, tab- or space-separated text into a RawTable."""

import csv
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import batched, chain, islice
from typing import NamedTuple

from lecture03.picker.column_names import Role, find_role_names
from lecture03.picker.header import validate_header
from lecture03.picker.raw_table import BLOCK_SIZE, RawTable, validate_names
from lecture03.picker.reader_options import ReaderOptions

HEADER_SEARCH_ROWS = 100  # a title above the header is shorter than this
# Many tools write TSV with no quoting, so a cell may just begin with a "quoted" word.
UNESCAPED_QUOTE = re.compile(r'"(?<![^\t]")[^"\t]+" *[^"\s][^\t\r\n]*')
# R's default header: quoted names and spaces. In a sample, _ stands for a quoted cell.
R_HEADER = re.compile(r"_( _)+ *")


class CsvRow(NamedTuple):
    line_number: int  # where the row starts in the file
    cells: list[str]

    def count_filled_cells(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())


def detect_delimiter(sample: str) -> str:
    """Return the tab, semicolon or comma of most lines of `sample`, or else a space."""
    lines = [line for line in sample.splitlines() if line.strip()]
    if lines and R_HEADER.fullmatch(lines[0]):  # after R's \", a cell's commas show
        return " "

    def count_consistent_lines(delimiter: str) -> int:
        widths = Counter(line.count(delimiter) for line in lines if delimiter in line)
        return max(widths.values(), default=0)

    delimiter = max("\t;,", key=count_consistent_lines)
    delimited_count = sum(delimiter in line for line in lines)
    has_spaces = all(" " in line for line in lines[:2])  # the header, and a row
    return " " if has_spaces and 2 * delimited_count < len(lines) else delimiter


def read_csv(lines: Iterable[str], delimiter: str, options: ReaderOptions) -> RawTable:
    rows = parse_rows(lines, delimiter)
    first_rows = list(islice(rows, HEADER_SEARCH_ROWS))
    filled_rows = [row for row in first_rows if row.count_filled_cells()]
    if not filled_rows:
        raise ValueError("the file is empty")
    header = find_header(filled_rows)
    sample_rows = filled_rows[filled_rows.index(header) + 1 :]
    validate_header(header.cells, [row.cells for row in sample_rows], options)
    names = header.cells
    if has_r_row_names(header, sample_rows, delimiter):
        names = ["", *names]
    names = clean_header(names)

    table = RawTable()
    table.has_semicolons = delimiter == ";"
    # A whole row of delimiters is a candidate with no votes, unless it needs an id.
    id_roles = Role.PROBLEM, Role.CANDIDATE
    has_ids = any(r in options.roles or find_role_names(r, names) for r in id_roles)

    def is_candidate(row: CsvRow) -> bool:
        is_full_width = len(row.cells) >= len(names)
        return any(map(str.strip, row.cells)) or (is_full_width and not has_ids)

    body = chain(first_rows[first_rows.index(header) + 1 :], rows)
    for block in batched(filter(is_candidate, body), BLOCK_SIZE, strict=False):
        for row in block:
            validate_width(row, len(names))
            if row.cells[-1] == header.cells[-1] and repeats_header(row, header):
                raise ValueError(f"line {row.line_number} repeats the header")
        columns = zip(*(row.cells for row in block), strict=False)
        cells = dict(zip(names, columns, strict=False))  # without trailing blanks
        table.add_rows([row.line_number for row in block], cells)
    return table


def parse_rows(lines: Iterable[str], delimiter: str) -> Iterator[CsvRow]:
    """Yield each row of `lines`, except the empty lines."""
    if delimiter == "\t":
        lines = (UNESCAPED_QUOTE.sub(quote_cell, line) for line in lines)
    elif delimiter == " ":  # R writes a quote inside a cell as \"
        lines = (line.replace('\\"', '""').rstrip() + "\n" for line in lines)
    csv.field_size_limit(2**31 - 1)  # a cell may hold a whole solution
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line_number = 1
    try:
        for cells in reader:
            if len(cells) > 1 or "".join(cells).strip():
                yield CsvRow(line_number, cells)
            line_number = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line_number}: invalid quoting ({error})") from None


def quote_cell(match: re.Match[str]) -> str:
    return '"' + match[0].replace('"', '""') + '"'


def find_header(rows: list[CsvRow]) -> CsvRow:
    """Return the first of `rows` that is full width and mostly filled: not a title."""
    width = max(statistics.multimode(len(row.cells) for row in rows))
    max_filled_count = max(row.count_filled_cells() for row in rows)
    for row in rows:
        is_full_width = len(row.cells) >= width - 1  # R's header is one cell short
        if is_full_width and row.count_filled_cells() > max_filled_count / 2:
            return row
    return rows[0]


def repeats_header(row: CsvRow, header: CsvRow) -> bool:
    """Return whether `row` is `header` again, as after joining two files."""
    cells = [cell.strip('\ufeff"') for cell in row.cells]  # the second file's BOM
    return cells == header.cells and not "".join(cells).isdigit()


def has_r_row_names(header: CsvRow, rows: list[CsvRow], delimiter: str) -> bool:
    """Return whether `rows` start with R's row names, which have no `header` cell."""
    if any(len(row.cells) != len(header.cells) + 1 for row in rows):
        return False
    names = {row.cells[0] for row in rows}
    is_r_format = delimiter in "\t " or all(name.isdigit() for name in names)
    has_last_column = any(row.cells[-1].strip() for row in rows)
    return len(names) == len(rows) and is_r_format and has_last_column


def clean_header(cells: list[str]) -> list[str]:
    """Return the column names in `cells`, with none blank."""
    names = [" ".join(cell.split()) for cell in cells]
    while not names[-1]:
        names.pop()
    names = [name or f"unnamed: {k}" for k, name in enumerate(names, start=1)]
    validate_names(names)
    return names


def validate_width(row: CsvRow, width: int) -> None:
    extra_text = "".join(row.cells[width:])  # blank cells there are ignored
    if len(row.cells) < width or extra_text.strip():
        cause = f"has {len(row.cells)} cells, but the header has {width}"
        raise ValueError(f"line {row.line_number} {cause}")
