"""One method for any table: start from the mean, and run three iterations of EM.

Each earlier lesson fits a model until it converges. On real verifiers the model is
misspecified, and then the first iterations help and the later ones harm. A mean
never fails in that way. So stay near it, by *early stopping*:

    1. Rescale. Bound each verifier's outliers by an arctangent transform, and fill its
       missing values with its mean:

           atan((score - median) / the range of its middle 80%)

       Subtract each problem's mean, and divide by the standard deviation (std) that
       remains. Call the columns x, and their correlations r.

    2. Start from a mean in which correlated verifiers share one vote:

           weight[j] = std[j] / sum over k of r[j][k]^4

       Scale these to add up to 1. Then invert, worst first, any verifier whose
       correlation with the sum of the others is below -0.1.

    3. Refine, by three iterations of keep_scores.py's EM. Call the weighted sum z.

           E step   q[i] = exp(z[i]) / the sum of exp(z) over its problem's candidates,
                    as if exactly one were correct. With no problems, q is the sigmoid
                    of z plus an intercept.
           M step   solve C weights = mean(correct) - mean(incorrect), counted with q

       A soft form of the lecture's filter multiplies each mean difference. With a[j]
       the correlation of verifier j with the sum of the others, the factor is

           (a[j] + 1 / sqrt(rows)) / (0.3 * the median of a), clipped to [0, 1]

       Inverting and refining need three verifiers. At the end, scale the weights so
       that z has variance 1.

    4. With answers, pool: an answer scores log(sum of exp(2.5 z)) / 2.5, over the
       candidates that give it.

`fit_table` also does two jobs that are no part of this idea. With no problems it needs
a decision threshold (common/threshold.py), and it can learn from a sample of labels
(common/bayesian_regression.py).

Why three iterations? The first table shows that the real model has its gain by then,
and that near copies of a poor judge dominate from the fourth.

Where it does not help. Suppose two groups of verifiers each agree within themselves,
and little with each other. Either may be the accurate one. The second table has the
very same votes with two sets of labels, one for each group. Whatever wins on one loses
on the other, so no method without labels can win everywhere. The aim is a gain on real
tables, and a small loss elsewhere.
"""

import math
import random
import statistics
import sys
from collections import defaultdict
from collections.abc import Sequence
from math import atan
from pathlib import Path
from typing import Literal, NamedTuple

if not __package__:  # run as a script: import from the parent directory
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from lecture03.common import real_table
from lecture03.common.algebra import (
    DECIMALS,
    Matrix,
    compute_correlations,
    compute_sum_variance,
    compute_weighted_sums,
    normalize_weights,
)
from lecture03.common.baselines import compute_mean_scores, vote_count, weaver
from lecture03.common.bayesian_regression import select_training_labels, update_weights
from lecture03.common.columns import (
    Column,
    build_columns,
    find_unscored_rows,
    infer_fill_value,
    rank_incomplete_last,
)
from lecture03.common.labels import override_scores, propagate_labels
from lecture03.common.panels import Data, flatten_dataset, in_problems
from lecture03.common.scales import (
    center_scores,
    compute_std,
    divide_by_std,
)
from lecture03.common.seeds import SEEDS, format_seed_table
from lecture03.common.tables import (
    Groups,
    Ids,
    Labels,
    Scores,
    group_equal_answers,
    positions,
    transpose,
)
from lecture03.common.threshold import (
    choose_threshold,
    estimate_positive_rate,
    update_threshold,
)
from lecture03.common.validation import (
    convert_labels,
    convert_rows,
    convert_values,
    get_column_names,
    validate_scores,
)
from lecture03.keep_scores import fit_gaussian_em
from verifier_tools import format_table, mean, print_message, run_script
from weaver_demo import MIN_VERIFIERS, MIN_YOUDEN_J

type LabelSource = Literal["sample", "corrections"]


# ---- 1. Rescale ---------------------------------------------------------------


