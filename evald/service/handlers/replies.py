"""Reading single replies, and correcting what was read in them."""

from aiohttp import web

from evald.service.bodies import small_json
from evald.service.context import Service
from evald.service.handlers.downloads import run_folder
from evald.service.inputs import Correction, ReplyQuery
from evald.service.operations import Operations
from evald.service.outputs import ReplyPage, RunStatus
from evald.service.reply_pages import reply_page, reply_to_correct
from evald.store.audits import record_correction

operation = Operations()


@operation("GET", "/v1/runs/{id}/replies")
async def list_replies(service: Service, request: web.Request, query: ReplyQuery) -> ReplyPage:
    """The scored replies, with their questions and the spans that were read."""
    with run_folder(service, request) as run:
        return await service.reading.call(reply_page, run, query)


@operation("POST", "/v1/runs/{id}/corrections", body=Correction)
async def correct_reply(service: Service, request: web.Request) -> RunStatus:
    """Put a person's reading of a reply in the place of evald's. The reply itself stays as it came."""
    given = await small_json(request, Correction)
    with run_folder(service, request) as folder:
        # One at a time, since each starts from the reading that the last one left.
        async with service.runs.lock(f"{folder.name}/corrections"):
            reply = await service.reading.call(reply_to_correct, folder, given)
            record = await service.runs.amend(
                folder.name, lambda run: record_correction(run, reply, given.answer, given.confidence)
            )
    return record.status
