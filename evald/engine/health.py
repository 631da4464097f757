"""Whether a model is answering: scattered failures are retried, an outage is waited out, but not forever."""

from collections import deque
from statistics import median

from evald.wire.messages import Cause, Failure, Reply

# Seconds without one reply before giving up. A server that has never answered is likelier a wrong
# address than a restart.
PATIENCE = 120.0
_PATIENCE_AT_FIRST = 10.0
_OUTAGE_STREAK = 8

# A request has stalled once it outlasts a full-length reply at this fraction of the usual speed, after
# a wait as long as the slowest reply's. One slow reply says that there is a queue, not that tokens are slow.
_STALL_SPEED = 1 / 3
_STALL_SECONDS = (20.0, 3600.0)
_SECONDS_PER_TOKEN_AT_FIRST = 0.1
_STALL_SECONDS_AT_FIRST = 600.0
# Once so many replies are in, a first try is given time for this many times the longest of them.
_KNOWN_AFTER = 20
_LONGEST_PLAUSIBLE = 16
# The fixed cost of a call, which would swamp a very short reply.
_CALL_TOKENS = 200


class Health:
    def __init__(self, timeout: float | None) -> None:
        self.replies = 0
        self._timeout = timeout
        self._throttled = False
        self._streak = 0
        self._streak_began = 0.0
        self._longest = 0
        self._recent: deque[tuple[float, int]] = deque(maxlen=100)  # seconds and tokens
        self._speeds = (0, 0.0, 0.0)  # after so many replies: the usual seconds per token, the slowest reply

    def replied(self, reply: Reply, seconds: float) -> None:
        self.replies += 1
        self._streak = 0
        tokens = reply.output_tokens or len(reply.text) // 4
        self._recent.append((seconds, tokens))
        if tokens > self._longest:
            self._longest = tokens

    def failed(self, failure: Failure, now: float) -> None:
        self._throttled = failure.cause is Cause.RATE_LIMIT  # the pacer's concern
        if not self._streak:
            self._streak_began = now
        self._streak += 1

    def is_down(self, in_flight: int) -> bool:
        # Failures come back faster than replies, so a streak means little while many requests are out.
        return self._streak >= _OUTAGE_STREAK and self._streak > 3 * in_flight and not self._throttled

    def is_hopeless(self, failure: Failure, now: float, oldest_in_flight: float) -> bool:
        if (failure.retry_after or 0) > 5 * PATIENCE:
            return True
        patience = PATIENCE if self.replies or failure.cause is Cause.RATE_LIMIT else _PATIENCE_AT_FIRST
        return (
            self._streak > 2 and now - self._streak_began > patience and oldest_in_flight > self._streak_began
        )

    def stall_seconds(self, max_tokens: int, *, stalled_before: bool) -> float:
        if self._timeout:
            return self._timeout
        shortest, longest = _STALL_SECONDS
        if not self.replies:
            return min(max(max_tokens * _SECONDS_PER_TOKEN_AT_FIRST, _STALL_SECONDS_AT_FIRST), longest)
        if self._speeds[0] != self.replies:
            usual = median(seconds / (tokens + _CALL_TOKENS) for seconds, tokens in self._recent)
            self._speeds = self.replies, usual, max(self._recent)[0]
        if self.replies >= _KNOWN_AFTER and not stalled_before:
            max_tokens = min(max_tokens, _LONGEST_PLAUSIBLE * (self._longest + _CALL_TOKENS))
        _, per_token, slowest = self._speeds
        return min(max((slowest + max_tokens * per_token) / _STALL_SPEED, shortest), longest)
