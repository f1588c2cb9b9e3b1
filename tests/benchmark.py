"""The figures in lecture03/measurements.md: `python tests/benchmark.py [section ...]`.

`peers` and `crowd` need `pip install ".[benchmark]"`. `real`, `lead`, `labels` and
`rates` need the data sets in ../shared/data. `paper` and `crowd` need Linux, to
read a process's peak memory.
"""

import argparse
import contextlib
import csv
import gc
import io
import json
import logging
import platform
import random
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))


from sparse_panels import simulate_rare_flag, simulate_sparse_crowd

import weaver_demo as wd
from lecture03.common.baselines import weaver
from lecture03.common.columns import build_columns
from lecture03.common.grading import evaluate_scores
from lecture03.common.panels import make_symmetric_rates, planted, toy, with_copies
from lecture03.common.seeds import SEEDS
from lecture03.common.tables import transpose
from lecture03.moments import match_moments
from lecture03.pick_answers import EXAMPLE_PATH
from lecture03.picker.file_reader import read_file
from lecture03.picker.metrics import compute_metrics, evaluate_rows
from lecture03.picker.score_table import ScoreTable
from lecture03.picker.selection import group_rows, score_candidates
from verifier_tools import flatten, format_paired_difference, format_table, mean

ROOT = Path(wd.__file__).parent
DATA_DIRECTORY = ROOT.parent / "shared" / "data"
SELECTION_FILES = (
    "mav_math rewardmath llmbar_ratings frank rewardbench2 peerreview_math"
)
CLASSIFICATION_FILES = "llmbar_judges bluebirds sentiment"
PRIOR = 0.4  # of the planted votes; moments and snorkel are both told it
WORKER_COUNT = 300
# snorkel gets the first of these, from its default up, that reaches our accuracy.
EPOCH_COUNTS = (100, 200, 300, 400, 500, 1000, 2000)
ACCURACY_TOLERANCE = 0.002


def compute_accuracy(scores, labels, problems=()):
    return mean(evaluate_scores(scores, labels, problems))


def measure_seconds(function, repeat=7):
    """Return the best of `repeat` runs, with garbage collection on, as for users."""
    return min(timeit.repeat(function, gc.enable, number=1, repeat=repeat))


def simulate_panel(row_count, verifier_count):
    rng = random.Random(verifier_count)
    rates = [
        (rng.uniform(0.55, 0.85), rng.uniform(0.15, 0.45))
        for _ in range(verifier_count)
    ]
    return planted(rates, row_count, PRIOR)


def sample_crowd():
    """Return the (item, worker, vote) triples and labels of a sparse crowd."""
    rng = random.Random(0)
    accuracies = [rng.uniform(0.55, 0.95) for _ in range(WORKER_COUNT)]
    labels = [rng.random() < PRIOR for _ in range(20_000)]
    triples = []
    for item, label in enumerate(labels):
        for j in rng.sample(range(WORKER_COUNT), 3):
            triples.append((item, j, int(label == (rng.random() < accuracies[j]))))
    return triples, labels


def build_peer_tables():
    """Yield each table's title, rows of votes, and labels."""
    for row_count, verifier_count in [(1920, 7), (2000, 3), (100_000, 9), (50_000, 33)]:
        data = simulate_panel(row_count, verifier_count)
        yield f"{row_count:,} x {verifier_count}", data.votes, data.labels
    triples, labels = sample_crowd()
    rows = [[None] * WORKER_COUNT for _ in labels]
    for item, worker, vote in triples:
        rows[item][worker] = vote
    yield "sparse crowd", rows, labels


