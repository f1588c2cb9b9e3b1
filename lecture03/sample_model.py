"""Let a real language model solve the toy's problems, and let six verifiers score it.

    python lecture03/sample_model.py my_table.csv

This made real_model.csv, and is the only script that needs torch and transformers.
The model works as ToyLLM does: it sees one step, such as "81 * 5 =", writes a
value, and continues from what it wrote. The verifiers correspond to the toy's, and
none of them sees the true value:

    prm_own     the generator's probability of each written value, multiplied
    prm_words   the same, with the step put in words
    prm_small   the same, under a smaller model
    backward    its probability of the previous value, given the inverse step
    orm         the fraction of four new solutions that reach the same answer
    last_digit  1 if every step's last digit is correct

The problems and labels are reproducible anywhere. The scores and samples are only on
one machine with the same libraries and --dtype: elsewhere the logits round differently,
so every score changes a little, and some solutions do too.
"""

import copy
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import batched, pairwise
from pathlib import Path
from typing import Any

if not __package__:  # run as a script: import from the parent directory
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import verifier_tools as tools
from lecture03.common.real_table import VERIFIER_NAMES
from lecture03.picker.csv_writer import validate_output_path, write_csv
from verifier_tools import OPERATIONS, ORM_SAMPLE_COUNT, Problem, aggregate, softmax
from weaver_demo import N_CANDIDATES, N_PROBLEMS, SEED, TEMPERATURE

GENERATOR_NAME = "HuggingFaceTB/SmolLM2-360M-Instruct"
SMALL_MODEL_NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"

# Three few-shot examples precede each step, to show the model the format.
FORWARD_EXAMPLES = "12 + 7 = 19\n40 - 55 = -15\n23 * 3 = 69\n"
WORD_EXAMPLES = "12 plus 7 is 19\n40 minus 55 is -15\n23 times 3 is 69\n"
BACKWARD_EXAMPLES = "19 - 7 = 12\n-55 + 40 = -15\n69 / 3 = 23\n"
OPERATOR_WORDS = {"+": "plus", "-": "minus", "*": "times"}
INVERSE_OPERATORS = {"+": "-", "-": "+", "*": "/"}

# A value is written as tokens: a sign, one for each digit, and a newline.
SIGN_TOKENS = [" ", " -"]
DIGIT_TOKENS = list("0123456789")
END_TOKEN = "\n"
TOKENS = [*SIGN_TOKENS, *DIGIT_TOKENS, END_TOKEN]
MAX_DIGITS = 7  # more than any true value has
type Logits = dict[str, float]  # one for each of TOKENS
# A model takes the examples and a batch of texts, and returns logits after each token.
type Model = Callable[[str, list[str]], list[list[Logits]]]
type Encoder = Callable[[str], list[int]]  # from a text to its token ids


def encode_continuation(encode: Encoder, prefix: str, text: str) -> list[int]:
    """Return the token ids of `text` where it follows `prefix`.

    Alone, a text may get more: many tokenizers start with a space, or a special token.
    """
    return encode(prefix + text)[len(encode(prefix)) :]


def find_token_ids(encode: Encoder, model_name: str) -> dict[str, int]:
    """Return the id of each of TOKENS, or raise ValueError if `encode` differs."""
    token_ids: dict[str, int] = {}
    for sign in SIGN_TOKENS:
        tokens = [sign, *DIGIT_TOKENS, END_TOKEN]
        ids = encode_continuation(encode, "1 + 1 =", "".join(tokens))
        if len(ids) != len(tokens):
            raise ValueError(
                f"{model_name} writes {''.join(tokens)!r} in {len(ids)} tokens. This "
                f"needs {len(tokens)}: the space with any minus sign, each digit, and "
                "the newline"
            )
        token_ids.update(zip(tokens, ids, strict=True))
    return {token: token_ids[token] for token in TOKENS}


