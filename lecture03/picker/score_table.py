"""Build the table of scores from the parsed cells and the schema."""

import math
import re
import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from lecture03.common.columns import Column, build_column
from lecture03.common.tables import Labels, is_unique, positions
from lecture03.picker.column_names import Category, Role, categorize_name
from lecture03.picker.column_statistics import is_summary
from lecture03.picker.raw_table import validate_size
from lecture03.picker.reader_options import ReaderOptions, match_names
from lecture03.picker.schema import ColumnInfo, Schema

MAX_VERIFIERS = 300
SUMMARY_TITLE = re.compile(r"(grand )?totals?|sum|mean|average", re.IGNORECASE)
MAX_SUMMARY_ROWS = 3  # as in a total, a mean and a standard deviation


class ScoreTable(NamedTuple):
    """A file's contents, with an entry per candidate. What it lacks is empty here."""

    verifiers: dict[str, Column]  # higher is better
    problems: Sequence[str]
    candidates: Sequence[str]  # never empty: numbered if the file has no ids
    answers: Sequence[str | None]
    labels: Labels
    columns: Sequence[ColumnInfo] = ()  # how the file was read
    reversed_names: Sequence[str] = ()  # by --reverse
    unmatched_codes: Sequence[str] = ()  # of --missing
    threshold: float | None = None  # --threshold, in the file's units


def list_voters(schema: Schema) -> list[str]:
    """Return every voter, if `schema` is of the long layout."""
    if not schema.is_long:
        return []
    voters = schema.parser.get_ids(schema.roles[Role.VOTER])
    return list(dict.fromkeys(voters))


def validate_options(schema: Schema) -> None:
    """Raise ValueError for an option that matches nothing: it is probably mistyped."""
    options = schema.options
    verifier_names = list_voters(schema) or schema.get_names(Role.VERIFIER)
    for query in options.skip:
        if not match_names([query], verifier_names + schema.skipped_names):
            raise ValueError(f"--skip: there is no column {query!r}")
    for query in options.verifiers:
        if not match_names([query], verifier_names + schema.skipped_names):
            for name in match_names([query], schema.parser.table.columns):
                schema.parser.get_scores(name)  # its error says why it cannot vote
            raise ValueError(
                f"--verifiers: no column of votes or scores matches {query!r}"
            )
    for query in options.reverse:
        if not match_names([query], verifier_names + schema.get_names(Role.VOTE)):
            raise ValueError(f"--reverse: there is no verifier {query!r}")


def validate_last_rows(schema: Schema) -> None:
    """Raise ValueError if one of the last rows summarizes the rows above it."""
    parser, table = schema.parser, schema.parser.table
    row_count = len(table.line_numbers)
    names = [name for name in table.columns if categorize_name(name) is not Category.ID]
    for i in range(max(row_count - MAX_SUMMARY_ROWS, 2), row_count):
        if schema.is_grouped and schema.problems.count(schema.problems[i]) > 1:
            continue
        titles = table.get_cells(next(iter(table.columns)))
        is_titled = SUMMARY_TITLE.fullmatch(titles[i]) and titles.count(titles[i]) == 1
        columns = [parser.get_column(name).values for name in names]
        columns = [values for values in columns if values and not math.isnan(values[i])]
        is_match = all(is_summary(values[i], values[:i]) for values in columns)
        # Against a match by chance: it takes a new value, and two columns or a new id.
        is_match = is_match and any(values.count(values[i]) == 1 for values in columns)
        is_match = is_match and (schema.is_grouped or len(columns) > 1)
        if is_match or is_titled:
            raise ValueError(
                f"{table.format_location(i)} looks like a summary row. Delete it"
            )


def build_table(schema: Schema) -> ScoreTable:
    parser, roles = schema.parser, schema.roles
    score_names = schema.get_names(Role.VERIFIER, Role.VOTE)
    candidate_name, answer_name = roles.get(Role.CANDIDATE), roles.get(Role.ANSWER)
    table = ScoreTable(
        {name: build_column(parser.get_scores(name)) for name in score_names},
        problems=schema.problems if Role.PROBLEM in roles else [],
        candidates=[] if candidate_name is None else parser.get_ids(candidate_name),
        answers=[] if answer_name is None else parser.parse_answers(answer_name),
        labels=read_labels(schema) if Role.CORRECT in roles else [],
    )
    text = schema.options.threshold
    if text is not None:
        table = table._replace(threshold=parser.parse_threshold(text, score_names))
    columns = list(schema.columns)
    table = apply_reverse(table, schema.options)  # if long, that is the vote
    if schema.is_long:
        table = apply_reverse(pivot_votes(table, schema), schema.options)  # any voters
        for voter in list_voters(schema):
            if voter not in table.verifiers:
                columns.append(ColumnInfo(voter, Role.SKIPPED, "by an option"))
    validate_verifier_count(len(table.verifiers))

    if not schema.has_problems:  # then each row is classified, under its own id
        ids = table.candidates
        if table.problems and not (ids and is_unique(ids)):
            ids = table.problems
        table = table._replace(problems=[], candidates=ids)
    if not table.candidates:
        row_count = next(iter(table.verifiers.values())).row_count
        ids = number_rows(table.problems or [""] * row_count)
        table = table._replace(candidates=ids)
    codes = [code for code in parser.missing_codes if code not in parser.matched_codes]
    return table._replace(columns=columns, unmatched_codes=codes)


