"""Server-sent events. Each holds a whole status, so nothing is queued for a reader that is slow or away."""

import asyncio
import time

import msgspec
from aiohttp import web

from evald.service.bodies import send
from evald.service.context import Service
from evald.service.operations import Operations
from evald.service.outputs import ENDED, Event, RunStatus

_LAST = "Last-Event-ID"
_TICK_SECONDS = 0.2
_KEEP_ALIVE_SECONDS = 15
_HEADERS = {"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"}  # the second is for nginx

operation = Operations()


@operation(
    "GET",
    "/v1/runs/{id}/events",
    files={"text/event-stream": Event},
    no_content="The client has the last event.",
    headers={_LAST: "The id of the last event received."},
)
async def watch_run(service: Service, request: web.Request) -> web.StreamResponse:
    """Follow a run until it ends.

    Each event is named `status`. Its data is the run's whole status, and its id the `revision`. A client
    that already has the last event of an ended run gets 204, which tells it not to reconnect.
    """
    run_id, seen = request.match_info["id"], request.headers.get(_LAST)
    status = service.runs.get(run_id).status
    if _is_last(status) and seen == str(status.revision):
        return web.Response(status=204)
    with service.streams.joined():
        response = web.StreamResponse(headers=_HEADERS)
        await response.prepare(request)
        spoke = time.monotonic()
        while request.transport and not service.closing.is_set() and (record := service.runs.find(run_id)):
            status = record.status
            if seen != str(status.revision):
                seen, spoke = str(status.revision), time.monotonic()
                event = b"id: %d\nevent: status\ndata: %b\n\n" % (
                    status.revision,
                    msgspec.json.encode(status),
                )
                await send(request, response, event)
            elif time.monotonic() - spoke > _KEEP_ALIVE_SECONDS:
                spoke = time.monotonic()
                await send(request, response, b":\n\n")
            if _is_last(status):
                break
            await asyncio.sleep(_TICK_SECONDS)
    return response


def _is_last(status: RunStatus) -> bool:
    return status.state in ENDED and not status.draining
