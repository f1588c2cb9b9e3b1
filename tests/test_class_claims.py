"""The class's claims: each comparison over seeds, and each cause by removing it.

test_findings.py has the original lecture's seven findings.
"""

import random
import re
from collections import defaultdict
from functools import cache

import pytest
from helpers import CHECKER_NAMES, ROOT, build_cached_candidates
from pytest import approx

import verifier_tools as tools
import weaver_demo as wd
from lecture03 import em_step_by_step, gap, real_model, what_if
from lecture03.common import panels, pruning, real_table
from lecture03.common.baselines import weaver
from lecture03.common.diagnosis import is_label_switched, select_candidates
from lecture03.common.interventions import select_verifiers, shuffle_by_class
from lecture03.common.seed_comparison import RATE_ERROR, compute_metrics
from lecture03.common.seeds import list_seeds
from lecture03.common.what_if_options import parse_options
from verifier_tools import ToyLLM, compute_paired_difference, flatten, mean
from weaver_demo import MAJORITY, SUPERVISED, UNWEIGHTED, WEAVER

pytestmark = pytest.mark.sweep

SEEDS = list_seeds(1000, 30)  # not the seeds that the class sees
FEWER_SEEDS = SEEDS[:10]  # for the slower experiments
WEAK = "--generator 100M"
SHUFFLE = "--shuffle V1 --shuffle V2 --shuffle V3"
CONTROL = "--shuffle V4 --shuffle V5"
NOTES = (ROOT / "lecture03" / "README.md").read_text("utf-8")


@cache
def run_what_if(command_line="", demo=1, seeds=SEEDS):
    """Return the Results of the what-if `command_line` on each of `seeds`."""
    runs = []
    for seed in seeds:
        options = parse_options([*command_line.split(), f"--seed={seed}"])
        dataset = build_cached_candidates(seed, *options.get_sampling_arguments())
        runs.append(what_if.evaluate_demo(dataset, demo, options))
    return runs


def measure(runs, name=WEAVER):
    return [compute_metrics(results)[name] for results in runs]


def is_above(first, second):
    """Return whether `first` exceeds `second` by more than the paired margin."""
    difference, margin = compute_paired_difference(first, second)
    return difference > margin


def is_close(first, second, tolerance):
    """Return whether the paired difference, with its margin, is within `tolerance`."""
    difference, margin = compute_paired_difference(first, second)
    return abs(difference) + margin < tolerance


def compute_overestimate(runs, j):
    return mean(
        wd.compute_youden_j(r.em_fit)[j] - wd.compute_youden_j(r.true_fit)[j]
        for r in runs
    )


def measure_correlations(datasets, j, k):
    errors = [wd.measure_joint_errors(dataset, j, k) for dataset in datasets]
    return list(map(pruning.compute_error_correlation, errors))


def get_test_sets(runs):
    return [results.test_set for results in runs]


def replace_votes(dataset, rows):
    remaining_rows = iter(rows)
    return [[c._replace(votes=next(remaining_rows)) for c in each] for each in dataset]


def permute_rows(dataset):
    """Permute whole rows within each class, which keeps the verifiers' correlations."""
    candidates = flatten(dataset)
    votes, labels = wd.get_votes(candidates), wd.get_labels(candidates)
    return shuffle_by_class(votes, labels, random.Random(0))


def shuffle_within_groups(groups, j):
    """Permute the votes of verifier `j` within each of `groups`, and each class."""
    rng, rows = random.Random(0), []
    for group in groups:
        votes = shuffle_by_class([c.votes[j] for c in group], wd.get_labels(group), rng)
        for candidate, vote in zip(group, votes, strict=True):
            rows.append((*candidate.votes[:j], vote, *candidate.votes[j + 1 :]))
    return replace_votes(groups, rows)


