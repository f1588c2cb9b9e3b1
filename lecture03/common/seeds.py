"""A lesson's claims rest on several seeds. This is the table that reports them."""

from collections.abc import Mapping, Sequence

from lecture03.common.tables import transpose
from verifier_tools import format_paired_difference, format_table, mean, wrap_text

SEEDS = range(0, 100, 10)  # spaced, since a toy run uses S, S + 1 and S + 2
type Runs = Sequence[Sequence[float]]  # for each seed, the values that were measured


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
