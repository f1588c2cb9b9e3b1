"""A toy world to verify answers in: problems, a language model, PRM and ORM.

A problem is a chain of arithmetic steps. At each step a ToyLLM writes the correct
value, or makes one of four *step errors*, and continues from what it wrote.

Not all step errors are random. At some steps the model's most probable value is an
incorrect one: a *systematic error*. Sampling again tends to repeat it, and a model
that checks its own solution tends to accept it. Models of different sizes share part
of their logits, as real ones share training data, so their errors are correlated.

>>> rng = random.Random(0)
>>> [problem] = make_problem_set(rng, n_problems=1, min_steps=3, max_steps=3)
>>> print(problem)
Start with 63, then + 18, then * 5, then - 21.
>>> print(ToyLLM(1e10).generate(problem, rng, temperature=0.7))
63 + 18 = 82  <- error: should be 81
82 * 5 = 410
410 - 21 = 399  <- error: should be 389

After the toy world come the helpers that weaver_demo.py needs: statistics, input
validation, text formatting, and one-line error messages.
"""

import argparse
import io
import math
import os
import random
import re
import statistics
import sys
import unicodedata
import warnings
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import accumulate
from operator import add, mul, sub
from typing import Literal, NamedTuple, NoReturn

__version__ = "0.7.0"

# ---- Problems and solutions ---------------------------------------------------

OPERATIONS: dict[str, Callable[[int, int], int]] = {"+": add, "-": sub, "*": mul}


class Step(NamedTuple):
    """One operation on the running value, such as `+ 7`."""

    operator: str
    operand: int

    def apply(self, value: int) -> int:
        return OPERATIONS[self.operator](value, self.operand)


class Problem(NamedTuple):
    """A start value, and the steps to apply to it in order."""

    start: int
    steps: tuple[Step, ...]

    def answer(self) -> int:
        """Compute the true final answer. No verifier may call this."""
        value = self.start
        for step in self.steps:
            value = step.apply(value)
        return value

    def __str__(self) -> str:
        """Format the problem. This text also seeds the models' logits."""
        steps = ", then ".join(f"{step.operator} {step.operand}" for step in self.steps)
        return f"Start with {self.start}, then {steps}."


class Solution(NamedTuple):
    """One attempt at a problem. Printing it marks the step errors."""

    problem: Problem
    steps: tuple[int, ...]  # the value written after each step
    answer: int  # the last of them
    correct: bool  # the label: no verifier may read it

    def __str__(self) -> str:
        lines = []
        previous_value = self.problem.start
        for step, value in zip(self.problem.steps, self.steps, strict=True):
            line = f"{previous_value} {step.operator} {step.operand} = {value}"
            expected_value = step.apply(previous_value)
            if value != expected_value:
                line += f"  <- error: should be {expected_value}"
            lines.append(line)
            previous_value = value
        return "\n".join(lines)


def make_problem_set(
    rng: random.Random, n_problems: int = 240, min_steps: int = 3, max_steps: int = 8
) -> list[Problem]:
    """Draw `n_problems` arithmetic problems of `min_steps` to `max_steps` steps."""
    if not 1 <= min_steps <= max_steps:
        raise ValueError(
            f"min_steps must be from 1 to max_steps ({max_steps}), got {min_steps}"
        )

    problems = []
    for _ in range(n_problems):
        step_count = rng.randint(min_steps, max_steps)
        start = rng.randint(10, 99)
        steps = tuple(draw_step(rng) for _ in range(step_count))
        problems.append(Problem(start, steps))
    return problems


def draw_step(rng: random.Random) -> Step:
    operator = rng.choice("+-*")
    max_operand = 5 if operator == "*" else 49  # small factors keep values readable
    return Step(operator, rng.randint(2, max_operand))


# ---- The toy language model ---------------------------------------------------

ERRORS = (0, 1, -1, 10, -10)  # written value minus correct value; 0 is no error

