"""The report as a folder: the page, and each figure and table as files."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from evald.errors import InputError, StorageError
from evald.report.content.blocks import Figure
from evald.report.content.outline import outline
from evald.report.content.subject import Subject
from evald.report.content.tables import Table
from evald.report.figures.files import write_figures
from evald.report.model import Report
from evald.report.page import render_page
from evald.report.sheets import markdown, write_sheets

PAGE = "report.html"
# What the last report wrote. Nothing else is ever removed.
_INVENTORY = ".evald-report"
_OWN_FILE = re.compile(r"(?:figures/|tables/)?\w+\.(?:svg|pdf|png|csv|xlsx|md|tex)", re.ASCII)


def write_report(
    report: Report, table: pl.DataFrame, out: Path, *, runs: Sequence[Path] = (), include_text: bool = False
) -> Path:
    """Write the folder `out`, in place of any earlier report there, and return the path of its page.

    `runs` are the input run folders. Their questions and replies are shown only with `include_text`.
    """
    out = Path(out)
    subject = Subject.of(report, table, runs, include_text)
    try:
        for folder in (out, out / "figures", out / "tables"):
            folder.mkdir(parents=True, exist_ok=True)
        # Drafted apart, so that a failure leaves the earlier report whole.
        drafts = tempfile.TemporaryDirectory(prefix=".evald-draft-", dir=out)
    except FileExistsError as error:
        raise InputError(f"cannot write the report to {out}: {error.filename} is not a folder") from None
    except OSError as error:
        raise InputError(f"cannot write the report to {out}: {error.strerror}") from None
    with drafts as draft:
        try:
            _write(subject, Path(draft))
            _publish(Path(draft), out)
        except OSError as error:
            cause = f"{error.strerror or error}{f': {error.filename2}' if error.filename2 else ''}"
            raise StorageError(f"cannot write the report to {out}: {cause}") from None
    return out / PAGE


def _write(subject: Subject, folder: Path) -> None:
    sections = outline(subject)
    blocks = [block for section in sections for block in section.blocks]
    drawings = write_figures([block for block in blocks if isinstance(block, Figure)], folder / "figures")
    for block in blocks:
        if isinstance(block, Table):
            write_sheets(block, folder / "tables")
    for section in sections:
        if section.file:
            (folder / f"{section.file}.md").write_bytes(markdown.prose(section).encode())
    (folder / PAGE).write_bytes(render_page(subject, sections, drawings).encode())


def _publish(draft: Path, out: Path) -> None:
    written = {path.relative_to(draft).as_posix() for path in draft.rglob("*.*")} - {PAGE}
    inventory = out / _INVENTORY
    listed = inventory.read_text("ascii", "replace").splitlines() if inventory.exists() else []
    earlier = set(filter(_OWN_FILE.fullmatch, listed))

    def record(names: set[str]) -> None:
        (draft / _INVENTORY).write_text("".join(f"{name}\n" for name in sorted(names)), "ascii")
        (draft / _INVENTORY).replace(inventory)

    record(earlier | written)  # so that the next report tidies up, should this one be interrupted
    for name in [*written, PAGE]:
        (draft / name).replace(out / name)
    for name in earlier - written:
        (out / name).unlink(missing_ok=True)
    record(written)
