"""Finds a rate limit from 429s alone.

Between two 429s a server accepts just what its limit allows, so accepted / elapsed measures the limit. The
pace restarts a little under that, lingers near it and then climbs ever faster, as in TCP's CUBIC, until the
next 429 gives a new measure.
"""

from math import exp, inf
from typing import NamedTuple

from evald.engine.pacing.ramp import CATCH_UP
from evald.engine.pacing.scatter import Scatter
from evald.engine.pacing.ticket import Ticket

_MARGIN = 0.03  # how far under the measured limit the pace restarts
# It is back at the limit after so many seconds or requests, whichever is later. Each probe costs a 429.
_CYCLE_SECONDS = 2.0
_CYCLE_REQUESTS = 30
# Retry-After comes in whole seconds, so 1 says little: it holds the request, but not at once the model.
_VAGUE_WAIT = 1.0
_FIRST_PAUSE = 0.5
_SHORTEST_PAUSE = 0.03
_LONGEST_GUESSED_PAUSE = 6.0
_SLOWEST = 1 / 60
_IDLE_SECONDS = 3.0
_FUTILE_CUTS = 5


class _Mark(NamedTuple):
    at: float
    accepted: int


class HiddenLimit:
    def __init__(self) -> None:
        self.ready_at = -inf
        self.rate: float | None = None  # requests a second, as last measured
        self._scatter = Scatter()
        self._sent = self._refused = 0
        self._rough = False  # the measure may be far too low, so the pace climbs fast
        self._resumed_at = -inf
        self._resumed_after = 0  # the number of the last request before the pause
        self._pause = 0.0
        self._pauses = 0  # in a row, with nothing accepted between them
        self._since = self._measured_since = self._recent = self._latest = _Mark(-inf, 0)
        self._early_cuts: list[tuple[int, float]] = []  # the request's number, and the rate before the cut

    def sent(self, now: float) -> None:
        if now - self.ready_at > _IDLE_SECONDS:
            self._since = self._recent = self._latest = _Mark(now, self._sent - self._refused)
        elif now - self._latest.at > 1 and self._sent - self._refused - self._latest.accepted >= 8:
            self._recent, self._latest = self._latest, _Mark(now, self._sent - self._refused)
        self._sent += 1
        if self.rate is None:
            self.ready_at = now
        else:
            self.ready_at = max(self.ready_at, now - CATCH_UP) + 1 / self._pace(now, self.rate)

    def pause(self, until: float) -> None:
        self.ready_at = max(self.ready_at, until)
        self._resumed_at = max(self._resumed_at, until)
        self._resumed_after = self._sent

    def is_limit(self, ticket: Ticket, retry_after: float | None, *, certain: bool) -> bool:
        """Hear of a 429, and say whether it calls for a lower pace."""
        self._refused += 1
        if ticket.number <= self._resumed_after:  # it was on its way when the pause began
            if retry_after and retry_after > _VAGUE_WAIT:
                self.pause(ticket.sent_at + retry_after)
            return False
        if self._is_still_closed(ticket) and not self._scatter.share:
            return True
        near_limit = self.rate is not None and not (self._rough and self._scatter.share)
        emphatic = (retry_after or 0) > _VAGUE_WAIT and self._refused == 1
        return self._scatter.is_limit(ticket.number, near_limit=near_limit) or certain or emphatic

    def slow_down(self, now: float, ticket: Ticket, retry_after: float | None, *, was_even: bool) -> None:
        """`was_even`: the requests followed a stated rate, so the limit is not far under their pace."""
        before = self.rate
        surprised = before is None or self._cycles(ticket.sent_at, before) > 4
        if self._is_still_closed(ticket):
            self._pauses += 1
            self._pause = min(self._pause * 2.5, _LONGEST_GUESSED_PAUSE)
        elif self._is_futile(ticket):
            return
        else:
            self._pauses = 1
            self._pause = _FIRST_PAUSE if before is None and not was_even else _SHORTEST_PAUSE
            self._pause = max(self._pause, min(1 / (before or inf), _LONGEST_GUESSED_PAUSE))
            self._rough = not was_even and before is None
            self._measured_since = self._since
        if retry_after and (retry_after > _VAGUE_WAIT or self._rough or self._pauses > 2):
            self._pause = retry_after

        refusal = _Mark(ticket.sent_at, ticket.number - self._refused)
        # A long pause waits for a window to end, so it is part of the time that the accepted requests took.
        long = self._rough or self._pause >= _VAGUE_WAIT
        end = _Mark(now + self._pause, refusal.accepted) if long else refusal
        self.rate = max(_rate_between(self._measured_since, end), _SLOWEST)
        if surprised:
            self.rate = max(self.rate, 0.9 * _rate_between(self._recent, end))
        if before and not long:
            self.rate = min(self.rate, self._pace(ticket.sent_at, before))
        if before and self._pause > 2 * _VAGUE_WAIT and self.rate < 0.7 * before:
            self._rough = True  # an outage looks the same
        self._since = self._recent = self._latest = end
        self.ready_at = now
        self.pause(now + self._pause)

    def _is_still_closed(self, ticket: Ticket) -> bool:
        return self.rate is not None and ticket.number - self._refused <= self._since.accepted

    def _is_futile(self, ticket: Ticket) -> bool:
        """If cut after cut leaves the 429s as they were, they are scatter, and the cuts are undone."""
        if self.rate is None or (not self._rough and self._cycles(ticket.sent_at, self.rate) > 1):
            self._early_cuts.clear()
            return False
        self._early_cuts.append((ticket.number, self.rate))
        if len(self._early_cuts) < _FUTILE_CUTS:
            return False
        self._scatter.assume(_FUTILE_CUTS - 2, ticket.number - self._early_cuts[1][0])
        self.rate = max(rate for _, rate in self._early_cuts[1:])
        self._rough = True
        self._early_cuts.clear()
        return True

    def _cycles(self, now: float, rate: float) -> float:
        return max(now - self._resumed_at, 0) / max(_CYCLE_SECONDS, _CYCLE_REQUESTS / rate)

    def _pace(self, now: float, rate: float) -> float:
        if self._rough:
            seconds = max(now - self._resumed_at, 0)
            growth = exp(min(0.25 * seconds + 0.03 * seconds**2, 20))
        else:
            past = self._cycles(now, rate) - 1
            growth = 1 + _MARGIN * past**3 + max(past - 1.3, 0) ** 2
        # Not all of the scatter is made up for, or a limit mistaken for scatter would keep the mistake alive.
        return rate * growth / (1 - 0.7 * self._scatter.share)


def _rate_between(start: _Mark, end: _Mark) -> float:
    return max(end.accepted - start.accepted, 1) / max(end.at - start.at, _SHORTEST_PAUSE)
