"""The pace between one 429 and the next."""

from math import exp

# Shares of the measured limit: where the pace lingers, and how far under and over that it starts and ends.
_PLATEAU, _DIP, _PEAK = 0.985, 0.015, 0.045
# It is back at the limit after so many seconds or requests, whichever is later. Each probe costs a 429.
_CYCLE_SECONDS = 1.4
_CYCLE_REQUESTS = 25
_LONGEST_CYCLE = 600.0
_SLOWEST = 1 / 60


class Climb:
    """As in TCP's CUBIC: start under the limit, linger near it, then rise ever faster in case it is gone.

    A `rough` rate may be far too low, so it rises at once. `window` is how long the server stayed closed:
    one that counts over a minute shows the effect of a pace only after a minute.
    """

    def __init__(self, rate: float, began: float, *, rough: bool = False, window: float) -> None:
        self.rate = max(rate, _SLOWEST)
        self.rough = rough
        self._began = began
        self._cycle = min(max(_CYCLE_SECONDS, _CYCLE_REQUESTS / self.rate, window), _LONGEST_CYCLE)
        self._rise_seconds = (
            max(min(8 / self.rate, 1.6), 1.15, window / 4) if rough else max(1, self._cycle / 4)
        )

    def linger(self, requests: float) -> None:
        """Put off the next probe for so many requests, but for no more than three times the usual."""
        self._cycle = min(
            max(self._cycle, min(requests / 2, 3 * _CYCLE_REQUESTS) / self.rate), _LONGEST_CYCLE
        )

    def pace(self, now: float) -> float:
        seconds = max(now - self._began, 0)
        if self.rough:
            return self.rate * _rise(seconds / self._rise_seconds)
        past = min(seconds / self._cycle, 2) - 1
        lingering = _PLATEAU + (_DIP if past < 0 else _PEAK) * past**3
        return self.rate * lingering * _rise(max(seconds - 2 * self._cycle, 0) / self._rise_seconds)

    def is_early(self, now: float) -> bool:
        """Whether the measured limit cannot account for a 429 yet."""
        return now - self._began < self._cycle


def _rise(steps: float) -> float:
    return exp(min(0.1 * steps + 0.06 * steps**3, 20))
