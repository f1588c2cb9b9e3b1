"""Every script runs from another directory, and the docs quote what they print."""

import ast
import contextlib
import importlib
import io
import re
import shlex
import subprocess
import sys
from functools import cache
from unittest.mock import patch

import benchmark
import pytest
from helpers import ROOT, build_cached_candidates, mark_sweep_after, run_script_process

from lecture03 import pick_answers
from lecture03.weaver_demo_zh import CHINESE_MESSAGES
from verifier_tools import TRANSLATIONS, get_display_width
from weaver_demo import em_weak_supervision, posterior

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("lecture03/*.md"))]
SOURCE = sorted([*ROOT.glob("*.py"), *ROOT.glob("lecture03/**/*.py")])
SCRIPTS = sorted(
    path.relative_to(ROOT).as_posix()
    for pattern in ("*.py", "lecture03/*.py")
    for path in ROOT.glob(pattern)
)
RUNNABLE_SCRIPTS = [s for s in SCRIPTS if "__main__" in (ROOT / s).read_text("utf-8")]
LESSONS = "gap em_step_by_step real_model moments correlated equal_answers keep_scores"
LESSONS = [*LESSONS.split(), "combined"]  # in the order that the notes take them
# These run over many seeds, or repeat the English demo.
SWEEP_COMMANDS = re.compile(
    "gap|moments|correlated|equal_answers|keep_scores|combined|--seeds|_zh|what_if"
)


def make_case(text, *values):
    """Return a test case, which is a sweep if `text` has one of SWEEP_COMMANDS."""
    marks = [pytest.mark.sweep] if SWEEP_COMMANDS.search(text) else []
    return pytest.param(*values, marks=marks, id=text)


@cache
def capture_output(command):
    """Return what `command` prints, from a call of its `main`."""
    if command.endswith(" --pause"):  # which changes nothing without a terminal
        return capture_output(command.removesuffix(" --pause"))
    script, *options = shlex.split(command)
    chinese = script.endswith("_zh.py")
    name = script.removesuffix(".py").replace("/", ".")
    if "weaver_demo" in name:
        name = "lecture03.what_if" if options else "weaver_demo"
    with (
        patch.dict(TRANSLATIONS, CHINESE_MESSAGES if chinese else {}),
        patch("weaver_demo.build_candidates", build_cached_candidates),
        patch.object(sys, "argv", [script, *options]),
        contextlib.redirect_stdout(io.StringIO()) as out,
    ):
        importlib.import_module(name).main()
    return out.getvalue()


@pytest.mark.parametrize(
    "script", mark_sweep_after(sorted(RUNNABLE_SCRIPTS, key=len), 1)
)
def test_every_script_runs_without_dependencies(script, tmp_path):
    options = {"check_exercises.py": ["--answers"], "sample_model.py": ["out.csv"]}
    result = run_script_process(
        script, *options.get(script.split("/")[-1], []), cwd=tmp_path
    )
    if script.endswith(("draw_figures.py", "sample_model.py")):  # these need an extra
        assert "pip install" in result.stderr and result.stderr.count("\n") == 1
    else:
        assert (result.returncode, result.stderr) == (0, "")
        assert all(get_display_width(line) <= 80 for line in result.stdout.splitlines())


def list_quotes():
    for page in PAGES:
        block = r"```console\n\$ python (.*?)\n(.*?)```"
        for command, quoted in re.findall(block, page.read_text("utf-8"), re.S):
            yield make_case(command, command, quoted)


@pytest.mark.parametrize(("command", "quoted"), list(list_quotes()))
def test_quoted_output_matches_the_scripts(command, quoted):
    """In a quote, a line of three dots stands for lines left out."""
    for part in re.split(r"^\.\.\.\n", quoted, flags=re.M):
        assert part in capture_output(command)


def list_passages():
    """Yield the run sheets' sections, each with its commands. A table row that has a
    command of its own is checked against that one alone.
    """
    inline = r"`python (\S+\.py[^`]*)`"
    for name in ("run_sheet.md", "notes_zh.md"):
        text = (ROOT / "lecture03" / name).read_text("utf-8")
        for section in text.split("\n## ")[1:]:
            rows = re.findall(rf"^\|.*{inline}.*", section, re.M)
            for command in rows:
                [row] = re.findall(
                    rf"^\|.*`python {re.escape(command)}`.*", section, re.M
                )
                yield make_case(command, row, [command], "")
                section = section.replace(row, "")
            commands = re.findall(inline, section)
            commands += re.findall(r"^\$ python (.*)", section, re.M)
            doctests = "".join(re.findall(r"```pycon.*?```", section, re.S))
            prose = re.sub(r"```.*?```", "", section, flags=re.S)
            yield make_case(" ".join(commands) or name, prose, commands, doctests)


