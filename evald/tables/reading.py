"""Reading a table file of any format."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from evald.errors import InputError
from evald.tables.delimited import read_delimited
from evald.tables.formulas import unguard
from evald.tables.limits import MAX_FILE_BYTES, MEGABYTE, UnreadableError
from evald.tables.records import read_json, read_parquet
from evald.tables.table import HeaderTest, Table, to_table
from evald.tables.workbook import read_workbook

_READERS = {
    # A pipe such as /dev/stdin has no suffix.
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv", ".txt", ""), read_delimited),
    **dict.fromkeys((".xlsx", ".xlsm"), read_workbook),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), read_json),
    ".parquet": read_parquet,
}


def read_tables(path: Path, is_header: HeaderTest, *, guarded: bool = False) -> list[Table]:
    """The file's tables: at least one, and several only from a workbook.

    The header is the first row that `is_header` accepts. Sheets without one are left out, unless none has
    one: then each comes back with `has_header` false and all its rows as data.
    `guarded` says that the file may come from `write_table`, whose apostrophes in CSV are then taken off.
    """
    reader = _READERS.get(path.suffix.lower())
    try:
        _check_size(path.stat().st_size)
        if reader is None:
            raise UnreadableError("its name must end in .csv, .tsv, .xlsx, .json, .jsonl or .parquet")
        grids = reader(_content(path), is_header)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except UnreadableError as error:
        raise InputError(f"{path}: {error}") from None
    if guarded and reader is read_delimited:
        grids = [replace(grid, cells=pl.DataFrame(list(map(unguard, grid.cells)))) for grid in grids]
    tables = [to_table(grid, path, is_header) for grid in grids if not grid.cells.is_empty()]
    if any(table.has_header for table in tables):
        tables = [table for table in tables if table.has_header]
    if not (tables := [table for table in tables if table.frame.height]):
        raise InputError(f"{path}: it has no rows of data")
    return tables


def _content(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read() if path.is_file() else file.read(MAX_FILE_BYTES + 1)
    _check_size(len(data))
    return data


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UnreadableError(f"it is larger than the limit of {MAX_FILE_BYTES // MEGABYTE:,} MB")
