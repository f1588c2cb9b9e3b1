"""Parse and validate the options of what_if.py."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import verifier_tools as tools
import weaver_demo as lecture
from lecture03.common.pager import add_pause_option
from lecture03.common.selection_table import (
    add_selection_options,
    validate_problem_number,
)
from verifier_tools import Judges, abbreviate_name, format_message

MAX_CANDIDATE_COUNT = 1_000_000  # in all problems; this many take about a gigabyte
SIZE_SUFFIXES = {"M": 1e6, "B": 1e9}  # million and billion, as a model's size prints


class Options(NamedTuple):
    """The parsed command line. Verifiers are given by their full names."""

    demo: int | None  # None is all three
    problem_number: int | None  # the test problem to print, counting from 1
    lists_failures: bool
    seed: int
    seed_count: int | None  # None is a single run
    n_problems: int
    n_candidates: int
    generator: tools.ToyLLM
    quantile: float  # of the PRMs' thresholds
    added_judges: Judges
    copies: Mapping[str, str]  # each copy, and the verifier that it copies
    shuffled_names: Collection[str]
    dropped_names: Collection[str]
    use_pager: bool

    def uses_only_first_panel(self) -> bool:
        """Return whether the output needs demo 1's panel alone."""
        replaces_demos = self.lists_failures or self.problem_number or self.seed_count
        return self.demo == 1 or (self.demo is None and bool(replaces_demos))

    def count_test_problems(self) -> int:
        return self.n_problems - self.n_problems // 2

    def get_sampling_arguments(self) -> tuple[int, int, tools.ToyLLM, float]:
        """Return the arguments of `build_candidates` that follow its seed."""
        return self.n_problems, self.n_candidates, self.generator, self.quantile

    def restore_verifiers(self) -> Options:
        """Return these options with the lecture's verifiers, on the same candidates."""
        return self._replace(
            quantile=lecture.PRM_QUANTILE,
            added_judges={},
            copies={},
            shuffled_names=[],
            dropped_names=[],
        )

    def restore_generator(self) -> Options:
        return self._replace(generator=lecture.GENERATOR)


def build_parser() -> tools.Parser:
    description = format_message("Combine weak verifiers without labels.")
    parser = tools.Parser(description=description)
    text = format_message("print only this demo")
    parser.add_argument("--demo", type=int, choices=(1, 2, 3), help=text)
    add_selection_options(parser)
    text = format_message("compare the methods over N seeds instead")
    parser.add_argument("--seeds", type=int, metavar="N", help=text)
    for option, metavar, default, text in [
        ("--seed", "S", lecture.SEED, "the random seed"),
        ("--problems", "N", lecture.N_PROBLEMS, "half dev, half test"),
        ("--candidates", "N", lecture.N_CANDIDATES, "for each problem"),
    ]:
        text = format_message(text)
        parser.add_argument(
            option, type=int, default=default, metavar=metavar, help=text
        )
    text = format_message("its parameters, as in 100M, 30B or 1e8")
    parser.add_argument("--generator", metavar="SIZE", help=text)
    text = format_message("a PRM accepts the scores above it")
    parser.add_argument(
        "--quantile", type=float, default=lecture.PRM_QUANTILE, metavar="Q", help=text
    )
    for option, text in [
        ("--judge", "add a judge, as in 0.9,0.1"),
        ("--copy", "copy a verifier, as in V4"),
        ("--shuffle", "make a verifier's errors independent, for EM's fit only"),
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
    if args.seeds is not None and (args.failures or args.show is not None):
        message = "--show and --failures are for one seed, so leave out --seeds"
        raise ValueError(format_message(message))
    generator = lecture.GENERATOR
    if args.generator is not None:
        generator = tools.ToyLLM(parse_size(args.generator))
    names = [
        *lecture.name_checkers(generator),
        *(lecture.JUDGES | lecture.EXTRA_JUDGES),
    ]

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
        seed_count=args.seeds,
        n_problems=args.problems,
        n_candidates=args.candidates,
        generator=generator,
        quantile=args.quantile,
        added_judges=added_judges,
        copies=copies,
        shuffled_names=[
            find_verifier("--shuffle", text, names) for text in args.shuffle
        ],
        dropped_names=[find_verifier("--drop", text, names) for text in args.drop],
        use_pager=args.pause,
    )
    validate_ranges(options)
    validate_demo(options, names)
    return options


def parse_size(text: str) -> float:
    """Parse a model's number of parameters from `text`.

    >>> parse_size("100M"), parse_size("30b"), parse_size("1e8")
    (100000000.0, 30000000000.0, 100000000.0)
    """
    suffix = text[-1:].upper()
    try:
        if suffix in SIZE_SUFFIXES:
            size = float(text[:-1]) * SIZE_SUFFIXES[suffix]
        else:
            size = float(text)
    except ValueError:
        size = math.nan
    if not 0 < size < math.inf:
        template = "--generator must be a size such as 100M, 30B or 1e8, got {!r}"
        raise ValueError(format_message(template, text))
    return size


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
    if options.seed_count is not None and options.seed_count < 2:  # for a margin
        raise ValueError(format_message(template, "--seeds", 2, options.seed_count))
    if not 0 < options.quantile < 1:
        template = "--quantile must be between 0 and 1, got {:g}"
        raise ValueError(format_message(template, options.quantile))
    validate_problem_number(options.problem_number, options.count_test_problems())


def validate_demo(options: Options, names: Sequence[str]) -> None:
    """Raise ValueError if `options` change a judge that their demo does not have."""
    changed_names = [
        *options.copies.values(),
        *options.shuffled_names,
        *options.dropped_names,
    ]
    for name in changed_names:
        if name in lecture.EXTRA_JUDGES and options.uses_only_first_panel():
            template = "{} joins only in demo 2; use --demo 2"
            raise ValueError(format_message(template, abbreviate_name(name, names)))
