"""The class's what-ifs: the lecture's demos, on a panel that you change.

    python weaver_demo.py --show 89                  one selection, vote by vote
    python weaver_demo.py --demo 1 --copy V1         what does a copied verifier do?
    python weaver_demo.py --drop V1 --seeds 30       is a difference more than luck?
    python weaver_demo.py --shuffle V1 --seeds 30    are V1's correlated errors a cause?

Given any option, weaver_demo.py hands over to this file. The lecture's explanations
are about its own panel, so a changed panel prints without them. After each demo comes
common/diagnosis.py's account of what misled EM, if anything did. If you add a fourth
demo to the lecture, call it in `print_demos` here too.
"""

import random
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

if not __package__:  # run as a script: import from the parent directory
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import verifier_tools as tools
import weaver_demo as lecture
from lecture03.common.diagnosis import find_copies, print_diagnosis
from lecture03.common.interventions import (
    SHUFFLE_NOTE,
    select_verifiers,
    shuffle_test_votes,
)
from lecture03.common.pager import add_footer, paginate_output
from lecture03.common.seed_comparison import (
    Metrics,
    PanelRuns,
    compute_metrics,
    print_seed_comparison,
)
from lecture03.common.seeds import list_seeds, track_seeds
from lecture03.common.selection_table import print_failures, print_selection
from lecture03.common.what_if_options import Options, parse_options
from verifier_tools import Row, flatten, format_message, print_message
from weaver_demo import Dataset, Results

# ---- A changed panel ----------------------------------------------------------


def evaluate_demo(dataset: Dataset, demo: int, options: Options) -> Results:
    """Evaluate the panel of `demo` 1 or 2, with the changes in `options`."""
    judges = lecture.JUDGES if demo == 1 else lecture.JUDGES | lecture.EXTRA_JUDGES
    judges = {**judges, **options.added_judges}
    dataset = lecture.add_judges(dataset, judges, options.seed + 2)
    names = [*lecture.name_checkers(options.generator), *judges]

    for copy, original in options.copies.items():
        if original in names:
            indices = [*range(len(names)), names.index(original)]
            dataset = select_verifiers(dataset, indices)
            names.append(copy)

    indices = [j for j in range(len(names)) if names[j] not in options.dropped_names]
    dataset = select_verifiers(dataset, indices)
    names = [names[j] for j in indices]
    em_votes = shuffle_test_votes(dataset, names, options.shuffled_names, options.seed)
    validate_panel(em_votes, len(names))
    return lecture.evaluate_methods(dataset, names, em_votes)


def validate_panel(em_votes: Sequence[Row], verifier_count: int) -> None:
    """Raise ValueError if too few of `verifier_count` columns of `em_votes` differ."""
    distinct_count = verifier_count - len(find_copies(em_votes))
    if distinct_count < lecture.MIN_VERIFIERS:
        template = (
            "EM needs three verifiers whose votes differ, got {}; --drop fewer, or "
            "raise --problems"
        )
        raise ValueError(format_message(template, distinct_count))


def run_experiment(options: Options) -> tuple[Results, Results]:
    """Return the results of demo 1's panel, and of demo 2's if `options` need it."""
    dataset = lecture.build_candidates(options.seed, *options.get_sampling_arguments())
    first_results = evaluate_demo(dataset, 1, options)
    if options.uses_only_first_panel():
        return first_results, first_results
    return first_results, evaluate_demo(dataset, 2, options)


def choose_pairs(results: Results, options: Options) -> list[tuple[int, int]]:
    """Pair the first verifier with a checker, a judge and each --judge, for demo 3."""
    checker_indices, judge_indices, added_indices = [], [], []
    for j, name in enumerate(results.names[1:], start=1):
        if name in lecture.name_checkers(options.generator):
            checker_indices.append(j)
        elif name in options.added_judges:
            added_indices.append(j)
        elif name not in options.copies:
            judge_indices.append(j)
    indices = checker_indices[:1] + judge_indices[:1] + added_indices
    pairs = [(0, j) for j in indices]
    copies = find_copies(lecture.get_votes(flatten(results.test_set)))
    return pairs + [pair for pair in copies if pair not in pairs]