def benchmark_peers():
    """Time fitting and scoring. Each library's input is built before the timing."""
    import pandas
    from crowdkit.aggregation import DawidSkene
    from snorkel.labeling.model import LabelModel

    logging.disable()
    warnings.simplefilter("ignore")

    def run_snorkel(matrix, epoch_count):
        model = LabelModel(verbose=False)
        model.fit(
            matrix,
            class_balance=[1 - PRIOR, PRIOR],
            n_epochs=epoch_count,
            progress_bar=False,
            seed=0,
        )
        return model.predict_proba(matrix)[:, 1] - 0.5

    def run_crowd_kit(long_table):
        return DawidSkene().fit_predict_proba(long_table)[1].to_numpy() - 0.5

    def run_moments(rows):
        return wd.compute_log_odds(rows, match_moments(rows, PRIOR))

    yield ["votes", "comparison", "ours", "accuracy", "peer", "accuracy", "ratio"]
    for title, rows, labels in build_peer_tables():
        frame = pandas.DataFrame(rows)
        matrix = frame.fillna(-1).to_numpy(dtype=int)  # snorkel's abstention is -1
        long_table = frame.stack().dropna().astype(int).reset_index()
        long_table.columns = ["task", "worker", "label"]
        comparisons = {
            "EM, crowd-kit": [partial(weaver, rows), partial(run_crowd_kit, long_table)]
        }

        target_accuracy = (
            compute_accuracy(run_moments(rows), labels) - ACCURACY_TOLERANCE
        )
        for epoch_count in EPOCH_COUNTS:
            run_peer = partial(run_snorkel, matrix, epoch_count)
            if compute_accuracy(list(run_peer()), labels) >= target_accuracy:
                break
        name = f"moments, snorkel at {epoch_count} epochs"
        comparisons[name] = [partial(run_moments, rows), run_peer]

        for name, functions in comparisons.items():
            cells, durations = [], []
            for function in functions:
                durations.append(measure_seconds(function))
                cells.append(f"{durations[-1] * 1000:.1f} ms")
                cells.append(f"{compute_accuracy(list(function()), labels):.3f}")
            yield [title, name, *cells, f"{durations[1] / durations[0]:.2f}"]


def benchmark_demo():
    with contextlib.redirect_stdout(io.StringIO()):
        duration = measure_seconds(lambda: wd.main())
    yield ["whole demo"]
    yield [f"{duration:.2f} s"]


def benchmark_scaling():
    yield ["votes", "EM's fit"]
    for m in (9, 33):
        rows = simulate_panel(1_000_000, m).votes
        for n in (100_000, 1_000_000):
            duration = measure_seconds(
                partial(wd.em_weak_supervision, rows[:n]), repeat=2
            )
            yield [f"{n:,} x {m}", f"{duration:.2f} s"]


def read_real_tables():
    yield "real_model", read_file(EXAMPLE_PATH)
    for name in (
        f"{SELECTION_FILES} {CLASSIFICATION_FILES}".split()
        if DATA_DIRECTORY.is_dir()
        else []
    ):
        yield name, read_file(DATA_DIRECTORY / f"{name}.csv")


METHODS = ["combined", "count", "mean", "em", "groups", "answers", "scores"]


def evaluate_all_methods(table):
    """Return the accuracy of METHODS, the best single verifier, and the oracle."""
    results = []
    for method in METHODS:
        try:
            result = score_candidates(table, method)
            results.append(
                compute_accuracy(result.scores, table.labels, table.problems)
            )
        except ValueError:  # it needs answers
            results.append(None)
    best_accuracy = max(
        metrics.accuracy
        for metrics in compute_metrics(table, result).verifiers.values()
    )
    oracle = compute_accuracy(
        [y - 0.5 for y in table.labels], table.labels, table.problems
    )
    return [*results, best_accuracy, oracle]


def benchmark_real():
    yield ["file", *METHODS, "best", "oracle"]
    for name, table in read_real_tables():
        yield [
            name,
            *("" if x is None else f"{x:.3f}" for x in evaluate_all_methods(table)),
        ]


def benchmark_lead():
    """The default minus the mean of the scores, paired by real selection table."""
    accuracies = {"combined": [], "mean": []}
    for _, table in read_real_tables():
        if table.problems:
            for method, values in accuracies.items():
                scores = score_candidates(table, method).scores
                values.append(compute_accuracy(scores, table.labels, table.problems))
    yield ["selection tables", "combined minus mean"]
    yield [str(len(accuracies["mean"])), format_paired_difference(*accuracies.values())]


def build_table(rows, labels, problems=(), answers=()):
    verifiers = {f"v{j}": column for j, column in enumerate(build_columns(rows))}
    return ScoreTable(verifiers, problems, [""] * len(rows), answers, labels)


