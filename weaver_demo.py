"""Weaver: many weak verifiers make one strong one, with no labels.

The problem. Sample 16 solutions from a language model and one of them is often
correct. To use it we must find it, and every verifier that we have is weak: one
is too lenient, one is nearly random, one is usually wrong. Counting their votes
treats them all equally. Weighting them needs their error rates, and counting
errors needs labels, which we lack.

The idea (Saad-Falcon et al. 2025, arXiv 2506.18203) comes from *weak
supervision*: learning from several noisy sources instead of true labels. If the
verifiers' errors are independent, the only reason for them to agree is the
truth. So their agreement determines their error rates.

The panel. Each of seven verifiers accepts or rejects each candidate:

    V1  PRM, 10B self-check   scores every step; accepts its top half
    V2  ORM, 10B self-check   solves the problem 4 more times; accepts if 2 agree
    V3  PRM, 30B              as V1, but scored by a larger model
    V4  judge A               accepts 85% of correct candidates, 30% of incorrect ones
    V5  judge B               75% and 25%
    V6  judge C               52% and 48%: nearly random
    V7  judge D               35% and 60%: a contrarian

"10B" is a simulated model of 10 billion parameters: the *generator*, which
writes the candidates. In a *self-check* that same model scores its own work. A
PRM (process reward model) scores the steps, and an ORM (outcome reward model)
the final answer.

The judges read no solution. Each is simulated from the true label, at rates that we
plant, so we can check whether those rates are recovered. No real verifier sees the
label, and no real verifier's errors are sure to be independent, as the judges' are.

This lecture shares the paper's *model*, naive Bayes over binary votes, but not
its *estimator*. We fit everything by EM. The paper matches moments, and takes
its prior and its vote thresholds from a few labelled problems.

The file has four parts. The first two are the whole idea.

    1. The model        from error rates to a probability, by Bayes' rule
    2. EM               from votes alone to error rates
    3. The experiment   candidates, verifiers, and the selection methods
    4. The demos        weak verifiers; more contrarians; correlated errors

Run `python weaver_demo.py`. Add `--show 1` to watch one selection, or `--help` for
the other options, which are in lecture03/what_if.py.
"""

import random
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import verifier_tools as tools
from verifier_tools import (
    Judges,
    Row,
    Vote,
    flatten,
    format_message,
    format_verifier_names,
    log,
    mean,
    print_explanation,
    print_message,
    print_observation,
    sigmoid,
    validate_votes,
)

# ---- 1. The model -------------------------------------------------------------
#
# A candidate is correct (y = 1) or incorrect (y = 0), and we cannot see which. Each
# verifier j gives it a vote: 1 accepts it, 0 rejects it, and None abstains. A *row*
# holds one candidate's votes. Three kinds of parameter describe the whole panel:
#
#     pi     = P(y = 1)               the prior: the fraction of correct candidates
#     tpr[j] = P(j accepts | y = 1)   the true positive rate
#     fpr[j] = P(j accepts | y = 0)   the false positive rate
#
# The one assumption is *conditional independence*: once y is known, one vote tells
# nothing about another. Then Bayes' rule multiplies the prior odds by one factor per
# vote, its *likelihood ratio*. In logs, that product is a weighted vote:
#
#                    P(y=1 | votes)        pi            P(vote j | y=1)
#     log-odds = log -------------- = log ---- + sum log ---------------
#                    P(y=0 | votes)       1-pi    j      P(vote j | y=0)


class Fit(NamedTuple):
    """The model's parameters. It unpacks as `pi, tpr, fpr`."""

    pi: float
    tpr: list[float]
    fpr: list[float]


@dataclass
class Pattern:
    """A row of votes, as two lists of verifiers. One that abstains is in neither.

    Candidates with equal votes get equal results. So one pattern stands for all
    `count` of them: seven verifiers give at most 128 patterns, even in a million rows.
    """

    accepted_by: list[int]
    rejected_by: list[int]
    count: int


def build_pattern(row: Row, count: int = 1) -> Pattern:
    """Return the pattern of `count` candidates that have the votes in `row`.

    >>> build_pattern([1, 0, None, 1])
    Pattern(accepted_by=[0, 3], rejected_by=[1], count=1)
    """
    accepted_by = []
    rejected_by = []
    for j, vote in enumerate(row):
        if vote is None:
            continue
        if vote == 1:
            accepted_by.append(j)
        else:
            rejected_by.append(j)
    return Pattern(accepted_by, rejected_by, count)


