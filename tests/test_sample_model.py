"""The sampler, with a fake model, and the table that it made."""

import math
import random
import re

import pytest
from pytest import approx

from lecture03 import sample_model
from lecture03.common import real_table
from lecture03.sample_model import BACKWARD_EXAMPLES, END_TOKEN, TOKENS
from verifier_tools import OPERATIONS, Problem, Step, make_problem_set, mean


def check_against_arithmetic(rows, n_problems):
    problems = make_problem_set(random.Random(80), n_problems, 3, 5)
    assert len(rows) == 16 * n_problems
    for row in rows:
        problem = problems[int(row["problem"])]
        written_value = true_value = problem.start
        digits = []
        for line, step in zip(row["working"].split("; "), problem.steps, strict=True):
            assert line.startswith(f"{written_value} {step.operator} {step.operand} = ")
            expected, written_value = step.apply(written_value), int(line.split()[-1])
            digits.append((written_value - expected) % 10 == 0)
            true_value = step.apply(true_value)
        assert int(row["answer"]) == written_value
        assert int(row["correct"]) == (written_value == true_value)
        assert int(row["last_digit"]) == all(digits)
        assert all(0 <= float(row[name]) <= 1 for name in real_table.VERIFIER_NAMES)


def test_labels_and_digit_check_match_the_arithmetic():
    check_against_arithmetic(real_table.read_rows(), 240)
    assert real_table.TABLE_PATH.stat().st_size < 500_000


def make_fake_model(step_error=lambda a, operator, b: 0, logit=30):
    """Return a model that writes the true value plus `step_error`."""
    operators = {"plus": "+", "minus": "-", "times": "*"}

    def compute_logits(text):
        a, operator, b, rest = re.fullmatch(
            r"(\S+) (\S+) (\d+) (?:=|is)(.*)", text
        ).groups()
        a, operator, b = int(a), operators.get(operator, operator), int(b)
        value = (
            a // b
            if operator == "/"
            else OPERATIONS[operator](a, b) + step_error(a, operator, b)
        )
        tokens = [*re.findall(" -?|.", f" {value}"), *[END_TOKEN] * 9]
        n = len(re.findall(" -?|.", rest))
        return [{p: logit * (p == token) for p in TOKENS} for token in tokens[: n + 1]]

    return lambda examples, texts: list(map(compute_logits, texts))


def sample_table(model, n):
    header, *rows = sample_model.generate_rows(model, make_fake_model(logit=3), n)
    return [dict(zip(header, map(str, row), strict=True)) for row in rows]


def test_sampler_is_seeded_and_labels_by_arithmetic():
    rows = sample_table(make_fake_model(logit=5), 4)
    check_against_arithmetic(rows, 4)
    assert 0 < mean(row["correct"] == "1" for row in rows) < 1
    assert rows[:32] == sample_table(make_fake_model(logit=5), 2)


def test_systematic_error_passes_only_the_self_checks(monkeypatch):
    monkeypatch.delattr(Problem, "answer")  # no verifier sees the true value
    model, problem = (
        make_fake_model(lambda a, operator, b: operator == "+"),
        Problem(5, (Step("+", 9),)),
    )
    [values] = sample_model.sample_solutions(model, problem, 1, random.Random(0))
    assert values == [5, 15]
    scores = sample_model.score_solution(
        model, make_fake_model(), problem, values, [15, 15, 15, 14]
    )
    assert scores == approx([1, 1, 0, 0, 0.75, 0], abs=1e-6)


def test_prm_score_is_the_product_of_token_probabilities():
    e = math.exp(2)
    expected = e / (e + 1) * e / (e + 9) * (e / (e + 10)) ** 2  # sign, 1, 5, end
    prm_score = sample_model.compute_prm_score(
        make_fake_model(logit=2), BACKWARD_EXAMPLES, [("5 - 20 =", -15)]
    )
    assert prm_score == approx(expected)


def test_sampler_never_replaces_a_table(capsys):
    with pytest.raises(SystemExit, match="2"):
        sample_model.main([str(real_table.TABLE_PATH)])
    assert "already exists" in capsys.readouterr().err


def make_tokenizer(pattern, start):
    vocabulary = {}

    def encode(text):
        tokens = [*start, *re.findall(pattern, text, re.S)]
        return [vocabulary.setdefault(token, len(vocabulary)) for token in tokens]

    return encode, vocabulary


@pytest.mark.parametrize("start", [[], [" "], ["<s>", " "]])
def test_tokenizer_may_add_a_leading_space_or_special_token(start):
    encode, vocabulary = make_tokenizer(" -|.", start)
    token_ids = sample_model.find_token_ids(encode, "model")
    assert token_ids == {token: vocabulary[token] for token in TOKENS}
    assert sample_model.encode_continuation(encode, "1\n", "7") == [vocabulary["7"]]


def test_multi_digit_tokenizer_raises_value_error():
    encode, _ = make_tokenizer(r" -|\d{1,3}|.", [])
    with pytest.raises(ValueError, match="in 6 tokens. This needs 12: .* each digit"):
        sample_model.find_token_ids(encode, "model")


@pytest.mark.parametrize(
    ("options", "dtype"), [([], "float32"), (["--dtype=bfloat16"], "bfloat16")]
)
def test_default_dtype_is_float32(options, dtype, tmp_path, monkeypatch):
    requested_dtypes = []
    monkeypatch.setattr(
        sample_model,
        "load_model",
        lambda _, d: requested_dtypes.append(d) or make_fake_model(),
    )
    sample_model.main([str(tmp_path / "table.csv"), "--problems=1", *options])
    assert requested_dtypes == [dtype, dtype]