# At each step a model has a logit for each entry of ERRORS. With these constants about
# half of the 10B model's samples are correct, and it has a systematic error on about
# one problem in six.
BASE_SIZE = 1e10
CORRECT_LOGIT = 2.4  # of the correct value, for a model of BASE_SIZE
LOGIT_GAIN_PER_DECADE = 0.6  # what ten times the parameters add to that
MEAN_ERROR_LOGIT = -1  # of an incorrect value
SHARED_STD = 1.1  # standard deviation of the part of that logit which all models share
MODEL_STD = 0.9  # and of the part that is specific to one model

CACHE_SIZE = 4  # one problem is scored at a time, so only its results are reused


class ToyLLM(NamedTuple):
    """A simulated model with `size` parameters. Larger is more accurate."""

    size: float

    def __str__(self) -> str:
        """Format the size as models are named, such as "10B" or "100M"."""
        if self.size >= 1e9:
            return f"{self.size / 1e9:g}B"
        return f"{self.size / 1e6:g}M"

    def sample_steps(
        self, problem: Problem, rng: random.Random, temperature: float
    ) -> tuple[int, ...]:
        """Sample the value written after each step. An error is carried forward."""
        value = problem.start
        values = []
        cdfs = compute_step_cdfs(self, problem, temperature)
        for step, cdf in zip(problem.steps, cdfs, strict=True):
            error = ERRORS[bisect(cdf, rng.random())]
            value = step.apply(value) + error
            values.append(value)
        return tuple(values)

    def generate(
        self, problem: Problem, rng: random.Random, temperature: float = 0.7
    ) -> Solution:
        """Sample and label one solution. A `temperature` of 0 is greedy decoding."""
        steps = self.sample_steps(problem, rng, temperature)
        return Solution(problem, steps, steps[-1], steps[-1] == problem.answer())


@lru_cache(CACHE_SIZE)
def compute_step_probabilities(
    model: ToyLLM, problem: Problem, temperature: float
) -> tuple[tuple[float, ...], ...]:
    """Return, for each step of `problem`, the softmax over ERRORS at `temperature`.

    The logits are seeded by the problem's text, so they are the same whenever `model`
    meets this problem. A systematic error is a step where an incorrect value drew a
    higher logit than the correct value has.
    """
    if model.size <= 0:
        raise ValueError(f"the model's size must be positive, got {model.size}")
    if temperature < 0:
        raise ValueError(f"temperature must be non-negative, got {temperature}")
    shared_rng = random.Random(f"{problem}")
    model_rng = random.Random(f"{problem}|{model.size:g}")
    decades = math.log10(model.size / BASE_SIZE)
    correct_logit = CORRECT_LOGIT + LOGIT_GAIN_PER_DECADE * decades

    step_probabilities = []
    for _step in problem.steps:
        logits = [correct_logit]
        for _error in ERRORS[1:]:
            shared_part = shared_rng.gauss(MEAN_ERROR_LOGIT, SHARED_STD)
            model_part = model_rng.gauss(0, MODEL_STD)
            logits.append(shared_part + model_part)
        step_probabilities.append(softmax(logits, temperature))
    return tuple(step_probabilities)


@lru_cache(CACHE_SIZE)
def compute_step_cdfs(
    model: ToyLLM, problem: Problem, temperature: float
) -> list[list[float]]:
    """Return each step's cumulative distribution (CDF) over ERRORS, without the last 1.

    Probabilities of 0.5, 0.3 and 0.2 give [0.5, 0.8]. A uniform draw from [0, 1) then
    falls in each of the three intervals with the corresponding probability.
    """
    cdfs = []
    for probabilities in compute_step_probabilities(model, problem, temperature):
        cdfs.append(list(accumulate(probabilities[:-1])))
    return cdfs


def softmax(logits: Sequence[float], temperature: float = 1) -> tuple[float, ...]:
    """Return probabilities proportional to exp(logit / `temperature`); argmax at 0."""
    max_logit = max(logits)  # subtracted from every logit, so that exp cannot overflow
    if temperature == 0:
        weights = [float(x == max_logit) for x in logits]
    else:
        weights = [math.exp((x - max_logit) / temperature) for x in logits]
    total = math.fsum(weights)
    return tuple(weight / total for weight in weights)


EPSILON = 1e-12  # replaces a probability of 0, whose log is not finite
MIN_LOG_ODDS = -700.0  # a little below this, exp(-log_odds) overflows


