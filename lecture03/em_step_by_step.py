"""EM, one iteration at a time, and label switching.

We plant three judges, hide the labels, and watch. From the usual first estimate the
rates move towards the planted ones, and the log-likelihood never falls. Judge C is a
contrarian: EM begins by trusting it, and the other two outvote it.

Where EM cannot help: start from "every judge is worse than chance", and it reaches
the same likelihood, with correct and incorrect swapped. That is *label switching*.
The votes cannot choose between the two fits. Only the start does, or a few labels.

Where it can hurt: the most likely rates need not be the best. Three judges give
seven frequencies for seven unknowns, so EM can fit a small sample's noise exactly.
The second table shows an unlucky sample. The fit soon explains the votes better than
the planted rates do, then moves far from them for almost no gain, and classifies
fewer items correctly. That is *overfitting*. More items prevent it.
"""

import sys
from pathlib import Path

if not __package__:  # run as a script: import from the parent directory
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from lecture03.common.likelihood import compute_log_likelihood
from lecture03.common.pager import run_with_pager
from lecture03.common.panels import Data, planted
from verifier_tools import format_table, print_message
from weaver_demo import Fit, compute_log_odds, em_weak_supervision

TRUE_FIT = Fit(pi=0.4, tpr=[0.85, 0.75, 0.35], fpr=[0.2, 0.15, 0.65])
WEAK_FIT = Fit(pi=0.4, tpr=[0.62, 0.66, 0.74], fpr=[0.31, 0.33, 0.17])
SWITCHED_START = Fit(pi=0.5, tpr=[0.3] * 3, fpr=[0.7] * 3)
LARGE_SAMPLE_SIZE = 20_000
SMALL_SAMPLE_SIZE = 2000


def simulate_votes(true_fit: Fit, item_count: int = LARGE_SAMPLE_SIZE) -> Data:
    rates = list(zip(true_fit.tpr, true_fit.fpr, strict=True))
    return planted(rates, item_count, prior=true_fit.pi)


def print_fits(title: str, data: Data, fits: dict[str, Fit]) -> None:
    """Print a row for each of `fits`, with its likelihood and accuracy on `data`."""
    rate_titles = ["TPR A", "FPR A", "TPR B", "FPR B", "TPR C", "FPR C"]
    rows = [["iteration", "pi", *rate_titles, "log-lik.", "acc."]]
    for name, fit in fits.items():
        row = [name, f"{fit.pi:.2f}"]
        for tpr, fpr in zip(fit.tpr, fit.fpr, strict=True):
            row += [f"{tpr:.2f}", f"{fpr:.2f}"]
        row.append(f"{compute_log_likelihood(data.votes, fit):.1f}")
        row.append(f"{data.accuracy(compute_log_odds(data.votes, fit)):.3f}")
        rows.append(row)
    print_message("{}, on {:,} items with no labels.", title, len(data.votes))
    print_message('Nothing is selected here: "acc." is classification accuracy:')
    print(f"\n{format_table(rows)}\n")


def print_label_switching() -> None:
    data = simulate_votes(TRUE_FIT)
    fits = {}
    for n_iter in (0, 1, 2, 5, 20, 200):
        fits[str(n_iter)] = em_weak_supervision(data.votes, n_iter)
    fits["planted"] = TRUE_FIT
    for n_iter in (0, 1, 200):
        fit = em_weak_supervision(data.votes, n_iter, start=SWITCHED_START)
        fits[f"switched {n_iter}"] = fit
    print_fits("EM and label switching", data, fits)


def print_overfitting() -> None:
    data = simulate_votes(WEAK_FIT, SMALL_SAMPLE_SIZE)
    fits = {}
    for n_iter in (1, 5, 20, 100, 1000):
        fits[str(n_iter)] = em_weak_supervision(data.votes, n_iter)
    fits["planted"] = WEAK_FIT
    print_fits("Overfitting three weak judges", data, fits)


def main() -> None:
    print_label_switching()
    print_overfitting()


if __name__ == "__main__":
    run_with_pager(main)
