"""Formats whose rows name their fields: JSON, JSON Lines and Parquet."""

import io
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

import msgspec
import polars as pl

from evald.tables.json_records import json_records
from evald.tables.limits import UnreadableError, check_shape
from evald.tables.table import Grid, HeaderTest, row_numbers

_BATCH = 5_000
_NATIVE: dict[type, type[pl.DataType]] = {str: pl.String, int: pl.Int64, float: pl.Float64, bool: pl.Boolean}


def read_json(data: bytes, is_header: HeaderTest) -> list[Grid]:
    unit, records = json_records(io.BytesIO(data))
    return [_grid(records, unit)]


def read_parquet(data: bytes, is_header: HeaderTest) -> list[Grid]:
    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        check_shape(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        frame = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise UnreadableError("it is not a readable Parquet file") from None
    cells = pl.DataFrame([as_text(column.alias(str(index))) for index, column in enumerate(frame)])
    return [Grid(cells, row_numbers(frame.height), headings=frame.columns)]


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        return _texts(column.to_list()).alias(column.name)
    return column.cast(pl.String)


def _grid(numbered: Iterable[tuple[int, Any]], unit: str) -> Grid:
    """In batches, since a million rows as Python objects would take a gigabyte."""
    numbered = iter(numbered)
    fields: dict[str, str] = {}
    frames = []
    rows: list[int] = []
    while batch := list(islice(numbered, _BATCH)):
        numbers, records = zip(*batch, strict=True)
        rows += numbers
        for field in dict.fromkeys(chain.from_iterable(records)):
            fields.setdefault(field, str(len(fields)))
        check_shape(len(rows), len(fields))
        columns = {key: _texts([row.get(field) for row in records]) for field, key in fields.items()}
        frames.append(pl.DataFrame(columns or {"0": pl.Series([None] * len(records), dtype=pl.String)}))
    cells = pl.concat(frames, how="diagonal") if fields else pl.DataFrame()
    return Grid(cells, pl.Series(rows, dtype=pl.UInt32), unit, headings=list(fields))


def _texts(values: list[Any]) -> pl.Series:
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) == 1 and (dtype := _NATIVE.get(kinds.pop())):
        try:
            return pl.Series(values, dtype=dtype).cast(pl.String)
        except (OverflowError, TypeError):
            pass  # An integer too large for 64 bits.
    return pl.Series(list(map(_text, values)), dtype=pl.String)


def _text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return repr(value) if type(value) in (int, float) else msgspec.json.encode(value).decode()
