"""Imports for the exercises, or for an experiment of your own.

    weaver(votes)          the lecture's method: each row's log-odds under EM's fit
    vote_count(votes)      the baseline: acceptances minus rejections
    planted(rates)         items on which independent judges vote
    with_copies(data, n)   the same, with the last judge duplicated
    in_problems(data)      the same, in groups of 16 to select from
    toy(seed)              the test set of demo 1

>>> data = planted([(0.9, 0.1), (0.7, 0.3), (0.2, 0.8)])
>>> data.accuracy(weaver(data.votes)) > data.accuracy(vote_count(data.votes))
True
"""

from lecture03.common.baselines import vote_count, weaver
from lecture03.common.panels import in_problems, planted, toy, with_copies

__all__ = ["in_problems", "planted", "toy", "vote_count", "weaver", "with_copies"]
