"""The paper's own estimator: match moments, with a few labelled problems.

Weaver as published has the lecture's model, and fits it differently:

    1. The prior is counted on a small labelled dev set, then held fixed.
    2. Scores are min-max scaled, and binarized at a threshold chosen on that dev set.
    3. Verifiers that nearly always, or nearly never, accept are dropped.
    4. The rates are those that best predict how often pairs of verifiers agree.

Step 4 is *moment matching*. For two independent verifiers i and j,

    P(i votes a, j votes b) = pi * P(a | y=1) * P(b | y=1)
                      + (1 - pi) * P(a | y=0) * P(b | y=0)

The left side can be counted with no labels. Subtracting what chance alone would give
leaves one equation for each pair, in *Youden's J* = TPR - FPR:

    covariance(i, j) = P(both accept) - P(i accepts) * P(j accepts)
                     = pi * (1 - pi) * J[i] * J[j]

We fit J to these by least squares. A verifier's *positive rate*, P(it accepts), is
pi * TPR + (1 - pi) * FPR, and so gives both its rates. The paper puts the positive
rates in the same sum of squares, and minimises it by gradient descent.

This follows the paper's text, with one model for all problems. (The paper also fits
one for each cluster of difficulty, though its best configurations use one cluster.)
The official code differs from that text:

    - Its filter keeps positive rates of 10% to 90%, or is one-sided at 50%.
    - Eight of its nine best configurations count the prior on all the labels.
    - Each of the nine fixes a threshold of its own.
    - All nine read a missing score as 0. Here it is an abstention.
    - It does not rescale scores that already lie between 0 and 1.
    - Its best configurations use an answer's frequency as one more verifier.
    - Its GPQA runs keep only the records whose `type` is `diamond`.

Where it does not help: it assumes independence just as EM does, so correlated
errors mislead it too. And a prior counted on few labels passes its error on.
"""

import math
import sys
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

if not __package__:  # run as a script: import from the parent directory
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import weaver_demo as lecture
from lecture03.common import real_table
from lecture03.common.algebra import Matrix, compute_max_change
from lecture03.common.baselines import weaver
from lecture03.common.pair_counts import measure_pair, pack_rows
from lecture03.common.panels import Data, flatten_dataset, planted, toy
from lecture03.common.scales import binarize_scores, min_max
from lecture03.common.seeds import SEEDS, format_seed_table
from lecture03.common.tables import Scores, drop_missing, transpose
from lecture03.common.validation import validate_scores
from verifier_tools import (
    Row,
    mean,
    print_message,
    run_script,
    validate_votes,
    warn_not_converged,
)
from weaver_demo import MIN_VERIFIERS, N_CANDIDATES, Fit, clip_ratio, compute_rate_error

DEV_PROBLEM_COUNT = 10  # the paper labels 5 to 10
DEV_ROW_COUNT = DEV_PROBLEM_COUNT * N_CANDIDATES
THRESHOLDS = [k / 20 for k in range(1, 20)]  # 0.05, 0.10, ... 0.95
MIN_POSITIVE_RATE = 0.2  # the paper's filter: a rate under this is extreme
MAX_POSITIVE_RATE = 0.8  # and so is one over this
INITIAL_FACTOR = 0.2  # like EM, least squares starts by trusting every verifier


def compute_paper_log_odds(
    rows: Sequence[Scores], dev_labels: Mapping[int, bool]
) -> list[float]:
    """Run steps 1 to 4 on `rows`. `dev_labels` has a few labels, by row index."""
    validate_scores(rows)
    classes = sorted(set(dev_labels.values()))
    if len(classes) < 2:
        raise ValueError(f"the dev labels must have both classes, got only {classes}")
    prior = mean(dev_labels.values())

    columns = [min_max(column) for column in transpose(rows)]
    threshold = choose_vote_threshold(columns, dev_labels)

    vote_columns = []
    for column in columns:
        votes = binarize_scores(column, threshold)
        cast_votes = drop_missing(votes)
        if cast_votes and passes_filter(mean(cast_votes), prior):
            vote_columns.append(votes)
    if len(vote_columns) < MIN_VERIFIERS:
        raise ValueError(
            f"the paper's filter must leave at least {MIN_VERIFIERS} verifiers, got "
            f"{len(vote_columns)}"
        )

    vote_rows = transpose(vote_columns)
    return lecture.compute_log_odds(vote_rows, match_moments(vote_rows, prior))


def choose_vote_threshold(
    columns: Sequence[Scores], dev_labels: Mapping[int, bool]
) -> float:
    """Step 2: return the threshold with the largest TPR - FPR over all `columns`."""
    prior = mean(dev_labels.values())
    labelled_scores = []
    for column in columns:
        for i, label in dev_labels.items():
            score = column[i]
            if score is not None:
                labelled_scores.append((score, label))

    def compute_objective(threshold: float) -> float:
        # An acceptance adds 1 - prior on a correct row, and -prior on an incorrect one.
        # The total is proportional to TPR - FPR.
        return sum(y - prior for score, y in labelled_scores if score > threshold)

    return max(THRESHOLDS, key=compute_objective)


def passes_filter(positive_rate: float, prior: float) -> bool:
    """Step 3: `positive_rate` must be moderate, or extreme the same way as `prior`."""
    if positive_rate < MIN_POSITIVE_RATE:
        return prior < MIN_POSITIVE_RATE
    if positive_rate > MAX_POSITIVE_RATE:
        return prior > MAX_POSITIVE_RATE
    return True


