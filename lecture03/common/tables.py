"""The structure of a table: its rows, its problems, and their equal answers.

A table has one row per candidate and one column per verifier. None is a missing value.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

type Scores = Sequence[float | None]  # one row, or one column
type Ids = Sequence[Hashable]  # each row's problem, or each row's answer
type Labels = Sequence[bool | None]  # whether each row is correct; None if unknown
type Groups = Sequence[Sequence[int]]  # row indices, such as those of each problem


def transpose[T](rows: Iterable[Sequence[T]]) -> list[tuple[T, ...]]:
    """Convert `rows` to columns, or columns to rows."""
    return list(zip(*rows, strict=True))


def drop_missing(scores: Scores) -> list[float]:
    return [score for score in scores if score is not None]


def positions(keys: Iterable[Hashable]) -> list[list[int]]:
    """Group the indices of `keys` by key, such as the rows of each problem.

    >>> positions("abab")
    [[0, 2], [1, 3]]
    """
    indices_by_key = defaultdict(list)
    for i, key in enumerate(keys):
        indices_by_key[key].append(i)
    return list(indices_by_key.values())


def group_equal_answers(problems: Ids, answers: Ids) -> list[list[int]]:
    """Return the row indices of each distinct answer. None equals no other answer.

    >>> group_equal_answers("pppqpp", [7, 9, 7, 7, None, None])
    [[0, 2], [1], [3], [4], [5]]
    """
    answers = answers or [None] * len(problems)

    def get_key(i: int) -> Hashable:
        return i if answers[i] is None else (problems[i], answers[i])

    return positions(map(get_key, range(len(problems))))


def is_constant_within(values: Iterable[Hashable], keys: Ids) -> bool:
    """Return whether rows with equal `keys` always have equal `values`."""
    first_values: dict[Hashable, Hashable] = {}
    pairs = zip(keys, values, strict=True)
    return all(first_values.setdefault(key, value) == value for key, value in pairs)


def is_unique(values: Ids, min_fraction: float = 1) -> bool:
    """Return whether at least `min_fraction` of `values` are distinct."""
    return len(set(values)) >= min_fraction * len(values)
