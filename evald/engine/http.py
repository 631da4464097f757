"""The HTTP transport. Foreign errors become `Failure`s here."""

import os
import re
import time

import aiohttp
from aiohttp.http import HttpProcessingError
from msgspec.structs import replace
from multidict import CIMultiDict
from yarl import URL

from evald.engine.backend import Delivery
from evald.engine.network import Network
from evald.engine.route import Route
from evald.errors import InputError
from evald.study.endpoints import is_loopback
from evald.study.profiles import first_set
from evald.study.settings import Endpoint
from evald.version import __version__
from evald.wire.bodies import Secrets
from evald.wire.dialects import DIALECTS
from evald.wire.faults import Context, Unexplained, WrongCapField, WrongPath
from evald.wire.limits import LimitReader
from evald.wire.messages import Cause, Failure, Request
from evald.wire.quirks import Quirks
from evald.wire.values import as_object

# After decompression. A stream or logprobs spend hundreds of bytes on each token.
LARGEST_REPLY = 16 << 20
LARGEST_VERBOSE_REPLY = 64 << 20
_PROBE_TOKENS = 16
_SHORTEST_QUERY_SECRET = 12


class HttpBackend:
    def __init__(self, endpoint: Endpoint) -> None:
        """Sends nothing. Raises InputError if the endpoint cannot be used as configured."""
        self._profile = profile = endpoint.profile
        if profile.dialect not in DIALECTS:
            raise InputError(
                f"{endpoint.name} has the dialect {profile.dialect!r}; use {', '.join(DIALECTS)}"
            )
        self._base = _base_url(endpoint)
        variable, key = _key(endpoint, self._base)
        self._headers = CIMultiDict(
            {"Content-Type": "application/json", "User-Agent": f"evald/{__version__}"}
        )
        self._headers.update(profile.headers)
        if key:
            self._headers[profile.key_header or "Authorization"] = (
                key if profile.key_header else f"Bearer {key}"
            )
        in_query = [
            value
            for name, value in self._base.query.items()
            if name not in profile.query and len(value) >= _SHORTEST_QUERY_SECRET
        ]
        self._secrets = Secrets([key, *in_query])
        self._context = Context("", variable, bool(key), profile.quirks.billing_statuses)
        self._limits = LimitReader(profile.quirks.limit_headers)
        self._routes: dict[str, Route] = {}
        self._network = Network(self._base)
        self._session: aiohttp.ClientSession | None = None

    async def send(self, request: Request) -> Delivery:
        route = self._routes.get(request.model)
        if route is None:
            route = Route(self._profile, self._base, request.model, self._context, self._secrets)
            self._routes[request.model] = route
        try:
            if route.quirks.routes_to_hosts and not _names_hosts(request):
                return await self._send_to_one_host(route, request)
            if route.has_replied:
                return await self._exchange(route, route.urls[0], route.quirks, request)
            return await self._feel_the_way(route, request)
        except WrongPath as failure:
            if route.has_replied and failure.cause is Cause.MODEL_UNUSABLE:
                failure.cause = Cause.UNREACHABLE  # a gateway whose server is restarting
            raise
        except Unexplained as failure:
            if request.schema and await self._schema_is_to_blame(route, request):
                message = f"{failure}; the same request without its schema was accepted"
                raise Failure(Cause.SETTING_REFUSED, message, setting="schema", maybe_billed=True) from None
            raise

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()

    async def _send_to_one_host(self, route: Route, request: Request) -> Delivery:
        """Hosts differ, as in quantization, so the first to serve a model serves all of its requests."""
        if not route.has_replied:
            async with route.finding_out:
                if not route.has_replied:
                    return await self._feel_the_way(route, request)
        return await self._exchange(route, route.urls[0], route.quirks, replace(request, host=route.host))

    async def _feel_the_way(self, route: Route, request: Request) -> Delivery:
        """Tries each reading of the address, and each name of the cap, until the server accepts one."""
        urls, quirks, may_rename = route.urls, route.quirks, route.has_two_cap_fields
        wrong_path = None
        while True:
            try:
                delivery = await self._exchange(route, urls[0], quirks, request)
            except WrongPath as failure:
                wrong_path, urls = wrong_path or failure, urls[1:]
                if not urls:
                    raise wrong_path from None
            except WrongCapField:
                if not may_rename:
                    raise
                other = (
                    "max_tokens" if quirks.cap_field == "max_completion_tokens" else "max_completion_tokens"
                )
                route.quirks = quirks = replace(quirks, cap_field=other)
                may_rename = False
            else:
                if not route.has_replied and (delivery.reply.text or delivery.reply.served_model):
                    route.has_replied, route.urls, route.host = True, urls[:1], delivery.reply.host
                    route.quirks = quirks
                return delivery

    async def _schema_is_to_blame(self, route: Route, request: Request) -> bool:
        """Servers word a refused schema in any way or none. One tiny request without it tells."""
        async with route.finding_out:
            if route.takes_schema is None:
                probe = replace(request.without(["schema", "thinking_budget"]), max_tokens=_PROBE_TOKENS)
                try:
                    await self._feel_the_way(route, probe)
                except Unexplained:
                    route.takes_schema = True  # the fault lies elsewhere
                else:
                    route.takes_schema = bool(route.takes_schema)
        return not route.takes_schema

    async def _exchange(self, route: Route, url: URL, quirks: Quirks, request: Request) -> Delivery:
        data = route.write(request, quirks)
        if self._session is None:
            self._session = self._network.open_session()
        try:
            # A redirect could carry the key and the question to another host.
            response = await self._session.post(url, data=data, headers=self._headers, allow_redirects=False)
            try:
                body = await response.content.readany()
                if not response.content.at_eof():
                    streamed = quirks.streams(request.max_tokens)
                    largest = LARGEST_VERBOSE_REPLY if streamed or request.logprobs else LARGEST_REPLY
                    body = await _read_rest(response, body, largest)
            except BaseException:
                response.close()
                raise
        except (aiohttp.ClientError, HttpProcessingError, OSError) as error:
            raise self._network.failure(error) from None
        headers, now = response.headers, time.time()
        limits = self._limits.read(headers, now)
        try:
            reply, raw = route.reader.read(request, response.status, headers, body, now)
        except Failure as failure:
            failure.limits = limits
            raise
        if request.schema and reply.text:
            route.takes_schema = True
        return Delivery(reply, raw, limits)


