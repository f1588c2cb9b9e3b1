"""Fixtures that the tests share."""

import csv
import shlex

import pytest
from helpers import PlainTable

from lecture03.pick_answers import main, parse_arguments
from lecture03.picker.column_names import Role
from lecture03.picker.csv_writer import write_csv
from lecture03.picker.file_reader import read_file
from lecture03.weaver_demo_zh import CHINESE_MESSAGES
from verifier_tools import TRANSLATIONS


@pytest.fixture
def enable_chinese():
    """Call this to switch the demo to Chinese for the rest of the test."""
    yield lambda: TRANSLATIONS.update(CHINESE_MESSAGES)
    TRANSLATIONS.clear()


@pytest.fixture
def load_table(tmp_path):
    """Save a file and read it, with options as a command line or as keywords."""

    def load_table(content, command_line="", **options):
        path = tmp_path / "scores"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        argv = shlex.split(command_line)
        for option, values in options.items():
            for value in values if isinstance(values, list) else [values]:
                argv.append(f"--{option}={value}")
        table = read_file(path, parse_arguments(argv).reader_options)
        verifiers = {
            name: list(column.to_dense()) for name, column in table.verifiers.items()
        }
        reasons = {c.name: c.reason for c in table.columns if c.role is Role.SKIPPED}
        return PlainTable(
            verifiers,
            table.problems,
            table.candidates,
            table.answers,
            table.labels,
            reasons,
        )

    return load_table


@pytest.fixture
def run_picker(tmp_path, capsys):
    """Save `rows` and `columns` as a file, and return the output and report."""

    def run_picker(rows, *options, **columns):
        header = [*columns, *(f"v{j}" for j in range(len(rows[0])))]
        body = zip(*columns.values(), rows, strict=True)
        write_csv(tmp_path / "in.csv", [header, *([*x, *row] for *x, row in body)])
        main([str(tmp_path / "in.csv"), "--out", str(tmp_path / "out.csv"), *options])
        with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file)), capsys.readouterr().out

    return run_picker
