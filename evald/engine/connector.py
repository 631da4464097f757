"""Connecting to a nearby server whose listen backlog is small.

Such a server drops the connections that it has no room for. The kernel sends them again after 1, 2, 4 ...
seconds, all at once, so they overflow it again and an idle server is kept waiting for minutes. Here they
queue and are tried afresh. Nothing has been sent by then, so that costs nothing.
"""

import asyncio
import time
from collections.abc import Callable, Coroutine
from functools import partial
from math import inf
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler

_NEARBY_SECONDS = 0.05
_PATIENCE_SECONDS = (0.01, 0.25)
_TRYING_AT_ONCE = 4
# A busy event loop must not pass for a dropped connection, so the loop also gets so many turns.
_TURNS = 6

_Open = Callable[[], Coroutine[Any, Any, ResponseHandler]]


class QueueingConnector(aiohttp.TCPConnector):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._quickest = inf
        self._retrying = asyncio.Semaphore(_TRYING_AT_ONCE)

    async def _create_connection(
        self,
        req: aiohttp.ClientRequest,
        traces: list[Any],
        timeout: aiohttp.ClientTimeout,  # noqa: ASYNC109
    ) -> ResponseHandler:
        """aiohttp's hook for connectors. A connection that is kept alive never comes here."""
        open_one = partial(super()._create_connection, req, traces, timeout)
        if req.is_ssl() or req.proxy:  # a slow handshake cannot be told from a dropped one
            return await open_one()
        began = time.monotonic()
        if self._quickest > _NEARBY_SECONDS:
            connection = await open_one()
        else:
            async with asyncio.timeout(timeout.sock_connect):
                connection = await self._insist(open_one)
        self._quickest = min(self._quickest, time.monotonic() - began)
        return connection

    async def _insist(self, open_one: _Open) -> ResponseHandler:
        least, most = _PATIENCE_SECONDS
        patience = least + 2 * self._quickest
        if not self._retrying.locked() and (connection := await _within(patience, open_one)) is not None:
            return connection
        async with self._retrying:
            while (connection := await _within(patience, open_one)) is None:
                patience = min(patience * 1.2, most)
        return connection


async def _within(seconds: float, open_one: _Open) -> ResponseHandler | None:
    opening = asyncio.create_task(open_one())
    try:
        for wait in (seconds, *[0] * _TURNS):
            if (await asyncio.wait([opening], timeout=wait))[0]:
                return opening.result()
        return None
    except asyncio.CancelledError:
        if opening.done() and not opening.cancelled() and not opening.exception():
            opening.result().close()
        raise
    finally:
        opening.cancel()