def match_moments(votes: Sequence[Row], prior: float) -> Fit:
    """Step 4: fit the rates to the positive rates and covariances of `votes`."""
    columns = pack_rows(validate_votes(votes, "votes", MIN_VERIFIERS))

    covariance = [[0.0] * len(columns) for _ in columns]
    row_counts = [[0.0] * len(columns) for _ in columns]  # where both of a pair voted
    for i, j in combinations(range(len(columns)), 2):
        pair_rates = measure_pair(columns[i], columns[j])
        covariance[i][j] = covariance[j][i] = pair_rates.compute_covariance()
        row_counts[i][j] = row_counts[j][i] = pair_rates.row_count

    # covariance[i][j] = x[i] * x[j], where x = sqrt(pi * (1 - pi)) * J
    pi = clip_ratio(prior)
    tpr, fpr = [], []
    for column, x in zip(columns, fit_rank_one(covariance, row_counts), strict=True):
        youden_j = x / math.sqrt(pi * (1 - pi))
        # positive_rate = pi * TPR + (1 - pi) * FPR
        positive_rate = clip_ratio(column.accepted_count, column.voted_count)
        tpr.append(clip_ratio(positive_rate + (1 - pi) * youden_j))
        fpr.append(clip_ratio(positive_rate - pi * youden_j))
    return Fit(pi, tpr, fpr)


def fit_rank_one(matrix: Matrix, weights: Matrix) -> list[float]:
    """Return the x in [-1, 1] with x[i] * x[j] nearest matrix[i][j], by least squares.

    Each pair counts for weights[i][j]. *Coordinate descent* solves for one x[i] at a
    time, with the others held fixed, which is fitting a line through the origin:

        x[i] = sum weight * x[j] * matrix[i][j] / sum weight * x[j]^2
    """
    x = [INITIAL_FACTOR] * len(matrix)
    for _ in range(lecture.MAX_ITER):
        previous_x = x.copy()
        for i in range(len(x)):
            weighted_x = [weights[i][j] * x[j] for j in range(len(x))]
            numerator = math.sumprod(weighted_x, matrix[i])
            denominator = math.sumprod(weighted_x, x)
            slope = numerator / denominator if denominator else 0
            x[i] = min(max(slope, -1), 1)
        if compute_max_change(previous_x, x) <= lecture.TOLERANCE:
            break
    else:
        warn_not_converged(lecture.MAX_ITER)
    # -x has the same products: that is label switching. Follow the stronger group.
    if sum(x) < 0:
        return [-value for value in x]
    return x


def compare_rate_errors(
    votes: Sequence[Row], true_fit: Fit, prior: float
) -> list[float]:
    """Return the rate errors of EM and of moment matching, against `true_fit`."""
    fits = [lecture.em_weak_supervision(votes), match_moments(votes, prior)]
    return [compute_rate_error(fit, true_fit) for fit in fits]


def evaluate_on_independent_judges(seed: int, label_count: int) -> list[float]:
    rates = [(0.8, 0.2), (0.7, 0.1), *lecture.JUDGES.values()]
    true_fit = Fit(0.4, [tpr for tpr, _ in rates], [fpr for _, fpr in rates])
    data = planted(rates, n=5000, prior=true_fit.pi, seed=seed)
    return compare_rate_errors(data.votes, true_fit, mean(data.labels[:label_count]))


def evaluate_on_demo_1(seed: int) -> list[float]:
    data = toy(seed)
    true_fit = lecture.true_rates(data.votes, data.labels)
    return compare_rate_errors(data.votes, true_fit, mean(data.labels[:DEV_ROW_COUNT]))


def compare_held_out_accuracies(data: Data) -> list[float]:
    """Return the accuracy of EM and of the paper's method, without the dev rows."""
    dev_labels = dict(enumerate(data.labels[:DEV_ROW_COUNT]))
    held_out_data = data.select_rows(range(DEV_ROW_COUNT, len(data.labels)))
    accuracies = []
    for scores in [weaver(data.votes), compute_paper_log_odds(data.scores, dev_labels)]:
        accuracies.append(held_out_data.accuracy(scores[DEV_ROW_COUNT:]))
    return accuracies


def evaluate_on_real_model() -> list[float]:
    """Return the paper's method's test accuracy, for each ten dev problems in turn."""
    dev_set, test_set = lecture.split_dev_test(real_table.read_dataset())
    accuracies = []
    for start in range(0, len(dev_set), DEV_PROBLEM_COUNT):
        labelled_problems = dev_set[start : start + DEV_PROBLEM_COUNT]
        data = flatten_dataset(labelled_problems + test_set)
        _, paper_accuracy = compare_held_out_accuracies(data)
        accuracies.append(paper_accuracy)
    return accuracies


def print_simulations() -> None:
    cases = {}
    for label_count in (DEV_ROW_COUNT, 10):
        runs = [evaluate_on_independent_judges(seed, label_count) for seed in SEEDS]
        cases[f"rate error: independent, {label_count} labels"] = runs
    runs = [evaluate_on_demo_1(seed) for seed in SEEDS]
    cases[f"rate error: demo 1, {DEV_ROW_COUNT} labels"] = runs
    runs = [compare_held_out_accuracies(toy(seed)) for seed in SEEDS]
    cases["accuracy: demo 1, best of 16"] = runs
    title = "The lecture's EM, with no labels, beside the paper's estimator."
    print(format_seed_table(title, ["", "EM", "moments"], cases), end="\n\n")


def print_real_model() -> None:
    accuracies = sorted(evaluate_on_real_model())
    print_message(
        "The paper's estimator on the real model, with all six verifiers: selection "
        "accuracy, the best of 16, on the test set. Each figure is for another dev "
        "set of {} labelled problems, and their mean is {:.3f}.",
        DEV_PROBLEM_COUNT,
        mean(accuracies),
    )
    print()
    print("  ".join(f"{accuracy:.2f}" for accuracy in accuracies))


def main() -> None:
    print_simulations()
    print_real_model()


if __name__ == "__main__":
    run_script(main)
