"""Run one of the lessons' methods on a user's table."""

from collections.abc import Sequence
from typing import NamedTuple

from lecture03.combined import Model, fit_panel
from lecture03.common.baselines import compute_mean_scores, vote_count
from lecture03.common.columns import Column, fill_one_sided
from lecture03.common.labels import index_labels
from lecture03.common.pair_counts import encode_votes
from lecture03.common.preparation import Panel
from lecture03.common.scales import binarize_at_median
from lecture03.common.tables import Labels, transpose
from lecture03.common.threshold import RateOptions
from lecture03.correlated import fit_correlated_votes
from lecture03.equal_answers import fit_answers
from lecture03.keep_scores import fit_scores
from lecture03.moments import compute_paper_log_odds
from weaver_demo import Fit, compute_log_odds, em_weak_supervision

METHODS = {
    "combined": "a weighted mean, refined by three iterations of EM",
    "count": "acceptances minus rejections",
    "mean": "the mean of min-max scores",
    "em": "the lecture's EM",
    "moments": "the paper's estimator",
    "groups": "EM with correlated verifiers grouped",
    "answers": "EM over equal answers",
    "scores": "Gaussian EM on scores",
}


class MethodOutput(NamedTuple):
    scores: Sequence[float]
    combined_model: Model | None = None  # if that was the method
    em_fit: Fit | None = None  # likewise


def run_method(
    method: str, panel: Panel, sample_labels: Labels, rate_options: RateOptions
) -> MethodOutput:
    """Score every row of `panel`. Only `combined` and `moments` use `sample_labels`."""
    if method == "combined":
        model, scores = fit_panel(panel, sample_labels, rate_options)
        return MethodOutput(scores, combined_model=model)
    if rate_options != RateOptions():
        raise ValueError(f"--prior and --threshold are not for --method {method}")
    if method == "count":  # as bytes, the votes take an eighth of the memory
        vote_columns = map(encode_votes, map(binarize_at_median, panel.columns))
        return MethodOutput(vote_count(zip(*vote_columns, strict=True)))
    if method == "mean":
        return MethodOutput(compute_mean_scores(map(Column.to_dense, panel.columns)))

    columns = [fill_one_sided(column) for column in panel.columns]
    score_columns = map(Column.to_dense, columns)
    if method == "scores":
        return MethodOutput(fit_scores(transpose(score_columns), panel.problems))
    if method == "moments":
        dev_labels = index_labels(sample_labels)
        if not dev_labels:
            raise ValueError("--method moments needs --dev, or --labels=sample")
        rows = transpose(score_columns)
        return MethodOutput(compute_paper_log_odds(rows, dev_labels))

    votes = transpose(map(binarize_at_median, columns))
    if method == "em":
        em_fit = em_weak_supervision(votes)
        return MethodOutput(compute_log_odds(votes, em_fit), em_fit=em_fit)
    if method == "groups":
        return MethodOutput(fit_correlated_votes(votes).log_odds)
    if not panel.answers:
        raise ValueError("--method answers needs problems whose answers differ")
    scores, _ = fit_answers(votes, panel.problems, panel.answers)
    return MethodOutput(scores)
