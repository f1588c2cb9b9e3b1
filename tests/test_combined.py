"""The default method, beside the baselines, on panels that break its assumptions."""

import math
import random
import statistics
from itertools import product

import pytest
from helpers import compute_accuracy, mark_sweep_after
from pytest import approx
from sparse_panels import simulate_rare_flag, simulate_sparse_crowd

from lecture03 import combined
from lecture03.combined import fit_table
from lecture03.common import bayesian_regression, real_table, threshold
from lecture03.common.algebra import compute_correlations, normalize_weights
from lecture03.common.baselines import (
    compute_mean_scores,
    count_equal_answers,
    vote_count,
    weaver,
)
from lecture03.common.columns import build_column, build_columns
from lecture03.common.missing_scores import compute_sums_above_level
from lecture03.common.panels import (
    Data,
    flatten_dataset,
    in_problems,
    make_symmetric_rates,
    planted,
    toy,
    with_copies,
)
from lecture03.common.rescaling import Scaler, rescale_column
from lecture03.common.scales import to_votes
from lecture03.common.tables import positions, transpose
from verifier_tools import mean, sigmoid

SEEDS = range(1000, 1004)


def simulate_scores(
    seed, effect_sizes=(1,) * 5, prior_logit=0, transform=lambda row, rng: row
):
    """150 problems of 12 candidates. Half of a verifier's noise is about the answer."""
    rng, rows = random.Random(seed), []
    for problem in range(150):
        probability = sigmoid(rng.gauss(prior_logit, 1))
        answer_noise = [[rng.gauss(0, 0.7) for _ in effect_sizes] for _ in range(6)]
        for _ in range(12):
            answer = (
                0
                if rng.random() < probability
                else rng.choice([1, 1, 1, 2, 2, 3, 4, 5])
            )
            pairs = zip(effect_sizes, answer_noise[answer], strict=True)
            row = [rng.gauss(s * ((answer == 0) - 0.5) + x, 0.7) for s, x in pairs]
            rows.append((answer == 0, problem, answer, transform(row, rng)))
    labels, problems, answers, scores = transpose(rows)
    votes = transpose(map(to_votes, transpose(scores)))
    return Data(votes, labels, problems, answers, scores)


def add_length_columns(row, rng):
    length = rng.lognormvariate(6, 0.6)
    return [x > 0 for x in row] + [length * rng.lognormvariate(0, 0.2) for _ in "ab"]


PANELS = {
    "gaussian": {},
    "hard": {"prior_logit": -3},
    "weak": {"effect_sizes": (0.2,) * 4},
    "two": {"effect_sizes": (1, 1)},
    "one": {"effect_sizes": (1.5,)},
    "votes": {"transform": lambda row, rng: [int(x > 0) for x in row]},
    "skewed": {"transform": lambda row, rng: [-math.exp(-x) for x in row]},
    "outliers": {
        "transform": lambda row, rng: [-999] * 5 if rng.random() < 0.003 else row
    },
    "missing": {
        "transform": lambda row, rng: [x if rng.random() < 0.6 else None for x in row]
    },
    "lengths": {"transform": add_length_columns},
    "a poor copy": {
        "effect_sizes": (1, 1, 1, 0.3),
        "transform": lambda row, rng: [*row, rng.gauss(row[-1], 0.3)],
    },
}


def mark_known_loss(*values):
    """A case that the default is known to lose. If it stops losing, the test fails."""
    reason = "a known loss; see measurements.md"
    mark = pytest.mark.xfail(strict=True, raises=AssertionError, reason=reason)
    return pytest.param(*values, marks=mark)


def mark_losses(cases, losses):
    return [mark_known_loss(*case) if case in losses else case for case in cases]


LAYOUTS = product(PANELS, ["rows", "problems", "answers"])


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("name", "layout"),
    mark_losses(LAYOUTS, [("weak", "answers"), ("lengths", "problems")]),
)
def test_default_is_within_tolerance_of_every_baseline(name, layout):
    runs = []
    for seed in SEEDS:
        data = simulate_scores(seed, **PANELS[name])
        problems = data.problems if layout != "rows" else ()
        answers = data.answers if layout == "answers" else ()
        prior = None if problems else mean(data.labels)
        method_scores = [fit_table(data.scores, problems, answers, prior=prior).scores]
        method_scores += [
            vote_count(data.votes),
            compute_mean_scores(transpose(data.scores)),
        ]
        method_scores += [count_equal_answers(problems, answers)] if answers else []
        runs.append(
            [
                compute_accuracy(scores, data.labels, problems)
                for scores in method_scores
            ]
        )
    default_result, *baseline = map(mean, transpose(runs))
    if (name, layout) == ("outliers", "rows") or (name, layout) == ("skewed", "rows"):
        assert (
            default_result > baseline[1] + 0.2
        )  # here the mean's midpoint is far from the data
    assert default_result >= max(baseline) - 0.04


