"""The parts of a running daemon, as its handlers see them."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from evald.engine.endpoints import Endpoints
from evald.service.catalog import build_catalog
from evald.service.config import Config
from evald.service.folder import DataFolder
from evald.service.metrics import Metrics
from evald.service.problems import Refusal
from evald.service.supervisor import Supervisor
from evald.service.workers import Workers


class Crowd:
    """Counts who is inside, and turns away those over the limit rather than making them wait."""

    def __init__(self, limit: int, what: str) -> None:
        self.size = 0
        self._limit, self._what = limit, what

    @contextmanager
    def joined(self) -> Iterator[None]:
        if self.size >= self._limit:
            raise Refusal(429, f"the daemon is at its limit of {self._limit:,} {self._what}; try again later")
        self.size += 1
        try:
            yield
        finally:
            self.size -= 1


class Service:
    def __init__(self, config: Config, data: DataFolder) -> None:
        self.data = data
        self.limits = limits = config.limits
        self.endpoints = Endpoints()
        self.catalog = build_catalog(config, self.endpoints)
        self.runs = Supervisor(data, self.catalog, self.endpoints)
        self.metrics = Metrics(self.runs)
        # Apart, so that no submission waits for a report, nor a page of replies for either.
        self.intake, self.reading, self.drawing = Workers(4, limits), Workers(3, limits), Workers(2, limits)
        self.calls = Crowd(limits.calls, "uploads and downloads at once")
        self.streams = Crowd(limits.streams, "event streams")
        self.arriving = 0  # submissions that have a place in the queue and are still being read
        self.closing = asyncio.Event()

    @asynccontextmanager
    async def workspace(self) -> AsyncIterator[Path]:
        """A place among the calls in progress, with a folder that lasts as long."""
        with self.calls.joined():
            async with self.data.scratch() as scratch:
                yield scratch

    async def aclose(self) -> None:
        await asyncio.gather(
            *(each.aclose() for each in (self.intake, self.reading, self.drawing, self.endpoints))
        )
