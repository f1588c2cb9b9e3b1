"""The generation-verification gap: the correct answer is there, but which is it?

*Coverage*, or pass@k, is the fraction of problems on which at least one of N samples
is correct. It is what a perfect verifier would score, and it keeps rising with N. The
gap is the distance from there down to the accuracy of a real method.

Majority vote approaches a lower ceiling. At a *systematic error* the model's most
probable value is incorrect, so more samples only confirm it. So does a model's own ORM,
which has the model's probabilities. The worked problem shows a PRM accepting such an
error. A PRM can even get worse with N: among many incorrect solutions, its noise is
more likely to favour one. Verifiers select by raw scores here, by votes in the demo.

Why sample at all? One *greedy* solution, which takes the most probable value at every
step, beats majority vote, and does about as well as the best single verifier. In the
toy, the most probable value is correct except at a systematic error. But there greedy
always fails. Only sampling can then reach the correct answer, and it takes a verifier
to find it.

Where verification does not help: at N = 1 there is nothing to select from.
"""

import random
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

if not __package__:  # run as a script: import from the parent directory
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import weaver_demo as lecture
from lecture03.common.baselines import count_equal_answers, weaver
from lecture03.common.grading import evaluate_scores
from lecture03.common.pager import run_with_pager
from lecture03.common.panels import Data, toy
from lecture03.common.seeds import SEEDS, format_seed_table, track_seeds
from lecture03.common.tables import positions
from verifier_tools import (
    Problem,
    Solution,
    aggregate,
    compute_step_probabilities,
    format_table,
    make_problem_set,
    mean,
    print_message,
    prm_step_scores,
)
from weaver_demo import CHECKER_COUNT, GENERATOR, N_CANDIDATES, STRONGER_CHECKER

SAMPLE_COUNTS = (1, 2, 4, 8, 16, 32, 64)
SCORE_COLUMNS = {"ORM 10B": 1, "PRM 10B": 0, "PRM 30B": 2}  # indices of raw scores


def keep_first_samples(data: Data, n: int) -> Data:
    """Return `data` with only the first `n` candidates of each problem."""
    retained_indices = []
    for indices in positions(data.problems):
        retained_indices += indices[:n]
    return data.select_rows(retained_indices)


def compute_baseline_scores(
    data: Data, score_columns: Mapping[str, int]
) -> dict[str, Sequence[float]]:
    """Return the scores of coverage, each of `score_columns`, and majority vote."""
    scores: dict[str, Sequence[float]] = {"coverage": data.labels}
    for name, j in score_columns.items():
        scores[name] = [row[j] or 0 for row in data.scores]
    scores["majority"] = count_equal_answers(data.problems, data.answers)
    return scores


def build_toy_samples(n: int, seed: int) -> Data:
    return keep_first_samples(toy(seed, n_candidates=max(SAMPLE_COUNTS)), n)


def evaluate_best_of_n(n: int, seed: int) -> dict[str, float]:
    """Return each method's accuracy at selecting the best of `n`."""
    data = build_toy_samples(n, seed)
    scores = compute_baseline_scores(data, SCORE_COLUMNS)
    # Weaver with just those three, and then with demo 1's four judges beside them.
    scores["Weaver 3"] = weaver([row[:CHECKER_COUNT] for row in data.votes])
    scores["Weaver 7"] = weaver(data.votes)
    return {method: data.accuracy(scores[method]) for method in scores}


def decode_greedily(problem: Problem) -> Solution:
    """Return the solution that takes the most probable value at every step."""
    return GENERATOR.generate(problem, random.Random(0), temperature=0)


def compare_with_greedy(seed: int) -> dict[str, list[float]]:
    """Return the accuracy of greedy, coverage, majority and Weaver, by subset."""
    all_problems = make_problem_set(random.Random(seed), lecture.N_PROBLEMS)
    _, problems = lecture.split_dev_test(all_problems)
    is_solved = [decode_greedily(problem).correct for problem in problems]
    data = build_toy_samples(N_CANDIDATES, seed)
    majority_scores = count_equal_answers(data.problems, data.answers)
    outcomes: list[Sequence[float]] = [is_solved]  # by method, and by problem
    for scores in [data.labels, majority_scores, weaver(data.votes)]:
        outcomes.append(evaluate_scores(scores, data.labels, data.problems))

    subsets = {
        "all": range(len(problems)),
        "greedy is correct": [k for k in range(len(problems)) if is_solved[k]],
        "systematic error": [k for k in range(len(problems)) if not is_solved[k]],
    }
    accuracies = {}
    for name, indices in subsets.items():
        accuracies[name] = [mean(outcome[k] for k in indices) for outcome in outcomes]
    return accuracies


def print_systematic_error() -> None:
    """Print a short solution that is incorrect although it is the most probable one."""
    problems = make_problem_set(random.Random(lecture.SEED), min_steps=4, max_steps=4)
    problem = next(each for each in problems if not decode_greedily(each).correct)
    solution = decode_greedily(problem)
    own_scores = prm_step_scores(GENERATOR, problem, solution)
    stronger_scores = prm_step_scores(STRONGER_CHECKER, problem, solution)

    rows = [["the 10B model writes", "its own PRM", "30B PRM"]]
    for k, line in enumerate(str(solution).splitlines()):
        rows.append([line, f"{own_scores[k]:.2f}", f"{stronger_scores[k]:.2f}"])
    products = [aggregate(own_scores), aggregate(stronger_scores)]
    rows.append(["product"] + [f"{product:.2f}" for product in products])
    print(f"{problem}\n\n{format_table(rows)}\n")
    # The greedy value is each step's most probable one.
    probabilities = compute_step_probabilities(GENERATOR, problem, lecture.TEMPERATURE)
    error_probability = next(max(p) for p in probabilities if p[0] < max(p))
    print_message(
        "A sample makes that error with probability {:.2f}.", error_probability
    )
    print(flush=True)


def compute_mean_accuracies() -> dict[int, dict[str, float]]:
    """Return, for each N and each method, the mean accuracy over the seeds."""
    runs = defaultdict(list)
    for seed in track_seeds(SEEDS):
        for n in SAMPLE_COUNTS:
            runs[n].append(evaluate_best_of_n(n, seed))
    accuracies = {}
    for n, n_runs in runs.items():
        accuracies[n] = {name: mean(run[name] for run in n_runs) for name in n_runs[0]}
    return accuracies


def print_best_of_n() -> None:
    accuracies = compute_mean_accuracies()
    rows = [["N", *accuracies[1]]]
    for n in SAMPLE_COUNTS:
        cells = [f"{value:.3f}" for value in accuracies[n].values()]
        rows.append([str(n), *cells])
    print_message(
        "Selection accuracy, the best of N: means of {} seeds. Weaver 3 has the votes "
        "of the three verifiers here. Weaver 7 also has four independent judges:",
        len(SEEDS),
    )
    print(f"\n{format_table(rows)}\n")


def print_greedy_comparison() -> None:
    runs = [compare_with_greedy(seed) for seed in SEEDS]
    cases = {}
    for subset in runs[0]:
        cases[subset] = [run[subset] for run in runs]
    title = f"One greedy sample, beside selecting the best of {N_CANDIDATES}."
    header = ["problems", "greedy", "coverage", "majority", "Weaver 7"]
    print(format_seed_table(title, header, cases))


def main() -> None:
    print_systematic_error()
    print_best_of_n()
    print_greedy_comparison()


if __name__ == "__main__":
    run_with_pager(main)
