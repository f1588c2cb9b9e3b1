"""The experiment, and what the demo prints."""

import os
import random
import re
import shutil
import statistics
import subprocess
import sys

import pytest
from helpers import (
    CHECKER_NAMES,
    ROOT,
    capture_error,
    mark_sweep_after,
    run_script_process,
)
from pytest import approx

import verifier_tools
import weaver_demo as wd
from lecture03 import what_if
from lecture03.common.selection_table import print_selection
from verifier_tools import flatten, make_problem_set, mean, run_script
from weaver_demo import EXTRA_JUDGES, JUDGES, compute_youden_j

NAMES = [*CHECKER_NAMES, *JUDGES]


@pytest.fixture(scope="module")
def dataset():
    return wd.add_judges(wd.build_candidates(1000), JUDGES, 1002)


@pytest.fixture(scope="module")
def results(dataset):
    return wd.evaluate_methods(dataset, NAMES)


def test_adding_a_judge_changes_no_other_vote():
    checker_dataset = wd.build_candidates(n_problems=10)
    fewer_judges, more_judges = (
        flatten(wd.add_judges(checker_dataset, j))
        for j in (JUDGES, {**EXTRA_JUDGES, **JUDGES})
    )
    assert [c.votes for c in fewer_judges] == [
        c.votes[:3] + c.votes[5:] for c in more_judges
    ]
    rng = random.Random("82|V4 judge A")
    assert all(
        c.votes[3] == (rng.random() < (0.85 if c.correct else 0.3))
        for c in fewer_judges
    )


def test_weaver_does_not_use_labels(dataset, results):
    flipped = [
        [c._replace(correct=not c.correct) for c in candidates]
        for candidates in dataset
    ]
    flipped_results = wd.evaluate_methods(flipped, NAMES)
    assert flipped_results.em_fit == results.em_fit
    assert flipped_results.outcomes[wd.WEAVER] == [
        not outcome for outcome in results.outcomes[wd.WEAVER]
    ]


def test_supervised_weights_use_only_the_dev_set(dataset):
    dev_set, test_set = wd.split_dev_test(dataset)
    flipped = [
        [c._replace(correct=not c.correct) for c in candidates]
        for candidates in dev_set
    ]
    assert (
        mean(wd.evaluate_methods(flipped + test_set, NAMES).outcomes[wd.SUPERVISED])
        < 0.2
    )


def test_coverage_and_majority_vote_match_their_definitions(results):
    outcomes, test_set = results.outcomes, results.test_set
    assert outcomes[wd.COVERAGE] == [
        any(c.correct for c in candidates) for candidates in test_set
    ]
    for outcome, candidates in zip(outcomes[wd.MAJORITY], test_set, strict=True):
        majority_answer = statistics.mode(c.answer for c in candidates)
        assert outcome == any(
            c.correct and c.answer == majority_answer for c in candidates
        )


def test_filter_excludes_the_votes_of_dropped_verifiers(dataset, monkeypatch):
    monkeypatch.setattr(wd, "MIN_YOUDEN_J", 2)
    results = wd.evaluate_methods(dataset, NAMES)
    assert results.retained_indices == []
    assert results.outcomes[wd.FILTERED] == [
        candidates[0].correct for candidates in results.test_set
    ]


def test_votes_use_the_specified_thresholds(dataset):
    candidates = flatten(dataset)
    assert all(c.votes[1] == (c.scores[1] >= 0.5) for c in candidates)
    for j in (0, 2):
        threshold = statistics.median(c.scores[j] for c in candidates)
        assert all(c.votes[j] == (c.scores[j] > threshold) for c in candidates)


@pytest.mark.sweep
def test_output_is_independent_of_hash_seed_and_encoding(tmp_path):
    first, second = (
        run_script_process(
            "weaver_demo.py", cwd=tmp_path, PYTHONHASHSEED=h, PYTHONIOENCODING=e
        )
        for h, e in [("1", "ascii"), ("2", "cp1252")]
    )
    assert (first.returncode, first.stderr) == (0, "")
    assert first.stdout == second.stdout
    assert first.stdout.count("Observations") == 3
    assert max(map(len, first.stdout.splitlines())) <= 80


def test_broken_pipe_prints_no_error():
    command = [sys.executable, ROOT / "weaver_demo.py", "--problems=8"]
    with subprocess.Popen(command, stdout=-1, stderr=-1) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize(
    ("script", "options"),
    mark_sweep_after(
        [("weaver_demo.py", ["--problems=8"]), ("lecture03/pick_answers.py", [])], 1
    ),
)
def test_full_disk_prints_a_one_line_error(script, options):
    with open("/dev/full", "w") as full_device:
        command = [sys.executable, ROOT / script, *options]
        result = subprocess.run(command, stdout=full_device, stderr=-1)
    assert result.returncode == 2 and result.stderr.count(b"\n") == 1
    assert b"No space" in result.stderr


