"""The evaluation of scores against labels, for the lessons and the picker.

There are two tasks, and their accuracies cannot be compared:

    selection        take the top-scoring candidate of each problem. Is it correct?
    classification   accept each candidate whose score is above 0. Is that its label?

Selection is often the easier: of sixteen candidates, only one has to be certain.
"""

from collections.abc import Sequence

from lecture03.common.tables import Ids, positions


def evaluate_scores(
    scores: Sequence[float], labels: Sequence[float], problems: Ids = ()
) -> list[float]:
    """Return the accuracy on each of `problems` or, with none, on each row.

    The order of a table's rows may carry information, so it cannot break a tie. A tie
    counts as the fraction of the tied candidates that are correct.

    >>> evaluate_scores([2, 2, 1, 5], [True, False, False, True], problems="aaab")
    [0.5, 1.0]
    >>> evaluate_scores([2, -1, 0], [True, True, False])
    [1.0, 0.0, 0.5]
    """
    accuracies = []
    if problems:
        for indices in positions(problems):
            max_score = max([scores[i] for i in indices])
            tied_labels = [labels[i] for i in indices if scores[i] == max_score]
            accuracies.append(sum(tied_labels) / len(tied_labels))
    else:
        for score, label in zip(scores, labels, strict=True):
            is_accepted = score > 0
            accuracies.append(0.5 if score == 0 else float(is_accepted == label))
    return accuracies
