"""From a table to its selections: which labels are used, and which are held out."""

import math
import random
from collections.abc import Sequence
from typing import NamedTuple

from lecture03.combined import LabelSource
from lecture03.common.algebra import DECIMALS
from lecture03.common.labels import index_labels
from lecture03.common.mean_rule import MeanRule
from lecture03.common.preparation import Panel, finalize_scores, prepare_panel
from lecture03.common.tables import Ids, Labels, positions
from lecture03.common.threshold import RateOptions
from lecture03.picker.methods import MethodOutput, run_method
from lecture03.picker.score_table import ScoreTable
from verifier_tools import flatten
from weaver_demo import pick

MIN_EVALUATION_FRACTION = 0.9  # a label column this full was meant for evaluation


class Selection(NamedTuple):
    """What is written for one row."""

    is_selected: bool
    margin: float


class ScoringResult(NamedTuple):
    panel: Panel
    method: str
    output: MethodOutput
    visible_labels: Labels  # those that override scores
    is_sample: bool  # whether they may also update the weights
    scores: list[float]  # the method's, after labels and missing values are applied
    held_out_indices: Sequence[int]  # the rows whose labels are only for evaluation
    selections: list[Selection]
    prior: float | None

    def get_mean_rule(self) -> MeanRule | None:
        """Return the rule that applied the user's threshold, if there is one."""
        model = self.output.combined_model
        return model.mean_rule if model else None


def group_rows(table: ScoreTable) -> list[list[int]]:
    """Return the rows of each problem of `table`; with none, each row by itself."""
    return positions(table.problems or range(len(table.candidates)))


def split_labels(
    table: ScoreTable, dev_count: int | None, labels_are: LabelSource | None
) -> tuple[Labels, Sequence[int]]:
    """Return the visible labels of `table`, and the indices of the held-out rows."""
    labelled_indices = list(index_labels(table.labels))
    row_count = len(table.candidates)
    is_nearly_full = len(labelled_indices) >= MIN_EVALUATION_FRACTION * row_count
    if dev_count is None:
        if is_nearly_full and not labels_are:
            return (), labelled_indices
        return table.labels, ()
    if labels_are == "corrections":
        raise ValueError("--dev draws a sample, so leave out --labels=corrections")
    groups = group_rows(table)
    if not is_nearly_full or not 0 < dev_count < len(groups):
        raise ValueError(
            f"--dev K needs labels on nine rows in ten, and 0 < K < {len(groups)}. Got "
            f"{len(labelled_indices)} labels on {row_count} rows, and K = {dev_count}"
        )
    dev_indices = set(flatten(random.Random(0).sample(groups, dev_count)))
    labels = [y if i in dev_indices else None for i, y in enumerate(table.labels)]
    return labels, [i for i in labelled_indices if i not in dev_indices]


def score_candidates(
    table: ScoreTable,
    method: str = "combined",
    dev_count: int | None = None,
    labels_are: LabelSource | None = None,
    prior: float | None = None,
) -> ScoringResult:
    """Score every row of `table` by `method`, and select the best."""
    labels, held_out_indices = split_labels(table, dev_count, labels_are)
    is_sample = dev_count is not None or labels_are == "sample"
    sample_labels = labels if is_sample else ()

    has_threshold = table.threshold is not None
    panel = prepare_panel(table.verifiers, table.problems, table.answers, has_threshold)
    rate_options = RateOptions(prior, table.threshold)
    output = run_method(method, panel, sample_labels, rate_options)
    scores = finalize_scores(output.scores, panel, labels)
    selections = select_rows(scores, table.problems, panel.answers)
    return ScoringResult(
        panel,
        method,
        output,
        labels,
        is_sample,
        scores,
        held_out_indices,
        selections,
        prior,
    )


def select_rows(scores: list[float], problems: Ids, answers: Ids) -> list[Selection]:
    """Return each row's Selection. The margin is over the best different answer."""
    if not problems:
        return [Selection(score > 0, abs(score)) for score in scores]

    selections = [Selection(False, 0)] * len(scores)
    for indices in positions(problems):
        best_index = pick(indices, [scores[i] for i in indices])
        other_indices = [i for i in indices if i != best_index]
        if answers:
            other_indices = [
                i for i in other_indices if answers[i] != answers[best_index]
            ]
        second_score = max((scores[i] for i in other_indices), default=-math.inf)
        margin = round(scores[best_index] - second_score, DECIMALS)
        unselected = Selection(False, margin)
        for i in indices:
            selections[i] = Selection(True, margin) if i == best_index else unselected
    return selections
