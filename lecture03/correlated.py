"""Correlated verifiers, found without labels: the answer to demo 3.

Naive Bayes takes every vote as independent evidence. So put verifiers with correlated
errors in a *group*, and within it use the chain rule instead of independence:

    P(v1, v2, v3 | y) = P(v1 | y) * P(v2 | v1, y) * P(v3 | v1, v2, y)

A later member gets one (TPR, FPR) for when most earlier ones accept, one for when
most reject, and one for a tie. A copy always agrees with them, on correct and
incorrect candidates: its TPR equals its FPR, and its weight is zero. We need no new
EM. Split each later member's column in three, and run the lecture's.

Which groups? Choose a threshold, and join every two verifiers whose votes correlate
above it. Do that for each threshold from 1 down, and fit each grouping. Keep the best
by the *Bayesian information criterion* (BIC): the log-likelihood, minus a penalty for
each rate, since more rates always fit better.

Where it does not help. Two sets of verifiers may each agree within themselves more
than with each other. Either could be accurate while the other shares a bias, and the
votes fit both. This method assumes that the *more correlated* set shares one source
of error. If that set is really just excellent, the method loses badly. Both cases
occur. On our real model the assumption holds, and grouping finds the three correlated
verifiers with no labels. On some public panels of LLM judges it does not, and
grouping falls below counting (measurements.md).
"""

import math
import sys
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations, pairwise
from pathlib import Path
from typing import NamedTuple

if not __package__:  # run as a script: import from the parent directory
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from lecture03.common import real_table
from lecture03.common.algebra import Matrix, compute_correlations
from lecture03.common.baselines import vote_count, weaver
from lecture03.common.likelihood import compute_log_likelihood
from lecture03.common.panels import (
    Data,
    flatten_dataset,
    in_problems,
    make_symmetric_rates,
    planted,
    toy,
    with_copies,
)
from lecture03.common.scales import VOTE_SIGNS, standardize_column
from lecture03.common.seeds import SEEDS, format_seed_table
from lecture03.common.tables import positions, transpose
from verifier_tools import (
    Row,
    Vote,
    format_verifier_names,
    print_message,
    run_script,
    validate_votes,
)
from weaver_demo import (
    INITIAL_TPR,
    MIN_VERIFIERS,
    Fit,
    compute_log_odds,
    em_weak_supervision,
)

type Grouping = list[list[int]]  # each group's verifiers, by column index
# From 1 to 0.3. Below that, any two accurate verifiers may correlate.
CORRELATION_THRESHOLDS = [k / 20 for k in range(20, 5, -1)]
SEARCH_N_ITER = 50  # EM iterations that are enough to compare two groupings


class GroupedFit(NamedTuple):
    """The fit for one grouping of the verifiers."""

    groups: Grouping
    log_odds: list[float]  # for each row
    bic: float  # higher is better


def fit_correlated_votes(votes: Sequence[Row]) -> GroupedFit:
    """Choose the grouping with the best BIC, and score every row of `votes` with it."""
    columns = transpose(validate_votes(votes, "votes", MIN_VERIFIERS))
    r = compute_correlations([standardize_column(column) for column in columns])
    fits = [fit_groups(columns, groups, SEARCH_N_ITER) for groups in list_groupings(r)]
    best_fit = max(fits, key=lambda fit: fit.bic)
    return fit_groups(columns, best_fit.groups)


def list_groupings(r: Matrix) -> list[Grouping]:
    """Return, for each threshold, the groups that correlations `r` above it join."""
    groupings = []
    group_ids = list(range(len(r)))  # each verifier's group; at first, one each
    for threshold in CORRELATION_THRESHOLDS:
        for i, j in combinations(range(len(r)), 2):
            correlation = min(abs(r[i][j]), 1)  # rounding can take a copy's past 1
            new_id, old_id = group_ids[i], group_ids[j]
            if correlation > threshold and new_id != old_id:
                group_ids = [new_id if k == old_id else k for k in group_ids]
        groups = positions(group_ids)
        if len(groups) >= MIN_VERIFIERS and groups not in groupings:
            groupings.append(groups)
    return groupings


