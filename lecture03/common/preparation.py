"""What happens to a table before any method scores it, and to the scores afterwards.

pick_answers.py and `fit_table` both call these, so that their scores are equal.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from lecture03.common.algebra import round_scores
from lecture03.common.columns import (
    Column,
    find_unscored_rows,
    is_constant,
    mark_one_sided,
)
from lecture03.common.labels import override_scores, propagate_labels
from lecture03.common.tables import Ids, Labels, is_constant_within, is_unique


class Panel(NamedTuple):
    """What a method may see of a table: its verifiers, and no label."""

    verifiers: Mapping[str, Column]  # all of them
    names: list[str]  # those that vary, which the methods fit
    columns: list[Column]  # for each of `names`
    problems: Ids = ()  # empty if none has two candidates: each row is then classified
    answers: Ids = ()  # empty if no problem has two that differ, as with a gold answer
    unanswered_indices: Collection[int] = ()
    has_threshold: bool = False  # whether the user gave one, in the file's units

    def find_unscored_rows(self) -> set[int]:
        if self.has_threshold:  # even a constant score is above it, or is not
            return find_unscored_rows(list(self.verifiers.values()))
        return find_unscored_rows(self.columns)


def prepare_panel(
    verifiers: Mapping[str, Column], problems: Ids, answers: Ids, has_threshold: bool
) -> Panel:
    """Leave out whichever of `verifiers`, `problems` and `answers` tell nothing."""
    names = [name for name in verifiers if is_varying(verifiers[name])]
    columns = mark_one_sided([verifiers[name] for name in names])
    if all(is_constant(c) and c.implied_vote is None for c in columns):
        raise ValueError(f"no verifier's scores vary: {', '.join(verifiers):.200}")
    if is_unique(problems):
        problems = answers = ()
    return Panel(
        verifiers,
        names,
        columns,
        problems,
        answers if has_different_answers(problems, answers) else (),
        find_unanswered_rows(answers),
        has_threshold,
    )


def is_varying(column: Column) -> bool:
    """Return whether `column` distinguishes any rows, if only by abstaining."""
    has_abstentions = 0 < len(column.scores) < column.row_count
    return has_abstentions or not is_constant(column)


def has_different_answers(problems: Ids, answers: Ids) -> bool:
    """Return whether one of `problems` has two `answers` that differ."""
    indices = [i for i, answer in enumerate(answers) if answer is not None]
    given_answers = [answers[i] for i in indices]
    return not is_constant_within(given_answers, [problems[i] for i in indices])


def find_unanswered_rows(answers: Ids) -> list[int]:
    return [i for i, answer in enumerate(answers) if answer is None]


def finalize_scores(
    scores: Sequence[float], panel: Panel, labels: Labels = ()
) -> list[float]:
    """Rank the incomplete candidates last, and let `labels` override the `scores`."""
    unscored_indices = panel.find_unscored_rows()
    if panel.problems:
        scores = rank_last(scores, unscored_indices)
        scores = rank_last(scores, panel.unanswered_indices)  # even below those
    else:
        scores = reject_rows(scores, unscored_indices)
    if not panel.has_threshold:  # the file's units may be too small to round
        scores = round_scores(scores)
    labels = propagate_labels(labels, panel.problems, panel.answers)
    return override_scores(scores, labels)


def reject_rows(scores: Sequence[float], indices: Collection[int]) -> list[float]:
    """Lower the `scores` at `indices` to below 0, and to below all the others.

    >>> reject_rows([3, 2, 1], indices=[0])
    [-1, 2, 1]
    """
    new_scores = list(scores)
    lowest_score = min(min(scores), 0) - 1
    for i in indices:
        new_scores[i] = lowest_score
    return new_scores


def rank_last(scores: Sequence[float], indices: Collection[int]) -> list[float]:
    """Lower the `scores` at `indices` to below all the others, keeping their order.

    >>> rank_last([3, 2, 1], indices=[0, 1])
    [0, -1, 1]
    """
    new_scores = list(scores)
    penalty = max(scores) - min(scores) + 1
    for i in indices:
        new_scores[i] -= penalty
    return new_scores
