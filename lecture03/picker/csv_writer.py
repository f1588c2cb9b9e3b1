"""Write CSV files atomically, and safe to open in a spreadsheet."""

import csv
import os
import re
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

OUTPUT_HEADER = ["problem", "candidate", "score", "picked", "margin"]
NEGATIVE_NUMBER = re.compile(r"-[\d.]+")


def validate_output_path(path: Path, may_replace_output: bool = False) -> None:
    """Raise ValueError if writing to `path` would fail, or would destroy data."""
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise ValueError(f"{path} is a link, a directory or a device. Name a file")
    if not path.parent.is_dir():
        raise ValueError(f"{path}: its directory does not exist")
    has_data = path.is_file() and path.stat().st_size > 0
    if has_data and not (may_replace_output and is_previous_output(path)):
        raise ValueError(f"{path} already exists and holds other data")


def is_previous_output(path: Path) -> bool:
    """Return whether `path` was written by --out, and has no column added since."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header = file.readline(100).strip().split(",")
    return header == OUTPUT_HEADER


def escape_formula(cell: str) -> str:
    """Put an apostrophe before `cell` if a spreadsheet would run it as a formula.

    >>> escape_formula("=1+1"), escape_formula("-3"), escape_formula("q7")
    ("'=1+1", '-3', 'q7')
    """
    if cell.startswith(("=", "+", "-", "@")) and not NEGATIVE_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """Write `rows` to a temporary file beside `path`, and rename it once complete."""
    # A file from `tempfile` would be private, and on Windows would stay so.
    temporary_path = path.with_name(f".tmp-{uuid.uuid4().hex}")
    try:
        with temporary_path.open("x", encoding="utf-8", newline="") as file:
            if path.exists():
                temporary_path.chmod(path.stat().st_mode)
            csv.writer(file).writerows(rows)
        os.replace(temporary_path, path)
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with suppress(OSError):  # it no longer exists, unless something failed
            temporary_path.unlink()
