"""Measures a rate limit from what a server accepted before it refused.

Between two 429s a token bucket accepts just what its limit allows, so accepted / elapsed measures it. A
window keeps no unused allowance, so there the count over the last window is the measure. The higher of the
two is tried first: too fast costs one more 429, too slow costs time.
"""

from collections import deque
from contextlib import suppress
from math import inf
from typing import NamedTuple

from evald.engine.pacing.climb import Climb
from evald.engine.pacing.schedule import SHORT_WINDOW

_FEW = 5  # accepted requests, too few for a measure
_LONG_WINDOW = 2.5
_EDGE = 0.008  # seconds: a request sent just before a window may have arrived in it
_LONGEST_WINDOW = 60.0
_AVERAGES_TRUSTED = 15
_FIRST_CUT, _SMALL_CUT = 0.12, 3  # a share of the rate, and requests a second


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
        self._failed_tries = 0
        self._cuts = 0  # of the rate, since the last full measure
        self._recent: deque[float] = deque()  # when the accepted requests of about one window were sent
        self._since = Mark(-inf, 0)  # where the next measure begins
        # The latest closure: its first 429, and where the measure and the rate stood before it.
        self.closed_at = self._closed_since = self._since
        self._rate_before: float | None = None

    def sent(self, now: float, accepted: int, *, after_idling: bool) -> None:
        if after_idling:
            self._since = Mark(now, accepted)
        self._recent.append(now)
        while now - self._recent[0] > self.window + SHORT_WINDOW:
            self._recent.popleft()

    def refused(self, sent_at: float) -> None:
        with suppress(ValueError):
            self._recent.remove(sent_at)

    def last_window(self, end: float) -> list[float]:
        return [at for at in self._recent if end - self.window - _EDGE < at <= end]

    def is_full(self, at: float, rate: float) -> bool:
        """Whether the last window took as many whole requests as that rate allows."""
        return len(self.last_window(at)) >= int(rate * self.window)

    def closed(self, refusal: Mark, before: Climb | None) -> None:
        self.closed_at, self._closed_since = refusal, self._since
        self._rate_before = before.rate if before else None

    def measure(self, now: float, before: Climb | None, *, stated: bool) -> Climb:
        """The pace to take up after a short pause. Under a `stated` limit, cuts are gentler."""
        refusal, since, fallback = self.closed_at, self._since, self.fallback
        lately = self._lately(refusal.at)
        self.fallback = 0
        if before is None:
            self._since = refusal
            return Climb(max(lately, 1), now, rough=True, window=self.window)
        early = not before.rough and before.is_early(refusal.at)
        pace = before.pace(refusal.at)
        if refusal.at - since.at < 0.9 * SHORT_WINDOW or (
            refusal.accepted - since.accepted < _FEW and not lately
        ):
            # Too soon for a measure of its own, so the next 429 extends it. Counts are whole, so it leans
            # by half a request: towards the fallback if there is one, and else against a deep cut.
            rate = max(since.rate_until(refusal.at, refusal.accepted + (-0.5 if fallback else 0.5)), fallback)
            # One 429 may be chance, so the cuts deepen only as they follow each other.
            cut = max(_FIRST_CUT * before.rate, _SMALL_CUT) * 3 ** min(self._cuts, 4) / (4 if stated else 1)
            least = before.rate - cut
            self._cuts += 1
            if rate < least:
                self.fallback = fallback
            rate = min(max(rate, least), pace)
        else:
            rate = since.rate_until(refusal.at, refusal.accepted)
            if (
                self._trusted_averages
                and not early
                and 0.95 < rate / before.rate < 1.06
                and lately < 1.5 * rate
            ):
                self._trusted_averages -= 1
            else:
                higher = min(lately, 0.98 * pace) if early else lately
                self.fallback = rate if higher > 1.05 * rate and not early else 0
                rate = max(rate, higher)
            self._since, self._cuts = refusal, 0
        if early and rate < 1.06 * fallback and not stated:  # the lower measure was right, as for a bucket
            self._trusted_averages = self._failed_tries = min(2 * self._failed_tries + 2, _AVERAGES_TRUSTED)
        if self.window > _LONG_WINDOW:
            rate = max(rate, lately)
        return Climb(rate, now, window=self.window)

    def measure_again(self, now: float, refused_at: float, before: Climb) -> Climb:
        """The server is still closed, so a window holds no more than was accepted over the last one."""
        self._cuts += 1
        self._trusted_averages = 0
        rate = min(before.rate, self._lately(refused_at) or inf)
        return Climb(rate, now, rough=before.rough or rate < (self._rate_before or 0) / 3, window=self.window)

    def measure_with_pause(self, resume: Mark, *, told: bool) -> Climb:
        """A long pause waits for a window to end, so it is part of the time that the requests took.

        One that was not `told` by Retry-After is a guess, and shows a long window only if it is very long.
        """
        closed_for = resume.at - self.closed_at.at
        rate = self._closed_since.rate_until(resume.at, resume.accepted + (0 if told else 0.5))
        if closed_for < (_LONG_WINDOW if told else 2 * _LONG_WINDOW):
            rate = max(rate, 0.9 * self._lately(self.closed_at.at))
            self._since = self.closed_at
        else:
            whole = resume.at - self._closed_since.at
            shown = whole if whole < 1.15 * _LONGEST_WINDOW else closed_for
            self.window = max(self.window, min(shown, _LONGEST_WINDOW))
            if self._rate_before:
                rate = min(max(rate, self._lately(resume.at)), 2 * rate)
            self._since = resume
        self.fallback = 0
        rough = self._rate_before is None or rate < self._rate_before / 3  # a sudden fall may be an outage
        return Climb(rate, resume.at, rough=rough, window=self.window)

    def _lately(self, end: float) -> float:
        """The rate accepted over one window, or 0 if that was too few to tell."""
        count = len(self.last_window(end))
        return count / self.window if count >= 2 else 0
