"""Keep the scores: binarizing at the median discards most of a reward model.

Two things are lost when scores become votes. A score just above the threshold counts
as much as the highest. And on an easy problem every candidate is accepted, so much of
the verifiers' agreement is about the problem, which is no help in selection.

So standardize each verifier, subtract its mean within each problem, and replace
the binary model by a Gaussian one. Correct and incorrect candidates have a mean vector
each, and share a covariance matrix C. Bayes' rule again gives a weighted sum:

    log-odds = w . x + intercept,    where    C w = mean(correct) - mean(incorrect)

Solving with C discounts verifiers whose errors are correlated. EM is as before:
infer soft labels from w, then estimate the means and C from those.

The E step assumes that *exactly one* candidate of each problem is correct. That suits
benchmarks built so. With no problems, each row gets its soft label separately.

With a full C, almost any split of the candidates fits as well as the true one; with a
diagonal C we are back to naive Bayes. We *shrink* C halfway to its diagonal, so this
is EM's loop, but the likelihood is no longer sure to rise.

Where it does not help. If the verifiers share a strong bias, such as a preference for
long answers, EM takes the bias for the truth. If they are equally accurate, their
mean is already the best sum, so estimating weights only adds noise.

And "exactly one is correct" can invert it. Of our real model's 16 samples, about half
are correct, and those have similar scores. Told to find the one that differs, EM
finds an incorrect one, and every weight turns negative. The last table shows that this
is the cause, and that the correlated verifiers are not.
"""

import math
import random
import sys
from collections.abc import Sequence
from pathlib import Path

if not __package__:  # run as a script: import from the parent directory
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from lecture03.common import real_table
from lecture03.common.algebra import (
    Matrix,
    compute_correlations,
    compute_group_softmax,
    compute_max_change,
    compute_weighted_sums,
    solve,
)
from lecture03.common.baselines import compute_mean_scores, weaver
from lecture03.common.panels import Data, flatten_dataset
from lecture03.common.pruning import build_pruned_panels
from lecture03.common.scales import min_max, standardize_column, to_votes
from lecture03.common.seeds import SEEDS, format_seed_table
from lecture03.common.tables import Groups, Ids, Scores, positions, transpose
from lecture03.common.validation import validate_scores
from verifier_tools import (
    format_table,
    logit,
    mean,
    print_message,
    run_script,
    sigmoid,
    warn_not_converged,
)
from weaver_demo import MAX_ITER, TOLERANCE, clip_ratio

SHRINKAGE = 0.5  # how far C moves towards its diagonal
MIN_NOISE_VARIANCE = 0.05  # without a floor, a perfect verifier's weight is infinite


def fit_scores(rows: Sequence[Scores], problems: Ids = ()) -> list[float]:
    """Return one score for each of `rows`, whose raw scores may be on any scale."""
    validate_scores(rows, problems=problems)
    groups = positions(problems)
    x = [standardize_column(min_max(column), groups) for column in transpose(rows)]
    r = compute_correlations(x)
    equal_weights = [1 / len(x)] * len(x)
    weights, intercept = fit_gaussian_em(x, r, groups, equal_weights)
    return [intercept + total for total in compute_weighted_sums(x, weights)]


def fit_gaussian_em(
    x: Matrix,
    r: Matrix,
    problem_groups: Groups,
    weights: list[float],
    n_iter: int | None = None,
    factors: Sequence[float] = (),
) -> tuple[list[float], float]:
    """Return the weights and intercept for standardized columns `x`.

    `r` has their correlations. It starts from `weights`, and runs until they converge,
    or for at most `n_iter` iterations if given. `factors`, if given, scale each
    column's mean difference: combined.py's filter.
    """
    intercept = 0.0
    for _ in range(MAX_ITER if n_iter is None else n_iter):
        previous_weights = weights
        q = compute_soft_labels(x, weights, intercept, problem_groups)  # E step

        # M step. Let d = mean(correct) - mean(incorrect). Each column has mean 0, so
        # its mean on the correct rows is (1 - pi) * d, and on the others -pi * d.
        pi = clip_ratio(mean(q))
        mean_differences = []
        for column, factor in zip(x, factors or [1] * len(x), strict=True):
            correct_mean = math.sumprod(q, column) / (len(q) * pi)
            mean_differences.append(factor * correct_mean / (1 - pi))
        covariance = estimate_noise_covariance(r, mean_differences, pi)
        weights = solve(covariance, mean_differences)  # C w = d

        if not problem_groups:  # within a problem, an intercept changes nothing
            # At the midpoint of the two means, the odds are the prior odds.
            midpoint = (0.5 - pi) * math.sumprod(weights, mean_differences)
            intercept = logit(pi) - midpoint
        if compute_max_change(previous_weights, weights) <= TOLERANCE:
            return weights, intercept

    if n_iter is None:
        warn_not_converged(MAX_ITER)
    return weights, intercept


