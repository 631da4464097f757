"""Writing a table file of any format."""

import os
import secrets
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import IO, Any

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
    import xlsxwriter  # type: ignore[import-untyped]

    columns = _flat(frame)
    _check_fits_sheet(frame, columns)
    book = xlsxwriter.Workbook(file, {"constant_memory": True, "nan_inf_to_errors": True, "use_zip64": True})
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    top = {"valign": "top"}
    bold = book.add_format({"bold": True})

    def write_text(row: int, place: int, text: str, style: Any = None) -> None:
        # xlsxwriter takes a string of the form <r>...</r> for its own markup.
        if text.startswith("<r>") and text.endswith("</r>"):
            sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:])
        else:
            sheet.write_string(row, place, text, style)

    # A writer chosen by the column's type never makes a formula or a link of a text.
    by_type = {pl.String: write_text, pl.Boolean: sheet.write_boolean}
    writers = [by_type.get(type(column.dtype), sheet.write_number) for column in columns]
    for place, name in enumerate(frame.columns):
        if name in roomy:
            # As text, so that a pasted reply that starts with - or = is not taken for a formula.
            sheet.set_column(place, place, 70, book.add_format({"text_wrap": True, "num_format": "@", **top}))
        else:
            sheet.set_column(
                place, place, min(max(len(name) + 2, 12), 40), book.add_format(top) if roomy else None
            )
        write_text(0, place, name, bold)
    for row, values in enumerate(pl.DataFrame(columns).iter_rows(), 1):
        for place, value in enumerate(values):
            if value is not None:
                writers[place](row, place, value)
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


def _check_fits_sheet(frame: pl.DataFrame, columns: list[pl.Series]) -> None:
    """xlsxwriter would cut off what does not fit."""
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