@pytest.fixture
def change_toy_world(monkeypatch):
    """Set constants of verifier_tools, with none of its results left in a cache."""

    def clear_caches():
        tools.compute_step_probabilities.cache_clear()
        tools.compute_step_cdfs.cache_clear()
        panels.toy.cache_clear()

    def change_toy_world(**values):
        for name, value in values.items():
            monkeypatch.setattr(tools, name, value)
        clear_caches()

    yield change_toy_world
    clear_caches()


# ---- 1. The gap


def measure_best_of_n(n, seeds=FEWER_SEEDS):
    runs = [gap.evaluate_best_of_n(n, seed) for seed in seeds]
    return {name: [run[name] for run in runs] for name in runs[0]}


def test_majority_vote_approaches_a_lower_ceiling_than_coverage():
    at_8, at_32, at_64 = map(measure_best_of_n, (8, 32, 64))
    assert is_above(at_64["coverage"], at_8["coverage"])
    assert is_above(at_64["majority"], at_8["majority"])
    assert is_close(at_64["majority"], at_32["majority"], 0.04)
    assert mean(at_64["majority"]) < 0.9 < 0.99 < mean(at_64["coverage"])


def test_greedy_beats_majority_vote_and_is_level_with_the_best_verifier():
    runs = [gap.compare_with_greedy(seed) for seed in FEWER_SEEDS]
    greedy, at_16 = [run["all"][0] for run in runs], measure_best_of_n(16)
    assert is_above(greedy, at_16["majority"]) and is_above(at_16["Weaver 7"], greedy)
    assert is_close(greedy, at_16["PRM 30B"], 0.06)
    greedy, coverage, majority, weaver_7 = zip(
        *(run["systematic error"] for run in runs), strict=True
    )
    assert max(greedy) == 0
    assert is_above(weaver_7, majority) and is_above(coverage, weaver_7)


def test_weaver_gains_on_the_best_checker_only_with_the_judges():
    at_16 = measure_best_of_n(16)
    assert is_close(at_16["Weaver 3"], at_16["PRM 30B"], 0.05)
    assert is_above(at_16["Weaver 7"], at_16["Weaver 3"])


def test_noise_causes_the_prms_to_get_worse_with_n(change_toy_world):
    at_8, at_64 = map(measure_best_of_n, (8, 64))
    assert all(is_above(at_8[name], at_64[name]) for name in ("PRM 10B", "PRM 30B"))
    change_toy_world(PRM_NOISE_STD=0)
    at_8, at_64 = map(measure_best_of_n, (8, 64))
    assert all(mean(at_64[name]) >= mean(at_8[name]) for name in ("PRM 10B", "PRM 30B"))


def test_systematic_errors_cause_the_ceiling(change_toy_world):
    names = ["majority", "ORM 10B", "PRM 10B"]
    assert all(mean(measure_best_of_n(64, SEEDS[:5])[name]) < 0.87 for name in names)
    change_toy_world(SHARED_STD=0, MODEL_STD=0)
    assert all(mean(measure_best_of_n(64, SEEDS[:5])[name]) > 0.98 for name in names)


# ---- 3. EM


@pytest.mark.parametrize("seed", FEWER_SEEDS)
def test_start_and_stronger_group_decide_label_switching(seed):
    true_fit = em_step_by_step.TRUE_FIT
    rates = list(zip(true_fit.tpr, true_fit.fpr, strict=True))
    data = panels.planted(rates, 20_000, true_fit.pi, seed)
    fit = wd.em_weak_supervision(data.votes)
    switched_fit = wd.em_weak_supervision(
        data.votes, start=em_step_by_step.SWITCHED_START
    )
    assert fit.tpr == approx(true_fit.tpr, abs=0.04)
    assert switched_fit.tpr == approx(fit.fpr, abs=1e-3)

    data = panels.planted([(0.6, 0.4)] * 3 + [(0.1, 0.9)] * 2, seed=seed)
    assert data.accuracy(weaver(data.votes)) < 0.15


