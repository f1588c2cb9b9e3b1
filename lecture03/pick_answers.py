"""Select the best candidate for each problem from your own verifiers' scores.

    python lecture03/pick_answers.py scores.csv --out picks.csv

pick_answers.md is the manual. This file is the command line; the parts are in
picker/, and the methods are the lessons' own functions.
"""

import csv
import sys
from argparse import SUPPRESS, Namespace, RawDescriptionHelpFormatter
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
from lecture03.picker.methods import METHODS
from lecture03.picker.metrics import compute_metrics
from lecture03.picker.reader_options import COLUMN_OPTIONS_HELP, ReaderOptions
from lecture03.picker.report import format_report
from lecture03.picker.score_table import ScoreTable
from lecture03.picker.selection import ScoringResult, score_candidates
from verifier_tools import Parser, exit_on_error, flatten, run_script

LIST_OPTIONS = ("verifiers", "reverse", "skip")  # each takes one or more names
ROLE_OPTIONS = ("problem", "candidate", "answer", "correct", "voter", "vote")


def build_parser() -> Parser:
    methods = [f"  {name:10}{text}" for name, text in METHODS.items()]
    parser = Parser(
        usage="%(prog)s [FILE] [--out FILE] [option ...]",
        description="Select the best candidates from weak verifiers' votes or scores.",
        epilog="\n".join(["methods:", *methods]),
        formatter_class=RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("file", nargs="?", type=Path, help="CSV, TSV or JSON; - is standard input")
    add("--out", type=Path, metavar="FILE", help="write scores and selections as CSV")
    text = "one of the methods below [%(default)s]"
    add("--method", choices=METHODS, default="combined", metavar="NAME", help=text)
    add("--dev", type=int, metavar="K", help="learn from the labels of K problems")
    add("--labels", choices=["sample", "corrections"], help="how they were chosen")
    add("--template", type=Path, metavar="FILE", help="write the example, and exit")
    parser.add_version_option()

    add = parser.add_argument_group("to classify scores, with no problems").add_argument
    add("--prior", type=float, metavar="F", help="the fraction of correct rows")
    add("--threshold", metavar="X", help="accept a row whose mean score is above X")

    add = parser.add_argument_group("the columns", COLUMN_OPTIONS_HELP).add_argument
    for option in LIST_OPTIONS:
        add(f"--{option}", action="append", nargs="+", default=[], help=SUPPRESS)
    for option in ROLE_OPTIONS:
        add(f"--{option}", help=SUPPRESS)
    for option in "--yes", "--no":
        add(option, action="append", default=[], help=SUPPRESS)

    add = parser.add_argument_group("the file").add_argument
    text = "a code that means no vote, or no answer"
    add("--missing", action="append", default=[], metavar="X", help=text)
    add("--records", choices=["problems", "candidates"], help="what a JSON record is")
    add("--encoding", default="UTF-8", metavar="NAME", help="of the file [%(default)s]")
    return parser


def parse_arguments(argv: Sequence[str] | None) -> Namespace:
    parser = build_parser()
    args = parser.parse_args(argv)
    try:
        "".encode(args.encoding)
    except LookupError, UnicodeError:
        parser.error(f"--encoding must be a text encoding, got {args.encoding!r}")
    values = vars(args)
    for option in LIST_OPTIONS:
        for names in values[option]:  # one list for each use of the option
            if args.file is None and len(names) > 1 and is_input_path(names[-1]):
                args.file = Path(names.pop())  # the option had taken it for a name
        values[option] = flatten(values[option])
    args.roles = {Role(name): values[name] for name in ROLE_OPTIONS if values[name]}
    fields = {name: values[name] for name in ReaderOptions._fields}
    args.reader_options = ReaderOptions(**fields)
    return args


def is_input_path(text: str) -> bool:
    path = Path(text)
    return path == STDIN or (path.exists() and not path.is_dir())


def write_template(path: Path, args: Namespace) -> list[str]:
    if args.file or args.out:
        raise ValueError(f"--template takes no other file, got {args.file or args.out}")
    csv_writer.validate_output_path(path)
    csv_writer.write_csv(path, csv.reader(EXAMPLE_PATH.read_text("utf-8").splitlines()))
    return [f"Wrote the example to {path}."]


def validate_paths(output_path: Path, input_path: Path | None) -> None:
    if output_path == STDIN:
        raise ValueError("--out must be a file, got -")
    is_input_file = input_path and input_path != STDIN and output_path.exists()
    if input_path and is_input_file and output_path.samefile(input_path):
        raise ValueError(f"{output_path} is the input file. Choose another name")
    # The built-in example's selections must never replace a user's.
    csv_writer.validate_output_path(output_path, may_replace_output=bool(input_path))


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


def main(argv: Sequence[str] | None = None) -> None:
    args = parse_arguments(argv)
    with exit_on_error():
        try:
            paragraphs = run_command(args)
        except AmbiguousSchemaError as error:
            print_progress("")
            Parser().error(str(error))
        finally:
            print_progress("")
    print("\n\n".join(paragraphs))


def run_cli() -> None:
    run_script(main)


if __name__ == "__main__":
    run_cli()
