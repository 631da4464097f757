"""What the statistics return."""

from msgspec import Struct

TAIL = 0.025
"""What a 95% interval leaves out at each end."""
Z = 1.959963984540054


class Estimate(Struct, frozen=True):
    """A value and its 95% interval. All three are None where the value is undefined."""

    value: float | None
    low: float | None
    high: float | None


UNDEFINED = Estimate(None, None, None)


class Scores(Struct, frozen=True):
    """The five metrics over `n` rows."""

    n: int
    accuracy: Estimate
    mean_confidence: Estimate
    brier: Estimate
    ece: Estimate
    auroc: Estimate