def test_more_items_prevent_overfitting():
    true_fit = em_step_by_step.WEAK_FIT
    rates = list(zip(true_fit.tpr, true_fit.fpr, strict=True))

    def measure_rate_errors(item_count):
        tables = [
            panels.planted(rates, item_count, true_fit.pi, s) for s in FEWER_SEEDS
        ]
        fits = [wd.em_weak_supervision(data.votes, 1000) for data in tables]
        return [wd.compute_rate_error(fit, true_fit) for fit in fits]

    errors = measure_rate_errors(100_000)
    assert is_above(measure_rate_errors(2000), errors) and max(errors) < 0.02


# ---- 5. The demos


def test_weaver_beats_counting_and_every_raw_score_but_not_labels():
    runs = run_what_if()
    assert is_above(measure(runs), measure(runs, UNWEIGHTED))
    assert is_above(measure(runs, SUPERVISED), measure(runs))
    outcomes = [wd.evaluate_raw_scores(r.test_set, CHECKER_NAMES) for r in runs]
    for name in CHECKER_NAMES:
        assert is_above(measure(runs), [mean(each[name]) for each in outcomes])
    for name in CHECKER_NAMES[1:]:  # binarizing loses information
        vote_accuracies = [results.compute_accuracy(name) for results in runs]
        assert is_above([mean(each[name]) for each in outcomes], vote_accuracies)


def test_judges_alone_beat_the_full_panel_only_on_a_lucky_seed():
    judges_alone = "--drop V1 --drop V2 --drop V3"
    lucky_runs = [run_what_if(line, seeds=(wd.SEED,)) for line in (judges_alone, "")]
    assert measure(lucky_runs[0]) > measure(lucky_runs[1])
    assert is_above(measure(run_what_if()), measure(run_what_if(judges_alone)))


def test_contrarians_harm_counting_and_help_weaver():
    runs = run_what_if()
    for changed_runs in run_what_if(demo=2), run_what_if("--judge 0.1,0.9"):
        assert is_above(measure(runs, UNWEIGHTED), measure(changed_runs, UNWEIGHTED))
        assert is_above(measure(changed_runs), measure(runs))


def test_four_strong_contrarians_cause_label_switching():
    assert all(map(is_label_switched, run_what_if(" --judge 0.1,0.9" * 4)))
    assert not any(map(is_label_switched, run_what_if(" --judge 0.9,0.1" * 4)))


def test_correlated_errors_cause_the_rate_error_and_the_distance_from_labels():
    runs = run_what_if()
    shuffled_runs = run_what_if(SHUFFLE)
    assert all(compute_overestimate(runs, j) > 0.04 for j in (0, 1, 2))
    assert all(compute_overestimate(runs, j) < -0.04 for j in (3, 4))
    assert all(abs(compute_overestimate(shuffled_runs, j)) < 0.01 for j in range(7))
    assert is_close(measure(shuffled_runs), measure(shuffled_runs, SUPERVISED), 0.005)
    assert is_above(measure(shuffled_runs), measure(runs))
    for name in WEAVER, RATE_ERROR:
        assert is_close(measure(run_what_if(CONTROL), name), measure(runs, name), 0.005)


def test_permuting_whole_rows_gains_nothing():
    real_results = real_model.evaluate_panel(real_table.VERIFIER_NAMES)
    for results in [*run_what_if(), *run_what_if(WEAK), real_results]:
        rows = permute_rows(results.test_set)
        assert rows != results.em_votes
        permuted = wd.evaluate_methods(results.test_set * 2, results.names, rows)
        assert wd.compute_rate_error(permuted.em_fit, results.em_fit) < 1e-9
        assert permuted.outcomes[WEAVER] == results.outcomes[WEAVER]


