"""The interval for a share of independent rows."""

from math import sqrt
from numbers import Integral

from evald.errors import InputError
from evald.stats.estimate import UNDEFINED, Estimate, Z


def proportion(successes: int, total: int) -> Estimate:
    """`successes / total` with its 95% Wilson interval, corrected for continuity."""
    if not (isinstance(successes, Integral) and isinstance(total, Integral) and 0 <= successes <= total):
        raise InputError(
            f"a proportion needs whole numbers with 0 <= successes <= total, not {successes!r} of {total!r}"
        )
    successes, total = int(successes), int(total)
    if total == 0:
        return UNDEFINED
    return Estimate(successes / total, _low(successes, total), 1 - _low(total - successes, total))


def _low(successes: int, total: int) -> float:
    if successes == 0:
        return 0.0
    # Without this half row, coverage falls as low as 84% next to 0 and 1.
    count = successes - 0.5
    margin = Z * sqrt(count * (total - count) / total + Z**2 / 4)
    return (count + Z**2 / 2 - margin) / (total + Z**2)
