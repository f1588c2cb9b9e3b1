"""Explain two ways in which a changed panel misleads EM.

*Label switching*: contrarians outweigh the others, and EM swaps the two classes.
*A dominant verifier*: EM takes a verifier and its copy for perfect, and their vote
then outweighs all the others.
"""

from collections.abc import Sequence
from typing import NamedTuple

from lecture03.common.interventions import select_verifiers
from lecture03.common.tables import is_constant_within, transpose
from verifier_tools import (
    Row,
    abbreviate_name,
    flatten,
    format_message,
    mean,
    print_message,
    print_observation,
)
from weaver_demo import (
    WEAVER,
    Candidate,
    Dataset,
    Fit,
    Results,
    compute_log_odds,
    compute_youden_j,
    em_weak_supervision,
    get_labels,
    get_votes,
    pick,
)


def select_candidates(dataset: Dataset, fit: Fit) -> list[Candidate]:
    """Return what Bayes' rule selects for each problem of `dataset`, under `fit`."""
    selections = []
    for candidates in dataset:
        log_odds = compute_log_odds(get_votes(candidates), fit)
        selections.append(pick(candidates, log_odds))
    return selections


def is_label_switched(results: Results) -> bool:
    """Return whether EM, overall, trusts the contrarians and inverts the others."""
    em_youden_j = compute_youden_j(results.em_fit)
    true_youden_j = compute_youden_j(results.true_fit)
    agreement = 0.0
    for estimate, true_value in zip(em_youden_j, true_youden_j, strict=True):
        agreement += estimate * true_value  # below 0 if the signs differ
    return agreement < 0


def print_label_switching(results: Results) -> None:
    fit = results.em_fit
    switched_fit = Fit(1 - fit.pi, tpr=fit.fpr, fpr=fit.tpr)
    print_observation(
        "Label switching: EM has swapped correct and incorrect. Weaver scores {:.3f}, "
        "and the same fit swapped back would score {:.3f}. EM starts by trusting every "
        "verifier, so it follows the stronger group, even a group of contrarians. "
        "Votes cannot show this; a few labels would.",
        results.compute_accuracy(WEAVER),
        mean(get_labels(select_candidates(results.test_set, switched_fit))),
    )


def find_copies(rows: Sequence[Row]) -> list[tuple[int, int]]:
    """Return (original, copy) for each verifier that votes as an earlier one does."""
    columns = transpose(rows)
    pairs = []
    for j, column in enumerate(columns):
        original_index = columns.index(column)
        if original_index != j:
            pairs.append((original_index, j))
    return pairs


def find_correlated_copies(results: Results) -> list[tuple[int, int]]:
    """Return the copies in EM's votes that break conditional independence.

    Two perfect judges have equal votes too, but they share no error. If the label alone
    determines a verifier's vote, that vote is independent of every other.
    """
    labels = get_labels(flatten(results.test_set))
    columns = transpose(results.em_votes)
    pairs = find_copies(results.em_votes)
    return [(j, k) for j, k in pairs if not is_constant_within(columns[j], labels)]


class Dominance(NamedTuple):
    """How far one copied verifier determines Weaver's selections."""

    favoured_vote: int  # the vote that EM counts in a candidate's favour
    followed_count: int  # problems where the selection has it, if any candidate has
    lost_count: int  # where that excludes all correct candidates, and one was selected


def measure_dominance(
    results: Results, j: int, previous_selections: Sequence[Candidate]
) -> Dominance:
    """Measure verifier `j`. `previous_selections` are Weaver's, without the copies."""
    favoured_vote = 1 if compute_youden_j(results.em_fit)[j] >= 0 else 0
    selections = select_candidates(results.test_set, results.em_fit)
    followed_count = 0
    lost_count = 0
    for candidates, previous_selection, selection in zip(
        results.test_set, previous_selections, selections, strict=True
    ):
        favoured_candidates = [c for c in candidates if c.votes[j] == favoured_vote]
        is_followed = selection in favoured_candidates
        if is_followed or not favoured_candidates:
            followed_count += 1
        has_correct_candidate = any(get_labels(favoured_candidates))
        if previous_selection.correct and is_followed and not has_correct_candidate:
            lost_count += 1
    return Dominance(favoured_vote, followed_count, lost_count)


def select_without_copies(
    results: Results, copy_indices: Sequence[int]
) -> list[Candidate]:
    """Return Weaver's selections without the verifiers at `copy_indices`."""
    indices = [j for j in range(len(results.names)) if j not in copy_indices]
    em_votes = []
    for row in results.em_votes:
        em_votes.append([row[j] for j in indices])
    test_set = select_verifiers(results.test_set, indices)
    return select_candidates(test_set, em_weak_supervision(em_votes))


def print_dominance(results: Results, copies: Sequence[tuple[int, int]]) -> None:
    """Print the effect of `copies`, which are pairs of indices (original, copy)."""
    for j, k in copies:
        print_observation(
            "{} has the same votes as {}.",
            abbreviate_name(results.names[k], results.names),
            abbreviate_name(results.names[j], results.names),
        )
    previous_selections = select_without_copies(results, [k for _, k in copies])
    print_observation(
        "The duplicate votes take Weaver from {:.3f} to {:.3f}. Independent verifiers "
        "always agree only if they are always correct, or always incorrect. If EM "
        "infers that of a verifier and its duplicate, their vote dominates the others.",
        mean(get_labels(previous_selections)),
        results.compute_accuracy(WEAVER),
    )
    for j in sorted({original_index for original_index, _ in copies}):
        dominance = measure_dominance(results, j, previous_selections)
        print_observation(
            "The TPR - FPR of {} is {:.2f}, and EM estimates {:.2f}. Weaver follows "
            "it{} on {} of {} problems. That excludes every correct candidate on {} "
            "problems where Weaver selected one without the duplicate.",
            abbreviate_name(results.names[j], results.names),
            compute_youden_j(results.true_fit)[j],
            compute_youden_j(results.em_fit)[j],
            format_message(", inverted,") if dominance.favoured_vote == 0 else "",
            dominance.followed_count,
            len(results.test_set),
            dominance.lost_count,
        )


def print_diagnosis(results: Results) -> None:
    """Print what misled EM, if anything."""
    is_switched = is_label_switched(results)
    copies = find_correlated_copies(results)
    if is_switched or copies:
        print()
        print_message("Diagnosis")
    if is_switched:
        print_label_switching(results)
    if copies:
        print_dominance(results, copies)
