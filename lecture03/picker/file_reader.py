"""Read a file of scores. The data passes through once:

the file -> a RawTable of text         csv_reader.py, json_reader.py
         -> each column's role         roles.py, schema.py
         -> an error, if ambiguous     ambiguity.py
         -> the ScoreTable             score_table.py
"""

import io
import re
import sys
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from lecture03.picker.ambiguity import check_label_copies, check_schema
from lecture03.picker.cell_parser import CellParser
from lecture03.picker.csv_reader import detect_delimiter, read_csv
from lecture03.picker.json_reader import read_json
from lecture03.picker.raw_table import RawTable
from lecture03.picker.reader_options import ReaderOptions
from lecture03.picker.schema import Schema
from lecture03.picker.score_table import (
    ScoreTable,
    build_table,
    validate_last_rows,
    validate_options,
)

STDIN = Path("-")
SAMPLE_LENGTH = 100_000  # the format is detected from about this many characters
DECODING_MESSAGE = (
    "it is not {} text. If it is xlsx, Parquet or compressed, save it as CSV UTF-8. "
    "If it has another encoding, name that, as in --encoding gbk"
)
QUOTED_CELL = re.compile(
    r"""
    (?<![^,;\t\r\n ])   # at the start of a cell,
    "                   # an opening quote,
    [^"]*(""[^"]*)*     # any text, in which a quote is doubled,
    "?                  # and a closing quote, unless the sample ends first
    """,
    re.VERBOSE,
)
JSON_START = re.compile(r'\A\s*\[?\s*\{|^\{"\w', re.MULTILINE)  # of the text, or a line


def format_path(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


def open_bytes(path: Path) -> BinaryIO:
    if path != STDIN:
        return path.open("rb")
    if sys.stdin is None:
        raise ValueError("it is closed")
    return sys.stdin.buffer


def read_file(path: Path, options: ReaderOptions | None = None) -> ScoreTable:
    """Read `path`, or raise ValueError if invalid, or AmbiguousSchemaError."""
    options = options or ReaderOptions()
    try:
        with open_bytes(path) as file:
            parser = CellParser(read_raw_table(file, options), options)
        schema = Schema(parser, options)
        validate_options(schema)
        validate_last_rows(schema)
        check_schema(schema)
        table = build_table(schema)
        if table.labels and not options.verifiers:
            check_label_copies(table)
        return table
    except UnicodeDecodeError:
        cause = DECODING_MESSAGE.format(options.encoding)
        raise ValueError(f"{format_path(path)}: {cause}") from None
    except ValueError as error:
        raise ValueError(f"{format_path(path)}: {error}") from None


def read_raw_table(file: BinaryIO, options: ReaderOptions) -> RawTable:
    with io.TextIOWrapper(file, encoding=options.encoding, newline="") as text:
        first_line = text.readline().removeprefix("\ufeff")  # any byte order mark
        first_lines = [first_line, *text.readlines(SAMPLE_LENGTH)]
        lines = chain(first_lines, text)
        sample = QUOTED_CELL.sub("_", "".join(first_lines))  # those may hold anything
        if "\0" in sample:
            raise ValueError(DECODING_MESSAGE.format(options.encoding))
        if JSON_START.search(sample):
            table = read_json(lines, sample.lstrip().startswith("["), options)
        else:
            table = read_csv(lines, detect_delimiter(sample), options)
    if not table.line_numbers:
        raise ValueError("it has no rows of candidates")
    return table
