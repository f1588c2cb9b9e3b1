"""--pause: one table at a time, within 24 rows, and no change without a terminal."""

import os
import subprocess
import sys

import pytest
from helpers import ROOT, mark_sweep_after, run_script_process

from lecture03.common.pager import split_pages
from verifier_tools import get_display_width


def run_in_terminal(command, prompt="[Enter]"):
    """Return what `command` prints before each prompt, and after the last."""
    pty = pytest.importorskip("pty")
    script, *options = command.split()
    terminal_fd, child_fd = pty.openpty()
    process = subprocess.Popen(
        [sys.executable, ROOT / script, *options],
        stdin=child_fd,
        stdout=child_fd,
        stderr=child_fd,
        env={**os.environ, "PYTHONIOENCODING": "utf-8"},
    )
    os.close(child_fd)
    pages = [b""]
    while True:
        try:
            chunk = os.read(terminal_fd, 4096)
        except OSError:  # how Linux reports that the script has ended
            chunk = b""
        if not chunk:
            break
        pages[-1] += chunk
        if pages[-1].endswith(prompt.encode()):
            pages[-1] = pages[-1].removesuffix(prompt.encode())
            pages.append(b"")
            os.write(terminal_fd, b"\n")
    os.close(terminal_fd)
    assert process.wait() == 0
    return [page.decode().strip("\r\n").splitlines() for page in pages]


def remove_progress(lines):
    return [line for line in lines if line.strip() and not line.startswith("seed ")]


@pytest.mark.parametrize(
    ("command", "page_count"),
    mark_sweep_after(
        [
            ("weaver_demo.py --problems 20", 8),
            ("weaver_demo.py", 8),
            ("lecture03/weaver_demo_zh.py --demo 1 --copy V1", 4),
            ("lecture03/real_model.py", 6),
            ("weaver_demo.py --show 89", 1),
            ("lecture03/weaver_demo_zh.py --show 16", 1),
            ("lecture03/real_model.py --show 42", 1),
            ("lecture03/em_step_by_step.py", 2),
            ("lecture03/gap.py", 3),
        ],
        1,
    ),
)
def test_each_page_has_one_table_and_no_line_is_lost(command, page_count, tmp_path):
    prompt = "[按回车继续]" if "_zh" in command else "[Enter]"
    pages = run_in_terminal(f"{command} --pause", prompt)
    if "gap.py" in command:
        pages[0] = remove_progress(pages[0])
    assert len(pages) == page_count
    for lines in pages:
        assert len(lines) <= 23 and max(map(get_display_width, lines)) <= 80
        assert sum(set(line) == {"-"} for line in lines) <= 1
        assert not lines[-1].endswith((":", "：", "="))
    unpaged_output = run_script_process(*command.split(), cwd=tmp_path).stdout
    paged_lines = [line for lines in pages for line in lines if line]
    assert paged_lines == [line for line in unpaged_output.splitlines() if line]


@pytest.mark.sweep
def test_pager_needs_the_option_and_a_terminal(tmp_path):
    assert len(run_in_terminal("weaver_demo.py --problems 20")) == 1
    options = ["weaver_demo.py", "--problems=20"]
    piped_run = run_script_process(*options, "--pause", cwd=tmp_path)
    assert piped_run.stdout == run_script_process(*options, cwd=tmp_path).stdout != ""


def test_long_table_continues_on_the_next_page():
    rows = ["title", "-----", *map(str, range(30))]
    assert split_pages("\n".join(rows)) == ["\n".join(rows[:23]), "\n".join(rows[23:])]


@pytest.mark.parametrize(
    ("command", "stage"),
    [
        ("weaver_demo.py --seeds 2 --problems 10 --pause", "seed 2 of 2"),
        pytest.param("lecture03/gap.py", "seed 10 of 10", marks=pytest.mark.sweep),
    ],
)
def test_progress_is_shown_on_a_terminal_only(command, stage, tmp_path):
    [lines] = run_in_terminal(command)
    assert stage in map(str.strip, lines)
    piped_run = run_script_process(*command.split(), cwd=tmp_path)
    assert piped_run.stderr == "" and stage not in piped_run.stdout
