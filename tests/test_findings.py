"""The lecture's seven findings: in the default run, and over a hundred other seeds."""

import pytest
from helpers import CHECKER_NAMES
from pytest import approx

import weaver_demo as wd
from verifier_tools import mean
from weaver_demo import EXTRA_JUDGES, JUDGES, compute_youden_j

NAMES = [*CHECKER_NAMES, *JUDGES]
SEEDS = range(1000, 2000, 10)


@pytest.fixture(scope="module")
def datasets():
    return {s: wd.add_judges(wd.build_candidates(s), JUDGES, s + 2) for s in SEEDS}


@pytest.fixture(scope="module")
def demo_1_runs(datasets):
    return [wd.evaluate_methods(dataset, NAMES) for dataset in datasets.values()]


@pytest.fixture(scope="module")
def demo_2_runs(datasets):
    return [evaluate_demo_2(dataset, seed) for seed, dataset in datasets.items()]


def evaluate_demo_2(dataset, seed):
    extended_dataset = wd.add_judges(dataset, EXTRA_JUDGES, seed + 2)
    return wd.evaluate_methods(extended_dataset, [*NAMES, *EXTRA_JUDGES])


def list_failed_claims(first, second):
    """Return the claims for the class that do not hold in one run."""
    a, b = ({m: mean(h) for m, h in r.outcomes.items()} for r in (first, second))
    em_fit, true_fit, pair = (
        first.em_fit,
        first.true_fit,
        wd.measure_joint_errors(first.test_set, 0, 1),
    )
    errors = [abs(em_fit[k][j] - true_fit[k][j]) for k in (1, 2) for j in range(3, 7)]
    best_accuracy = max(a[name] for name in NAMES)
    claims = {
        "rates": mean(errors) <= 0.04,
        "overestimation": all(
            compute_youden_j(em_fit)[j] > compute_youden_j(true_fit)[j]
            for j in range(3)
        ),
        "ensembles": min(a[method] for method in wd.ENSEMBLES) >= best_accuracy + 0.03,
        "filter": first.retained_indices + [7, 8]
        == second.retained_indices
        == [0, 1, 2, 3, 4, 6, 7, 8],
        "contrarians harm the count": a[wd.UNWEIGHTED] - b[wd.UNWEIGHTED] >= 0.04,
        "but not Weaver": a[wd.WEAVER] - b[wd.WEAVER] <= 0.02,
        "Weaver leads": round(b[wd.WEAVER] - b[wd.UNWEIGHTED], 9) >= 0.05,
        "gap": b[wd.COVERAGE] - b[wd.WEAVER] >= 0.03,
        "correlated errors": pair.joint_fpr >= 1.5 * pair.independent_fpr,
    }
    return [claim for claim, holds in claims.items() if not holds]


def test_default_run_satisfies_every_claim():
    dataset = wd.add_judges(wd.build_candidates())
    assert (
        list_failed_claims(
            wd.evaluate_methods(dataset, NAMES), evaluate_demo_2(dataset, 80)
        )
        == []
    )


@pytest.mark.sweep
def test_four_seeds_in_five_satisfy_every_claim(demo_1_runs, demo_2_runs):
    assert (
        mean(
            not failed
            for failed in map(list_failed_claims, demo_1_runs, demo_2_runs, strict=True)
        )
        >= 0.8
    )


def compute_mean_accuracy(runs, method):
    return mean(mean(r.outcomes[method]) for r in runs)


@pytest.mark.sweep
def test_finding_1_em_recovers_the_judges(demo_1_runs):
    errors = [
        abs(r.em_fit[rates][j] - r.true_fit[rates][j])
        for r in demo_1_runs
        for rates in (1, 2)
        for j in range(3, 7)
    ]
    assert mean(errors) <= 0.05


@pytest.mark.sweep
@pytest.mark.parametrize("j", range(3))
def test_finding_2_em_overestimates_the_checkers(demo_1_runs, j):
    assert (
        mean(
            compute_youden_j(r.em_fit)[j] - compute_youden_j(r.true_fit)[j]
            for r in demo_1_runs
        )
        > 0
    )


@pytest.mark.sweep
def test_finding_3_ensembles_beat_best_single_and_majority(demo_1_runs):
    best_accuracy = mean(
        max(mean(r.outcomes[name]) for name in NAMES) for r in demo_1_runs
    )
    assert (
        min(compute_mean_accuracy(demo_1_runs, method) for method in wd.ENSEMBLES)
        > best_accuracy
    )
    assert best_accuracy > compute_mean_accuracy(demo_1_runs, wd.MAJORITY)


@pytest.mark.sweep
def test_finding_4_v7_is_inverted_and_only_v6_is_dropped(demo_1_runs):
    assert all(compute_youden_j(r.em_fit)[6] < 0 for r in demo_1_runs)
    assert mean(r.retained_indices == [0, 1, 2, 3, 4, 6] for r in demo_1_runs) >= 0.9


@pytest.mark.sweep
def test_finding_5_contrarians_harm_only_the_unweighted_vote(demo_1_runs, demo_2_runs):
    change = {
        m: compute_mean_accuracy(demo_2_runs, m) - compute_mean_accuracy(demo_1_runs, m)
        for m in wd.ENSEMBLES
    }
    assert change[wd.UNWEIGHTED] <= -0.04
    assert min(change[wd.SUPERVISED], change[wd.WEAVER]) >= 0


@pytest.mark.sweep
def test_finding_6_generation_verification_gap_remains(demo_1_runs):
    assert (
        compute_mean_accuracy(demo_1_runs, wd.COVERAGE)
        - compute_mean_accuracy(demo_1_runs, wd.WEAVER)
        >= 0.05
    )


@pytest.mark.sweep
def test_finding_7_v1_and_v2_have_correlated_errors(datasets):
    def compute_mean_ratio(j):
        errors = [
            wd.measure_joint_errors(wd.split_dev_test(p)[1], 0, j)
            for p in datasets.values()
        ]
        return mean(e.joint_fpr / e.independent_fpr for e in errors)

    assert compute_mean_ratio(1) >= 2
    assert compute_mean_ratio(3) == approx(1, abs=0.15)


@pytest.mark.sweep
def test_independent_pair_is_rarely_significant(demo_1_runs):
    def compute_significance_rate(i, j):
        errors = [wd.measure_joint_errors(r.test_set, i, j) for r in demo_1_runs]
        return mean(abs(e.joint_fpr - e.independent_fpr) > e.margin for e in errors)

    assert (
        compute_significance_rate(3, 4) <= 0.1
        and compute_significance_rate(0, 1) >= 0.9
    )
