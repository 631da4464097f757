"""Puts an unexpected 429 to the test.

At a low pace, scattered 429s and those of a limit look alike for minutes. But a limit that has just refused
one request has no room for a few more at once, whereas scatter takes no notice.
"""

from math import inf

_REQUESTS = 4
_CONVICTING = 2  # of them refused
_VERDICT_SECONDS = 0.3  # for their 429s to come back


class Trial:
    def __init__(self, after: int) -> None:
        self._last = after + _REQUESTS
        self._refused = 0
        self._ends_at = inf

    def hurries(self, number: int, now: float) -> bool:
        """Whether the request after this one goes at once."""
        if number == self._last:
            self._ends_at = now + _VERDICT_SECONDS
        return number < self._last

    def convicts(self, number: int) -> bool:
        self._refused += number <= self._last
        return self._refused >= _CONVICTING

    def is_passed(self, now: float) -> bool:
        return now >= self._ends_at


class Trials:
    """A trial costs 429s if the limit is real, so they grow rarer until one is passed."""

    def __init__(self) -> None:
        self._held = self._declined = 0

    def open(self, after: int, *, at_once: bool) -> Trial | None:
        if self._declined < self._held**2 // 2 + (not at_once):
            self._declined += 1
            return None
        self._held, self._declined = self._held + 1, 0
        return Trial(after)
