"""Parse cells, as people type them, into numbers and answers."""

import math
import re
import sys
import unicodedata
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from lecture03.picker.column_names import (
    COMMENT_PATTERN,
    JUDGE_PATTERN,
    matches_pattern,
)
from lecture03.picker.raw_table import RECIPE_ADVICE, RawTable
from lecture03.picker.reader_options import ReaderOptions, quote_argument
from verifier_tools import flatten, mean

MISSING_WORDS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null"}
YES_WORDS = (
    "true t yes y pass passed correct right accept accepted approve approved valid"
)
NO_WORDS = "false f no n fail failed incorrect wrong reject rejected invalid"
WORD_VALUES = {
    **dict.fromkeys([*MISSING_WORDS, "none"], math.nan),
    **dict.fromkeys(YES_WORDS.split(), 1.0),
    **dict.fromkeys(NO_WORDS.split(), 0.0),
}
DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+(e[-+]?\d+)?%?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")  # or else three decimals
POINT_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")  # beside decimal commas
RATING = re.compile(r"(\d+(?:\.\d+)?) ?/ ?([1-9]\d*)")  # such as 8/10
FRACTION_SIGN = re.compile(r"\d ?[%/]")  # as in 80% or 8/10
NUMBER_LIKE = re.compile(r"[-+(]?\d[\d.,'\s]*\)?")  # such as 1,234.5
# A verdict or a rating at the start of a text, or a verdict at its end.
VERDICT = "|".join(word for word in f"{YES_WORDS} {NO_WORDS}".split() if len(word) > 1)
VERDICT_IN_TEXT = re.compile(
    rf"\A\W*({VERDICT}|verdict|score|rating|\d+ ?/ ?\d+)\b|\b({VERDICT})\W*\Z", re.I
)
# A list or a dict, as JSON or Python writes it.
LIST = re.compile(r"""\s*(\[\s*[-\d\[{'"TFtfn].*\]|\{\s*['"].*\})\s*$""", re.DOTALL)
NINES = {sign * (10.0**k - 1) for k in range(2, 16) for sign in (1, -1)}  # 99, -999
SPECIAL_VALUES = NINES | {-1, math.inf, -math.inf}
MAX_QUOTE_LENGTH = 40  # characters of a cell that a message quotes
MAX_VERDICT_WORDS = 3  # one to accept, one to reject, and one for a failed call
AMBIGUOUS_NUMBER = (
    "is ambiguous. Write all the numbers in one format, with no thousands separator"
)

type CellValues = Mapping[str, float | None]  # the value of each distinct cell

# ---- One cell -----------------------------------------------------------------


def normalize_cell(cell: str) -> str:
    """Return `cell` without its case, its extra spacing, or a final full stop."""
    # NFC gives an accented letter one encoding. NFKC would also turn 2³ into 23.
    text = unicodedata.normalize("NFC", cell.casefold()).replace("\N{MINUS SIGN}", "-")
    return " ".join(text.split()).removesuffix(".")


def parse_number(cell: str) -> float | None:
    """Return the value of `cell`: NaN if it is missing, None if it is not a number.

    >>> [parse_number(cell) for cell in ("0,5", "50%", "5/10", " PASS", "NA", "maybe")]
    [0.5, 0.5, 0.5, 1.0, nan, None]
    """
    text = normalize_cell(cell).replace(" %", "%")
    rating = RATING.fullmatch(text)
    if rating:
        return float(rating[1]) / float(rating[2])
    if DECIMAL_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    divisor = 100 if text.endswith("%") else 1
    try:
        return float(text.removesuffix("%")) / divisor
    except ValueError:
        return WORD_VALUES.get(text)


