"""Read JSON Lines, or a JSON array of records, into a RawTable.

A record is either one candidate, and so one row; or, in the official layout, one
problem, with a list for each column.
"""

import json
import re
import statistics
from collections.abc import Iterator, Sequence
from itertools import batched, chain, count
from typing import Any, NamedTuple

from lecture03.picker.cell_parser import parse_number
from lecture03.picker.column_names import Role, categorize_name, find_role_names
from lecture03.picker.raw_table import (
    BLOCK_SIZE,
    RECIPE_ADVICE,
    RawTable,
    validate_names,
)
from lecture03.picker.reader_options import ReaderOptions, match_names

RECORD_COLUMN = "(record)"  # in the official layout, it numbers the records
OFFICIAL_KEYS = ("extracted_answers", "answer_correct")  # lists in that layout alone
OFFICIAL_VERIFIER = re.compile(r"_(scores?|verdicts)(_v\d+)?$")
# Its other lists: per-step scores, the authors' output, texts, and the choices.
OFFICIAL_IGNORED = re.compile(r"_step|^weaver_|^(samples|options|choices)$")
EXPORT_ADVICE = (  # by default, pandas would round small scores to 0
    'export with to_json(FILE, orient="records", lines=True, double_precision=15)'
)
ONE_OBJECT_MESSAGE = (
    "it is one JSON object, and not a record for each row. For records nested in an "
    f"object, {RECIPE_ADVICE}. If pandas wrote it, {EXPORT_ADVICE}"
)


class Record(NamedTuple):
    line_number: int
    fields: dict[str, Any]


def read_json(lines: Iterator[str], is_array: bool, options: ReaderOptions) -> RawTable:
    table = RawTable()
    table.location_unit = "record" if is_array else "line"
    records = read_records(lines, is_array)
    first_record = next(records)
    records = chain([first_record], records)
    if (options.records or detect_layout(first_record, options)) == "problems":
        for problem, record in enumerate(records):
            add_problem(table, record, problem, options)
    else:
        for block in batched(records, BLOCK_SIZE, strict=False):
            if len(block) == 1 and not table.line_numbers:
                raise ValueError(ONE_OBJECT_MESSAGE)
            add_candidates(table, block)
    validate_names(table.columns)
    return table


def decode_json(text: str) -> object:
    """Return the value of `text`, or None if it is invalid. Numbers stay as text."""
    try:
        return DECODER.decode(text)
    except json.JSONDecodeError, RecursionError:
        return None


def read_records(lines: Iterator[str], is_array: bool) -> Iterator[Record]:
    if is_array:
        array = decode_json("".join(lines))
        if not isinstance(array, list) or set(map(type, array)) != {dict}:
            raise ValueError("it is not one whole JSON array: [{...}, {...}]")
        yield from map(Record, count(1), array)
        return
    for line_number, line in enumerate(lines, start=1):
        fields = decode_json(line)
        if isinstance(fields, dict):
            yield Record(line_number, fields)
        elif line.strip():
            if isinstance(decode_json(line + "".join(lines)), dict):  # on many lines
                raise ValueError(ONE_OBJECT_MESSAGE)
            raise ValueError(
                f"line {line_number} is not JSON Lines, which has one whole record on "
                "each line"
            )


def build_fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return `pairs` as a dict. By default, `json` would drop a repeated name."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        validate_names(name for name, _ in pairs)
    return fields


DECODER = json.JSONDecoder(
    object_pairs_hook=build_fields, parse_float=str, parse_int=str
)


def flatten_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """Flatten nested `fields`: {"scores": {"a": 1}} has the one field "scores.a"."""
    while dict in map(type, fields.values()):  # one level of nesting at a time
        pairs = []
        for name, value in fields.items():
            if isinstance(value, dict):
                pairs += [(f"{name}.{key}", value[key]) for key in value]
            else:
                pairs.append((name, value))
        fields = build_fields(pairs)
    return fields


def format_cell(value: object) -> str:
    if isinstance(value, list) and len(value) <= 1:  # a verdict comes as [1.0]
        value = value[0] if value else None
    return "" if value is None else str(value)


def is_official_column(name: str) -> bool:
    is_verifier = OFFICIAL_VERIFIER.search(name) and not OFFICIAL_IGNORED.search(name)
    return name in OFFICIAL_KEYS or bool(is_verifier)


def find_list_columns(fields: dict[str, Any], options: ReaderOptions) -> list[str]:
    """Return the `fields` that would be columns, if their record were a problem."""
    names = [name for name in fields if isinstance(fields[name], list)]
    queries = list(options.verifiers)
    for role in Role.CANDIDATE, Role.ANSWER, Role.CORRECT:
        queries.append(options.roles.get(role, ""))
    matches = match_names(queries, names)
    return [name for name in names if is_official_column(name) or name in matches]


def detect_layout(record: Record, options: ReaderOptions) -> str:
    """Return whether records like `record` are "problems" or "candidates".

    If ambiguous, they are candidates. Their lists then cause an error, so none is lost.
    """
    list_names = find_list_columns(record.fields, options)
    if not list_names or set(list_names) & set(OFFICIAL_KEYS):
        return "problems" if list_names else "candidates"
    for name, value in flatten_fields(record.fields).items():
        is_cell = isinstance(value, str | bool)  # the decoder keeps numbers as str
        is_number = is_cell and parse_number(str(value)) is not None
        is_label = find_role_names(Role.CORRECT, [name])
        if is_number and (is_label or not categorize_name(name)):
            return "candidates"
    return "problems"


def add_candidates(table: RawTable, records: Sequence[Record]) -> None:
    block: dict[str, list[str]] = {}
    for i, record in enumerate(records):
        for name, value in flatten_fields(record.fields).items():
            if name not in block:
                block[name] = [""] * len(records)
            block[name][i] = value if isinstance(value, str) else format_cell(value)
    table.add_rows([record.line_number for record in records], block)


def add_problem(
    table: RawTable, record: Record, problem: int, options: ReaderOptions
) -> None:
    location = f"{table.location_unit} {record.line_number}"
    list_names = find_list_columns(record.fields, options)
    if not list_names:
        raise ValueError(f"{location} has no <name>_scores or _verdicts list")
    candidate_count = statistics.mode(len(record.fields[name]) for name in list_names)
    role_names = match_names(options.roles.values(), record.fields)
    block = {}
    has_own_id = Role.PROBLEM in options.roles
    problem_cells = {} if has_own_id else {RECORD_COLUMN: str(problem)}
    for name, value in record.fields.items():
        is_scalar_score = name.endswith("_score")  # which may be one per problem
        if name in list_names:
            block[name] = [x if isinstance(x, str) else format_cell(x) for x in value]
        elif is_official_column(name) and value is not None and not is_scalar_score:
            raise ValueError(f"{location}: {name!r} must be a list, got {value!r:.40}")
        elif name in role_names:
            problem_cells[name] = format_cell(value)
        elif not table.ignored_keys.get(name):
            # A list may hold votes only if it has an entry for each candidate.
            values = flatten_fields({name: value}).values()
            may_vote = candidate_count in [len(x) for x in values if type(x) is list]
            table.ignored_keys[name] = may_vote and not OFFICIAL_IGNORED.search(name)

    for name, cells in block.items():
        if len(cells) != candidate_count:
            cause = f"{name!r} has {len(cells)}, and another {candidate_count}"
            raise ValueError(f"{location}: lists of unequal length: {cause}")
    for name, cell in problem_cells.items():
        block[name] = [cell] * candidate_count
    if candidate_count:
        table.add_rows([record.line_number] * candidate_count, block)
