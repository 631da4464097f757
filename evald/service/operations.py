"""How a handler is declared. The router and the OpenAPI document are both made from these declarations."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

import msgspec
from aiohttp import web

from evald.errors import InputError
from evald.service.context import Service
from evald.service.inputs import Input

Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])

FILE = object()  # as a body: any file's bytes


@dataclass(frozen=True)
class Operation:
    """A handler takes the service, the request and maybe a `query`. Its docstring is the description."""

    handler: Callable[..., Awaitable[Any]]
    method: str
    path: str
    status: int = 200
    body: Any = None
    files: Mapping[str, Any] = field(default_factory=dict)  # what it streams: each media type, with its shape
    headers: Mapping[str, str] = field(default_factory=dict)  # that it reads, each with its meaning
    no_content: str = ""  # what a 204 means, where that is not the usual answer
    public: bool = False
    quiet: bool = False  # polled, so it is logged only when it fails

    @property
    def name(self) -> str:
        return self.handler.__name__

    @cached_property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self.handler)

    async def perform(self, service: Service, request: web.Request) -> web.StreamResponse:
        try:
            query = msgspec.convert(dict(request.query), self.hints.get("query", Input), strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise InputError(f"the query: {error}") from None
        result = await self.handler(service, request, *([query] if "query" in self.hints else []))
        if isinstance(result, web.StreamResponse):
            return result
        return web.Response(status=self.status) if result is None else json_response(result, self.status)


class Operations(list[Operation]):
    def __call__(self, method: str, path: str, **details: Any) -> Callable[[Handler], Handler]:
        def declare(handler: Handler) -> Handler:
            self.append(Operation(handler, method, path, **details))
            return handler

        return declare


def json_response(value: object, status: int = 200, media_type: str = "application/json") -> web.Response:
    return web.Response(body=msgspec.json.encode(value), status=status, content_type=media_type)