def normalize_answer(cell: str) -> str | None:
    """Return the canonical form of the answer in `cell`, or None for no answer.

    >>> list(map(normalize_answer, [".50", "1 / 2.", "X + 1", "NO_ANSWER", "NA", "Na"]))
    ['1/2', '1/2', 'x+1', None, None, 'na']
    """
    # A space matters only between digits: 1 1/2 is not 11/2.
    text = re.sub(r"(?<!\d) | (?!\d)", "", normalize_cell(cell))
    if text == "na":  # R's missing value is in capitals, and sodium is not
        return None if "NA" in cell else text
    if text in MISSING_WORDS or text == "no_answer":
        return None
    if THOUSANDS.fullmatch(text):
        text = text.replace(",", "")
    if not re.search(r"e[-+]?\d{4}|_", text):  # 1e999999999 would exhaust the memory
        with suppress(ValueError, ZeroDivisionError):
            return str(Fraction(text))
    return text


def map_declared_words(options: ReaderOptions) -> dict[str, float]:
    """Return the value of each word of --yes, --no and --missing in `options`."""
    values = dict.fromkeys(map(normalize_cell, options.missing), math.nan)
    for option, words, vote in [("--yes", options.yes, 1.0), ("--no", options.no, 0.0)]:
        for word in words:
            if re.fullmatch(r"[-+]?[\d.,]+", word) and parse_number(word) != vote:
                raise ValueError(f"{option} must be a word, got {word}. See --reverse")
            if values.setdefault(normalize_cell(word), vote) != vote:
                raise ValueError(f"{word!r} can be only one of --yes, --no, --missing")
    return values


# ---- One column ---------------------------------------------------------------


class ParsedColumn(NamedTuple):
    """A column parsed as numbers, or the reason why it cannot be."""

    values: Sequence[float] = ()  # NaN is a missing value
    error: str = ""
    is_text: bool = False  # whether it is mostly words, not just a few invalid cells


