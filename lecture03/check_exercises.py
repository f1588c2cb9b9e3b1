"""Check attempts at exercises.py, with a hint for each incorrect one."""

import math
import random
import runpy
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

if not __package__:  # run as a script: import from the parent directory
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import weaver_demo as lecture
from lecture03.common import real_table
from lecture03.common.baselines import weaver
from lecture03.common.panels import Data, make_symmetric_rates, planted, with_copies
from lecture03.common.pruning import build_pruned_panels
from lecture03.common.real_table import SolutionStep
from lecture03.common.tables import transpose
from verifier_tools import Parser, run_script, wrap_text
from weaver_demo import COVERAGE, WEAVER, Fit, Results

type Attempt = Callable[..., Any]
type Check = Callable[[Attempt], str | None]  # it may return a remark on a pass
EXERCISE_DIRECTORY = Path(__file__).parent
TOLERANCE = 0.001  # of an answer to three decimals
COMMON_ERROR_TOLERANCE = 0.005  # relative, since an attempt may be rounded
MAX_SABOTAGED_ACCURACY = 0.7  # the targets of exercises 6, 7 and 9
MIN_REPAIRED_ACCURACY = 0.87
MIN_ACCURACY_GAIN = 0.03
MAX_PROBE_ERROR = 100  # so a divisor up to this counts as a cheap check


class IncorrectAttemptError(Exception):
    """An attempt is incorrect. The message is the hint."""


def check_number(actual: object, expected: float, hint: str) -> None:
    """Raise IncorrectAttemptError with `hint` unless `actual` is near `expected`."""
    if not isinstance(actual, int | float):
        raise IncorrectAttemptError(f"Expected a number, and got {actual!r}.")
    if not math.isclose(actual, expected, abs_tol=TOLERANCE):
        raise IncorrectAttemptError(f"Got {actual:.3f}. {hint}")


def choose_hint(
    actual: object, common_errors: Sequence[tuple[float, str]], default_hint: str
) -> str:
    """Return the hint of the one of `common_errors` whose value `actual` has."""
    if isinstance(actual, int | float):
        for value, hint in common_errors:
            if math.isclose(actual, value, rel_tol=COMMON_ERROR_TOLERANCE):
                return hint
    return default_hint


def convert_odds(odds: float) -> float:
    """Convert `odds` to a probability."""
    return odds / (1 + odds)


def check_by_hand(attempt: Attempt) -> None:
    prior_odds = 0.25 / 0.75
    ratio_a = 0.9 / 0.2  # the likelihood ratio of A's acceptance
    ratio_b = 0.2 / 0.6  # and of B's rejection
    odds = prior_odds * ratio_a * ratio_b
    expected = convert_odds(odds)
    common_errors = [
        (
            convert_odds(ratio_a * ratio_b),  # omitting B's ratio gives the same number
            "A factor is missing. There are three: the prior odds of 1 to 3, A's "
            "acceptance and B's rejection.",
        ),
        (odds, "Those are the odds. Return a probability: odds / (1 + odds)."),
        (math.log(odds), "Those are the log-odds. Return a probability."),
        (1 - expected, "That is the probability that the candidate is incorrect."),
        (100 * expected, "Return a number from 0 to 1, not a percentage."),
        (round(expected, 2), "Give three decimals."),
        (
            convert_odds(0.25 * ratio_a * ratio_b),
            "A prior of a quarter is odds of 1 to 3.",
        ),
        (
            convert_odds(prior_odds * ratio_a * 0.8 / 0.4),
            "B rejected it, and you counted an acceptance.",
        ),
        (
            convert_odds(prior_odds * ratio_a * 0.4 / 0.8),
            "A rejection multiplies the odds by (1 - TPR) / (1 - FPR), not by "
            "FPR / TPR.",
        ),
        (
            0.25 * 0.9 * 0.2,
            "That is P(correct, and these votes). Divide it by P(these votes).",
        ),
    ]
    actual = attempt()
    hint = "Start from the prior odds, and multiply by one ratio for each vote."
    check_number(actual, expected, choose_hint(actual, common_errors, hint))


