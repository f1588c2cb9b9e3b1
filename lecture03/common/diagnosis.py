"""Explain two ways in which a changed panel misleads EM.

*Label switching*: contrarians outweigh the others, and EM swaps the two classes.
*A dominant verifier*: EM takes a verifier and its copy for perfect, and their vote
then outweighs all the others.
"""

from collections.abc import Sequence
from typing import NamedTuple

from verifier_tools import (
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


def select_verifiers(dataset: Dataset, indices: Sequence[int]) -> Dataset:
    """Return a copy of `dataset` with the votes at `indices`, which may repeat."""

    def select_votes(candidate: Candidate) -> Candidate:
        return candidate._replace(votes=tuple([candidate.votes[j] for j in indices]))

    return [list(map(select_votes, candidates)) for candidates in dataset]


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


def find_copies(sources: Sequence[str]) -> list[tuple[int, int]]:
    """Return the indices (original, copy) of each repeated name in `sources`."""
    pairs = []
    for j, source in enumerate(sources):
        original_index = sources.index(source)
        if original_index != j:
            pairs.append((original_index, j))
    return pairs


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


def select_without_copies(test_set: Dataset, sources: Sequence[str]) -> list[Candidate]:
    """Return Weaver's selections when each of `sources` votes only once."""
    original_indices = sorted({sources.index(source) for source in sources})
    dataset = select_verifiers(test_set, original_indices)
    return select_candidates(dataset, em_weak_supervision(get_votes(flatten(dataset))))


def print_dominance(results: Results, sources: Sequence[str]) -> None:
    previous_selections = select_without_copies(results.test_set, sources)
    print_observation(
        "Copying takes Weaver from {:.3f} to {:.3f}. Independent verifiers always "
        "agree only if they are always correct, or always incorrect. If EM infers that "
        "of a verifier and its copy, their vote dominates the others.",
        mean(get_labels(previous_selections)),
        results.compute_accuracy(WEAVER),
    )
    for j in sorted({original_index for original_index, _ in find_copies(sources)}):
        dominance = measure_dominance(results, j, previous_selections)
        print_observation(
            "The TPR - FPR of {} is {:.2f}, and EM estimates {:.2f}. Weaver follows "
            "it{} on {} of {} problems. That excludes every correct candidate on {} "
            "problems where Weaver selected one without the copy.",
            abbreviate_name(results.names[j], results.names),
            compute_youden_j(results.true_fit)[j],
            compute_youden_j(results.em_fit)[j],
            format_message(", inverted,") if dominance.favoured_vote == 0 else "",
            dominance.followed_count,
            len(results.test_set),
            dominance.lost_count,
        )


def print_diagnosis(results: Results, sources: Sequence[str]) -> None:
    """Print what misled EM, if anything. `sources` names the origin of each column."""
    is_switched = is_label_switched(results)
    has_copies = bool(find_copies(sources))
    if is_switched or has_copies:
        print()
        print_message("Diagnosis")
    if is_switched:
        print_label_switching(results)
    if has_copies:
        print_dominance(results, sources)
