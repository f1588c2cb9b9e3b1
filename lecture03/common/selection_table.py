"""--show prints one selection, vote by vote. --failures lists the incorrect ones."""

from collections.abc import Sequence

import verifier_tools as tools
from verifier_tools import format_message, print_message
from weaver_demo import (
    COVERAGE,
    WEAVER,
    Candidate,
    Fit,
    Results,
    compute_log_odds,
    count_votes,
    get_votes,
    pick,
)


def add_selection_options(parser: tools.Parser) -> None:
    group = parser.add_mutually_exclusive_group()
    text = format_message("print test problem K instead")
    group.add_argument("--show", type=int, metavar="K", help=text)
    text = format_message("list the test problems where Weaver fails instead")
    group.add_argument("--failures", action="store_true", help=text)


def print_failures(results: Results) -> None:
    """Print the numbers of the test problems where Weaver's selection is incorrect."""
    covered_numbers, uncovered_numbers = [], []
    for i, is_correct in enumerate(results.outcomes[WEAVER]):
        if not results.outcomes[COVERAGE][i]:
            uncovered_numbers.append(str(i + 1))
        elif not is_correct:
            covered_numbers.append(str(i + 1))
    print_message(
        "Weaver fails on {} of {} test problems. To see one, replace --failures by "
        "--show and its number.",
        len(covered_numbers) + len(uncovered_numbers),
        len(results.test_set),
    )
    separator, none = format_message(", "), format_message("none")
    print_message(
        "With a correct candidate: {}.", separator.join(covered_numbers) or none
    )
    print_message(
        "With no correct candidate: {}.", separator.join(uncovered_numbers) or none
    )


def validate_problem_number(number: int | None, test_count: int) -> None:
    """Raise ValueError unless `number` is None or from 1 to `test_count`."""
    if number is not None and not 1 <= number <= test_count:
        template = "--show must be a test problem from 1 to {}, got {}"
        raise ValueError(format_message(template, test_count, number))


def compute_vote_weights(fit: Fit, vote: int) -> list[float]:
    """Return what `vote` adds to the log-odds, from each verifier of `fit`."""
    even_prior_fit = fit._replace(pi=0.5)  # whose prior log-odds are 0
    row = [vote] * len(fit.tpr)
    weights = []
    for j in range(len(row)):
        weights += compute_log_odds([row], even_prior_fit, use=[j])
    return weights


def print_selection(results: Results, problem: tools.Problem, number: int) -> None:
    """Print test problem `number`: the votes, their weights, and what is selected."""
    fit = results.em_fit
    candidates = results.test_set[number - 1]
    counts = [count_votes(candidate.votes) for candidate in candidates]
    log_odds = compute_log_odds(get_votes(candidates), fit)
    steps = [f"{step.operator}{step.operand}" for step in problem.steps]
    print_message(
        "Test problem {}: start with {}, then {}.",
        number,
        problem.start,
        format_message(", ").join(steps),
    )

    names = [tools.abbreviate_name(name, results.names) for name in results.names]
    header = ["#", format_message("answer"), *names]
    rows = [[*header, format_message("count"), format_message("log-odds")]]
    for vote, title in [(1, "accept=1"), (0, "reject=0")]:
        weights = [f"{weight:+.2f}" for weight in compute_vote_weights(fit, vote)]
        rows.append(["", format_message(title), *weights, "", ""])
    for i, candidate in enumerate(candidates):
        marker = "*" if candidate.correct else ""
        row = [str(i + 1), f"{marker}{candidate.answer}"]
        row += ["-" if vote is None else f"{vote:g}" for vote in candidate.votes]
        row += [f"{counts[i]:g}", f"{log_odds[i]:+.2f}"]
        rows.append(row)
    # Without the rule, 16 candidates and the selections fit a terminal of 24 rows.
    table = tools.format_table(rows, align="r" * len(rows[0]), spacing=1)
    header_line, _rule, *lines = table.splitlines()
    print(header_line, *lines, sep="\n")

    print_message(
        "Log-odds = prior log-odds ({:+.2f}) + vote weights. Correct answer (*): {}.",
        tools.logit(fit.pi),
        problem.answer(),
    )
    print(format_selection(format_message("Counting"), candidates, counts))
    print(format_selection(format_message("Weaver"), candidates, log_odds))


def format_selection(
    method: str, candidates: Sequence[Candidate], scores: Sequence[float]
) -> str:
    """Describe which of `candidates` has the highest of `scores`."""
    i = pick(range(len(candidates)), scores)
    outcome = format_message("correct" if candidates[i].correct else "incorrect")
    template = "{} selects #{}, answer {}: {}."
    line = format_message(template, method, i + 1, candidates[i].answer, outcome)
    tie_count = scores.count(scores[i])
    if tie_count > 1:
        line += format_message(" It is the first of {} that tie.", tie_count)
    return line