def test_independent_errors_are_not_enough_without_labels():
    def run_judges(*rates):
        options = [f"--drop=V{k}" for k in range(1, 8)] + [
            f"--judge={x}" for x in rates
        ]
        return run_what_if(" ".join(options), seeds=list_seeds(wd.SEED, 30))

    good, uninformative, contrarian = "0.8,0.2", "0.5,0.5", "0.2,0.8"
    runs = run_judges(good, uninformative, contrarian)  # the panel on the board
    assert mean(measure(runs)) < 0.6 and mean(measure(runs, SUPERVISED)) > 0.88
    runs = run_judges(good, contrarian, contrarian)  # below chance overall
    assert all(map(is_label_switched, runs))
    runs = run_judges(good, good, uninformative)  # only two are informative
    assert mean(measure(runs, RATE_ERROR)) > 0.05
    runs = run_judges(good, good, contrarian)
    assert mean(measure(runs, RATE_ERROR)) < 0.02
    assert is_close(measure(runs), measure(runs, SUPERVISED), 0.01)


def test_correlated_errors_cause_the_overconfidence():
    def measure_overconfidence(results):
        candidates = flatten(results.test_set)
        log_odds = wd.compute_log_odds(results.em_votes, results.em_fit)
        pairs = zip(map(tools.sigmoid, log_odds), candidates, strict=True)
        return mean(p - candidate.correct for p, candidate in pairs if 0.9 < p < 0.99)

    for line in "", CONTROL:
        assert mean(map(measure_overconfidence, run_what_if(line))) > 0.08
    for line in "--drop V1 --drop V2", "--shuffle V1 --shuffle V2":
        assert abs(mean(map(measure_overconfidence, run_what_if(line)))) < 0.01


def test_copy_harms_only_if_the_errors_cluster_within_problems():
    runs = run_what_if()
    assert is_above(measure(runs), measure(run_what_if("--copy V1")))
    assert not is_above(measure(runs), measure(run_what_if("--copy V4")))
    assert all(compute_overestimate(run_what_if("--copy V1"), j) > 0.4 for j in (0, 7))

    def measure_copy_loss(test_set):
        accuracies = []
        for indices in range(7), [*range(7), 0]:
            dataset = select_verifiers(test_set, indices)
            fit = wd.em_weak_supervision(wd.get_votes(flatten(dataset)))
            accuracies.append(mean(wd.get_labels(select_candidates(dataset, fit))))
        return accuracies[0] - accuracies[1]

    # Permuting whole rows removes only the clustering. The control also moves the votes
    # of V1, but within each problem.
    test_sets = get_test_sets(runs)
    unclustered_sets = [replace_votes(each, permute_rows(each)) for each in test_sets]
    control_sets = [shuffle_within_groups(each, 0) for each in test_sets]
    assert abs(mean(map(measure_copy_loss, unclustered_sets))) < 0.005
    assert mean(map(measure_copy_loss, control_sets)) > 0.05


def test_one_model_causes_the_extra_correlation_of_v1_and_v2(change_toy_world):
    test_sets = get_test_sets(run_what_if())
    correlations = measure_correlations(test_sets, 0, 1)
    assert is_above(correlations, measure_correlations(test_sets, 0, 2))

    orm_score = tools.orm_score

    def score_by_another_model(checker, *arguments):
        return orm_score(ToyLLM(1.001 * checker.size), *arguments)

    change_toy_world(orm_score=score_by_another_model)
    datasets = map(wd.build_candidates, FEWER_SEEDS)
    assert mean(measure_correlations(datasets, 0, 1)) < 0.6 * mean(correlations)


def test_shared_logits_cause_most_of_the_correlation_of_v1_and_v3(change_toy_world):
    correlation = mean(measure_correlations(get_test_sets(run_what_if()), 0, 2))
    total_std = (tools.SHARED_STD**2 + tools.MODEL_STD**2) ** 0.5
    change_toy_world(SHARED_STD=0, MODEL_STD=total_std)
    datasets = map(wd.build_candidates, FEWER_SEEDS)
    assert 0 < mean(measure_correlations(datasets, 0, 2)) < 0.5 * correlation


# ---- A weak generator