class CellParser:
    """Parses a RawTable's columns as ids, answers or numbers, each only once."""

    def __init__(self, table: RawTable, options: ReaderOptions) -> None:
        self.table = table
        self.declared_words = map_declared_words(options)
        # `--missing=none` is no code: it only declares that -1 or 999 is a score.
        self.missing_codes = [code for code in options.missing if code != "none"]
        self.matched_codes: set[str] = set()
        self.id_cache: dict[str, list[str]] = {}
        self.column_cache: dict[str, ParsedColumn] = {}

    def get_ids(self, name: str | None) -> list[str]:
        """Return the text of column `name`. For None, every row has a blank id."""
        if not name:
            return [""] * len(self.table.line_numbers)
        if name not in self.id_cache:  # interned, equal ids share their memory
            cells = self.table.get_cells(name)
            self.id_cache[name] = [sys.intern(cell.strip()) for cell in cells]
        return self.id_cache[name]

    def parse_answers(self, name: str) -> list[str | None]:
        answers = {cell: normalize_answer(cell) for cell in set(self.get_ids(name))}
        codes = {code: normalize_answer(code) for code in self.missing_codes}
        for cell, answer in answers.items():
            for code, missing_answer in codes.items():
                if answer == missing_answer:
                    self.matched_codes.add(code)
                    answers[cell] = None
        return [answers[cell] for cell in self.get_ids(name)]

    def parse_threshold(self, text: str, names: Sequence[str]) -> float:
        """Return the value of `text`, from --threshold, for the columns `names`."""
        threshold = parse_number(text)
        if threshold is None:
            raise ValueError(f"--threshold must be a number, got {text!r}")
        if threshold > 1 and not FRACTION_SIGN.search(text):  # 80% is read as 0.8
            for cell in flatten(map(self.table.get_first_cells, names)):
                if FRACTION_SIGN.search(cell):
                    raise ValueError(f"write --threshold as a score, such as {cell!r}")
        return threshold

    def get_scores(self, name: str) -> Sequence[float]:
        """Return the values of column `name`, or raise ValueError if it has none."""
        column = self.get_column(name)
        if column.error:
            raise ValueError(column.error)
        return column.values

    def get_column(self, name: str) -> ParsedColumn:
        if name not in self.column_cache:
            self.column_cache[name] = self.parse_column(name)
        return self.column_cache[name]

    def is_text(self, name: str) -> bool:
        return self.get_column(name).is_text

    def get_distinct_values(self, name: str) -> set[float]:
        return {x for x in self.get_column(name).values if not math.isnan(x)}

    def is_binary(self, name: str) -> bool:
        """Return whether column `name` has at most two values, as a label does."""
        values = self.get_distinct_values(name) or set(self.get_ids(name)) - {""}
        return len(values) <= 2

    @cached_property
    def has_decimal_commas(self) -> bool:
        """Whether some column has only numbers, and one such as 0,5 among them."""
        for cells in map(self.table.get_first_cells, self.table.columns):
            commas = [x for x in cells if "," in x and not THOUSANDS.fullmatch(x)]
            if commas and None not in map(parse_number, cells):
                return True
        return False

    def may_hold_votes(self, name: str) -> bool:
        """Return whether column `name` has numbers, or a few words as verdicts do."""
        if not self.is_text(name):
            return True
        words = set()
        for cell in set(self.get_ids(name)):
            if self.parse_cell(cell) is None:
                words.add(normalize_cell(cell))
            if len(words) > MAX_VERDICT_WORDS or len(cell) > MAX_QUOTE_LENGTH:
                return False
        return True

    def has_verdicts_in_text(self, name: str) -> bool:
        """Return whether text column `name` is a judge's, as "Yes, because ..." is."""
        cells = self.table.get_first_cells(name)
        has_verdicts = mean(bool(VERDICT_IN_TEXT.search(x)) for x in cells) > 0.5
        is_judge = matches_pattern(name, JUDGE_PATTERN)
        return has_verdicts or (is_judge and not matches_pattern(name, COMMENT_PATTERN))

    def has_lists(self, name: str) -> bool:
        cells = filter(None, self.table.iterate_cells(name))
        matches = (bool(LIST.match(cell)) for cell in cells)
        return self.is_text(name) and mean(matches) > 0.5

    def parse_cell(self, cell: str) -> float | None:
        if self.declared_words and normalize_cell(cell) in self.declared_words:
            for code in self.missing_codes:
                if normalize_cell(code) == normalize_cell(cell):
                    self.matched_codes.add(code)
            return self.declared_words[normalize_cell(cell)]
        return parse_number(cell)

    def build_error(self, name: str, row_index: int, cause: str) -> ParsedColumn:
        cell = self.table.get_cells(name)[row_index].strip()[:MAX_QUOTE_LENGTH]
        location = f"{self.table.format_location(row_index)}, column {name!r}"
        return ParsedColumn(error=f"{location}: {cell!r} {cause}")

    def parse_column(self, name: str) -> ParsedColumn:
        cells = self.table.get_cells(name)
        if is_point_thousands(cells) and self.has_decimal_commas:
            row_index = ["." in cell for cell in cells].index(True)
            return self.build_error(name, row_index, AMBIGUOUS_NUMBER)
        try:
            values = parse_floats(cells)
        except ValueError:  # not all are float literals, so parse each distinct cell
            cells = [cell.strip() for cell in cells]
            cell_values = {cell: self.parse_cell(cell) for cell in set(cells)}
            if None in cell_values.values():
                return self.describe_invalid_cells(name, cells, cell_values)
            i = find_ambiguous_number(cells, cell_values, self.table.has_semicolons)
            if i is not None:
                return self.build_error(name, i, AMBIGUOUS_NUMBER)
            values = array("d", [cell_values[cell] or 0 for cell in cells])

        for code in self.missing_codes:
            number = parse_number(code)
            if number is not None and number in values:
                self.matched_codes.add(code)
                values = array("d", [math.nan if x == number else x for x in values])
        return self.validate_values(name, values)

    def validate_values(self, name: str, values: Sequence[float]) -> ParsedColumn:
        """Return `values`, unless one is infinite, or may be a missing-value code."""
        for value in sorted(SPECIAL_VALUES.intersection(values)):
            if math.isinf(value):
                return self.build_error(name, values.index(value), "is infinite")
            if "none" not in self.declared_words and may_be_missing_code(value, values):
                cause = (
                    f"is ambiguous. Add --missing={value:.15g} if it means no vote, or "
                    "--missing=none if it is a score. Classes are not supported"
                )
                return self.build_error(name, values.index(value), cause)
        return ParsedColumn(values)

    def describe_invalid_cells(
        self, name: str, cells: list[str], cell_values: CellValues
    ) -> ParsedColumn:
        """Return the error for the first of `cells` that is not a number."""
        i = [cell_values[cell] for cell in cells].index(None)
        word = quote_argument(" ".join(cells[i][:MAX_QUOTE_LENGTH].split()))
        cause = (
            f"is not a number or a vote. Add --missing={word} if it means no vote, or "
            "--yes or --no if it is a verdict. To leave the column out, use --skip"
        )
        if LIST.match(cells[i]):
            cause = f"is a list. For lists in cells, {RECIPE_ADVICE}"
        is_text = is_mostly_text(cells, cell_values)
        return self.build_error(name, i, cause)._replace(is_text=is_text)


