"""The HTTP application: every call is guarded, answered or refused, counted and logged here."""

import logging
import time
from collections.abc import Awaitable, Callable
from functools import partial

from aiohttp import web

from evald.errors import InputError, RunLockedError, StorageError
from evald.service import problems
from evald.service.context import Service
from evald.service.folder import is_id
from evald.service.guard import Guard
from evald.service.handlers import OPERATIONS
from evald.service.operations import Operation, json_response
from evald.service.page import page_files, page_response
from evald.service.problems import Refusal

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_STATUSES = {RunLockedError: 409, InputError: 422, StorageError: 507}
_RETRY_SECONDS = "5"
_STREAM = web.RequestKey("stream", web.StreamResponse)

log = logging.getLogger("evald.service")


def build_app(service: Service, guard: Guard) -> web.Application:
    operations: dict[web.AbstractRoute, Operation] = {}

    @web.middleware
    async def front_door(request: web.Request, handler: Handler) -> web.StreamResponse:
        operation, began = operations.get(request.match_info.route), time.perf_counter()
        try:
            _admit(guard, request, operation)
            response = await handler(request)
        except Exception as error:
            response = _refused(service, request, error)
        _record(service, request, operation, response.status, time.perf_counter() - began)
        return response

    async def perform(operation: Operation, request: web.Request) -> web.StreamResponse:
        return await operation.perform(service, request)

    async def serve_page(request: web.Request) -> web.Response:
        return page_response(files[request.path])

    app = web.Application(middlewares=[front_door])
    for operation in OPERATIONS:
        handler = partial(perform, operation)
        for method in (operation.method, *["HEAD"] * operation.public):
            route = app.router.add_route(method, operation.path, handler, expect_handler=_answer_later)
            operations[route] = operation
    for path in (files := page_files()):
        app.router.add_get(path, serve_page)
    app.on_response_prepare.append(_add_headers)
    return app


async def _answer_later(request: web.Request) -> None:
    """`100 Continue` is sent only when the body is wanted, so that a refused upload never starts."""


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    request[_STREAM] = response
    response.headers["Server"] = "evald"
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)


def _admit(guard: Guard, request: web.Request, operation: Operation | None) -> None:
    if request.path != "/healthz":  # a load balancer may call it by any name
        guard.check_host(request)
    if not operation.public if operation else request.path.startswith("/v1"):
        guard.check_origin(request)
        guard.check_token(request)


def _refused(service: Service, request: web.Request, error: Exception) -> web.StreamResponse:
    headers = {}
    if isinstance(error, Refusal):
        status, detail = error.status, error.detail
    elif isinstance(error, web.HTTPMethodNotAllowed):
        headers["Allow"] = allowed = ", ".join(sorted(error.allowed_methods))
        status, detail = 405, f"this path takes {allowed}"
    elif isinstance(error, web.HTTPNotFound):
        status, detail = 404, "there is no such path; /openapi.json lists them"
    elif isinstance(error, ConnectionError):
        status, detail = 400, "the connection was lost"
    elif known := [status for kind, status in _STATUSES.items() if isinstance(error, kind)]:
        status, detail = known[0], str(error)
    else:
        log.error("a call met a fault in evald", exc_info=error)
        status, detail = 500, "a fault in evald; the daemon's log has the details"
    if _STREAM in request:
        # Too late for a status. A broken connection tells the client that what it has is not whole.
        if request.transport:
            request.transport.abort()
        return request[_STREAM]
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    elif status in (429, 503):
        headers["Retry-After"] = _RETRY_SECONDS
    detail = service.data.hidden_in(detail).encode(errors="replace").decode()
    response = json_response(Refusal(status, detail).problem(), status, problems.MEDIA_TYPE)
    response.headers.update(headers)
    if not request.content.is_eof():
        response.force_close()
    return response


def _record(
    service: Service, request: web.Request, operation: Operation | None, status: int, seconds: float
) -> None:
    name = operation.name if operation else "other"
    service.metrics.calls.labels(name, status).inc()
    service.metrics.seconds.labels(name).observe(seconds)
    if status >= 400 or (operation and not operation.quiet):
        # Never the URL, in which a client may have put the token.
        subject = request.match_info.get("id", "")
        fields = {"operation": name, "id": subject if is_id(subject) else None, "status": status}
        log.info("call", extra={"fields": fields | {"seconds": round(seconds, 4), "client": request.remote}})
