"""The Bayesian bootstrap: each resample gives every unit a random weight, and sums the rows under it.

A unit's weight is exponential, so its `k` copies together weigh Gamma(k): one draw, however large `k` is.
"""

from hashlib import blake2b
from statistics import NormalDist

import numpy as np
from msgspec import Struct

from evald.stats.inputs import Flags, Floats, Integers
from evald.stats.jit import compiled
from evald.stats.sample import BINS, Cells, Units

UNSEEN_COPIES = 0.75
"""The weight of a unit unlike any in the sample. At 1, a share would get its Clopper-Pearson interval."""

# The rows of the kernel's output. The first two are pairs: wrong, then right.
_ROWS, _PLACEMENT, _CONFIDENCE, _SQUARED_ERROR, _UNSEEN, _GAP = 0, 2, 4, 5, 6, 7
# Resamples per pass over the units: their sums stay in the first-level cache. A multiple of 4.
_BLOCK = 200
# A normal draw is one of these evenly spaced quantiles.
_QUANTILES = 4096
_NORMALS = np.array(list(map(NormalDist().inv_cdf, np.linspace(0, 1, 2 * _QUANTILES + 1)[1::2].tolist())))


class Sums(Struct, frozen=True):
    """Weighted sums over rows. The last axis is the resample."""

    rows: Floats
    """Of wrong rows, then of right ones."""
    placement: Floats
    """Of wrong rows, then of right ones."""
    confidence: Floats
    squared_error: Floats
    gap: Floats
    """Confidence minus correctness, for each bin."""
    unseen: Floats
    """The weight, in rows, of the unit that is not in the sample."""


def resample(cells: Cells, units: Units, resamples: int, seed: int) -> Sums:
    sums = np.zeros((-(-resamples // _BLOCK), _GAP + BINS, _BLOCK))
    _accumulate(
        cells.confidence,
        cells.correct,
        cells.bin,
        cells.placement,
        units.copies,
        units.starts,
        units.members,
        _first_state(seed, cells),
        _NORMALS,
        np.empty(_BLOCK),
        sums,
    )
    table = np.concatenate(sums, axis=1)[:, :resamples]
    return Sums(
        rows=table[_ROWS:_PLACEMENT],
        placement=table[_PLACEMENT:_CONFIDENCE],
        confidence=table[_CONFIDENCE],
        squared_error=table[_SQUARED_ERROR],
        gap=table[_GAP:],
        unseen=table[_UNSEEN] * units.typical_rows,
    )


def _first_state(seed: int, cells: Cells) -> np.uint64:
    # Were the draws the same for all data, one seed's luck would narrow or widen every study's intervals.
    text = f"{seed} {cells.rows.sum()} {cells.rows[cells.correct].sum()}"
    return np.uint64(int.from_bytes(blake2b(text.encode(), digest_size=8).digest()))


@compiled(
    "void(f8[::1], b1[::1], i8[::1], f8[::1], i8[::1], i8[::1], i8[::1], u8, f8[::1], f8[::1], f8[:, :, ::1])"
)
def _accumulate(
    confidence: Floats,
    correct: Flags,
    bins: Integers,
    placement: Floats,
    copies: Integers,
    starts: Integers,
    members: Integers,
    state: np.uint64,
    normals: Floats,
    weights: Floats,
    sums: Floats,
) -> None:
    for block in range(len(sums)):
        for unit in range(-1, len(copies)):  # -1 is the unseen unit.
            for draw in range(_BLOCK // 4):
                # SplitMix64, written out so that a seed means the same under every numpy and numba.
                state += np.uint64(0x9E3779B97F4A7C15)
                bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
                bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
                bits ^= bits >> np.uint64(31)
                for part in range(4):
                    weights[4 * draw + part] = normals[bits % np.uint64(_QUANTILES)]
                    bits >>= np.uint64(16)

            # Wilson and Hilferty: the cube root of a gamma variable is very nearly normal.
            shape = UNSEEN_COPIES if unit < 0 else copies[unit]
            centre, spread = 1 - 1 / (9 * shape), 1 / (3 * shape**0.5)
            for r in range(_BLOCK):
                root = centre + spread * weights[r]
                root = root if root > 0.01 else 0.01  # No sum of weights may be zero.
                weights[r] = shape * root * root * root

            if unit < 0:
                for r in range(_BLOCK):
                    sums[block, _UNSEEN, r] = weights[r]
                continue
            for member in range(starts[unit], starts[unit + 1]):
                cell = members[member]
                outcome = 1 if correct[cell] else 0
                stated, placed, gap_row = confidence[cell], placement[cell], _GAP + bins[cell]
                gap = stated - outcome
                for r in range(_BLOCK):
                    weight = weights[r]
                    sums[block, _ROWS + outcome, r] += weight
                    sums[block, _PLACEMENT + outcome, r] += weight * placed
                    sums[block, _CONFIDENCE, r] += weight * stated
                    sums[block, _SQUARED_ERROR, r] += weight * (gap * gap)
                    sums[block, gap_row, r] += weight * gap
