"""xlsx workbooks."""

import io
import re
import zipfile
import zlib

import fastexcel
import polars as pl

from evald.tables.limits import UnreadableError, check_shape, check_unpacked
from evald.tables.merged_cells import with_merged_cells_filled
from evald.tables.number_formats import number_formats, with_numbers_as_shown
from evald.tables.table import Grid, HeaderTest, row_numbers

_STYLES = "xl/styles.xml"
_SHEET_PART = re.compile(r"worksheets/[^/]+\.xml$")
_FAR_COLUMN = re.compile(rb'<c r="([A-Z]{2,3})\d+"[^>]*(?<!/)>')
_ROW = re.compile(rb'<c r="[A-Z]+(\d+)"')
_ERROR_CELL = re.compile(rb'(<c [^>]*)t="e"')
_UNCOMPUTED = re.compile(rb'(<c r="\w+")(?: s="\d+")?><f>([^<]*)</f>(?:<v ?/>|<v></v>)?</c>')


def read_workbook(data: bytes, is_header: HeaderTest, as_shown: bool = False) -> list[Grid]:
    try:
        book = fastexcel.read_excel(_vetted(data, as_shown))
        sheets = {name: _cells(book, name) for name in book.sheet_names}
    except (zipfile.BadZipFile, zlib.error, RuntimeError, fastexcel.FastExcelError):
        raise UnreadableError(
            "it is not a readable xlsx workbook. Open it and save it as xlsx, with no password"
        ) from None
    return [Grid(cells, row_numbers(cells.height), sheet=name) for name, cells in sheets.items()]


def _vetted(data: bytes, as_shown: bool) -> bytes:
    """The workbook, held to the limits, with the cells that fastexcel would read as empty turned to text."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_unpacked(sum(part.file_size for part in archive.infolist()))
        changed = {}
        styled = as_shown and _STYLES in archive.namelist()
        formats = number_formats(archive.read(_STYLES)) if styled else {}
        for name in filter(_SHEET_PART.search, archive.namelist()):
            xml = archive.read(name)
            last_row = _checked_height(xml)
            if b't="e"' in xml or b"</f>" in xml:
                xml = _ERROR_CELL.sub(rb'\1t="str"', xml)
                changed[name] = xml = _UNCOMPUTED.sub(rb'\1 t="str"><v>=\2</v></c>', xml)
            if formats:
                changed[name] = xml = with_numbers_as_shown(xml, formats)
            if b"<mergeCell " in xml:
                changed[name] = with_merged_cells_filled(xml, last_row)
        if not changed:
            return data
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as rewritten:
            for name in archive.namelist():
                rewritten.writestr(name, changed.get(name) or archive.read(name))
    return copy.getvalue()


def _checked_height(xml: bytes) -> int:
    """One value in a far corner makes a tiny file whose rectangle would fill the memory."""
    last = _ROW.match(xml, max(0, xml.rfind(b"<c ", 0, xml.rfind(b"</c>"))))
    far = {match[1] for match in _FAR_COLUMN.finditer(xml)}
    if last and far:
        width = max(sum((letter - 64) * 26**place for place, letter in enumerate(name[::-1])) for name in far)
        check_shape(int(last[1]), width)
    return int(last[1]) if last else 0


def _cells(book: fastexcel.ExcelReader, sheet: str) -> pl.DataFrame:
    texts = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_polars()
    # fastexcel rounds a number to nine decimals when it makes text of it. Put back what that lost.
    rounded = [column.name for column in texts if column.str.contains(r"^-?\d+\.\d{7,9}$").any()]
    if not rounded:
        return texts
    numbers = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
    return texts.with_columns(
        pl.when(pl.col(name).cast(pl.Float64, strict=False) != numbers[name])
        .then(numbers[name].cast(pl.String))
        .otherwise(name)
        .alias(name)
        for name in rounded
    )