def load_model(model_name: str, dtype: str) -> Model:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    encode = AutoTokenizer.from_pretrained(model_name).encode
    token_ids = find_token_ids(encode, model_name)
    torch.set_grad_enabled(False)
    network = AutoModelForCausalLM.from_pretrained(
        model_name, dtype=getattr(torch, dtype)
    )

    @cache
    def compute_prefix_cache(examples: str) -> Any:
        """Return the key-value cache after `examples`, which are read only once."""
        return network(torch.tensor([encode(examples)])).cache

    def run_batch(examples: str, texts: list[str]) -> Iterator[list[Logits]]:
        batch = [encode_continuation(encode, examples, text) for text in texts]
        max_length = max(map(len, batch))
        padded_batch = [ids + [0] * (max_length - len(ids)) for ids in batch]
        prefix_cache = copy.deepcopy(compute_prefix_cache(examples))
        prefix_cache.batch_repeat_interleave(len(batch))
        output = network(torch.tensor(padded_batch), cache=prefix_cache)
        for ids, logits in zip(batch, output.logits, strict=True):
            rows = logits[: len(ids), list(token_ids.values())].tolist()
            yield [dict(zip(TOKENS, row, strict=True)) for row in rows]

    logit_cache: dict[tuple[str, str], list[Logits]] = {}  # the same steps recur

    def compute_logits(examples: str, texts: list[str]) -> list[list[Logits]]:
        distinct_texts = dict.fromkeys(texts)
        new_texts = [t for t in distinct_texts if (examples, t) not in logit_cache]
        if new_texts:
            outputs = run_batch(examples, new_texts)
            for text, logits in zip(new_texts, outputs, strict=True):
                logit_cache[examples, text] = logits
        return [logit_cache[examples, text] for text in texts]

    return compute_logits


def compute_token_probabilities(
    logits: Logits, index: int, temperature: float = 1
) -> dict[str, float]:
    """Return the softmax of `logits` over the tokens valid at `index` of a value."""
    if index == 0:
        valid_tokens = SIGN_TOKENS
    elif index == 1:
        valid_tokens = DIGIT_TOKENS
    else:
        valid_tokens = [*DIGIT_TOKENS, END_TOKEN]
    probabilities = softmax([logits[token] for token in valid_tokens], temperature)
    return dict(zip(valid_tokens, probabilities, strict=True))


def sample_solutions(
    model: Model, problem: Problem, n: int, rng: random.Random
) -> list[list[int]]:
    """Sample `n` solutions in a batch. Each is the start, then every written value."""
    solutions = [[problem.start] for _ in range(n)]
    for operator, operand in problem.steps:
        lines = [f"{values[-1]} {operator} {operand} =" for values in solutions]
        for index in range(1 + MAX_DIGITS):
            open_indices = [i for i, line in enumerate(lines) if END_TOKEN not in line]
            outputs = model(FORWARD_EXAMPLES, [lines[i] for i in open_indices])
            for i, logits in zip(open_indices, outputs, strict=True):
                weights = compute_token_probabilities(logits[-1], index, TEMPERATURE)
                [token] = rng.choices(list(weights), list(weights.values()))
                lines[i] += token
        for values, line in zip(solutions, lines, strict=True):
            values.append(int(line.split("=")[1]))
    return solutions


def compute_prm_score(
    model: Model, examples: str, steps: list[tuple[str, int]]
) -> float:
    """Return the probability that `model` writes each value after its prompt."""
    outputs = model(examples, [f"{prompt} {value}" for prompt, value in steps])
    token_scores = []
    for (_, value), logits in zip(steps, outputs, strict=True):
        sign = " -" if value < 0 else " "
        tokens = [sign, *str(abs(value)), END_TOKEN]
        value_logits = logits[-len(tokens) :]  # the text ends just before END_TOKEN
        for index, token in enumerate(tokens):
            probabilities = compute_token_probabilities(value_logits[index], index)
            token_scores.append(probabilities[token])
    return aggregate(token_scores)