class Scaler(NamedTuple):
    """The parameters that rescaled one verifier's scores, to apply to new ones."""

    fill_value: float | None  # what a missing value implies, if it is one-sided
    half_center: float  # half the median
    half_scale: float  # half the range of the middle 80%
    column_mean: float = 0  # after the arctangent transform
    std: float = 0  # after centering


def rescale_column(column: Column, groups: Groups) -> tuple[Scaler, Sequence[float]]:
    """Step 1: return the Scaler of `column`, and the rescaled column."""
    scaler = fit_scaler(column)
    column = apply_arctan(column, scaler)
    column_mean = mean(column.scores or [0])
    column = subtract_means(column, column_mean, groups)
    std = compute_std(column.scores, column.row_count)
    scaler = scaler._replace(column_mean=column_mean, std=std)
    return scaler, column.expand(divide_by_std(column.scores, std), 0.0)


def rescale_columns(
    columns: Sequence[Column], groups: Groups
) -> tuple[list[Scaler], list[Sequence[float]]]:
    """Return the Scaler of each of `columns`, and the rescaled columns x."""
    scalers, x = [], []
    for column in columns:
        scaler, rescaled_column = rescale_column(column, groups)
        scalers.append(scaler)
        x.append(rescaled_column)
    return scalers, x


