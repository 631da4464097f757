"""Finds a rate limit from 429s alone.

Between two 429s a token bucket accepts just what its limit allows, so accepted / elapsed measures it. A window
keeps no unused allowance, so there the pace of the last second is the measure. The higher of the two is tried
first: too fast costs one more 429, too slow costs time.
"""

from collections import deque
from math import inf
from typing import NamedTuple

from evald.engine.pacing.climb import Climb
from evald.engine.pacing.ramp import CATCH_UP
from evald.engine.pacing.scatter import Scatter
from evald.engine.pacing.ticket import Ticket
from evald.engine.pacing.trial import Trial, Trials

# Retry-After comes in whole seconds, so 1 says little: once there is a pace, it holds only its own request.
_SHORT_WINDOW = 1.0
_LONG_WINDOW = 2.5
_LONGEST_WINDOW = 70.0  # a minute, and the longest guessed pause
_AVERAGES_TRUSTED = 8
_SHORTEST_PAUSE = 0.03
_LONGEST_GUESSED_PAUSE = 8.0
_PROBE_SECONDS = 0.2  # for the first request after a guessed pause to be refused
_FEW = 5  # accepted requests, too few for a measure
# Requests a second under which an unexpected 429, and then any 429, is put to a trial.
_SLOW, _VERY_SLOW = 15, 4.2
_IDLE_SECONDS = 3.0


class _Mark(NamedTuple):
    at: float
    accepted: int

    def rate_until(self, at: float, accepted: float) -> float:
        return max(accepted - self.accepted, 1) / max(at - self.at, _SHORTEST_PAUSE)


