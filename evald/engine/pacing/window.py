"""Finds how many requests a server can usefully hold at once.

A queue delays every request, the quickest too, whereas long replies delay only themselves. So the rise of
the *lowest* latency among requests sent into a full window is the time spent queueing, whatever the lengths.
"""

from collections.abc import Iterable
from math import ceil, inf
from statistics import fmean

from evald.study.profiles import Profile

_FIRST_SELF_HOSTED = 16
_FIRST_HOSTED = 64
_SAMPLES = 4  # replies to a round
_SLACK = 3  # the window over the requests being served, as a batching server also slows down when it fills
_LEAST_SLACK = 1.5
_NO_QUEUE = 0.25  # the share of a latency that may be chance
_HARMLESS_WAIT = 0.05  # seconds
_SMALLEST = 2
MOST = 8192


class Window:
    _GROWTH = 8  # while there is no sign of a queue

    def __init__(self, profile: Profile) -> None:
        self._slack: float = _SLACK
        self.size = profile.first_concurrency or (
            _FIRST_SELF_HOSTED if profile.self_hosted else _FIRST_HOSTED
        )
        self._rate_limited = False
        self._queues = False
        self._base = inf  # the lowest latency without a queue
        self._mean = 0.0
        self._round_after = 0
        self._samples: list[tuple[float, int]] = []  # latency, and the requests then in flight
        self._drained_from: tuple[int, float] | None = None  # requests in flight, and their lowest latency

    def expect_rate_limit(self) -> None:
        """A server that limits the rate is guarding itself, so one round without a queue opens the window."""
        self._rate_limited = True

    def replied(self, number: int, in_flight: int, seconds: float, latest_number: int) -> None:
        """Requests are numbered as they are sent. `in_flight` is as it was then, this one included."""
        self._mean += 0.1 * (seconds - self._mean) if self._mean else seconds
        if seconds < self._base:
            self._base = seconds
        if number > self._round_after and in_flight * 2 > self.size:
            self._samples.append((seconds, in_flight))
            if len(self._samples) >= min(_SAMPLES, self.size):
                self.size = min(max(self._next_size(*min(self._samples)), _SMALLEST), MOST)
                self._samples.clear()
                self._round_after = latest_number

    def _next_size(self, lowest: float, in_flight: int) -> int:
        if self._drained_from:
            return self._drain(lowest, in_flight, *self._drained_from)
        wait = lowest - self._base
        queued = wait / max(self._mean, fmean(seconds for seconds, _ in self._samples), 1e-9)
        if queued < _NO_QUEUE and not self._queues:
            return MOST if self._rate_limited else self.size * self._GROWTH
        wanted = ceil(in_flight * (1 - queued) * self._slack)
        if wait < _HARMLESS_WAIT / 2:  # it may be evald's own event loop, which works better in batches
            return 2 * self.size
        if wanted > self.size:
            return min(wanted, 2 * self.size)
        if wanted >= 0.7 * self.size or wait < _HARMLESS_WAIT:
            return self.size
        self._queues = True
        return self._shrink(wanted, lowest, in_flight)

    def _shrink(self, wanted: int, lowest: float, in_flight: int) -> int:
        self._drained_from = in_flight, lowest
        return min(wanted, in_flight // 2)

    def _drain(self, lowest: float, in_flight: int, in_flight_before: int, lowest_before: float) -> int:
        """Shrink for as long as latency falls in step. If it does not, the server itself has got slower."""
        if lowest < lowest_before * (in_flight / in_flight_before) ** 0.6 and self.size > _SMALLEST:
            self._drained_from = in_flight, lowest
            return self.size // 2
        self._drained_from = None
        if self.size > _SMALLEST or lowest > 0.8 * lowest_before:
            self._base = lowest
        return 2 * self.size


class ReplicaWindow(Window):
    """It moves in smaller steps, since a request queued at one replica could have gone to another."""

    _GROWTH = 2

    def stand_beside(self, others: Iterable["Window"]) -> None:
        """Keep a slow replica's queue about as long, in seconds, as the quickest one's."""
        if self._base < inf:
            speed = min(other._base for other in others) / max(self._base, 1e-9)
            self._slack = max(1 + (_SLACK - 1) * speed, _LEAST_SLACK)

    def _shrink(self, wanted: int, lowest: float, in_flight: int) -> int:
        if wanted <= _SMALLEST:  # no queue is left to explain the latency, so the server has got slower
            self._base = lowest
        return wanted
