"""Select the best candidate for each problem from your own verifiers' scores.

    python lecture03/pick_answers.py scores.csv --out picks.csv

pick_answers.md is the manual. This file is the command line; the parts are in
picker/, and the methods are the lessons' own functions.
"""

import csv
import os
import sys
from argparse import Namespace, RawDescriptionHelpFormatter
from collections.abc import Iterator, Sequence
from pathlib import Path

if not __package__:  # run as a script: import from the parent directory
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from lecture03.common.progress import print_progress
from lecture03.common.real_table import TABLE_PATH as EXAMPLE_PATH
from lecture03.picker import csv_writer
from lecture03.picker.ambiguity import AmbiguousSchemaError, check_directions
from lecture03.picker.column_names import Role
from lecture03.picker.file_reader import STDIN, format_path, read_file
from lecture03.picker.methods import METHOD_DESCRIPTIONS
from lecture03.picker.metrics import compute_metrics
from lecture03.picker.reader_options import ReaderOptions, quote_argument
from lecture03.picker.report import format_report
from lecture03.picker.score_table import ScoreTable
from lecture03.picker.selection import ScoringResult, score_candidates
from verifier_tools import Parser, exit_on_error, run_script

ROLE_DESCRIPTIONS = {
    Role.PROBLEM: "the problems' ids",
    Role.CANDIDATE: "the candidates' ids",
    Role.ANSWER: "the candidates' final answers",
    Role.CORRECT: "the labels",
    Role.VOTER: "who voted, in a table with a row per vote",
    Role.VOTE: "the votes, in such a table",
}


