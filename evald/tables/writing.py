"""Writing a table file of any format."""

import os
import secrets
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import IO

import polars as pl

from evald.errors import InputError, StorageError
from evald.tables.formulas import guard
from evald.tables.records import as_text

_CSV_BATCH = 50_000
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767


def write_csv(frame: pl.DataFrame, file: IO[bytes], separator: str = ",") -> None:
    """Through `file.write`, so that a closed pipe or a full disk raises Python's own error."""
    header = guard(pl.Series(frame.columns, dtype=pl.String))
    parts = [pl.DataFrame([header.to_list()], orient="row")]
    body = pl.DataFrame([guard(column) if column.dtype == pl.String else column for column in _flat(frame)])
    for part in (*parts, *body.iter_slices(_CSV_BATCH)):
        file.write(part.write_csv(include_header=False, separator=separator).encode())


def _flat(frame: pl.DataFrame) -> list[pl.Series]:
    """Numbers and truth values as they are, and all else as text.

    Named by position, since polars takes some names for patterns.
    """
    columns = [column.alias(str(place)) for place, column in enumerate(frame)]
    return [c if c.dtype.is_numeric() or c.dtype == pl.Boolean else as_text(c) for c in columns]


def _write_workbook(frame: pl.DataFrame, file: IO[bytes], roomy: Collection[str] = ()) -> None:
    from evald.tables.sheet_writing import write_sheet

    columns = _flat(frame)
    _check_fits_sheet(frame, columns)
    write_sheet(frame.columns, pl.DataFrame(columns), file, roomy)


def _check_fits_sheet(frame: pl.DataFrame, columns: list[pl.Series]) -> None:
    rows = frame.height
    remedy = "Write .csv, .jsonl or .parquet instead"
    if rows >= _SHEET_ROWS or len(columns) > _SHEET_COLUMNS:
        raise InputError(f"{rows:,} rows by {len(columns):,} columns do not fit in an xlsx sheet. {remedy}")
    for name, column in zip(frame.columns, columns, strict=True):
        if column.dtype == pl.String and (column.str.len_chars() > _CELL_CHARACTERS).any():
            raise InputError(
                f"column {name!r} has a text over the {_CELL_CHARACTERS:,} characters "
                f"that an xlsx cell holds. {remedy}"
            )


_WRITERS: dict[str, Callable[[pl.DataFrame, IO[bytes]], None]] = {
    ".csv": write_csv,
    ".tsv": lambda frame, file: write_csv(frame, file, "\t"),
    ".xlsx": _write_workbook,
    ".json": lambda frame, file: frame.write_json(file),  # type: ignore[call-overload]
    ".jsonl": lambda frame, file: frame.write_ndjson(file),
    ".parquet": lambda frame, file: frame.write_parquet(file),
}


def write_table(frame: pl.DataFrame, path: Path, *, roomy: Collection[str] = ()) -> None:
    """In the format that the suffix names. The file is replaced whole or left as it was.

    In a workbook, the `roomy` columns are laid out for people to read and paste long text.
    """
    writer = _WRITERS.get(path.suffix.lower())
    if writer is _write_workbook:
        writer = partial(_write_workbook, roomy=roomy)
    if writer is None:
        raise InputError(f"{path}: its name must end in one of {', '.join(_WRITERS)}")
    target = path.resolve()
    draft = target.with_name(f".evald-{secrets.token_hex(8)}.tmp")
    if target.exists() and not target.is_file():
        raise InputError(f"{path}: it is not a plain file")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        file = draft.open("xb")
    except OSError as error:
        raise InputError(f"{path}: cannot write there: {error.strerror}") from None
    try:
        with file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            writer(frame, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except (OSError, pl.exceptions.ComputeError) as error:
        raise StorageError(f"{path}: could not be written, and is unchanged: {error}") from None
    finally:
        draft.unlink(missing_ok=True)
