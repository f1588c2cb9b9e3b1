"""One method for any table: start from the mean, and run three iterations of EM.

Each earlier lesson fits a model until it converges. On real verifiers the model is
misspecified, and then the first iterations help and the later ones harm. A mean
never fails in that way. So stay near it, by *early stopping*:

    1. Rescale. Bound each verifier's outliers by an arctangent transform:

           atan((score - median) / the range of its middle 80%)

       A missing score takes its column's mean. Subtract each problem's mean, and divide
       by the standard deviation (std) that remains. Call the columns x, and their
       correlations r. This step is in common/rescaling.py.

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
       the correlation of verifier j with the sum of the others, on the rows that it
       scored, the factor is

           a[j] / (0.3 * the median of a), clipped to [0, 1]

       There is no filter if that median is within three standard errors of 0.
       Inverting and refining need three verifiers. At the end, scale the weights so
       that z has variance 1. To select among candidates with missing scores, z is then
       computed again, by common/missing_scores.py.

    4. With answers, pool: an answer scores log(sum of exp(2.5 z)) / 2.5, over the
       candidates that give it.

`fit_table` also does two jobs that are no part of this idea. With no problems it needs
a decision threshold (common/threshold.py and common/mean_rule.py), and it can learn
from a sample of labels (common/bayesian_regression.py).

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
import warnings
from collections import defaultdict
from collections.abc import Sequence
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
from lecture03.common.columns import Column, build_columns
from lecture03.common.labels import propagate_labels
from lecture03.common.mean_rule import MeanRule, fit_mean_rule
from lecture03.common.missing_scores import compute_sums_above_level
from lecture03.common.panels import Data, flatten_dataset, in_problems
from lecture03.common.preparation import (
    Panel,
    finalize_scores,
    find_unanswered_rows,
    has_different_answers,
    prepare_panel,
)
from lecture03.common.rescaling import Scaler, rescale_columns
from lecture03.common.scales import compute_std, divide_by_std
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
    RateOptions,
    RateSource,
    find_threshold,
    validate_rate_options,
)
from lecture03.common.validation import (
    Table,
    convert_table,
    validate_abstentions,
    validate_columns,
)
from lecture03.keep_scores import fit_gaussian_em
from verifier_tools import format_table, mean, print_message, run_script
from weaver_demo import MIN_VERIFIERS, MIN_YOUDEN_J

type LabelSource = Literal["sample", "corrections"]


# ---- 2 and 3. Initialize, and refine ------------------------------------------

CORRELATION_EXPONENT = 4  # r^4 is near 1 for a copy, and near 0 for ordinary agreement
# The lecture's filter. Any nearer to 0, and accurate verifiers get inverted.
INVERSION_THRESHOLD = -MIN_YOUDEN_J
N_ITER = 3  # two leave real reward models unranked, and four begin to follow copies
Z_99 = 2.58  # 99% of a normal distribution is within this many standard deviations
FILTER_FRACTION = 0.3  # of the median agreement: a weak but real verifier has this much
MIN_AGREEMENT_Z = 3  # standard errors: a lower median agreement may be noise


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


def find_opposed_verifiers(
    weights: list[float], r: Matrix, degrees_of_freedom: int
) -> list[int]:
    """Return the verifiers whose scores clearly fall as the others' sum rises."""
    if degrees_of_freedom <= 3:  # too few for any correlation to be clear
        return []
    # Fisher's transform: atanh of a correlation has standard error 1 / sqrt(n - 3).
    noise_level = math.tanh(Z_99 / math.sqrt(degrees_of_freedom - 3))
    max_correlation = min(-noise_level, INVERSION_THRESHOLD)
    indices = []
    for j, correlation in enumerate(compute_item_rest_correlations(weights, r)):
        if weights[j] < 0:  # that correlation is of the inverted scores
            correlation = -correlation
        if correlation < max_correlation:
            indices.append(j)
    return indices


def compute_filter_factors(
    weights: list[float], r: Matrix, row_count: int, densities: Sequence[float]
) -> list[float]:
    """Step 3's soft filter: from 0 for an uninformative verifier, to 1 for most.

    Where the others tie, a random column would decide q, and then confirm itself.
    `densities` has the fraction of the rows that each verifier scored.
    """
    a = compute_item_rest_correlations(weights, r)
    indices = [j for j in range(len(a)) if weights[j]]
    standard_error = 1 / math.sqrt(row_count)
    if statistics.median(a[j] for j in indices) <= MIN_AGREEMENT_Z * standard_error:
        return [1.0] * len(a)  # there is no agreement to compare with

    # Missing scores dilute a correlation, so convert it to that on the scored rows.
    for j, density in enumerate(densities):
        a[j] /= math.sqrt(density)
    median = statistics.median(a[j] for j in indices)
    factors = []
    for correlation in a:
        factor = correlation / (FILTER_FRACTION * median)
        factors.append(min(max(factor, 0), 1))
    return factors


