"""The Brier score in three parts, its skill, and the ECE of perfect calibration."""

from math import exp, log, sqrt

import numpy as np
from msgspec import Struct
from scipy.optimize import isotonic_regression
from scipy.special import bdtr

from evald.stats.estimate import UNDEFINED, Estimate, Z
from evald.stats.inputs import Flags, Floats, Integers
from evald.stats.means import Binned
from evald.stats.sample import BINS, bin_of


class Decomposition(Struct, frozen=True):
    miscalibration: Estimate
    discrimination: Estimate
    uncertainty: Estimate
    skill: Estimate


def decompose(
    confidence: Floats, correct: Flags, groups: Integers | None, accuracy: Estimate, brier: Estimate
) -> Decomposition:
    """`accuracy` and `brier` are those of the same rows, with their intervals."""
    if accuracy.value is None or accuracy.low is None or accuracy.high is None:
        return Decomposition(UNDEFINED, UNDEFINED, UNDEFINED, UNDEFINED)
    n = len(confidence)
    sizes = np.ones(1) if groups is None else np.bincount(groups)
    unit_share = float(sizes @ sizes / sizes.sum() / n)
    fitted = _isotonic(confidence, correct)
    fitted_error = (fitted - correct) ** 2
    stated_error, plain_error = (confidence - correct) ** 2, (accuracy.value - correct) ** 2

    # The fit follows noise too. As in Mallows' Cp, each step can gain twice the variance of its rows.
    steps, step_of_row = np.unique(fitted, return_inverse=True)
    binned = Binned(step_of_row, len(steps), groups)
    noise = 2 * float((binned.variances(correct.astype(np.float64)) / binned.rows).sum()) / n + unit_share
    floor = _variance(fitted - correct, groups)

    def gain(errors: Floats, most: float) -> Estimate:
        gains = errors - fitted_error
        value = max(float(gains.mean()), 0.0)
        # A gain is a squared distance, so its square root is what varies evenly.
        error = sqrt(max(_variance(gains, groups) / (4 * value) if value > 1e-12 else 0.0, floor))
        low = max(sqrt(max(value - noise, 0.0)) - Z * error, 0.0) ** 2
        high = (sqrt(value) + Z * error) ** 2 + Z * unit_share
        return Estimate(value, low, max(min(high, most), value))

    ends = (accuracy.low, accuracy.high, min(max(0.5, accuracy.low), accuracy.high))
    spreads = [end * (1 - end) for end in ends]
    uncertainty = Estimate(accuracy.value * (1 - accuracy.value), min(spreads), max(spreads))
    return Decomposition(
        miscalibration=gain(stated_error, 1.0),
        discrimination=gain(plain_error, 0.25),
        uncertainty=uncertainty,
        skill=_skill(stated_error, plain_error, groups, unit_share, brier, uncertainty),
    )


def _isotonic(confidence: Floats, correct: Flags) -> Floats:
    """For each row, the share right under the closest curve that never falls as confidence rises."""
    _, level_of_row, rows = np.unique(confidence, return_inverse=True, return_counts=True)
    curve: Floats = isotonic_regression(np.bincount(level_of_row, correct) / rows, weights=rows).x
    return curve[level_of_row]


def _variance(values: Floats, groups: Integers | None) -> float:
    """Of the mean, over resamples of the groups."""
    centred = values - values.mean()
    return (
        float(np.square(centred if groups is None else np.bincount(groups, centred)).sum()) / len(values) ** 2
    )


def _skill(
    stated: Floats, plain: Floats, groups: Integers | None, unit_share: float, brier: Estimate, base: Estimate
) -> Estimate:
    if not base.value or not base.low or not base.high:
        return UNDEFINED
    assert brier.value is not None and brier.low is not None and brier.high is not None
    ratio, least, most = brier.value / base.value, brier.low / base.high, brier.high / base.low
    if ratio > 1e-9:
        unseen = (unit_share / min(brier.value, base.value)) ** 2 / 2
        margin = Z * sqrt(_variance(stated / brier.value - plain / base.value, groups) + unseen)
        least, most = max(least, ratio * exp(-margin)), exp(min(log(most), log(ratio) + margin))
    return Estimate(1 - ratio, 1 - most, 1 - least)


def calibrated_ece(confidence: Floats, correct: Flags, groups: Integers | None) -> float | None:
    """The mean ECE of a model that states these confidences and is right exactly as often as it says."""
    if not len(confidence):
        return None
    # A true confidence of 0 or 1 adds no gap.
    chancy = (confidence > 0) & (confidence < 1)
    stated = confidence[chancy]
    bins = bin_of(stated)
    alone = Binned(bins, BINS, None)
    rows, copies = np.maximum(alone.rows, 1), np.ones(BINS)
    if groups is not None:
        # Samples of a question that agree count as copies of one answer.
        together, gaps = Binned(bins, BINS, groups[chancy]), stated - correct[chancy]
        apart = alone.variances(gaps)
        copies = np.divide(
            together.variances(gaps), apart, out=together.squared_sizes / rows, where=apart > 1e-9
        )
    draws = np.maximum(np.round(rows / np.maximum(copies, 1)), 1).astype(np.int64)
    chance = (alone.totals(stated) / rows).clip(1e-300, 1 - 1e-16)
    # De Moivre's mean absolute deviation of a binomial, scaled to the bin's own variance.
    below = np.minimum(np.floor(draws * chance), draws - 1)
    mass = bdtr(below, draws - 1, chance) - np.where(
        below > 0, bdtr(np.maximum(below - 1, 0), draws - 1, chance), 0
    )
    scale = np.sqrt(alone.totals(stated * (1 - stated)) / (rows * chance * (1 - chance)))
    return float((2 * rows * chance * (1 - chance) * mass * scale).sum()) / len(confidence)
