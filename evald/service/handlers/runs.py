"""Listing runs, and changing their state."""

import asyncio
from contextlib import suppress

from aiohttp import web

from evald.errors import StorageError
from evald.service.bodies import small_json
from evald.service.context import Service
from evald.service.inputs import Input, Resumption, RunQuery
from evald.service.operations import Operations
from evald.service.outputs import RunPage, RunStatus

operation = Operations()


@operation("GET", "/v1/runs", quiet=True)
async def list_runs(service: Service, request: web.Request, query: RunQuery) -> RunPage:
    """List runs, newest first."""
    found: list[RunStatus] = []
    for run_id in reversed(await asyncio.to_thread(service.data.run_ids)):
        if query.cursor and run_id >= query.cursor:
            continue
        await asyncio.sleep(0)  # a filter may read every record
        with suppress(StorageError):  # one damaged record must not hide the others
            record = service.runs.find(run_id)
            if record and query.state in (None, record.status.state):
                if len(found) == query.limit:
                    return RunPage(runs=found, next=found[-1].id)
                found.append(record.status)
    return RunPage(runs=found, next=None)


@operation("GET", "/v1/runs/{id}", quiet=True)
async def get_run(service: Service, request: web.Request) -> RunStatus:
    """A run's state, progress, cost and running metrics."""
    return service.runs.get(request.match_info["id"]).status


@operation("POST", "/v1/runs/{id}/pause")
async def pause_run(service: Service, request: web.Request) -> RunStatus:
    """Send nothing more. Replies in flight are waited for and kept."""
    await small_json(request, Input)
    return (await service.runs.move(request.match_info["id"], "paused")).status


@operation("POST", "/v1/runs/{id}/resume", body=Resumption)
async def resume_run(service: Service, request: web.Request) -> RunStatus:
    """Ask what remains of a paused or failed run, maybe under another spending cap."""
    cap = (await small_json(request, Resumption)).max_cost
    service.limits.check_cap(cap)
    return (await service.runs.move(request.match_info["id"], "queued", cap)).status


@operation("POST", "/v1/runs/{id}/cancel")
async def cancel_run(service: Service, request: web.Request) -> RunStatus:
    """End a run for good. Its replies so far stay."""
    await small_json(request, Input)
    return (await service.runs.move(request.match_info["id"], "cancelled")).status


@operation("DELETE", "/v1/runs/{id}", status=204)
async def delete_run(service: Service, request: web.Request) -> None:
    """Delete a run that is neither queued nor running, with its questions and replies."""
    await service.runs.delete(request.match_info["id"])
