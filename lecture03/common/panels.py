"""Data to evaluate a method on: the toy world, and judges with planted rates."""

import random
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import weaver_demo as lecture
from lecture03.common.grading import evaluate_scores
from lecture03.common.tables import Scores
from verifier_tools import Row, flatten, mean
from weaver_demo import EXTRA_JUDGES, JUDGES, N_CANDIDATES, Dataset


class Data(NamedTuple):
    """A labelled table of votes. Each list has one entry per candidate, or is empty."""

    votes: Sequence[Row]
    labels: Sequence[bool]
    problems: Sequence[int] = ()  # empty where each row is classified separately
    answers: Sequence[int] = ()
    scores: Sequence[Scores] = ()  # the raw scores behind the votes

    def accuracy(self, scores: Sequence[float]) -> float:
        """Evaluate `scores`: selection accuracy, or classification with no problems."""
        return mean(evaluate_scores(scores, self.labels, self.problems))

    def select_rows(self, indices: Sequence[int]) -> Data:
        """Return the same table with only the rows at `indices`."""

        def select_values[T](values: Sequence[T]) -> Sequence[T]:
            return [values[i] for i in indices] if values else ()

        return Data(
            votes=select_values(self.votes),
            labels=select_values(self.labels),
            problems=select_values(self.problems),
            answers=select_values(self.answers),
            scores=select_values(self.scores),
        )


def flatten_dataset(dataset: Dataset) -> Data:
    """Convert the demo's `dataset` to one row per candidate."""
    problems = []
    for problem_index, problem_candidates in enumerate(dataset):
        problems += [problem_index] * len(problem_candidates)
    candidates = flatten(dataset)
    scores = []
    for candidate in candidates:  # a judge has no raw score, so its vote is used
        judge_votes = candidate.votes[len(candidate.scores) :]
        scores.append(candidate.scores + judge_votes)
    return Data(
        votes=lecture.get_votes(candidates),
        labels=lecture.get_labels(candidates),
        problems=problems,
        answers=[candidate.answer for candidate in candidates],
        scores=scores,
    )


def build_toy_test_set(
    seed: int, demo: int = 1, n_candidates: int = N_CANDIDATES
) -> Dataset:
    """Return the test set of `demo` 1 or 2."""
    judges = JUDGES if demo == 1 else JUDGES | EXTRA_JUDGES
    dataset = lecture.build_candidates(seed, lecture.N_PROBLEMS, n_candidates)
    _, test_set = lecture.split_dev_test(lecture.add_judges(dataset, judges, seed + 2))
    return test_set


@cache
def toy(seed: int, demo: int = 1, n_candidates: int = N_CANDIDATES) -> Data:
    """Build the toy world's test set for `demo` 1 or 2, with one row per candidate."""
    return flatten_dataset(build_toy_test_set(seed, demo, n_candidates))


def planted(
    rates: Sequence[tuple[float, float]],
    n: int = 2000,
    prior: float = 0.5,
    seed: int = 0,
) -> Data:
    """Simulate `n` items and independent judges, one for each (TPR, FPR) in `rates`."""
    rng = random.Random(seed)
    labels = [rng.random() < prior for _ in range(n)]
    tprs = [tpr for tpr, _ in rates]
    fprs = [fpr for _, fpr in rates]
    votes = []
    for is_correct in labels:
        probabilities = tprs if is_correct else fprs
        votes.append([int(rng.random() < probability) for probability in probabilities])
    return Data(votes, labels)


def make_symmetric_rates(*accuracies: float) -> list[tuple[float, float]]:
    """Return the (TPR, FPR) of judges with these `accuracies` on both classes.

    >>> make_symmetric_rates(0.75, 0.5)
    [(0.75, 0.25), (0.5, 0.5)]
    """
    return [(accuracy, 1 - accuracy) for accuracy in accuracies]


def with_copies(data: Data, copies: int, noise: float = 0, seed: int = 0) -> Data:
    """Duplicate the last judge: `copies` columns, with a fraction `noise` flipped."""
    rng = random.Random(f"{seed}|copies")
    votes = []
    for *row, last_vote in data.votes:
        for _ in range(copies):
            is_flipped = rng.random() < noise
            row.append(int(not last_vote) if is_flipped else last_vote)
        votes.append(row)
    return data._replace(votes=votes)


def in_problems(data: Data, size: int = N_CANDIDATES) -> Data:
    """Group the rows into problems of `size` candidates, for the selection task."""
    return data._replace(problems=[i // size for i in range(len(data.votes))])