ONE_STRONG_JUDGE = make_symmetric_rates(
    0.95, 0.65, 0.65, 0.65
)  # three iterations are too few for it
INDEPENDENT = [
    make_symmetric_rates(0.9, 0.8, 0.7, 0.6, 0.55),
    make_symmetric_rates(0.85, 0.75, 0.7, 0.5, 0.3, 0.2),
    ONE_STRONG_JUDGE,
    [(0.99, 0.6), (0.4, 0.01), (0.7, 0.3), (0.95, 0.5), (0.6, 0.4)],
]


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("rates", "prior"),
    mark_losses(product(INDEPENDENT, [0.2, 0.5]), [(ONE_STRONG_JUDGE, 0.2)]),
)
def test_default_matches_em_on_independent_judges(rates, prior):
    runs = [planted(rates, prior=prior, seed=seed) for seed in SEEDS]
    losses = [
        d.accuracy(weaver(d.votes)) - d.accuracy(fit_table(d.votes).scores)
        for d in runs
    ]
    assert mean(losses) <= 0.03


@pytest.mark.parametrize(
    ("judge_accuracy", "copies", "noise", "min_accuracy"),
    mark_sweep_after([(0.9, 3, 0.2, 0.83), (0.8, 4, 0, 0.75)], 1),
)
def test_copies_of_a_poor_judge_do_not_dominate(
    judge_accuracy, copies, noise, min_accuracy
):
    rates = make_symmetric_rates(judge_accuracy, judge_accuracy, judge_accuracy, 0.6)
    runs = [with_copies(planted(rates, seed=s), copies, noise, s) for s in SEEDS]
    assert (
        mean(data.accuracy(fit_table(data.votes).scores) for data in runs)
        >= min_accuracy
    )


@pytest.mark.sweep
def test_duplicated_verifier_does_not_dominate_a_small_table():
    differences = []
    for seed in range(20):
        data = simulate_scores(seed, **PANELS["a poor copy"])
        rows, labels, problems = data.scores[:96], data.labels[:96], data.problems[:96]
        baseline = compute_accuracy(
            compute_mean_scores(transpose(rows)), labels, problems
        )
        differences.append(
            compute_accuracy(fit_table(rows, problems).scores, labels, problems)
            - baseline
        )
    assert mean(differences) >= -0.03


def test_equal_accuracies_get_nearly_equal_weights():
    for seed in SEEDS:
        weights = fit_table(
            planted(make_symmetric_rates(*[0.55] * 5), seed=seed).votes
        ).weights
        assert max(weights) < 3 * min(weights)


def test_threshold_is_negated_after_label_switching():
    data = planted(make_symmetric_rates(0.8, 0.8, 0.2, 0.2, 0.2), prior=0.15, seed=1)
    labels = [y if i < 25 else None for i, y in enumerate(data.labels)]
    assert data.accuracy(fit_table(data.votes, (), (), labels, "sample").scores) > 0.9


