"""How many output tokens each request to a model may have.

Asking again favours short reasoning, so a request gets its full ceiling wherever an unused cap costs
nothing. Where the cap is charged up front, it gets a multiple of what the model has needed.
"""

import re
from collections import deque

from evald.wire.messages import Reply, Request

SMALLEST_CAP = 16
_PROBE_CAP = 4096
_LEAST_LEARNT_CAP = 512
_REFUSALS_PER_CAP = 3
_SETTLED_AFTER = 8
_TOKEN_LIMIT = re.compile(r"\b(?:tokens|tpm|token (?:rate|limit))\b", re.IGNORECASE)


def room_to_think(request: Request) -> int:
    """The least cap that holds a request's thinking budget and a reply."""
    budget = request.sampling.thinking_budget
    return budget + 2 * _LEAST_LEARNT_CAP if budget else 0


class Budget:
    def __init__(self, first_cap: int | None) -> None:
        self._first_cap = first_cap
        self._needs: deque[int] = deque(maxlen=100)
        self._outgrown = False
        self._probe_cap = _PROBE_CAP
        self._refusals: int | None = 0  # 429s with no other request out, until the first reply
        self.seems_charged = False
        self._clamped = False
        self._server_caps: dict[int, int] = {}  # by the size of the prompt for which each was refused

    def probes_allowed(self) -> int | None:
        """How many requests may be out on a learnt cap, while little is known. None is any number."""
        return None if len(self._needs) >= _SETTLED_AFTER else 2 + 6 * len(self._needs)

    def usual_need(self) -> int:
        """What all but the longest few replies have needed."""
        return sorted(self._needs)[int(len(self._needs) * 0.97)] if self._needs else 0

    def ceiling(self, request: Request) -> int:
        """The request's own ceiling, or the lower one that the server has for a prompt of its size."""
        if not self._server_caps:
            return request.max_tokens
        size = request.estimated_input_tokens()
        if size in self._server_caps:
            return min(request.max_tokens, self._server_caps[size])
        # The limit may be the context's, and sizes are estimates, so only a similar prompt tells much.
        bounds = [
            cap - max(size * 3 // 2 - other, 0)
            for other, cap in self._server_caps.items()
            if 3 * (abs(size - other) + size // 2) < cap
        ]
        return min([request.max_tokens, *bounds])

    def cap(self, request: Request, cut_at: int, *, charged: bool) -> int:
        ceiling = self.ceiling(request)
        if charged and self._needs:
            cap = max(int(self.usual_need() * (2 + 6 / len(self._needs))), 4 * cut_at, _LEAST_LEARNT_CAP)
        elif cut_at or self._outgrown:
            return ceiling
        else:
            cap = self._probe_cap if charged else self._first_cap or ceiling
        return min(max(cap, room_to_think(request)), ceiling)

    def rate_limited(self, message: str, *, alone: bool) -> None:
        """A limit that nothing states may count the cap, and may be too small ever to let a large one in."""
        self.seems_charged |= bool(_TOKEN_LIMIT.search(message))
        if alone and self._refusals is not None:
            self._refusals += 1
            if self._refusals % _REFUSALS_PER_CAP == 0:
                if self.seems_charged:
                    self._probe_cap = max(self._probe_cap // 2, _LEAST_LEARNT_CAP)
                self.seems_charged = True

    def refused(self, request: Request, largest_cap: int | None) -> bool:
        """False if no useful cap is left to try."""
        cap = largest_cap if largest_cap and largest_cap < request.max_tokens else request.max_tokens // 2
        size = request.estimated_input_tokens()
        if cap >= SMALLEST_CAP:
            self._server_caps[size] = min(cap, self._server_caps.get(size, cap))
        return cap >= SMALLEST_CAP

    def replied(self, reply: Reply, cap: int, ceiling: int, cut_at: int) -> bool:
        """Learn from a reply to a question. True if a larger cap would not have let it go on."""
        self._refusals = None
        used = reply.output_tokens or (len(reply.text) + len(reply.reasoning)) // 3
        if reply.stop != "length":
            if reply.stop == "end":
                self._needs.append(used)
                self._outgrown |= 2 * used > (self._first_cap or cap)
            return True
        # Some servers lower the cap to what their context has left, and do not say so.
        cut_short = reply.output_tokens is not None and used < cap * 0.9
        self._clamped |= cut_short and used <= cut_at
        if cap >= ceiling or (cut_short and self._clamped):
            return True
        self._outgrown = True
        if self._needs:
            self._needs.append(2 * cap)
        return False