def parse_floats(cells: list[str]) -> array[float]:
    """Parse `cells` quickly, or raise ValueError unless each is a float or is empty."""
    try:
        return array("d", map(float, cells))
    except ValueError:
        return array("d", [float(cell) if cell else math.nan for cell in cells])


def may_be_missing_code(code: float, values: Sequence[float]) -> bool:
    """Return whether `code`, which is -1 or all nines, stands apart from `values`."""
    others = [x for x in values if x != code and x not in NINES and not math.isnan(x)]
    if not others:
        return False
    low, high = min(others), max(others)
    if code == -1:  # snorkel's abstention, unless there are other negatives, or only +1
        return low >= 0 and not low == high == 1
    return max(low - code, code - high) > high - low


def is_point_thousands(cells: list[str]) -> bool:
    """Return whether `cells` have points, and each could separate thousands: 1.200."""
    matches = (POINT_THOUSANDS.fullmatch(cell.strip()) for cell in cells if "." in cell)
    return bool(next(matches, None)) and all(matches)


def is_nan(value: float | None) -> bool:
    return value is not None and math.isnan(value)


def is_mostly_text(cells: list[str], cell_values: CellValues) -> bool:
    """Return whether `cells` are text, and not numbers with some failed calls."""
    counts = Counter(cell for cell in cells if not is_nan(cell_values[cell]))
    words = [cell for cell in counts if cell_values[cell] is None]
    words = [word for word in words if not NUMBER_LIKE.fullmatch(word)]
    is_most_rows = 2 * sum(counts[word] for word in words) > counts.total()
    return is_most_rows and 2 * len(words) > len(counts)


def find_ambiguous_number(
    cells: list[str], cell_values: CellValues, has_semicolons: bool
) -> int | None:
    """Return the index of a number with two readings: 1,234, or a 7 beside an 8/10."""
    numbers = [cell for cell in cell_values if not is_nan(cell_values[cell])]
    ambiguous = {cell for cell in numbers if "," in cell and re.search(r"\d", cell)}
    is_decimal = has_semicolons or not all(map(THOUSANDS.fullmatch, ambiguous))
    if ambiguous and is_decimal and not any(re.search(r"\d\.", x) for x in numbers):
        ambiguous = set()
    if any("/" in cell for cell in numbers):
        ambiguous = {x for x in numbers if "/" not in x and (cell_values[x] or 0) > 1}
    return [cell in ambiguous for cell in cells].index(True) if ambiguous else None
