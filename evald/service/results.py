"""Jobs for a worker process: tables and reports. Their libraries never load in the daemon itself."""

import shutil
from contextlib import chdir
from pathlib import Path

import msgspec
from msgspec.structs import replace

from evald.service.config import Limits
from evald.service.inputs import ReportQuery, TableQuery
from evald.service.uploads import opened_upload


def write_scores(run: Path, target: Path) -> None:
    from evald.store.table import run_table
    from evald.tables.writing import write_table

    write_table(run_table(run), target)


def report_on_run(run: Path, scratch: Path, query: ReportQuery) -> Path:
    # A report names its input as it was given, which must not be a path of the server.
    with chdir(run.parent):
        return _report(Path(run.name), run.name, None, scratch, query)


def report_on_table(scratch: Path, name: str, query: TableQuery, limits: Limits) -> Path:
    with opened_upload(scratch, name, limits) as path:
        return _report(path, name, query.scale, scratch, ReportQuery(format=query.format))


def _report(source: Path, name: str, scale: str | None, scratch: Path, query: ReportQuery) -> Path:
    from evald.report.summary import summarize
    from evald.store.sources import load_sources

    table, sources = load_sources([source], scale)
    report = summarize(table, sources)
    report = replace(report, sources=[replace(each, path=name) for each in report.sources])
    if query.format == "json":
        (target := scratch / "report.json").write_bytes(msgspec.json.encode(report))
        return target
    from evald.report.folder import write_report

    folder = scratch / "report"
    write_report(report, table, folder, runs=[source] * source.is_dir(), include_text=query.include_text)
    return (
        folder / "report.html"
        if query.format == "html"
        else Path(shutil.make_archive(str(folder), "zip", folder))
    )
