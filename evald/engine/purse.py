"""The cap on what a run may spend."""

import asyncio
import math

import orjson
from msgspec.structs import replace

from evald.errors import EvaldError
from evald.store.run import Run
from evald.study.prices import Price
from evald.wire.messages import Request

# Chat templates and providers' own instructions on a schema add tokens that the request does not show.
_HIDDEN_INPUT_TOKENS = 600


class CapReached(EvaldError):
    """What is left would not cover another request."""


def most_input_tokens(request: Request) -> int:
    """No tokenizer makes more tokens than there are bytes."""
    text = sum(len(message.content.encode(errors="replace")) for message in request.messages)
    return text + len(orjson.dumps(request.schema)) + _HIDDEN_INPUT_TOKENS


class Purse:
    """Money is held while a request waits its turn, and reserved in the journal just before it is sent."""

    def __init__(self, run: Run, limit: float) -> None:
        self._run = run
        self._limit = limit
        self._held = 0.0
        self._open = 0
        self._turn = asyncio.Lock()
        self._freed = asyncio.Event()

    async def hold(self, request: Request, price: Price, least_cap: int) -> tuple[Request, float]:
        """The last requests that fit get a lower cap, down to `least_cap`. Every hold must be closed."""
        input_tokens = most_input_tokens(request)
        async with self._turn:
            while price.of(input_tokens, request.max_tokens) > (left := self._left()):
                if self._open:
                    self._freed.clear()
                    await self._freed.wait()
                    continue
                spare = left - price.of(input_tokens, 0)
                affordable = math.floor(spare / price.of(0, 1)) - 1 if price.output else 0
                if affordable < min(least_cap, request.max_tokens):
                    raise CapReached(
                        f"stopped at the spending cap: ${self._run.accounts.spent:.4f} of ${self._limit:g} "
                        "is spent or reserved, and another request could pass it. Raise --max-cost to go on."
                    )
                request = replace(request, max_tokens=affordable)
        dollars = price.of(input_tokens, request.max_tokens)
        self._held += dollars
        self._open += 1
        return request, dollars

    def reserve(self, label: str, dollars: float) -> int:
        number = self._run.reserve(label, dollars)
        self._held -= dollars
        return number

    def close(self, dollars: float, *, reserved: bool) -> None:
        self._held -= 0 if reserved else dollars
        self._open -= 1
        self._freed.set()

    def _left(self) -> float:
        return self._limit - self._run.accounts.spent - self._held
