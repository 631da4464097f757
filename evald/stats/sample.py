"""Reduce rows to what the metrics and the bootstrap need, in an order that the rows' own does not affect."""

import numpy as np
from msgspec import Struct

from evald.stats.inputs import Flags, Floats, Integers

BINS = 10
# One float32 step below 1. A confidence this close above an edge is on it.
EDGE_TOLERANCE = 2.0**-24


class Cells(Struct, frozen=True):
    """The distinct (confidence, correct) pairs, in rising order."""

    confidence: Floats
    correct: Flags
    rows: Integers
    bin: Integers
    """Which of [0, 0.1], (0.1, 0.2] ... (0.9, 1] holds the confidence."""
    placement: Floats
    """The share of the other outcome's rows that this cell is rightly ordered with; ties count half."""


class Units(Struct, frozen=True):
    """The distinct things that are resampled: rows, or groups of rows.

    Unit `u` occurs `copies[u]` times, and its rows lie in the cells `members[starts[u]:starts[u + 1]]`.
    """

    copies: Integers
    starts: Integers
    members: Integers
    typical_rows: float
    """The size of a row's unit, averaged over rows."""


def bin_of(values: Floats, bins: int = BINS) -> Integers:
    """Which of so many equal bins of 0 to 1, closed on the right, holds each value."""
    return (np.arange(1, bins) / bins + EDGE_TOLERANCE).searchsorted(values)


def cell_keys(confidence: Floats, correct: Flags) -> Integers:
    # The bits of floats from 0 to 1 sort as the floats do. The shift also drops the sign of -0.0.
    keys = confidence.view(np.int64) << 1
    keys |= correct
    return keys


def summarise(confidence: Floats, correct: Flags, groups: Integers | None) -> tuple[Cells, Units]:
    keys = cell_keys(confidence, correct)
    if groups is None or groups.max() + 1 == len(groups):
        distinct, rows = np.unique(keys, return_counts=True)
        positions = np.arange(len(distinct) + 1)
        return cells_of(distinct, rows), Units(rows, positions, positions[:-1], 1.0)
    distinct, cell_of_row, rows = np.unique(keys, return_inverse=True, return_counts=True)
    return cells_of(distinct, rows), _grouped_units(cell_of_row, len(distinct), groups)


def cells_of(keys: Integers, rows: Integers) -> Cells:
    confidence = (keys >> 1).view(np.float64)
    correct = (keys & 1).astype(np.bool_)
    right = rows * correct
    wrong = rows - right
    right_so_far, wrong_so_far = right.cumsum(), wrong.cumsum()
    beaten = np.where(correct, wrong_so_far, right_so_far[-1] - right_so_far).astype(np.float64)
    # At one confidence, the wrong cell comes just before the right one.
    tied = (confidence[:-1] == confidence[1:]).nonzero()[0]
    beaten[tied] -= rows[tied + 1] / 2
    beaten[tied + 1] -= rows[tied] / 2
    beaten /= np.where(correct, max(wrong_so_far[-1], 1), max(right_so_far[-1], 1))
    return Cells(confidence, correct, rows, bin_of(confidence), beaten)


def _grouped_units(cell_of_row: Integers, cell_count: int, groups: Integers) -> Units:
    sizes = np.bincount(groups)
    group_starts = sizes.cumsum() - sizes
    by_group = np.sort(groups * cell_count + cell_of_row) % cell_count
    copies, members, unit_sizes = [], [], []
    # Groups of one size form a matrix. Its distinct rows are ordered by content, so labels do not matter.
    for size in np.unique(sizes):
        contents = by_group[group_starts[sizes == size, None] + np.arange(size)].astype(">i8")
        distinct, counts = np.unique(contents.view(f"V{8 * size}"), return_counts=True)
        copies.append(counts)
        members.append(distinct.view(">i8"))
        unit_sizes.append(np.full(len(counts), size))
    return Units(
        copies=np.concatenate(copies),
        starts=np.concatenate([[0], *unit_sizes]).cumsum(),
        members=np.concatenate(members, dtype=np.int64),
        typical_rows=float(sizes @ sizes) / len(groups),
    )
