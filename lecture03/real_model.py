"""The same lecture on a real language model: it fails, we find why, and we fix it.

real_model.csv holds 16 solutions by SmolLM2-360M-Instruct to each of 240 of the
toy's problems, and six verifiers' scores for them. The labels are exact, since
this is arithmetic. The table goes through the demos' own functions.

Nothing is planted this time, so no verifier is sure to be independent of another.

    1. It fails.    With all six, Weaver selects worse than its best verifier.
    2. Why.         Demo 3, run on the dev set, finds three with correlated errors.
    3. Pruning.     Keep one of those three, and remove the other two.
    4. The result.  On the test set EM now recovers the rates, with no labels, and
                    Weaver beats the unweighted vote. Its gain over the best
                    verifier is uncertain: on the dev set's problems it has none.

To see that the correlated errors are the cause, remove them from the votes that EM
fits: add `--shuffle prm_words --shuffle orm`. EM then recovers the rates of all six,
and Weaver selects better with the very same votes. The control is
`--shuffle backward --shuffle last_digit`, which gains nothing.

No choice uses the test labels: step 2 looks only at the dev set, and step 4 tries
each of the three. But step 2 does need the dev labels. With none, go by what you
know of the verifiers: these three put the same question to the same model.

Where it does not help: add `--drop backward`, and Weaver is no better than counting,
even after pruning. Two of the three that remain, `prm_small` and the one we keep, also
have correlated errors, though less. So EM overestimates them.

Add `--show 1` to watch one selection, `--failures` to list the incorrect ones, or
`--drop NAME` to try a panel of your own.
"""

import sys
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

if not __package__:  # run as a script: import from the parent directory
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import verifier_tools as tools
import weaver_demo as lecture
from lecture03.common.interventions import SHUFFLE_NOTE, shuffle_test_votes
from lecture03.common.pager import add_footer, add_pause_option, paginate_output
from lecture03.common.pruning import (
    MIN_CORRELATED_RATIO,
    build_pruned_panels,
    compute_error_correlation,
    find_correlated_verifiers,
    measure_dev_errors,
)
from lecture03.common.real_table import (
    VERIFIER_DESCRIPTIONS,
    VERIFIER_NAMES,
    SolutionStep,
    read_dataset,
    read_solution_steps,
)
from lecture03.common.selection_table import (
    add_selection_options,
    print_failures,
    print_selection,
    validate_problem_number,
)
from verifier_tools import flatten, format_table, print_heading, print_message
from weaver_demo import MAJORITY, SUPERVISED, UNWEIGHTED, WEAVER, Results


class SystematicError(NamedTuple):
    step: SolutionStep
    solution_count: int  # the solutions that have this step
    accepted_count: int  # those of them that the model's own PRM accepts


def find_systematic_error() -> SystematicError:
    """Return the step error that the model's own PRM accepts most often."""
    solution_counts = Counter[SolutionStep]()
    accepted_counts = Counter[SolutionStep]()
    candidates = flatten(read_dataset(["prm_own"]))
    for steps, candidate in zip(read_solution_steps(), candidates, strict=True):
        for step in steps:
            if step.value != step.compute_expected_value():
                solution_counts[step] += 1
                accepted_counts[step] += candidate.votes[0] == 1
    [(step, accepted_count)] = accepted_counts.most_common(1)
    return SystematicError(step, solution_counts[step], accepted_count)


def evaluate_panel(
    names: Sequence[str], shuffled_names: Collection[str] = (), seed: int = lecture.SEED
) -> Results:
    """Run demo 1 with the verifiers in `names`. `seed` is for the shuffle."""
    dataset = read_dataset(names)
    em_votes = shuffle_test_votes(dataset, names, shuffled_names, seed)
    return lecture.evaluate_methods(dataset, names, em_votes)


def print_introduction(names: Sequence[str], shuffled_names: Collection[str]) -> None:
    print_heading("A real model, SmolLM2-360M-Instruct, and {} verifiers", len(names))
    rows = [[name, VERIFIER_DESCRIPTIONS[name]] for name in names]
    print(format_table([["verifier", "its score"], *rows], align="ll"), end="\n\n")
    if shuffled_names:
        print_message("Shuffled within each class: {}.", ", ".join(shuffled_names))
    elif "prm_own" in names:
        print_systematic_error()


def print_systematic_error() -> None:
    error = find_systematic_error()
    print_message(
        "The model has systematic errors. It writes {} {} {} = {} (for {}) in {} "
        "solutions, and its own PRM accepts {} of them.",
        *error.step,
        error.step.compute_expected_value(),
        error.solution_count,
        error.accepted_count,
    )


def print_full_panel(results: Results) -> None:
    print_heading("1. Weaver with these {}, on the test set", len(results.names))
    lecture.print_rates(results)
    lecture.print_accuracies(results)
    best_verifier = results.find_best_verifier()
    print_message(
        "Weaver differs by {} from the unweighted vote, by {} from the dev labels' "
        "weights, and by {} from {} alone. EM's rate error is {:.3f}.",
        results.format_difference(UNWEIGHTED),
        results.format_difference(SUPERVISED),
        results.format_difference(best_verifier),
        best_verifier,
        lecture.compute_rate_error(results.em_fit, results.true_fit),
    )


