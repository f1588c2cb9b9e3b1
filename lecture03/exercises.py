"""Nine exercises, easiest first. Replace each `raise`, and check your attempt:

    python lecture03/check_exercises.py        (or add a number, for just one)

You may import from the project, as in `from lecture03.trials import weaver`.
Worked answers are in exercise_answers.py.
"""


def by_hand() -> float:
    """1. A posterior, with pencil and paper. Return it to three decimals.

    A quarter of all candidates are correct. Judge A (TPR 0.9, FPR 0.2) accepts this
    one, and judge B (TPR 0.8, FPR 0.4) rejects it. How probable is it to be correct?
    """
    raise NotImplementedError


def coverage(probabilities: list[float], n: int) -> float:
    """2. Expected coverage (pass@k), with `n` independent samples of each problem.

    One sample of problem i is correct with probability probabilities[i].
    """
    raise NotImplementedError


def swing(tpr: float, fpr: float) -> float:
    """3. Log odds ratio: what the log-odds gain if a rejection becomes an acceptance.

    Use natural logs. Which judge has the larger one: 0.99/0.90, or 0.70/0.30? And which
    would you rather have, alone, to select the best of 16?
    """
    raise NotImplementedError


def m_step(votes: list[int | None], q: list[float]) -> tuple[float, float]:
    """4. M step: one judge's (TPR, FPR), from its `votes` and the soft labels `q`.

    A vote of None is an abstention. There is no need to clip.
    """
    raise NotImplementedError


def orient(scores: list[float], labels: dict[int, bool]) -> list[float]:
    """5. Label switching: return the log-odds `scores`, or those of the switched fit.

    `labels` has the true labels of a few rows, by index. Choose the fit under which
    those labels are more likely.
    """
    raise NotImplementedError


def sabotage(votes: list[list[int]]) -> list[list[int]]:
    """6. Correlated errors: mislead EM by copying. Return `votes` with columns added.

    The judges are three at 0.8/0.2, then one at 0.6/0.4, and EM classifies about 0.9
    of the rows correctly. Add at most four columns, each a copy of an existing
    one, so that it falls below 0.7.
    """
    raise NotImplementedError


def mend(votes: list[list[int]]) -> list[float]:
    """7. Pruning: return a score for each row of `votes`, above 0 to accept it.

    The panel is that of exercise 6, but the columns are shuffled, and each copy
    differs from its source on a few rows. Reach 0.87 with no labels. Try it
    without correlated.py.
    """
    raise NotImplementedError


def em(votes: list[list[int]], n_iter: int) -> tuple[float, list[float], list[float]]:
    """8. Expectation-maximisation, from memory. Return (pi, tpr, fpr).

    Start at pi = 0.5, with every TPR 0.7 and every FPR 0.3. In each of `n_iter`
    iterations, compute every row's q by Bayes' rule, and then count pi and the rates
    from those. Every vote is 0 or 1, and there is no need to clip. Your own `m_step`
    may help, but import nothing.
    """
    raise NotImplementedError


def own_verifier(steps: list[tuple[int, str, int, int]]) -> bool:
    """9. A verifier of your own, for a real model. Return True to accept a solution.

    `steps` has the solution's steps: 60 * 5 = 300 is (60, "*", 5, 300), and the
    operators are +, - and *. Open real_model.csv to see the model's errors. Find a
    check that is cheaper than recomputing the steps, as `last_digit` is. Such a check
    accepts some errors that are larger than ones it rejects, and the checker tests
    that: comparing with the true value fails, with any tolerance.

    The checker adds your verifier to the pruned panel of real_model.py, and prints
    EM's estimate of it. Raise Weaver's accuracy by 0.03 or more.

    That takes a strong check. It must detect most of the errors that the others accept,
    and most of those are off by exactly 10. Checks of sign, size or parity miss them. A
    check on remainders can detect them, if you choose the divisor well.
    """
    raise NotImplementedError
