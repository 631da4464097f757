"""How fast to start when no limit is known yet."""

from math import inf

from evald.engine.pacing.schedule import JITTER
from evald.study.settings import Endpoint

_FIRST_RATE = 20.0
# The rate grows by a factor e in this many seconds, which leaves a 429 time to come back before many follow.
_GROWTH_SECONDS_NEAR = 0.15
_GROWTH_SECONDS_FAR = 0.35
# A 429 is no slower than a reply, so a quick server is ramped up quickly.
_GROWTH_LATENCIES = 2
_IDLE_SECONDS = 5.0


class Ramp:
    def __init__(self, endpoint: Endpoint) -> None:
        self.ready_at = -inf
        profile = endpoint.profile
        self._first_rate = inf if profile.concurrency else max((endpoint.rpm or 0) / 60, _FIRST_RATE)
        self._growth_seconds = _GROWTH_SECONDS_NEAR if profile.self_hosted else _GROWTH_SECONDS_FAR
        if endpoint.concurrency:  # the user expects it to be reached, and it bounds the damage
            self._growth_seconds /= 1.5
        self._sent = 0

    def sent(self, now: float, in_flight: int) -> None:
        if in_flight == 1 and now - self.ready_at > _IDLE_SECONDS:
            self._sent = 0
        self._sent += 1
        gap = min(1 / self._first_rate, self._growth_seconds / self._sent)
        self.ready_at = max(self.ready_at, now - JITTER) + gap

    def replied(self, now: float, seconds: float) -> None:
        if seconds * _GROWTH_LATENCIES < self._growth_seconds:
            self._growth_seconds = seconds * _GROWTH_LATENCIES
            self.ready_at = min(self.ready_at, now)

    def allow(self, rate: float) -> None:
        """The server has said that it takes this rate."""
        self._first_rate = max(self._first_rate, rate)
