"""Read real_model.csv: a real model's solutions, and six verifiers' scores."""

import csv
import statistics
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lecture03.common.tables import positions
from verifier_tools import Step
from weaver_demo import ORM_THRESHOLD, Candidate, Dataset

TABLE_PATH = Path(__file__).resolve().parents[1] / "real_model.csv"
VERIFIER_DESCRIPTIONS = {
    "prm_own": "the model's probability of each step that it wrote",
    "prm_words": "the same, with the step put in words",
    "prm_small": "the same, under a smaller model (135M)",
    "backward": "its probability of the previous value, given the inverse step",
    "orm": "whether new solutions reach the same answer",
    "last_digit": "whether each step's last digit is correct (no model)",
}
VERIFIER_NAMES = tuple(VERIFIER_DESCRIPTIONS)
PRM_NAMES = ("prm_own", "prm_words", "prm_small", "backward")


class SolutionStep(NamedTuple):
    """One step of a solution, such as `60 * 5 = 300`."""

    previous_value: int
    operator: str
    operand: int
    value: int

    def compute_expected_value(self) -> int:
        return Step(self.operator, self.operand).apply(self.previous_value)


@cache
def read_rows() -> list[dict[str, str]]:
    return list(csv.DictReader(TABLE_PATH.read_text("utf-8").splitlines()))


@cache
def read_solution_steps() -> list[list[SolutionStep]]:
    """Return the steps of each solution, in the table's order."""
    solutions = []
    for row in read_rows():
        steps = []
        for text in row["working"].split("; "):
            previous_value, operator, operand, _equals, value = text.split()
            steps.append(
                SolutionStep(int(previous_value), operator, int(operand), int(value))
            )
        solutions.append(steps)
    return solutions


def read_dataset(names: Sequence[str] = VERIFIER_NAMES) -> Dataset:
    """Return the table as the demo's dataset, with the verifiers in `names`."""
    return build_dataset(tuple(names))  # a tuple, since `cache` cannot hash a list


@cache
def build_dataset(names: tuple[str, ...]) -> Dataset:
    """Binarize the scores of `names` at the demo's thresholds, and group the rows."""
    rows = read_rows()
    medians = {}
    for name in PRM_NAMES:
        medians[name] = statistics.median(float(row[name]) for row in rows)

    def binarize_score(name: str, score: float) -> int:
        if name in PRM_NAMES:
            return int(score > medians[name])
        return int(score >= ORM_THRESHOLD)  # which also suits last_digit's 0 or 1

    candidates = []
    for row in rows:
        scores = tuple(float(row[name]) for name in names)
        votes = tuple(map(binarize_score, names, scores, strict=True))
        is_correct = row["correct"] == "1"
        candidates.append(Candidate(int(row["answer"]), is_correct, scores, votes))

    dataset = []
    for indices in positions(row["problem"] for row in rows):
        dataset.append([candidates[i] for i in indices])
    return dataset
