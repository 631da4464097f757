"""The interval for a share of independent rows."""

from math import sqrt
from numbers import Integral

from evald.errors import InputError
from evald.stats.estimate import UNDEFINED, Estimate

_Z = 1.959963984540054


def proportion(successes: int, total: int) -> Estimate:
    """`successes / total` with its 95% Agresti-Coull interval; undefined when `total` is 0."""
    if not (isinstance(successes, Integral) and isinstance(total, Integral) and 0 <= successes <= total):
        raise InputError(
            f"a proportion needs whole numbers with 0 <= successes <= total, not {successes!r} of {total!r}"
        )
    successes, total = int(successes), int(total)
    if total == 0:
        return UNDEFINED
    # Wilson's interval has the same centre, but covers as little as 84% next to 0 and 1.
    padded_total = total + _Z**2
    centre = (successes + _Z**2 / 2) / padded_total
    margin = _Z * sqrt(centre * (1 - centre) / padded_total)
    return Estimate(successes / total, max(0.0, centre - margin), min(1.0, centre + margin))