def apply_bayes_rule(patterns: Iterable[Pattern], fit: Fit) -> list[float]:
    """Return the log-odds of y = 1 for each of `patterns`: the formula above.

    A vote's weight is its log-likelihood ratio. A random verifier (tpr = fpr) has
    weight 0. A contrarian (tpr < fpr) accepts incorrect candidates more often, so its
    acceptance has a negative weight. Being reliably wrong is as useful as being right.
    """
    pi, tpr, fpr = fit
    prior_log_odds = log(pi) - log(1 - pi)
    accept_weight = []  # log(P(j accepts | y=1) / P(j accepts | y=0))
    reject_weight = []  # log(P(j rejects | y=1) / P(j rejects | y=0))
    for j in range(len(tpr)):
        accept_weight.append(log(tpr[j]) - log(fpr[j]))
        reject_weight.append(log(1 - tpr[j]) - log(1 - fpr[j]))

    scores = []
    for pattern in patterns:
        log_odds = prior_log_odds
        for j in pattern.accepted_by:
            log_odds += accept_weight[j]
        for j in pattern.rejected_by:
            log_odds += reject_weight[j]
        scores.append(log_odds)
    return scores


def compute_log_odds(
    rows: Iterable[Row], fit: Fit, use: Iterable[int] | None = None
) -> list[float]:
    """Return the log-odds of each of `rows`. `use` lists the verifiers to count.

    Rank candidates by this, not by the probability. With many verifiers, the
    probabilities of all the good candidates round to 1.0 and look tied.
    """
    rows = validate_votes(rows, "rows", rates=[fit.tpr, fit.fpr])
    tools.validate_probabilities(fit.pi, fit.tpr, fit.fpr)
    if use is not None:  # keep only those verifiers' votes and rates
        use = list(use)
        rows = [tuple([row[j] for j in use]) for row in rows]
        fit = Fit(fit.pi, [fit.tpr[j] for j in use], [fit.fpr[j] for j in use])

    distinct_rows = list(set(rows))
    patterns = [build_pattern(row) for row in distinct_rows]
    scores = apply_bayes_rule(patterns, fit)
    score_by_row = {}
    for row, score in zip(distinct_rows, scores, strict=True):
        score_by_row[row] = score
    return [score_by_row[row] for row in rows]


def posterior(
    row: Row,
    pi: float,
    tpr: Sequence[float],
    fpr: Sequence[float],
    use: Iterable[int] | None = None,
) -> float:
    """Return P(y = 1 | votes) for the candidate with the votes in `row`.

    By hand: odds of 1 to 1, times 0.8/0.2 for the acceptance, times 0.4/0.8 for the
    rejection, and no factor for the abstention, are odds of 2 to 1.

    >>> round(posterior([1, 0, None], 0.5, [0.8, 0.6, 0.9], [0.2, 0.2, 0.1]), 3)
    0.667
    """
    validate_votes([row], "row", rates=[tpr, fpr])
    fit = Fit(pi, list(tpr), list(fpr))
    log_odds = compute_log_odds([row], fit, use)[0]
    return sigmoid(log_odds)  # odds / (1 + odds)


# ---- 2. EM --------------------------------------------------------------------
#
# If we knew the rates, Bayes' rule would give the labels. If we knew the labels, we
# could count the rates. Expectation-maximisation (EM) does each in turn. It counts with
# *soft labels*: a candidate with q = 0.7 counts as 0.7 correct ones and 0.3 incorrect
# ones. Here is the whole algorithm, for n rows and m verifiers. Remember this part:
#
#     pi, tpr, fpr = 0.5, [0.7] * m, [0.3] * m
#     for _ in range(50):
#         q = [posterior(row, pi, tpr, fpr) for row in rows]    # E step
#         pi = sum(q) / n                                       # M step
#         for j in range(m):
#             tp = sum(q[i] for i in range(n) if rows[i][j] == 1)
#             fp = sum(1 - q[i] for i in range(n) if rows[i][j] == 1)
#             tpr[j] = tp / sum(q)
#             fpr[j] = fp / (n - sum(q))
#
# A test runs those nine lines, and the functions below give the same rates. They also
# keep each rate away from 0 and 1, allow abstentions, handle equal rows once, and stop
# when the rates no longer change.

INITIAL_TPR = 0.7  # the first estimate: every verifier is a little better than chance
INITIAL_FPR = 0.3
MIN_RATE = 0.001  # a rate of 0 or 1 would be an infinite weight, which nothing undoes
MIN_COUNT = 1e-6  # a total of soft labels below this is too small to divide by
TOLERANCE = 1e-5  # EM has converged when no parameter changes by more than this
MAX_ITER = 10_000  # the default limit: on weak verifiers, EM can need thousands

# Three verifiers have 7 unknowns: pi, three TPRs and three FPRs. Their votes form 8
# patterns, whose frequencies add up to 1, so we can measure 7 numbers: just enough.
# Two verifiers have 5 unknowns, and we could measure only 3 numbers.
MIN_VERIFIERS = 3


