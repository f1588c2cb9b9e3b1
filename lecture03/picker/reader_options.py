"""The options that describe a table's columns, and how to quote them for a shell."""

import re
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from lecture03.picker.column_names import Role, normalize_name

# Some shell interprets each of these, even in double quotes.
SHELL_METACHARACTERS = r'[$`"\\]|!.'

# Both --help and the error for an ambiguous table print this.
COLUMN_OPTIONS_HELP = """\
--verifiers NAME ...      all the columns of votes or scores, higher is
                          better; the other columns are then skipped
--reverse NAME ...        those of them where lower is better, such as ranks
--voter NAME --vote NAME  instead, if a row is one vote: who voted, and the
                          vote
--problem NAME            what the candidates compete on: the question
--candidate NAME          which candidate it is, within its problem
--answer NAME             the candidate's final answer
--correct NAME            the true label, 0 or 1
--yes WORD, --no WORD     a verdict in words
--skip NAME ...           columns to leave out"""


class ReaderOptions(NamedTuple):
    roles: Mapping[Role, str] = frozendict()  # from --problem, --candidate and so on
    verifiers: Sequence[str] = ()  # this and the rest are named after their options
    reverse: Sequence[str] = ()
    skip: Sequence[str] = ()
    yes: Sequence[str] = ()
    no: Sequence[str] = ()
    missing: Sequence[str] = ()
    threshold: str | None = None
    records: Literal["problems", "candidates"] | None = None
    encoding: str = "UTF-8"

    def find_named_verifiers(self, names: Collection[str]) -> list[str]:
        """Return those of `names` that --verifiers gives in full, not by a glob."""
        queries = [
            text for text in self.verifiers if text in names or not is_glob(text)
        ]
        return match_names(queries, names)


def is_glob(text: str) -> bool:
    return any(character in text for character in "*?[")


def match_names(queries: Iterable[str], names: Collection[str]) -> list[str]:
    """Return the `names` that `queries` match: exactly, as a glob, or normalized.

    >>> match_names(["judge_*", "top p"], ["Judge A", "judge", "top_p"])
    ['Judge A', 'top_p']
    """
    matches = []
    for query in filter(None, queries):
        if query in names:
            matches.append(query)
        elif is_glob(query):
            matches += [name for name in names if matches_glob(name, query.lower())]
        else:
            matches += [n for n in names if normalize_name(n) == normalize_name(query)]
    return matches


def matches_glob(name: str, glob: str) -> bool:
    return fnmatchcase(name.lower(), glob) or fnmatchcase(normalize_name(name), glob)


def quote_argument(text: str) -> str:
    """Quote `text` if necessary, in the way that sh, cmd and PowerShell share."""
    if re.fullmatch(r"[\w./:=+-]+", text):
        return text
    return shlex.quote(text) if re.search(SHELL_METACHARACTERS, text) else f'"{text}"'