def benchmark_cases():
    """Simulated panels, as means over the lessons' seeds."""

    def simulate_judges(accuracies, copies=1, noise=0, n=2000, prior=0.5):
        rates = make_symmetric_rates(*accuracies)
        runs = [
            with_copies(planted(rates, n, prior, s), copies, noise, s) for s in SEEDS
        ]
        return [build_table(data.votes, data.labels) for data in runs]

    runs = list(map(toy, SEEDS))
    tables = {
        "selection: demo 1's votes": [build_table(*d[:3]) for d in runs],
        "selection: its scores and answers": [
            build_table(d.scores, *d[1:4]) for d in runs
        ],
        "selection: demo 2's votes and answers": [
            build_table(*toy(seed, demo=2)[:4]) for seed in SEEDS
        ],
        "selection: 3 at 0.7, 1 random flag": [
            build_table(*simulate_rare_flag(s)[:3]) for s in SEEDS
        ],
        "a sparse crowd": [build_table(*simulate_sparse_crowd(s)[:2]) for s in SEEDS],
        "6 independent, 2 contrarians": simulate_judges(
            [0.85, 0.75, 0.7, 0.5, 0.3, 0.2]
        ),
        "3 at 0.8, 4 exact copies": simulate_judges([0.8] * 3 + [0.6], 4),
        "3 at 0.8, 4 copies 3% off": simulate_judges([0.8] * 3 + [0.6], 4, 0.03),
        "3 at 0.9, 3 copies 20% off": simulate_judges([0.9] * 3 + [0.6], 3, 0.2),
        "3 at 0.95, 3 copies 20% off": simulate_judges([0.95] * 3 + [0.6], 3, 0.2),
        "only 3: 0.95, 0.65, 0.65": simulate_judges([0.95, 0.65, 0.65]),
        "only 3: 0.85, 0.8, 0.2": simulate_judges([0.85, 0.8, 0.2], prior=0.2),
        "only 3: 0.8, 0.7, 0.1": simulate_judges([0.8, 0.7, 0.1]),
    }
    yield ["case", *METHODS[:4]]
    for name, case_tables in tables.items():
        row = [
            mean(
                compute_accuracy(score_candidates(t, m).scores, t.labels, t.problems)
                for t in case_tables
            )
            for m in METHODS[:4]
        ]
        yield [name, *(f"{x:.3f}" for x in row)]


def evaluate_labelling(table, unlabelled_scores, k, draw_count):
    """Label k random problems. For each draw, the accuracy on the other problems,
    without those labels and with them.
    """
    results = []
    for seed in range(draw_count):
        labelled_indices = set(
            flatten(random.Random(seed).sample(group_rows(table), k))
        )
        partial_labels = [
            y if i in labelled_indices else None for i, y in enumerate(table.labels)
        ]
        labelled_scores = score_candidates(
            table._replace(labels=partial_labels), labels_are="sample"
        ).scores
        held_out_indices = [
            i for i in range(len(partial_labels)) if i not in labelled_indices
        ]
        results.append(
            [
                mean(evaluate_rows(s, table, held_out_indices))
                for s in (unlabelled_scores, labelled_scores)
            ]
        )
    return results


def list_labelled_tables():
    yield from read_real_tables()
    for name, accuracies in [
        ("5 accurate", [0.8] * 5),
        ("mostly contrarian", [0.8] * 2 + [0.2] * 3),
    ]:
        yield name, build_table(*planted(make_symmetric_rates(*accuracies))[:2])


def benchmark_labels():
    """Measure the gain on the other problems from a sample of 10, 20 or 40."""
    yield ["file", "none", "10", "20", "40"]
    for name, table in list_labelled_tables():
        scores = score_candidates(table).scores
        cells = [f"{compute_accuracy(scores, table.labels, table.problems):.3f}"]
        draw_count = 50 if name == "sentiment" else 200
        for k in (10, 20, 40):
            results = evaluate_labelling(table, scores, k, draw_count)
            unlabelled_accuracy, labelled_accuracy = map(mean, transpose(results))
            cells.append(f"{labelled_accuracy - unlabelled_accuracy:+.3f}")
        yield [name, *cells]


def benchmark_rates():
    """Classify the real tables of scores without their problems, by rate source."""
    yield ["file", "true prior", "10 labels", "20 labels", "40 labels"]
    for name, table in read_real_tables():
        if table.problems and name != "mav_math":  # which has votes
            table = table._replace(problems=(), answers=())
            scores = score_candidates(table, prior=mean(table.labels)).scores
            accuracies = [compute_accuracy(scores, table.labels)]
            for k in (10, 20, 40):
                results = evaluate_labelling(table, scores, k, draw_count=100)
                accuracies.append(mean(accuracy for _, accuracy in results))
            yield [name, *(f"{accuracy:.3f}" for accuracy in accuracies)]


# A child's peak memory includes its parent's at the fork, so use a small parent.
LAUNCHER_SCRIPT = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def measure_process(*command):
    """Run Python as a user would, for its time and peak memory: the best of three."""
    runs = []
    for _ in range(3):
        start = time.perf_counter()
        argv = [sys.executable, "-c", LAUNCHER_SCRIPT, sys.executable, *command]
        output = subprocess.check_output(argv, text=True, stderr=subprocess.DEVNULL)
        runs.append((time.perf_counter() - start, int(output.split()[-1]) / 1024))
    duration, memory = min(runs)
    return f"{duration:.1f} s", f"{memory:,.0f} MB"