def em_weak_supervision(
    vote_rows: Iterable[Row],
    n_iter: int | None = None,
    start: Fit | None = None,
    max_iter: int | None = None,
) -> Fit:
    """Estimate `(pi, tpr, fpr)` from `vote_rows` alone, with no labels.

    EM begins at the first estimate above, or at `start`. With each iteration the
    probability of the observed votes rises, or stays the same. For this model, EM is
    known as the Dawid-Skene algorithm.

    It runs until the rates converge, and warns if `max_iter` iterations are too few.
    Given `n_iter`, it runs exactly that many instead. Beware of:

    - *Label switching*. Swap the meanings of correct and incorrect, and the votes are
      exactly as likely, so only the first estimate can choose between the two fits.
      Ours trusts every verifier a little, and so follows the stronger group. If two
      judges are wrong 90% of the time, and three are right 60% of the time, EM follows
      the two. The fit then has its labels switched.
    - *Correlated errors*. The model can explain agreement only as accuracy. So
      verifiers that make the same errors are each overestimated, and Bayes' rule then
      counts the same evidence twice. Demo 3 finds such a pair.

    >>> votes = [[1, 1, 1]] * 4 + [[0, 0, 0]] * 4 + [[1, 1, 0], [0, 0, 1]]
    >>> [round(rate, 2) for rate in em_weak_supervision(votes).tpr]
    [1.0, 1.0, 0.8]
    """
    max_iter = MAX_ITER if max_iter is None else max_iter
    rows = validate_votes(vote_rows, "vote_rows", MIN_VERIFIERS)
    tools.validate_iteration_counts(n_iter=n_iter, max_iter=max_iter)
    patterns = [build_pattern(row, count) for row, count in Counter(rows).items()]
    verifier_count = len(rows[0])

    fit = Fit(0.5, [INITIAL_TPR] * verifier_count, [INITIAL_FPR] * verifier_count)
    if start is not None:
        tools.validate_probabilities(start.pi, start.tpr, start.fpr)
        fit = start

    if n_iter is not None:
        for _ in range(n_iter):
            fit = run_em_iteration(patterns, fit)
        return fit

    for _ in range(max_iter):
        previous_fit = fit
        fit = run_em_iteration(patterns, fit)
        if has_converged(previous_fit, fit):
            return fit
    tools.warn_not_converged(max_iter)
    return fit


def run_em_iteration(patterns: Sequence[Pattern], fit: Fit) -> Fit:
    """Return the next fit. q[i] is the soft label of every candidate with pattern i."""
    q = [sigmoid(log_odds) for log_odds in apply_bayes_rule(patterns, fit)]  # E step
    return estimate_rates(patterns, q, len(fit.tpr))  # M step


def estimate_rates(
    patterns: Sequence[Pattern], q: Sequence[float], verifier_count: int
) -> Fit:
    """M step: count the rates, if a fraction q[i] of pattern i's candidates is correct.

    pi     = correct candidates / all candidates
    tpr[j] = tp[j] / (tp[j] + fn[j])   of the correct ones, the fraction j accepts
    fpr[j] = fp[j] / (fp[j] + tn[j])   the same, of the incorrect ones
    """
    tp = [0.0] * verifier_count  # true positives: correct, and accepted
    fn = [0.0] * verifier_count  # false negatives: correct, but rejected
    fp = [0.0] * verifier_count  # false positives: incorrect, but accepted
    tn = [0.0] * verifier_count  # true negatives: incorrect, and rejected
    total_correct = 0.0
    total_count = 0
    for i, pattern in enumerate(patterns):
        correct_count = pattern.count * q[i]
        incorrect_count = pattern.count - correct_count
        for j in pattern.accepted_by:
            tp[j] += correct_count
            fp[j] += incorrect_count
        for j in pattern.rejected_by:
            fn[j] += correct_count
            tn[j] += incorrect_count
        total_correct += correct_count
        total_count += pattern.count

    pi = clip_ratio(total_correct, total_count)
    tpr = [clip_ratio(tp[j], tp[j] + fn[j]) for j in range(verifier_count)]
    fpr = [clip_ratio(fp[j], fp[j] + tn[j]) for j in range(verifier_count)]
    return Fit(pi, tpr, fpr)


def clip_ratio(count: float, total: float = 1) -> float:
    """Return `count` / `total`, kept MIN_RATE away from 0 and 1; 0.5 with no data."""
    if total < MIN_COUNT:
        return 0.5
    return min(max(count / total, MIN_RATE), 1 - MIN_RATE)


def has_converged(previous_fit: Fit, fit: Fit) -> bool:
    """Return whether no parameter has changed by more than TOLERANCE."""
    changes = [abs(fit.pi - previous_fit.pi)]
    for j in range(len(fit.tpr)):
        changes.append(abs(fit.tpr[j] - previous_fit.tpr[j]))
        changes.append(abs(fit.fpr[j] - previous_fit.fpr[j]))
    return max(changes) <= TOLERANCE


