"""The limits that the user set, which all models of an endpoint share."""

import asyncio

from evald.engine.pacing.meter import Meter
from evald.engine.pacing.stated import HEADROOM
from evald.engine.pacing.usage import Arrears
from evald.engine.pacing.window import MOST
from evald.study.settings import Endpoint


class Ceilings:
    def __init__(self, endpoint: Endpoint) -> None:
        self._slots = asyncio.Semaphore(endpoint.concurrency or endpoint.profile.concurrency or MOST)
        self._turn = asyncio.Lock()
        self._requests = Meter(endpoint.rpm / 60 * HEADROOM) if endpoint.rpm else None
        self._tokens = Meter(endpoint.tpm / 60 * HEADROOM) if endpoint.tpm else None
        self._meters = [meter for meter in (self._requests, self._tokens) if meter]
        self._arrears = Arrears()

    async def enter(self) -> None:
        """Takes a slot. Call `charge` or `leave` before the next await."""
        if not self._meters:
            await self._slots.acquire()
            return
        async with self._turn:
            for meter in self._meters:
                await meter.ready()
            await self._slots.acquire()

    def charge(self, tokens: float) -> None:
        if self._requests:
            self._requests.charge(1)
        if self._tokens:
            self._tokens.charge(self._arrears.price(tokens))

    def leave(self, tokens_over_reserved: float = 0) -> None:
        self._slots.release()
        self._arrears.add(tokens_over_reserved)