def score_solution(
    model: Model,
    small_model: Model,
    problem: Problem,
    values: list[int],
    orm_answers: list[int],
) -> list[float]:
    """Return each verifier's score for the solution that wrote `values`."""
    forward_steps, word_steps, backward_steps, digit_checks = [], [], [], []
    for (previous, value), step in zip(pairwise(values), problem.steps, strict=True):
        operator, operand = step
        forward_steps.append((f"{previous} {operator} {operand} =", value))
        word = OPERATOR_WORDS[operator]
        word_steps.append((f"{previous} {word} {operand} is", value))
        inverse = INVERSE_OPERATORS[operator]
        backward_steps.append((f"{value} {inverse} {operand} =", previous))
        last_digit = OPERATIONS[operator](previous % 10, operand % 10) % 10
        digit_checks.append(last_digit == value % 10)
    return [
        compute_prm_score(model, FORWARD_EXAMPLES, forward_steps),
        compute_prm_score(model, WORD_EXAMPLES, word_steps),
        compute_prm_score(small_model, FORWARD_EXAMPLES, forward_steps),
        compute_prm_score(model, BACKWARD_EXAMPLES, backward_steps),
        orm_answers.count(values[-1]) / len(orm_answers),
        all(digit_checks),
    ]


def format_solution(problem: Problem, values: list[int]) -> str:
    lines = []
    for (previous, value), step in zip(pairwise(values), problem.steps, strict=True):
        lines.append(f"{previous} {step.operator} {step.operand} = {value}")
    return "; ".join(lines)


def generate_rows(
    model: Model, small_model: Model, n_problems: int
) -> Iterator[list[object]]:
    """Yield the table's rows for `n_problems` problems, header first."""
    yield ["problem", "candidate", "answer", "correct", *VERIFIER_NAMES, "working"]
    problems = tools.make_problem_set(
        random.Random(SEED), n_problems, min_steps=3, max_steps=5
    )
    rng = random.Random(SEED + 1)
    group_size = 1 + ORM_SAMPLE_COUNT  # a candidate, and the solutions for its ORM
    for i, problem in enumerate(problems):
        print(f"\rproblem {i + 1} of {n_problems}", end="", file=sys.stderr)
        solutions = sample_solutions(model, problem, group_size * N_CANDIDATES, rng)
        groups = batched(solutions, group_size, strict=True)
        for k, (values, *orm_solutions) in enumerate(groups):
            orm_answers = [solution[-1] for solution in orm_solutions]
            scores = score_solution(model, small_model, problem, values, orm_answers)
            cells = [f"{score:.4g}" for score in scores]
            answer = values[-1]
            label = int(answer == problem.answer())
            yield [i, k, answer, label, *cells, format_solution(problem, values)]
    print(file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> None:
    parser = tools.Parser(description="Sample a real model, and score its solutions.")
    parser.add_argument("out", type=Path, help="the CSV to write; it must not exist")
    parser.add_argument("--model", default=GENERATOR_NAME, help="[%(default)s]")
    parser.add_argument(
        "--problems", type=int, default=N_PROBLEMS, metavar="N", help="[%(default)s]"
    )
    parser.add_argument(
        "--dtype",
        choices=["float32", "bfloat16"],
        default="float32",
        help="real_model.csv used bfloat16, which is slow on some processors "
        "[%(default)s]",
    )
    args = parser.parse_args(argv)
    if args.problems < 1:
        parser.error(f"--problems must be at least 1, got {args.problems}")
    with tools.exit_on_error():
        validate_output_path(args.out)
        try:
            model = load_model(args.model, args.dtype)
            small_model = model
            if args.model != SMALL_MODEL_NAME:
                small_model = load_model(SMALL_MODEL_NAME, args.dtype)
        except ImportError:
            parser.error('this needs torch and transformers: pip install ".[sample]"')
        write_csv(args.out, generate_rows(model, small_model, args.problems))
    print(f"Wrote {args.out}.")


if __name__ == "__main__":
    tools.run_script(main)