def true_rates(rows: Iterable[Row], labels: Sequence[int]) -> Fit:
    """Count the rates from `labels`: one M step, with each q known to be 0 or 1."""
    rows = validate_votes(rows, "rows")
    patterns = []
    q = []
    for row, label in zip(rows, labels, strict=True):
        patterns.append(build_pattern(row))
        q.append(1.0 if label else 0.0)
    return estimate_rates(patterns, q, len(rows[0]))


# ---- 3. The experiment --------------------------------------------------------

SEED = 80  # for the problems; the samples use SEED + 1 and the judges SEED + 2
N_PROBLEMS = 240  # the first half is the labelled dev set, the second the test set
N_CANDIDATES = 16
TEMPERATURE = 0.7  # for sampling: 0 is greedy, and higher is more varied
GENERATOR = tools.ToyLLM(1e10)
STRONGER_CHECKER = tools.ToyLLM(3e10)
CHECKER_COUNT = 3  # V1 to V3, the verifiers that read the solutions
PRM_QUANTILE = 0.5  # a PRM's scale is arbitrary, so it accepts its top half
ORM_THRESHOLD = 0.5  # the ORM accepts if at least half of its own solutions agree
MIN_YOUDEN_J = 0.1  # the filter keeps a verifier whose |TPR - FPR| is at least this

# Each judge's vote is drawn from the true label, at a planted (TPR, FPR).
JUDGES = {
    "V4 judge A": (0.85, 0.30),
    "V5 judge B": (0.75, 0.25),
    "V6 judge C": (0.52, 0.48),  # nearly random
    "V7 judge D": (0.35, 0.60),  # a contrarian
}
EXTRA_JUDGES = {  # two more contrarians, for demo 2
    "V8 judge E": (0.30, 0.65),
    "V9 judge F": (0.40, 0.70),
}


class Candidate(NamedTuple):
    """One sampled solution, with the verifiers' scores and votes."""

    answer: int
    correct: bool
    scores: tuple[float, ...]  # the raw scores of V1 to V3
    votes: tuple[Vote, ...] = ()  # V1 to V3, then each judge


type Dataset = list[list[Candidate]]  # for each problem, its candidates


def build_candidates(
    seed: int | None = None,
    n_problems: int | None = None,
    n_candidates: int | None = None,
    generator: tools.ToyLLM | None = None,
    quantile: float | None = None,
) -> Dataset:
    """Sample the solutions, and let V1 to V3 vote. None means the constant above."""
    seed = SEED if seed is None else seed
    n_problems = N_PROBLEMS if n_problems is None else n_problems
    n_candidates = N_CANDIDATES if n_candidates is None else n_candidates
    generator = GENERATOR if generator is None else generator
    quantile = PRM_QUANTILE if quantile is None else quantile

    rng = random.Random(seed + 1)
    dataset = []
    for problem in tools.make_problem_set(random.Random(seed), n_problems):
        dataset.append(sample_candidates(generator, problem, n_candidates, rng))
    return add_checkers(dataset, quantile)


def sample_candidates(
    generator: tools.ToyLLM, problem: tools.Problem, count: int, rng: random.Random
) -> list[Candidate]:
    """Sample `count` solutions to `problem`, and score them with V1 to V3."""
    solutions = [generator.generate(problem, rng, TEMPERATURE) for _ in range(count)]
    candidates = []
    for solution in solutions:
        v1 = tools.aggregate(tools.prm_step_scores(generator, problem, solution))
        v2 = tools.orm_score(generator, problem, solution, rng)
        v3 = tools.aggregate(tools.prm_step_scores(STRONGER_CHECKER, problem, solution))
        candidates.append(Candidate(solution.answer, solution.correct, (v1, v2, v3)))
    return candidates


def add_checkers(dataset: Dataset, quantile: float) -> Dataset:
    """Binarize the scores of V1 to V3 to votes, the PRMs' at their `quantile`."""
    scores = [candidate.scores for candidate in flatten(dataset)]
    v1_threshold = tools.compute_quantile([v1 for v1, _, _ in scores], quantile)
    v3_threshold = tools.compute_quantile([v3 for _, _, v3 in scores], quantile)
    dataset = add_verifier(dataset, [int(v1 > v1_threshold) for v1, _, _ in scores])
    dataset = add_verifier(dataset, [int(v2 >= ORM_THRESHOLD) for _, v2, _ in scores])
    return add_verifier(dataset, [int(v3 > v3_threshold) for _, _, v3 in scores])


def name_checkers(generator: tools.ToyLLM) -> list[str]:
    """Return the names of V1 to V3, which share systematic errors with `generator`."""
    return [
        f"V1 PRM {generator} self-check",
        f"V2 ORM {generator} self-check",
        f"V3 PRM {STRONGER_CHECKER}",
    ]


