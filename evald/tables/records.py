"""Formats whose rows name their fields: JSON, JSON Lines and Parquet."""

import io
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import msgspec
import polars as pl

from evald.tables.limits import UnreadableError, check_shape
from evald.tables.table import Grid, HeaderTest, row_numbers
from evald.tables.text import to_utf8

_BATCH = 5_000
_NATIVE: dict[type, type[pl.DataType]] = {str: pl.String, int: pl.Int64, float: pl.Float64, bool: pl.Boolean}


def read_json(data: bytes, is_header: HeaderTest) -> list[Grid]:
    """One document or one object a line, whatever the suffix says: published sets mix the two up."""
    data = to_utf8(data)
    if _is_lines(data):
        return [_grid(_lines(data), "line")]
    records = _records_of(_decode(data, 1)) if data.strip() else []
    return [_grid(enumerate(records, 1), "item")]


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


def _decode(data: bytes, first_line: int) -> Any:
    try:
        try:
            return msgspec.json.decode(data)
        except msgspec.DecodeError:
            # Slower, but it takes the NaN that Python programs write, and it knows the line of a fault.
            return json.loads(data)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise UnreadableError(f"line {line} is not valid JSON: {error.msg}, column {error.colno}") from None
    except (RecursionError, ValueError):
        raise UnreadableError(f"line {first_line} nests too deeply or has too long a number") from None


def _is_lines(data: bytes) -> bool:
    lines = list(islice(filter(bytes.strip, io.BytesIO(data)), 2))
    return (
        len(lines) == 2
        and lines[0].lstrip().startswith(b"{")
        and lines[0].rstrip().endswith(b"}")
        and (lines[1].lstrip()[:1] not in b",}")
    )


def _lines(data: bytes) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(io.BytesIO(data), 1):
        if not line.isspace():
            yield number, _decode(line.rstrip(), number)


def _records_of(document: Any) -> Sequence[Any]:
    """A list; the one list of objects in an object; objects keyed by id; lists by column; or one object."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        raise UnreadableError("it holds a single value, not a list of objects")
    values = list(document.values())
    if all(isinstance(value, dict) for value in values):
        return [{"id": key} | value for key, value in document.items()]
    lists = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(lists) == 1:
        return lists[0]
    if all(isinstance(value, list) for value in values) and len(set(map(len, values))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return [document]


def _grid(numbered: Iterable[tuple[int, Any]], unit: str) -> Grid:
    """In batches, since a million rows as Python objects would take a gigabyte."""
    numbered = iter(numbered)
    fields: dict[str, str] = {}
    frames = []
    rows: list[int] = []
    while batch := list(islice(numbered, _BATCH)):
        for number, record in batch:
            if not isinstance(record, dict):
                raise UnreadableError(f'{unit} {number} is not an object such as {{"name": "value"}}')
        numbers, records = zip(*batch, strict=True)
        rows += numbers
        for field in dict.fromkeys(chain.from_iterable(records)):
            fields.setdefault(field, str(len(fields)))
        check_shape(len(rows), len(fields))
        try:
            columns = {key: _texts([row.get(field) for row in records]) for field, key in fields.items()}
            "".join(fields).encode()
        except UnicodeEncodeError:
            raise UnreadableError(
                f"a text in {unit}s {numbers[0]} to {numbers[-1]} has half a character (\\ud800 to \\udfff)"
            ) from None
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
