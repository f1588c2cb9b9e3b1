"""Problems, the toy model, its verifiers, and the terminal helpers."""

import random
import statistics

import pytest
from pytest import approx

import verifier_tools as vt
from verifier_tools import ToyLLM, make_problem_set

MODEL = ToyLLM(1e10)
PROBLEMS = make_problem_set(random.Random(0), n_problems=200, min_steps=3, max_steps=8)


def test_problems_have_the_requested_step_counts():
    assert {len(problem.steps) for problem in PROBLEMS} == set(range(3, 9))


def test_larger_models_are_more_accurate():
    rng = random.Random(1)
    small, medium, large = (
        vt.mean(ToyLLM(size).generate(p, rng, 0.7).correct for p in PROBLEMS * 3)
        for size in (1e8, 1e10, 1e12)
    )
    assert small + 0.1 < medium < large - 0.1


def test_systematic_errors_are_deterministic_and_partly_shared():
    def find_systematic_errors(model):
        greedy = [model.generate(p, random.Random(0), 0) for p in PROBLEMS]
        assert greedy == [model.generate(p, random.Random(1), 0) for p in PROBLEMS]
        return {solution for solution in greedy if not solution.correct}

    own_errors, stronger_errors = (
        find_systematic_errors(MODEL),
        find_systematic_errors(ToyLLM(3e10)),
    )
    assert 0.2 < len(own_errors & stronger_errors) / len(stronger_errors) < 0.8


def test_prm_and_orm_do_not_use_labels(monkeypatch):
    class Unlabelled:
        def __init__(self, solution):
            self.steps, self.answer = solution.steps, solution.answer

    def compute_scores(solutions):
        rng = random.Random(2)
        return [
            (vt.prm_step_scores(MODEL, p, s), vt.orm_score(MODEL, p, s, rng))
            for p, s in zip(PROBLEMS, solutions, strict=True)
        ]

    rng = random.Random(1)
    solutions = [MODEL.generate(p, rng, 0.7) for p in PROBLEMS]
    expected = compute_scores(solutions)
    monkeypatch.delattr(vt.Problem, "answer")
    assert compute_scores(map(Unlabelled, solutions)) == expected
    assert all(0 <= x <= 1 for steps, _ in expected for x in steps)
    assert {orm for _, orm in expected} == {0, 0.25, 0.5, 0.75, 1}


def test_prm_noise_is_deterministic_and_standard_normal():
    noise_values = []
    for problem in PROBLEMS:
        solution = MODEL.generate(problem, random.Random(0), 0)
        scores = vt.prm_step_scores(MODEL, problem, solution)
        assert scores == vt.prm_step_scores(MODEL, problem, solution)
        for score, probabilities in zip(
            scores, vt.compute_step_probabilities(MODEL, problem, 1.0), strict=True
        ):
            noise_values.append(vt.logit(score) - vt.logit(max(probabilities)))
    assert vt.mean(noise_values) == approx(0, abs=0.1)
    assert statistics.stdev(noise_values) == approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("n", "t"), [(2, 12.706), (3, 4.303), (10, 2.262), (121, 1.98)]
)
def test_margin_of_error_uses_students_t(n, t):
    values = list(range(n))
    expected = t * statistics.stdev(values) / n**0.5
    assert vt.compute_margin_of_error(values) == approx(expected, rel=0.01)


def test_difference_is_paired():
    assert vt.compute_paired_difference([1.5, 5.5, 9.5], [1, 5, 9]) == (0.5, 0)


@pytest.mark.parametrize(
    ("p", "n", "expected"),
    [(0.5, 100, (0.4038, 0.5962)), (0.9, 10, (0.5958, 0.9821)), (0, 20, (0, 0.1611))],
)
def test_wilson_interval_matches_reference_values(p, n, expected):
    assert vt.compute_wilson_interval(p, n) == approx(expected, abs=1e-4)


def test_chinese_is_padded_and_wrapped_by_display_width():
    assert vt.pad("评委", 6, "right") == "  评委"
    text = "V1 是 0.25（评委），" * 20 + "。"
    lines = vt.wrap_text(text).splitlines()
    assert "".join(lines) == text
    assert all(55 < vt.get_display_width(line) < 80 for line in lines[:-1])
    assert all(line[-1] in "，。" for line in lines)


@pytest.mark.parametrize(
    "call",
    [
        lambda: vt.majority_vote([]),
        lambda: vt.aggregate([0.5], "max"),
        lambda: vt.pad("a", 3, "centre"),
        lambda: make_problem_set(random.Random(0), 1, 4, 3),
        lambda: MODEL.generate(PROBLEMS[0], random.Random(0), -1),
    ],
)
def test_invalid_arguments_raise_value_error(call):
    with pytest.raises(ValueError):
        call()
