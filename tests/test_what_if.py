"""The demo's options, --show, and the two diagnoses."""

import re

import pytest
from helpers import (
    CHECKER_NAMES,
    build_cached_candidates,
    capture_error,
    mark_sweep_after,
)
from pytest import approx

import verifier_tools as tools
import weaver_demo as wd
from lecture03 import what_if
from lecture03.common.diagnosis import measure_dominance
from lecture03.common.interventions import (
    SHUFFLE_NOTE,
    select_verifiers,
    shuffle_test_votes,
)
from lecture03.common.pager import split_pages
from lecture03.common.tables import transpose

NAMES = [*CHECKER_NAMES, *wd.JUDGES]


@pytest.fixture(autouse=True)
def reuse_candidates(monkeypatch):
    monkeypatch.setattr(wd, "build_candidates", build_cached_candidates)


def build_toy_dataset():
    dataset = wd.build_candidates(1000, 240, 16, wd.GENERATOR, 0.5)
    return wd.add_judges(dataset, wd.JUDGES, 1002)


def capture_output(capsys, options):
    """Return the output, and each list of observations as one line."""
    what_if.main(options.split())
    out = capsys.readouterr().out
    blocks = re.findall(r"(?:Observations|Diagnosis)\n(.*?)(?:\n\n|\Z)", out, re.S)
    return out, [" ".join(block.split()) for block in blocks]


@pytest.mark.sweep
def test_default_options_print_the_plain_lecture(capsys):
    wd.main()
    assert capsys.readouterr().out == capture_output(capsys, "--seed 80")[0]


@pytest.mark.parametrize("seed", mark_sweep_after(range(12), 1))
def test_observations_agree_with_the_tables(seed, capsys):
    problems = [20, 60, 240][seed % 3]
    out, (first, second, _) = capture_output(
        capsys, f"--seed {seed} --problems {problems}"
    )
    demos = out.split("Demo 2")
    a, b = (
        {k: float(x) for k, x in re.findall(r"^(\S.*?) +(\d\.\d{3})  [#.]+$", t, re.M)}
        for t in demos
    )
    rows = re.findall(r"^V\d .*?" + r" +(\d\.\d\d)" * 4 + "$", demos[0], re.M)
    rates = [list(map(float, row)) for row in rows]

    def parse_numbers(pattern, text):
        return list(map(float, re.findall(r"-?\d\.\d+", re.search(pattern, text)[0])))

    errors = [abs(row[k] - row[k + 2]) for row in rates[3:] for k in (0, 1)]
    assert parse_numbers("V4, V5, V6, V7 alone.*? - For", first) == approx(
        [sum(errors) / 8], abs=0.01
    )
    youden_j = [sum(row[k] - row[k + 1] for row in rates[:3]) / 3 for k in (0, 2)]
    assert parse_numbers("V1, V2, V3 the mean .*? - The", first) == approx(
        youden_j, abs=0.015
    )
    low, _, high = sorted(a[method] for method in wd.ENSEMBLES)
    best_accuracy = max(a[f"V{k} alone"] for k in range(1, 8))
    expected = [low, high, best_accuracy, a[wd.WEAVER] - best_accuracy]
    assert parse_numbers("ensembles .*? \\+-", first) == approx(expected, abs=0.002)
    expected = [x[m] for m in wd.ENSEMBLES for x in (a, b)]
    expected.append(b[wd.WEAVER] - b[wd.UNWEIGHTED])
    assert parse_numbers("The unweighted .*? \\+-", second) == approx(
        expected, abs=0.002
    )
    gap = b[wd.COVERAGE] - b[wd.WEAVER]
    assert parse_numbers(r"Weaver is \S+ below", second) == approx([gap], abs=0.002)
    margin = {20: 0.26, 60: 0.17, 240: 0.09}[problems]
    assert f"error is up to {margin}" in " ".join(out.split())


def test_label_switching_is_diagnosed_only_if_present(capsys):
    _, [_, diagnosis] = capture_output(capsys, "--demo 1" + " --judge 0.1,0.9" * 4)
    assert "scores 0.025, and the same fit swapped back would score 0.983" in diagnosis
    assert "Diagnosis" not in capture_output(capsys, "--judge 0.1,0.9")[0]