def compute_first_iteration():
    votes = [[1, 1, 1], [1, 1, 0], [0, 0, 1], [0, 0, 0]]
    q = [posterior(row, *em_weak_supervision(votes, 0)) for row in votes]
    _, tpr, fpr = em_weak_supervision(votes, 1)
    return [f"{number:.3f}" for number in q + tpr + fpr]


@pytest.mark.parametrize(("prose", "commands", "doctests"), list(list_passages()))
def test_run_sheet_numbers_match_the_scripts(prose, commands, doctests):
    number = r"\d\.\d{2,3}(?!\d)"
    printed_numbers = re.findall(
        number, doctests + "".join(map(capture_output, commands))
    )
    if "343 : 27" in prose:
        printed_numbers += compute_first_iteration()
    prose = re.sub("`python .*?`", "", prose)  # an option's value is no result
    assert set(re.findall(number, prose)) - set(printed_numbers) == set()


def find_figure(command, pattern):
    return float(re.search(pattern, " ".join(capture_output(command).split()))[1])


def assert_prose_has(page, template, *figures):
    """Assert that `page` has `template`, filled in with `figures`."""
    prose = " ".join((ROOT / page).read_text("utf-8").split())
    assert template.format(*figures) in prose


def test_readme_headline_figures_match_the_scripts():
    demo = "weaver_demo.py --demo 1"
    patterns = [
        r"Weaver \(EM\) (\S+)",
        r"unweighted vote (\S+)",
        r"the best verifier, \w+, (\S+)\. ",
        r"alone selects at (\S+),",
        r"on answers (\S+)",
    ]
    assert_prose_has(
        "README.md",
        "the best of 16 at {:.3f} in the demo's run, and counting the votes at {:.3f}. "
        "The best single vote scores {:.3f}, the best raw score {:.3f}, and majority "
        "vote {:.3f}.",
        *(find_figure(demo, pattern) for pattern in patterns),
    )
    raw_accuracy = find_figure("lecture03/real_model.py", r"selects at (\S+)\.")
    assert_prose_has("README.md", "raw score alone reaches {:.3f}.", raw_accuracy)
    assert_prose_has("lecture03/README.md", "score alone reaches {:.3f}.", raw_accuracy)


@pytest.mark.sweep
def test_leads_over_counting_match_the_scripts():
    pattern = r"Weaver minus.*?unweighted vote (\S+)"
    first, second = (
        find_figure(f"weaver_demo.py {options} --seeds 40", pattern)
        for options in ("--drop V1 --drop V2 --drop V3", "--demo 2")
    )
    for page in "README.md", "lecture03/README.md":
        assert_prose_has(page, "leads counting by only {:.3f}", first)
        assert_prose_has(page, "its lead grows to {:.3f}", second)


def test_readme_picker_figures_match_the_measurements():
    """A sweep checks that table against the benchmark."""
    text = (ROOT / "lecture03" / "measurements.md").read_text("utf-8")
    rows = re.findall(r"selection, \d+ \| \*\*(\S+)\*\* \| \S+ \| (\S+)", text)
    differences = [float(default) - float(mean) for default, mean in rows]
    assert len(rows) == 7
    template = (
        "seven real tables, it is between {:.3f} below that mean and {:.3f} above"
    )
    assert_prose_has("README.md", template, -min(differences), max(differences))
    lead = re.search(r"0\.\d+ ± 0\.\d+", text.partition("lead over a plain mean")[2])[0]
    assert_prose_has("README.md", "its lead is {}", lead)


@pytest.mark.sweep
def test_measured_accuracies_match_the_benchmark():
    text = (ROOT / "lecture03" / "measurements.md").read_text("utf-8")
    _, *rows = benchmark.benchmark_real()
    for name, *cells in rows:
        line = re.search(rf"^\| `{name}` \| \w+, .*", text, re.M)[0]
        assert re.findall(r"\d\.\d{3}", line) == [cell for cell in cells if cell]
    _, (table_count, lead) = benchmark.benchmark_lead()
    if table_count == "7":  # six of them may be absent
        assert lead.removeprefix("+").replace("+-", "± ") in text


