"""The checker passes the worked answers, and fails incorrect attempts with a hint."""

import math
import runpy
import sys
import warnings

import pytest
from helpers import compute_accuracy, mark_sweep_after

from lecture03 import check_exercises as checker
from lecture03 import exercise_answers as answers
from lecture03 import exercises
from lecture03.common.baselines import vote_count
from lecture03.common.panels import planted
from lecture03.trials import weaver
from verifier_tools import OPERATIONS, run_script, sigmoid
from weaver_demo import em_weak_supervision, posterior, true_rates


def raise_not_implemented(*_):
    raise NotImplementedError


def run_em_with_fixed_prior(votes, n_iter):
    return em_weak_supervision(votes, n_iter)._replace(pi=0.5)


def run_em_with_hard_labels(votes, n_iter):
    fit = em_weak_supervision(votes, 0)
    for _ in range(n_iter):
        fit = true_rates(votes, [posterior(row, *fit) > 0.5 for row in votes])
    return fit


def run_em_without_rejections(votes, n_iter):
    fit = em_weak_supervision(votes, n_iter)
    start = em_weak_supervision(votes, 0)
    q = [posterior([vote or None for vote in row], *start) for row in votes]
    return fit._replace(pi=sum(q) / len(q)) if n_iter else fit


def orient_by_probability_sum(scores, labels):
    probabilities = [sigmoid(scores[i] if y else -scores[i]) for i, y in labels.items()]
    return (
        scores if sum(probabilities) >= len(probabilities) / 2 else [-z for z in scores]
    )


def make_modular_check(divisor):
    return lambda steps: all((a - b) % divisor == 0 for a, b in list_step_errors(steps))


def list_step_errors(steps):
    values = [(OPERATIONS[operator](a, b), value) for a, operator, b, value in steps]
    return [(expected, value) for expected, value in values if expected != value]


def check_magnitude(steps):
    return all(abs(a - b) <= max(10, abs(a) / 2) for a, b in list_step_errors(steps))


def make_tolerance_check(tolerance):
    return lambda steps: all(
        abs(a - b) <= tolerance for a, b in list_step_errors(steps)
    )


def run_m_step_without_rejections(votes, q):
    return answers.m_step([vote or None for vote in votes], q)


def recompute_steps(steps):
    return not list_step_errors(steps)


def test_modular_check_improves_the_pruned_panel():
    result = checker.run_check("own_verifier", vars(answers))
    assert "from 0.692 to 0.758, against a coverage of 0.783" in result


def test_exercise_7_accepts_boolean_scores():
    attempt = {"mend": lambda votes: [z > 0 for z in answers.mend(votes)]}
    assert checker.run_check("mend", attempt) == "correct"


def test_file_that_lacks_an_exercise_does_not_pass(monkeypatch, capsys):
    monkeypatch.setattr(runpy, "run_path", lambda _: {"by_hand": answers.by_hand})
    with pytest.raises(SystemExit, match="1"):
        checker.main([])
    assert capsys.readouterr().out.count("not in your file") == 8


@pytest.mark.parametrize("name", checker.CHECKS)
def test_worked_answers_pass_their_checks(name):
    assert checker.run_check(name, vars(answers)).startswith("correct")
    assert getattr(exercises, name).__doc__


