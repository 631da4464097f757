"""CSV and its kin."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import polars as pl

from evald.tables.limits import HEADER_SEARCH_ROWS, MAX_FILE_BYTES, UnreadableError, check_shape
from evald.tables.table import Grid, HeaderTest, find_header, row_numbers
from evald.tables.text import to_utf8

SEPARATORS = "\t,;|"
_SEP_LINE = re.compile(rb'"?sep=([\t,;|])"?[\t,;| ]*(?=[\r\n])', re.IGNORECASE)
_SAMPLE_BYTES = 2**22

csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))


def read_delimited(data: bytes, is_header: HeaderTest) -> list[Grid]:
    data = to_utf8(data)
    if data[-20:].rstrip().endswith(b"\n```"):  # Pasted from a chat. The opening fence passes for a title.
        data = data[: data.rindex(b"```")]
    separators = SEPARATORS
    if stated := _SEP_LINE.match(data):
        separators, data = stated[1].decode(), data[stated.end() :]
    tops = {separator: _top_rows(data, separator) for separator in separators}
    separator = max(separators, key=lambda candidate: _fit(tops[candidate], is_header))
    width = max(map(len, tops[separator]), default=1)
    if not _is_strict(data, separator, width):
        data, width = _made_strict(data, separator)
    # polars takes the width from the first line, and looks there for a compression's signature.
    data = separator.encode() * (width - 1) + b"\n" + data
    check_shape(data.count(b"\n") - 1, width)
    schema = {str(index): pl.String for index in range(width)}
    cells = pl.read_csv(data, has_header=False, separator=separator, schema=schema).slice(1)
    return [Grid(cells, row_numbers(cells.height), bounded_by_header=True)]


def _records(data: bytes, separator: str, *, strict: bool) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _top_rows(data: bytes, separator: str) -> list[list[str]]:
    rows = []
    with suppress(UnicodeDecodeError):  # The sample may end inside a character.
        for row in islice(filter(any, _records(data[:_SAMPLE_BYTES], separator, strict=False)), 200):
            rows.append(row)
    return rows


def _fit(rows: list[list[str]], is_header: HeaderTest) -> tuple[bool, int, int]:
    """The right separator shows the header, and cuts the most rows into one number of cells."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    count, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
    return width > 0 and find_header(rows[:HEADER_SEARCH_ROWS], is_header) is not None, count, width


def _is_strict(data: bytes, separator: str, width: int) -> bool:
    """Whether it is RFC 4180 with no row over `width`: polars is fast on that, and undefined on the rest."""
    check_shape(1, width)
    if b'"' not in data:  # Only the separators and line ends then matter, and they are quick to pick out.
        marks = data.translate(None, bytes(set(range(256)) - set(b"\r\n" + separator.encode())))
        bare_return = b"\r" in marks and marks.count(b"\r") > data.count(b"\r\n")
        return not bare_return and separator.encode() * width not in marks
    mark = re.escape(separator)
    cell = rf'(?:"[^"]*+(?:""[^"]*+)*+"|[^"\r\n{mark}]*+)'
    row = rf"{cell}(?:{mark}{cell}){{0,{width - 1}}}+"
    return bool(re.fullmatch(rf"(?:{row}\r?\n)*+{row}".encode(), data))


def _made_strict(data: bytes, separator: str) -> tuple[bytes, int]:
    """The same rows in RFC 4180, and the widest's width. Takes bare quotes, CR line ends, padded cells."""
    out = io.TextIOWrapper(buffer := io.BytesIO(), encoding="utf-8", newline="")
    writer = csv.writer(out, delimiter=separator)
    width, count = 1, 0
    data = re.sub(rb'"[ ]+(?=\r?\n|\Z)', b'"', data)
    try:
        for row in _records(data, separator, strict=True):
            writer.writerow(row)
            width, count = max(width, len(row)), count + 1
    except csv.Error:
        raise UnreadableError(
            f"row {count + 1} has a quotation mark that is never closed, or text after a closing one. "
            'Put the whole cell in quotes and double those inside it ("")'
        ) from None
    out.flush()
    return buffer.getvalue(), width
