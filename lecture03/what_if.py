"""The class's what-ifs: the lecture's demos, on a panel that you change.

    python weaver_demo.py --show 89                  one selection, vote by vote
    python weaver_demo.py --demo 1 --copy V1         what does a copied verifier do?
    python weaver_demo.py --demo 1 --generator 1e8   and if few candidates are correct?

Given any option, weaver_demo.py hands over to this file. After each demo it prints
common/diagnosis.py's account of what misled EM, if anything did. If you add a fourth
demo to the lecture, call it in `print_demos` here too.
"""

import math
import random
import re
import sys
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

if not __package__:  # run as a script: import from the parent directory
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import verifier_tools as tools
import weaver_demo as lecture
from lecture03.common.diagnosis import find_copies, print_diagnosis, select_verifiers
from lecture03.common.pager import add_pause_option, paginate_output
from lecture03.common.selection_table import (
    add_selection_options,
    print_failures,
    print_selection,
    validate_problem_number,
)
from verifier_tools import Judges, abbreviate_name, format_message, print_message
from weaver_demo import Dataset, Results

# ---- The options --------------------------------------------------------------

MAX_CANDIDATE_COUNT = 1_000_000  # in all problems; this many take about a gigabyte


class Options(NamedTuple):
    """The parsed command line. Verifiers are given by their full names."""

    demo: int | None  # None is all three
    problem_number: int | None  # the test problem to print, counting from 1
    lists_failures: bool
    seed: int
    n_problems: int
    n_candidates: int
    generator: tools.ToyLLM
    quantile: float  # of the PRMs' thresholds
    checker_names: list[str]
    added_judges: Judges
    copies: Mapping[str, str]  # each copy, and the verifier that it copies
    dropped_names: Collection[str]
    use_pager: bool

    def uses_only_first_panel(self) -> bool:
        """Return whether the output needs demo 1's panel alone."""
        replaces_demos = self.lists_failures or self.problem_number is not None
        return self.demo == 1 or (self.demo is None and replaces_demos)


def build_parser() -> tools.Parser:
    description = format_message("Combine weak verifiers without labels.")
    parser = tools.Parser(description=description)
    text = format_message("print only this demo")
    parser.add_argument("--demo", type=int, choices=(1, 2, 3), help=text)
    add_selection_options(parser)
    for option, metavar, default, text in [
        ("--seed", "S", lecture.SEED, "the random seed"),
        ("--problems", "N", lecture.N_PROBLEMS, "half dev, half test"),
        ("--candidates", "N", lecture.N_CANDIDATES, "for each problem"),
    ]:
        text = format_message(text)
        parser.add_argument(
            option, type=int, default=default, metavar=metavar, help=text
        )
    for option, metavar, value, text in [
        ("--generator", "SIZE", lecture.GENERATOR.size, "its parameters, as in 1e8"),
        ("--quantile", "Q", lecture.PRM_QUANTILE, "a PRM accepts the scores above it"),
    ]:
        text = format_message(text)
        parser.add_argument(
            option, type=float, default=value, metavar=metavar, help=text
        )
    for option, text in [
        ("--judge", "add a judge, as in 0.9,0.1"),
        ("--copy", "copy a verifier, as in V4"),
        ("--drop", "remove a verifier, as in V1"),
    ]:
        text = format_message(text)
        parser.add_argument(option, action="append", default=[], help=text)
    add_pause_option(parser)
    parser.add_version_option()
    return parser


def parse_options(argv: Sequence[str] | None) -> Options:
    """Parse `argv`, or raise ValueError if an option is invalid."""
    args = build_parser().parse_args(argv)
    generator = tools.ToyLLM(args.generator)
    checker_names = lecture.name_checkers(generator)
    names = [*checker_names, *(lecture.JUDGES | lecture.EXTRA_JUDGES)]

    added_judges = {}
    for text in args.judge:
        tpr, fpr = parse_rates(text)
        name = f"{allocate_number(names)} judge {tpr}/{fpr}"
        added_judges[name] = (tpr, fpr)
        names.append(name)

    originals = [find_verifier("--copy", text, names) for text in args.copy]
    copies = {}
    for original in originals:
        name = f"{allocate_number(names)} copies {abbreviate_name(original, names)}"
        copies[name] = original
        names.append(name)

    options = Options(
        demo=args.demo,
        problem_number=args.show,
        lists_failures=args.failures,
        seed=args.seed,
        n_problems=args.problems,
        n_candidates=args.candidates,
        generator=generator,
        quantile=args.quantile,
        checker_names=checker_names,
        added_judges=added_judges,
        copies=copies,
        dropped_names=[find_verifier("--drop", text, names) for text in args.drop],
        use_pager=args.pause,
    )
    validate_ranges(options)
    validate_panel(options, names)
    return options


def parse_rates(text: str) -> tuple[float, float]:
    """Parse a judge's TPR and FPR from `text` such as "0.9,0.1"."""
    try:
        tpr, fpr = map(float, re.split("[,，/]", text))
        tools.validate_judges({text: (tpr, fpr)})
    except ValueError:
        template = "--judge must be TPR,FPR from 0 to 1, got {!r}"
        raise ValueError(format_message(template, text)) from None
    return tpr, fpr


def allocate_number(names: Sequence[str]) -> str:
    """Return the first verifier number after those in `names`, as in "V10"."""
    numbers = [int(digits) for digits in re.findall(r"V(\d+)", " ".join(names))]
    return f"V{max(numbers) + 1}"


def find_verifier(option: str, text: str, names: Sequence[str]) -> str:
    """Return the one of `names` that `text`, the value of `option`, stands for."""
    for name in names:
        if text.lower() in (name.lower(), abbreviate_name(name, names).lower()):
            return name
    choices = tools.format_verifier_names(names, range(len(names)))
    template = "{} must be one of {}, got {!r}"
    raise ValueError(format_message(template, option, choices, text))