def log(probability: float) -> float:
    """Return the natural log of `probability`, kept finite at exactly 0."""
    return math.log(probability or EPSILON)


def logit(probability: float) -> float:
    """Convert `probability` to log-odds: log(p / (1 - p))."""
    return log(probability) - log(1 - probability)


def sigmoid(log_odds: float) -> float:
    """Convert `log_odds` to a probability: odds / (1 + odds)."""
    if log_odds < MIN_LOG_ODDS:
        return 0.0
    return 1.0 / (1.0 + math.exp(-log_odds))


# ---- Two kinds of verifier ----------------------------------------------------

PRM_NOISE_STD = 1  # the standard deviation of a PRM's noise, in log-odds
ORM_SAMPLE_COUNT = 4  # how many new solutions the ORM compares an answer with
ORM_TEMPERATURE = 0.7  # at which it samples them


def prm_step_scores(
    checker: ToyLLM, problem: Problem, candidate: Solution
) -> list[float]:
    """Score every step of `candidate`, as a process reward model (PRM) does.

    A step's score is the probability that `checker` writes the same value, given the
    previous one. So a step error lowers one score, not all the later ones; and an error
    that `checker` tends to make itself lowers it far less than any other.

    No checker is exact, so each score gets Gaussian noise in log-odds. The noise is
    seeded by the text: the same solution always gets the same scores.
    """
    noise_rng = random.Random(f"{problem}|{checker.size:g}|{candidate.steps}")
    step_probabilities = compute_step_probabilities(checker, problem, 1.0)
    scores = []
    previous_value = problem.start
    for step, value, probabilities in zip(
        problem.steps, candidate.steps, step_probabilities, strict=True
    ):
        error = value - step.apply(previous_value)
        probability = probabilities[ERRORS.index(error)] if error in ERRORS else 0.0
        noise = noise_rng.gauss(0, PRM_NOISE_STD)
        scores.append(sigmoid(logit(probability) + noise))
        previous_value = value
    return scores


def aggregate(
    step_scores: Iterable[float], how: Literal["product", "min"] = "product"
) -> float:
    """Reduce `step_scores` to one score for the solution.

    The product is the probability that every step is correct (Lightman et al. 2023).
    The minimum is the score of the worst step (Math-Shepherd).

    >>> aggregate([0.5, 0.5, 1.0]), aggregate([0.5, 0.5, 1.0], "min")
    (0.25, 0.5)
    """
    if how not in ("product", "min"):
        raise ValueError(f"how must be 'product' or 'min', got {how!r}")
    return math.prod(step_scores) if how == "product" else min(step_scores)


def orm_score(
    checker: ToyLLM, problem: Problem, candidate: Solution, rng: random.Random
) -> float:
    """Score the final answer of `candidate`, as an outcome reward model (ORM) does.

    A real ORM is trained. This substitute lets `checker` solve the problem 4 more
    times, and returns the fraction of those solutions that reach the same answer.
    """
    answers = []
    for _ in range(ORM_SAMPLE_COUNT):
        values = checker.sample_steps(problem, rng, ORM_TEMPERATURE)
        answers.append(values[-1])
    return answers.count(candidate.answer) / len(answers)


def majority_vote[Answer: Hashable](answers: Iterable[Answer]) -> tuple[Answer, int]:
    """Return the most frequent of `answers`, and its count. The first wins a tie.

    >>> majority_vote([7, 9, 9, 7, 3])
    (7, 2)
    """
    counts = Counter(answers)
    if not counts:
        raise ValueError("answers must have at least 1 item, got 0")
    return counts.most_common(1)[0]


# ---- Statistics ---------------------------------------------------------------

Z_95 = 1.96  # 95% of a normal distribution is within this many standard deviations


def flatten[T](groups: Iterable[Iterable[T]]) -> list[T]:
    """Concatenate `groups` into one list."""
    items: list[T] = []
    for group in groups:
        items.extend(group)
    return items


def mean(values: Iterable[float]) -> float:
    """Return the mean of any iterable. Of booleans, that is the fraction of True.

    >>> mean(n > 1 for n in [1, 2, 3, 4])
    0.75
    """
    return statistics.fmean(values)


