"""Linear algebra on plain lists."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations, combinations_with_replacement, compress

from lecture03.common.tables import Groups
from verifier_tools import softmax

type Matrix = Sequence[Sequence[float]]
DECIMALS = 9  # numbers that agree to this many decimals differ only by rounding
BLOCK_SIZE = 1000  # rows to unpack at a time, which bounds the memory use
MAX_SPARSE_DENSITY = 0.1  # under this fraction of nonzero cells, visit only those
DENSITY_SAMPLE_SIZE = 50  # rows that are enough to estimate that fraction


def round_scores(scores: Sequence[float]) -> list[float]:
    """Round `scores`, so that the order of additions cannot break a true tie."""
    return [round(score, DECIMALS) for score in scores]


def compute_max_change(previous: Sequence[float], current: Sequence[float]) -> float:
    """Return the largest absolute difference between `previous` and `current`."""
    return max(abs(new - old) for old, new in zip(previous, current, strict=True))


def compute_weighted_sums(columns: Matrix, weights: Sequence[float]) -> list[float]:
    """Return, for each row of `columns`, the sum of its cells times `weights`."""
    return [math.sumprod(weights, row) for row in zip(*columns, strict=True)]


def compute_group_softmax(scores: Sequence[float], groups: Groups) -> list[float]:
    """Convert `scores` to each row's probability of being its group's correct row."""
    probabilities = [0.0] * len(scores)
    for indices in groups:
        group_probabilities = softmax([scores[i] for i in indices])
        for i, probability in zip(indices, group_probabilities, strict=True):
            probabilities[i] = probability
    return probabilities


def compute_correlations(columns: Matrix) -> list[list[float]]:
    """Return the mean product of every two `columns`: if standardized, their r."""
    row_count = len(columns[0])
    r = [[0.0] * len(columns) for _ in columns]
    for start in range(0, row_count, BLOCK_SIZE):
        block = [tuple(column[start : start + BLOCK_SIZE]) for column in columns]
        sample = [*column[:DENSITY_SAMPLE_SIZE] for column in block]
        if sample.count(0) > (1 - MAX_SPARSE_DENSITY) * len(sample):
            dot_products = compute_sparse_dot_products(block)
        else:
            dot_products = compute_dense_dot_products(block)
        for (j, k), dot_product in dot_products.items():
            r[j][k] += dot_product / row_count
            r[k][j] = r[j][k]
    return r


def compute_dense_dot_products(columns: Matrix) -> dict[tuple[int, int], float]:
    """Return the dot product of every two `columns`, from their Euclidean distance.

    Since |a - b|^2 = |a|^2 + |b|^2 - 2 a.b, the distance determines the dot product.
    `math.dist` is faster than `math.sumprod`.
    """
    squared_norms = [math.hypot(*column) ** 2 for column in columns]  # |a|^2
    dot_products = {(j, j): value for j, value in enumerate(squared_norms)}
    for j, k in combinations(range(len(columns)), 2):
        distance = math.dist(columns[j], columns[k])  # |a - b|
        dot_products[j, k] = (squared_norms[j] + squared_norms[k] - distance**2) / 2
    return dot_products


def compute_sparse_dot_products(columns: Matrix) -> dict[tuple[int, int], float]:
    """Return the dot product of every two `columns` that are mostly 0."""
    dot_products: dict[tuple[int, int], float] = defaultdict(float)
    for row in zip(*columns, strict=True):
        nonzero_indices = compress(range(len(row)), row)
        for j, k in combinations_with_replacement(nonzero_indices, 2):
            dot_products[j, k] += row[j] * row[k]
    return dot_products


def compute_sum_variance(weights: Sequence[float], r: Matrix) -> float:
    """Return the variance of a weighted sum of columns with correlations `r`.

    That is the sum over j and k of weights[j] * r[j][k] * weights[k].
    """
    return math.sumprod(weights, [math.sumprod(row, weights) for row in r])


def normalize_weights(weights: Sequence[float], r: Matrix) -> list[float]:
    """Scale `weights` so that their sum of the columns has variance 1."""
    variance = compute_sum_variance(weights, r)
    if round(variance, 2 * DECIMALS) <= 0:  # the columns cancel, or none varies
        return [0.0] * len(weights)
    return [weight / math.sqrt(variance) for weight in weights]


def solve(matrix: Matrix, target: Sequence[float]) -> list[float]:
    """Solve the linear system `matrix` . w = `target`, by Gaussian elimination.

    >>> solve([[4, 2], [2, 2]], [8, 6])
    [1.0, 2.0]
    """
    n = len(matrix)
    # An equation is its n coefficients, and then its right-hand side.
    equations = [[*row, value] for row, value in zip(matrix, target, strict=True)]

    # Elimination: use equation k to remove w[k] from every equation below it.
    for k in range(n):
        # The largest coefficient of w[k] is the safest to divide by: the *pivot*.
        pivot_index = max(range(k, n), key=lambda i: abs(equations[i][k]))
        equations[k], equations[pivot_index] = equations[pivot_index], equations[k]
        pivot_equation = equations[k]
        for equation in equations[k + 1 :]:
            factor = equation[k] / pivot_equation[k]
            for j in range(k, n + 1):
                equation[j] -= factor * pivot_equation[j]

    # Back substitution: the last equation has one unknown, the one above it two, ...
    w = [0.0] * n
    for k in reversed(range(n)):
        known_part = math.sumprod(equations[k][k + 1 : n], w[k + 1 :])
        w[k] = (equations[k][n] - known_part) / equations[k][k]
    return w
