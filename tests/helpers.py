"""What several test files need: seeds, real data, running a script."""

import csv
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

from lecture03.common.grading import evaluate_scores
from verifier_tools import mean
from weaver_demo import GENERATOR, build_candidates, name_checkers

ROOT = Path(__file__).resolve().parents[1]
DATA_DIRECTORY = ROOT.parent / "shared" / "data"
CHECKER_NAMES = name_checkers(GENERATOR)
SEEDS = range(1000, 1100, 10)  # not the seeds that the lessons print
# For tests that change none of the demo's constants.
build_cached_candidates = cache(build_candidates)


class PlainTable(NamedTuple):
    """A ScoreTable as lists, which are easy to compare."""

    verifiers: dict
    problems: list
    candidates: list
    answers: list
    labels: list
    skipped: dict


def compute_accuracy(scores, labels, problems=()):
    return mean(evaluate_scores(scores, labels, problems))


def list_parameters(fit):
    return [fit.pi, *fit.tpr, *fit.fpr]


def mark_sweep_after(cases, quick_count):
    """Return `cases` as parameters, with all but the first `quick_count` as sweeps."""
    cases = list(cases)
    sweeps = []
    for case in cases[quick_count:]:
        values = case if isinstance(case, tuple) else [case]
        sweeps.append(pytest.param(*values, marks=pytest.mark.sweep))
    return cases[:quick_count] + sweeps


def get_data_path(name):
    if not DATA_DIRECTORY.is_dir():
        pytest.skip("the real data sets are not beside this checkout")
    return DATA_DIRECTORY / f"{name}.csv"


def read_data_rows(name):
    with get_data_path(name).open(newline="") as file:
        return list(csv.DictReader(file))


def capture_error(main, capsys, *args):
    """Return the one-line error with which `main` rejects `args`."""
    with pytest.raises(SystemExit, match="2"):
        main(list(map(str, args)))
    out, err = capsys.readouterr()
    assert out == "" and err.count("\n") == 1
    return err


def run_script_process(script, *args, cwd, **env):
    """Run the project's `script` in a subprocess, with no site-packages, from `cwd`."""
    return subprocess.run(
        [sys.executable, "-S", str(ROOT / script), *map(str, args)],
        cwd=cwd,
        env={**os.environ, "PYTHONIOENCODING": "utf-8", **env},
        capture_output=True,
        encoding=env.get("PYTHONIOENCODING", "utf-8"),
        check=False,
    )