def build_parser() -> Parser:
    methods = [f"  {name:10}{text}" for name, text in METHOD_DESCRIPTIONS.items()]
    parser = Parser(
        usage="%(prog)s [FILE] [--out FILE] [option ...]",
        description="Select the best candidates from weak verifiers' votes or scores.",
        epilog="\n".join(["methods:", *methods]),
        formatter_class=RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("file", nargs="?", type=Path, help="CSV, TSV or JSON; - is standard input")
    add("--out", type=Path, metavar="FILE", help="write scores and selections as CSV")
    add(
        "--method",
        choices=METHOD_DESCRIPTIONS,
        default="combined",
        metavar="NAME",
        help="[%(default)s]",
    )
    add(
        "--dev", type=int, metavar="K", help="use K problems' labels; hold out the rest"
    )
    add("--labels", choices=["sample", "corrections"], help="how they were chosen")
    add("--template", type=Path, metavar="FILE", help="write the example, and exit")
    parser.add_version_option()

    add = parser.add_argument_group("to classify scores, with no problems").add_argument
    add(
        "--prior", type=float, metavar="F", help="the expected fraction of correct rows"
    )
    add("--threshold", metavar="X", help="a score above X accepts its row")

    add = parser.add_argument_group("what each column is").add_argument
    text = "these vote and no others: names, or globs such as judge_*"
    add(
        "--verifiers", action="extend", nargs="+", default=[], metavar="NAME", help=text
    )
    for role, text in ROLE_DESCRIPTIONS.items():
        add(f"--{role}", metavar="NAME", help=f"the column of {text}")
    for option, metavar, text in [
        ("--skip", "NAME", "leave this column or voter out"),
        ("--reverse", "NAME", "for this verifier, lower is better"),
        ("--yes", "WORD", "this word accepts a candidate"),
        ("--no", "WORD", "this word rejects a candidate"),
        ("--missing", "X", "this is no vote, or no answer"),
    ]:
        add(option, action="append", default=[], metavar=metavar, help=text)
    add("--records", choices=["problems", "candidates"], help="what JSON records are")
    add("--encoding", default="UTF-8", metavar="NAME", help="of the file [%(default)s]")
    return parser


def parse_arguments(argv: Sequence[str]) -> Namespace:
    parser = build_parser()
    args = parser.parse_args(argv)
    for word in argv:
        if word.rpartition("=")[2] in ("COLUMN", "WORD"):
            parser.error(f"{word} is a placeholder: replace it, or delete its option")
    try:
        "".encode(args.encoding)
    except LookupError, UnicodeError:
        parser.error(f"--encoding must be a text encoding, got {args.encoding!r}")
    if args.file is None and len(args.verifiers) > 1:
        path = Path(args.verifiers[-1])
        if path == STDIN or path.exists():  # --verifiers has taken the file for a name
            args.file = path
            args.verifiers.pop()
    values = vars(args)
    args.reader_options = ReaderOptions(
        roles={role: values[role] for role in ROLE_DESCRIPTIONS if values[role]},
        verifiers=args.verifiers,
        reverse=args.reverse,
        skip=args.skip,
        yes=args.yes,
        no=args.no,
        missing=args.missing,
        threshold=args.threshold,
        records=args.records,
        encoding=args.encoding,
    )
    return args


def write_template(path: Path, args: Namespace) -> list[str]:
    if args.file or args.out:
        raise ValueError(f"--template takes no other file, got {args.file or args.out}")
    csv_writer.validate_output_path(path)
    csv_writer.write_csv(path, csv.reader(EXAMPLE_PATH.read_text("utf-8").splitlines()))
    return [f"Wrote the example to {path}."]


def validate_paths(output_path: Path, input_path: Path | None) -> None:
    if output_path == STDIN:
        raise ValueError("--out must be a file, got -; standard output has the report")
    is_input_file = input_path and input_path != STDIN and output_path.exists()
    if input_path and is_input_file and output_path.samefile(input_path):
        raise ValueError(f"{output_path} is the input file; choose another name")
    csv_writer.validate_output_path(output_path, may_replace_output=True)
    if input_path is None and csv_writer.has_data(output_path):
        raise ValueError(
            f"the built-in example does not replace {output_path}; name your own file, "
            "or write - to read standard input"
        )


def write_selections(path: Path, table: ScoreTable, result: ScoringResult) -> str:
    def generate_rows() -> Iterator[Sequence[object]]:
        yield csv_writer.OUTPUT_HEADER
        for i, (is_selected, margin) in enumerate(result.selections):
            problem = (
                csv_writer.escape_formula(table.problems[i]) if table.problems else ""
            )
            candidate = csv_writer.escape_formula(table.candidates[i])
            yield problem, candidate, result.scores[i], int(is_selected), margin

    csv_writer.write_csv(path, generate_rows())
    selected_count = sum(selection.is_selected for selection in result.selections)
    return f"Wrote {path}: {selected_count:,} rows selected."


def run_command(args: Namespace) -> list[str]:
    """Do what `args` ask, and return the paragraphs to print."""
    if args.template:
        return write_template(args.template, args)
    if args.out:
        validate_paths(args.out, args.file)

    print_progress("reading ...")
    table = read_file(args.file or EXAMPLE_PATH, args.reader_options)
    print_progress("fitting ...")
    result = score_candidates(table, args.method, args.dev, args.labels, args.prior)
    if not args.verifiers:
        check_directions(table, result)
    source = format_path(args.file) if args.file else "the built-in example"
    paragraphs = format_report(source, table, result, compute_metrics(table, result))

    if not args.out:
        return [*paragraphs, "Add --out picks.csv to save the selections."]
    print_progress("writing ...")
    return [*paragraphs, write_selections(args.out, table, result)]


def format_ambiguity(error: AmbiguousSchemaError, argv: Sequence[str]) -> str:
    """Return the message of `error`, and then `argv` with the options that it adds."""
    if not error.options:
        return str(error)
    program = ["weaver-pick"]
    if sys.argv[0].endswith("pick_answers.py"):
        program = [Path(sys.executable).stem, sys.argv[0]]
    words = [quote_argument(word.replace(os.sep, "/")) for word in [*program, *argv]]
    command = " ".join([*words, *error.options])
    advice = "Fill in or repeat the placeholders that apply, and delete the others:"
    return f"{error}\n\n{advice}\n\n{command}"


def main(argv: Sequence[str] | None = None) -> None:
    argv = sys.argv[1:] if argv is None else argv
    args = parse_arguments(argv)
    with exit_on_error():
        try:
            paragraphs = run_command(args)
        except AmbiguousSchemaError as error:
            print_progress("")
            Parser().error(format_ambiguity(error, argv))
        finally:
            print_progress("")
    print("\n\n".join(paragraphs))


def run_cli() -> None:
    run_script(main)


if __name__ == "__main__":
    run_cli()
