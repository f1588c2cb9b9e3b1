"""Change one thing about a panel's votes, to test whether it causes an effect."""

import random
from collections.abc import Sequence

from verifier_tools import flatten
from weaver_demo import Candidate, Dataset, split_dev_test


def select_verifiers(dataset: Dataset, indices: Sequence[int]) -> Dataset:
    """Return a copy of `dataset` with the votes at `indices`, which may repeat."""

    def select_votes(candidate: Candidate) -> Candidate:
        return candidate._replace(votes=tuple([candidate.votes[j] for j in indices]))

    return [list(map(select_votes, candidates)) for candidates in dataset]


def shuffle_verifier(dataset: Dataset, j: int, seed: int | str) -> Dataset:
    """Return a copy of `dataset` in which the errors of verifier `j` are independent.

    Its votes are permuted among the correct candidates, and among the incorrect ones.
    So its TPR and FPR stay the same, on the dev set and on the test set. This uses the
    labels: it is an experiment, and not a method.

    Its errors also become independent between the candidates of one problem. That
    helps every selection method, so a rise in accuracy shows little. Look instead at
    the rate error, and at Weaver's distance from the weights that labels give.
    """
    rng = random.Random(f"{seed}|shuffle")
    dev_set, test_set = split_dev_test(dataset)
    return shuffle_by_class(dev_set, j, rng) + shuffle_by_class(test_set, j, rng)


def shuffle_by_class(dataset: Dataset, j: int, rng: random.Random) -> Dataset:
    """Give each candidate the vote `j` of a random candidate with the same label."""
    sources_by_label = {}
    for label in (True, False):
        sources = [each for each in flatten(dataset) if each.correct == label]
        rng.shuffle(sources)
        sources_by_label[label] = sources

    new_dataset = []
    for candidates in dataset:
        new_candidates = []
        for candidate in candidates:
            source = sources_by_label[candidate.correct].pop()
            new_candidates.append(copy_vote(source, candidate, j))
        new_dataset.append(new_candidates)
    return new_dataset


def copy_vote(source: Candidate, target: Candidate, j: int) -> Candidate:
    """Return `target` with the vote `j` of `source`, and the raw score behind it."""
    votes = list(target.votes)
    votes[j] = source.votes[j]
    scores = list(target.scores)
    if j < len(scores):  # a judge has no raw score
        scores[j] = source.scores[j]
    return target._replace(scores=tuple(scores), votes=tuple(votes))
