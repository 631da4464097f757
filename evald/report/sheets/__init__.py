"""A table of the report as files: unrounded in CSV and xlsx, as the page shows it in Markdown and LaTeX."""

from pathlib import Path

import polars as pl

from evald.report.content.tables import Table
from evald.report.sheets import latex, markdown
from evald.tables.writing import write_table

FORMATS = {"csv": "CSV", "xlsx": "Excel", "md": "Markdown", "tex": "LaTeX"}


def write_sheets(table: Table, folder: Path) -> None:
    first, *others = table.columns
    columns = [first, *([table.groups] if table.groups else []), *others]
    data = {key: values for column in columns for key, values in column.data.items()}
    if table.excluded:
        data["excluded"] = table.excluded
    frame = pl.DataFrame(data, strict=False)
    for suffix in ("csv", "xlsx"):
        write_table(frame, folder / f"{table.file}.{suffix}")
    (folder / f"{table.file}.md").write_bytes(markdown.table(table).encode())
    (folder / f"{table.file}.tex").write_bytes(latex.table(table).encode())