def test_correlated_prms_cause_the_failure_with_a_weak_generator():
    runs = run_what_if(WEAK)
    assert not is_above(measure(runs), measure(runs, UNWEIGHTED))
    assert mean(measure(runs, SUPERVISED)) > mean(measure(runs)) + 0.1
    correlations = [
        mean(measure_correlations(get_test_sets(run_what_if(line)), 0, 2))
        for line in ("", WEAK)
    ]
    assert correlations == approx([0.24, 0.43], abs=0.02)

    for remedy in "--shuffle V1 --shuffle V3", "--drop V1 --drop V3":
        new_runs = run_what_if(f"{WEAK} {remedy}")
        assert mean(measure(new_runs, RATE_ERROR)) < 0.03
        assert is_close(measure(new_runs), measure(new_runs, SUPERVISED), 0.015)
    assert is_close(measure(run_what_if(f"{WEAK} {CONTROL}")), measure(runs), 0.01)
    quantile_runs = run_what_if(f"{WEAK} --quantile 0.86")
    assert mean(measure(quantile_runs)) > mean(measure(runs)) + 0.1
    assert is_close(measure(quantile_runs), measure(new_runs), 0.05)


def test_true_prior_does_not_repair_the_weak_generator():
    runs, accuracies = run_what_if(WEAK), []
    for results in runs:
        votes, pi = wd.get_votes(flatten(results.test_set)), results.true_fit.pi
        fit = wd.em_weak_supervision(votes, 0)
        for _ in range(100):
            fit = wd.em_weak_supervision(votes, 1, start=fit._replace(pi=pi))
        selections = select_candidates(results.test_set, fit)
        assert selections == select_candidates(results.test_set, fit._replace(pi=0.9))
        accuracies.append(mean(wd.get_labels(selections)))
    assert mean(r.em_fit.pi for r in runs) > 2 * mean(r.true_fit.pi for r in runs)
    assert mean(accuracies) - mean(measure(runs)) == approx(0.01, abs=0.005)


def test_step_error_count_explains_the_agreement_of_the_prms(monkeypatch):
    error_counts, generate = [], ToyLLM.generate

    def generate_and_record(*arguments):
        solution = generate(*arguments)
        error_counts.append(str(solution).count("error"))
        return solution

    monkeypatch.setattr(ToyLLM, "generate", generate_and_record)
    datasets = [wd.build_candidates(s, generator=ToyLLM(1e8)) for s in FEWER_SEEDS]
    groups = defaultdict(list)
    for candidate, count in zip(flatten(flatten(datasets)), error_counts, strict=True):
        if not candidate.correct:
            groups[count].append(candidate)
    rates = [mean(c.votes[j] for c in groups[k]) for k in (1, 3) for j in (0, 2)]
    assert rates == approx([0.73, 0.93, 0.27, 0.11], abs=0.01)
    for rate in rates:
        assert f"{rate:.0%}" in NOTES

    # Keep only what the number of step errors causes, and most of the excess remains.
    def compute_excess(groups):
        return wd.measure_joint_errors(groups, 0, 2).compute_ratio() - 1

    shuffled_groups = shuffle_within_groups(groups.values(), 0)
    assert compute_excess(shuffled_groups) > 0.7 * compute_excess(list(groups.values()))


# ---- 6. The real model. It has one table, so its problems are the trials.


def evaluate_both_halves(names):
    """Return the outcomes on all 240 problems, with each half as the test set once."""
    dataset = real_table.read_dataset(names)
    first, second = (wd.evaluate_methods(d, names) for d in (dataset, dataset[::-1]))
    return {
        name: first.outcomes[name] + second.outcomes[name] for name in first.outcomes
    }


def shuffle_real_model(names, shuffled_names, seeds=SEEDS):
    return [real_model.evaluate_panel(names, shuffled_names, seed) for seed in seeds]


def test_full_real_panel_is_no_better_than_counting():
    outcomes = evaluate_both_halves(real_table.VERIFIER_NAMES)
    assert is_above(outcomes[WEAVER], outcomes[MAJORITY])
    assert mean(outcomes[WEAVER]) <= mean(outcomes[UNWEIGHTED])
    assert is_above(outcomes["backward"], outcomes[WEAVER])
    assert is_above(outcomes[SUPERVISED], outcomes[WEAVER])


