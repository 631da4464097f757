"""The HTTP transport. Foreign errors become `Failure`s here."""

import os

import aiohttp
from yarl import URL

from evald.engine.backend import Delivery
from evald.study.settings import Endpoint
from evald.version import __version__
from evald.wire import openai_chat
from evald.wire.messages import Cause, Failure, Request


class HttpBackend:
    def __init__(self, endpoint: Endpoint) -> None:
        base = URL(endpoint.base_url or "")
        self._url = base.with_path(base.path.rstrip("/") + openai_chat.PATH, keep_query=True)
        self._key = next(filter(None, map(os.environ.get, endpoint.key_variables)), "").strip()
        headers = {"Content-Type": "application/json", "User-Agent": f"evald/{__version__}"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers=headers,
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=30),
        )

    async def send(self, request: Request) -> Delivery:
        try:
            # A redirect could carry the key and the question to another host.
            response = await self._session.post(
                self._url, data=openai_chat.encode(request), allow_redirects=False
            )
            body = await response.read()
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Failure(Cause.UNREACHABLE, f"cannot connect to {self._url.origin()}") from error
        except aiohttp.ClientError as error:
            raise Failure(Cause.TRANSIENT, f"the connection broke ({type(error).__name__})") from error
        if len(self._key) >= 8:
            body = body.replace(self._key.encode(), b"[key]")
        return Delivery(openai_chat.decode(response.status, response.headers, body), body)

    async def close(self) -> None:
        await self._session.close()
