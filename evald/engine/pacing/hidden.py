"""Keeps to a rate limit that only 429s reveal: which of them to believe, and how long to pause."""

from collections import deque
from math import inf

from evald.engine.pacing.climb import Climb
from evald.engine.pacing.gauge import SHORT_WINDOW, Gauge, Mark
from evald.engine.pacing.ramp import CATCH_UP
from evald.engine.pacing.scatter import Scatter
from evald.engine.pacing.ticket import Ticket
from evald.engine.pacing.trial import Trial, Trials

_SHORTEST_PAUSE = 0.03
_LONGEST_GUESSED_PAUSE = 8.0
_PROBE_SECONDS = 0.2  # for the first request after a long pause to be refused
_IDLE_SECONDS = 3.0
# Requests a second under which an unexpected 429, and then any 429, is put to a trial.
_SLOW, _VERY_SLOW = 15, 4.2


def _is_emphatic(retry_after: float | None) -> bool:
    """Retry-After comes in whole seconds, so 1 says little."""
    return (retry_after or 0) > SHORT_WINDOW


class HiddenLimit:
    def __init__(self) -> None:
        self.ready_at = -inf
        self._climb: Climb | None = None
        self._gauge = Gauge()
        self._scatter = Scatter()
        self._trials = Trials()
        self._trial: Trial | None = None
        self._sent = self._refused = 0
        self._refusals: deque[int] = deque(maxlen=6)  # the numbers of the latest
        self._resumed_after = 0  # the number of the last request before the pause
        self._pause = 0.0

    def sent(self, now: float, in_flight: int) -> None:
        idled = in_flight == 1 and now - self.ready_at > _IDLE_SECONDS
        self._gauge.sent(now, self._sent - self._refused, after_idling=idled)
        self._sent += 1
        if self._climb and self._trial and self._trial.is_passed(now):
            self._break_free(now, self._climb.rate)
        if self._climb is None or (self._trial and self._trial.hurries(self._sent, now)):
            self.ready_at = now
        else:
            self.ready_at = max(self.ready_at, now - CATCH_UP) + 1 / self._climb.pace(now)
        if self._is_safe(now):
            self._scatter.sent_safely()
        if self._sent == self._resumed_after + 1 and self._pause > SHORT_WINDOW:
            self.ready_at = max(self.ready_at, now + _PROBE_SECONDS)

    def is_limit(self, ticket: Ticket, retry_after: float | None, *, certain: bool, was_even: bool) -> bool:
        """Hear of a 429, and say whether it calls for a lower pace.

        `was_even`: the requests followed a stated rate, so a limit would not be far under their pace.
        """
        self._refused += 1
        emphatic = _is_emphatic(retry_after)
        if ticket.number <= self._resumed_after:  # it was on its way when the pause began
            if retry_after and emphatic:
                self._hold(ticket.sent_at + retry_after)
            return False
        if certain:
            return True
        if self._trial:
            return self._trial.convicts(ticket.number)
        self._refusals.append(ticket.number)
        climb, safe, scatter = self._climb, self._is_safe(ticket.sent_at), self._scatter.share
        near_limit = not (climb.rough and scatter) if climb else was_even
        proven = self._scatter.is_limit(ticket.number, near_limit=near_limit, safe=safe)
        if self._is_still_closed(ticket):
            return True
        if scatter and not proven:
            return False
        if climb is None:
            return proven or emphatic

        expected = not safe or self._gauge.fallback > 0 or (climb.rough and (emphatic or climb.rate < _SLOW))
        if emphatic and expected:
            return True
        quick = climb.rate >= (_VERY_SLOW if expected else _SLOW)
        # A long window frees its allowance as unevenly as it was spent, so a trial could pass by chance.
        if not emphatic and (quick or (self._gauge.window_is_long and climb.rate > 1)):
            return proven or expected
        self._trial = self._trials.open(self._sent, at_once=emphatic or climb.rate < _VERY_SLOW)
        if self._trial:
            self.ready_at = ticket.sent_at
        return not self._trial

    def slow_down(self, now: float, ticket: Ticket, retry_after: float | None, *, was_even: bool) -> None:
        accepted, gauge, told = ticket.number - self._refused, self._gauge, _is_emphatic(retry_after)
        if self._is_still_closed(ticket):
            self._pause = min(self._pause * 2.5, _LONGEST_GUESSED_PAUSE)
        else:
            gauge.closed(Mark(ticket.sent_at, accepted), self._climb)
            self._pause = SHORT_WINDOW
            if self._climb or was_even:
                self._climb = gauge.measure(now, self._climb)
                # About one request's time lets a window that was only just overfilled make room.
                gap = (1 if gauge.fallback else 0.7) / self._climb.rate
                self._pause = min(max(gap, _SHORTEST_PAUSE), 0.9 * SHORT_WINDOW)
        if retry_after and (told or self._pause >= SHORT_WINDOW):
            self._pause = retry_after
        resume = now + self._pause
        if self._climb is None or self._pause >= SHORT_WINDOW:
            climb = gauge.measure_with_pause(Mark(resume, accepted), told=told)
            if accepted > 0:  # or else it is an outage, which says nothing of a rate
                self._climb = climb
        self.ready_at = now
        self._hold(resume)

    def pause(self, until: float) -> None:
        """Wait, and learn no rate from it."""
        self._pause = 0
        self._hold(until)

    def _hold(self, until: float) -> None:
        self.ready_at = max(self.ready_at, until)
        self._resumed_after = self._sent
        self._scatter.blame_limit()
        self._trial = None

    def _break_free(self, now: float, rate: float) -> None:
        """The 429s were scatter, so nothing is known of a limit."""
        self._scatter.assume(len(self._refusals), self._sent - self._refusals[0] + 5)
        self._trials, self._trial = Trials(), None
        self._gauge.window = SHORT_WINDOW
        self._climb = Climb(2 * rate, now, rough=True, window=SHORT_WINDOW / 4)

    def _is_safe(self, now: float) -> bool:
        return self._climb is None or self._climb.rough or self._climb.is_early(now)

    def _is_still_closed(self, ticket: Ticket) -> bool:
        return ticket.number == self._resumed_after + 1 and self._pause > 0
