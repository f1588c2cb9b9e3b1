"""Find the real model's correlated verifiers on the dev set, and remove all but one."""

from collections.abc import Sequence
from itertools import combinations

import weaver_demo as lecture
from lecture03.common.pair_counts import compute_vote_correlation
from lecture03.common.real_table import VERIFIER_NAMES, read_dataset
from weaver_demo import JointErrors

MIN_CORRELATED_RATIO = 2  # the joint error ratio that the toy's V1 and V2 exceed


def measure_dev_errors(names: Sequence[str]) -> dict[tuple[int, int], JointErrors]:
    """Run demo 3 for every pair of `names`, on the dev set alone."""
    dev_set, _ = lecture.split_dev_test(read_dataset(names))
    errors_by_pair = {}
    for j, k in combinations(range(len(names)), 2):
        errors_by_pair[j, k] = lecture.measure_joint_errors(dev_set, j, k)
    return errors_by_pair


def compute_error_correlation(errors: JointErrors) -> float:
    """Return the correlation of two verifiers' votes on the incorrect candidates.

    With a small FPR, a few joint `errors` give a large ratio, but a small correlation.
    """
    return compute_vote_correlation(
        errors.first_fpr, errors.second_fpr, errors.joint_fpr
    )


def find_correlated_verifiers(names: Sequence[str]) -> list[str]:
    """Return those of `names` whose errors are strongly correlated with another's."""
    correlated_indices: set[int] = set()
    for pair, errors in measure_dev_errors(names).items():
        is_significant = errors.joint_fpr - errors.independent_fpr > errors.margin
        if is_significant and errors.compute_ratio() >= MIN_CORRELATED_RATIO:
            correlated_indices.update(pair)
    return [names[j] for j in sorted(correlated_indices)]


def build_pruned_panels(names: Sequence[str] = VERIFIER_NAMES) -> dict[str, list[str]]:
    """Return, for each correlated verifier, `names` without the other ones."""
    correlated_names = find_correlated_verifiers(names)
    panels = {}
    for retained_name in correlated_names:
        removed_names = set(correlated_names) - {retained_name}
        panel = [name for name in names if name not in removed_names]
        if len(panel) >= lecture.MIN_VERIFIERS:
            panels[retained_name] = panel
    return panels