def test_correlated_errors_cause_the_failure_on_the_real_model():
    runs = shuffle_real_model(real_table.VERIFIER_NAMES, ["prm_words", "orm"])
    assert mean(measure(runs, RATE_ERROR)) < 0.025
    assert min(measure(runs)) >= mean(measure(runs, SUPERVISED))
    control_runs = shuffle_real_model(
        real_table.VERIFIER_NAMES, ["backward", "last_digit"]
    )
    assert mean(measure(control_runs, RATE_ERROR)) > 0.09
    assert max(measure(control_runs)) < mean(measure(control_runs, UNWEIGHTED))


@pytest.mark.parametrize("retained_name", ["prm_own", "prm_words", "orm"])
def test_pruned_panel_beats_counting_but_not_clearly_its_best_verifier(retained_name):
    outcomes = evaluate_both_halves(pruning.build_pruned_panels()[retained_name])
    assert is_above(outcomes[WEAVER], outcomes[UNWEIGHTED])
    assert is_close(outcomes[WEAVER], outcomes[SUPERVISED], 0.015)
    assert not is_above(outcomes[WEAVER][120:], outcomes["backward"][120:])


@pytest.mark.parametrize("retained_name", ["prm_own", "prm_words", "orm"])
def test_prm_small_causes_the_failure_without_backward(retained_name):
    names = [name for name in real_table.VERIFIER_NAMES if name != "backward"]
    names = pruning.build_pruned_panels(names)[retained_name]
    outcomes = evaluate_both_halves(names)
    assert not is_above(outcomes[WEAVER], outcomes[UNWEIGHTED])
    [results, *_] = shuffle_real_model(names, [])
    for name in retained_name, "prm_small":
        assert compute_overestimate([results], names.index(name)) > 0.05
    runs = shuffle_real_model(names, ["prm_small"])
    assert mean(measure(runs, RATE_ERROR)) < 0.03
    assert is_close(measure(runs), measure(runs, SUPERVISED), 0.005)
    control_runs = shuffle_real_model(names, ["last_digit"])
    assert mean(measure(control_runs, RATE_ERROR)) > 0.07
    assert mean(measure(control_runs)) <= results.compute_accuracy(WEAVER) + 0.005


# ---- The notes


def test_notes_table_of_shuffles_matches_the_runs():
    seeds = list_seeds(wd.SEED, 30)
    lines = ["", SHUFFLE, CONTROL]
    lines += [WEAK, f"{WEAK} --shuffle V1 --shuffle V3", f"{WEAK} {CONTROL}"]
    all_runs = [run_what_if(line, seeds=seeds) for line in lines]
    for shuffled_names in [], ["prm_words", "orm"], ["backward", "last_digit"]:
        all_runs.append(
            shuffle_real_model(real_table.VERIFIER_NAMES, shuffled_names, seeds)
        )
    expected = []
    for runs in all_runs:
        names = RATE_ERROR, WEAVER, SUPERVISED
        expected += [f"{mean(measure(runs, name)):.3f}" for name in names]
    table = re.search(r"^\| Panel \| Shuffled.*?\n\n", NOTES, re.M | re.S)[0]
    assert re.findall(r"\d\.\d{3}", table) == expected

    for remedy in "--drop V1 --drop V3", "--quantile 0.86":
        assert (
            f"{mean(measure(run_what_if(f'{WEAK} {remedy}', seeds=seeds))):.3f}"
            in NOTES
        )


def test_notes_experiment_prints_what_the_notes_say(capsys):
    code, prose = re.search(r"```python\n(.*?)```\n\n(.*?)\n\n", NOTES, re.S).groups()
    exec(code, {})
    assert f"`{capsys.readouterr().out.strip()}`" in prose
    assert len(code.splitlines()) <= 18