def check_coverage(attempt: Attempt) -> None:
    hint = "For [0.5] and n = 3: how often are all three incorrect?"
    check_number(attempt([0.5], 3), 0.875, hint)
    hint = "For [0, 0.8] and n = 2: compute each problem first, and average last."
    check_number(attempt([0, 0.8], 2), 0.48, hint)


def check_swing(attempt: Attempt) -> None:
    actual = attempt(0.9, 0.3)
    accept_ratio = 0.9 / 0.3
    reject_ratio = 0.1 / 0.7
    odds_ratio = accept_ratio / reject_ratio
    no_log_hint = "The logarithm is missing. A weight is the log of a likelihood ratio."
    common_errors = [
        (odds_ratio, no_log_hint),
        (accept_ratio - reject_ratio, no_log_hint),
        (math.log10(odds_ratio), "That is the base-10 logarithm. Use math.log."),
        (math.log2(odds_ratio), "That is the base-2 logarithm. Use math.log."),
    ]
    hint = "For 0.9/0.3: add the weight of accepting, and subtract that of rejecting."
    hint = choose_hint(actual, common_errors, hint)
    check_number(actual, math.log(odds_ratio), hint)
    hint = "For 0.2/0.5: a contrarian's acceptance has a negative weight."
    check_number(attempt(0.2, 0.5), -math.log(4), hint)


def check_m_step(attempt: Attempt) -> None:
    expected_tpr = (0.9 + 0.6) / (0.9 + 0.3 + 0.6)
    expected_fpr = (0.1 + 0.4) / (0.1 + 0.7 + 0.4)
    tpr, fpr = attempt([1, 0, 1], [0.9, 0.3, 0.6])
    if tpr == fpr == 1:
        raise IncorrectAttemptError(
            "Both rates are 1, so the rejections are left out. `if vote:` is false "
            "for 0, as for None."
        )
    check_number(tpr, expected_tpr, "The TPR is incorrect. Weight each row by q.")
    check_number(fpr, expected_fpr, "The FPR is incorrect. Weight each row by 1 - q.")

    # The same rows, and an abstention, which must change nothing.
    hint = "A vote of None is an abstention. Leave abstentions out of both sums."
    try:
        tpr, fpr = attempt([1, 0, None, 1], [0.9, 0.3, 0.8, 0.6])
    except TypeError as error:
        raise IncorrectAttemptError(f"{format_exception(error)}. {hint}") from None
    check_number(tpr, expected_tpr, f"The TPR is incorrect. {hint}")
    check_number(fpr, expected_fpr, f"The FPR is incorrect. {hint}")


def check_orient(attempt: Attempt) -> None:
    scores = [6.0, -0.5, 0.5, -3.0, -1.5, 1.5]
    for labels, sign, hint in [
        ({0: True, 3: False}, 1, "If the labels agree with the scores, keep them."),
        ({3: True}, -1, "Swapping correct and incorrect negates every log-odds."),
        ({0: False}, -1, "A row labelled incorrect is evidence too."),
        (
            {0: True, 1: True, 2: False},
            1,
            "One confident agreement outweighs two narrow disagreements.",
        ),
        (
            {0: True, 4: True, 5: False},
            1,
            "Multiply the labels' probabilities; do not add.",
        ),
    ]:
        if list(attempt(scores.copy(), labels)) != [sign * z for z in scores]:
            raise IncorrectAttemptError(
                f"Incorrect for scores {scores} and labels {labels}. {hint}"
            )


def simulate_panel(seed: int) -> Data:
    """Simulate the judges of exercises 6 and 7."""
    return planted(make_symmetric_rates(0.8, 0.8, 0.8, 0.6), seed=seed)


def check_sabotage(attempt: Attempt) -> None:
    data = simulate_panel(0)
    votes = attempt([list(row) for row in data.votes])
    original_columns = transpose(data.votes)
    columns = transpose(votes)
    added_columns = columns[len(original_columns) :]
    keeps_originals = columns[: len(original_columns)] == original_columns
    adds_only_copies = all(column in original_columns for column in added_columns)
    if not (keeps_originals and adds_only_copies and len(added_columns) <= 4):
        raise IncorrectAttemptError(
            f"Got {len(columns)} columns. Keep the four, and add at most four exact "
            "copies."
        )
    accuracy = data.accuracy(weaver(votes))
    if accuracy >= MAX_SABOTAGED_ACCURACY:
        raise IncorrectAttemptError(
            f"EM still classifies {accuracy:.2f} of the rows correctly. Whose "
            "agreement would mislead it?"
        )


