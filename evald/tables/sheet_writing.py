"""A workbook of one sheet. xlsxwriter makes it, and polars spells its cells, ten times as fast."""

import io
import re
import zipfile
from collections.abc import Collection, Sequence
from typing import IO

import polars as pl
import xlsxwriter  # type: ignore[import-untyped]
from xlsxwriter.utility import xl_col_to_name  # type: ignore[import-untyped]

_SHEET = "xl/worksheets/sheet1.xml"
_BATCH_CELLS = 250_000
# XML has no control characters, and would turn a carriage return into a line feed.
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {
    chr(code): f"_x{code:04X}_" for code in (*range(9), *range(11, 32), 0xFFFE, 0xFFFF)
}


def write_sheet(headings: Sequence[str], body: pl.DataFrame, file: IO[bytes], roomy: Collection[str]) -> None:
    """`body` holds text, numbers and truth values. No text becomes a formula or a link."""
    empty, bold, styles = _empty_workbook(headings, roomy)
    header = pl.DataFrame([list(headings)], dict.fromkeys(body.columns, pl.String), orient="row")
    step = _BATCH_CELLS // body.width
    with (
        zipfile.ZipFile(empty) as parts,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as book,
    ):
        for name in parts.namelist():
            if name != _SHEET:
                with book.open(name, "w") as part:
                    part.write(parts.read(name))
        before, after = re.split("<sheetData>.*</sheetData>", parts.read(_SHEET).decode())
        corner = f"{xl_col_to_name(body.width - 1)}{body.height + 1}"
        # Some programs take a ZIP64 workbook for a damaged one, so only a sheet that may need it gets it.
        most_bytes = 7 * body.estimated_size() + 100 * body.height * body.width
        with book.open(_SHEET, "w", force_zip64=most_bytes > zipfile.ZIP64_LIMIT) as sheet:
            sheet.write(re.sub('(?<=<dimension ref=")[^"]*', f"A1:{corner}", before).encode())
            sheet.write(b"<sheetData>" + _rows(header, 1, [bold] * body.width))
            for start in range(0, body.height, step):
                sheet.write(_rows(body.slice(start, step), start + 2, styles))
            sheet.write(b"</sheetData>" + after.encode())


def _empty_workbook(headings: Sequence[str], roomy: Collection[str]) -> tuple[io.BytesIO, int, list[int]]:
    """With the numbers of the header's style and of each column's."""
    book = xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True})
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    bold, plain = book.add_format({"bold": True}), book.add_format({"valign": "top"} if roomy else {})
    # As text, so that a pasted reply that starts with - or = is not taken for a formula.
    wrapped = book.add_format({"text_wrap": True, "num_format": "@", "valign": "top"})
    styles = [wrapped if name in roomy else plain for name in headings]
    for place, (name, style) in enumerate(zip(headings, styles, strict=True)):
        sheet.set_column(place, place, 70 if name in roomy else min(max(len(name) + 2, 12), 40), style)
    sheet.set_row(0, None, bold)
    book.close()  # which numbers the styles
    return file, bold.xf_index, [style.xf_index for style in styles]


def _rows(frame: pl.DataFrame, first: int, styles: Sequence[int]) -> bytes:
    row = pl.col.row
    cells = [
        pl.concat_str(
            pl.lit(f'<c r="{xl_col_to_name(place)}'),
            row,
            pl.lit(f'" s="{style}"' if style else '"'),
            _content(pl.col(name), dtype),
        )
        for place, ((name, dtype), style) in enumerate(zip(frame.schema.items(), styles, strict=True))
    ]
    # A null value makes its whole cell null, which is then left out.
    rows = pl.concat_str(pl.lit('<row r="'), row, pl.lit('">'), *cells, pl.lit("</row>"), ignore_nulls=True)
    numbered = frame.with_row_index("row", first).with_columns(row.cast(pl.String))
    return "".join(numbered.select(rows).to_series()).encode()


def _content(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype == pl.String:
        text = value.str.replace_all("_(x[0-9A-Fa-f]{4})", "_x005F_$1").str.replace_many(_ESCAPES)
        return pl.format(' t="inlineStr"><is><t xml:space="preserve">{}</t></is></c>', text)
    if dtype == pl.Boolean:
        return pl.format(' t="b"><v>{}</v></c>', value.cast(pl.UInt8))
    number = pl.format("><v>{}</v></c>", value)
    if dtype.is_float():
        return pl.when(~value.is_finite()).then(pl.lit(' t="e"><v>#NUM!</v></c>')).otherwise(number)
    return number
