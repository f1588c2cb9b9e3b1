"""Score the report's baselines, with the same information as the method had.

A prior, a threshold or a sample of labels tells `combined` which rows to accept. If a
baseline lacked that, the method's lead would measure only what the user had said.
"""

import math
from collections.abc import Sequence

from lecture03.common.baselines import vote_count
from lecture03.common.columns import Column, build_column, fill_one_sided, has_scores
from lecture03.common.preparation import finalize_scores
from lecture03.common.rescaling import rescale_column
from lecture03.common.scales import (
    VOTE_SIGNS,
    binarize_at_median,
    to_votes,
)
from lecture03.common.threshold import (
    RateOptions,
    choose_threshold,
    estimate_from_labels,
    list_labelled_sums,
)
from lecture03.picker.methods import run_method
from lecture03.picker.selection import ScoringResult
from verifier_tools import mean

REJECTED_SCORE = -1.0  # for a row with no score; any value below 0 would do


def score_baseline(method: str, result: ScoringResult) -> Sequence[float]:
    """Return the scores of `method`, "count" or "mean", on the panel of `result`."""
    panel, rule = result.panel, result.get_mean_rule()
    if rule and method == "mean":  # with no weights, all verifiers count equally
        return rule._replace(weights={}).score_rows(panel.verifiers)
    if rule:
        vote_columns = []
        for name, column in panel.verifiers.items():
            vote_columns.append(rule.binarize_column(name, column))
        return vote_count(zip(*vote_columns, strict=True))

    output = run_method(method, panel, (), RateOptions())
    scores = finalize_scores(output.scores, panel)
    if not has_prior_or_sample(result):
        return scores
    for i in panel.find_unscored_rows():
        scores[i] = math.nan
    column = build_column(scores)
    return classify_column(column, mean(x > 0 for x in column.scores), result)


def score_alone(name: str, result: ScoringResult) -> Sequence[float]:
    """Return the scores of the verifier `name`, without the others of its panel."""
    panel, rule = result.panel, result.get_mean_rule()
    column = fill_one_sided(panel.columns[panel.names.index(name)])
    if panel.problems:  # a missing score is the midpoint of the verifier's range
        midpoint = min(column.scores) / 2 + max(column.scores) / 2
        return column.expand(column.scores, midpoint)
    if rule:
        return [VOTE_SIGNS[vote] for vote in rule.binarize_column(name, column)]
    if has_prior_or_sample(result):
        vote_rate = to_votes(column.scores).count(1) / len(column.scores)
        return classify_column(column, vote_rate, result)
    return [VOTE_SIGNS[vote] for vote in binarize_at_median(column)]


def has_prior_or_sample(result: ScoringResult) -> bool:
    """Return whether the method classified with a prior, or a sample of labels."""
    uses_labels = result.method in ("combined", "moments")
    has_sample = uses_labels and result.is_sample and bool(result.visible_labels)
    return not result.panel.problems and (result.prior is not None or has_sample)


def classify_column(
    column: Column, vote_rate: float, result: ScoringResult
) -> Sequence[float]:
    """Give `column` a threshold as threshold.py does, and subtract it from the scores.

    `vote_rate` is the fraction of its rows that `column` accepts by itself. That counts
    only on a table of votes.
    """
    _, z = rescale_column(column.drop_missing(), groups=[])
    if result.prior is not None:
        threshold = choose_threshold(z, result.prior)
    else:
        labels = [result.visible_labels[i] for i in column.indices]
        sample = list_labelled_sums(z, labels)
        vote_threshold = None
        if not has_scores(result.panel.columns):
            vote_threshold = choose_threshold(z, vote_rate)
        threshold = estimate_from_labels(sample, vote_threshold)
    return column.expand([value - threshold for value in z], REJECTED_SCORE)