def test_notes_headline_figures_match_the_quoted_output():
    """Another test checks each quote against its script."""
    notes = "lecture03/README.md"
    text = (ROOT / notes).read_text("utf-8")
    greedy_accuracy = float(re.search(r"^all +(\S+)", text, re.M)[1])
    assert_prose_has(notes, "It scores {:.2f}, above majority", greedy_accuracy)
    weaver_3, weaver_7 = re.search(r"^16 {5}.* (\S+) +(\S+)$", text, re.M).groups()
    assert_prose_has(notes, "best of 16 at {}, no better", weaver_3)
    assert_prose_has(notes, "judges it reaches {}.", weaver_7)

    def get_last_cells(title):
        cells = re.findall(rf"^{title} +(\S+) +(\S+) +(\S+)$", text, re.M)[-1]
        return list(map(float, cells))

    assert_prose_has(notes, "method selects at {:.2f}, far", get_last_cells("all 6")[1])
    _, assumed, separate = get_last_cells("keep prm_own")
    assert_prose_has(notes, "`keep prm_own` scores {:.2f} with", assumed)
    assert_prose_has(notes, "and {:.2f} without it.", separate)
    accuracy = get_last_cells("all 6, at most one correct")[1]
    assert_prose_has(notes, "and the method scores {:.2f}.", accuracy)
    paper_accuracy = find_figure("weaver_demo.py --demo 2", r"it reports (\S+)%")
    assert_prose_has(notes, "the paper reports {}% over", paper_accuracy)


@pytest.mark.parametrize("name", ["run_sheet.md", "notes_zh.md"])
def test_class_schedule_totals_75_minutes(name):
    text = (ROOT / "lecture03" / name).read_text("utf-8")
    durations = re.findall(r"^\| (\d+) \|", text.split("\n## ")[0], re.M)
    assert sum(map(int, durations)) == 75
    assert re.findall(r"^## .*?(\d+) (?:minutes|分钟)", text, re.M) == durations[:-1]


@cache
def list_imports(path):
    """Return the modules that `path` imports, and the names taken from them."""
    names = set()
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {node.module} | {f"{node.module}.{a.name}" for a in node.names}
    return names


def test_import_graph_is_layered():
    for path in SOURCE:
        imported_lessons = [
            name for name in LESSONS if f"lecture03.{name}" in list_imports(path)
        ]
        if path.parent == ROOT:
            upward_imports = {
                name for name in list_imports(path) if name.startswith("lecture03.")
            }
            assert upward_imports <= {"lecture03.what_if"}
        elif path.parent.name == "common":
            assert imported_lessons == [], path
        elif path.stem in LESSONS:
            assert set(imported_lessons) <= set(LESSONS[: LESSONS.index(path.stem)]), (
                path
            )


def test_importing_the_picker_loads_no_experiment():
    code = "import sys, lecture03.combined, lecture03.pick_answers; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert "lecture03.keep_scores" in modules.split()
    assert not {"lecture03.real_model", "lecture03.what_if"} & set(modules.split())


def test_only_scripts_modify_sys_path():
    for path in SOURCE:
        text = path.read_text("utf-8")
        assert "sys.path" not in text or '__name__ == "__main__"' in text, path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_exist(page):
    links = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
    assert links and [x for x in links if not (page.parent / x).exists()] == []


def test_notes_link_every_script():
    notes = (ROOT / "lecture03" / "README.md").read_text("utf-8")
    assert [s for s in SCRIPTS if f"[{s.split('/')[-1]}]" not in notes] == []


@pytest.mark.parametrize("name", ["run_sheet.md", "notes_zh.md"])
def test_run_sheet_links_every_figure(name):
    text = (ROOT / "lecture03" / name).read_text("utf-8")
    figures = {path.name for path in ROOT.glob("lecture03/figures/*.svg")}
    assert set(re.findall(r"figures/(\w+\.svg)", text)) == figures


def test_manual_quick_start_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual = (ROOT / "lecture03" / "pick_answers.md").read_text("utf-8")
    (tmp_path / "scores.csv").write_text(
        re.search(r"```csv\n(.*?)```", manual, re.S)[1]
    )
    pick_answers.main(re.search(r"pick_answers.py (scores.csv .*)", manual)[1].split())
    rows = (tmp_path / "picks.csv").read_text().splitlines()
    assert [row.split(",")[3] for row in rows] == ["picked", "1", "0", "0", "1"]


def test_manual_ambiguity_example_matches_the_output(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["weaver-pick"])
    rows = "problem,passed,judge_a,judge_b p,1,1,0 p,0,0,1 q,0,1,0 q,1,0,1"
    (tmp_path / "scores.csv").write_text(rows.replace(" ", "\n"))
    with pytest.raises(SystemExit):
        pick_answers.main(["scores.csv"])
    manual = (ROOT / "lecture03" / "pick_answers.md").read_text("utf-8")
    assert re.search(r"```text\n(.*?)```", manual, re.S)[1] in capsys.readouterr().err
