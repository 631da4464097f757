"""Reading a table file of any format."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import polars as pl

from evald.errors import InputError
from evald.tables.delimited import read_delimited
from evald.tables.files import file_errors, read_content
from evald.tables.formulas import unguard
from evald.tables.json_records import SUFFIXES
from evald.tables.limits import UnreadableError, check_size
from evald.tables.records import read_json, read_parquet
from evald.tables.table import Grid, HeaderTest, Table, to_table
from evald.tables.workbook import read_workbook

_READERS: dict[str, Callable[[bytes, HeaderTest], list[Grid]]] = {
    # A pipe such as /dev/stdin has no suffix.
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv", ".txt", ""), read_delimited),
    **dict.fromkeys((".xlsx", ".xlsm"), read_workbook),
    **dict.fromkeys(SUFFIXES, read_json),
    ".parquet": read_parquet,
}


def read_tables(
    path: Path,
    is_header: HeaderTest,
    *,
    guarded: bool = False,
    as_shown: bool = False,
    content: bytes | None = None,
) -> list[Table]:
    """The file's tables: at least one, and several only from a workbook.

    The header is the first row that `is_header` accepts. Sheets without one are left out, unless none has
    one: then each comes back with `has_header` false and all its rows as data.
    `guarded` says that the file may come from `write_table`, whose apostrophes in CSV are then taken off.
    `as_shown` gives a workbook's numbers with the percent sign or the zeros that their format shows.
    `content` is that of a pipe, which cannot be read twice.
    """
    reader = _READERS.get(path.suffix.lower())
    with file_errors(path):
        check_size(path.stat().st_size)
        if reader is None:
            raise UnreadableError("its name must end in .csv, .tsv, .xlsx, .json, .jsonl or .parquet")
        data = read_content(path) if content is None else content
        grids = (
            read_workbook(data, is_header, as_shown) if reader is read_workbook else reader(data, is_header)
        )
    if guarded and reader is read_delimited:
        grids = [replace(grid, cells=pl.DataFrame(list(map(unguard, grid.cells)))) for grid in grids]
    tables = [to_table(grid, path, is_header) for grid in grids if not grid.cells.is_empty()]
    if any(table.has_header for table in tables):
        tables = [table for table in tables if table.has_header]
    if not (tables := [table for table in tables if table.frame.height]):
        raise InputError(f"{path}: it has no rows of data")
    return tables
