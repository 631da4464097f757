"""Uploading a bank, estimating a run and submitting it."""

import asyncio
import hashlib
import os
from contextlib import nullcontext
from pathlib import Path

import msgspec
from aiohttp import web

from evald.errors import InputError
from evald.service.banks import describe_upload, expire_banks, read_bank, require_bank
from evald.service.bodies import receive
from evald.service.context import Service
from evald.service.disk import move_durably, write_durably
from evald.service.folder import new_run_id
from evald.service.inputs import BankQuery, Submission, decoded
from evald.service.intake import estimate_run, stage_run
from evald.service.operations import FILE, Operations, json_response
from evald.service.outputs import Bank, RunEstimate, RunStatus
from evald.service.problems import Refusal
from evald.service.records import Record
from evald.service.uploads import stored_name
from evald.study.bank import BankHints

_KEY = "Idempotency-Key"
_LONGEST_KEY = 255

operation = Operations()


@operation(
    "POST",
    "/v1/runs",
    status=201,
    body=Submission,
    files={"application/json": RunStatus},
    headers={_KEY: "Sending the same body under the same key again gives the same run."},
)
async def submit_run(service: Service, request: web.Request) -> web.Response:
    """Submit a run.

    The answer comes once every question has been checked and the run is on the disk.
    """
    key = _hashed_key(request)
    if not (key and _run_of(service, key)):
        service.runs.require_room(service.arriving)  # before the upload, to refuse quickly
    async with service.workspace() as scratch:
        digest = await receive(request, scratch / "body", service.limits.body_mb)
        async with service.runs.lock(key) if key else nullcontext():
            earlier = _run_of(service, key) if key else None
            if earlier and earlier.digest != digest:
                raise InputError(f"this {_KEY} was used for another submission, run {earlier.status.id}")
            status = (earlier or await _create(service, scratch, key, digest)).status
    response = json_response(status, 201)
    response.headers["Location"] = f"/v1/runs/{status.id}"
    if earlier:
        response.headers["Idempotent-Replayed"] = "true"
    return response


def _hashed_key(request: web.Request) -> str | None:
    if (key := request.headers.get(_KEY)) is None:
        return None
    if not 0 < len(key) <= _LONGEST_KEY:
        raise InputError(f"the {_KEY} must have 1 to {_LONGEST_KEY} characters")
    return hashlib.sha256(key.encode(errors="surrogateescape")).hexdigest()


def _run_of(service: Service, key: str) -> Record | None:
    try:
        return service.runs.find((service.data.keys / key).read_text())
    except FileNotFoundError:
        return None


async def _create(service: Service, scratch: Path, key: str | None, digest: str) -> Record:
    data, staged = service.data, scratch / new_run_id()
    service.runs.require_room(service.arriving)
    service.arriving += 1
    try:
        record = await service.intake.call(
            stage_run, scratch / "body", data.banks, service.catalog, staged, key, digest
        )
        if key:
            # First: after a crash, a key with no run is harmless, and a run with no key is paid twice.
            await asyncio.to_thread(write_durably, data.keys / key, staged.name.encode())
        await asyncio.to_thread(move_durably, staged, data.runs / staged.name)
    finally:
        service.arriving -= 1
    service.runs.enqueue(record)
    return record


@operation("POST", "/v1/estimate", body=Submission)
async def estimate(service: Service, request: web.Request) -> RunEstimate:
    """Check a submission and estimate its cost and time. Nothing is sent or stored."""
    async with service.workspace() as scratch:
        await receive(request, scratch / "body", service.limits.body_mb)
        return await service.intake.call(estimate_run, scratch / "body", service.data.banks, service.catalog)


@operation("POST", "/v1/banks", status=201, body=FILE)
async def upload_bank(service: Service, request: web.Request, query: BankQuery) -> Bank:
    """Upload a question file, and see how it was read.

    The body is the file itself. It is kept for a day. The same upload gets the same id.
    """
    limits = service.limits
    columns, file = decoded((query.columns or "{}").encode(), BankHints, "columns"), stored_name(query.name)
    async with service.workspace() as scratch:
        (staged := scratch / "bank").mkdir()
        digest = await receive(request, staged / file, limits.body_mb)
        bank_id = hashlib.sha256(msgspec.json.encode((digest, query.name, columns))).hexdigest()[:24]
        if bank := await _renewed(service, bank_id):
            return bank
        bank = await service.intake.call(describe_upload, staged, bank_id, query.name, columns, limits)
        return await _renewed(service, bank_id, staged) or bank


async def _renewed(service: Service, bank_id: str, staged: Path | None = None) -> Bank | None:
    """The bank if it is here already. Otherwise there is room for it, which `staged` takes."""
    data = service.data
    async with service.runs.lock("banks"):
        if bank := read_bank(data.banks, bank_id):
            os.utime(data.banks / bank_id)
        elif await asyncio.to_thread(expire_banks, data) >= service.limits.banks:
            raise Refusal(429, f"the daemon holds its limit of {service.limits.banks:,} banks; delete one")
        elif staged:
            await asyncio.to_thread(move_durably, staged, data.banks / bank_id)
        return bank


@operation("GET", "/v1/banks/{id}")
async def get_bank(service: Service, request: web.Request) -> Bank:
    """How an uploaded bank was read."""
    return require_bank(service.data.banks, request.match_info["id"], 404)


@operation("DELETE", "/v1/banks/{id}", status=204)
async def delete_bank(service: Service, request: web.Request) -> None:
    """Delete an uploaded bank. Runs keep their own copy of its questions."""
    async with service.runs.lock("banks"):
        bank = require_bank(service.data.banks, request.match_info["id"], 404)
        await asyncio.to_thread(service.data.remove, service.data.banks / bank.id)
