"""An even flow that makes up for a busy machine's delays."""

from collections import deque
from math import inf

SHORT_WINDOW = 1.0  # providers judge windows as short as this
# Timers fire late. So much of it fits in the margin under a limit.
JITTER = 0.01
_MARGIN = 0.014  # of a window: the pace is at least so far under the limit
_CATCH_UP = 0.1
_LONGEST_STALL = 0.3  # after more, there was probably nothing to send


class Schedule:
    """Requests that are late go at once, and hold back those a window later, which would else overfill it."""

    def __init__(self, due_at: float = -inf) -> None:
        self.due_at = self.ready_at = due_at
        self._echoes: deque[tuple[float, float]] = deque()  # the request next due from then, and its delay

    def sent(self, now: float, seconds: float) -> None:
        """The request used so many seconds of the allowance."""
        late = now - self.due_at
        if late > JITTER:
            self.due_at = now - (min(late, _CATCH_UP) if late < _LONGEST_STALL else JITTER)
            # Bunches must stay over a window apart, so their delay wears off only within the margin.
            self._echoes.append((self.due_at + SHORT_WINDOW + _MARGIN, now - self.due_at - JITTER))
        self.ready_at = self.due_at = self.due_at + seconds
        while self._echoes and self._echoes[0][0] <= self.due_at:
            self.ready_at = max(self.ready_at, self.due_at + self._echoes.popleft()[1])

    def hold(self, until: float) -> None:
        self.due_at = max(self.due_at, until)
        self.ready_at = max(self.ready_at, until)
