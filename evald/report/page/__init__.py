"""`report.html`: one file, with nothing to fetch."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from evald.report import sheets
from evald.report.content.blocks import Section
from evald.report.content.findings import findings, how_to_read, scope
from evald.report.content.subject import Subject
from evald.report.content.tables import Table
from evald.report.figures import files as figure_files

_MOST_OPEN_ROWS = 12  # a longer table, unless it is the first, opens on request
_MOST_PRINTED_ROWS = 100


def asset(name: str) -> str:
    """`base.css` holds the look's tokens and base styles, for any of evald's pages."""
    return files(__name__).joinpath(name).read_text("utf-8")


def render_page(subject: Subject, sections: Sequence[Section], drawings: figure_files.Drawings) -> str:
    templates = Environment(
        loader=PackageLoader(__name__, ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["kind"] = lambda block: type(block).__name__
    tables = [block for section in sections for block in section.blocks if isinstance(block, Table)]
    script = asset("report.js")
    return templates.get_template("report.html.jinja").render(
        scope=scope(subject),
        findings=findings(subject),
        how_to_read=how_to_read(subject),
        notes=[subject.shareable(note) for note in subject.report.notes],
        has_text=subject.include_text and bool(subject.runs),
        version=subject.report.evald_version,
        sections=sections,
        first_table=tables[0].file,
        most_rows=_MOST_OPEN_ROWS,
        most_printed_rows=_MOST_PRINTED_ROWS,
        drawings=drawings,
        figure_formats=figure_files.FORMATS,
        table_formats=sheets.FORMATS,
        styles=asset("base.css") + asset("report.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
