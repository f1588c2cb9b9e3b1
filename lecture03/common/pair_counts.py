"""Count how two verifiers vote on the same rows, with bit masks.

A column of votes is stored as integers with one *bit* for each row: the votes
[1, 0, 1, 1] become the binary number 1011. Then `a & b` keeps the rows where both
have a 1, and `bit_count` counts them, in one operation for the whole table.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from verifier_tools import Row, flatten

# Each vote is first encoded as one byte: 0, 1, or this for an abstention.
ABSTENTION_CODE = 2
# These translate such bytes to the binary digits of "accepted", and of "voted".
ACCEPTED_DIGITS = bytes.maketrans(bytes([0, 1, ABSTENTION_CODE]), b"010")
VOTED_DIGITS = bytes.maketrans(bytes([0, 1, ABSTENTION_CODE]), b"110")


class VoteMasks(NamedTuple):
    """One verifier's column of votes, as bit masks and their counts of 1s."""

    accepted_mask: int
    voted_mask: int
    accepted_count: int
    voted_count: int

    def select_rows(self, row_mask: int) -> VoteMasks:
        """Return the votes on only those rows where `row_mask` has a 1."""
        if row_mask == self.voted_mask:
            return self
        return build_masks(self.accepted_mask & row_mask, self.voted_mask & row_mask)


def build_masks(accepted_mask: int, voted_mask: int) -> VoteMasks:
    return VoteMasks(
        accepted_mask, voted_mask, accepted_mask.bit_count(), voted_mask.bit_count()
    )


class PairRates(NamedTuple):
    """Two verifiers' positive rates, on the rows where both voted."""

    row_count: int
    first_rate: float
    second_rate: float
    joint_rate: float  # both accept

    def compute_covariance(self) -> float:
        return self.joint_rate - self.first_rate * self.second_rate

    def compute_correlation(self) -> float:
        return compute_vote_correlation(
            self.first_rate, self.second_rate, self.joint_rate
        )


def compute_vote_correlation(p: float, q: float, joint_rate: float) -> float:
    """Return Pearson's r of votes with positive rates `p` and `q`; 0 if constant."""
    variance_product = p * (1 - p) * q * (1 - q)
    if variance_product == 0:
        return 0
    return (joint_rate - p * q) / math.sqrt(variance_product)


def measure_pair(first: VoteMasks, second: VoteMasks) -> PairRates:
    """Count the positive rates of `first`, of `second`, and of both together.

    >>> measure_pair(pack_column([1, 1, 0, 0, 1]), pack_column([1, 0, 0, 0, None]))
    PairRates(row_count=4, first_rate=0.5, second_rate=0.25, joint_rate=0.25)
    """
    overlap_mask = first.voted_mask & second.voted_mask
    if not overlap_mask:
        return PairRates(0, 0, 0, 0)
    first = first.select_rows(overlap_mask)
    second = second.select_rows(overlap_mask)
    joint_count = (first.accepted_mask & second.accepted_mask).bit_count()
    row_count = first.voted_count
    return PairRates(
        row_count,
        first_rate=first.accepted_count / row_count,
        second_rate=second.accepted_count / row_count,
        joint_rate=joint_count / row_count,
    )


def pack_column(column: Row) -> VoteMasks:
    """Convert `column` to bit masks. An abstention is None or ABSTENTION_CODE."""
    return pack_codes(encode_votes(column))


def pack_rows(rows: Sequence[Row]) -> list[VoteMasks]:
    """Convert every column of the validated `rows` to bit masks."""
    codes = encode_votes(flatten(rows))
    width = len(rows[0])
    return [pack_codes(codes[j::width]) for j in range(width)]  # every width-th cell


def encode_votes(votes: Sequence[Any]) -> bytearray:
    """Return one byte for each of `votes`."""
    with suppress(TypeError):
        return bytearray(votes)  # the fast path, which fails on a None
    return bytearray([ABSTENTION_CODE if vote is None else int(vote) for vote in votes])


def pack_codes(codes: bytearray) -> VoteMasks:
    accepted_mask = int(codes.translate(ACCEPTED_DIGITS), base=2)
    if ABSTENTION_CODE in codes:
        voted_mask = int(codes.translate(VOTED_DIGITS), base=2)
    else:
        voted_mask = (1 << len(codes)) - 1  # a 1 for every row
    return build_masks(accepted_mask, voted_mask)
