"""What a user's labels determine, whatever the method."""

from collections.abc import Sequence

from lecture03.common.tables import Ids, Labels, group_equal_answers


def propagate_labels(labels: Labels, problems: Ids, answers: Ids) -> Labels:
    """Copy each of `labels` to the rows with an equal answer, unless two conflict."""
    propagated_labels = list(labels)
    if not (labels and problems and answers):
        return propagated_labels
    for indices in group_equal_answers(problems, answers):
        distinct_labels = {labels[i] for i in indices} - {None}
        if len(distinct_labels) == 1:
            label = distinct_labels.pop()
            for i in indices:
                propagated_labels[i] = label
    return propagated_labels


def index_labels(labels: Labels) -> dict[int, bool]:
    """Return the `labels` that are not None, by row index."""
    return {i: bool(label) for i, label in enumerate(labels) if label is not None}


def override_scores(scores: Sequence[float], labels: Labels) -> list[float]:
    """Put the rows labelled correct above all `scores`, and the incorrect below."""
    new_scores = list(scores)
    bound = max(map(abs, scores)) + 1
    for i, label in enumerate(labels):
        if label is not None:
            new_scores[i] = bound if label else -bound
    return new_scores