def measure_picker(path, *options):
    script = ROOT / "lecture03" / "pick_answers.py"
    return measure_process(script, path, *options, "--out", f"{path}.picks")


CROWD_KIT_SCRIPT = """import sys, pandas
from crowdkit.aggregation import DawidSkene
DawidSkene().fit_predict(pandas.read_csv(sys.argv[1])).to_csv(sys.argv[2])"""


def benchmark_crowd():
    """20,000 items, each with votes by 3 of 300 workers, from a long file to a file."""
    triples, true_labels = sample_crowd()
    rows = [["task", "worker", "label"]]
    rows += [[item, f"w{worker}", vote] for item, worker, vote in triples]

    def evaluate_output(path, column):
        output_rows = csv.DictReader(Path(path).read_text().splitlines())
        scores = [int(row[column]) - 0.5 for row in output_rows]
        return f"{compute_accuracy(scores, true_labels):.3f}"

    yield ["command", "time", "memory", "accuracy"]
    with tempfile.TemporaryDirectory() as directory:
        path, out = Path(directory, "crowd.csv"), Path(directory, "crowd-kit.csv")
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        for method in ("combined", "em", "count"):
            measurements = measure_picker(path, "--method", method)
            yield [method, *measurements, evaluate_output(f"{path}.picks", "picked")]
        measurements = measure_process("-c", CROWD_KIT_SCRIPT, path, out)
        yield ["crowd-kit", *measurements, evaluate_output(out, "agg_label")]


def generate_paper_records(n_problems, has_labels):
    """Problems of 100 candidates, 25 reward models and 8 judges."""
    rng = random.Random(0)
    effect_sizes = [rng.uniform(0.1, 1) for _ in range(33)]
    for _ in range(n_problems):
        answers = rng.choices(range(20), [rng.random() ** 6 for _ in range(20)], k=100)
        difficulty_offset, answer_biases = (
            rng.gauss(0, 1),
            [rng.gauss(0, 0.4) for _ in range(20)],
        )
        shared_noise = [
            difficulty_offset + answer_biases[a] + rng.gauss(0, 0.5) for a in answers
        ]
        is_correct = [a == answers[0] for a in answers]
        record = {"extracted_answers": answers}
        if has_labels:
            record["answer_correct"] = is_correct
        for j, effect_size in enumerate(effect_sizes):
            x = [
                rng.gauss(s + effect_size * y, 1)
                for s, y in zip(shared_noise, is_correct, strict=True)
            ]
            if j < 8:
                record[f"judge{j}_verdicts"] = [float(v > 0) for v in x]
            else:
                record[f"model{j}_scores"] = [round(v, 6) for v in x]
        yield record


def write_records(path, records):
    with path.open("w", newline="") as file:
        for p, record in enumerate(records):
            if path.suffix == ".jsonl":
                print(json.dumps(record), file=file)
            else:
                rows = [[p, *row] for row in transpose(record.values())]
                csv.writer(file).writerows(rows if p else [["problem", *record], *rows])


def benchmark_paper():
    yield ["table", "time", "memory"]
    with tempfile.TemporaryDirectory() as directory:
        for n, extension in [(500, "csv"), (500, "jsonl"), (5000, "csv")]:
            for has_labels in (False, True):
                path = Path(directory, f"scores.{extension}")
                write_records(path, generate_paper_records(n, has_labels))
                name = f"{n:,} x 100 x 33, {extension}{', labelled' * has_labels}"
                yield [name, *measure_picker(path)]
        columns = transpose(simulate_panel(1600, 300).votes)
        records = (
            {f"j{j}": c[i : i + 8] for j, c in enumerate(columns)}
            for i in range(0, 1600, 8)
        )
        write_records(path, records)
        for method in ("combined", "count"):
            yield [
                f"200 x 8 x 300, {method}",
                *measure_picker(path, "--method", method),
            ]


SECTIONS = {
    "peers": benchmark_peers,
    "demo": benchmark_demo,
    "scaling": benchmark_scaling,
    "real": benchmark_real,
    "lead": benchmark_lead,
    "cases": benchmark_cases,
    "labels": benchmark_labels,
    "rates": benchmark_rates,
    "paper": benchmark_paper,
    "crowd": benchmark_crowd,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", nargs="*", choices=SECTIONS, help="default: all")
    names = parser.parse_args().section or SECTIONS
    print(f"Python {platform.python_version()}, {platform.machine()}")
    for name in names:
        print(f"\n{format_table(list(SECTIONS[name]()))}", flush=True)


if __name__ == "__main__":
    main()
