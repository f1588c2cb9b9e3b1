"""A verifier's column in sparse form, and what its missing values mean.

In a crowd nearly every cell is missing. Storing only the scores that are present lets
each transformation of a column take time in proportion to its votes.
"""

import math
from array import array
from collections.abc import Collection, Sequence
from typing import NamedTuple

from lecture03.common.tables import Scores, transpose
from verifier_tools import Vote

MIN_ONE_SIDED_VOTES = 10  # fewer votes than this may all be equal by chance
SAMPLE_SIZE = 100  # scores that are usually enough to show a third value


class Column(NamedTuple):
    scores: Sequence[float]  # those that are present
    indices: Sequence[int]  # the row of each, in ascending order
    row_count: int
    implied_vote: Vote = None  # what a missing value means; see `mark_one_sided`
    reversal_offset: int | None = None  # if reversed, a score is this minus the file's

    def convert_units(self, value: float) -> float:
        """Convert `value` from the file's units to those of `scores`, or back."""
        return value if self.reversal_offset is None else self.reversal_offset - value

    def expand[T](self, values: Sequence[T], fill_value: T) -> Sequence[T]:
        """Put `values`, one per score, in their rows, and `fill_value` in the rest.

        >>> Column([0.2, 0.9], indices=[0, 2], row_count=4).expand([0, 1], None)
        [0, None, 1, None]
        """
        if len(self.indices) == self.row_count:
            return values
        expanded_values = [fill_value] * self.row_count
        for i, value in zip(self.indices, values, strict=True):
            expanded_values[i] = value
        return expanded_values

    def to_dense(self) -> Scores:
        """Return a score for every row, with None where it is missing."""
        return self.expand(self.scores, None)

    def has_only(self, *values: float) -> bool:
        return all(score in values for score in self.scores)

    def drop_missing(self) -> Column:
        """Return the column with only the rows that have a score."""
        count = len(self.scores)
        return self._replace(indices=range(count), row_count=count)

    def fill_missing(self, fill_value: float | None) -> Column:
        """Return the column with any `fill_value` in place of each missing score."""
        if fill_value is None:
            return self
        scores = self.expand(self.scores, fill_value)
        return self._replace(scores=scores, indices=range(self.row_count))


def build_column(values: Sequence[float]) -> Column:
    """Convert `values`, one per row with NaN where it is missing, to a Column."""
    if not math.isnan(sum(values)):  # a fast test that none is missing
        return Column(values, range(len(values)), len(values))
    indices = array("i", [i for i, x in enumerate(values) if not math.isnan(x)])
    return Column(array("d", [values[i] for i in indices]), indices, len(values))


def build_columns(rows: Sequence[Scores]) -> list[Column]:
    """Convert `rows`, with None where a score is missing, to Columns."""
    columns = []
    for scores in transpose(rows):
        columns.append(build_column([math.nan if x is None else x for x in scores]))
    return columns


def is_vote_column(column: Column) -> bool:
    """Return whether `column` holds votes, and not scores.

    Votes have two values, such as 0 and 1, -1 and 1, or 1 and 2. The smaller is 0 or 1,
    apart from its sign. So ratings that all happen to be 4 or 5 are still scores.
    """
    if len(set(column.scores[:SAMPLE_SIZE])) > 2:  # a fast test for most scores
        return False
    values = set(column.scores)
    return len(values) <= 2 and min(map(abs, values), default=0) in (0, 1)


def has_scores(columns: Collection[Column]) -> bool:
    return not all(map(is_vote_column, columns))


def is_constant(column: Column) -> bool:
    return all(score == column.scores[0] for score in column.scores)


def mark_one_sided(columns: Sequence[Column]) -> list[Column]:
    """Return `columns`, with an `implied_vote` for each that is one-sided.

    A *one-sided* verifier only ever accepts, or only ever rejects. Its abstention
    implies the opposite vote. A rater who only gives 6 is not one: 6 is no vote.

    >>> columns = mark_one_sided(build_columns([[1, 0, 1], [None, None, 0]]))
    >>> [column.implied_vote for column in columns]
    [0, 1, None]
    """
    # Beside scores, a few ratings of 1 may only look like votes.
    min_count = MIN_ONE_SIDED_VOTES if has_scores(columns) else 1
    marked_columns = []
    for column in columns:
        has_one_vote = is_constant(column) and is_vote_column(column)
        if has_one_vote and len(column.scores) >= min_count:
            column = column._replace(implied_vote=0 if column.scores[0] > 0 else 1)
        marked_columns.append(column)
    return marked_columns


def fill_one_sided(column: Column) -> Column:
    """Replace a one-sided verifier's abstentions in `column` by the opposite vote."""
    if len(column.scores) < MIN_ONE_SIDED_VOTES:
        return column
    return column.fill_missing(column.implied_vote)


def find_unscored_rows(columns: Sequence[Column]) -> set[int]:
    """Return the rows that have no score in any of `columns`.

    If every verifier is one-sided, a row with no score still has all their implied
    votes, and does not count.
    """
    has_full_column = any(len(c.indices) == c.row_count for c in columns)
    if has_full_column or all(c.implied_vote is not None for c in columns):
        return set()
    indices = set(range(columns[0].row_count))
    for column in columns:
        indices.difference_update(column.indices)
    return indices
