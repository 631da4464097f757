"""When the next request to an endpoint may go."""

import asyncio

from msgspec import Struct

from evald.engine.backend import Delivery
from evald.engine.pacing.meter import Meter
from evald.study.settings import Endpoint
from evald.wire.messages import Failure

_DEFAULT_CONCURRENCY = 32
# Jitter on the way would push requests paced at exactly the limit over it.
_HEADROOM = 0.98


class Ticket(Struct, gc=False):
    """Leave to send one request."""

    reserved_tokens: float


class EndpointPacer:
    def __init__(self, endpoint: Endpoint) -> None:
        self.slots = asyncio.Semaphore(
            endpoint.concurrency or endpoint.profile.concurrency or _DEFAULT_CONCURRENCY
        )
        self.turn = asyncio.Lock()
        self.requests = Meter(endpoint.rpm / 60 * _HEADROOM) if endpoint.rpm else None
        self.tokens = Meter(endpoint.tpm / 60 * _HEADROOM) if endpoint.tpm else None

    def for_model(self, name: str) -> "ModelPacer":
        return ModelPacer(self)


class ModelPacer:
    def __init__(self, endpoint: EndpointPacer) -> None:
        self._endpoint = endpoint
        self._usual_output: float | None = None

    async def admit(self, input_tokens: int, max_tokens: int) -> Ticket:
        """Waiters go first come, first served. Every ticket must be settled."""
        endpoint = self._endpoint
        async with endpoint.turn:
            if endpoint.requests:
                await endpoint.requests.ready()
            if endpoint.tokens:
                await endpoint.tokens.ready()
            await endpoint.slots.acquire()
        ticket = Ticket(input_tokens + (self._usual_output or min(max_tokens, 512)))
        if endpoint.requests:
            endpoint.requests.charge(1)
        if endpoint.tokens:
            endpoint.tokens.charge(ticket.reserved_tokens)
        return ticket

    def settle(self, ticket: Ticket, result: Delivery | Failure | None) -> None:
        """`None` stands for a request that was abandoned."""
        self._endpoint.slots.release()
        if self._endpoint.tokens and isinstance(result, Delivery) and result.reply.output_tokens:
            used = (result.reply.input_tokens or 0) + result.reply.output_tokens
            self._endpoint.tokens.charge(used - ticket.reserved_tokens)
            self._usual_output = result.reply.output_tokens
