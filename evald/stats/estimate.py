"""What the statistics return."""

from msgspec import Struct


class Estimate(Struct, frozen=True):
    """A value and its 95% interval, on 0 to 1. All three are None where the value is undefined."""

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
