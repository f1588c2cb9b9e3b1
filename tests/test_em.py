"""The model and EM."""

import math
import random
import re
import sys
import textwrap
from itertools import pairwise
from pathlib import Path

import pytest
from helpers import list_parameters, mark_sweep_after, read_data_rows
from pytest import approx

import weaver_demo as wd
from lecture03.common.likelihood import compute_log_likelihood
from lecture03.common.panels import planted
from weaver_demo import Fit, em_weak_supervision, posterior

PANEL = [(0.85, 0.3), (0.75, 0.25), (0.8, 0.1), (0.52, 0.48), (0.3, 0.7), (0.7, 0.2)]


def simulate_abstentions(seed):
    """Return a random table with abstentions."""
    rng = random.Random(seed)
    width = rng.randint(3, 25)
    rates = [(rng.uniform(0.4, 0.9), rng.uniform(0.1, 0.5)) for _ in range(width)]
    rows = planted(rates, 120, rng.uniform(0.2, 0.8), seed).votes
    return [[None if rng.random() < 0.2 else v for v in row] for row in rows]


@pytest.mark.parametrize("pi", [0.1, 0.5, 0.85])
@pytest.mark.parametrize("seed", mark_sweep_after(range(3), 1))
def test_em_recovers_planted_rates(pi, seed):
    fit = em_weak_supervision(planted(PANEL, 60_000, pi, seed).votes)
    tpr, fpr = zip(*PANEL, strict=True)
    assert list_parameters(fit) == approx([pi, *tpr, *fpr], abs=0.03)


@pytest.mark.parametrize("seed", mark_sweep_after(range(5), 1))
def test_nine_line_em_in_the_comment_equals_fifty_iterations(seed):
    source = Path(wd.__file__).read_text("utf-8")
    block = re.search(r"^#     pi, tpr, fpr = .*\n(#     .*\n)+", source, re.M)[0]
    code = textwrap.dedent(re.sub("^#", "", block, flags=re.M))
    assert len(code.splitlines()) == 9
    rows = planted(PANEL, 500, 0.4, seed).votes  # enough that no rate is clipped
    names = {"rows": rows, "n": len(rows), "m": len(PANEL), "posterior": posterior}
    exec(code, names)
    expected = list_parameters(em_weak_supervision(rows, n_iter=50))
    assert [names["pi"], *names["tpr"], *names["fpr"]] == approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (Fit(50, [0.7] * 3, [0.3] * 3), "^pi must be from 0 to 1, got 50"),
        (Fit(math.nan, [0.7] * 3, [0.3] * 3), "^pi must"),
        (Fit(0.5, [0.7, 70, 0.7], [0.3] * 3), "tpr must be from 0 to 1, got 70"),
        (Fit(0.5, [0.7] * 3, [0.3, 0.3, -1]), "fpr must be from 0 to 1, got -1"),
    ],
)
def test_invalid_probability_error_names_the_parameter(fit, message):
    with pytest.raises(ValueError, match=message):
        posterior([1, 0, 1], *fit)
    with pytest.raises(ValueError, match=message):
        em_weak_supervision([[1, 0, 1]], start=fit)


@pytest.mark.parametrize(
    "fit", [Fit(0.6, [0.7], [0.3]), Fit(0.5, [0.8], [0.3]), Fit(0.5, [0.7], [0.2])]
)
def test_change_of_any_parameter_prevents_convergence(fit):
    assert wd.has_converged(fit, fit)
    assert not wd.has_converged(Fit(0.5, [0.7], [0.3]), fit)


def test_posterior_matches_a_worked_example():
    tpr, fpr = [0.9, 0.7, 0.4], [0.2, 0.4, 0.8]
    p_correct, p_incorrect = 0.3 * 0.9 * 0.3 * 0.4, 0.7 * 0.2 * 0.6 * 0.8
    assert posterior([1, 0, 1], 0.3, tpr, fpr) == approx(
        p_correct / (p_correct + p_incorrect)
    )
    assert posterior([1, 0, 1], 0.3, tpr, fpr, use=[0]) == approx(0.27 / 0.41)
    assert posterior([1, 0, 1], 0.3, tpr, fpr, use=[]) == approx(0.3)
    assert posterior([None] * 3, 0.3, tpr, fpr) == approx(0.3)


