"""Redraw the notes' figures from the lessons' functions. Needs matplotlib."""

import sys
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

if not __package__:  # run as a script: import from the parent directory
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

# Loaded on first use, so that `main` can report a missing matplotlib in one line.
lazy from matplotlib import style as matplotlib_style
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure
lazy from numpy import ravel

import weaver_demo as lecture
from lecture03 import em_step_by_step, gap
from lecture03.common import real_table
from lecture03.common.baselines import weaver
from lecture03.common.panels import Data, build_toy_test_set, flatten_dataset, toy
from lecture03.common.pruning import build_pruned_panels
from lecture03.common.seeds import SEEDS
from lecture03.common.tables import positions
from verifier_tools import Parser, abbreviate_name, mean, run_script
from weaver_demo import CHECKER_COUNT, JUDGES, em_weak_supervision, true_rates

# Okabe and Ito's colour-blind-safe palette. Markers and labels repeat the colours.
BLUE = "#0072B2"
SKY_BLUE = "#56B4E9"
RED = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
PINK = "#CC79A7"
GREY = "#555555"
SEEDS_CAPTION = f"demo 1, {len(SEEDS)} seeds"


def draw_curves(
    axes: Axes,
    accuracies: dict[int, dict[str, float]],
    styles: dict[str, tuple[str, str, str]],
    caption: str,
) -> None:
    """Plot `accuracies` against N. `styles` has each curve's label, colour, marker."""
    sample_counts = list(accuracies)
    for method, (label, colour, marker) in styles.items():
        curve = [accuracies[n][method] for n in sample_counts]
        axes.semilogx(sample_counts, curve, marker, color=colour, label=label)
    axes.minorticks_off()
    axes.set_xticks(sample_counts, [str(n) for n in sample_counts])
    axes.set_xlabel(f"samples per problem, N ({caption})")
    axes.set_ylabel("selection accuracy")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def draw_toy_best_of_n(axes: Axes) -> None:
    accuracies = gap.compute_mean_accuracies()
    styles = {
        "coverage": ("coverage", "black", "o-"),
        "Weaver 7": ("Weaver: the three\nbelow + four judges", BLUE, "s-"),
        "Weaver 3": ("Weaver: the three\nbelow alone", SKY_BLUE, "s--"),
        "ORM 10B": ("ORM 10B", ORANGE, "v-"),
        "PRM 30B": ("PRM 30B", GREEN, "D-"),
        "PRM 10B": ("PRM 10B", PINK, "^-"),
        "majority": ("majority vote", GREY, "x-"),
    }
    draw_curves(axes, accuracies, styles, SEEDS_CAPTION)


def evaluate_first_on_tie(data: Data, scores: Sequence[float]) -> float:
    """Return the selection accuracy of `scores`, with ties as in real_model.py."""
    outcomes = []
    for indices in positions(data.problems):
        outcomes.append(
            data.labels[lecture.pick(indices, [scores[i] for i in indices])]
        )
    return mean(outcomes)


def draw_real_best_of_n(axes: Axes) -> None:
    _, test_set = lecture.split_dev_test(real_table.read_dataset())
    test_data = flatten_dataset(test_set)
    pruned_panels = build_pruned_panels()
    backward_index = real_table.VERIFIER_NAMES.index("backward")
    accuracies = {}
    for n in (1, 2, 4, 8, 16):
        data = gap.keep_first_samples(test_data, n)
        scores = gap.compute_baseline_scores(data, {"raw": backward_index})
        scores["backward"] = [row[backward_index] or 0 for row in data.votes]
        scores["all"] = weaver(data.votes)
        for retained_name, names in pruned_panels.items():
            indices = [real_table.VERIFIER_NAMES.index(name) for name in names]
            votes = [[row[j] for j in indices] for row in data.votes]
            scores[retained_name] = weaver(votes)
        accuracies[n] = {
            name: evaluate_first_on_tie(data, scores[name]) for name in scores
        }

    styles = {"coverage": ("coverage", "black", "o-")}
    for retained_name, marker in zip(pruned_panels, ["s-", "^--", "v:"], strict=True):
        styles[retained_name] = (f"Weaver, pruned:\nkeep {retained_name}", BLUE, marker)
    styles["raw"] = ("backward's raw score", GREEN, "D:")
    styles["backward"] = ("backward's vote", GREEN, "D-")
    styles["all"] = ("Weaver, all six", RED, "s-")
    styles["majority"] = ("majority vote", GREY, "x-")
    draw_curves(axes, accuracies, styles, f"{len(test_set)} test problems")