def print_correlated_errors(names: Sequence[str]) -> None:
    print_heading("2. Whose errors are correlated? Demo 3, on the dev set")
    print_message(
        "The fraction of incorrect dev candidates that both verifiers accept:"
    )
    errors_by_pair = measure_dev_errors(names)
    ratios = {pair: errors.compute_ratio() for pair, errors in errors_by_pair.items()}
    rows = [["pair", "by both", "if independent", "ratio", "correlation"]]
    for pair in sorted(ratios, key=lambda pair: ratios[pair], reverse=True):
        errors = errors_by_pair[pair]
        row = [tools.format_verifier_names(names, pair)]
        row += [f"{errors.joint_fpr:.3f}", f"{errors.independent_fpr:.3f}"]
        row += [f"{ratios[pair]:.2f}", f"{compute_error_correlation(errors):.2f}"]
        rows.append(row)
    print(f"\n{format_table(rows)}\n")
    print_message(
        "Correlated verifiers, with a ratio of {} or more: {}.",
        MIN_CORRELATED_RATIO,
        ", ".join(find_correlated_verifiers(names)) or "none",
    )


def print_pruning(full_results: Results, pruned_results: dict[str, Results]) -> None:
    """Compare `full_results` with `pruned_results`, keyed by the verifier retained."""
    print_heading("3. Pruning: keep one of the correlated verifiers")
    print_message("Selection accuracy, the best of 16, on the test set:")
    panels = {f"all {len(full_results.names)}": full_results}
    for retained_name, results in pruned_results.items():
        panels[f"keep {retained_name}"] = results

    rows = [["panel", "best alone", "unweighted", "dev labels", "Weaver", "rate error"]]
    for title, results in panels.items():
        methods = [results.find_best_verifier(), UNWEIGHTED, SUPERVISED, WEAVER]
        values = [results.compute_accuracy(method) for method in methods]
        values.append(lecture.compute_rate_error(results.em_fit, results.true_fit))
        rows.append([title] + [f"{value:.3f}" for value in values])
    print(f"\n{format_table(rows)}\n")
    print_message("The rate error is the mean absolute error of EM's TPRs and FPRs.")

    print_heading("4. Does it work? Weaver's paired differences, with 95% margins")
    rows = [["panel", "from majority", "from best alone", "from unweighted"]]
    for title, results in panels.items():
        row = [title]
        for baseline in [MAJORITY, results.find_best_verifier(), UNWEIGHTED]:
            row.append(results.format_difference(baseline))
        rows.append(row)
    print(format_table(rows), end="\n\n")
    outcomes = lecture.evaluate_raw_scores(full_results.test_set, full_results.names)
    best_verifier = max(outcomes, key=lambda name: sum(outcomes[name]))
    print_message(
        "The tables above use binary votes. The raw score of {} alone selects at "
        "{:.3f}.",
        best_verifier,
        tools.mean(outcomes[best_verifier]),
    )


def read_problem(row_index: int) -> tools.Problem:
    """Rebuild the problem that the table's row at `row_index` solves."""
    solution_steps = read_solution_steps()[row_index]
    steps = tuple(tools.Step(step.operator, step.operand) for step in solution_steps)
    return tools.Problem(solution_steps[0].previous_value, steps)


def print_test_problem(results: Results, number: int) -> None:
    """Print test problem `number`, counting from 1, as the demo prints its own."""
    dev_set, test_set = lecture.split_dev_test(read_dataset(results.names))
    row_index = len(flatten(dev_set + test_set[: number - 1]))
    print_selection(results, read_problem(row_index), number)


def print_lesson(full_results: Results, shuffled_names: Collection[str]) -> None:
    names = full_results.names
    pruned_results = {}
    for retained_name, panel in build_pruned_panels(names).items():
        pruned_results[retained_name] = evaluate_panel(panel, shuffled_names)

    print_introduction(names, shuffled_names)
    print_full_panel(full_results)
    print_correlated_errors(names)
    if pruned_results:
        print_pruning(full_results, pruned_results)
    elif find_correlated_verifiers(names):
        print_message("Keeping just one of them would leave EM under three verifiers.")


def main(argv: Sequence[str] | None = None) -> None:
    parser = tools.Parser(description="Weaver on a real language model.")
    for option, text in [
        ("--drop", f"remove a verifier: {', '.join(VERIFIER_NAMES)}"),
        ("--shuffle", "make a verifier's errors independent, for EM's fit only"),
    ]:
        parser.add_argument(
            option,
            action="append",
            default=[],
            choices=VERIFIER_NAMES,
            metavar="NAME",
            help=text,
        )
    add_selection_options(parser)
    add_pause_option(parser)
    args = parser.parse_args(argv)
    names = [name for name in VERIFIER_NAMES if name not in args.drop]
    if len(names) < lecture.MIN_VERIFIERS:
        parser.error(f"EM needs three verifiers, and --drop leaves {len(names)}")
    shuffled_names = [name for name in names if name in args.shuffle]
    results = evaluate_panel(names, shuffled_names)
    with tools.exit_on_error():
        validate_problem_number(args.show, len(results.test_set))

    footer = SHUFFLE_NOTE if shuffled_names else ""
    with paginate_output(args.pause), add_footer(footer):
        if args.failures:
            print_failures(results)
        elif args.show is None:
            print_lesson(results, shuffled_names)
        else:
            print_test_problem(results, args.show)


if __name__ == "__main__":
    tools.run_script(main)