def compute_soft_labels(
    x: Matrix, weights: list[float], intercept: float, problem_groups: Groups
) -> list[float]:
    """Return each row's P(correct): a softmax within its problem, or else a sigmoid."""
    sums = compute_weighted_sums(x, weights)
    if problem_groups:
        return compute_group_softmax(sums, problem_groups)
    return [sigmoid(intercept + total) for total in sums]


def estimate_noise_covariance(
    r: Matrix, mean_differences: Sequence[float], pi: float
) -> Matrix:
    """Return C: the part of the correlations `r` that the labels do not explain."""
    covariance = []
    for j, d_j in enumerate(mean_differences):
        row = []
        for k, d_k in enumerate(mean_differences):
            residual = r[j][k] - pi * (1 - pi) * d_j * d_k  # as in moments.py
            if j == k:
                row.append(max(residual, MIN_NOISE_VARIANCE))
            else:
                row.append((1 - SHRINKAGE) * residual)
        covariance.append(row)
    return covariance


def simulate_reward_models(
    seed: int, effect_sizes: Sequence[float], bias_std: float = 0
) -> Data:
    """Simulate 200 problems of 8 candidates, often with several correct.

    Each reward model has its own scale, and one of `effect_sizes`: what being correct
    adds to a score. All scores depend on the problem's difficulty. They also share a
    bias for each candidate, of standard deviation `bias_std`, the weaker ones the most.
    """
    rng = random.Random(seed)
    scales = [10 ** rng.uniform(-1, 2) for _ in effect_sizes]
    scores, labels, problems = [], [], []
    for problem in range(200):
        prior_log_odds = rng.gauss(-0.5, 1)
        for _ in range(8):
            is_correct = rng.random() < sigmoid(prior_log_odds)
            bias = rng.gauss(0, bias_std)
            row = []
            for effect_size, scale in zip(effect_sizes, scales, strict=True):
                signal = effect_size * is_correct + prior_log_odds
                row.append(scale * rng.gauss(signal + bias / (1 + effect_size), 1))
            scores.append(row)
            labels.append(is_correct)
            problems.append(problem)
    votes = transpose(to_votes(column) for column in transpose(scores))
    return Data(votes, labels, problems, scores=scores)


def compare_methods(data: Data) -> list[float]:
    """Return the accuracy on `data` of Weaver, the mean, and this method."""
    method_scores = [
        weaver(data.votes),
        compute_mean_scores(transpose(data.scores)),
        fit_scores(data.scores, data.problems),
    ]
    return [data.accuracy(scores) for scores in method_scores]


def keep_one_correct_candidate(data: Data) -> Data:
    """Return `data` with at most one correct candidate per problem, as assumed."""
    retained_indices = []
    for indices in positions(data.problems):
        correct_indices = [i for i in indices if data.labels[i]]
        incorrect_indices = [i for i in indices if not data.labels[i]]
        retained_indices += correct_indices[:1] + incorrect_indices
    return data.select_rows(retained_indices)


def print_simulations() -> None:
    mixed_effect_sizes = [k / 5 for k in range(8)]  # from uninformative to good
    cases = {}
    for name, effect_sizes, bias_std in [
        ("mixed accuracy", mixed_effect_sizes, 0),
        ("mixed, mild shared bias", mixed_effect_sizes, 0.5),
        ("mixed, strong shared bias", mixed_effect_sizes, 2),
        ("equal accuracy", [0.7] * 8, 0),
    ]:
        tables = [simulate_reward_models(s, effect_sizes, bias_std) for s in SEEDS]
        cases[name] = [compare_methods(data) for data in tables]
    title = "Selection accuracy, the best of 8, with eight simulated reward models."
    header = ["", "Weaver", "mean", "scores kept"]
    print(format_seed_table(title, header, cases), end="\n\n")


def print_real_model() -> None:
    full_data = flatten_dataset(real_table.read_dataset())
    cases = {"all 6": full_data}
    for retained_name, names in build_pruned_panels().items():
        cases[f"keep {retained_name}"] = flatten_dataset(real_table.read_dataset(names))
    cases["all 6, at most one correct"] = keep_one_correct_candidate(full_data)

    rows = [["panel", "mean", "one is correct", "each separately"]]
    for title, data in cases.items():
        method_scores = [
            compute_mean_scores(transpose(data.scores)),
            fit_scores(data.scores, data.problems),
            fit_scores(data.scores),
        ]
        accuracies = [data.accuracy(scores) for scores in method_scores]
        rows.append([title] + [f"{accuracy:.3f}" for accuracy in accuracies])
    print_message(
        "Selection accuracy on the real model's 240 problems. The fit assumes that "
        "exactly one is correct, or gets no problems and treats each row separately."
    )
    print(f"\n{format_table(rows)}")


def main() -> None:
    print_simulations()
    print_real_model()


if __name__ == "__main__":
    run_script(main)