def compute_quantile(values: Iterable[float], fraction: float) -> float:
    """Return the one of `values` that has `fraction` of the others below it.

    >>> compute_quantile([5, 1, 4, 2, 3], 0.5), compute_quantile(range(101), 0.86)
    (3, 86)
    """
    sorted_values = sorted(values)
    return sorted_values[int(fraction * (len(sorted_values) - 1))]


def compute_margin_of_error(values: Sequence[float]) -> float:
    """Return half the width of the 95% confidence interval of the mean of `values`."""
    n = len(values)
    if n < 2:
        return math.inf
    standard_error = statistics.stdev(values) / math.sqrt(n)
    return approximate_t_quantile(n - 1) * standard_error


def approximate_t_quantile(degrees_of_freedom: int) -> float:
    """Return Student's t, which replaces Z_95 in a small sample, to within 1%.

    The standard library lacks this distribution, so we use a series in 1 / df.
    """
    t = Z_95
    for power, coefficient in [(1, 2.37), (2, 2.82), (3, 2.56), (5, 3)]:
        t += coefficient / degrees_of_freedom**power
    return t


def compute_paired_difference(
    first: Sequence[float], second: Sequence[float]
) -> tuple[float, float]:
    """Return the mean of `first` minus `second`, and its 95% margin of error.

    Both are results on the same trials, so the noise that they share cancels.
    """
    differences = [a - b for a, b in zip(first, second, strict=True)]
    return mean(differences), compute_margin_of_error(differences)


def format_paired_difference(first: Sequence[float], second: Sequence[float]) -> str:
    """Format `first` minus `second` with its margin, as in "+0.030 +-0.015"."""
    difference, margin = compute_paired_difference(first, second)
    return format_with_margin(difference, margin)


def format_with_margin(difference: float, margin: float) -> str:
    if margin == math.inf:  # one trial cannot show how much the trials vary
        return format_message("{:+.3f} (no margin)", difference)
    return f"{difference:+.3f} +-{margin:.3f}"


def compute_covariance_margin(groups: Sequence[Sequence[tuple[bool, bool]]]) -> float:
    """Return the 95% margin of error of the covariance of the pairs in `groups`.

    A group is one problem's candidates. Those are similar, so they are not independent
    trials, and the margin comes from how the covariance varies between the groups.
    """
    first_mean = mean(a for a, _ in flatten(groups))
    second_mean = mean(b for _, b in flatten(groups))
    group_sums = []
    for pairs in groups:
        group_sums.append(sum((a - first_mean) * (b - second_mean) for a, b in pairs))
    return compute_margin_of_error(group_sums) / mean(map(len, groups))


def compute_wilson_interval(p: float, n: int) -> tuple[float, float]:
    """Return the 95% confidence interval of a fraction `p` of `n` trials."""
    k = Z_95**2 / n
    center = (p + k / 2) / (1 + k)
    half_width = math.sqrt(k * p * (1 - p) + k**2 / 4) / (1 + k)
    return max(center - half_width, 0), min(center + half_width, 1)


# ---- Input validation ---------------------------------------------------------

type Vote = int | None  # 1 accepts the candidate, 0 rejects it, and None abstains
type Row = Sequence[Vote]  # one candidate's votes, one per verifier
type Judges = Mapping[str, tuple[float, float]]  # each judge's name, TPR and FPR


def validate_votes(
    rows: Iterable[Row],
    name: str,
    min_verifiers: int = 0,
    rates: Iterable[Sequence[float]] = (),
) -> list[Row]:
    """Return `rows` as a list of tuples, or raise ValueError if they are invalid.

    `name` is the caller's parameter, for the error message. At least `min_verifiers`
    columns must have a vote. Each list in `rates` must have one rate per column.
    """
    try:
        vote_rows: list[Row] = list(map(tuple, rows))
        distinct_rows = set(vote_rows)
    except TypeError as error:
        raise ValueError(f"{name} must hold a list of votes per row: {error}") from None
    if not vote_rows:
        raise ValueError(f"{name} must have at least 1 row, got 0")

    lengths = sorted(set(map(len, distinct_rows)))
    if len(lengths) > 1:
        raise ValueError(f"{name} must have rows of equal length, got {lengths}")
    verifier_count = lengths[0]
    for verifier_rates in rates:
        if len(verifier_rates) != verifier_count:
            raise ValueError(
                f"{name} must have one vote per TPR and FPR, got {verifier_count} "
                f"votes for {len(verifier_rates)} rates"
            )

    invalid_votes = set().union(*distinct_rows) - {0, 1, None}
    if invalid_votes:
        example = min(map(repr, invalid_votes))
        raise ValueError(f"a vote in {name} must be 0, 1 or None, got {example}")

    voter_count = 0
    for j in range(verifier_count):
        if voter_count < min_verifiers:
            voter_count += any(row[j] is not None for row in vote_rows)
    if voter_count < min_verifiers:
        raise ValueError(
            f"{name} must have at least {min_verifiers} verifiers that vote, "
            f"got {voter_count}"
        )
    return vote_rows