async def _read_rest(response: aiohttp.ClientResponse, start: bytes, largest: int) -> bytes:
    chunks, size = [start], len(start)
    while max(size, response.content_length or 0) <= largest:
        if not (chunk := await response.content.readany()):
            return b"".join(chunks)
        chunks.append(chunk)
        size += len(chunk)
    chunks.clear()  # the failure's traceback would keep them alive
    message = f"the reply is larger than the limit of {largest >> 20} MiB, and was dropped"
    raise Failure(Cause.BAD_REQUEST, message, maybe_billed=True)


def _names_hosts(request: Request) -> bool:
    chosen = as_object((request.sampling.extra or {}).get("provider"))
    return bool(request.host or chosen.keys() & {"order", "only", "allow_fallbacks"})


def _base_url(endpoint: Endpoint) -> URL:
    sources = " or ".join((*endpoint.profile.address_variables, "the endpoint's base_url"))
    if not endpoint.base_url:
        raise InputError(f"{endpoint.name} has no address. Set {sources}")
    try:
        url = URL(endpoint.base_url)
        (url.raw_host or "").encode("idna")
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError(f"the address of {endpoint.name} is not an http or https URL. Check {sources}")
    if url.user or url.password:
        raise InputError(f"the address of {endpoint.name} must not hold a login. Check {sources}")
    return url


def _key(endpoint: Endpoint, base: URL) -> tuple[str | None, str]:
    """The variable that holds the key, or that should, and the key."""
    variable = first_set(endpoint.key_variables)
    if variable is None:
        wanted = " or ".join(endpoint.key_variables)
        if wanted and not endpoint.profile.self_hosted and not is_loopback(base.host):
            raise InputError(f"{endpoint.name} needs a key. Set {wanted}")
        return wanted or None, ""
    key = os.environ[variable].strip()
    if not re.fullmatch(r"[ -~]+", key):
        raise InputError(f"{variable} holds a line break or another character that no key has. Copy it again")
    return variable, key