@pytest.mark.parametrize(
    ("copies", "accuracy", "followed_text", "lost_count"),
    mark_sweep_after(
        [
            ("V1", 0.775, "it on 120", 12),
            ("V4", 0.908, "it on 120", 0),
            ("V7 V7", 0.858, "it, inverted, on 120", 1),
            ("V6", 0.875, "it on 85", 0),
        ],
        1,
    ),
)
def test_dominance_of_a_copy_is_diagnosed(
    copies, accuracy, followed_text, lost_count, capsys
):
    options = "".join(f" --copy {name}" for name in copies.split())
    _, [_, diagnosis] = capture_output(capsys, "--demo 1" + options)
    assert f"from 0.875 to {accuracy}" in diagnosis
    assert f"follows {followed_text} of 120" in diagnosis
    assert f"candidate on {lost_count} problems" in diagnosis


def test_lost_count_includes_only_previously_correct_selections():
    def build_problem(*cases):
        return [wd.Candidate(0, correct, (), (vote,)) for correct, vote in cases]

    excluded_candidates = build_problem((True, 0), (False, 1))
    test_set = [
        excluded_candidates,
        excluded_candidates,
        build_problem((True, 1), (False, 1)),
        build_problem((True, 0)),
    ]
    previous_selections = [
        excluded_candidates[0],
        excluded_candidates[1],
        test_set[2][0],
        test_set[3][0],
    ]
    fit = wd.Fit(0.5, [0.9], [0.1])
    results = wd.Results(["V1"], fit, fit, [0], {}, test_set, [])
    assert measure_dominance(results, 0, previous_selections) == (1, 4, 1)


def test_duplicate_verifier_number_needs_the_full_name(capsys, monkeypatch):
    monkeypatch.setitem(wd.JUDGES, "V8 mine", (0.9, 0.2))
    assert "V8 mine, V8 judge E" in capture_error(what_if.main, capsys, "--drop=V8")
    what_if.main(["--problems=20", "--drop=V8 mine"])
    assert "V8 mine" not in capsys.readouterr().out


@pytest.mark.sweep
def test_added_verifiers_change_no_other_vote(capsys):
    def parse_true_rates(options):
        out, _ = capture_output(capsys, f"--demo 2 {options}")
        return dict(re.findall(r"^(V\d+) .*?  +(\d\.\d\d  +\d\.\d\d) ", out, re.M))

    default_rates = parse_true_rates("")
    extended_rates = parse_true_rates(
        "--judge 0.9,0.1 --judge 0,1 --copy V4 --copy V8 --copy V10"
    )
    assert default_rates.items() < extended_rates.items() and len(extended_rates) == 14
    assert list(map(float, extended_rates["V10"].split())) == approx(
        [0.9, 0.1], abs=0.03
    )
    assert extended_rates["V11"].split() == ["0.00", "1.00"]
    assert [extended_rates[f"V{k}"] for k in (12, 13, 14)] == [
        extended_rates[f"V{k}"] for k in (4, 8, 10)
    ]


def test_drop_removes_verifiers_and_changes_no_other_vote(capsys):
    out, observations = capture_output(capsys, "--seed 1000 --drop V1 --drop v5")
    columns = [1, 2, 3, 5, 6]
    expected_results = wd.evaluate_methods(
        select_verifiers(build_toy_dataset(), columns), list("abcde")
    )
    assert "V1" not in out and "V5" not in out and "Demo 1: 5 weak" in out
    assert re.search(
        rf"Weaver \(EM\) +{expected_results.compute_accuracy(wd.WEAVER):.3f}", out
    )
    assert "V2 and V3 make the same error" in observations[2]


@pytest.mark.parametrize("k", mark_sweep_after([1, 7, 120], 1))
def test_show_prints_the_evaluated_selection(k, capsys):
    results = wd.evaluate_methods(build_toy_dataset(), NAMES)
    out, _ = capture_output(capsys, f"--seed 1000 --show {k}")
    lines = out.splitlines()
    assert len(lines) <= 23 and max(map(len, lines)) <= 80
    accept_weights, reject_weights = (
        list(map(float, line.split()[1:])) for line in lines[2:4]
    )
    prior = float(re.search(r"prior log-odds \((\S+)\)", out)[1])
    correct_answer = int(re.search(r"answer \(\*\): (\S+)\.", out)[1])
    for line, candidate in zip(lines[4:20], results.test_set[k - 1], strict=True):
        _, answer, *votes, count, total = line.split()
        assert answer == "*" * candidate.correct + str(candidate.answer)
        assert candidate.correct == (candidate.answer == correct_answer)
        assert tuple(map(int, votes)) == candidate.votes
        assert int(count) == sum(candidate.votes)
        weights = [
            accept_weights[j] if vote else reject_weights[j]
            for j, vote in enumerate(candidate.votes)
        ]
        assert float(total) == approx(prior + sum(weights), abs=0.04)
    for title, method in [("Counting", wd.UNWEIGHTED), ("Weaver", wd.WEAVER)]:
        outcome = re.search(rf"{title} selects .*: (\w+)", out)[1]
        assert (outcome == "correct") == results.outcomes[method][k - 1]