def build_conditional_columns(columns: Sequence[Row], group: list[int]) -> list[Row]:
    """Return the `columns` of `group`, each split by the earlier members' majority.

    Here the second verifier's votes are split in two: those where the first
    rejected, and those where it accepted.

    >>> build_conditional_columns([[1, 1, 0], [1, 0, 0]], [0, 1])
    [[1, 1, 0], [None, None, 0], [1, 0, None]]
    """
    conditional_columns = [columns[group[0]]]
    # For each row, the earlier members' acceptances minus their rejections.
    net_votes = [0] * len(columns[0])
    for previous_member, member in pairwise(group):
        signs = [VOTE_SIGNS[vote] for vote in columns[previous_member]]
        if math.sumprod(net_votes, signs) < 0:  # an inverted copy is a copy too
            signs = [-sign for sign in signs]
        net_votes = [total + sign for total, sign in zip(net_votes, signs, strict=True)]
        conditional_columns += split_column(columns[member], net_votes)
    return conditional_columns


def split_column(column: Row, net_votes: list[int]) -> list[Row]:
    """Split `column` into its votes where `net_votes` is negative, 0, and positive."""
    columns_by_sign: dict[int, list[Vote]] = {}
    for i, vote in enumerate(column):
        if vote is not None:
            sign = min(max(net_votes[i], -1), 1)
            if sign not in columns_by_sign:
                columns_by_sign[sign] = [None] * len(column)
            columns_by_sign[sign][i] = vote
    return [columns_by_sign[sign] for sign in sorted(columns_by_sign)]


def fit_groups(
    columns: Sequence[Row], groups: Grouping, n_iter: int | None = None
) -> GroupedFit:
    """Run the lecture's EM on the conditional columns of `groups`."""
    conditional_columns: list[Row] = []
    tpr: list[float] = []
    for group in groups:
        first_column, *later_columns = build_conditional_columns(columns, group)
        conditional_columns += [first_column, *later_columns]
        # At the start each group has one vote: its later members have weight 0.
        tpr += [INITIAL_TPR] + [0.5] * len(later_columns)
    start = Fit(0.5, tpr, fpr=[1 - rate for rate in tpr])

    rows = transpose(conditional_columns)
    fit = em_weak_supervision(rows, n_iter, start)
    parameter_count = 2 * len(conditional_columns)
    penalty = parameter_count * math.log(len(rows)) / 2
    bic = compute_log_likelihood(rows, fit) - penalty
    return GroupedFit(groups, compute_log_odds(rows, fit), bic)


def simulate_copies(seed: int, accuracy: float, copy_count: int, noise: float) -> Data:
    """Simulate three judges of `accuracy`, and `copy_count` copies of a poor one."""
    data = planted(make_symmetric_rates(accuracy, accuracy, accuracy, 0.6), seed=seed)
    return in_problems(with_copies(data, copy_count, noise, seed))


def build_cases(seed: int) -> dict[str, Data]:
    rates = [(0.8, 0.2), (0.7, 0.3), (0.85, 0.3), (0.75, 0.25), (0.35, 0.6)]
    return {
        "demo 1": toy(seed),
        "3 good, 4 copies of a poor one": simulate_copies(seed, 0.8, 4, noise=0),
        "5 independent": in_problems(planted(rates, seed=seed)),
        "3 excellent, 3 noisy copies": simulate_copies(seed, 0.9, 3, noise=0.2),
    }


def print_simulations() -> None:
    selection_runs = defaultdict(list)
    classification_runs = defaultdict(list)
    for seed in SEEDS:
        for name, data in build_cases(seed).items():
            grouped_scores = fit_correlated_votes(data.votes).log_odds
            method_scores = [vote_count(data.votes), weaver(data.votes), grouped_scores]
            ungrouped_data = data._replace(problems=())
            selection_runs[name].append(list(map(data.accuracy, method_scores)))
            accuracies = list(map(ungrouped_data.accuracy, method_scores))
            classification_runs[name].append(accuracies)
    header = ["", "count", "Weaver", "with groups"]
    title = "Selection accuracy, the best of 16."
    print(format_seed_table(title, header, selection_runs), end="\n\n")
    title = "Classification accuracy, from the same votes."
    print(format_seed_table(title, header, classification_runs), end="\n\n")


def print_real_model() -> None:
    data = flatten_dataset(real_table.read_dataset())
    fit = fit_correlated_votes(data.votes)
    group_names = []
    for group in fit.groups:
        if len(group) > 1:
            group_names.append(format_verifier_names(real_table.VERIFIER_NAMES, group))
    print_message(
        "On the real model's 240 problems it groups {}. Selecting the best of 16, it "
        "scores {:.3f}, against {:.3f} for Weaver and {:.3f} for the count.",
        "; ".join(group_names) or "nothing",
        data.accuracy(fit.log_odds),
        data.accuracy(weaver(data.votes)),
        data.accuracy(vote_count(data.votes)),
    )


def main() -> None:
    print_simulations()
    print_real_model()


if __name__ == "__main__":
    run_script(main)
