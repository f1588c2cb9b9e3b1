"""--seeds: one screen that compares panels, and methods, over many seeds."""

from collections.abc import Mapping, Sequence

from verifier_tools import (
    format_message,
    format_paired_difference,
    format_table,
    mean,
    print_message,
)
from weaver_demo import (
    COVERAGE,
    FILTERED,
    MAJORITY,
    SUPERVISED,
    UNWEIGHTED,
    WEAVER,
    Results,
    compute_rate_error,
)

BEST_VERIFIER = "each seed's best verifier"
RATE_ERROR = "rate error"

type Metrics = dict[str, float]  # of one panel on one seed: accuracies, and rate error
type PanelRuns = Mapping[str, Sequence[Metrics]]  # by panel's title, and then by seed


def compute_metrics(results: Results) -> Metrics:
    metrics = {}
    for method in [COVERAGE, MAJORITY]:
        metrics[method] = results.compute_accuracy(method)
    metrics[BEST_VERIFIER] = results.compute_accuracy(results.find_best_verifier())
    for method in [UNWEIGHTED, SUPERVISED, WEAVER, FILTERED]:
        metrics[method] = results.compute_accuracy(method)
    metrics[RATE_ERROR] = compute_rate_error(results.em_fit, results.true_fit)
    return metrics


def get_values(runs: Sequence[Metrics], name: str) -> list[float]:
    return [metrics[name] for metrics in runs]


def format_means(panel_runs: PanelRuns) -> str:
    """Format each metric's means and, for two panels, the second minus the first."""
    first_runs, *other_runs = panel_runs.values()
    header = ["mean", *panel_runs]
    if other_runs:
        header.append("difference")
    rows = [[format_message(title) for title in header]]
    for name in first_runs[0]:
        columns = [get_values(runs, name) for runs in panel_runs.values()]
        row = [format_message(name)]
        row += [f"{mean(values):.3f}" for values in columns]
        if other_runs:
            row.append(format_paired_difference(columns[1], columns[0]))
        rows.append(row)
    return format_table(rows)


def format_weaver_differences(panel_runs: PanelRuns) -> str:
    """Format Weaver's accuracy minus each baseline's, on each panel."""
    rows = [[format_message(title) for title in ["Weaver minus", *panel_runs]]]
    for baseline in [BEST_VERIFIER, UNWEIGHTED, SUPERVISED]:
        row = [format_message(baseline)]
        for runs in panel_runs.values():
            weaver_accuracies = get_values(runs, WEAVER)
            baseline_accuracies = get_values(runs, baseline)
            row.append(format_paired_difference(weaver_accuracies, baseline_accuracies))
        rows.append(row)
    return format_table(rows)


def print_seed_comparison(panel_runs: PanelRuns) -> None:
    print(f"\n{format_means(panel_runs)}\n")
    print(f"{format_weaver_differences(panel_runs)}\n")
    print_message(
        "Differences are paired by seed, with 95% margins of error. The rate error is "
        "the mean absolute error of EM's TPRs and FPRs."
    )