@pytest.mark.parametrize("seed", mark_sweep_after(range(8), 2))
def test_iteration_equals_posterior_then_weighted_means(seed):
    rows = simulate_abstentions(seed)
    start = em_weak_supervision(rows, n_iter=2)
    q = [posterior(row, *start) for row in rows]

    def compute_rate(column, weights):
        weighted_votes = [
            (v, w) for v, w in zip(column, weights, strict=True) if v is not None
        ]
        return min(
            max(
                sum(v * w for v, w in weighted_votes)
                / sum(w for _, w in weighted_votes),
                0.001,
            ),
            0.999,
        )

    columns = list(zip(*rows, strict=True))
    tpr = [compute_rate(column, q) for column in columns]
    fpr = [compute_rate(column, [1 - x for x in q]) for column in columns]
    expected = [sum(q) / len(q), *tpr, *fpr]
    assert list_parameters(em_weak_supervision(rows, n_iter=3)) == approx(expected)


@pytest.mark.parametrize("name", ["n_iter", "max_iter"])
def test_negative_iteration_count_error_names_the_parameter(name):
    with pytest.raises(ValueError, match=f"^{name} must be non-negative, got -1"):
        em_weak_supervision([[1, 0, 1]], **{name: -1})


def test_algorithm_calls_at_most_nine_functions_of_the_lecture():
    function_names = set()

    def record_call(frame, _event, _argument):
        if frame.f_code.co_filename == wd.__file__:
            function_names.add(frame.f_code.co_name)

    rows = planted(PANEL, 50).votes
    sys.setprofile(record_call)
    try:
        posterior(rows[0], *em_weak_supervision(iter(rows)), use=[0, 1])
    finally:
        sys.setprofile(None)
    assert "estimate_rates" in function_names and len(function_names) <= 9


@pytest.mark.filterwarnings("error")
def test_max_iter_limits_the_iterations_and_warns_only_if_reached():
    rows = planted(PANEL).votes
    with pytest.warns(RuntimeWarning, match="in 2 iterations"):
        assert em_weak_supervision(rows, max_iter=2) == em_weak_supervision(rows, 2)
    assert em_weak_supervision(rows, max_iter=999) == em_weak_supervision(rows)


def test_zero_iterations_return_the_initial_fit():
    assert em_weak_supervision([[1, 0, 1]], n_iter=0) == (0.5, [0.7] * 3, [0.3] * 3)


@pytest.mark.parametrize("seed", mark_sweep_after(range(8), 2))
def test_log_likelihood_never_decreases(seed):
    rows = simulate_abstentions(seed)
    log_likelihoods = [
        compute_log_likelihood(rows, em_weak_supervision(rows, k)) for k in range(20)
    ]
    assert all(
        current >= previous - 1e-9 for previous, current in pairwise(log_likelihoods)
    )
    assert log_likelihoods[-1] > log_likelihoods[0]


@pytest.mark.parametrize("seed", mark_sweep_after(range(5), 2))
def test_fit_is_invariant_to_row_and_column_order(seed):
    rng, rows = random.Random(seed), simulate_abstentions(seed)
    order = rng.sample(range(len(rows[0])), len(rows[0]))
    shuffled = [[row[j] for j in order] for row in rng.sample(rows, len(rows))]
    pi, tpr, fpr = em_weak_supervision(rows)
    expected = [pi, *(tpr[j] for j in order), *(fpr[j] for j in order)]
    assert list_parameters(em_weak_supervision(shuffled)) == approx(expected, abs=1e-9)


def test_always_abstaining_verifier_does_not_change_the_fit():
    rows = planted(PANEL).votes
    pi, tpr, fpr = em_weak_supervision([[*row, None] for row in rows])
    assert (pi, tpr[:-1], fpr[:-1]) == em_weak_supervision(rows)
    assert tpr[-1] == fpr[-1]


@pytest.mark.parametrize(
    "rows",
    [
        [[1] * 50] * 4,
        [[0] * 50] * 4,
        [[1, 0, 1]],
        planted([(0.8, 0.3)] * 2000, 20).votes,
        [[*row, 1] for row in planted(PANEL).votes],
    ],
    ids=["all accept", "all reject", "one row", "2000 verifiers", "constant column"],
)
def test_degenerate_tables_give_finite_results(rows):
    fit = em_weak_supervision(rows)
    assert all(0.001 <= p <= 0.999 for p in list_parameters(fit))
    assert all(map(math.isfinite, wd.compute_log_odds(rows, fit)))


def test_posterior_accepts_rates_of_zero_and_one():
    assert posterior([1, 0], 0.5, [1, 1], [0, 0]) == approx(0.5)
    assert posterior([1, 1], 0.5, [1, 1], [0, 0]) == approx(1)
    assert posterior([None], 0, [1], [0]) == approx(0, abs=1e-9)