class HiddenLimit:
    def __init__(self) -> None:
        self.ready_at = -inf
        self._climb: Climb | None = None
        self._scatter = Scatter()
        self._sent = self._refused = 0
        self._resumed_after = 0  # the number of the last request before the pause
        self._pause = 0.0
        self._closed = _Mark(-inf, -1)  # the first of the latest 429s with nothing accepted between them
        self._closed_first = True
        self._since = self._closed_since = _Mark(-inf, 0)  # where the present and the last measure began
        self._window = _SHORT_WINDOW  # the longest that the server has stayed closed
        self._recent: deque[tuple[float, int]] = deque()  # marks of the requests of about one window
        self._fallback = 0.0  # the lower measure, while the higher is being tried
        self._trusted_averages = 0  # the higher was refused at once, so it is not tried for a while
        self._trials = Trials()
        self._trial: Trial | None = None
        self._refusals: deque[int] = deque(maxlen=6)

    def sent(self, now: float, in_flight: int) -> None:
        accepted, recent = self._sent - self._refused, self._recent
        if in_flight == 1 and now - self.ready_at > _IDLE_SECONDS:
            self._since = _Mark(now, accepted)
        recent.append((now, accepted))
        while now - recent[0][0] > self._window + _SHORT_WINDOW:
            recent.popleft()
        self._sent += 1
        if self._climb and self._trial and self._trial.is_passed(now):
            self._trials = Trials()
            self._scatter.assume(len(self._refusals), self._sent - self._refusals[0] + _FEW)
            self._climb, self._trial = Climb(2 * self._climb.rate, now, rough=True, window=0.25), None
        if self._climb is None or (self._trial and self._trial.hurries(self._sent, now)):
            self.ready_at = now
        else:
            self.ready_at = max(self.ready_at, now - CATCH_UP) + 1 / self._climb.pace(now)
        if self._is_safe(now):
            self._scatter.sent_safely()
        if self._sent == self._resumed_after + 1 and self._pause > _SHORT_WINDOW:
            self.ready_at = max(self.ready_at, now + _PROBE_SECONDS)

    def pause(self, until: float) -> None:
        self.ready_at = max(self.ready_at, until)
        self._resumed_after = self._sent
        self._scatter.blame_limit()
        self._trial = None

    def is_limit(self, ticket: Ticket, retry_after: float | None, *, certain: bool, was_even: bool) -> bool:
        """Hear of a 429, and say whether it calls for a lower pace."""
        self._refused += 1
        emphatic = (retry_after or 0) > _SHORT_WINDOW
        if ticket.number <= self._resumed_after:  # it was on its way when the pause began
            if retry_after and emphatic:
                self.pause(ticket.sent_at + retry_after)
            return False
        if certain:
            return True
        if self._trial:
            return self._trial.convicts(ticket.number)
        self._refusals.append(ticket.number)
        climb, safe, scatter = self._climb, self._is_safe(ticket.sent_at), self._scatter.share
        near_limit = not (climb.rough and scatter) if climb else was_even
        proven = self._scatter.is_limit(ticket.number, near_limit=near_limit, safe=safe)
        if scatter and not proven:
            return False
        if emphatic or self._is_still_closed(ticket):
            return True
        if climb is None:
            return proven
        expected = not safe or self._fallback > 0 or (climb.rough and climb.rate < _SLOW)
        if climb.rate >= (_VERY_SLOW if expected else _SLOW) or self._window > _LONG_WINDOW:
            return proven or expected
        self._trial = self._trials.open(self._sent)
        if self._trial:
            self.ready_at = ticket.sent_at
        return not self._trial

    def slow_down(self, now: float, ticket: Ticket, retry_after: float | None, *, was_even: bool) -> None:
        """`was_even`: the requests followed a stated rate, so the limit is not far under their pace."""
        refusal = _Mark(ticket.sent_at, ticket.number - self._refused)
        before = self._climb
        if self._is_still_closed(ticket):
            self._pause = min(self._pause * 2.5, _LONGEST_GUESSED_PAUSE)
        else:
            self._closed, self._closed_since = refusal, self._since
            self._closed_first = before is None
            self._pause = _SHORT_WINDOW
            if before or was_even:
                self._measure(now, refusal)
        if retry_after and (retry_after > _SHORT_WINDOW or self._pause >= _SHORT_WINDOW):
            self._pause = retry_after
        resume = now + self._pause
        if self._climb is None or self._pause >= _SHORT_WINDOW:
            self._measure_with_pause(resume, refusal.accepted)
        self.ready_at = now
        self.pause(resume)

    def _measure(self, now: float, refusal: _Mark) -> None:
        before, since, fallback = self._climb, self._since, self._fallback
        early = before is not None and not before.rough and before.is_early(refusal.at)
        self._fallback = 0
        if refusal.at - since.at < 0.9 * _SHORT_WINDOW or refusal.accepted - since.accepted < _FEW:
            # Too soon for a measure of its own, so the next 429 extends it.
            rate = max(since.rate_until(refusal.at, refusal.accepted + (-0.5 if fallback else 0.5)), fallback)
            rate = min(rate, before.pace(refusal.at)) if before else rate
            self._trusted_averages = _AVERAGES_TRUSTED if fallback else self._trusted_averages
        else:
            rate = since.rate_until(refusal.at, refusal.accepted + 0.5 * early)
            lately = self._lately(refusal)
            steady = before is not None and 0.85 * before.rate < rate < 1.12 * before.rate
            self._trusted_averages = self._trusted_averages - 1 if steady else 0
            if lately > rate and not (early and steady) and self._trusted_averages <= 0:
                self._fallback, rate = rate if lately > 1.08 * rate else 0, lately
            self._since = refusal
        if self._window > _LONG_WINDOW:
            rate = max(rate, self._lately(refusal))
        self._pause = min(max((1 if self._fallback else 0.7) / rate, _SHORTEST_PAUSE), _LONGEST_GUESSED_PAUSE)
        self._climb = Climb(rate, now, window=self._window)

    def _measure_with_pause(self, resume: float, accepted: int) -> None:
        """A long pause waits for a window to end, so it is part of the time that the requests took."""
        closed_for = resume - self._closed.at
        rate = self._closed_since.rate_until(resume, accepted)
        if closed_for < _LONG_WINDOW:
            rate, self._since = max(rate, 0.9 * self._lately(self._closed)), self._closed
        else:
            self._since = _Mark(resume, accepted)
            whole = resume - self._closed_since.at
            self._window = max(self._window, min(whole if whole < _LONGEST_WINDOW else closed_for, 60))
            if not self._closed_first:
                rate = min(max(rate, self._lately(self._since)), 2 * rate)
        rough = self._closed_first or self._closed.accepted - self._closed_since.accepted < _FEW
        if accepted > 0:  # or else it is an outage, which says nothing of a rate
            self._climb = Climb(rate, resume, rough=rough, window=self._window)
        self._fallback = 0

    def _lately(self, end: _Mark) -> float:
        """The rate accepted over one window."""
        began = end.at - self._window
        first = next((accepted for at, accepted in self._recent if at > began), end.accepted)
        return (end.accepted - first) / self._window if end.accepted - first >= 3 else 0

    def _is_safe(self, now: float) -> bool:
        return self._climb is None or self._climb.rough or self._climb.is_early(now)

    def _is_still_closed(self, ticket: Ticket) -> bool:
        return ticket.number == self._resumed_after + 1 and self._pause > 0
