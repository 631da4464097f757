"""Numbers and lists as a reader sees them."""

from collections.abc import Callable, Iterable
from typing import Protocol

from evald.text import counted as counted

UNDEFINED = "n/a"
Format = Callable[[float], str]


class Interval(Protocol):
    @property
    def value(self) -> float | None: ...
    @property
    def low(self) -> float | None: ...
    @property
    def high(self) -> float | None: ...


def decimal(value: float) -> str:
    return f"{value:z.3f}".replace("-", "−")


def percent(value: float) -> str:
    """Only all and none read as 100% and 0%."""
    if 0 < value < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= value < 1 else f"{value:.1%}"


def setting(share: float) -> str:
    """A share that someone chose, with no digits added or lost."""
    return f"{share * 100:.6g}%"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def whole(value: float) -> str:
    return f"{value:,.0f}"


def span(low: float, high: float, form: Format) -> str:
    first, last = form(low).removesuffix("%"), form(high).removesuffix("%")
    return f"{first} to {last}" if low < 0 else f"{first}–{last}"


def interval(estimate: Interval, form: Format) -> str:
    return "" if estimate.low is None or estimate.high is None else span(estimate.low, estimate.high, form)


def with_interval(estimate: Interval, form: Format, lead: str = "95% CI ") -> str:
    if estimate.value is None:
        return UNDEFINED
    ends = interval(estimate, form)
    return f"{form(estimate.value)} ({lead}{ends})" if ends else form(estimate.value)


def extent(values: Iterable[float], form: Format) -> str:
    ordered = sorted(values)
    first, last = form(ordered[0]), form(ordered[-1])
    return first if first == last else f"{first} to {last}"


def listed(items: Iterable[str], most: int | None = None) -> str:
    words = list(items)
    if most is not None and len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} others"]
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)
