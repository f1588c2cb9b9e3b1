"""The report's metrics: the verifiers' correlations and, given labels, accuracies."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from lecture03.common.algebra import DECIMALS
from lecture03.common.baselines import count_equal_answers
from lecture03.common.columns import fill_one_sided
from lecture03.common.grading import evaluate_scores
from lecture03.common.labels import index_labels
from lecture03.common.pair_counts import (
    ABSTENTION_CODE,
    VoteMasks,
    measure_pair,
    pack_column,
)
from lecture03.common.preparation import finalize_scores
from lecture03.common.scales import binarize_at_median
from lecture03.picker.baseline_scores import (
    score_alone,
    score_baseline,
)
from lecture03.picker.score_table import ScoreTable
from lecture03.picker.selection import ScoringResult, group_rows
from verifier_tools import Z_95, flatten, mean

PAIR_COUNT = 3  # enough to show a group of three
MIN_OVERLAP = 30  # on fewer rows than this, a correlation is mostly noise
MIN_EXPECTED_ERRORS = 5  # and so is a ratio to fewer joint errors than this


class VerifierMetrics(NamedTuple):
    """One verifier, against the labels. A value is None if they do not define it."""

    tpr: float | None
    fpr: float | None
    accuracy: float | None  # with no other verifier


class PairMetrics(NamedTuple):
    """Two verifiers, on the rows where both voted."""

    first_name: str
    second_name: str
    row_count: int
    correlation: float
    joint_error_ratio: float | None = None  # demo 3's, on the rows labelled incorrect


class Metrics(NamedTuple):
    verifiers: dict[str, VerifierMetrics]  # empty with no labels
    pairs: list[PairMetrics]
    accuracies: dict[str, list[float]]  # by method and item; the method used is first
    is_at_chance: bool  # whether it does no better than chance on the visible labels
    missing_fractions: dict[str, float]  # of the rows, for each verifier
    above_fractions: dict[str, float]  # of each verifier's scores, with a threshold


def compute_metrics(table: ScoreTable, result: ScoringResult) -> Metrics:
    label_masks = pack_column(table.labels or [None])  # as if they were votes
    correct_mask = label_masks.accepted_mask
    incorrect_mask = label_masks.voted_mask & ~correct_mask
    indices = find_evaluation_rows(table, result)
    rule = result.get_mean_rule()

    masks, verifiers = {}, {}
    for name, column in zip(result.panel.names, result.panel.columns, strict=True):
        column = fill_one_sided(column)
        if rule:
            votes = rule.binarize_column(name, column, ABSTENTION_CODE)
        else:
            votes = binarize_at_median(column, ABSTENTION_CODE)
        masks[name] = pack_column(votes)
        if label_masks.voted_count:
            accuracies = evaluate_rows(score_alone(name, result), table, indices)
            verifiers[name] = VerifierMetrics(
                tpr=compute_positive_rate(masks[name].select_rows(correct_mask)),
                fpr=compute_positive_rate(masks[name].select_rows(incorrect_mask)),
                accuracy=mean(accuracies) if accuracies else None,
            )
    pairs = find_correlated_pairs(masks, incorrect_mask)
    method_accuracies = compare_methods(table, result, verifiers)
    return Metrics(
        verifiers,
        pairs,
        method_accuracies,
        is_at_chance(table, result),
        compute_missing_fractions(table),
        compute_above_fractions(result),
    )


def compute_missing_fractions(table: ScoreTable) -> dict[str, float]:
    fractions = {}
    for name, column in table.verifiers.items():
        fractions[name] = 1 - len(column.scores) / column.row_count
    return fractions


def compute_above_fractions(result: ScoringResult) -> dict[str, float]:
    """Return the fraction of each verifier's scores that pass any user's threshold."""
    rule = result.get_mean_rule()
    fractions = {}
    for name, column in result.panel.verifiers.items():
        if rule and column.scores:
            votes = rule.binarize_column(name, column)
            fractions[name] = votes.count(1) / len(column.scores)
    return fractions


def find_evaluation_rows(table: ScoreTable, result: ScoringResult) -> Sequence[int]:
    """Return the labelled rows; with few labels, only the fully labelled problems'."""
    labels = index_labels(table.labels)
    if result.held_out_indices or not labels:
        return list(labels)
    return flatten(rows for rows in group_rows(table) if all(i in labels for i in rows))