def add_judges(
    dataset: Dataset, judges: Judges | None = None, seed: int | None = None
) -> Dataset:
    """Add the votes of `judges` to `dataset`. None means the constant above."""
    judges = JUDGES if judges is None else judges
    seed = SEED + 2 if seed is None else seed
    tools.validate_judges(judges)

    for name, (tpr, fpr) in judges.items():
        rng = random.Random(f"{seed}|{name}")  # so adding a judge changes no other
        votes = []
        for candidate in flatten(dataset):
            accept_probability = tpr if candidate.correct else fpr
            votes.append(int(rng.random() < accept_probability))
        dataset = add_verifier(dataset, votes)
    return dataset


def add_verifier(dataset: Dataset, votes: Iterable[Vote]) -> Dataset:
    """Return a copy of `dataset` in which each candidate has one more of `votes`."""
    remaining_votes = iter(votes)
    new_dataset = []
    for candidates in dataset:
        new_candidates = []
        for answer, correct, scores, previous_votes in candidates:
            new_votes = (*previous_votes, next(remaining_votes))
            new_candidates.append(Candidate(answer, correct, scores, new_votes))
        new_dataset.append(new_candidates)
    return new_dataset


def split_dev_test[T](problems: list[T]) -> tuple[list[T], list[T]]:
    dev_count = len(problems) // 2
    return problems[:dev_count], problems[dev_count:]


def get_votes(candidates: Iterable[Candidate]) -> list[Row]:
    return [candidate.votes for candidate in candidates]


def get_labels(candidates: Iterable[Candidate]) -> list[bool]:
    return [candidate.correct for candidate in candidates]


def pick[T](candidates: Sequence[T], scores: Sequence[float]) -> T:
    """Select the one of `candidates` with the highest score; the first on a tie.

    >>> pick(["a", "b", "c"], [0.2, 0.9, 0.9])
    'b'
    """
    return candidates[scores.index(max(scores))]


def count_votes(row: Row) -> float:
    """Return the unweighted vote: the acceptances, plus half of each abstention."""
    return row.count(1) + row.count(None) / 2


def compute_youden_j(fit: Fit) -> list[float]:
    """Return each verifier's TPR - FPR: 1 is perfect, 0 random, below 0 contrarian."""
    return [tpr - fpr for tpr, fpr in zip(fit.tpr, fit.fpr, strict=True)]


COVERAGE = "coverage (oracle)"
MAJORITY = "majority vote, on answers"
UNWEIGHTED = "unweighted vote"
SUPERVISED = "weighted (dev labels)"
WEAVER = "Weaver (EM)"
FILTERED = "Weaver + filter"
ENSEMBLES = (UNWEIGHTED, SUPERVISED, WEAVER)


class Results(NamedTuple):
    """Everything measured for one panel of verifiers, on the test set."""

    names: Sequence[str]
    true_fit: Fit
    em_fit: Fit
    retained_indices: list[int]  # the verifiers that pass the filter
    outcomes: dict[str, list[bool]]  # by method and problem: is the selection correct?
    test_set: Dataset
    em_votes: Sequence[Row]  # the votes that EM fitted

    def compute_accuracy(self, method: str) -> float:
        """Return the fraction of test problems where `method` selects correctly."""
        return mean(self.outcomes[method])

    def find_best_verifier(self) -> str:
        return max(self.names, key=self.compute_accuracy)

    def format_difference(self, baseline: str) -> str:
        """Format Weaver's accuracy minus that of `baseline`, with its 95% margin."""
        outcomes = self.outcomes
        return tools.format_paired_difference(outcomes[WEAVER], outcomes[baseline])


def evaluate_methods(
    dataset: Dataset, names: Sequence[str], em_votes: Sequence[Row] | None = None
) -> Results:
    """Let each method select one candidate per test problem, and record the outcome.

    EM fits the test set's votes, unless an experiment gives it other `em_votes`.
    """
    dev_set, test_set = split_dev_test(dataset)
    dev_candidates = flatten(dev_set)
    test_votes = get_votes(flatten(test_set))
    test_labels = get_labels(flatten(test_set))
    tools.validate_experiment(names, test_votes, test_labels)

    em_votes = test_votes if em_votes is None else em_votes
    em_fit = em_weak_supervision(em_votes)  # votes, and no labels
    dev_fit = true_rates(get_votes(dev_candidates), get_labels(dev_candidates))
    true_fit = true_rates(test_votes, test_labels)
    youden_j = compute_youden_j(em_fit)
    indices = range(len(names))
    retained_indices = [j for j in indices if abs(youden_j[j]) >= MIN_YOUDEN_J]

    outcomes = defaultdict(list)
    for candidates in test_set:
        rows = get_votes(candidates)
        answers = [candidate.answer for candidate in candidates]
        majority_answer, _ = tools.majority_vote(answers)

        scores: dict[str, Sequence[float]] = {}
        scores[COVERAGE] = get_labels(candidates)
        scores[MAJORITY] = [answer == majority_answer for answer in answers]
        for j, name in enumerate(names):
            scores[name] = [count_votes([row[j]]) for row in rows]
        scores[UNWEIGHTED] = [count_votes(row) for row in rows]
        scores[SUPERVISED] = compute_log_odds(rows, dev_fit)
        scores[WEAVER] = compute_log_odds(rows, em_fit)
        scores[FILTERED] = compute_log_odds(rows, em_fit, use=retained_indices)

        for method in scores:
            outcomes[method].append(pick(candidates, scores[method]).correct)
    return Results(
        names, true_fit, em_fit, retained_indices, dict(outcomes), test_set, em_votes
    )