@pytest.mark.parametrize(
    "args",
    [
        "--demo 4",
        "--seed x",
        "--problems 1",
        "--candidates 0",
        "--problems 2 --candidates 1",
        "--problems 10000000",
        "--judge 0.9",
        "--judge 90,10",
        "--judge nan,0.1",
        "--copy V10",
        "--drop V10",
        "--drop V1 --drop V2 --drop V3 --drop V4 --drop V5 --copy V6",
        "--demo 1 --copy V8",
        "--demo 1 --drop V9",
        "--show 0",
        "--generator -1",
        "--generator nan",
        "--generator inf",
        "--generator 10X",
        "--generator B",
        "--seeds 1",
        "--seeds 2 --show 1",
        "--shuffle V10",
        "--demo 1 --shuffle V8",
        "--quantile 0",
        "--quantile 86",
        "--failures --show 1",
        "--show 121",
    ],
)
def test_invalid_option_prints_a_one_line_error(args, capsys):
    assert args.split()[0] in capture_error(what_if.main, capsys, *args.split())


@pytest.mark.parametrize(
    ("problem_count", "candidate_count"), mark_sweep_after([(2, 16), (3, 2), (8, 1)], 1)
)
def test_tiny_runs_give_a_result_or_an_error(problem_count, candidate_count, capsys):
    for seed in range(10):
        try:
            sizes = f"--problems {problem_count} --candidates {candidate_count}"
            what_if.main(f"--seed {seed} {sizes}".split())
        except SystemExit:
            assert "raise --problems" in capsys.readouterr().err
        else:
            assert capsys.readouterr().out.count("Observations") == 3


def test_checker_names_give_the_generator_size(capsys):
    out, _ = capture_output(capsys, "--generator 1e8 --problems 40 --copy V2")
    assert "V1 PRM 100M self-check" in out and "10B" not in out


@pytest.mark.parametrize("options", mark_sweep_after(["", "--demo 2 --copy V1"], 1))
def test_failures_lists_the_problems_that_show_calls_incorrect(options, capsys):
    options += " --problems 40 --candidates 8 --generator 1e8"
    out, _ = capture_output(capsys, f"{options} --failures")
    covered_text, uncovered_text = out.split("With a")[1].split("With no")
    expected = {True: [], False: []}
    for number in range(1, 21):
        table, _ = capture_output(capsys, f"{options} --show {number}")
        if re.search("Weaver selects.*incorrect", table):
            expected[bool(re.search(r"^ ?\d+ +\*", table, re.M))].append(str(number))
    assert re.findall(r"\d+", covered_text) == expected[True] != []
    assert re.findall(r"\d+", uncovered_text) == expected[False] != []


@pytest.mark.parametrize(("size", "number"), [("100M", "1e8"), ("2.5b", "2.5e9")])
def test_generator_size_can_be_written_as_printed(size, number, capsys):
    options = "--demo 1 --problems 10 --generator"
    out, _ = capture_output(capsys, f"{options} {size}")
    assert out == capture_output(capsys, f"{options} {number}")[0]
    assert f"V1 PRM {size.upper()} self-check" in out


@pytest.mark.parametrize(
    ("options", "explanation_count"),
    [
        ("--seed 1 --candidates 8", 7),
        ("--drop V1 --drop V2", 0),
        ("--drop V8 --drop V9", 0),
        ("--copy V4", 0),
        ("--judge 0.6,0.4", 0),
        ("--shuffle V1", 0),
        ("--generator 100M", 0),
        ("--quantile 0.7", 0),
    ],
)
def test_only_the_lecture_panel_is_explained(
    options, explanation_count, capsys, monkeypatch
):
    explanations = []
    monkeypatch.setattr(wd, "print_explanation", explanations.append)
    out, _ = capture_output(capsys, f"--problems 20 {options}")
    assert len(explanations) == explanation_count and out.count("Observations") == 3
    assert "self-checks" not in out and "none added" not in out


def test_undefined_ratio_and_margin_are_not_printed_as_numbers(capsys):
    out, _ = capture_output(capsys, "--problems 2 --judge 0.9,0")
    assert "V1 and V10 have no ratio" in out
    assert "(no margin)" in out and not re.search(r"\b(inf|nan)\b", out)