def validate_probabilities(
    pi: float, tpr: Sequence[float], fpr: Sequence[float]
) -> None:
    """Raise ValueError unless `pi` and every rate in `tpr` and `fpr` is from 0 to 1."""
    for name, values in [("pi", [pi]), ("each tpr", tpr), ("each fpr", fpr)]:
        for value in values:
            if not 0 <= value <= 1:
                raise ValueError(f"{name} must be from 0 to 1, got {value}")


def validate_iteration_counts(**counts: int | None) -> None:
    """Raise ValueError if one of `counts` is negative, under its keyword's name."""
    for name, count in counts.items():
        if count is not None and count < 0:
            raise ValueError(f"{name} must be non-negative, got {count}")


def validate_judges(judges: Judges) -> None:
    """Raise ValueError unless each of `judges` has two rates from 0 to 1."""
    for name, rates in judges.items():
        try:
            tpr, fpr = rates
            is_valid = 0 <= tpr <= 1 and 0 <= fpr <= 1
        except TypeError, ValueError:  # not two numbers
            is_valid = False
        if not is_valid:
            template = "{} must have a TPR and an FPR from 0 to 1, got {!r}"
            raise ValueError(format_message(template, name, rates))


def validate_experiment(
    names: Sequence[str], test_votes: Sequence[Row], test_labels: Iterable[bool]
) -> None:
    """Raise ValueError unless each verifier has a name, and both classes occur."""
    duplicates = [name for name in names if names.count(name) > 1]
    if duplicates:
        template = "verifier names must be unique, got {!r} twice"
        raise ValueError(format_message(template, duplicates[0]))
    class_count = len(set(test_labels))
    if class_count < 2:
        template = (
            "the test set must have both correct and incorrect candidates, got {} "
            "class; raise --problems"
        )
        raise ValueError(format_message(template, class_count))
    if len(names) != len(test_votes[0]):
        raise ValueError(
            f"names must have one name per vote, got {len(names)} for "
            f"{len(test_votes[0])} votes"
        )


def warn_not_converged(max_iter: int) -> None:
    """Warn the caller of a fitting function that it stopped at `max_iter`."""
    message = format_message("the fit did not converge in {} iterations", max_iter)
    warnings.warn(message, RuntimeWarning, stacklevel=3)


# ---- Text formatting ----------------------------------------------------------

LINE_WIDTH = 79  # so that an 80-column terminal wraps no line
TRANSLATIONS: dict[str, str] = {}  # by English message; weaver_demo_zh.py fills it


def translate_message(message: str) -> str:
    return TRANSLATIONS.get(message, message)


def format_message(template: str, *arguments: object) -> str:
    """Translate `template` into the current language, and fill in `arguments`."""
    return translate_message(template).format(*arguments)


def print_message(template: str, *arguments: object) -> None:
    """Print `template`, translated, filled in and wrapped."""
    print(wrap_text(format_message(template, *arguments)))


def print_observation(template: str, *arguments: object) -> None:
    """Print `template` likewise, as an item of a bulleted list."""
    print(wrap_text("- " + format_message(template, *arguments), indent="  "))


def print_explanation(text: str) -> None:
    """Print `text` likewise, as a paragraph of its own."""
    print()
    print_message(text)


def print_heading(template: str, *arguments: object) -> None:
    rule = "=" * LINE_WIDTH
    print(f"\n{rule}\n{format_message(template, *arguments)}\n{rule}\n")


