"""An even flow of requests or tokens."""

import asyncio

from aiolimiter import AsyncLimiter

# Providers enforce limits over windows as short as a second, so only this many seconds' worth may bunch.
_BURST = 0.02


class Meter:
    """Each request goes at once and the next one waits for its cost, however large.

    The limiter counts seconds of allowance, so that the rate can change and a reservation be settled.
    """

    def __init__(self, per_second: float) -> None:
        self.per_second = per_second
        self._limiter = AsyncLimiter(_BURST, _BURST)
        self._owed = 0.0
        self._loop = asyncio.get_running_loop()
        self._paid_at = self._loop.time()

    async def ready(self) -> None:
        """Only one task may wait here at a time."""
        idle = max(self._loop.time() - self._paid_at - _BURST, 0)
        if self._owed > 0:
            self._owed = max(self._owed - idle * self.per_second, 0)
        while self._owed > 1e-9:
            rate = self.per_second
            seconds = min(self._owed / rate, _BURST / 2)
            await self._limiter.acquire(seconds)
            self._owed -= seconds * rate
        self._paid_at = self._loop.time()

    def charge(self, amount: float) -> None:
        """A negative amount gives back what was reserved and not used."""
        if self._owed <= 1e-9:
            self._paid_at = self._loop.time()
        self._owed += amount