def test_copies_are_found_by_their_votes(capsys):
    _, [_, diagnosis] = capture_output(capsys, "--demo 1 --problems 20 --generator 30B")
    assert diagnosis.startswith("- V3 has the same votes as V1.")
    options = "--demo 1 --problems 20 --copy V1 --shuffle V10"
    assert "Diagnosis" not in capture_output(capsys, options)[0]
    options = "--problems 20 --generator 30B --drop V4 --drop V5 --drop V6 --drop V7"
    assert "differ, got 2" in capture_error(what_if.main, capsys, *options.split())


@pytest.mark.parametrize("rates", ["1,0", "0,1", "1,1"])
def test_judges_with_no_random_errors_are_not_diagnosed_as_copies(rates, capsys):
    options = f"--demo 1 --problems 20 --judge {rates} --judge {rates}"
    assert "same votes" not in capture_output(capsys, options)[0]


def test_shuffle_changes_one_verifier_and_keeps_its_rates():
    dataset = wd.add_judges(wd.build_candidates(1000, 80))
    candidates = wd.flatten(wd.split_dev_test(dataset)[1])
    votes, labels = wd.get_votes(candidates), wd.get_labels(candidates)
    shuffled_votes = shuffle_test_votes(dataset, NAMES, [NAMES[1]], seed=0)
    assert wd.true_rates(shuffled_votes, labels) == wd.true_rates(votes, labels)
    columns, shuffled_columns = transpose(votes), transpose(shuffled_votes)
    assert [j for j in range(7) if columns[j] != shuffled_columns[j]] == [1]

    def compute_ratio(rows):
        pairs = zip(candidates, rows, strict=True)
        groups = [[candidate._replace(votes=row)] for candidate, row in pairs]
        return wd.measure_joint_errors(groups, 0, 1).compute_ratio()

    assert compute_ratio(votes) > 1.8 and compute_ratio(shuffled_votes) < 1.3


def test_shuffle_changes_only_the_methods_that_use_the_em_fit():
    original, shuffled = (
        what_if.run_experiment(what_if.parse_options(f"--demo 1 {line}".split()))[0]
        for line in ("", "--shuffle V1 --shuffle V2 --shuffle V3")
    )
    assert shuffled.test_set == original.test_set and shuffled.em_fit != original.em_fit
    for method in original.outcomes.keys() - {wd.WEAVER, wd.FILTERED}:
        assert shuffled.outcomes[method] == original.outcomes[method]


@pytest.mark.parametrize(
    "options", ["--copy V4", "--show 1 --candidates 8", "--failures"]
)
def test_every_page_says_which_votes_it_describes(options, capsys):
    options += " --problems 20"
    pages = split_pages(capture_output(capsys, f"{options} --shuffle V1")[0])
    assert all(page.endswith(SHUFFLE_NOTE) for page in pages)
    assert "shuffled" not in capture_output(capsys, options)[0]


@pytest.mark.parametrize(
    ("common_options", "change"),
    mark_sweep_after(
        [
            ("--demo 1", "--drop V1"),
            ("--demo 2 --generator 100M", "--shuffle V1 --quantile 0.8"),
            ("--demo 1", "--generator 100M --candidates 4"),
        ],
        1,
    ),
)
def test_seeds_summarizes_the_single_runs(common_options, change, capsys):
    def list_accuracies(options):
        accuracies = {wd.WEAVER: [], wd.UNWEIGHTED: []}
        for seed in 5, 15:
            out, _ = capture_output(capsys, f"{common_options} {options} --seed {seed}")
            for method, values in accuracies.items():
                values.append(float(re.search(rf"{re.escape(method)} +(\S+)", out)[1]))
        return accuracies.values()

    common_options += " --problems 20"
    unchanged, unchanged_count = list_accuracies("")
    changed, changed_count = list_accuracies(change)
    out, _ = capture_output(capsys, f"{common_options} {change} --seed 5 --seeds 2")
    assert len(out.splitlines()) <= 23 and max(map(len, out.splitlines())) <= 80
    assert (SHUFFLE_NOTE in out) == ("--shuffle" in change)
    text, format_difference = " ".join(out.split()), tools.format_paired_difference
    means = f"{wd.mean(unchanged):.3f} {wd.mean(changed):.3f}"
    assert f"{wd.WEAVER} {means} {format_difference(changed, unchanged)}" in text
    first_difference = format_difference(unchanged, unchanged_count)
    second_difference = format_difference(changed, changed_count)
    assert f"{wd.UNWEIGHTED} {first_difference} {second_difference}" in text


def test_seeds_with_no_change_has_one_panel(capsys):
    out, _ = capture_output(capsys, "--seeds 2 --problems 20")
    assert re.search(r"^rate error +0\.\d+$", out, re.M) and " changed" not in out
