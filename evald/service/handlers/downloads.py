"""Scores, raw replies and reports. Those of an unfinished run hold what has arrived."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from aiohttp import web

from evald.report.model import Report
from evald.service.bodies import MEDIA_TYPES, download, receive
from evald.service.context import Service
from evald.service.inputs import ReportQuery, ScoresQuery, TableQuery
from evald.service.operations import FILE, Operations
from evald.service.results import report_on_run, report_on_table, write_scores
from evald.service.uploads import stored_name
from evald.store import layout

_TABLES = dict.fromkeys(MEDIA_TYPES[kind] for kind in ("csv", "tsv", "xlsx", "jsonl", "parquet"))
_REPORTS = {MEDIA_TYPES["html"]: None, MEDIA_TYPES["json"]: Report, MEDIA_TYPES["zip"]: None}

operation = Operations()


@contextmanager
def run_folder(service: Service, request: web.Request) -> Iterator[Path]:
    run_id = service.runs.get(request.match_info["id"]).status.id
    with service.calls.joined():
        try:
            yield service.data.runs / run_id
        except Exception:
            service.runs.get(run_id)  # a 404, if the cause is that it was deleted meanwhile
            raise


@operation("GET", "/v1/runs/{id}/scores", files=_TABLES | {MEDIA_TYPES["json"]: list[dict[str, Any]]})
async def get_scores(service: Service, request: web.Request, query: ScoresQuery) -> web.StreamResponse:
    """The scores table, as `evald export` gives it."""
    with run_folder(service, request) as run:
        async with service.data.scratch() as scratch:
            target = scratch / f"scores-{run.name}.{query.format}"
            await service.reading.call(write_scores, run, target)
            return await download(request, target, target.name)


@operation("GET", "/v1/runs/{id}/journal", files={MEDIA_TYPES["jsonl"]: None})
async def get_journal(service: Service, request: web.Request) -> web.StreamResponse:
    """The raw replies: the run's replies.jsonl."""
    with run_folder(service, request) as run:
        return await download(request, run / layout.JOURNAL, f"replies-{run.name}.jsonl", whole_lines=True)


@operation("GET", "/v1/runs/{id}/report", files=_REPORTS)
async def get_report(service: Service, request: web.Request, query: ReportQuery) -> web.StreamResponse:
    """The report, as `evald report` gives it."""
    with run_folder(service, request) as run:
        async with service.data.scratch() as scratch:
            report = await service.drawing.call(report_on_run, run, scratch, query)
            return await download(request, report, f"report-{run.name}.{query.format}")


@operation("POST", "/v1/score", body=FILE, files=_REPORTS)
async def score_table(service: Service, request: web.Request, query: TableQuery) -> web.StreamResponse:
    """The report on a score table, with no model asked.

    The body is the file itself, in any form that `evald report` reads. It is not kept. Without `name`, its
    Content-Type tells the format, or else it is CSV.
    """
    kind = next((kind for kind, media in MEDIA_TYPES.items() if media == request.content_type), "csv")
    file = stored_name(name := query.name or f"scores.{kind}")
    async with service.workspace() as scratch:
        await receive(request, scratch / file, service.limits.body_mb)
        report = await service.drawing.call(report_on_table, scratch, name, query, service.limits)
        return await download(request, report, f"report.{query.format}")
