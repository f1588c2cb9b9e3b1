"""Show the progress of a slow command, on a terminal only."""

import sys

from verifier_tools import pad

PROGRESS_WIDTH = 30  # columns: enough to cover the previous stage's text


def print_progress(stage: str) -> None:
    """On a terminal, print `stage` over the previous one. "" clears it."""
    if sys.stderr and sys.stderr.isatty():
        print(f"\r{pad(stage, PROGRESS_WIDTH)}\r", end="", file=sys.stderr, flush=True)
