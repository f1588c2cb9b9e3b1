"""Fixtures that the tests share."""

import shlex

import pytest
from helpers import PlainTable

from lecture03.pick_answers import parse_arguments
from lecture03.picker.column_names import Role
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