def evaluate_raw_scores(
    dataset: Dataset, names: Sequence[str]
) -> dict[str, list[bool]]:
    """Return the outcomes of selecting by each raw score, not binarized, by `names`."""
    outcomes = defaultdict(list)
    for candidates in dataset:
        for j, name in enumerate(names):
            scores = [candidate.scores[j] for candidate in candidates]
            outcomes[name].append(pick(candidates, scores).correct)
    return outcomes


def compute_rate_error(fit: Fit, true_fit: Fit, indices: Sequence[int] = ()) -> float:
    """Return the mean absolute error of the rates at `indices`, or of all rates."""
    errors = []
    for j in indices or range(len(fit.tpr)):
        errors.append(abs(fit.tpr[j] - true_fit.tpr[j]))
        errors.append(abs(fit.fpr[j] - true_fit.fpr[j]))
    return mean(errors)


class JointErrors(NamedTuple):
    """How often two verifiers accept an incorrect candidate."""

    first_fpr: float
    second_fpr: float
    joint_fpr: float  # both accept it
    independent_fpr: float  # what joint_fpr would be if the two were independent
    margin: float  # the 95% margin of error of joint_fpr - independent_fpr

    def compute_ratio(self) -> float:
        """Return joint_fpr as a multiple of what independence predicts."""
        return self.joint_fpr / self.independent_fpr


def measure_joint_errors(dataset: Dataset, j: int, k: int) -> JointErrors:
    """Measure whether verifiers `j` and `k` accept the same incorrect candidates."""
    accepts = []  # for each problem and incorrect candidate: does j accept it? Does k?
    for candidates in dataset:
        rows = [candidate.votes for candidate in candidates if not candidate.correct]
        accepts.append([(row[j] == 1, row[k] == 1) for row in rows])
    first_fpr = mean(a for a, _ in flatten(accepts))
    second_fpr = mean(b for _, b in flatten(accepts))
    joint_fpr = mean(a and b for a, b in flatten(accepts))
    independent_fpr = first_fpr * second_fpr
    margin = tools.compute_covariance_margin(accepts)
    return JointErrors(first_fpr, second_fpr, joint_fpr, independent_fpr, margin)


# ---- 4. The demos -------------------------------------------------------------
#
# `print_message` and the functions like it fill in a template, in English or Chinese.
# Each `print_demo` function gives the figures of this run, for any panel. The
# `explain_demo` function after it gives the reasons, for the panel defined above.

BAR_WIDTH = 30  # characters for an accuracy of 1


def print_rates(results: Results) -> None:
    """Print each verifier's true rates beside EM's estimates."""
    true_fit, em_fit = results.true_fit, results.em_fit
    header = ["verifier", "true TPR", "true FPR", "EM TPR", "EM FPR"]
    rows = [[format_message(title) for title in header]]
    for j, name in enumerate(results.names):
        title = " ".join(tools.translate_message(word) for word in name.split())
        rates = [true_fit.tpr[j], true_fit.fpr[j], em_fit.tpr[j], em_fit.fpr[j]]
        rows.append([title] + [f"{rate:.2f}" for rate in rates])
    print(tools.format_table(rows), end="\n\n")
    print_message(
        "Fraction of correct candidates: true {:.2f}, EM {:.2f}.",
        true_fit.pi,
        em_fit.pi,
    )
    print_message(
        "The filter, |EM TPR - EM FPR| >= {}, keeps {}.",
        MIN_YOUDEN_J,
        format_verifier_names(results.names, results.retained_indices),
    )
    print()


def print_accuracies(results: Results) -> None:
    """Print how often each method selects a correct candidate."""
    rows = [[format_message("selection method"), format_message("accuracy"), ""]]
    for method in results.outcomes:
        title = tools.translate_message(method)
        if method in results.names:
            abbreviation = tools.abbreviate_name(method, results.names)
            title = format_message("{} alone", abbreviation)
        accuracy = results.compute_accuracy(method)
        bar = "#" * round(BAR_WIDTH * accuracy)
        rows.append([title, f"{accuracy:.3f}", bar.ljust(BAR_WIDTH, ".")])
    print(tools.format_table(rows, align="lrl"))

    problem_count = len(results.test_set)
    _, upper_bound = tools.compute_wilson_interval(0.5, problem_count)  # widest at 0.5
    print_message(
        "Accuracy is how often the selection, the best of {}, is correct. On {} "
        "problems its margin of error is up to {:.2f} (95%). Two methods get the same "
        "problems, so their paired difference has its own margin, often a smaller one.",
        len(results.test_set[0]),
        problem_count,
        upper_bound - 0.5,
    )
    print()