# ---- Many seeds ---------------------------------------------------------------


def find_baseline(options: Options) -> Options:
    """Return the options to compare `options` with: the same, without the change.

    A change to the verifiers is compared on the same candidates. With no such change,
    other candidates are compared with the lecture's.
    """
    if options != options.restore_verifiers():
        return options.restore_verifiers()
    return options.restore_generator()._replace(n_candidates=lecture.N_CANDIDATES)


def run_seeds(options: Options, seeds: Sequence[int]) -> PanelRuns:
    """Evaluate the panel of `options` on each of `seeds`, after its baseline if any."""
    baseline = find_baseline(options)
    panels = {"unchanged": baseline}
    if options != baseline:
        panels["changed"] = options
    demo = 1 if options.uses_only_first_panel() else 2

    runs: dict[str, list[Metrics]] = {title: [] for title in panels}
    for seed in track_seeds(seeds):
        build_candidates = cache(lecture.build_candidates)  # the panels may share them
        for title, panel in panels.items():
            dataset = build_candidates(seed, *panel.get_sampling_arguments())
            results = evaluate_demo(dataset, demo, panel._replace(seed=seed))
            runs[title].append(compute_metrics(results))
    return runs


def print_seeds(options: Options, seed_count: int) -> None:
    with tools.exit_on_error():
        panel_runs = run_seeds(options, list_seeds(options.seed, seed_count))
    baseline = find_baseline(options)
    print_message(
        "Selection accuracy over {} seeds, with {} test problems each. Unchanged is "
        "the panel of demo {}, with a {} generator and the best of {}.",
        seed_count,
        options.count_test_problems(),
        1 if options.uses_only_first_panel() else 2,
        baseline.generator,
        baseline.n_candidates,
    )
    print_seed_comparison(panel_runs)
    if options.shuffled_names:
        print_message(SHUFFLE_NOTE)


# ---- One seed -----------------------------------------------------------------


def print_demos(
    first_results: Results, second_results: Results, options: Options
) -> None:
    is_unchanged = options == options.restore_verifiers().restore_generator()
    template = "Seed {}: {} problems, half dev and half test."
    print_message(template, options.seed, options.n_problems)
    if options.demo in (1, None):
        lecture.print_demo_1(first_results, lecture.name_checkers(options.generator))
        if is_unchanged:
            lecture.explain_demo_1()
        print_diagnosis(first_results)
    if options.demo in (2, None):
        lecture.print_demo_2(second_results, first_results)
        if is_unchanged:
            lecture.explain_demo_2()
        print_diagnosis(second_results)
    if options.demo in (3, None):
        lecture.print_demo_3(second_results, choose_pairs(second_results, options))
        if is_unchanged:
            lecture.explain_demo_3()


def print_one_seed(options: Options) -> None:
    with tools.exit_on_error():
        first_results, second_results = run_experiment(options)

    footer = SHUFFLE_NOTE if options.shuffled_names else ""
    with paginate_output(options.use_pager), add_footer(footer):
        number = options.problem_number
        if options.lists_failures:
            print_failures(second_results)
        elif number is None:
            print_demos(first_results, second_results, options)
        else:
            rng = random.Random(options.seed)
            problems = tools.make_problem_set(rng, options.n_problems)
            _, test_problems = lecture.split_dev_test(problems)
            print_selection(second_results, test_problems[number - 1], number)


def main(argv: Sequence[str] | None = None) -> None:
    with tools.exit_on_error():
        options = parse_options(argv)
    if options.seed_count is None:
        print_one_seed(options)
    else:
        print_seeds(options, options.seed_count)


if __name__ == "__main__":
    tools.run_script(main)
