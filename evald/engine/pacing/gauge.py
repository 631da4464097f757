"""Measures a rate limit from what a server accepted before it refused.

Between two 429s a token bucket accepts just what its limit allows, so accepted / elapsed measures it. A
window keeps no unused allowance, so there the pace of the last window is the measure. The higher of the two
is tried first: too fast costs one more 429, too slow costs time.
"""

from collections import deque
from math import inf
from typing import NamedTuple

from evald.engine.pacing.climb import Climb

SHORT_WINDOW = 1.0
_LONG_WINDOW = 2.5
_LONGEST_WINDOW = 60.0
_FEW = 5  # accepted requests, too few for a measure
_AVERAGES_TRUSTED = 8


class Mark(NamedTuple):
    at: float
    accepted: int  # since the model's first request

    def rate_until(self, at: float, accepted: float) -> float:
        return max(accepted - self.accepted, 1) / max(at - self.at, 0.03)


class Gauge:
    def __init__(self) -> None:
        self.window = SHORT_WINDOW  # what the server counts over, as far as its closures have shown
        self.fallback = 0.0  # the lower measure, while the higher is being tried
        self._trusted_averages = 0  # the higher was refused at once, so it is not tried for a while
        self._recent: deque[tuple[float, int]] = deque()  # marks of the requests of about one window
        self._since = Mark(-inf, 0)  # where the next measure begins
        # The latest closure: its first 429, and where the measure and the rate stood before it.
        self._closed = self._closed_since = self._since
        self._rate_before: float | None = None

    @property
    def window_is_long(self) -> bool:
        return self.window > _LONG_WINDOW

    def sent(self, now: float, accepted: int, *, after_idling: bool) -> None:
        if after_idling:
            self._since = Mark(now, accepted)
        self._recent.append((now, accepted))
        while now - self._recent[0][0] > self.window + SHORT_WINDOW:
            self._recent.popleft()

    def closed(self, refusal: Mark, before: Climb | None) -> None:
        self._closed, self._closed_since = refusal, self._since
        self._rate_before = before.rate if before else None

    def measure(self, now: float, before: Climb | None) -> Climb:
        """The pace to take up after a short pause."""
        refusal, since, fallback = self._closed, self._since, self.fallback
        self.fallback = 0
        if refusal.at - since.at < 0.9 * SHORT_WINDOW or refusal.accepted - since.accepted < _FEW:
            # Too soon for a measure of its own, so the next 429 extends it. Counts are whole, so it leans
            # by half a request: towards the fallback if there is one, and else against a deep cut.
            rate = max(since.rate_until(refusal.at, refusal.accepted + (-0.5 if fallback else 0.5)), fallback)
            rate = min(rate, before.pace(refusal.at)) if before else rate
            if fallback:
                self._trusted_averages = _AVERAGES_TRUSTED
        else:
            early = before is not None and not before.rough and before.is_early(refusal.at)
            rate = since.rate_until(refusal.at, refusal.accepted + 0.5 * early)
            lately = self._lately(refusal)
            steady = before is not None and 0.85 * before.rate < rate < 1.12 * before.rate
            self._trusted_averages = self._trusted_averages - 1 if steady else 0
            if lately > rate and not (early and steady) and self._trusted_averages <= 0:
                self.fallback = rate if lately > 1.08 * rate else 0
                rate = lately
            self._since = refusal
        if self.window_is_long:
            rate = max(rate, self._lately(refusal))
        return Climb(rate, now, window=self.window)

    def measure_with_pause(self, resume: Mark, *, told: bool) -> Climb:
        """A long pause waits for a window to end, so it is part of the time that the requests took.

        One that was not `told` by Retry-After is a guess, and shows a long window only if it is very long.
        """
        closed_for = resume.at - self._closed.at
        rate = self._closed_since.rate_until(resume.at, resume.accepted + (0 if told else 0.5))
        if closed_for < (_LONG_WINDOW if told else 2 * _LONG_WINDOW):
            rate = max(rate, 0.9 * self._lately(self._closed))
            self._since = self._closed
        else:
            whole = resume.at - self._closed_since.at
            shown = whole if whole < 1.15 * _LONGEST_WINDOW else closed_for
            self.window = max(self.window, min(shown, _LONGEST_WINDOW))
            if self._rate_before:
                rate = min(max(rate, self._lately(resume)), 2 * rate)
            self._since = resume
        self.fallback = 0
        rough = self._rate_before is None or rate < self._rate_before / 3  # a sudden fall may be an outage
        return Climb(rate, resume.at, rough=rough, window=self.window)

    def _lately(self, end: Mark) -> float:
        """The rate accepted over one window, or 0 if that was too few to tell."""
        began = end.at - self.window
        first = next((accepted for at, accepted in self._recent if at > began), end.accepted)
        return (end.accepted - first) / self.window if end.accepted - first >= 3 else 0
