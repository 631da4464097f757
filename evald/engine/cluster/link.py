"""The driver's end of one worker.

One call hands over requests and another waits for outcomes. What gathers while a call is under way goes
in the next, so batches grow with the load, and no reply waits for another.
"""

import asyncio
import itertools
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import ray
from ray.exceptions import RayError

from evald.engine.backend import Delivery
from evald.engine.cluster.protocol import Failed, Orders, Outcome, Outcomes
from evald.errors import InputError
from evald.study.settings import Endpoint
from evald.version import __version__
from evald.wire.messages import Cause, Request

_REOPEN_SECONDS = 0.5


class _SessionLost(Exception):
    """The worker was restarted."""


class Link:
    def __init__(self, actor: Any, server: Endpoint, notify: Callable[[str], None]) -> None:
        self.is_up = False
        self.problem = "it has not started"  # why it is not up
        self.waiting: dict[int, asyncio.Future[Outcome]] = {}
        self._actor = actor
        self._server = server
        self._notify = notify
        self._loop = asyncio.get_running_loop()
        self._tickets = itertools.count()
        self._session = 0
        self._orders: Orders = {}
        self._has_orders = asyncio.Event()
        self._life: asyncio.Task[None] | None = None

    async def start(self) -> None:
        """Raises InputError if the worker cannot be used."""
        try:
            await self._open()
        except RayError as error:
            cause = str(error).strip().rpartition("\n")[2]
            raise InputError(
                f"a Ray worker for {self._server.name} did not start. Check that evald {__version__} is "
                f"installed on every node, in the Python that runs Ray. Ray said: {cause}"
            ) from None
        if not self.is_up:
            raise InputError(f"a Ray worker for {self._server.name} cannot work: {self.problem}")
        self._life = asyncio.create_task(self._live())

    async def send(self, request: Request) -> Delivery:
        ticket = next(self._tickets)
        self.waiting[ticket] = future = self._loop.create_future()
        self._orders[ticket] = request
        self._has_orders.set()
        try:
            outcome = await future
        except asyncio.CancelledError:
            if self._orders.pop(ticket, None) is None:
                self._orders[ticket] = None
                self._has_orders.set()
            raise
        finally:
            del self.waiting[ticket]
        if isinstance(outcome, Delivery):
            return outcome
        if isinstance(outcome, Failed):
            raise outcome.failure()
        raise RuntimeError(f"evald failed in a Ray worker:\n{outcome.trace}")

    async def close(self) -> None:
        self.is_up = False
        ray.kill(self._actor)
        if self._life:
            self._life.cancel()
            with suppress(asyncio.CancelledError):
                await self._life

    async def _open(self) -> None:
        self._session += 1
        problem = await self._actor.open.remote(self._session, __version__, pickle.dumps(self._server))
        self.is_up, self.problem = problem is None, problem or ""

    async def _live(self) -> None:
        while True:
            try:
                async with asyncio.TaskGroup() as calls:
                    calls.create_task(self._submit())
                    calls.create_task(self._collect())
            except* (RayError, _SessionLost):
                self._notify(f"a Ray worker for {self._server.name} was lost; its requests are asked again")
            finally:
                self._write_off()
            while not self.is_up:
                await asyncio.sleep(_REOPEN_SECONDS)
                with suppress(RayError):
                    await self._open()

    async def _submit(self) -> None:
        while True:
            await self._has_orders.wait()
            self._has_orders.clear()
            orders, self._orders = self._orders, {}
            if not await self._actor.submit.remote(self._session, pickle.dumps(orders)):
                raise _SessionLost

    async def _collect(self) -> None:
        while batch := await self._actor.collect.remote(self._session):
            self._resolve(pickle.loads(batch))
        raise _SessionLost

    def _write_off(self) -> None:
        self.is_up, self.problem = False, "it was lost, and Ray has not yet restarted it"
        unsent, self._orders = self._orders, {}
        message = "its Ray worker was lost"
        self._resolve(
            {
                ticket: Failed(Cause.TRANSIENT, message, maybe_billed=ticket not in unsent)
                for ticket in self.waiting
            }
        )

    def _resolve(self, outcomes: Outcomes) -> None:
        for ticket, outcome in outcomes.items():
            if (future := self.waiting.get(ticket)) and not future.done():
                future.set_result(outcome)
