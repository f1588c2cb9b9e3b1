"""A lesson's claims rest on several seeds. These choose them, and report on them."""

from collections.abc import Iterator, Mapping, Sequence

from lecture03.common.progress import print_progress
from lecture03.common.tables import transpose
from verifier_tools import (
    format_message,
    format_paired_difference,
    format_table,
    mean,
    wrap_text,
)

SEED_SPACING = 10  # a toy run uses S, S + 1 and S + 2, so neighbours would overlap
SEEDS = range(0, 10 * SEED_SPACING, SEED_SPACING)  # the lessons' ten
type Runs = Sequence[Sequence[float]]  # for each seed, the values that were measured


def list_seeds(first_seed: int, count: int) -> Sequence[int]:
    return range(first_seed, first_seed + count * SEED_SPACING, SEED_SPACING)


def track_seeds(seeds: Sequence[int]) -> Iterator[int]:
    """Yield each of `seeds`, and show the progress on a terminal."""
    try:
        for number, seed in enumerate(seeds, start=1):
            print_progress(format_message("seed {} of {}", number, len(seeds)))
            yield seed
    finally:  # also after an error, whose message needs an empty line
        print_progress("")


def format_seed_table(
    title: str, header: Sequence[str], cases: Mapping[str, Runs]
) -> str:
    """Format the means of `cases`, and the paired difference of the last two."""
    rows = [[*header, "difference"]]
    for name, runs in cases.items():
        columns = transpose(runs)
        means = [f"{mean(column):.3f}" for column in columns]
        rows.append([name, *means, format_paired_difference(columns[-1], columns[-2])])
    caption = (
        f"{title} Means of {len(SEEDS)} seeds. The difference is between the two "
        "columns before it, paired by seed, with its 95% margin of error:"
    )
    return f"{wrap_text(caption)}\n\n{format_table(rows)}"