def refine_weights(
    weights: list[float],
    x: Matrix,
    r: Matrix,
    groups: Groups,
    densities: Sequence[float],
    n_iter: int = N_ITER,
) -> list[float]:
    """Step 3. Two verifiers agree equally, whichever is better, so it needs three."""
    if sum(1 for weight in weights if weight) >= MIN_VERIFIERS:
        weights = invert_contrarians(weights, r)
        factors = compute_filter_factors(weights, r, len(x[0]), densities)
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


class Model(NamedTuple):
    """What steps 1 to 3 have fitted to a panel."""

    scalers: list[Scaler]
    weights: list[float]  # scaled so that their sum of the columns has variance 1
    training_label_count: int  # the labels that updated the weights
    opposed_names: list[str]  # the verifiers that clearly oppose the others
    sum_std: float = 1  # for selection: missing scores can change that variance
    rate_source: RateSource | None = None  # this and the rest are for classification
    threshold: float = 0  # on the weighted sum
    mean_rule: MeanRule | None = None  # instead, if the user gave a threshold

    def compute_weight_fractions(self) -> list[float]:
        """Return the weights, scaled so that their absolute values add up to 1."""
        total = sum(map(abs, self.weights)) or 1
        return [weight / total for weight in self.weights]

    def compute_sums(self, x: Matrix, panel: Panel, groups: Groups) -> list[float]:
        """Return the weighted sums of `panel`, whose rescaled columns are `x`."""
        if groups and any(len(c.scores) < c.row_count for c in panel.columns):
            return compute_sums_above_level(
                panel.columns, self.scalers, self.weights, groups
            )
        return compute_weighted_sums(x, self.weights)

    def score_sums(self, sums: Sequence[float], panel: Panel) -> list[float]:
        """Convert the weighted `sums` of the rows of `panel` to their scores."""
        if self.mean_rule:  # which goes back to the scores in the file's units
            return self.mean_rule.score_rows(panel.verifiers)
        if not panel.problems:
            return [z - self.threshold for z in sums]
        sums = divide_by_std(sums, self.sum_std)
        if panel.answers:
            return pool_answers(sums, panel.problems, panel.answers)
        return list(sums)


def fit_panel(
    panel: Panel, sample_labels: Labels, rate_options: RateOptions
) -> tuple[Model, list[float]]:
    """Run steps 1 to 4, learning from any `sample_labels`. Return the scores too."""
    validate_rate_options(rate_options, panel)
    groups = positions(panel.problems)
    scalers, x = rescale_columns(panel.columns, groups)
    r = compute_correlations(x)
    weights = initialize_weights(r, [scaler.std for scaler in scalers])
    densities = [scaler.density for scaler in scalers]
    unlabelled_weights = refine_weights(weights, x, r, groups, densities)

    # That is the fit with no labels. A random sample of them may now update it.
    sample_labels = propagate_labels(sample_labels, panel.problems, panel.answers)
    training_labels = select_training_labels(sample_labels, groups)
    weights = unlabelled_weights
    if training_labels:
        weights = update_weights(weights, x, r, training_labels, panel.problems)
    degrees_of_freedom = len(x[0]) - len(groups)
    opposed_indices = find_opposed_verifiers(weights, r, degrees_of_freedom)
    opposed_names = [panel.names[j] for j in opposed_indices]
    model = Model(scalers, weights, len(training_labels), opposed_names)
    sums = model.compute_sums(x, panel, groups)

    prior, user_threshold = rate_options
    if panel.problems:
        model = model._replace(sum_std=compute_std(sums, len(sums)))
    elif user_threshold is not None:
        weights_per_score = {}
        for name, scaler, weight in zip(panel.names, scalers, weights, strict=True):
            weights_per_score[name] = scaler.compute_weight_per_score(weight)
        rule = fit_mean_rule(panel.verifiers, weights_per_score, user_threshold)
        model = model._replace(rate_source=RateSource.THRESHOLD, mean_rule=rule)
    else:
        is_inverted = math.sumprod(weights, unlabelled_weights) < 0  # by the labels
        threshold, source = find_threshold(
            panel, sums, sample_labels, prior, is_inverted
        )
        model = model._replace(rate_source=source, threshold=threshold)
    return model, model.score_sums(sums, panel)


# ---- From Python --------------------------------------------------------------


def build_verifiers(table: Table, column_names: Sequence[object]) -> dict[str, Column]:
    """Return the columns of `table` by their `column_names`, or else by their index."""
    columns = build_columns(table.rows)
    names = [str(name) for name in column_names]
    if len(set(names)) < len(columns):  # there are none, or one is repeated
        names = [f"column {j}" for j in range(len(columns))]
    return dict(zip(names, columns, strict=True))


