"""Format the report."""

from collections.abc import Iterator, Mapping, Sequence

from lecture03.picker.baseline_scores import has_prior_or_sample
from lecture03.picker.column_names import Role
from lecture03.picker.json_reader import RECORD_COLUMN
from lecture03.picker.methods import METHODS
from lecture03.picker.metrics import MIN_OVERLAP, Metrics, PairMetrics
from lecture03.picker.reader_options import quote_argument
from lecture03.picker.score_table import ScoreTable
from lecture03.picker.selection import ScoringResult, group_rows
from verifier_tools import (
    compute_wilson_interval,
    format_paired_difference,
    format_table,
    mean,
    wrap_text,
)
from weaver_demo import compute_youden_j

MIN_VISIBLE_WEIGHT = 0.005  # the least that shows in two decimals


def format_report(
    source: str, table: ScoreTable, result: ScoringResult, metrics: Metrics
) -> list[str]:
    """Return the paragraphs of the report on `table`, which was read from `source`."""
    summary = [*describe_input(source, table), *describe_method(table, result, metrics)]
    paragraphs = ["\n".join(wrap_text(line) for line in summary)]
    paragraphs.append(format_verifiers(table, result, metrics))
    if len(result.panel.names) > 1:
        paragraphs.append(format_pairs(metrics.pairs))
    if metrics.accuracies:
        paragraphs.append(format_accuracies(table, result, metrics.accuracies))
    return paragraphs


def describe_input(source: str, table: ScoreTable) -> Iterator[str]:
    if table.problems:
        grouping = f"in {len(set(table.problems)):,} problems"
    else:
        grouping = "(with no problems, each is classified)"
    candidates = f"{len(table.candidates):,} candidates {grouping}"
    noun = "verifier" if len(table.verifiers) == 1 else "verifiers"
    yield f"Read {source}: {candidates}, {len(table.verifiers)} {noun}."
    role_notes, skip_notes = [], []
    for name, role, reason, _ in table.columns:
        if role is Role.SKIPPED:
            skip_notes.append(f"{name} ({reason})")
        elif role is not Role.VERIFIER and name not in (role, RECORD_COLUMN):
            is_id = role is Role.PROBLEM and not table.problems
            role_notes.append(f"{name} as {'an id' if is_id else role}")
    role_notes += [f"{name} in reverse" for name in table.reversed_names]
    if role_notes:
        yield f"Columns read: {', '.join(role_notes)}."
    if skip_notes:
        yield f"Skipped: {', '.join(skip_notes)}."
    for code in table.unmatched_codes:
        yield f"--missing={quote_argument(code)} matched nothing."
    if table.problems and None in table.answers:
        yield f"Candidates with no answer, ranked last: {table.answers.count(None):,}."


def describe_method(
    table: ScoreTable, result: ScoringResult, metrics: Metrics
) -> Iterator[str]:
    if table.answers and not result.panel.answers:
        yield "Answers are not pooled: no problem has two that differ."
    yield f"Method: {result.method} ({METHODS[result.method]})."
    model = result.output.combined_model
    if not table.problems:
        accepted_count = sum(selection.is_selected for selection in result.selections)
        source = f", by {model.rate_source}" if model else ""
        yield f"Accepted: {accepted_count:,} of {len(result.scores):,} rows{source}."
    unscored_count = len(result.panel.find_unscored_rows())
    if unscored_count:
        outcome = "ranked below the others" if table.problems else "rejected"
        yield f"Rows with no score, {outcome}: {unscored_count:,}."
    margins = [result.selections[i].margin for i, *_ in group_rows(table)]
    rule = "the first candidate is selected" if table.problems else "it is rejected"
    yield f"Ties: {margins.count(0):,} of {len(margins):,}. On a tie, {rule}."
    if model and model.opposed_names:
        names = ", ".join(model.opposed_names)
        yield (
            f"These verifiers clearly oppose the others: {names}. If lower is better "
            "for them, or for the others, add --reverse."
        )
    label_count = sum(label is not None for label in result.visible_labels)
    if label_count:
        text = f"Labels: {label_count:,}. They override their rows and equal answers."
        yield f"{text} {describe_label_use(result)}"
    if result.method == "moments" or (model and model.training_label_count):
        return
    yield "This assumes that the verifiers, taken together, beat chance."
    if metrics.is_at_chance:
        yield (
            "On the labelled rows the method does no better than chance. Unless you "
            "chose to label its errors, the verifiers may share a bias."
        )


def describe_label_use(result: ScoringResult) -> str:
    model = result.output.combined_model
    if result.method == "moments":
        return "They also set the prior and the threshold."
    if not model:
        return "They do not update the weights."
    if not result.is_sample:
        return "They do not update the weights: for a sample, add --labels=sample."
    if model.training_label_count:
        return f"{model.training_label_count:,} rows also update the weights."
    scope = " in a fully labelled problem" if result.panel.problems else ""
    return f"They do not update the weights: that takes both classes{scope}."


def format_rate(rate: float | None) -> str:
    return "" if rate is None else f"{rate:.2f}"