def test_log_odds_rank_rows_whose_posteriors_tie():
    fit = Fit(0.5, [0.9] * 100, [0.1] * 100)
    rows = [[0] * 5 + [1] * 95, [1] * 100]
    assert [posterior(row, *fit) for row in rows] == [1.0, 1.0]
    assert wd.pick(rows, wd.compute_log_odds(rows, fit)) is rows[1]


def test_default_converges_where_fifty_iterations_do_not():
    expected_rows = [  # the expected counts of three judges at 0.65/0.35, prior 0.2
        [a, b, c]
        for a in (0, 1)
        for b in (0, 1)
        for c in (0, 1)
        for k in [a + b + c]
        for _ in range(
            round(
                4e4
                * (0.2 * 0.65**k * 0.35 ** (3 - k) + 0.8 * 0.35**k * 0.65 ** (3 - k))
            )
        )
    ]
    assert em_weak_supervision(expected_rows, n_iter=50).pi > 0.3
    assert em_weak_supervision(expected_rows).pi == approx(0.2, abs=0.01)


def test_em_warns_at_the_default_iteration_limit(monkeypatch):
    monkeypatch.setattr(wd, "MAX_ITER", 3)
    with pytest.warns(RuntimeWarning, match="in 3 iterations"):
        em_weak_supervision(planted(PANEL).votes)


def test_true_rates_match_a_worked_example():
    rows, labels = [[1], [1], [0], [None], [1], [0], [0]], [1, 1, 1, 1, 0, 0, 0]
    assert list_parameters(wd.true_rates(rows, labels)) == approx([4 / 7, 2 / 3, 1 / 3])


def test_two_strong_contrarians_cause_label_switching():
    data = planted([(0.6, 0.4)] * 3 + [(0.1, 0.9)] * 2)
    assert (
        data.accuracy(wd.compute_log_odds(data.votes, em_weak_supervision(data.votes)))
        < 0.15
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "vote_rows must have at least 1 row, got 0"),
        ([[1, 0, 1], [1, 0]], r"equal length, got \[2, 3\]"),
        ([[1, 0, 2]], "got 2"),
        ([[1, 0, 0.7]], "got 0.7"),
        ([[1, 0, math.nan]], "got nan"),
        ([[1, 0, "1"]], "got '1'"),
        ([[1, 0, [1]]], "list of votes"),
        ([1, 0, 1], "list of votes"),
        ([[1, 0]], "at least 3 verifiers"),
        ([[1, 0, None]], "at least 3 verifiers"),
        ([[]], "at least 3 verifiers"),
    ],
)
def test_invalid_votes_raise_value_error(rows, message):
    with pytest.raises(ValueError, match=message):
        em_weak_supervision(rows)


@pytest.mark.parametrize("row", [[1, 1], [1, 1, 0, 0], []])
def test_row_length_mismatch_raises_value_error(row):
    fit = Fit(0.5, [0.7] * 3, [0.3] * 3)
    with pytest.raises(ValueError, match=f"rows must have rows of equal .*{len(row)}"):
        wd.compute_log_odds([[1, 0, 1], row], fit)
    with pytest.raises(ValueError, match=f"^row must .*got {len(row)} votes for 3"):
        posterior(row, *fit)


def test_posterior_rejects_an_invalid_vote():
    with pytest.raises(ValueError, match="got -1"):
        posterior([1, -1], 0.5, [0.7] * 2, [0.3] * 2)


def fit_published_table(name):
    rows = [[int(v) for v in list(row.values())[1:]] for row in read_data_rows(name)]
    fit = em_weak_supervision(rows)
    return fit, compute_log_likelihood(rows, fit)


def test_carcinoma_fit_matches_the_published_fit():
    fit, likelihood = fit_published_table("carcinoma")
    assert fit.pi == approx(0.5012, abs=0.002)
    assert fit.tpr == approx([1, 0.9831, 0.7609, 0.5411, 0.9786, 0.4227, 1], abs=0.003)
    assert fit.fpr == approx([0.1165, 0.3544, 0, 0, 0.2229, 0, 0.1165], abs=0.003)
    assert -317.2568 - 0.3 < likelihood < -317.2568  # clipping five rates costs this


def test_dentistry_fit_matches_the_published_fit():
    assert fit_published_table("dentistry")[1] == approx(-7465.39, abs=0.01)