def test_memory_error_prints_one_line(capsys):
    error = capture_error(lambda _: run_script(lambda: bytes(2**62)), capsys)
    assert "out of memory" in error


def test_main_prints_the_observations_and_ignores_argv(capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["ipykernel_launcher.py", "-f", "kernel.json"])
    wd.main()
    text = " ".join(capsys.readouterr().out.split())
    phrases = [
        "V4, V5, V6, V7 alone, the rate error is 0.026",
        "0.62, and EM estimates 0.72",
        "+0.083",
    ]
    phrases += ["TPR < FPR for V7.", "drops V6,", "0.867 in demo 1 to 0.758"]
    phrases += [
        "inverts the votes of V7, V8, V9",
        "87.7%",
        "V1 and V2 make the same error 2.59",
    ]
    phrases += [
        "V1 and V4 make the same error 1.03",
        "true label",
        "the control",
        "raw score of V2 alone selects at 0.817",
        "no proof",
    ]
    assert [phrase for phrase in phrases if phrase not in text] == []


@pytest.mark.sweep
def test_top_level_files_run_alone_and_options_need_lecture03(tmp_path):
    for name in ("weaver_demo.py", "verifier_tools.py"):
        shutil.copy(ROOT / name, tmp_path)
    plain_run = run_script_process(tmp_path / "weaver_demo.py", cwd=tmp_path)
    assert plain_run.returncode == 0 and plain_run.stdout.count("Observations") == 3
    option_run = run_script_process(
        tmp_path / "weaver_demo.py", "--demo=1", cwd=tmp_path
    )
    assert (
        option_run.stderr.count("\n") == 1
        and "directory lecture03" in option_run.stderr
    )
    assert (
        "Test problem 3:"
        in run_script_process("weaver_demo.py", "--show=3", cwd=tmp_path).stdout
    )


def build_incorrect_candidates(*problems):
    return [[wd.Candidate(0, False, (), row) for row in rows] for rows in problems]


def test_joint_errors_match_a_worked_example():
    both, neither, one = (1, 1), (0, 0), (1, None)
    errors = wd.measure_joint_errors(
        build_incorrect_candidates([both, neither], [one, neither]), 0, 1
    )
    assert errors[:4] == (0.5, 0.25, 0.25, 0.125) and errors.compute_ratio() == 2
    # The problems' covariances are 0.25 and 0, and t is 12.7 for two problems.
    assert errors.margin == approx(12.7 * 0.125, rel=0.01)


def test_margin_of_error_is_clustered_by_problem():
    unclustered = [[(1, 1), (0, 0), (0, 0), (0, 0)]] * 8
    clustered = [[(1, 1)] * 4] * 2 + [[(0, 0)] * 4] * 6
    a, b = (
        wd.measure_joint_errors(build_incorrect_candidates(*x), 0, 1)
        for x in (unclustered, clustered)
    )
    assert a[:4] == b[:4] and a.margin < a.joint_fpr - a.independent_fpr < b.margin


# ---- A student's edits


@pytest.mark.parametrize(
    ("name", "value", "options"),
    mark_sweep_after(
        [
            ("SEED", 1, "--seed 1"),
            ("N_PROBLEMS", 30, "--problems 30"),
            ("N_CANDIDATES", 3, "--candidates 3"),
            ("GENERATOR", verifier_tools.ToyLLM(1e8), "--generator 1e8"),
            ("PRM_QUANTILE", 0.8, "--quantile 0.8"),
        ],
        2,
    ),
)
def test_changed_constant_equals_its_option(name, value, options, capsys, monkeypatch):
    monkeypatch.setattr(wd, "N_PROBLEMS", 20)
    monkeypatch.setattr(wd, "print_explanation", lambda text: None)
    what_if.main(options.split())
    expected = capsys.readouterr().out
    monkeypatch.setattr(wd, name, value)
    wd.main()
    assert capsys.readouterr().out == expected


