"""The baselines for a new method: three simple rules, and the lecture's Weaver.

Each returns a score for every row. Higher is better, and above 0 accepts the row.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from lecture03.common.scales import min_max
from lecture03.common.tables import Ids, Scores
from verifier_tools import Row
from weaver_demo import compute_log_odds, em_weak_supervision


def weaver(votes: Sequence[Row]) -> list[float]:
    """Fit EM to `votes`, and return each row's log-odds: the lecture's method."""
    return compute_log_odds(votes, em_weak_supervision(votes))


def vote_count(votes: Iterable[Row]) -> list[float]:
    """Return the unweighted vote for each row: acceptances minus rejections."""
    return [row.count(1) - row.count(0) for row in votes]


def compute_mean_scores(columns: Iterable[Scores]) -> list[float]:
    """Return each row's mean over the min-max scaled `columns`, minus 0.5."""
    totals: list[float] = []
    counts: list[int] = []
    for column in columns:  # one at a time, since a table can be large
        if not totals:
            totals = [0.0] * len(column)
            counts = [0] * len(column)
        for i, score in enumerate(min_max(column)):
            if score is not None:
                totals[i] += score
                counts[i] += 1
    pairs = zip(totals, counts, strict=True)
    return [total / count - 0.5 if count else 0.0 for total, count in pairs]


def count_equal_answers(problems: Ids, answers: Ids) -> list[float]:
    """Return majority vote as a score: how often each row's answer is given."""
    counts = Counter(zip(problems, answers, strict=True))
    scores: list[float] = []
    for problem, answer in zip(problems, answers, strict=True):
        scores.append(0 if answer is None else counts[problem, answer])
    return scores