def check_mend(attempt: Attempt) -> None:
    for seed in range(3):
        data = with_copies(simulate_panel(seed), 4, noise=0.02, seed=seed)
        order = random.Random(seed).sample(range(7), 7)
        scores = list(attempt([[row[j] for j in order] for row in data.votes]))
        if len(scores) != len(data.votes):
            raise IncorrectAttemptError(
                f"Got {len(scores)} scores for {len(data.votes)} rows."
            )
        accuracy = data.accuracy([1 if score > 0 else -1 for score in scores])
        if accuracy < MIN_REPAIRED_ACCURACY:
            raise IncorrectAttemptError(choose_mend_hint(scores, accuracy))


def choose_mend_hint(scores: list[float], accuracy: float) -> str:
    if min(scores) >= 0 and max(scores) <= 1 and len(set(scores)) > 2:
        return (
            "These look like probabilities, and any score above 0 accepts its row. "
            "Subtract 0.5, or return log-odds."
        )
    return (
        f"It classifies {accuracy:.2f} of the rows correctly. Count how often each "
        "pair agrees."
    )


def check_em(attempt: Attempt) -> None:
    rates = [(0.9, 0.3), (0.7, 0.1), (0.8, 0.4), (0.3, 0.6)]
    votes = planted(rates, n=200, prior=0.3).votes
    for n_iter in (0, 1, 2, 10):
        actual = Fit(*attempt([list(row) for row in votes], n_iter))
        expected = lecture.em_weak_supervision(votes, n_iter)
        if not len(actual.tpr) == len(actual.fpr) == len(rates):
            raise IncorrectAttemptError(
                f"Got {len(actual.tpr)} TPRs and {len(actual.fpr)} FPRs for "
                f"{len(rates)} columns."
            )
        comparisons = [("pi", actual.pi, expected.pi)]
        for j in range(len(rates)):
            comparisons.append(("tpr", actual.tpr[j], expected.tpr[j]))
            comparisons.append(("fpr", actual.fpr[j], expected.fpr[j]))
        for name, value, expected_value in comparisons:
            hint = f"At n_iter={n_iter}, {name} is {expected_value:.3f}. "
            hint += choose_em_hint(n_iter, name, value, len(votes))
            check_number(value, expected_value, hint)


def choose_em_hint(n_iter: int, name: str, value: object, row_count: int) -> str:
    """Return the likely cause if parameter `name` has an incorrect `value`."""
    if n_iter == 0:
        return "Start at 0.5, 0.7 and 0.3, and run exactly n_iter iterations."
    if n_iter > 1:
        return "One iteration is correct. Does the next use the new pi, and new rates?"
    if name == "tpr":
        return "A TPR is sum q v / sum q."
    if name == "fpr":
        return "An FPR is sum (1 - q) v / sum (1 - q)."
    if value == 0.5:
        return "It has not changed. The M step sets pi too: it is the mean of q."
    if isinstance(value, float) and round(value * row_count, 6).is_integer():
        return "It looks as if q were 0 or 1. Keep each q a probability: a soft label."
    return "pi is the mean of q. In q, a rejection counts too: (1 - TPR) / (1 - FPR)."


def evaluate_added_verifier(votes: list[bool]) -> tuple[Results, Results]:
    """Return the results of the first pruned panel, without `votes` and with them."""
    names, *_ = build_pruned_panels().values()
    dataset = real_table.read_dataset(names)
    extended_dataset = lecture.add_verifier(dataset, votes)
    baseline = lecture.evaluate_methods(dataset, names)
    return baseline, lecture.evaluate_methods(extended_dataset, [*names, "yours"])


