"""A rate of requests or tokens that the user set."""

import asyncio

from aiolimiter import AsyncLimiter

from evald.engine.pacing.schedule import Schedule

# Requests that are late catch up at so many times the rate, with so many seconds' worth at once.
_HURRY, _BURST = 4, 0.05


class Meter:
    """Each request goes at once and the next one waits for its cost, however large."""

    def __init__(self, per_second: float) -> None:
        self._per_second = per_second
        self._loop = asyncio.get_running_loop()
        self._even = Schedule()
        self._catching_up = AsyncLimiter(_BURST, _BURST / _HURRY)  # in seconds of allowance
        self._last_seconds = 0.0

    async def ready(self) -> None:
        """Only one task may wait here at a time."""
        if (delay := self._even.ready_at - self._loop.time()) > 0:
            await asyncio.sleep(delay)
        await self._catching_up.acquire(min(self._last_seconds, _BURST / 2))

    def charge(self, amount: float) -> None:
        self._last_seconds = amount / self._per_second
        self._even.sent(self._loop.time(), self._last_seconds)