def apply_reverse(table: ScoreTable, options: ReaderOptions) -> ScoreTable:
    """Invert the verifiers of `table` that --reverse names."""
    names = list(dict.fromkeys(match_names(options.reverse, table.verifiers)))
    verifiers = dict(table.verifiers)
    for name in names:
        verifiers[name] = reverse_column(verifiers[name])
    reversed_names = [*table.reversed_names, *names]
    return table._replace(verifiers=verifiers, reversed_names=reversed_names)


def reverse_column(column: Column) -> Column:
    if column.reversal_offset is not None:  # --reverse names the vote, and this voter
        file_scores = array("d", map(column.convert_units, column.scores))
        return column._replace(scores=file_scores, reversal_offset=None)
    # Votes and probabilities stay in [0, 1], so that a one-sided 0 becomes a 1.
    offset = 1 if all(0 <= score <= 1 for score in column.scores) else 0
    scores = array("d", [offset - score for score in column.scores])
    return column._replace(scores=scores, reversal_offset=offset)


def read_labels(schema: Schema) -> Labels:
    """Return each row's label. In the long layout, some rows may omit it."""
    name = schema.roles[Role.CORRECT]
    values = schema.parser.get_scores(name)
    item_labels: dict[object, float] = {}
    for i, value in enumerate(values):
        if math.isnan(value):
            continue
        item = schema.item_ids[i]
        has_conflict = schema.is_long and item_labels.setdefault(item, value) != value
        if value not in (0, 1) or has_conflict:
            cause = "is invalid. Each candidate has one label, 0 or 1. If this column "
            cause += "is not the label, use --skip"
            raise ValueError(schema.parser.build_error(name, i, cause).error)
    if schema.is_long:
        values = [item_labels.get(item, math.nan) for item in schema.item_ids]
    return [None if math.isnan(value) else value == 1 for value in values]


def pivot_votes(long_table: ScoreTable, schema: Schema) -> ScoreTable:
    """Convert `long_table`, with a row per vote, to a verifier for each voter."""
    vote_name = schema.roles[Role.VOTE]
    if not (long_table.problems or long_table.candidates or long_table.answers):
        raise ValueError(f"which item is each {vote_name!r} for? Add --problem")
    all_voters = list_voters(schema)
    selected_voters = set(match_names(schema.options.verifiers or ["*"], all_voters))
    selected_voters -= set(match_names(schema.options.skip, all_voters))
    validate_verifier_count(len(selected_voters))
    item_rows = positions(schema.item_ids)
    validate_size(len(item_rows), len(selected_voters))

    vote_column = long_table.verifiers[vote_name]
    votes = vote_column.to_dense()
    voters = schema.parser.get_ids(schema.roles[Role.VOTER])
    votes_by_voter: dict[str, dict[int, float]] = defaultdict(dict)
    for item_index, row_indices in enumerate(item_rows):
        for i in row_indices:
            voter, vote = voters[i], votes[i]
            if vote is None or voter not in selected_voters:
                continue
            if votes_by_voter[voter].setdefault(item_index, vote) != vote:
                raise ValueError(describe_second_vote(schema, i, voter))
    columns = {}
    for voter in sorted(selected_voters, key=all_voters.index):
        indices = list(votes_by_voter[voter])
        scores = list(votes_by_voter[voter].values())
        columns[voter] = vote_column._replace(
            scores=scores, indices=indices, row_count=len(item_rows)
        )

    def get_item_values[T](values: Sequence[T]) -> list[T]:
        return [values[row_indices[0]] for row_indices in item_rows] if values else []

    return long_table._replace(
        verifiers=columns,
        problems=get_item_values(long_table.problems),
        candidates=get_item_values(long_table.candidates),
        answers=get_item_values(long_table.answers),
        labels=get_item_values(long_table.labels),
    )


def describe_second_vote(schema: Schema, row_index: int, voter: str) -> str:
    message = (
        f"{schema.parser.table.format_location(row_index)}: {voter!r} has voted on "
        "this item before. If two judges have that name, rename one. If these are "
        "repeated trials, keep one of them, or their mean"
    )
    if Role.CANDIDATE in schema.roles:
        return message
    return f"{message}. If they are different candidates, add --candidate"


def validate_verifier_count(count: int) -> None:
    if count == 0:
        raise ValueError("no column has votes or scores. Name them with --verifiers")
    if count > MAX_VERIFIERS:
        raise ValueError(f"{count} verifiers are over the limit of {MAX_VERIFIERS}")


def number_rows(problems: Sequence[str]) -> list[str]:
    """Return ids that count the rows of each of `problems` from 0."""
    row_counts = Counter[str]()
    ids = []
    for problem in problems:
        ids.append(sys.intern(str(row_counts[problem])))  # equal ids share memory
        row_counts[problem] += 1
    return ids