def format_contrarians(results: Results) -> str:
    """List the verifiers for which EM estimates TPR < FPR."""
    youden_j = compute_youden_j(results.em_fit)
    indices = [j for j in range(len(youden_j)) if youden_j[j] < 0]
    return format_verifier_names(results.names, indices)


def print_raw_score_observation(results: Results, checker_names: Sequence[str]) -> None:
    """Compare Weaver with the best raw score of `checker_names` on the panel."""
    outcomes = evaluate_raw_scores(results.test_set, checker_names)
    names = [name for name in checker_names if name in results.names]
    if names:
        name = max(names, key=lambda name: sum(outcomes[name]))
        print_observation(
            "The figures above use binary votes. The raw score of {} alone selects at "
            "{:.3f}, and Weaver minus that is {}.",
            tools.abbreviate_name(name, results.names),
            mean(outcomes[name]),
            tools.format_paired_difference(results.outcomes[WEAVER], outcomes[name]),
        )


def print_demo_1(results: Results, checker_names: Sequence[str]) -> None:
    """Can EM estimate the rates with no labels, and do they improve the selection?"""
    names = results.names
    tools.print_heading("Demo 1: {} weak verifiers, and no labels", len(names))
    print_rates(results)
    print_accuracies(results)

    print_message("Observations")
    print_observation(
        "With no labels, EM's TPRs and FPRs have a mean absolute error of {:.3f}. This "
        "is the rate error.",
        compute_rate_error(results.em_fit, results.true_fit),
    )
    indices = range(len(names))
    judge_indices = [j for j in indices if names[j] not in checker_names]
    checker_indices = [j for j in indices if names[j] in checker_names]
    if judge_indices:
        print_observation(
            "For {} alone, the rate error is {:.3f}.",
            format_verifier_names(names, judge_indices),
            compute_rate_error(results.em_fit, results.true_fit, judge_indices),
        )
    if checker_indices:
        true_youden_j = compute_youden_j(results.true_fit)
        em_youden_j = compute_youden_j(results.em_fit)
        print_observation(
            "For {} the mean TPR - FPR is {:.2f}, and EM estimates {:.2f}.",
            format_verifier_names(names, checker_indices),
            mean(true_youden_j[j] for j in checker_indices),
            mean(em_youden_j[j] for j in checker_indices),
        )
    best_verifier = results.find_best_verifier()
    accuracies = [results.compute_accuracy(method) for method in ENSEMBLES]
    print_observation(
        "The three ensembles score {:.3f} to {:.3f}, and the best verifier, {}, "
        "{:.3f}. Weaver minus that verifier is {}.",
        min(accuracies),
        max(accuracies),
        tools.abbreviate_name(best_verifier, names),
        results.compute_accuracy(best_verifier),
        results.format_difference(best_verifier),
    )
    print_observation(
        "Weaver minus the weights from the dev labels is {}.",
        results.format_difference(SUPERVISED),
    )
    print_raw_score_observation(results, checker_names)
    print_observation("EM estimates TPR < FPR for {}.", format_contrarians(results))
    dropped_indices = [j for j in indices if j not in results.retained_indices]
    print_observation(
        "The filter drops {}, which changes Weaver's accuracy by {:+.3f}.",
        format_verifier_names(names, dropped_indices),
        results.compute_accuracy(FILTERED) - results.compute_accuracy(WEAVER),
    )


def explain_demo_1() -> None:
    print_explanation(
        "Votes determine the rates if errors are independent, at least three verifiers "
        "are informative, and they beat chance overall. EM takes agreement for "
        "accuracy, so it overestimates verifiers whose errors are correlated."
    )
    print_explanation(
        "Where TPR < FPR, an acceptance is evidence of an incorrect answer. Where the "
        "two are close, the votes are nearly random, and the filter drops them."
    )
    print_explanation(
        "An ensemble gains where its verifiers correct each other. But a difference "
        "within its margin may be noise: check it with --seeds 30."
    )


