"""The error for an ambiguous table: each column's reading, and the options to add.

It never guesses. Every option has a placeholder, and a list of what could fill it.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from lecture03.picker.column_names import Category, Role, categorize_name
from lecture03.picker.column_statistics import is_label_copy
from lecture03.picker.json_reader import RECORD_COLUMN
from lecture03.picker.reader_options import quote_argument, quote_name
from lecture03.picker.roles import MAX_LONG_SCORE_COLUMNS
from lecture03.picker.schema import AMBIGUOUS_ROLES, ColumnInfo, Schema
from lecture03.picker.score_table import ScoreTable
from lecture03.picker.selection import ScoringResult
from verifier_tools import format_table, wrap_text

WORD_OPTIONS = ("--yes", "--no", "--missing")
UNSUPPORTED_MESSAGE = (
    "No option reads this table as it is. It needs a row for each candidate, a column "
    "for each verifier that holds only its vote or score, and a distinct id for each "
    "problem. If a column with a ? has no part in that, name it in --skip."
)

type Choices = Mapping[str, Sequence[str]]  # for each option, its possible values


class AmbiguousSchemaError(Exception):
    def __init__(self, columns: Sequence[ColumnInfo], choices: Choices) -> None:
        rows = [["", "column", "first values", "read as"]]
        for name, role, reason, preview in columns:
            if role in AMBIGUOUS_ROLES:
                rows.append(["?", name, preview, reason])
            elif name != RECORD_COLUMN:
                rows.append(["", name, preview, f"{role}: {reason}".strip(": ")])
        lines = ["each column with a ? is ambiguous.\n", format_table(rows, "llll"), ""]
        self.options = []  # to append to the user's command
        for option, values in choices.items():
            is_word = option in WORD_OPTIONS
            separator = " " if option == "--verifiers" else "="  # which takes a list
            self.options.append(option + separator + ("WORD" if is_word else "COLUMN"))
            quote = quote_argument if is_word else quote_name
            texts = ", ".join(map(quote, dict.fromkeys(values)))
            lines.append(wrap_text(f"{option} may be: {texts}", indent="  "))
        if not choices:
            lines.append(wrap_text(UNSUPPORTED_MESSAGE))
        super().__init__("\n".join(lines))


def check_schema(schema: Schema) -> None:
    """Raise AmbiguousSchemaError if `schema` has an ambiguous column."""
    if schema.get_names(Role.UNSUPPORTED, Role.AMBIGUOUS_TOPIC):
        raise AmbiguousSchemaError(schema.columns, choices={})
    if schema.get_names(*AMBIGUOUS_ROLES):
        raise AmbiguousSchemaError(schema.columns, list_choices(schema))


def list_choices(schema: Schema) -> Choices:
    """Return each option that could resolve `schema`, with the values that fit it."""
    parser = schema.parser
    names = schema.get_names(*AMBIGUOUS_ROLES)
    id_names = list(filter(schema.may_be_id, names))
    score_names = list(filter(parser.may_hold_votes, names))
    voting_names = schema.get_names(Role.VERIFIER) + score_names

    choices: dict[str, list[str]] = defaultdict(list)
    finer_names = schema.get_names(Role.AMBIGUOUS_ID)
    choices["--problem"] = finer_names if schema.is_grouped else id_names
    choices["--candidate"] = [] if schema.get_names(Role.CANDIDATE) else id_names
    choices["--answer"] = [n for n in names if categorize_name(n) is Category.LABEL]
    if schema.is_long:
        choices["--vote"] = score_names
    elif id_names and len(set(voting_names) - set(id_names)) <= MAX_LONG_SCORE_COLUMNS:
        choices["--voter"] = id_names
        choices["--vote"] = voting_names + schema.get_names(Role.CORRECT)
    for name in score_names:
        values = parser.get_distinct_values(name)
        if values == {0, 1} and Role.CORRECT not in schema.roles:
            choices["--correct"].append(name)
        elif values and categorize_name(name) in (None, Category.RANK):
            choices["--reverse"].append(name)
        words = parser.list_verdict_words(name)
        for option in WORD_OPTIONS[: max(len(words), 2)]:  # --missing needs a third
            choices[option] += words
    choices["--skip"] = names
    if score_names and not schema.is_long and not schema.options.verifiers:
        choices["--verifiers"] = voting_names
    for role in schema.options.roles:
        choices[f"--{role}"] = []  # it is given already
    return {option: values for option, values in choices.items() if values}


def check_label_copies(table: ScoreTable) -> None:
    """Raise AmbiguousSchemaError if a verifier of `table` just recodes its labels."""
    names = []
    for name, column in table.verifiers.items():
        if name not in table.reversed_names and is_label_copy(column, table.labels):
            names.append(name)
    if names:
        columns = mark_ambiguous(table, names, "it equals the labels")
        choices = {"--skip": names, "--verifiers": list(table.verifiers)}
        raise AmbiguousSchemaError(columns, choices)


def check_directions(table: ScoreTable, result: ScoringResult) -> None:
    """Raise AmbiguousSchemaError if a third of a wide `table` opposes the rest."""
    model = result.output.combined_model
    is_long = any(column.role is Role.VOTE for column in table.columns)
    if not model or model.training_label_count or is_long:
        return
    names = [result.panel.names[j] for j in model.opposed_indices]
    if 3 * len(names) >= len(result.panel.names):
        columns = mark_ambiguous(table, names, "lower is better here, or in the others")
        choices = dict.fromkeys(["--reverse", "--verifiers"], list(table.verifiers))
        raise AmbiguousSchemaError(columns, choices)


def mark_ambiguous(
    table: ScoreTable, names: list[str], reason: str
) -> list[ColumnInfo]:
    """Return the columns of `table`, with `names` ambiguous. Those may be voters."""
    columns = {column.name: column for column in table.columns}
    for name in names:
        preview = columns[name].preview if name in columns else ""
        columns[name] = ColumnInfo(name, Role.AMBIGUOUS, reason, preview)
    return list(columns.values())