def abbreviate_name(name: str, names: Sequence[str]) -> str:
    """Return the number in `name`, such as "V1", if it is unique among `names`."""
    prefix = name.partition(" ")[0]
    prefixes = [other.partition(" ")[0] for other in names]
    is_numbered = prefix[1:].isdigit()
    return prefix if is_numbered and prefixes.count(prefix) == 1 else name


def format_verifier_names(names: Sequence[str], indices: Iterable[int]) -> str:
    """List the verifiers at `indices`, as in "V1, V2"."""
    abbreviations = [abbreviate_name(names[j], names) for j in indices]
    return translate_message(", ").join(abbreviations) or translate_message("none")


def get_display_width(text: str) -> int:
    """Return the terminal columns that `text` takes: two for a CJK character."""
    wide_characters = [c for c in text if unicodedata.east_asian_width(c) in ("W", "F")]
    return len(text) + len(wide_characters)


def pad(text: str, width: int, align: Literal["left", "right"] = "left") -> str:
    """Pad `text` with spaces to a display width of `width`.

    >>> pad("PRM", 5), pad("PRM", 5, "right")
    ('PRM  ', '  PRM')
    """
    if align not in ("left", "right"):
        raise ValueError(f"align must be 'left' or 'right', got {align!r}")
    spaces = " " * (width - get_display_width(text))
    return text + spaces if align == "left" else spaces + text


def format_table(
    rows: Sequence[Sequence[str]], align: str = "", spacing: int = 2
) -> str:
    """Format `rows` under a ruled header. `align` has an l or r for each column.

    By default the first column is aligned left and the others right.
    """
    columns = zip(*rows, strict=True)
    widths = [max(map(get_display_width, column)) for column in columns]
    alignments = align or "l".ljust(len(widths), "r")
    lines = []
    for row in rows:
        cells = []
        for cell, width, alignment in zip(row, widths, alignments, strict=True):
            cells.append(pad(cell, width, "left" if alignment == "l" else "right"))
        lines.append((" " * spacing).join(cells))
    lines.insert(1, "-" * get_display_width(lines[0]))
    return "\n".join(line.rstrip() for line in lines)


def wrap_text(text: str, indent: str = "") -> str:
    """Wrap `text` to LINE_WIDTH: English at spaces, and Chinese at punctuation."""
    break_after = "[，。：；、]" if "。" in text else " "
    lines = [""]
    for segment in re.split(f"(?<={break_after})", text):
        if get_display_width(lines[-1] + segment.rstrip()) > LINE_WIDTH:
            lines.append(indent)
        lines[-1] += segment
    return "\n".join(line.rstrip() for line in lines)


# ---- One-line error messages --------------------------------------------------


class Parser(argparse.ArgumentParser):
    """An argument parser whose errors take one line."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")

    def add_version_option(self) -> None:
        self.add_argument(
            "--version",
            action="version",
            version=f"%(prog)s {__version__}",
            help=format_message("print the version and exit"),
        )


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Within this `with` block, invalid input ends the script with no traceback."""
    try:
        yield
    except (ValueError, OSError) as error:
        Parser().error(format_error(error))


def format_error(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'cannot write'}: {error.strerror}"
    return str(error).partition("\n")[0]


def run_script(main: Callable[[], None]) -> None:
    """Run `main` so that a failure prints one line, and `| head` or Ctrl-C none."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    original_formatter = warnings.formatwarning
    warnings.formatwarning = lambda message, *_, **__: f"note: {message}\n"
    try:
        main()
        print(end="", flush=True)  # so that a failure to write is caught here
    except KeyboardInterrupt:
        sys.exit(130)  # the shell's exit status for Ctrl-C
    except MemoryError as error:
        error.__traceback__ = None  # release the frames that hold the memory
        Parser().error("out of memory")
    except OSError as error:  # such as a full disk: discard the buffered output
        null_descriptor = os.open(os.devnull, os.O_WRONLY)
        os.dup2(null_descriptor, sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # the reader has closed the pipe
            Parser().error(format_error(error))
    finally:  # a notebook's process continues after the script
        warnings.formatwarning = original_formatter