def print_demo_2(results: Results, demo_1_results: Results) -> None:
    """What do two more contrarians do to each method?"""
    names = results.names
    new_indices = [j for j in range(len(names)) if names[j] not in demo_1_results.names]
    if new_indices:
        new_names = format_verifier_names(names, new_indices)
        tools.print_heading("Demo 2: the panel, with {} added", new_names)
    else:
        tools.print_heading("Demo 2: the same panel as in demo 1")
    print_rates(results)
    print_accuracies(results)

    print_message("Observations")
    print_observation(
        "The unweighted vote goes from {:.3f} in demo 1 to {:.3f}.",
        demo_1_results.compute_accuracy(UNWEIGHTED),
        results.compute_accuracy(UNWEIGHTED),
    )
    print_observation(
        "Weights from the dev labels go from {:.3f} to {:.3f}. Weaver goes from {:.3f} "
        "to {:.3f}, and inverts the votes of {}.",
        demo_1_results.compute_accuracy(SUPERVISED),
        results.compute_accuracy(SUPERVISED),
        demo_1_results.compute_accuracy(WEAVER),
        results.compute_accuracy(WEAVER),
        format_contrarians(results),
    )
    print_observation(
        "Weaver minus the unweighted vote is {}.",
        results.format_difference(UNWEIGHTED),
    )
    print_observation(
        "Weaver is {:.3f} below coverage.",
        results.compute_accuracy(COVERAGE) - results.compute_accuracy(WEAVER),
    )


def explain_demo_2() -> None:
    print_explanation(
        "With one vote each, a few contrarians can mislead the count. Once its rates "
        "are known, a contrarian is more evidence. The paper's main finding is that "
        "weights matter when verifiers differ in quality, and that weak supervision "
        "can estimate them."
    )
    print_explanation(
        "The paper has a gap to coverage too: with Llama 3.3 70B it reports 87.7%, "
        "near o3-mini's 86.7%, where coverage is 91.9%."
    )


def print_demo_3(results: Results, pairs: Sequence[tuple[int, int]]) -> None:
    """Does conditional independence hold for these `pairs` of verifiers?"""
    names = results.names
    errors_by_pair = {
        (j, k): measure_joint_errors(results.test_set, j, k) for j, k in pairs
    }
    tools.print_heading("Demo 3: are the verifiers' errors independent?")
    print_message("The fraction of incorrect test candidates that are accepted:")
    header = ["pair", "by the first", "by the second", "by both", "if independent"]
    rows = [[format_message(title) for title in header]]
    for pair, errors in errors_by_pair.items():
        row = [format_verifier_names(names, pair)]
        row += [f"{errors.first_fpr:.3f}", f"{errors.second_fpr:.3f}"]
        row += [f"{errors.joint_fpr:.3f}", f"{errors.independent_fpr:.3f}"]
        rows.append(row)
    print(f"\n{tools.format_table(rows)}\n")

    print_message("Observations")
    for (j, k), errors in errors_by_pair.items():
        first_name = tools.abbreviate_name(names[j], names)
        second_name = tools.abbreviate_name(names[k], names)
        if errors.independent_fpr == 0:  # the ratio would be 0 / 0
            template = "{} and {} have no ratio: one accepts no incorrect candidate."
            print_observation(template, first_name, second_name)
            continue
        excess = errors.joint_fpr - errors.independent_fpr
        print_observation(
            "{} and {} make the same error {:.2f} times as often as independence "
            "predicts. The excess is {}.",
            first_name,
            second_name,
            errors.compute_ratio(),
            tools.format_with_margin(excess, errors.margin),
        )


def explain_demo_3() -> None:
    print_explanation(
        "Both self-checks come from the generator, so both tend to accept the "
        "incorrect answers that it finds most probable. A judge is simulated from the "
        "true label, so its errors are independent, and it is the control."
    )
    print_explanation(
        "Weaver assumes independence, so it counts a correlated error twice. Beware of "
        "verifiers from one model or one training set: their agreement is no proof."
    )


def evaluate_panel(dataset: Dataset, judges: Judges) -> Results:
    """Evaluate V1 to V3 together with `judges`."""
    names = [*name_checkers(GENERATOR), *judges]
    return evaluate_methods(add_judges(dataset, judges), names)


def main() -> None:
    with tools.exit_on_error():  # such as an edited judge with a TPR of 85
        dataset = build_candidates()
        demo_1_results = evaluate_panel(dataset, JUDGES)
        demo_2_results = evaluate_panel(dataset, JUDGES | EXTRA_JUDGES)
    print_message("Seed {}: {} problems, half dev and half test.", SEED, len(dataset))
    print_demo_1(demo_1_results, name_checkers(GENERATOR))
    explain_demo_1()
    print_demo_2(demo_2_results, demo_1_results)
    explain_demo_2()
    pairs = [(0, 1)]  # V1 with V2
    if JUDGES or EXTRA_JUDGES:
        pairs.append((0, CHECKER_COUNT))  # and with the first judge
    print_demo_3(demo_2_results, pairs)
    explain_demo_3()


def run_cli() -> None:
    """Run the lecture. Given any option, hand over to lecture03/what_if.py."""
    if len(sys.argv) == 1:
        tools.run_script(main)
        return
    try:
        from lecture03 import what_if
    except ImportError:
        tools.Parser().error("options need the directory lecture03 beside this file")
    tools.run_script(what_if.main)


if __name__ == "__main__":
    run_cli()
