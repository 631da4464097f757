"""Means of values on 0 to 1 over many subsets of rows at once, with a question's samples taken together.

The intervals are those of the bootstrap in closed form: a beta distribution with the resamples' mean and
variance, given an unseen unit at 0 for the low end and at 1 for the high end.
"""

import numpy as np
from scipy.special import betaincinv

from evald.stats.bootstrap import UNSEEN_COPIES
from evald.stats.estimate import TAIL, UNDEFINED, Estimate
from evald.stats.inputs import Flags, Floats, Integers
from evald.stats.proportions import proportion


class Binned:
    """Rows sorted into `count` bins. A unit is the rows of one group in one bin."""

    def __init__(self, bins: Integers, count: int, groups: Integers | None) -> None:
        self._count = count
        self._unit_of_row: Integers | None = None
        self._bins = bins
        if groups is not None:
            units, self._unit_of_row = np.unique(groups * count + bins, return_inverse=True)
            self._bins, self._groups = units % count, units // count
        self._sizes = self._per_unit(np.ones(len(bins)))
        self.rows = self._per_bin(self._sizes)
        self.squared_sizes = self._per_bin(self._sizes**2)

    def totals(self, values: Floats | Flags) -> Floats:
        return self._per_bin(self._per_unit(values))

    def variances(self, values: Floats) -> Floats:
        """Of each bin's total, about the bin's own mean."""
        sums = self._per_unit(values)
        means = self._per_bin(sums) / np.maximum(self.rows, 1)
        return self._per_bin((sums - means[self._bins] * self._sizes) ** 2)

    def means(self, values: Floats | Flags) -> list[Estimate]:
        sums = self._per_unit(values)
        moments = map(self._per_bin, (sums, sums**2, sums * self._sizes))
        return _estimates(values.dtype == np.bool_, self.rows, self.squared_sizes, *moments)

    def shares_so_far(self, flags: Flags) -> list[Estimate]:
        """For each bin, the share flagged among the rows in it and in the bins before it."""
        sizes, sums = self._sizes, self._per_unit(flags)
        steps = (sizes, self._growth(sizes, sizes), sums, self._growth(sums, sums), self._growth(sums, sizes))
        return _estimates(True, *(self._per_bin(step).cumsum() for step in steps))

    def rows_so_far(self) -> list[Estimate]:
        """For each bin, the share of all rows that are in it or in the bins before it."""
        sizes = self._sizes
        whole = sizes if self._unit_of_row is None else np.bincount(self._groups, sizes)[self._groups]
        rows, squared_sizes = np.full(self._count, sizes.sum()), np.full(self._count, (sizes * whole).sum())
        steps = (sizes, self._growth(sizes, sizes), sizes * whole)
        return _estimates(True, rows, squared_sizes, *(self._per_bin(step).cumsum() for step in steps))

    def _growth(self, first: Floats, second: Floats) -> Floats:
        """What each unit adds to the product of its group's running totals."""
        if self._unit_of_row is None:
            return first * second
        starts = self._groups.searchsorted(self._groups)
        first_before, second_before = first.cumsum() - first, second.cumsum() - second
        first_before, second_before = (
            first_before - first_before[starts],
            second_before - second_before[starts],
        )
        growth: Floats = first * second + first * second_before + first_before * second
        return growth

    def _per_unit(self, values: Floats | Flags) -> Floats:
        sums = values if self._unit_of_row is None else np.bincount(self._unit_of_row, values)
        return sums.astype(np.float64, copy=False)

    def _per_bin(self, values: Floats) -> Floats:
        return np.bincount(self._bins, values, self._count).astype(np.float64, copy=False)


def share(flags: Flags, groups: Integers | None) -> Estimate:
    if groups is None:
        return proportion(int(np.count_nonzero(flags)), len(flags))
    return Binned(np.zeros(len(flags), np.int64), 1, groups).means(flags)[0]


def _estimates(
    flags: bool, rows: Floats, squared_sizes: Floats, sums: Floats, squares: Floats, products: Floats
) -> list[Estimate]:
    """Over the units of each subset: the sums of size, size squared, sum, sum squared, and sum times size."""
    if flags and (squared_sizes == rows).all():
        return list(map(proportion, sums.astype(np.int64).tolist(), rows.astype(np.int64).tolist()))
    with np.errstate(divide="ignore", invalid="ignore"):
        values = np.minimum(sums / rows, 1)
        lows = _low(rows, squared_sizes, sums, squares, products)
        complement = rows - sums, squared_sizes - 2 * products + squares, squared_sizes - products
        highs = 1 - _low(rows, squared_sizes, *complement)
    ends = zip(values.tolist(), np.fmin(lows, values).tolist(), np.fmax(highs, values).tolist(), strict=True)
    return [Estimate(*three) if filled else UNDEFINED for filled, three in zip(rows, ends, strict=True)]


def _low(rows: Floats, squared_sizes: Floats, sums: Floats, squares: Floats, products: Floats) -> Floats:
    typical = squared_sizes / rows
    weight = rows + UNSEEN_COPIES * typical
    mean = sums / weight
    spread = squares - 2 * mean * products + mean**2 * (squared_sizes + UNSEEN_COPIES * typical**2)
    effective_rows = np.maximum(mean * (1 - mean) * weight * (weight + typical) / spread - 1, 0.5)
    return np.where(mean > 1e-9, betaincinv(mean * effective_rows, (1 - mean) * effective_rows, TAIL), 0.0)