def validate_ranges(options: Options) -> None:
    template = "{} must be at least {}, got {}"
    if options.n_problems < 2:
        raise ValueError(format_message(template, "--problems", 2, options.n_problems))
    if options.n_candidates < 1:
        message = format_message(template, "--candidates", 1, options.n_candidates)
        raise ValueError(message)
    candidate_count = options.n_problems * options.n_candidates
    if candidate_count > MAX_CANDIDATE_COUNT:
        template = "--problems times --candidates must be at most {:,}, got {:,}"
        raise ValueError(format_message(template, MAX_CANDIDATE_COUNT, candidate_count))
    if not 0 < options.generator.size < math.inf:
        template = "--generator must be a positive number, got {:g}"
        raise ValueError(format_message(template, options.generator.size))
    if not 0 < options.quantile < 1:
        template = "--quantile must be between 0 and 1, got {:g}"
        raise ValueError(format_message(template, options.quantile))
    test_count = options.n_problems - options.n_problems // 2
    validate_problem_number(options.problem_number, test_count)


def validate_panel(options: Options, names: Sequence[str]) -> None:
    """Raise ValueError if a what-if has no effect, or leaves too few verifiers."""
    for name in [*options.copies.values(), *options.dropped_names]:
        if name in lecture.EXTRA_JUDGES and options.uses_only_first_panel():
            template = "{} joins only in demo 2; use --demo 2"
            raise ValueError(format_message(template, abbreviate_name(name, names)))
    verifier_count = len(set(map_vote_sources(lecture.JUDGES, options).values()))
    if verifier_count < lecture.MIN_VERIFIERS:
        template = "EM needs three different verifiers, and --drop leaves {}"
        raise ValueError(format_message(template, verifier_count))


# ---- A changed panel ----------------------------------------------------------


class Panel(NamedTuple):
    """The results of one panel, and the origin of each verifier's votes."""

    results: Results
    sources: list[str]  # for each verifier its own name, or the name that it copies


def map_vote_sources(judges: Judges, options: Options) -> dict[str, str]:
    """Map each verifier that `options` leave on the panel to its votes' source."""
    names = [*options.checker_names, *judges, *options.added_judges]
    sources = {name: name for name in names}
    for copy, original in options.copies.items():
        if original in sources:
            sources[copy] = original
    for name in options.dropped_names:
        sources.pop(name, None)
    return sources


def evaluate_changed_panel(dataset: Dataset, judges: Judges, options: Options) -> Panel:
    """Evaluate V1 to V3 and `judges`, with the changes in `options`."""
    all_judges = {**judges, **options.added_judges}
    dataset = lecture.add_judges(dataset, all_judges, options.seed + 2)
    column_names = [*options.checker_names, *all_judges]

    sources = map_vote_sources(judges, options)
    indices = [column_names.index(source) for source in sources.values()]
    results = lecture.evaluate_methods(
        select_verifiers(dataset, indices), list(sources)
    )
    return Panel(results, list(sources.values()))


def run_experiment(options: Options) -> tuple[Panel, Panel]:
    """Return demo 1's panel, and demo 2's."""
    dataset = lecture.build_candidates(
        options.seed,
        options.n_problems,
        options.n_candidates,
        options.generator,
        options.quantile,
    )
    first_panel = evaluate_changed_panel(dataset, lecture.JUDGES, options)
    if options.uses_only_first_panel():
        return first_panel, first_panel
    all_judges = lecture.JUDGES | lecture.EXTRA_JUDGES
    return first_panel, evaluate_changed_panel(dataset, all_judges, options)


def choose_pairs(panel: Panel, options: Options) -> list[tuple[int, int]]:
    """Pair the first verifier with a checker, a judge and each --judge, for demo 3."""
    checker_indices, judge_indices, added_indices = [], [], []
    for j, source in enumerate(panel.sources[1:], start=1):
        if source in options.checker_names:
            checker_indices.append(j)
        elif source in options.added_judges:
            added_indices.append(j)
        else:
            judge_indices.append(j)
    indices = checker_indices[:1] + judge_indices[:1] + added_indices
    return [(0, j) for j in indices] + find_copies(panel.sources)


# ---- The demos ----------------------------------------------------------------


def print_demos(first_panel: Panel, second_panel: Panel, options: Options) -> None:
    template = "Seed {}: {} problems, half dev and half test."
    print_message(template, options.seed, options.n_problems)
    if options.demo in (1, None):
        lecture.print_demo_1(first_panel.results, options.checker_names)
        print_diagnosis(first_panel.results, first_panel.sources)
    if options.demo in (2, None):
        lecture.print_demo_2(second_panel.results, first_panel.results)
        print_diagnosis(second_panel.results, second_panel.sources)
    if options.demo in (3, None):
        lecture.print_demo_3(second_panel.results, choose_pairs(second_panel, options))


def main(argv: Sequence[str] | None = None) -> None:
    with tools.exit_on_error():
        options = parse_options(argv)
        first_panel, second_panel = run_experiment(options)

    with paginate_output(options.use_pager):
        number = options.problem_number
        if options.lists_failures:
            print_failures(second_panel.results)
        elif number is None:
            print_demos(first_panel, second_panel, options)
        else:
            rng = random.Random(options.seed)
            problems = tools.make_problem_set(rng, options.n_problems)
            _, test_problems = lecture.split_dev_test(problems)
            print_selection(second_panel.results, test_problems[number - 1], number)


if __name__ == "__main__":
    tools.run_script(main)
