"""The lesson on the real model: it fails, why, and pruning."""

import re
from itertools import pairwise

import pytest
from helpers import capture_error

import weaver_demo as wd
from lecture03 import real_model
from lecture03.common import pruning, real_table
from lecture03.common.baselines import vote_count, weaver
from lecture03.common.interventions import SHUFFLE_NOTE
from lecture03.common.pager import split_pages
from lecture03.common.panels import flatten_dataset
from lecture03.common.real_table import VERIFIER_NAMES
from lecture03.common.scales import to_votes
from lecture03.common.tables import transpose
from weaver_demo import compute_youden_j


def test_systematic_error_is_repeated_and_accepted():
    step, solution_count, accepted_count = real_model.find_systematic_error()
    assert step.compute_expected_value() != step.value
    text = "{} {} {} = {}".format(*step)
    solutions = [row["working"].split("; ") for row in real_table.read_rows()]
    assert solution_count == sum(text in steps for steps in solutions)
    assert solution_count >= accepted_count >= 8


def test_full_panel_overestimates_correlated_verifiers():
    results = real_model.evaluate_panel(VERIFIER_NAMES)
    assert all(
        compute_youden_j(results.em_fit)[j] > compute_youden_j(results.true_fit)[j]
        for j in (0, 1, 4)
    )
    assert wd.compute_rate_error(results.em_fit, results.true_fit) > 0.09
    ranked_methods = [wd.MAJORITY, wd.WEAVER, wd.UNWEIGHTED, "backward", wd.COVERAGE]
    assert all(
        a < b for a, b in pairwise(map(results.compute_accuracy, ranked_methods))
    )


def test_correlated_verifiers_are_found_without_the_test_set(monkeypatch):
    dev_set, test_set = wd.split_dev_test(real_table.read_dataset())
    monkeypatch.setattr(
        pruning, "read_dataset", lambda *_: dev_set + [None] * len(test_set)
    )
    assert pruning.find_correlated_verifiers(VERIFIER_NAMES) == [
        "prm_own",
        "prm_words",
        "orm",
    ]


@pytest.mark.parametrize(
    ("retained_name", "expected"),
    [("prm_own", 0.692), ("prm_words", 0.7), ("orm", 0.667)],
)
def test_each_pruned_panel_beats_the_baselines(retained_name, expected):
    results = real_model.evaluate_panel(pruning.build_pruned_panels()[retained_name])
    weaver_accuracy = results.compute_accuracy(wd.WEAVER)
    assert round(weaver_accuracy, 3) == expected
    assert weaver_accuracy > results.compute_accuracy(wd.UNWEIGHTED)
    assert weaver_accuracy > results.compute_accuracy(results.find_best_verifier())
    assert abs(weaver_accuracy - results.compute_accuracy(wd.SUPERVISED)) < 0.01
    assert wd.compute_rate_error(results.em_fit, results.true_fit) < 0.025


def test_drop_option_removes_verifiers(capsys):
    real_model.main(["--drop", "prm_words", "--drop", "orm"])
    out = capsys.readouterr().out
    assert "Weaver (EM)                   0.692" in out and "prm_words" not in out
    assert "or more: none." in out and "Pruning" not in out

    real_model.main(
        [f"--drop={name}" for name in VERIFIER_NAMES[2:4] + VERIFIER_NAMES[5:]]
    )
    assert "under three verifiers" in capsys.readouterr().out
    assert "leaves 2" in capture_error(
        real_model.main, capsys, *[f"--drop={name}" for name in VERIFIER_NAMES[:4]]
    )
    assert "'V1'" in capture_error(real_model.main, capsys, "--drop=V1")


def test_shuffle_changes_only_the_fit_and_every_page_says_so(capsys):
    real_model.main(["--shuffle=prm_words", "--shuffle=orm"])
    out = capsys.readouterr().out
    assert all(page.endswith(SHUFFLE_NOTE) for page in split_pages(out))
    out = " ".join(out.split())
    assert "prm_words 0.81 0.23" in out and "orm 0.88 0.46" in out
    assert "or more: prm_own, prm_words, orm." in out
    assert "all 6 0.633 0.592 0.658" in out
    assert float(re.search(r"rate error is (\S+)\.", out)[1]) < 0.03
    real_model.main(["--shuffle=orm", "--drop=orm", "--show=1"])
    assert "orm" not in capsys.readouterr().out


def test_picker_differs_only_in_the_orm_threshold():
    data = flatten_dataset(real_table.read_dataset())
    median_votes = transpose(map(to_votes, transpose(data.scores)))
    columns = zip(
        VERIFIER_NAMES, transpose(data.votes), transpose(median_votes), strict=True
    )
    assert [name for name, a, b in columns if a != b] == ["orm"]
    accuracies = [data.accuracy(rule(median_votes)) for rule in (weaver, vote_count)]
    assert accuracies == pytest.approx([0.606, 0.631], abs=0.001)


@pytest.mark.parametrize("k", [1, 42, 120])
def test_show_prints_the_evaluated_selection(k, capsys):
    real_model.main(["--show", str(k)])
    out = capsys.readouterr().out
    results = real_model.evaluate_panel(VERIFIER_NAMES)
    truth = int(re.search(r"answer \(\*\): (\S+)\.", out)[1])
    assert all((c.answer == truth) == c.correct for c in results.test_set[k - 1])
    outcome = re.search(r"Weaver selects .*: (\w+)", out)[1]
    assert (outcome == "correct") == results.outcomes[wd.WEAVER][k - 1]
    assert "from 1 to 120" in capture_error(real_model.main, capsys, "--show=121")


def test_solution_steps_determine_the_problem():
    for row, candidate in enumerate(wd.flatten(real_table.read_dataset())):
        answer = real_model.read_problem(row).answer()
        assert (candidate.answer == answer) == candidate.correct


def test_error_correlation_separates_pairs_with_equal_ratios():
    errors = pruning.measure_dev_errors(VERIFIER_NAMES)
    small, backward = (
        errors[0, VERIFIER_NAMES.index(n)] for n in ("prm_small", "backward")
    )
    assert small.compute_ratio() == pytest.approx(backward.compute_ratio(), abs=0.01)
    correlations = map(pruning.compute_error_correlation, [small, backward])
    assert list(correlations) == pytest.approx([0.31, 0.13], abs=0.005)
