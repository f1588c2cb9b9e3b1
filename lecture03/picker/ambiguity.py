"""The error for an ambiguous table: how each column was read, and the options."""

import textwrap
from collections.abc import Sequence

from lecture03.picker.column_names import Role
from lecture03.picker.column_statistics import is_label_copy
from lecture03.picker.json_reader import RECORD_COLUMN
from lecture03.picker.raw_table import RECIPE_ADVICE
from lecture03.picker.reader_options import COLUMN_OPTIONS_HELP
from lecture03.picker.schema import AMBIGUOUS_ROLES, ColumnInfo, Schema
from lecture03.picker.score_table import ScoreTable
from lecture03.picker.selection import ScoringResult
from verifier_tools import format_table, wrap_text


class AmbiguousSchemaError(Exception):
    def __init__(self, columns: Sequence[ColumnInfo], has_lists: bool = False) -> None:
        rows = [["", "column", "first values", "read as"]]
        for name, role, reason, preview in columns:
            if role in AMBIGUOUS_ROLES:
                rows.append(["?", name, preview, reason])
            elif name != RECORD_COLUMN:
                rows.append(["", name, preview, f"{role}: {reason}".strip(": ")])
        paragraphs = [
            "each column with a ? is ambiguous.",
            format_table(rows, "llll"),
            "Check each line, and add the options that apply:",
            textwrap.indent(COLUMN_OPTIONS_HELP, "  "),
        ]
        if has_lists:
            paragraphs.append(wrap_text(f"If the lists are scores, {RECIPE_ADVICE}."))
        super().__init__("\n\n".join(paragraphs))


def check_schema(schema: Schema) -> None:
    """Raise AmbiguousSchemaError if `schema` has an ambiguous column."""
    if schema.get_names(*AMBIGUOUS_ROLES):
        has_lists = any(map(schema.parser.has_lists, schema.parser.table.columns))
        raise AmbiguousSchemaError(schema.columns, has_lists)


def check_label_copies(table: ScoreTable) -> None:
    """Raise AmbiguousSchemaError if a verifier of `table` just recodes its labels."""
    names = []
    for name, column in table.verifiers.items():
        if name not in table.reversed_names and is_label_copy(column, table.labels):
            names.append(name)
    if names:
        raise build_error(table, names, "it equals the labels")


def check_directions(table: ScoreTable, result: ScoringResult) -> None:
    """Raise AmbiguousSchemaError if a third of a wide `table` opposes the rest."""
    model = result.output.combined_model
    is_long = any(column.role is Role.VOTE for column in table.columns)
    if not model or model.training_label_count or is_long:
        return
    names = model.opposed_names
    if 3 * len(names) >= len(result.panel.names):
        raise build_error(table, names, "lower is better here, or in the others")


def build_error(table: ScoreTable, names: list[str], reason: str) -> Exception:
    """Return the error in which the verifiers `names` of `table` are ambiguous."""
    columns = {column.name: column for column in table.columns}
    for name in names:
        preview = columns[name].preview if name in columns else ""
        columns[name] = ColumnInfo(name, Role.AMBIGUOUS, reason, preview)
    return AmbiguousSchemaError(list(columns.values()))