@pytest.mark.parametrize("problems", [(), [i // 5 for i in range(600)]], ids=bool)
@pytest.mark.parametrize("prior", [0.2, 0.5])
@pytest.mark.sweep
def test_default_matches_vote_count_on_a_sparse_crowd(prior, problems):
    differences = []
    for seed in SEEDS:
        rng = random.Random(seed)
        data = planted(
            make_symmetric_rates(*(rng.uniform(0.55, 0.95) for _ in range(100))),
            600,
            prior,
        )
        rows = []
        for row in data.votes:  # a few workers do most of the work
            voter_indices = rng.choices(range(100), [1 / k for k in range(1, 101)], k=4)
            rows.append(
                [vote if j in voter_indices else None for j, vote in enumerate(row)]
            )
        method_scores = fit_table(rows, problems).scores, vote_count(rows)
        default_result, count_accuracy = (
            compute_accuracy(scores, data.labels, problems) for scores in method_scores
        )
        differences.append(default_result - count_accuracy)
    assert mean(differences) >= -0.04


@pytest.mark.sweep
@pytest.mark.parametrize(
    "panel",
    [simulate_rare_flag, mark_known_loss(simulate_sparse_crowd)],
)
def test_default_matches_the_mean_on_sparse_or_rare_votes(panel):
    differences = []
    for data in map(panel, range(1000, 1010)):
        default_result = fit_table(data.votes, data.problems).scores
        baseline = compute_mean_scores(transpose(data.votes))
        differences.append(data.accuracy(default_result) - data.accuracy(baseline))
    assert mean(differences) >= -0.01


def test_score_reproduces_the_fitted_scores():
    data = toy(0, n_candidates=4)
    incomplete_rows = [
        [None if i % 3 else row[0], *row[1:]] for i, row in enumerate(data.scores)
    ]
    data = data._replace(scores=incomplete_rows)
    for problems in (data.problems, ()):
        prior = None if problems else 0.5
        fit = fit_table(data.scores, problems, data.answers, prior=prior)
        for rows in positions(data.problems)[:20]:
            answers = [data.answers[i] for i in rows if problems]
            actual = fit.score([data.scores[i] for i in rows], answers=answers)
            assert actual == approx([fit.scores[i] for i in rows])
    with pytest.raises(ValueError, match="the 7 columns that were fitted, got 2"):
        fit.score([[1, 0]])


def test_scores_are_invariant_to_scale_and_offset():
    data = simulate_scores(0)
    transformed = [[1e300 * row[0], row[1] + 1000, *row[2:]] for row in data.scores]
    expected = fit_table(data.scores, data.problems).scores
    assert fit_table(transformed, data.problems).scores == approx(expected, abs=1e-6)


def test_labelled_problems_identify_the_unbiased_verifier():
    def add_shared_bias(row, rng):
        bias = rng.gauss(0, 2)
        return [row[0], *(x + bias for x in row[1:])]

    data = simulate_scores(0, (2, 0.3, 0.3, 0.3, 0.3), transform=add_shared_bias)
    accuracies = []
    for n in (0, 120):
        labels = [y if i < n else None for i, y in enumerate(data.labels)]
        scores = fit_table(data.scores, data.problems, (), labels, "sample").scores
        accuracies.append(
            compute_accuracy(scores[120:], data.labels[120:], data.problems[120:])
        )
    assert accuracies[1] > accuracies[0] + 0.15


# ---- Each step, on a worked example


def test_rescaling_matches_a_worked_example():
    # The median is 2, and the middle 80% runs from 0 to 4.
    scaler, rescaled_column = rescale_column(
        build_column([0, 2, 4, math.nan]), groups=[]
    )
    assert scaler.std == approx(math.atan(0.5) / math.sqrt(2))
    assert list(rescaled_column) == approx([-math.sqrt(2), 0, math.sqrt(2), 0])


def test_rescaling_centers_each_problem_and_bounds_outliers():
    _, rescaled_column = rescale_column(
        build_column([0, 1, 2, 3] * 5 + [1e9, 3]), positions("aabb" * 5 + "cc")
    )
    assert (
        sum(rescaled_column[:2]) == approx(0, abs=1e-9)
        and rescaled_column[-2] < 10 * rescaled_column[1]
    )


def test_correlated_verifiers_share_weight_in_proportion_to_std():
    r = [[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 0.5], [0, 0, 0.5, 1]]
    fractions = [1 / 2, 1 / 2, 1 / (1 + 1 / 16), 2 / (1 + 1 / 16)]
    expected = [fraction / sum(fractions) for fraction in fractions]
    assert combined.initialize_weights(r, [1, 1, 1, 2]) == approx(expected)


@pytest.mark.parametrize(("correlation", "sign"), [(-0.08, 1), (-0.1, -1)])
def test_verifier_is_inverted_below_the_correlation_threshold(correlation, sign):
    # With the sum of the other two, its correlation is 2 * against / sqrt(3).
    r = [[1, 0.5, correlation], [0.5, 1, correlation], [correlation, correlation, 1]]
    assert combined.invert_contrarians([1, 1, 1], r) == [1, 1, sign]


def test_answer_pooling_matches_a_worked_example():
    answers = ["a", "a", "b", None]
    scores = combined.pool_answers([0, 0, 0.2, 9], "pppp", answers)
    assert scores == approx([math.log(2) / 2.5, math.log(2) / 2.5, 0.2, 9])


def test_effective_label_count_is_at_most_three_per_problem():
    def compute_weights(repeat_count, n_problems):
        x = [[1, -1] * repeat_count, [-1, 1] * repeat_count]
        labels_by_row = {i: i % 2 == 0 for i in range(2 * repeat_count)}
        problems = [i // 2 % n_problems for i in labels_by_row]
        return bayesian_regression.update_weights(
            [0.5, 0.5], x, [[1, 0], [0, 1]], labels_by_row, problems
        )

    # By hand, with k = 6.4: the prior's 0.1 each, plus and minus 0.5 n / (k + 2 n).
    transformed = 1.5 / 12.4
    assert compute_weights(5, 1) == approx(
        normalize_weights([0.1 + transformed, 0.1 - transformed], [[1, 0], [0, 1]])
    )
    assert compute_weights(50, 1) == approx(compute_weights(5, 1))
    assert compute_weights(50, 10)[1] < compute_weights(5, 1)[1] - 0.01


def test_sparse_correlations_equal_mean_products():
    rng = random.Random(0)
    x = [[rng.gauss(0, 1) * (rng.random() < 0.05) for _ in range(500)] for _ in "abcd"]
    expected = [[mean(map(math.prod, zip(a, b, strict=True))) for b in x] for a in x]
    assert compute_correlations(x) == [approx(row) for row in expected]


# ---- What the lesson teaches, and regression tests


def test_accuracy_rises_in_three_iterations_and_falls_later():
    real_data = flatten_dataset(real_table.read_dataset())
    initial_accuracy, accuracy_at_3, accuracy_at_50 = combined.evaluate_iterations(
        real_data, [0, 3, 50]
    )
    assert accuracy_at_3 > initial_accuracy + 0.02 and accuracy_at_50 < 0.25


def test_ranking_of_methods_depends_on_which_group_is_correct():
    data_a, data_b = combined.simulate_two_groups(1000)
    assert data_a.votes == data_b.votes
    default_result, weaver_scores = fit_table(data_a.votes).scores, weaver(data_a.votes)
    assert data_a.accuracy(default_result) < data_a.accuracy(weaver_scores) - 0.1
    assert data_b.accuracy(default_result) > data_b.accuracy(weaver_scores) + 0.1


def test_frequent_answers_do_not_override_a_perfect_verifier():
    data = toy(1000, n_candidates=8)
    fit = fit_table([[label] for label in data.labels], data.problems, data.answers)
    assert data.accuracy(fit.scores) == data.accuracy(data.labels)


@pytest.mark.sweep
def test_default_reaches_target_accuracy_on_demo_2():
    runs = [toy(seed, demo=2) for seed in range(1000, 1300, 10)]
    fits = [fit_table(data.votes, data.problems, data.answers) for data in runs]
    assert (
        mean(map(Data.accuracy, runs, (fit.scores for fit in fits), strict=True))
        >= 0.93
    )


@pytest.mark.parametrize("seed", mark_sweep_after(range(6), 2))
@pytest.mark.parametrize("has_problems", [False, True])
def test_scores_are_invariant_to_permutation_and_rescaling(has_problems, seed):
    rng = random.Random(seed)
    data = simulate_scores(seed, (1.5, 1, 1, 0.5, -1)).select_rows(range(480))
    rows = [
        [round(a), b > 0, c, None if d > 1 else d, e] for a, b, c, d, e in data.scores
    ]
    order, columns = rng.sample(range(480), 480), rng.sample(range(5), 5)
    transformed = [
        [None if rows[i][j] is None else 0.1 * rows[i][j] + 7 for j in columns]
        for i in order
    ]
    if has_problems:
        default_result = fit_table(rows, *data[2:4]).scores
        actual = fit_table(transformed, *data.select_rows(order)[2:4]).scores
    else:
        default_result = fit_table(rows, prior=0.4).scores
        actual = fit_table(transformed, prior=0.4).scores
    assert actual == approx([default_result[i] for i in order], abs=1e-6)


# ---- Partial labels


def mask_labels(data, rows):
    selected_indices = set(rows)
    return [y if i in selected_indices else None for i, y in enumerate(data.labels)]


def test_sample_labels_propagate_to_equal_answers():
    rows, problems, answers = [[1], [1], [0], [0]] * 2, "ppppqqqq", "aabbaabb"
    labels = [True, None, False, None, True, None, None, None]
    assert (
        fit_table(rows, problems, answers, labels, "sample").model.training_label_count
        == 4
    )


def test_fully_labelled_table_is_treated_as_a_sample():
    data = planted(make_symmetric_rates(0.8, 0.8, 0.2, 0.2, 0.2), n=300)
    fit = fit_table(data.votes, labels=data.labels)
    assert data.accuracy(fit.score(data.votes)) > 0.9


def test_neither_of_two_anticorrelated_verifiers_is_inverted():
    weights = fit_table(planted(make_symmetric_rates(0.9, 0.3)).votes).weights
    assert weights[0] == approx(weights[1], rel=0.01) and weights[0] > 0


@pytest.mark.parametrize("labels_are", [None, "corrections"])
@pytest.mark.parametrize("has_problems", [True, False])
def test_partial_labels_override_only_their_own_rows(has_problems, labels_are):
    data = planted(make_symmetric_rates(*[0.7] * 5), n=400)
    data = in_problems(data, 4) if has_problems else data
    labels = mask_labels(data, range(40))
    unlabelled_fit = fit_table(data.votes, data.problems)
    labelled_fit = fit_table(data.votes, data.problems, (), labels, labels_are)
    assert (
        labelled_fit.scores[40:] == unlabelled_fit.scores[40:]
        and labelled_fit[1:] == unlabelled_fit[1:]
    )
    assert [score > 0 for score in labelled_fit.scores[:40]] == labels[:40]
    sample = fit_table(data.votes, data.problems, (), labels, "sample")
    assert sample.weights != unlabelled_fit.weights


def test_regression_ignores_a_column_constant_on_labelled_rows():
    # Among the labelled rows the first column is high, and says nothing of the label.
    x = [[2, 2, 2, 2, -2, -2, -2, -2], [1, -1] * 4]
    labels_by_row = {0: True, 1: False, 2: True, 3: False}
    r = [[1, 0], [0, 1]]
    assert bayesian_regression.update_weights(
        [0, 1], x, r, labels_by_row, problems=()
    ) == approx([0, 1])


@pytest.mark.parametrize("prior", [0.2, 0.8])
def test_subsampling_covers_the_whole_score_range(prior, monkeypatch):
    monkeypatch.setattr(threshold, "EM_MAX_ROWS", 200)
    data = planted(make_symmetric_rates(*[0.9] * 5), prior=prior)
    assert data.accuracy(fit_table(data.votes).scores) > 0.97


# ---- Missing values


def test_sums_above_level_match_a_worked_example():
    # With these scalers x is atan(score), and both columns have s = 1.
    scalers = [Scaler(None, 0, 0.5, column_mean=0, present_std=1, std=1)] * 2
    columns = build_columns([[math.tan(1), math.tan(0.5)], [math.tan(0.2), None]])
    level = (2 * 1 - 1 * 0.5 + 2 * 0.2) / (2 + 1 + 2)
    sums = compute_sums_above_level(columns, scalers, [2, -1], [[0, 1]])
    assert sums == approx([1.5 - 3 * level, 0.4 - 2 * level])


def test_sums_above_level_equal_the_weighted_sums_of_a_complete_table():
    data = simulate_scores(0, (1.5, 1, 0.5))
    fit = fit_table(data.scores, data.problems)
    scalers, weights, *_ = fit.model
    columns, groups = build_columns(data.scores), positions(data.problems)
    sums = compute_sums_above_level(columns, scalers, weights, groups)
    assert sums == approx(fit.scores, abs=1e-8)


def test_sums_with_missing_scores_have_variance_1():
    data = simulate_scores(0, **PANELS["missing"])
    data = data.select_rows([i for i, row in enumerate(data.scores) if any(row)])
    assert statistics.pvariance(fit_table(data.scores, data.problems).scores) == approx(
        1
    )


def test_missing_score_does_not_win_a_hard_problem():
    data = simulate_scores(0)
    rows = [[-4, None, None, -4, -4], [-3] * 5, [-4] * 5]
    scores = fit_table(data.scores, data.problems).score(rows)
    assert scores.index(max(scores)) == 1


@pytest.mark.parametrize(
    ("value", "count", "other_value", "expected"),
    [
        (6, 30, 0, None),
        (6, 30, 3, None),
        (1, 9, 3, None),
        (1, 10, 3, 0),
        (0, 10, 3, 1),
        (-1, 1, 0, 1),
    ],
)
def test_constant_column_is_one_sided_only_if_it_can_be_a_vote(
    value, count, other_value, expected
):
    rows = [[value if i < count else None, other_value + i % 2] for i in range(60)]
    fit = fit_table(rows, [i // 4 for i in range(60)])
    assert fit.model.scalers[0].fill_value == expected
    assert (fit.weights[0] == 0) == (expected is None)


def measure_loss_with_missing_scores(
    candidate_count, verifier_count, density, level_std
):
    """Return the mean's selection accuracy minus the default's."""
    rng, rows = random.Random(0), []
    labels = [rng.random() < 0.4 for _ in range(2000)]
    levels = [rng.gauss(0, level_std) for _ in range(2000)]
    for i, label in enumerate(labels):
        score_mean = levels[i // candidate_count] + 1.5 * label
        scores = [rng.gauss(score_mean, 1) for _ in range(verifier_count)]
        rows.append([x if rng.random() < density else None for x in scores])
    data = in_problems(Data(rows, labels), candidate_count)
    baseline = data.accuracy(compute_mean_scores(transpose(rows)))
    return baseline - data.accuracy(fit_table(rows, data.problems).scores)


@pytest.mark.parametrize(
    "shape",
    [
        (2, 30, 0.1, 0),
        (8, 4, 0.9, 3),
        (2, 5, 0.7, 0),
        (4, 30, 0.1, 3),
    ],
    ids=["sparse pairs", "levels", "incomplete pairs", "sparse levels"],
)
def test_default_matches_the_mean_with_missing_scores(shape):
    assert measure_loss_with_missing_scores(*shape) < 0.015


def test_candidate_with_no_score_ranks_last():
    data = simulate_scores(0)
    rows = [[-3] * 5, [None] * 5, [-4] * 5]
    for answers in ((), ["a", "b", "c"], ["b", "b", "c"]):
        all_answers = [*answers, *data.answers] if answers else ()
        fit = fit_table([*rows, *data.scores], [-1] * 3 + [*data.problems], all_answers)
        for first, unscored, last in (fit.scores[:3], fit.score(rows, answers=answers)):
            assert first > last > unscored


def test_row_that_no_one_sided_verifier_rejects_ranks_first():
    data = in_problems(planted([(0.9, 0.4)] * 4), 4)
    rows = [[None if vote else 0 for vote in row] for row in data.votes]
    fit = fit_table(rows, data.problems)
    assert data.accuracy(fit.scores) > 0.85
    unflagged, flagged = fit.score([[None] * 4, [0, None, None, None]])
    assert unflagged > flagged


# ---- Uninformative columns


@pytest.mark.parametrize("flag_rate", mark_sweep_after([0.05, 0.02, 0.15], 0))
def test_random_flag_costs_little_on_the_real_model(flag_rate):
    data = flatten_dataset(real_table.read_dataset())
    expected = data.accuracy(fit_table(data.scores, data.problems, data.answers).scores)
    accuracies = []
    for seed in SEEDS:
        rng = random.Random(seed)
        rows = [[*row, rng.random() < flag_rate] for row in data.scores]
        fit = fit_table(rows, data.problems, data.answers)
        accuracies.append(data.accuracy(fit.scores))
    assert mean(accuracies) >= expected - 0.015


def test_filter_factors_match_a_worked_example():
    # Three verifiers correlate at 0.5, the fourth with none, and the fifth is constant.
    r = [[1, 0.5, 0.5, 0, 0], [0.5, 1, 0.5, 0, 0], [0.5, 0.5, 1, 0, 0]]
    r += [[0, 0, 0, 1, 0], [0] * 5]
    # The median agreement is 0.5, which is three standard errors at 36 rows.
    weights, densities = [1, 1, 1, 1, 0], [1] * 5
    factors = combined.compute_filter_factors(weights, r, 37, densities)
    assert factors[:4] == [1, 1, 1, 0]
    assert combined.compute_filter_factors(weights, r, 35, densities) == [1] * 5
