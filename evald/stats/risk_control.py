"""Thresholds on a score, each with a bound on the error rate above it. All the bounds hold together.

Going down the distinct scores, the rows above each one are tested by Clopper and Pearson's exact bound. That
test's share of the allowed failure depends only on how many rows are above and at the score. Given those
counts, the rows above are independent draws from above it, so the test is exact though the data chose it; and
the shares never add up to more than the whole. A threshold is the least score that it keeps, so equal scores
stay together.
"""

import numpy as np
from msgspec import Struct
from scipy.special import betaincinv

from evald.stats.inputs import Flags, Floats, Integers

ASSURANCE = 0.95
# The allowed failure goes to keeping every row, to a few evenly spaced ranks, and thinly to every rank.
_KEEP_ALL, _SPACED, _EVERY = 0.2, 0.4, 0.4
_MOST_SPACED = 100


class Thresholds(Struct, frozen=True):
    """From the strictest to the one that keeps every row."""

    least: Floats
    kept: Integers
    wrong: Integers
    error_at_most: Floats


def bounded_thresholds(score: Floats, correct: Flags) -> Thresholds:
    """The rows must be independent of each other, and of whatever shaped the score."""
    n = len(score)
    levels, level_of_row, rows = np.unique(-score, return_inverse=True, return_counts=True)
    kept = rows.cumsum()
    wrong = np.bincount(level_of_row[~correct], minlength=len(levels)).cumsum()
    spaced = min(max(round(n**0.5 / 2), 1), _MOST_SPACED)
    spent = _SPACED * (kept * spaced // max(n, 1)) / spaced + _EVERY * kept / max(n, 1)
    allowed = (1 - ASSURANCE) * np.append(np.diff(spent), _KEEP_ALL)[: len(levels)]
    bounds = np.where(wrong < kept, 1 - betaincinv(np.maximum(kept - wrong, 1), wrong + 1, allowed), 1.0)
    return Thresholds(0.0 - levels, kept, wrong, bounds)
