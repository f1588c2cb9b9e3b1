"""The user's threshold: accept a row if its weighted mean score is above it.

The mean is over the scores that are present, in the file's units, and every weight is
positive. So a row is accepted if all its scores are above the threshold, and rejected
if none is. A vote has no units, so beside scores it counts as a typical score on its
side of the threshold.
"""

from bisect import bisect_left
from collections.abc import Collection, Mapping
from statistics import median_low
from typing import NamedTuple

from lecture03.common.columns import MIN_ONE_SIDED_VOTES, Column
from verifier_tools import Row, Vote

MIN_WEIGHT = 1e-9  # almost 0: such a verifier decides only rows that no other scored
FLOAT32_EPSILON = 2**-23  # as a float32, 0.8 is 0.80000001, which must not exceed 0.8
SIGNIFICANT_DIGITS = 9  # of a result: any more are rounding error
SCALE_MAXIMA = (1, 10)  # of probabilities, and of ratings; percentages go higher
MIN_SCALE_RATIO = 1.5  # closer maxima, such as 0.99 and 1.01, are on one scale

type Verifiers = Mapping[str, Column]


class MeanRule(NamedTuple):
    threshold: float
    weights: Mapping[str, float]  # per score, for each verifier by its name
    vote_names: Collection[str]  # the verifiers that give votes, beside scores
    vote_margin: float  # the median distance of the scores from the threshold

    def compute_margins(self, name: str, column: Column) -> Column:
        """Return how far each score of the verifier `name` is above the threshold."""
        threshold = column.convert_units(self.threshold)
        is_voter = name in self.vote_names
        margins = []
        for score in column.scores:
            if is_voter and score in (-1, 0, 1):
                margins.append(self.vote_margin if score == 1 else -self.vote_margin)
            else:
                margins.append(score - threshold)
        return column._replace(scores=margins)

    def is_tie(self, margin: float, mean_distance: float) -> bool:
        """Return whether `margin` is only the rounding error of float32 scores.

        That error grows with the threshold, and with their `mean_distance` from it.
        """
        tolerance = FLOAT32_EPSILON * abs(self.threshold)
        tolerance += FLOAT32_EPSILON * mean_distance  # scaled first, against overflow
        return abs(margin) <= tolerance

    def binarize_column(
        self, name: str, column: Column, abstention: Vote = None
    ) -> Row:
        """Return the votes of the verifier `name`: 1 is above the threshold."""
        votes = []
        for margin in self.compute_margins(name, column).scores:
            is_accepted = margin > 0 and not self.is_tie(margin, margin)
            votes.append(1 if is_accepted else 0)
        return column.expand(votes, abstention)

    def score_rows(self, verifiers: Verifiers) -> list[float]:
        """Return each row's weighted mean minus the threshold. A tie gives 0."""
        row_count = next(iter(verifiers.values())).row_count
        sums = [0.0] * row_count
        absolute_sums = [0.0] * row_count
        total_weights = [0.0] * row_count
        for name, column in verifiers.items():
            weight = max(self.weights.get(name, 0), MIN_WEIGHT)
            margins = self.compute_margins(name, column)
            for i, margin in zip(margins.indices, margins.scores, strict=True):
                sums[i] += weight * margin
                absolute_sums[i] += weight * abs(margin)
                total_weights[i] += weight

        scores = []
        for i in range(row_count):
            total_weight = total_weights[i] or 1  # a row with no score has sums of 0
            mean_margin = sums[i] / total_weight
            if self.is_tie(mean_margin, absolute_sums[i] / total_weight):
                scores.append(0.0)
            else:
                scores.append(float(f"{mean_margin:.{SIGNIFICANT_DIGITS}g}"))
        return scores


def fit_mean_rule(
    verifiers: Verifiers, weights: Mapping[str, float], threshold: float
) -> MeanRule:
    """Return the rule for `verifiers`, or raise ValueError if their scales differ."""
    score_columns = select_score_columns(verifiers)
    validate_scales(score_columns)
    vote_names = []
    for name, column in verifiers.items():
        if column.scores and name not in score_columns:
            vote_names.append(name)
    rule = MeanRule(threshold, weights, vote_names, vote_margin=0)
    if not vote_names:
        return rule

    distances: list[float] = []
    for name, column in score_columns.items():
        margins = rule.compute_margins(name, column)
        distances += map(abs, margins.scores)
    return rule._replace(vote_margin=median_low(distances) or 1)


def select_score_columns(verifiers: Verifiers) -> Verifiers:
    """Return the `verifiers` whose values are compared with the threshold as they are.

    Votes are left out, unless there is nothing else. Their mean is then a fraction.
    """
    columns = {name: column for name, column in verifiers.items() if column.scores}
    if all(map(has_vote_values, columns.values())):
        return columns
    score_columns = {}
    for name, column in columns.items():
        if not (has_vote_values(column) and shows_scale(column)):
            score_columns[name] = column
    return score_columns


def has_vote_values(column: Column) -> bool:
    return column.has_only(0, 1) or column.has_only(-1, 1)


def shows_scale(column: Column) -> bool:
    """Return whether `column` has enough values: a crowd worker's few may all be 1."""
    return len(column.scores) >= min(MIN_ONE_SIDED_VOTES, column.row_count / 2)


def measure_range(columns: Collection[Column]) -> tuple[float, float]:
    """Return the lowest and the highest score of `columns`, in the file's units."""
    extremes = []
    for column in columns:
        extremes.append(column.convert_units(min(column.scores)))
        extremes.append(column.convert_units(max(column.scores)))
    return min(extremes), max(extremes)


def validate_scales(score_columns: Verifiers) -> None:
    """Raise ValueError if the non-negative `score_columns` have different scales."""
    descriptions = []
    maxima = []
    for name, column in score_columns.items():
        low, high = measure_range([column])
        if low >= 0 and shows_scale(column):
            descriptions.append(f"{name!r} runs from {low:g} to {high:g}")
            maxima.append(high)
    # Each maximum is in one of three ranges: up to 1, up to 10, or above 10.
    range_indices = {bisect_left(SCALE_MAXIMA, maximum) for maximum in maxima}
    if len(range_indices) > 1 and max(maxima) > MIN_SCALE_RATIO * min(maxima):
        raise ValueError(
            f"one threshold cannot serve different scales: {', '.join(descriptions)}. "
            "Put the columns on one scale, or instead give a prior or a sample of "
            "labels"
        )
