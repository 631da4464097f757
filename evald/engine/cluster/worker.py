"""The actor: one server's backend, on a node of the cluster."""

import asyncio
import pickle
import traceback

from evald.engine.backend import Backend
from evald.engine.cluster.protocol import Crashed, Failed, Orders, Outcome, Outcomes
from evald.engine.endpoints import allow_many_sockets, backend_for
from evald.errors import InputError
from evald.study.endpoints import check_key_is_set
from evald.study.settings import Endpoint
from evald.version import __version__
from evald.wire.messages import Failure, Request


class Worker:
    """It takes no arguments, since Ray would store them, and an address can hold a secret.

    A call that names another session than the open one comes from before a restart or a broken
    connection. The driver has written those requests off, so they must not be sent.
    """

    def __init__(self) -> None:
        self._session: _Session | None = None
        allow_many_sockets()

    async def open(self, session: int, version: str, server: bytes) -> str | None:
        """Says what is wrong, if the server cannot be used from here."""
        if version != __version__:
            return f"its node has evald {__version__} and this one has {version}; install the same on both"
        endpoint: Endpoint = pickle.loads(server)
        try:
            check_key_is_set(endpoint)
            earlier, self._session = self._session, _Session(session, backend_for(endpoint))
        except InputError as error:
            return str(error)
        if earlier:
            await earlier.close()
        return None

    async def submit(self, session: int, orders: bytes) -> bool:
        if self._session is None or self._session.number != session:
            return False
        self._session.obey(pickle.loads(orders))
        return True

    async def collect(self, session: int) -> bytes | None:
        """Returns as soon as any request has ended."""
        if self._session is None or self._session.number != session:
            return None
        return pickle.dumps(await self._session.outcomes())


class _Session:
    def __init__(self, number: int, backend: Backend) -> None:
        self.number = number
        self._backend = backend
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._outcomes: Outcomes = {}
        self._ready = asyncio.Event()

    def obey(self, orders: Orders) -> None:
        for ticket, request in orders.items():
            if request is not None:
                self._tasks[ticket] = asyncio.create_task(self._send(ticket, request))
            elif task := self._tasks.pop(ticket, None):
                task.cancel()

    async def outcomes(self) -> Outcomes:
        await self._ready.wait()
        self._ready.clear()
        outcomes, self._outcomes = self._outcomes, {}
        return outcomes

    async def close(self) -> None:
        self.obey(dict.fromkeys(self._tasks))
        self._ready.set()
        await self._backend.close()

    async def _send(self, ticket: int, request: Request) -> None:
        outcome: Outcome
        try:
            outcome = await self._backend.send(request)
        except Failure as failure:
            outcome = Failed.of(failure)
        except Exception as error:
            # Without the error's own text, which could hold a key.
            outcome = Crashed("".join([*traceback.format_tb(error.__traceback__), type(error).__name__]))
        self._tasks.pop(ticket, None)
        self._outcomes[ticket] = outcome
        self._ready.set()