@pytest.mark.parametrize(
    ("name", "attempt", "hint"),
    [
        ("by_hand", lambda: 0.5, "Return a probability"),
        ("by_hand", lambda: 0.6, "the prior odds of 1 to 3"),
        ("by_hand", lambda: 0.273, "A prior of a quarter is odds"),
        ("by_hand", lambda: 0.75, "you counted an acceptance"),
        ("by_hand", lambda: 0.429, "not by FPR / TPR"),
        ("by_hand", lambda: 0.045, "Divide it"),
        ("by_hand", lambda: -0.693, "log-odds"),
        ("by_hand", lambda: 0.667, "is incorrect"),
        ("by_hand", lambda: 33.3, "percentage"),
        ("by_hand", lambda: 0.9, "one ratio for each vote"),
        ("by_hand", lambda: None, "Expected a number"),
        ("coverage", lambda p, n: 1 - (1 - sum(p) / len(p)) ** n, "average last"),
        ("swing", lambda t, f: math.log(t / f), "that of rejecting"),
        ("swing", lambda t, f: abs(answers.swing(t, f)), "contrarian"),
        (
            "m_step",
            lambda v, q: answers.m_step([vote or 0 for vote in v], q),
            "abstentions",
        ),
        ("swing", lambda t, f: math.exp(answers.swing(t, f)), "logarithm is missing"),
        ("swing", lambda t, f: t / f - (1 - t) / (1 - f), "logarithm is missing"),
        ("swing", lambda t, f: answers.swing(t, f) / math.log(10), "base-10"),
        ("m_step", lambda v, q: (0.5, answers.m_step(v, q)[1]), "TPR is incorrect"),
        ("m_step", lambda v, q: (answers.m_step(v, q)[0], 0.5), "FPR is incorrect"),
        ("m_step", lambda v, q: answers.m_step(list(map(int, v)), q), "abstention"),
        ("orient", lambda scores, labels: scores, "negates"),
        ("sabotage", lambda votes: [r + [r[0]] * 4 for r in votes], "still classifies"),
        ("sabotage", lambda votes: [r + [1 - r[0]] * 4 for r in votes], "exact copies"),
        ("mend", weaver, "agrees"),
        ("mend", vote_count, "agrees"),
        ("mend", lambda votes: weaver([row[:4] for row in votes]), "agrees"),
        ("mend", lambda votes: 1 / 0, "ZeroDivisionError"),
        ("mend", lambda v: list(map(sigmoid, answers.mend(v))), "like probabilities"),
        ("em", lambda votes, n: answers.em(votes, n + 1), "exactly n_iter"),
        ("em", lambda votes, n: answers.em(votes, min(n, 1)), "the new pi"),
        ("em", run_em_with_fixed_prior, "has not changed"),
        ("em", run_em_with_hard_labels, "a soft label"),
        ("em", run_em_without_rejections, "a rejection counts too"),
        ("orient", orient_by_probability_sum, "do not add"),
        ("own_verifier", make_modular_check(2), "exactly 10"),
        ("own_verifier", make_modular_check(5), "exactly 10"),
        ("own_verifier", check_magnitude, "from 0.692 to 0.683"),
        ("own_verifier", lambda steps: True, "from 0.692 to 0.692"),
        ("own_verifier", lambda steps: None, "True or False"),
        ("own_verifier", recompute_steps, "answer key"),
        ("own_verifier", make_tolerance_check(1), "answer key"),
        ("own_verifier", make_tolerance_check(9), "answer key"),
        ("m_step", run_m_step_without_rejections, "`if vote:`"),
        ("mend", raise_not_implemented, "not tried yet"),
    ],
)
def test_incorrect_attempts_get_a_hint(name, attempt, hint, monkeypatch, capsys):
    monkeypatch.setattr(runpy, "run_path", lambda _: {name: attempt})
    number = list(checker.CHECKS).index(name) + 1
    with pytest.raises(SystemExit, match="1"):
        checker.main([str(number)])
    assert hint in " ".join(capsys.readouterr().out.split())


def test_larger_log_odds_ratio_can_select_worse():
    lenient, balanced = (0.99, 0.90), (0.70, 0.30)
    assert answers.swing(*lenient) > answers.swing(*balanced)
    votes, labels, *_ = planted([lenient, balanced], n=32_000)
    problems = [i // 16 for i in range(len(votes))]
    accuracies = [
        compute_accuracy([row[j] for row in votes], labels, problems) for j in (0, 1)
    ]
    assert accuracies == pytest.approx([0.52, 0.70], abs=0.02)


def test_second_run_in_one_process_reloads_the_file(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(checker, "EXERCISE_DIRECTORY", tmp_path)
    (tmp_path / "exercises.py").write_text("def by_hand(): return 0.999")
    with pytest.raises(SystemExit):
        checker.main(["1"])
    (tmp_path / "exercises.py").write_text("def by_hand(): return 0.333")
    checker.main(["1"])
    assert capsys.readouterr().out.endswith("by_hand: correct\n")


def test_run_script_restores_the_warning_formatter():
    original_formatter = warnings.formatwarning
    with pytest.raises(SystemExit):
        run_script(lambda: checker.main(["0"]))
    assert warnings.formatwarning is original_formatter


@pytest.mark.parametrize("divisor", mark_sweep_after([3, 7, 9, 11, 97], 1))
def test_exercise_9_accepts_modular_checks(divisor):
    attempts = {"own_verifier": make_modular_check(divisor)}
    assert checker.run_check("own_verifier", attempts).startswith("correct")


def test_interactive_session_gets_no_system_exit(monkeypatch, capsys):
    monkeypatch.setattr(runpy, "run_path", lambda _: {"by_hand": raise_not_implemented})
    monkeypatch.setattr(sys, "ps1", ">>> ", raising=False)
    checker.main(["1"])
    assert "not tried yet" in capsys.readouterr().out