def fit_scaler(column: Column) -> Scaler:
    """Measure the center and scale of `column`, halved so that nothing overflows."""
    fill_value = infer_fill_value(column)
    sorted_scores = sorted(column.fill_missing(fill_value).scores) or [0]

    def get_half_decile(decile: int) -> float:
        return sorted_scores[len(sorted_scores) * decile // 10] / 2

    half_scale = get_half_decile(9) - get_half_decile(1)
    if half_scale == 0:  # nearly all scores are equal, so take the whole range
        half_scale = sorted_scores[-1] / 2 - sorted_scores[0] / 2
    return Scaler(fill_value, get_half_decile(5), half_scale or 1)


def apply_arctan(column: Column, scaler: Scaler) -> Column:
    """Return atan((score - center) / scale): linear near the center, then bounded."""
    column = column.fill_missing(scaler.fill_value)
    half_center, half_scale = scaler.half_center, scaler.half_scale
    scores = [atan((0.5 * score - half_center) / half_scale) for score in column.scores]
    return column._replace(scores=scores)


def subtract_means(column: Column, column_mean: float, groups: Groups) -> Column:
    """Subtract `column_mean`, or each group's mean. A score still missing means 0."""
    if groups:
        column = column.fill_missing(column_mean)
        return column._replace(scores=center_scores(column.scores, groups))
    return column._replace(scores=[score - column_mean for score in column.scores])


# ---- 2 and 3. Initialize, and refine ------------------------------------------

CORRELATION_EXPONENT = 4  # r^4 is near 1 for a copy, and near 0 for ordinary agreement
# The lecture's filter. Any nearer to 0, and accurate verifiers get inverted.
INVERSION_THRESHOLD = -MIN_YOUDEN_J
N_ITER = 3  # two leave real reward models unranked, and four begin to follow copies
Z_99 = 2.58  # 99% of a normal distribution is within this many standard deviations
FILTER_FRACTION = 0.3  # of the median agreement: a weak but real verifier has this much


def initialize_weights(r: Matrix, stds: Sequence[float]) -> list[float]:
    """Step 2: divide each verifier's vote among those that correlate with it in `r`."""
    weights = []
    for std, row in zip(stds, r, strict=True):
        copy_count = sum(correlation**CORRELATION_EXPONENT for correlation in row)
        weights.append(std / copy_count if std else 0.0)
    total = sum(weights) or 1
    return [weight / total for weight in weights]


def invert_contrarians(weights: list[float], r: Matrix) -> list[float]:
    """Step 2, continued: negate the `weights` of those that oppose the others' sum.

    Take the worst first, and measure again. Until it is inverted, a strong contrarian
    makes the accurate verifiers look like contrarians too.
    """
    signed_weights = weights.copy()
    while True:  # each inversion raises the sum's variance, so this ends
        correlations = compute_item_rest_correlations(signed_weights, r)
        if min(correlations) >= INVERSION_THRESHOLD:
            return signed_weights
        signed_weights[correlations.index(min(correlations))] *= -1


def compute_item_rest_correlations(weights: list[float], r: Matrix) -> list[float]:
    """Return the correlation of each term of the weighted sum with all other terms."""
    variance = compute_sum_variance(weights, r)
    correlations = []
    for weight, row in zip(weights, r, strict=True):
        covariance = weight * (math.sumprod(row, weights) - weight)
        rest_variance = variance - 2 * covariance - weight**2
        std_product = abs(weight) * math.sqrt(max(rest_variance, 0))
        is_defined = round(std_product, DECIMALS) > 0
        correlations.append(covariance / std_product if is_defined else 0)
    return correlations


def find_inverted_verifiers(
    weights: list[float], r: Matrix, row_count: int
) -> list[int]:
    """Return the verifiers with negative `weights` that clearly oppose the others."""
    # Fisher's transform: atanh of a correlation has standard error 1 / sqrt(n - 3).
    noise_level = math.tanh(Z_99 / math.sqrt(max(row_count - 3, 1)))
    min_correlation = max(noise_level, -INVERSION_THRESHOLD)
    a = compute_item_rest_correlations(weights, r)
    return [j for j in range(len(a)) if weights[j] < 0 and a[j] > min_correlation]


def compute_filter_factors(
    weights: list[float], r: Matrix, row_count: int
) -> list[float]:
    """Step 3's soft filter: from 0 for an uninformative verifier, to 1 for most.

    Where the others tie, a random column would decide q, and then confirm itself.
    """
    a = compute_item_rest_correlations(weights, r)
    median = statistics.median(a[j] for j in range(len(a)) if weights[j])
    if median <= 0:  # no agreement to compare with
        return [1.0] * len(a)
    standard_error = 1 / math.sqrt(row_count)  # so that noise alone filters nothing
    factors = []
    for correlation in a:
        factor = (correlation + standard_error) / (FILTER_FRACTION * median)
        factors.append(min(max(factor, 0), 1))
    return factors


def refine_weights(
    weights: list[float], x: Matrix, r: Matrix, groups: Groups, n_iter: int = N_ITER
) -> list[float]:
    """Step 3. Two verifiers agree equally, whichever is better, so it needs three."""
    if sum(1 for weight in weights if weight) >= MIN_VERIFIERS:
        weights = invert_contrarians(weights, r)
        factors = compute_filter_factors(weights, r, row_count=len(x[0]))
        weights, _ = fit_gaussian_em(x, r, groups, weights, n_iter, factors)
    return normalize_weights(weights, r)


# ---- 4. Pool equal answers ----------------------------------------------------

INVERSE_TEMPERATURE = 2.5  # one std of z is worth e^2.5 = 12 repeats of an answer


def pool_answers(sums: Sequence[float], problems: Ids, answers: Ids) -> list[float]:
    """Step 4: score each of `answers` by the log-sum-exp of its candidates' `sums`."""
    scores = list(sums)
    for indices in group_equal_answers(problems, answers):
        max_sum = max([sums[i] for i in indices])  # subtracted, so exp cannot overflow
        total = sum(
            math.exp(INVERSE_TEMPERATURE * (sums[i] - max_sum)) for i in indices
        )
        for i in indices:
            scores[i] = max_sum + math.log(total) / INVERSE_TEMPERATURE
    return scores


# ---- The whole method ---------------------------------------------------------


class CombinedFit(NamedTuple):
    scores: list[float]  # for the table that was fitted
    weights: list[float]
    scalers: list[Scaler]
    threshold: float | None  # None if the table had problems
    training_label_count: int  # the labels that updated the weights
    inverted_indices: list[int]
    column_names: Sequence[object] = ()  # if it was fitted on a DataFrame

    def score(self, rows: Sequence[Scores], answers: Ids = ()) -> list[float]:
        """Score `rows`, the candidates of one new problem. Higher is better."""
        column_names = get_column_names(rows)
        if column_names and self.column_names and column_names != self.column_names:
            raise ValueError(
                f"rows must have the columns {self.column_names} that were fitted, in "
                f"that order, got {column_names}"
            )
        rows, answers = convert_rows(rows), convert_values(answers)
        validate_scores(rows, answers=answers)
        if len(rows[0]) != len(self.scalers):
            raise ValueError(
                f"rows must have the {len(self.scalers)} columns that were fitted, got "
                f"{len(rows[0])}"
            )
        problems = [0] * len(rows)
        groups = positions(problems) if self.threshold is None else []
        columns = build_columns(rows)
        x = []
        for column, scaler in zip(columns, self.scalers, strict=True):
            column = apply_arctan(column, scaler)
            column = subtract_means(column, scaler.column_mean, groups)
            x.append(column.expand(divide_by_std(column.scores, scaler.std), 0.0))
        sums = compute_weighted_sums(x, self.weights)
        scores = compute_final_scores(sums, self.threshold, problems, answers)
        fill_values = [scaler.fill_value for scaler in self.scalers]
        unscored_indices = find_unscored_rows(columns, fill_values) if groups else ()
        return rank_incomplete_last(scores, unscored_indices, answers)


def compute_final_scores(
    sums: Sequence[float], threshold: float | None, problems: Ids, answers: Ids
) -> list[float]:
    """Subtract any `threshold` from the weighted `sums`, and pool any `answers`."""
    scores = list(sums) if threshold is None else [z - threshold for z in sums]
    return pool_answers(scores, problems, answers) if problems and answers else scores


def fit_table(
    rows: Sequence[Scores],
    problems: Ids = (),
    answers: Ids = (),
    labels: Labels = (),
    labels_are: LabelSource | None = None,
) -> CombinedFit:
    """Fit `rows`, one per candidate. None or NaN is a missing score, answer or label.

    `labels` override the scores of their rows and of equal answers. They update the
    weights only if `labels_are` is "sample", or if it is None and every row has one.
    """
    column_names = get_column_names(rows)
    rows, labels = convert_rows(rows), convert_labels(labels)
    problems, answers = convert_values(problems), convert_values(answers)
    validate_scores(rows, problems=problems, answers=answers, labels=labels)
    if None in problems:
        raise ValueError(f"problems[{problems.index(None)}] must be an id, got None")
    if labels_are not in (None, "sample", "corrections"):
        raise ValueError(
            f"labels_are must be 'sample' or 'corrections', got {labels_are!r}"
        )

    is_sample = labels_are == "sample" or (labels_are is None and None not in labels)
    labels = propagate_labels(labels, problems, answers)
    columns = build_columns(rows)
    fit = fit_columns(columns, problems, answers, labels if is_sample else ())
    scores = fit.scores
    if problems:
        unscored_indices = find_unscored_rows(columns, map(infer_fill_value, columns))
        scores = rank_incomplete_last(scores, unscored_indices, answers)
    return fit._replace(
        scores=override_scores(scores, labels), column_names=column_names
    )


def fit_columns(
    columns: Sequence[Column], problems: Ids, answers: Ids, sample_labels: Labels
) -> CombinedFit:
    """Run steps 1 to 4 on `columns`, and then learn from any `sample_labels`."""
    groups = positions(problems)
    scalers, x = rescale_columns(columns, groups)
    r = compute_correlations(x)

    weights = initialize_weights(r, [scaler.std for scaler in scalers])
    weights = refine_weights(weights, x, r, groups)
    sums = compute_weighted_sums(x, weights)
    threshold = None
    if not problems:
        positive_rate = estimate_positive_rate(columns, x, sums)
        threshold = choose_threshold(sums, positive_rate, labels={})

    # That is the fit with no labels. A random sample of them may now update it.
    training_labels = select_training_labels(sample_labels, groups)
    if training_labels:
        weights = update_weights(weights, x, r, training_labels, problems)
        previous_sums = sums
        sums = compute_weighted_sums(x, weights)
        if threshold is not None:
            threshold = update_threshold(
                threshold, previous_sums, sums, training_labels
            )
    scores = compute_final_scores(sums, threshold, problems, answers)
    inverted_indices = find_inverted_verifiers(weights, r, len(sums))
    return CombinedFit(
        scores, weights, scalers, threshold, len(training_labels), inverted_indices
    )


# ---- The lesson ---------------------------------------------------------------


def evaluate_iterations(data: Data, iteration_counts: Sequence[int]) -> list[float]:
    """Return the accuracy of steps 1 to 3 on `data`, for each of `iteration_counts`."""
    groups = positions(data.problems)
    scalers, x = rescale_columns(build_columns(data.scores or data.votes), groups)
    r = compute_correlations(x)
    initial_weights = initialize_weights(r, [scaler.std for scaler in scalers])
    accuracies = []
    for n_iter in iteration_counts:
        weights = refine_weights(initial_weights, x, r, groups, n_iter)
        accuracies.append(data.accuracy(compute_weighted_sums(x, weights)))
    return accuracies


def simulate_two_groups(seed: int, row_count: int = 2000) -> tuple[Data, Data]:
    """Simulate one table of votes, and label it by each of two groups in turn.

    Group A's verifiers are highly correlated, and group B's only moderately.
    """
    rng = random.Random(seed)

    def add_noise(value: bool, accuracy: float) -> bool:
        return value if rng.random() < accuracy else not value

    votes, labels_a, labels_b = [], [], []
    for _ in range(row_count):
        label_a = rng.random() < 0.5
        label_b = add_noise(label_a, 0.6)  # the two groups have little in common
        row = [int(add_noise(label_a, 0.97)) for _ in range(3)]
        row += [int(add_noise(label_b, 0.8)) for _ in range(3)]
        votes.append(row)
        labels_a.append(label_a)
        labels_b.append(label_b)
    return Data(votes, labels_a), Data(votes, labels_b)


def print_iterations() -> None:
    iteration_counts = [0, 1, 2, 3, 4, 5, 10, 20, 50]
    real_data = flatten_dataset(real_table.read_dataset())
    columns = [evaluate_iterations(real_data, iteration_counts)]
    runs = []
    for seed in SEEDS:
        _, data = simulate_two_groups(seed)  # here group A is copies of a poor judge
        runs.append(evaluate_iterations(data, iteration_counts))
    columns.append([mean(accuracies) for accuracies in transpose(runs)])

    rows = [["iterations", "real model: best of 16", "near copies: classification"]]
    for n_iter, accuracies in zip(iteration_counts, transpose(columns), strict=True):
        rows.append([str(n_iter)] + [f"{accuracy:.3f}" for accuracy in accuracies])
    print_message(
        "Accuracy after each number of EM iterations, without pooling answers. On the "
        "real model's 240 problems the mean scores {:.3f}. The simulated panel has "
        "three good judges and three near copies of a poor one: a mean of {} seeds.",
        real_data.accuracy(compute_mean_scores(transpose(real_data.scores))),
        len(SEEDS),
    )
    print(f"\n{format_table(rows)}\n")


def print_two_groups() -> None:
    runs = defaultdict(list)
    for seed in SEEDS:
        data_a, data_b = simulate_two_groups(seed)
        tasks = {
            "classification": (data_a, data_b),
            "best of 4": (in_problems(data_a, 4), in_problems(data_b, 4)),
        }
        for task, tables in tasks.items():
            # The tables differ only in their labels, so one fit serves both.
            votes, problems = tables[0].votes, tables[0].problems
            combined_scores = fit_table(votes, problems).scores
            method_scores = [vote_count(votes), weaver(votes), combined_scores]
            for group, data in zip("AB", tables, strict=True):
                accuracies = [data.accuracy(scores) for scores in method_scores]
                runs[f"{task}: group {group} is correct"].append(accuracies)
    title = "The same votes, with two different sets of true labels."
    print(format_seed_table(title, ["", "count", "Weaver", "combined"], runs))


def main() -> None:
    print_iterations()
    print_two_groups()


if __name__ == "__main__":
    run_script(main)
