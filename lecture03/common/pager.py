"""--pause: on a terminal, show a script's output one page at a time.

The lessons print as usual, and know nothing of this. Their output is captured, and
split at blank lines so that a page has one table or one list of observations.
"""

import io
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress

from verifier_tools import Parser, format_message, run_script

PAGE_HEIGHT = 23  # a terminal of 24 rows, less one for the prompt
TABLE_OR_LIST = re.compile(r"^(-+$|- )", re.MULTILINE)  # a table's rule, or a bullet
HEADING_OR_CAPTION = re.compile(r"\A=|[:：]\Z")


def add_pause_option(parser: Parser) -> None:
    description = format_message("wait for Enter after each table")
    parser.add_argument("--pause", action="store_true", help=description)


def split_sections(text: str) -> list[str]:
    """Split `text` before each table or list. A note stays with the table above it."""
    sections = [""]
    for paragraph in text.strip("\n").split("\n\n"):
        paragraph = paragraph.strip("\n")
        is_start = TABLE_OR_LIST.search(paragraph) or HEADING_OR_CAPTION.search(
            paragraph
        )
        if is_start and TABLE_OR_LIST.search(sections[-1]):
            sections.append("")
        sections[-1] += f"{paragraph}\n\n"
    return [section.strip("\n") for section in sections]


def split_pages(text: str) -> list[str]:
    """Split `text` into its sections, and those into pages of at most PAGE_HEIGHT."""
    pages = []
    for section in split_sections(text):
        lines = section.splitlines()
        if len(lines) > PAGE_HEIGHT:  # drop the blank lines first
            lines = [line for line in lines if line]
        for start in range(0, len(lines), PAGE_HEIGHT):
            pages.append("\n".join(lines[start : start + PAGE_HEIGHT]))
    return pages


@contextmanager
def paginate_output(is_enabled: bool) -> Iterator[None]:
    """If `is_enabled`, and on a terminal, page what this `with` block prints."""
    streams = sys.stdin, sys.stdout  # each is None if it is closed
    if not (is_enabled and all(stream and stream.isatty() for stream in streams)):
        yield
        return
    with redirect_stdout(io.StringIO()) as output:
        yield
    first_page, *later_pages = split_pages(output.getvalue())
    print(first_page)
    for page in later_pages:
        with suppress(EOFError):  # Ctrl-D continues too
            input(format_message("[Enter]"))
        print(page)


@contextmanager
def add_footer(footer: str) -> Iterator[None]:
    """Repeat any `footer` under each section that this `with` block prints."""
    if not footer:
        yield
        return
    with redirect_stdout(io.StringIO()) as output:
        yield
    sections = []
    for section in split_sections(output.getvalue()):
        sections.append(f"{section}\n{format_message(footer)}")
    print("\n\n".join(sections))


def run_with_pager(main: Callable[[], None]) -> None:
    """Run `main` as a script whose only option is --pause."""

    def run_main() -> None:
        parser = Parser()
        add_pause_option(parser)
        with paginate_output(parser.parse_args().pause):
            main()

    run_script(run_main)
