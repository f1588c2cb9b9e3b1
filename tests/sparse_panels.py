"""Two panels with rare acceptances or few votes, for the tests and the benchmark."""

import random

from lecture03.common.panels import in_problems, make_symmetric_rates, planted


def simulate_rare_flag(seed):
    """Simulate three good judges, and a random one that accepts 5%: best of 16."""
    return in_problems(planted([(0.7, 0.3)] * 3 + [(0.05, 0.05)], seed=seed))


def simulate_sparse_crowd(seed):
    """Simulate 400 items, each with votes by 3 of 200 workers: six votes a worker."""
    rng = random.Random(f"{seed}|crowd")
    accuracies = [rng.uniform(0.55, 0.95) for _ in range(200)]
    data = planted(make_symmetric_rates(*accuracies), n=400, seed=seed)
    rows = []
    for row in data.votes:
        voter_indices = rng.sample(range(200), 3)
        rows.append(
            [vote if j in voter_indices else None for j, vote in enumerate(row)]
        )
    return data._replace(votes=rows)
