"""Change one thing about a panel's votes, to test whether it causes an effect."""

import random
from collections.abc import Collection, Sequence

from lecture03.common.tables import positions, transpose
from verifier_tools import Row, flatten
from weaver_demo import Candidate, Dataset, get_labels, get_votes, split_dev_test

SHUFFLE_NOTE = (
    "Only EM's fit uses the shuffled votes. Everything else uses the original votes."
)


def select_verifiers(dataset: Dataset, indices: Sequence[int]) -> Dataset:
    """Return a copy of `dataset` with the votes at `indices`, which may repeat."""

    def select_votes(candidate: Candidate) -> Candidate:
        return candidate._replace(votes=tuple([candidate.votes[j] for j in indices]))

    return [list(map(select_votes, candidates)) for candidates in dataset]


def shuffle_test_votes(
    dataset: Dataset, names: Sequence[str], shuffled_names: Collection[str], seed: int
) -> Sequence[Row]:
    """Return the test votes of `dataset`, with those of `shuffled_names` shuffled.

    These rows are only for EM to fit. Every method still selects with the original
    votes, so nothing but Weaver's weights can change. Selecting with shuffled votes
    would change a second thing: how the errors cluster within a problem.
    """
    _, test_set = split_dev_test(dataset)
    candidates = flatten(test_set)
    labels = get_labels(candidates)
    columns = []
    for name, votes in zip(names, transpose(get_votes(candidates)), strict=True):
        if name in shuffled_names:
            rng = random.Random(f"{seed}|{name}|shuffle")
            columns.append(shuffle_by_class(votes, labels, rng))
        else:
            columns.append(list(votes))
    return transpose(columns)


def shuffle_by_class[T](
    values: Sequence[T], labels: Sequence[bool], rng: random.Random
) -> list[T]:
    """Permute `values` among the correct candidates, and among the incorrect ones.

    A verifier then keeps its TPR and FPR, but its errors are independent of every other
    verifier's. This uses the `labels`: it is an experiment, and not a method.
    """
    shuffled_values = list(values)
    for indices in positions(labels):
        class_values = [values[i] for i in indices]
        rng.shuffle(class_values)
        for i, value in zip(indices, class_values, strict=True):
            shuffled_values[i] = value
    return shuffled_values