def format_verifiers(table: ScoreTable, result: ScoringResult, metrics: Metrics) -> str:
    """Format a row for each verifier, with whichever figures `result` has."""
    names, output = result.panel.names, result.output
    columns: dict[str, list[str]] = {}  # under each title, a cell for each of `names`
    is_inverted = [False] * len(names)
    legend = []
    if output.combined_model:
        weights = output.combined_model.compute_weight_fractions()
        columns["weight"] = [f"{weight:+.2f}" for weight in weights]
        is_inverted = [weight <= -MIN_VISIBLE_WEIGHT for weight in weights]
    if output.em_fit:
        columns["EM TPR"] = [format_rate(rate) for rate in output.em_fit.tpr]
        columns["EM FPR"] = [format_rate(rate) for rate in output.em_fit.fpr]
        is_inverted = [youden_j < 0 for youden_j in compute_youden_j(output.em_fit)]
        legend.append("EM's rates are estimates: correlated errors make them too good.")
    if metrics.verifiers:
        verifiers = [metrics.verifiers[name] for name in names]
        columns["TPR"] = [format_rate(verifier.tpr) for verifier in verifiers]
        columns["FPR"] = [format_rate(verifier.fpr) for verifier in verifiers]
        columns["alone"] = [format_rate(verifier.accuracy) for verifier in verifiers]
        label_count = sum(label is not None for label in table.labels)
        task = "selection" if table.problems else "classification"
        cutoff = "their median" if table.threshold is None else "the threshold"
        legend.append(
            f"TPR and FPR are counted on {label_count:,} labelled rows, with scores "
            f'binarized at {cutoff}. "Alone" is its {task} accuracy.'
        )

    fractions = {}  # under each title, by name: a constant verifier has these too
    if any(metrics.missing_fractions.values()):
        fractions["missing"] = metrics.missing_fractions
    if metrics.above_fractions:
        fractions["above"] = metrics.above_fractions
        legend.append(
            '"Above" is the fraction of its scores above the threshold or, for a '
            "reversed verifier, below it."
        )

    rows = [["verifier", *columns, *fractions, "notes"]]
    inversion_note = "inverted" if table.threshold is None else "counts as 0"
    for name, column in table.verifiers.items():
        if name in names:
            j = names.index(name)
            cells = [column_cells[j] for column_cells in columns.values()]
            note = inversion_note if is_inverted[j] else ""
        else:
            cells = [""] * len(columns)
            note = "constant" if column.scores else "empty"
        cells += [format_rate(by_name.get(name)) for by_name in fractions.values()]
        rows.append([name, *cells, note])
    text = format_table(rows, align="l" + "r" * (len(columns) + len(fractions)) + "l")
    return "\n".join([text, *map(wrap_text, legend)])


def format_pairs(pairs: Sequence[PairMetrics]) -> str:
    if not pairs:
        return f"No two verifiers share {MIN_OVERLAP} rows, so none are compared."
    has_ratios = any(pair.joint_error_ratio is not None for pair in pairs)
    rows = [["most correlated", "rows", "correlation"]]
    legend = ["The correlation is of their binary votes."]
    if has_ratios:
        rows[0].append("joint errors")
        legend.append(
            '"Joint errors" is how often both accept an incorrect candidate, as a '
            "multiple of what independence predicts."
        )
    else:
        legend.append("Accurate verifiers also agree by being correct.")
    legend.append("If a pair shares a model or a prompt, try --skip on one of them.")
    for first_name, second_name, row_count, correlation, ratio in pairs:
        row = [f"{first_name}, {second_name}", f"{row_count:,}", f"{correlation:+.2f}"]
        if has_ratios:
            row.append("" if ratio is None else f"{ratio:.2f}x")
        rows.append(row)
    return f"{format_table(rows)}\n{wrap_text(' '.join(legend))}"


def format_accuracies(
    table: ScoreTable, result: ScoringResult, accuracies: Mapping[str, list[float]]
) -> str:
    """Format the per-item `accuracies` of the method, the first, and the baselines."""
    method_values, *_ = accuracies.values()
    rows = [["method", "accuracy", "95% interval", f"{result.method} minus it"]]
    for name, values in accuracies.items():
        low, high = compute_wilson_interval(mean(values), len(values))
        row = [name, f"{mean(values):.3f}", f"{low:.3f} to {high:.3f}", ""]
        if values is not method_values:
            row[-1] = format_paired_difference(method_values, values)
        rows.append(row)
    if table.problems:
        task = f"Selection accuracy, on {len(method_values):,} problems"
    else:
        task = f"Classification accuracy, on {len(method_values):,} rows"
    legend = (
        f"{task} whose labels no method saw. The best single verifier is chosen with "
        "those labels."
    )
    if table.threshold is None:
        legend += " A tie counts as the fraction of the tied that are correct."
    if table.threshold is not None or has_prior_or_sample(result):
        legend += " Each baseline has the method's prior, threshold or sample too."
    if None in table.labels:
        legend += " Rows with no label are left out."
    return f"{format_table(rows)}\n{wrap_text(legend)}"
