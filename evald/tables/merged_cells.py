"""Cells merged down a column, such as a passage beside its questions. Only the top one has a value."""

import re

from evald.tables.limits import check_unpacked

_MERGED_DOWN = re.compile(rb'<mergeCell ref="([A-Z]{1,3})(\d{1,7}):\1(\d{1,7})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d+)"([^<>]*+(?<!/)>(?:[^<]++|<(?!/?c[ >]))*+</c>)')


def with_merged_cells_filled(sheet: bytes, last_row: int) -> bytes:
    ends = {(column, top): int(end) for column, top, end in _MERGED_DOWN.findall(sheet)}
    size = len(sheet)

    def repeated(cell: re.Match[bytes]) -> bytes:
        nonlocal size
        column, top, rest = cell.groups()
        if (column, top) not in ends:
            return cell[0]
        rows = range(int(top) + 1, min(ends[column, top], last_row) + 1)
        size += len(rows) * len(cell[0])
        check_unpacked(size)
        return cell[0] + b"".join(b'<c r="%s%d"%s' % (column, row, rest) for row in rows)

    return _FILLED_CELL.sub(repeated, sheet) if ends else sheet