@pytest.mark.parametrize(
    ("module", "name", "value"),
    mark_sweep_after(
        [
            (wd, "TEMPERATURE", 1.5),
            (wd, "STRONGER_CHECKER", verifier_tools.ToyLLM(1e12)),
            (wd, "ORM_THRESHOLD", 1),
            (wd, "INITIAL_TPR", 0.1),
            (wd, "MIN_RATE", 0.2),
            (wd, "TOLERANCE", 0.5),
            (verifier_tools, "CORRECT_LOGIT", 1),
            (verifier_tools, "ORM_TEMPERATURE", 2),
        ],
        2,
    ),
)
def test_changed_constant_changes_the_output(module, name, value, capsys, monkeypatch):
    monkeypatch.setattr(wd, "N_PROBLEMS", 20)
    wd.main()
    original_output = capsys.readouterr().out
    monkeypatch.setattr(module, name, value)
    wd.main()
    assert capsys.readouterr().out != original_output


@pytest.fixture
def run_with_judges(capsys, monkeypatch):
    """What a short lecture prints, with these judges."""
    small_dataset = wd.build_candidates(n_problems=24)
    monkeypatch.setattr(wd, "build_candidates", lambda: small_dataset)

    def run_with_judges(judges, extra_judges=EXTRA_JUDGES):
        monkeypatch.setattr(wd, "JUDGES", judges)
        monkeypatch.setattr(wd, "EXTRA_JUDGES", extra_judges)
        wd.main()
        return capsys.readouterr().out

    return run_with_judges


@pytest.mark.parametrize("rates", [(85, 30), (0.8, -0.1), (0.8,), 0.8, ("0.8", "0.3")])
def test_invalid_judge_rates_print_an_error(rates, capsys, run_with_judges):
    error = capture_error(lambda _: run_with_judges({"V4 judge A": rates}), capsys)
    assert "V4 judge A must have a TPR" in error


@pytest.mark.parametrize("extra_judges", mark_sweep_after([{}, EXTRA_JUDGES], 1))
@pytest.mark.parametrize("judges", [{}, {**JUDGES, "my {own} judge": (0.9, 0.2)}])
def test_judges_can_be_edited(judges, extra_judges, run_with_judges):
    out = run_with_judges(judges, extra_judges)
    assert f"Demo 1: {3 + len(judges)} weak verifiers" in out
    assert out.count("Observations") == 3


def test_duplicate_verifier_numbers_print_full_names(run_with_judges, capsys):
    _, second = run_with_judges({**JUDGES, "V8 mine": (0.9, 0.2)}).split("Demo 2")
    assert re.findall("V8.* alone", second) == ["V8 mine alone", "V8 judge E alone"]
    error = capture_error(
        lambda _: run_with_judges({CHECKER_NAMES[0]: (0.9, 0.2)}), capsys
    )
    assert "must be unique" in error


def test_judge_can_abstain(dataset, capsys):
    rng = random.Random(0)
    extended_dataset = wd.add_verifier(
        dataset,
        [int(c.correct) if rng.random() < 0.5 else None for c in flatten(dataset)],
    )
    results = wd.evaluate_methods(extended_dataset, [*NAMES, "V8 shy"])
    assert (
        compute_youden_j(results.em_fit)[7] > 0.8
        and results.compute_accuracy("V8 shy") > 0.9
    )
    assert wd.count_votes([1, None, 0, 1]) == 2.5
    wd.print_demo_1(results, CHECKER_NAMES)
    wd.print_demo_3(results, [(0, 7)])
    print_selection(results, make_problem_set(random.Random(1000))[120], 1)
    out = capsys.readouterr().out
    assert "V1 and V8 have no ratio" in out and re.search(r" - +\d\.5 ", out)


@pytest.mark.parametrize(
    "script", mark_sweep_after(["weaver_demo.py", "lecture03/pick_answers.py"], 1)
)
def test_version_option_prints_the_latest_version_in_the_changelog(script, tmp_path):
    changelog = (ROOT / "lecture03" / "CHANGELOG.md").read_text("utf-8")
    expected = re.search(r"^## (.*)", changelog, re.M)[1]
    assert (
        run_script_process(script, "--version", cwd=tmp_path).stdout.split()[-1]
        == expected
    )


@pytest.mark.skipif(os.name != "posix", reason="closes a descriptor with sh")
@pytest.mark.parametrize(
    "command",
    mark_sweep_after(
        [
            "lecture03/weaver_demo_zh.py --problems=8 --pause >&-",
            "lecture03/pick_answers.py 2>&-",
            "tests/benchmark.py --help",
        ],
        1,
    ),
)
def test_closed_stream_or_help_option_does_not_crash(command):
    process = subprocess.run(
        f'"{sys.executable}" {command}', shell=True, cwd=ROOT, capture_output=True
    )
    assert (process.returncode, process.stderr) == (0, b"")
