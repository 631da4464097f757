"""Keeps to the limits that a server states in its headers."""

from collections.abc import Callable
from math import inf

from evald.engine.pacing.schedule import JITTER, SHORT_WINDOW, Schedule
from evald.engine.pacing.ticket import Ticket, Tokens
from evald.engine.pacing.usage import Arrears
from evald.wire.messages import Limits, Quota

# Jitter on the way would push requests paced at exactly the limit over it.
HEADROOM = 0.985
_LONGEST_WINDOW = 60.0
# Of what the headers say remains, this share and so many seconds' worth are left for others and for error.
_SPARE_SHARE = 0.1
_SPARE_SECONDS = 2.0
_CAP_VOTES = 4  # in a row, since requests that overtake each other can cast a few

# The cost of so many requests with so many tokens, in a limit's own unit.
Cost = Callable[[int, Tokens], float]


class _Allowance:
    """One limit. An even pace is safe under any kind of window, and so is spending what is said to remain.

    What is spent early still moves the even schedule on, which is what makes the two safe together.
    """

    def __init__(self, cost: Cost, rate: float, due_at: float) -> None:
        self.cost = cost
        self.rate = rate
        self.even = Schedule(due_at)
        self.credit = 0.0
        self.credit_at = -inf
        self.arrears = Arrears()
        self.read_from = 0  # the number of the latest request whose headers were read

    def charge(self, now: float, tokens: Tokens, latency: float) -> None:
        cost = self.cost(1, tokens)
        seconds = self.arrears.price(cost) / (self.rate * HEADROOM)
        self.even.due_at = min(self.even.due_at, now + _LONGEST_WINDOW)
        self.even.sent(now, seconds)
        self.credit -= cost
        # Credit is spread over a latency, so that newer headers arrive before it runs out.
        gap = cost * latency / self.credit if self.credit > cost else inf
        self.credit_at = now + gap if self.credit_at == inf else max(self.credit_at, now - JITTER) + gap


class StatedLimits:
    def __init__(self, cap_charged: bool) -> None:
        self.ready_at = self.due_at = -inf
        self.allowances: dict[str, _Allowance] = {}
        self.cap_charged = cap_charged
        self._cap_votes = 0
        self._last_token_reading: tuple[Ticket, float] | None = None
        self._trusts_credit = True
        self._informed_at = -inf  # when the present limits became known
        self._latency = 0.0
        self._costs: dict[str, Cost] = {
            "requests": lambda requests, _: requests,
            "tokens": lambda _, tokens: self.token_cost(tokens),
            "input_tokens": lambda _, tokens: tokens.input,
            "output_tokens": lambda _, tokens: tokens.cap if self.cap_charged else tokens.output,
        }

    @property
    def limits_output(self) -> bool:
        return "tokens" in self.allowances or "output_tokens" in self.allowances

    def token_cost(self, tokens: Tokens) -> float:
        return tokens.input + (tokens.cap if self.cap_charged else tokens.output)

    def sent(self, now: float, reserved: Tokens) -> None:
        for allowance in self.allowances.values():
            allowance.charge(now, reserved, self._latency or 1)
        self._schedule()

    def used(self, ticket: Ticket, tokens: Tokens, seconds: float) -> None:
        self._latency += 0.1 * (seconds - self._latency) if self._latency else seconds
        for allowance in self.allowances.values():
            allowance.arrears.add(allowance.cost(1, tokens) - allowance.cost(1, ticket.reserved))

    def read(self, now: float, limits: Limits, ticket: Ticket, latest: Ticket, began: Ticket) -> None:
        """`latest` is the last request sent, and `began` the first since the model was last idle."""
        if limits.tokens and limits.tokens.remaining is not None and not self.cap_charged:
            self._look_for_cap(ticket, limits.tokens.remaining)
        for name, cost in self._costs.items():
            quota: Quota | None = getattr(limits, name)
            if quota is None or not (quota.per_second and 0 < quota.per_second < inf):
                continue
            spent = cost(latest.number, latest.reserved_so_far)
            allowance = self.allowances.get(name)
            if allowance is None:
                debt = spent - cost(began.number, began.reserved_so_far) + cost(1, began.reserved)
                due_at = min(began.sent_at + debt / quota.per_second, now + _LONGEST_WINDOW)
                allowance = self.allowances[name] = _Allowance(cost, quota.per_second, due_at)
                self._informed_at = now
            if ticket.number < allowance.read_from:
                continue
            allowance.read_from = ticket.number
            if quota.per_second < 0.95 * allowance.rate:
                self._informed_at = now
            allowance.rate = quota.per_second
            usable = (quota.remaining or 0) * (1 - _SPARE_SHARE) - _SPARE_SECONDS * allowance.rate
            allowance.credit = usable - (spent - cost(ticket.number, ticket.reserved_so_far))
            each = cost(1, latest.reserved)
            if allowance.credit <= each:
                allowance.credit_at = inf
            else:
                soonest = latest.sent_at + each * (self._latency or 1) / allowance.credit
                allowance.credit_at = min(allowance.credit_at, soonest)
        self._schedule()

    def is_spent(self, limits: Limits | None, ticket: Ticket) -> bool:
        """Whether the headers of a 429 show a limit that had no room for the request."""
        for name, cost in self._costs.items():
            quota: Quota | None = getattr(limits, name, None)
            if quota and quota.remaining is not None and 0 <= quota.remaining < cost(1, ticket.reserved):
                return True
        return False

    def explains(self, ticket: Ticket) -> bool:
        """Whether the limits now known would have held back this request, or others in its window."""
        return ticket.sent_at < self._informed_at + SHORT_WINDOW

    def gap(self, ticket: Ticket) -> float:
        """The seconds between such requests at the even pace."""
        return max(
            (limit.cost(1, ticket.reserved) / limit.rate for limit in self.allowances.values()), default=0
        )

    def hold(self, until: float) -> None:
        """A pause is not to be made up for."""
        for allowance in self.allowances.values():
            allowance.even.hold(until)

    def distrust_credit(self) -> None:
        """The server judges a shorter window than it reports, or others spend what remains."""
        self._trusts_credit = False
        self._schedule()

    def _schedule(self) -> None:
        self.ready_at = self.due_at = -inf
        for allowance in self.allowances.values():
            self.due_at = max(self.due_at, allowance.even.ready_at)
            self.ready_at = max(self.ready_at, min(allowance.even.ready_at, allowance.credit_at))
        if not self._trusts_credit:
            self.ready_at = self.due_at

    def _look_for_cap(self, ticket: Ticket, remaining: float) -> None:
        """The cap is charged if what remains falls by about the caps sent, and by far more than was used."""
        last = self._last_token_reading
        if last and abs(ticket.sent_at - last[0].sent_at) < JITTER:  # they may have arrived in any order
            return
        self._last_token_reading = ticket, remaining
        if last is None:
            return
        (early, more), (late, less) = sorted((last, (ticket, remaining)), key=lambda pair: pair[0].number)
        inputs = late.reserved_so_far.input - early.reserved_so_far.input
        outputs = late.reserved_so_far.output - early.reserved_so_far.output
        caps = late.reserved_so_far.cap - early.reserved_so_far.cap
        if max(2 * (inputs + outputs), caps / 2) < more - less <= 1.1 * (inputs + caps):
            self._cap_votes += 1
        elif more > less:
            self._cap_votes = 0
        if self._cap_votes >= _CAP_VOTES:
            self.cap_charged = True
            self.allowances.pop("tokens", None)  # so that it is set up again, with the debt at this price
