"""Keeps to a rate limit that only 429s reveal: which of them to believe, and how long to pause."""

from collections import deque
from math import inf, log

from evald.engine.pacing.climb import Climb
from evald.engine.pacing.gauge import Gauge, Mark
from evald.engine.pacing.scatter import Scatter
from evald.engine.pacing.schedule import SHORT_WINDOW, Schedule
from evald.engine.pacing.ticket import Ticket

_SHORTEST_PAUSE = 0.03
_LONGEST_STEP = 0.25  # between tries, while a window of a second may yet open
_LONGEST_GUESSED_PAUSE = 8.0
_PROBE_SECONDS = 0.2  # for the first request after a long pause to be refused
_IDLE_SECONDS = 3.0
_TRANSIT = 0.02  # by which the time that requests take to arrive may differ
# The log of the odds at which 429s are put down to a limit, the lower the more a limit was to be expected.
_PROOF_DUE, _PROOF_CLOSED, _PROOF_LIKELY, _PROOF = 1.5, 2.5, 4.5, 5.5
# Shares of requests: those refused by a limit that is far exceeded, and by one that is only just.
_MOST_REFUSED, _REFUSED_AT_PEAK = 0.9, 0.55
_RARE, _COMMON = 0.005, 0.02  # scattered
_AFFORDABLE = 0.055  # refused by the limit so far; with more, the next probe waits


def _long_wait(retry_after: float | None) -> float:
    """Retry-After comes in whole seconds, so 1 says little."""
    return retry_after if retry_after and retry_after > SHORT_WINDOW else 0


def _verdict_seconds(now: float, refused: Ticket) -> float:
    return min(1.5 * (now - refused.sent_at), _PROBE_SECONDS)