class CombinedFit(NamedTuple):
    scores: list[float]  # for the table that was fitted
    weights: list[float]  # for each of its columns, as pick_answers.py reports them
    model: Model
    varying_names: list[str]  # the columns that the model uses
    column_names: Sequence[object]  # if it was fitted on a DataFrame
    pools_answers: bool
    vote_names: list[str]  # the columns that had only 0 and 1

    def score(
        self,
        rows: Sequence[Scores],
        *,
        problems: Ids | None = None,
        answers: Ids | None = None,
    ) -> list[float]:
        """Score new `rows`. With no `problems`, they are one problem's candidates."""
        table = convert_table(rows, problems, answers, labels=None)
        validate_columns(table, self.column_names, len(self.weights))
        panel = self.build_panel(table)
        groups = positions(panel.problems)
        _, x = rescale_columns(panel.columns, groups, self.model.scalers)
        sums = self.model.compute_sums(x, panel, groups)
        return finalize_scores(self.model.score_sums(sums, panel), panel)

    def build_panel(self, table: Table) -> Panel:
        """Prepare the new `table` with the columns and the task that were fitted."""
        verifiers = build_verifiers(table, self.column_names)
        for name in self.vote_names:
            validate_abstentions(name, verifiers[name], had_votes=True)
        columns = []
        for name, scaler in zip(self.varying_names, self.model.scalers, strict=True):
            columns.append(verifiers[name]._replace(implied_vote=scaler.fill_value))
        panel = Panel(verifiers, self.varying_names, columns)
        if self.model.rate_source:  # the task is classification
            return panel._replace(has_threshold=self.model.mean_rule is not None)
        problems = table.problems or [0] * len(table.rows)
        is_pooled = self.pools_answers or has_different_answers(problems, table.answers)
        return panel._replace(
            problems=problems,
            answers=table.answers if is_pooled else (),
            unanswered_indices=find_unanswered_rows(table.answers),
        )


def fit_table(
    rows: Sequence[Scores],
    problems: Ids | None = None,
    answers: Ids | None = None,
    labels: Labels | None = None,
    labels_are: LabelSource | None = None,
    prior: float | None = None,
    threshold: float | None = None,
) -> CombinedFit:
    """Fit `rows`, one per candidate. None or NaN is a missing score, answer or label.

    `labels` override the scores of their rows and of equal answers. They update the
    weights only if `labels_are` is "sample", or if it is None and every row has one.

    To classify scores, give a sample of labels; or `prior`, the expected fraction of
    correct rows; or `threshold`, the weighted mean score above which a row is accepted.
    """
    table = convert_table(rows, problems, answers, labels)
    if labels_are not in (None, "sample", "corrections"):
        raise ValueError(
            f"labels_are must be 'sample' or 'corrections', got {labels_are!r}"
        )
    is_fully_labelled = labels_are is None and None not in table.labels
    sample_labels = table.labels if labels_are == "sample" or is_fully_labelled else ()
    verifiers = build_verifiers(table, table.column_names)
    for name, column in verifiers.items():
        validate_abstentions(name, column)

    has_threshold = threshold is not None
    panel = prepare_panel(verifiers, table.problems, table.answers, has_threshold)
    model, scores = fit_panel(panel, sample_labels, RateOptions(prior, threshold))
    scores = finalize_scores(scores, panel, table.labels)
    if model.opposed_names:
        names = ", ".join(model.opposed_names)
        warnings.warn(
            f"these verifiers clearly oppose the others: {names}. If lower is better "
            "for them, or for the others, reverse those columns of rows",
            stacklevel=2,
        )

    fractions = dict(zip(panel.names, model.compute_weight_fractions(), strict=True))
    weights = [fractions.get(name, 0.0) for name in verifiers]
    vote_names = [name for name in panel.names if verifiers[name].has_only(0, 1)]
    return CombinedFit(
        scores,
        weights,
        model,
        panel.names,
        table.column_names,
        bool(panel.answers),
        vote_names,
    )


# ---- The lesson ---------------------------------------------------------------


def evaluate_iterations(data: Data, iteration_counts: Sequence[int]) -> list[float]:
    """Return the accuracy of steps 1 to 3 on `data`, for each of `iteration_counts`."""
    groups = positions(data.problems)
    scalers, x = rescale_columns(build_columns(data.scores or data.votes), groups)
    r = compute_correlations(x)
    initial_weights = initialize_weights(r, [scaler.std for scaler in scalers])
    densities = [scaler.density for scaler in scalers]
    accuracies = []
    for n_iter in iteration_counts:
        weights = refine_weights(initial_weights, x, r, groups, densities, n_iter)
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
