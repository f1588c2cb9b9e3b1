"""Run one of the lessons' methods on a user's table."""

from collections.abc import Sequence
from typing import NamedTuple

from lecture03.combined import CombinedFit, fit_columns
from lecture03.common.baselines import compute_mean_scores, vote_count
from lecture03.common.columns import Column, fill_one_sided
from lecture03.common.labels import index_labels, propagate_labels
from lecture03.common.pair_counts import encode_votes
from lecture03.common.scales import find_median_threshold
from lecture03.common.tables import Ids, Labels, transpose
from lecture03.correlated import fit_correlated_votes
from lecture03.equal_answers import fit_answers
from lecture03.keep_scores import fit_scores
from lecture03.moments import compute_paper_log_odds
from lecture03.picker.column_statistics import is_constant_within, is_unique
from lecture03.picker.score_table import ScoreTable
from verifier_tools import Row, Vote
from weaver_demo import Fit, compute_log_odds, em_weak_supervision

METHOD_DESCRIPTIONS = {
    "combined": "a weighted mean, refined by three iterations of EM",
    "count": "acceptances minus rejections",
    "mean": "the mean of min-max scores",
    "em": "the lecture's EM",
    "moments": "the paper's estimator",
    "groups": "EM with correlated verifiers grouped",
    "answers": "EM over equal answers",
    "scores": "Gaussian EM on scores",
}


class Panel:
    """What a method may see of a table: the verifiers that vary, and no label."""

    def __init__(self, table: ScoreTable) -> None:
        columns = table.verifiers
        self.names = [name for name in columns if is_varying(columns[name])]
        if not self.names:
            raise ValueError(f"no verifier's scores vary: {', '.join(columns):.200}")
        self.columns = [columns[name] for name in self.names]
        # Problems matter if one has several candidates; answers, if those differ.
        self.problems: Ids = () if is_unique(table.problems) else table.problems
        indices = [i for i, answer in enumerate(table.answers) if answer is not None]
        has_different_answers = self.problems and not is_constant_within(
            [table.answers[i] for i in indices], [table.problems[i] for i in indices]
        )
        self.answers: Ids = table.answers if has_different_answers else ()


def is_varying(column: Column) -> bool:
    """Return whether `column` distinguishes any rows, if only by abstaining."""
    has_abstentions = 0 < len(column.scores) < column.row_count
    return has_abstentions or any(score != column.scores[0] for score in column.scores)


def binarize_at_median(column: Column, abstention: Vote = None) -> Row:
    threshold = find_median_threshold(column.scores)
    return column.expand([1 if x > threshold else 0 for x in column.scores], abstention)


class MethodOutput(NamedTuple):
    scores: Sequence[float]
    combined_fit: CombinedFit | None = None  # if that was the method
    em_fit: Fit | None = None  # likewise


def run_method(method: str, panel: Panel, sample_labels: Labels = ()) -> MethodOutput:
    """Score every row of `panel`. Only `combined` and `moments` use `sample_labels`."""
    if method == "combined":
        labels = propagate_labels(sample_labels, panel.problems, panel.answers)
        fit = fit_columns(panel.columns, panel.problems, panel.answers, labels)
        return MethodOutput(fit.scores, combined_fit=fit)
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
