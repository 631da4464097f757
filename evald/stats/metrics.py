"""The five metrics and their intervals. docs/statistics.md defines each."""

import numpy as np

from evald.stats import inputs
from evald.stats.bootstrap import Sums, resample
from evald.stats.estimate import TAIL, UNDEFINED, Estimate, Scores
from evald.stats.inputs import Column, Floats
from evald.stats.proportions import proportion
from evald.stats.sample import BINS, Cells, summarise

MAX_RESAMPLES = 1_000_000
# Standard errors from zero at which the sign of a bin's gap is taken as known.
SURE = 2.0


def score(
    confidence: Column,
    correct: Column,
    resamples: int = 1000,
    seed: int = 0,
    *,
    groups: Column | None = None,
) -> Scores:
    """Accuracy, mean confidence, Brier score, ECE and AUROC, each with a 95% interval.

    `confidence` is on 0 to 1 and `correct` holds bools, or 0 and 1. Rows with the same label in `groups`,
    such as the samples of one question, are resampled together. The order of the rows does not matter.
    """
    resamples = inputs.whole_number("resamples", resamples, 1, MAX_RESAMPLES)
    seed = inputs.whole_number("seed", seed, 0, 2**64 - 1)
    stated = inputs.confidences(confidence)
    n = len(stated)
    right = inputs.outcomes(correct, n)
    codes = None if groups is None else inputs.group_codes(groups, n)
    if n == 0:
        return Scores(0, UNDEFINED, UNDEFINED, UNDEFINED, UNDEFINED, UNDEFINED)

    cells, units = summarise(stated, right, codes)
    sums = resample(cells, units, resamples, seed)
    weight = sums.rows[0] + sums.rows[1]
    unseen = sums.unseen / (weight + sums.unseen)
    least_shift = units.typical_rows / (n + units.typical_rows)

    def mean(total: float, totals: Floats) -> Estimate:
        means = totals / weight
        return _estimate(total / n, means * (1 - unseen), means + (1 - means) * unseen, least_shift)

    hits = int(np.count_nonzero(right))
    return Scores(
        n=n,
        accuracy=proportion(hits, n) if units.typical_rows == 1 else mean(hits, sums.rows[1]),
        mean_confidence=mean((cells.rows * cells.confidence).sum(), sums.confidence),
        brier=mean((cells.rows * (cells.confidence - cells.correct) ** 2).sum(), sums.squared_error),
        ece=_ece(cells, sums, weight, unseen, n, least_shift),
        auroc=_auroc(cells, sums, hits, n, least_shift) if 0 < hits < n else UNDEFINED,
    )


def _ece(cells: Cells, sums: Sums, weight: Floats, unseen: Floats, n: int, least_shift: float) -> Estimate:
    stated = cells.rows * cells.confidence
    gaps = np.bincount(cells.bin, stated - cells.rows * cells.correct, BINS) / n
    value = np.abs(gaps).sum()
    # Positive where a resample widens the bin's gap, negative where it narrows or reverses it.
    growth = sums.gap / weight
    growth -= gaps[:, None]
    growth *= np.where(gaps < 0, -1.0, 1.0)[:, None]
    highs = value + growth.sum(axis=0)

    calibrated_variance = np.bincount(cells.bin, stated * (1 - cells.confidence), BINS) / n**2
    variance = np.maximum(np.einsum("br,br->b", growth, growth) / len(weight), calibrated_variance)
    # Noise of either sign inflates a gap that may truly be zero, so all of it counts against the low end.
    unsure = gaps**2 <= SURE**2 * variance
    lows = value + growth[~unsure].sum(axis=0) - np.abs(growth[unsure]).sum(axis=0)
    return _estimate(value, lows - (1 + lows) * unseen, highs + (1 - highs) * unseen, least_shift)


def _auroc(cells: Cells, sums: Sums, hits: int, n: int, least_shift: float) -> Estimate:
    value = (cells.rows * cells.placement)[cells.correct].sum() / hits
    # Either outcome's mean placement is the AUROC; to first order their errors add, as in DeLong's variance.
    means = sums.placement / sums.rows
    aurocs = means[0] + means[1] - value
    rarer = int(2 * hits < n)
    unseen = sums.unseen / (sums.rows[rarer] + sums.unseen)
    return _estimate(value, aurocs - means[rarer] * unseen, aurocs + (1 - means[rarer]) * unseen, least_shift)


def _estimate(value: float, lows: Floats, highs: Floats, least_shift: float) -> Estimate:
    """Take each end from its own resamples, and at least as far out as one more unit could move the value."""
    value = min(float(value), 1.0)
    rank = max(int(TAIL * (len(lows) + 1)), 1)
    lows.partition(rank - 1)
    highs.partition(-rank)
    low = min(float(lows[rank - 1]), value * (1 - least_shift))
    high = max(float(highs[-rank]), value + (1 - value) * least_shift)
    return Estimate(value, max(low, 0.0), min(high, 1.0))
