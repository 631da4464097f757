"""What a request must have before it is sent: an output cap, money, and its turn under the limits."""

import asyncio
from contextlib import suppress
from math import inf

from msgspec import Struct
from msgspec.structs import replace

from evald.engine.backend import Delivery
from evald.engine.budget import Budget, room_to_think
from evald.engine.job import Job
from evald.engine.pacing import ModelPacer, Ticket
from evald.engine.purse import Purse, most_input_tokens
from evald.study.prices import FREE, Price
from evald.study.settings import Model
from evald.wire.messages import Cause, Failure, Reply, Request

_LEAST_CAP_WORTH_SENDING = 256
# A probe that stalls must not hold up the model.
_PROBE_PATIENCE_SECONDS = 10.0


class Leave(Struct, gc=False):
    """Leave to send one request."""

    request: Request
    ceiling: int
    ticket: Ticket
    dollars: float
    reservation: int | None = None


class Admission:
    def __init__(self, model: Model, pacer: ModelPacer, purse: Purse | None, price: Price | None) -> None:
        profile = model.endpoint.profile
        self.budget = Budget(profile.first_max_tokens)
        self._label = model.label
        self._pacer = pacer
        self._price = price or FREE
        self._purse = purse if self._price != FREE else None
        self._adapts = model.method.protocol != "paper"
        # A server that evald knows nothing of may count the cap against a token limit, as OpenAI does.
        self._may_charge = model.endpoint.provider == "local"
        may_charge = self._may_charge and model.endpoint.tpm is not None
        self._charged = bool(self._purse) or profile.cap_charged_up_front or may_charge
        self._starts_low = (profile.first_max_tokens or inf) < model.method.max_tokens
        self._out = 0
        self._closed_one = asyncio.Event()

    async def admit(self, job: Job) -> Leave:
        """Every leave must be closed."""
        request = job.request
        if self._adapts and job.turn == "question":
            charged = self._charged or self._pacer.charges_cap or self.budget.seems_charged
            if charged or self._starts_low:
                await self._wait_for_probes()
            cap = self.budget.cap(request, job.cut_at, charged=charged)
            ceiling = self.budget.ceiling(request)
        else:
            cap = ceiling = self.budget.ceiling(request)
        if cap != request.max_tokens:
            request = replace(request, max_tokens=cap)
        dollars = 0.0
        if self._purse:
            needs = (2 * job.cut_at, self.budget.usual_need() * 3 // 2, room_to_think(request))
            least = max(*needs, _LEAST_CAP_WORTH_SENDING)
            may_lower = self._adapts and job.turn == "question"
            request, dollars = await self._purse.hold(request, self._price, least if may_lower else cap)
        try:
            ticket = await self._pacer.admit(request.estimated_input_tokens(), request.max_tokens)
        except BaseException:
            if self._purse:
                self._purse.close(dollars, reserved=False)
            raise
        self._out += 1
        return Leave(request, ceiling, ticket, dollars)

    def sending(self, leave: Leave) -> None:
        if self._purse:
            leave.reservation = self._purse.reserve(self._label, leave.dollars)

    def unmetered(self, request: Request, reply: Reply) -> float:
        """The most that a reply without usage has cost, as far as its text shows."""
        written = len((reply.text + reply.reasoning).encode(errors="replace"))
        cap = request.max_tokens
        output = reply.output_tokens or (cap if reply.stop == "length" else min(written, cap))
        return self._price.of(most_input_tokens(request), output)

    def close(self, leave: Leave, result: Delivery | Failure | None) -> None:
        self._out -= 1
        self._closed_one.set()
        self._pacer.settle(leave.ticket, result)
        if isinstance(result, Failure) and result.cause is Cause.RATE_LIMIT and self._may_charge:
            self.budget.rate_limited(str(result), alone=not self._out)
        if self._purse:
            self._purse.close(leave.dollars, reserved=leave.reservation is not None)

    async def _wait_for_probes(self) -> None:
        with suppress(TimeoutError):
            while (allowed := self.budget.probes_allowed()) and self._out >= allowed:
                self._closed_one.clear()
                await asyncio.wait_for(self._closed_one.wait(), _PROBE_PATIENCE_SECONDS)