def draw_estimated_rates(axes: Axes) -> None:
    tables = [toy(seed) for seed in SEEDS]
    true_fits = [true_rates(data.votes, data.labels) for data in tables]
    em_fits = [em_weak_supervision(data.votes) for data in tables]
    for label, columns, colour, marker in [
        ("V1 to V3: PRMs and ORM", slice(CHECKER_COUNT), RED, "^"),
        ("V4 to V7: judges", slice(CHECKER_COUNT, None), BLUE, "o"),
    ]:
        true_values, estimates = [], []
        for true_fit, em_fit in zip(true_fits, em_fits, strict=True):
            true_values += true_fit.tpr[columns] + true_fit.fpr[columns]
            estimates += em_fit.tpr[columns] + em_fit.fpr[columns]
        axes.plot(true_values, estimates, marker, color=colour, label=label, alpha=0.8)
    axes.plot([0, 1], [0, 1], "--", color=GREY, label="a perfect estimate")
    axes.set(xlabel=f"true TPR or FPR ({SEEDS_CAPTION})", ylabel="EM's estimate")
    axes.legend()


def draw_em_convergence(axes: Axes) -> None:
    true_fit = em_step_by_step.TRUE_FIT
    votes = em_step_by_step.simulate_votes(true_fit).votes
    fits = [em_weak_supervision(votes, n_iter=k) for k in range(61)]
    for j, colour in enumerate((BLUE, GREEN, RED)):
        for name, estimates, true_value, line_style in [
            ("TPR", [fit.tpr[j] for fit in fits], true_fit.tpr[j], "-"),
            ("FPR", [fit.fpr[j] for fit in fits], true_fit.fpr[j], "--"),
        ]:
            axes.plot(estimates, line_style, color=colour)
            axes.plot(len(fits) + 1, true_value, "<", color=colour)
            axes.text(len(fits) + 3, true_value, f"{name} {'ABC'[j]}", va="center")
    axes.set_xticks(range(0, len(fits), 10))
    label = f"EM iteration ({len(votes):,} items; triangles mark the planted rates)"
    axes.set(xlim=(0, len(fits) + 12), xlabel=label, ylabel="estimated rate")


def draw_joint_errors(axes: Axes) -> None:
    test_set = build_toy_test_set(lecture.SEED)
    panel = [*lecture.name_checkers(lecture.GENERATOR), *JUDGES]
    names = [abbreviate_name(name, panel) for name in panel]
    # A lower triangle: the first verifier needs no row, and the last no column.
    grid = [[float("nan")] * (len(names) - 1) for _ in names[1:]]
    for j, k in combinations(range(len(names)), 2):
        ratio = lecture.measure_joint_errors(test_set, j, k).compute_ratio()
        grid[k - 1][j] = ratio
        colour = "white" if ratio > 1.5 else "black"  # white on the dark cells
        axes.text(j, k - 1, f"{ratio:.2f}", ha="center", va="center", color=colour)
    axes.imshow(grid, cmap="Blues", vmin=0, aspect="auto")
    axes.set_xticks(range(len(grid)), names[:-1])
    axes.set_yticks(range(len(grid)), names[1:])
    axes.set(
        xlabel=f"as a multiple of what independence predicts (seed {lecture.SEED})"
    )


FIGURES = [  # the file name, the title, and the function that draws it
    ("accuracy_against_n.svg", "Best of N in the toy world", draw_toy_best_of_n),
    (
        "real_model_against_n.svg",
        "Best of N for SmolLM2-360M-Instruct",
        draw_real_best_of_n,
    ),
    (
        "estimated_rates.svg",
        "EM's estimates against the true rates",
        draw_estimated_rates,
    ),
    ("em_converging.svg", "EM converging", draw_em_convergence),
    (
        "shared_errors.svg",
        "How often two verifiers accept the same incorrect candidate",
        draw_joint_errors,
    ),
]
STYLE = {
    "font.size": 16,
    "axes.titlesize": 18,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.h_pad": 0.2,
    "figure.constrained_layout.w_pad": 0.2,
    "lines.linewidth": 2.5,
    "lines.markersize": 8,
    "savefig.facecolor": "white",  # opaque, so that it is legible on a dark page too
    "svg.hashsalt": "weaver",  # the same numbers give the same file
}


def main() -> None:
    parser = Parser(description=__doc__)
    default = Path(__file__).parent / "figures"
    parser.add_argument("output_directory", nargs="?", type=Path, default=default)
    output_directory = parser.parse_args().output_directory
    try:
        matplotlib_style.use(STYLE)
    except ImportError:
        parser.error('this needs matplotlib: pip install ".[figures]"')
    output_directory.mkdir(exist_ok=True)
    for filename, title, draw_figure in FIGURES:
        figure = Figure(figsize=(10, 6), layout="constrained")
        axes = figure.add_subplot(title=title)
        draw_figure(axes)
        # Each file records its plotted values, so that .ci/run can detect a stale one.
        values = []
        for line in axes.lines:
            values += [f"{y:.2f}" for y in ravel(line.get_ydata())]
        description = " ".join(values + [text.get_text() for text in axes.texts])
        path = output_directory / filename
        figure.savefig(path, metadata={"Date": None, "Description": description})
        print(f"Wrote {path}")


if __name__ == "__main__":
    run_script(main)