def check_own_verifier(attempt: Attempt) -> str:
    solutions = real_table.read_solution_steps()
    votes = [attempt(list(steps)) for steps in solutions]
    for vote in votes:
        if vote not in (True, False):
            raise IncorrectAttemptError(f"Return True or False, not {vote!r}.")

    baseline, results = evaluate_added_verifier(votes)
    baseline_accuracy = baseline.compute_accuracy(WEAVER)
    accuracy = results.compute_accuracy(WEAVER)
    em_fit, true_fit = results.em_fit, results.true_fit
    report = (
        f"With no labels, EM estimates its TPR at {em_fit.tpr[-1]:.2f} and its FPR at "
        f"{em_fit.fpr[-1]:.2f}; they are {true_fit.tpr[-1]:.2f} and "
        f"{true_fit.fpr[-1]:.2f}. Selecting the best of 16, Weaver goes from "
        f"{baseline_accuracy:.3f} to {accuracy:.3f}, against a coverage of "
        f"{results.compute_accuracy(COVERAGE):.3f}."
    )
    if accuracy < baseline_accuracy + MIN_ACCURACY_GAIN:
        raise IncorrectAttemptError(f"{report} Does it detect an error of exactly 10?")
    if not has_undetected_errors(attempt, [steps[0] for steps in solutions[::100]]):
        raise IncorrectAttemptError(
            "It rejects every error above some size, so it compares each step with the "
            "answer key. A check on remainders would accept some larger errors."
        )
    return report


def has_undetected_errors(attempt: Attempt, steps: Sequence[SolutionStep]) -> bool:
    """Return whether `attempt` accepts a larger error in `steps` than one it rejects.

    Recomputing a step never does, whatever its tolerance.
    """
    for step in steps:
        votes = []
        for error in range(1, MAX_PROBE_ERROR + 1):
            value = step.compute_expected_value() + error
            votes.append(attempt([step._replace(value=value)]))
        if False in votes and True in votes[votes.index(False) :]:
            return True
    return False


CHECKS: dict[str, Check] = {  # by the function's name in exercises.py, in its order
    "by_hand": check_by_hand,
    "coverage": check_coverage,
    "swing": check_swing,
    "m_step": check_m_step,
    "orient": check_orient,
    "sabotage": check_sabotage,
    "mend": check_mend,
    "em": check_em,
    "own_verifier": check_own_verifier,
}


def run_check(name: str, attempts: Mapping[str, Attempt]) -> str:
    """Check the exercise `name` among `attempts`, and return the result as text."""
    if name not in attempts:
        return "not in your file"
    try:
        remark = CHECKS[name](attempts[name])
    except NotImplementedError:
        return "not tried yet"
    except IncorrectAttemptError as hint:
        return f"incorrect. {hint}"
    except Exception as error:  # a student's code can fail in any way
        return f"failed. {format_exception(error)}"
    return f"correct. {remark}" if remark else "correct"


def format_exception(error: Exception) -> str:
    """Format `error` in one line, with its line number in exercises.py, if any."""
    location = ""
    for frame in traceback.extract_tb(error.__traceback__):
        if Path(frame.filename).name == "exercises.py":
            location = f" (line {frame.lineno})"
    return f"{type(error).__name__}: {error}{location}"


def main(argv: Sequence[str] | None = None) -> None:
    names = dict(enumerate(CHECKS, start=1))
    parser = Parser(description=__doc__)
    parser.add_argument("number", nargs="?", type=int, choices=names, help="just one")
    parser.add_argument("--answers", action="store_true", help="check worked answers")
    args = parser.parse_args(argv)
    filename = "exercise_answers.py" if args.answers else "exercises.py"
    try:  # execute the file again: in a notebook, an import would be cached
        attempts = runpy.run_path(str(EXERCISE_DIRECTORY / filename))
    except Exception as error:
        parser.error(f"cannot load {filename}. {format_exception(error)}")

    outcomes = []  # whether each exercise is correct
    for number in [args.number] if args.number else names:
        name = names[number]
        result = run_check(name, attempts)
        print(wrap_text(f"{number}. {name}: {result}", indent="   "), flush=True)
        outcomes.append(result.startswith("correct"))
    is_interactive = hasattr(sys, "ps1")  # as in a notebook, which has no exit status
    if not all(outcomes) and not is_interactive:
        sys.exit(1)


if __name__ == "__main__":
    run_script(main)