def is_at_chance(table: ScoreTable, result: ScoringResult) -> bool:
    """Return whether the method is no better than random on the visible labels."""
    indices = list(index_labels(result.visible_labels))
    if not indices:
        return False
    scores = finalize_scores(result.output.scores, result.panel)  # with no override
    accuracies = evaluate_rows(scores, table, indices)
    # By chance, every row ties. A threshold would reject those ties.
    chance_table = table._replace(threshold=None)
    chance_accuracies = evaluate_rows([0] * len(scores), chance_table, indices)
    has_both_classes = any(0 < accuracy < 1 for accuracy in chance_accuracies)
    gain = round(sum(accuracies) - sum(chance_accuracies), DECIMALS)
    return has_both_classes and gain <= 0


def compute_positive_rate(masks: VoteMasks) -> float | None:
    return masks.accepted_count / masks.voted_count if masks.voted_count else None


def find_correlated_pairs(
    masks: Mapping[str, VoteMasks], incorrect_mask: int
) -> list[PairMetrics]:
    """Return the pairs of verifiers in `masks` whose votes correlate most."""
    pairs = []
    for first, second in combinations(masks, 2):
        overlap_mask = masks[first].voted_mask & masks[second].voted_mask
        if overlap_mask.bit_count() >= MIN_OVERLAP:
            rates = measure_pair(masks[first], masks[second])
            correlation = rates.compute_correlation()
            pairs.append(PairMetrics(first, second, rates.row_count, correlation))

    def compute_lower_bound(pair: PairMetrics) -> float:
        """Rank by this, so that noise on few rows does not put `pair` first."""
        return abs(pair.correlation) - Z_95 / math.sqrt(pair.row_count)

    top_pairs = []
    for pair in sorted(pairs, key=compute_lower_bound, reverse=True)[:PAIR_COUNT]:
        first_errors = masks[pair.first_name].select_rows(incorrect_mask)
        rates = measure_pair(first_errors, masks[pair.second_name])
        independent_rate = rates.first_rate * rates.second_rate
        if independent_rate * rates.row_count >= MIN_EXPECTED_ERRORS:
            pair = pair._replace(joint_error_ratio=rates.joint_rate / independent_rate)
        top_pairs.append(pair)
    return top_pairs


def evaluate_rows(
    scores: Sequence[float], table: ScoreTable, indices: Sequence[int]
) -> list[float]:
    """Return the per-item accuracy of `scores`, on the labelled rows at `indices`."""
    labels = [bool(table.labels[i]) for i in indices]
    problems = [table.problems[i] for i in indices] if table.problems else []
    row_scores = [scores[i] for i in indices]
    if table.threshold is not None:  # a tie is not above it, so it is a rejection
        row_scores = [1 if score > 0 else -1 for score in row_scores]
    return evaluate_scores(row_scores, labels, problems)


def compare_methods(
    table: ScoreTable, result: ScoringResult, verifiers: Mapping[str, VerifierMetrics]
) -> dict[str, list[float]]:
    """Return the per-item accuracy of the method used, and of the baselines."""
    indices, panel = result.held_out_indices, result.panel
    if not indices:
        return {}
    scores: dict[str, Sequence[float]] = {f"{result.method} (used)": result.scores}
    for method in ("count", "mean"):
        if method != result.method:
            scores[method] = score_baseline(method, result)
    if panel.answers:
        scores["majority vote"] = count_equal_answers(panel.problems, panel.answers)
    best_name = max(verifiers, key=lambda name: verifiers[name].accuracy or 0)
    scores[f"best alone: {best_name}"] = score_alone(best_name, result)
    scores["oracle"] = [1 if label else -1 for label in table.labels]
    return {name: evaluate_rows(scores[name], table, indices) for name in scores}