class HiddenLimit:
    def __init__(self) -> None:
        self._even = Schedule()
        self._held_until = -inf
        self._replacements = 0  # the pace is of requests accepted, so one that is refused may be replaced
        self._climb: Climb | None = None
        self._gauge = Gauge()
        self._scatter = Scatter()
        self._sent = self._refused = 0
        self._resumed_after = 0  # the number of the last request before the pause
        self._accepted_at_pause = 0
        self._pause = 0.0
        self._has_waited = False
        self._verdict_seconds = 0.0  # the next request goes alone, and has so long to be refused
        self._openings: deque[float] = deque()  # when a full sliding window makes room for each request

    @property
    def ready_at(self) -> float:
        return self._held_until if self._replacements else self._even.ready_at

    def sent(self, now: float, in_flight: int) -> None:
        idled = in_flight == 1 and now - self._even.due_at > _IDLE_SECONDS
        self._gauge.sent(now, self._sent - self._refused, after_idling=idled)
        self._sent += 1
        if self._replacements:
            self._replacements -= 1
        elif self._climb:
            self._even.sent(now, 1 / self._climb.pace(now))
            if self._openings:
                self._even.hold(self._openings.popleft())
        else:
            self._even.due_at = now
        if self._verdict_seconds:
            self._even.hold(now + self._verdict_seconds)
            self._verdict_seconds = 0
        if self._is_safe(now):
            self._scatter.sent_safely()

    def is_limit(
        self, now: float, ticket: Ticket, retry_after: float | None, *, certain: bool, was_even: bool
    ) -> bool:
        """Hear of a 429, and say whether it calls for a lower pace.

        `was_even`: the requests followed a stated rate, so a limit would not be far under their pace.
        """
        self._refused += 1
        self._gauge.refused(ticket.sent_at)
        wait = _long_wait(retry_after)
        if ticket.number <= self._resumed_after:  # it was on its way when the pause began
            self._accepted_at_pause -= 1
            if wait:
                self._hold(ticket.sent_at + wait)
            return False
        climb, safe = self._climb, self._is_safe(ticket.sent_at)
        # Replacements can overfill a window at a safe pace, and one more would only overfill the next.
        overfull = bool(
            climb and safe and not climb.rough and self._gauge.is_full(ticket.sent_at, climb.rate + 0.9)
        )
        if certain or self._is_proven(now, ticket, wait, safe=safe and not overfull, was_even=was_even):
            return True
        if climb:
            self._replacements += not overfull
        elif not self._scatter.share:
            self._verdict_seconds = _verdict_seconds(now, ticket)
            if wait and not self._has_waited:
                self._has_waited = True
                self._held_until = now + wait
                self._even.hold(self._held_until)
        return False

    def _is_proven(self, now: float, ticket: Ticket, wait: float, *, safe: bool, was_even: bool) -> bool:
        climb, knew_scatter = self._climb, self._scatter.share > 0
        limited = 0.0 if was_even else _MOST_REFUSED
        if climb:  # with replacements, a full limit refuses a request every round trip
            round_trip = now - ticket.sent_at
            limited = min(1 / (1 + climb.pace(now) * round_trip), _MOST_REFUSED if safe else _REFUSED_AT_PEAK)
        evidence = self._scatter.evidence(ticket.number, limited=limited, safe=safe)
        if wait and climb and climb.rough:  # a mistake now would hold the pace down for many such waits
            return evidence >= _PROOF_LIKELY + min(log(wait), 1)
        if self._is_still_closed(ticket):
            return evidence >= _PROOF_CLOSED or not self._scatter.share
        if climb and self._scatter.share and not knew_scatter:  # the rate may have been measured on scatter
            self._climb = Climb(climb.pace(now), now, rough=True, window=self._gauge.window)
        elif (climb.rough or not safe or self._gauge.fallback) if climb else was_even:
            full = climb is None or self._gauge.is_full(ticket.sent_at, 0.9 * climb.rate)
            return evidence >= (_PROOF_DUE if full and self._scatter.share < _RARE else _PROOF_LIKELY)
        # A long wait makes a mistake dear, and the more has been accepted, the more 429s can be spared.
        spare = min((climb.rate if climb else ticket.number) / 40, 3)
        return evidence >= _PROOF + min(log(wait or 1), 2) + spare

    def slow_down(self, now: float, ticket: Ticket, retry_after: float | None, *, was_even: bool) -> None:
        accepted, gauge, wait = ticket.number - self._refused, self._gauge, _long_wait(retry_after)
        if self._is_still_closed(ticket):
            closed_for = now - gauge.closed_at.at
            self._verdict_seconds = _verdict_seconds(now, ticket)
            if self._climb and closed_for < SHORT_WINDOW:
                self._climb = gauge.measure_again(now, ticket.sent_at, self._climb)
                self._pause = min(self._pause * 2.5, max(_LONGEST_STEP, self._pause))
            else:
                self._pause = min(max(self._pause * 2.5, SHORT_WINDOW), _LONGEST_GUESSED_PAUSE)
        else:
            gauge.closed(Mark(ticket.sent_at, accepted), self._climb)
            self._pause = SHORT_WINDOW
            if accepted > 0:  # or else it is an outage, which says nothing of a rate
                measured = gauge.measure(now, self._climb, stated=was_even)
                self._climb = self._trust(measured, now, was_even=was_even)
                # About one request's time lets a window that was only just overfilled make room.
                gap = (1 if gauge.fallback else 0.7) / self._climb.rate
                self._pause = min(max(gap, _SHORTEST_PAUSE), 0.9 * SHORT_WINDOW)
        self._even = Schedule(now)
        self._openings.clear()
        if wait or self._pause >= SHORT_WINDOW:
            self._pause = retry_after or self._pause
            self._verdict_seconds = _PROBE_SECONDS
            if accepted > 0:
                self._climb = gauge.measure_with_pause(Mark(now + self._pause, accepted), told=bool(wait))
        elif gauge.window == SHORT_WINDOW:
            # A request sent after the refused one may have taken the first opening.
            held = gauge.last_window(ticket.sent_at)[1 if self._sent > ticket.number else 0 :]
            self._openings.extend(at + SHORT_WINDOW + _TRANSIT for at in held)
        self._hold(max(now + self._pause, self._openings.popleft() if self._openings else now))

    def _trust(self, climb: Climb, now: float, *, was_even: bool) -> Climb:
        """A measure that scatter may have made is checked at once. Others are kept while 429s are dear."""
        before, scatter = self._climb, self._scatter.share
        if before is None:
            if self._has_waited:  # for this limit, then
                self._scatter.forget_lone_429()
            return climb
        if scatter > _COMMON and climb.rate < 0.8 * before.rate:
            return Climb(climb.rate, now, rough=True, window=self._gauge.window)
        if scatter <= _COMMON or not self._is_safe(now):
            caused = self._refused - scatter * self._sent
            climb.linger(inf if was_even else caused / _AFFORDABLE - self._sent)
        return climb

    def pause(self, now: float, retry_after: float | None, otherwise: float) -> None:
        """Wait, and learn no rate from it."""
        self._pause = 0
        self._hold(now + (_long_wait(retry_after) or otherwise))

    def _hold(self, until: float) -> None:
        self._held_until = max(self._held_until, until)
        self._even.hold(self._held_until)
        self._replacements = 0
        self._resumed_after, self._accepted_at_pause = self._sent, self._sent - self._refused
        self._scatter.blame_limit()

    def _is_safe(self, now: float) -> bool:
        return self._climb is None or self._climb.rough or self._climb.is_early(now)

    def _is_still_closed(self, ticket: Ticket) -> bool:
        return self._pause > 0 and ticket.number - self._refused <= self._accepted_at_pause
