"""Columns of text fitted to a width without cutting anything."""

from collections.abc import Sequence

from rich.cells import cell_len

Column = Sequence[str]  # The heading, then a cell per row.

_GAP = "  "


def blocks(names: Column, groups: Sequence[Sequence[Column]], width: int) -> list[str]:
    """One table if all fits, else one for each group of columns, split further if need be.

    Each repeats the names. A name too long to leave room has a line of its own.
    """
    columns = [column for group in groups for column in group]
    name_width = _width(names)
    if name_width + _span(columns) <= width:
        return [_block(names, name_width, columns)]
    room = width - max(map(_span, groups))
    name_width = max((size for size in map(cell_len, names) if size <= max(room, width // 4)), default=0)
    parts: list[list[Column]] = []
    for group in groups:
        parts.append([])
        for column in group:
            if parts[-1] and name_width + _span([*parts[-1], column]) > width:
                parts.append([])
            parts[-1].append(column)
    return [_block(names, name_width, part) for part in parts]


def _width(column: Column) -> int:
    return max(map(cell_len, column))


def _span(columns: Sequence[Column]) -> int:
    return sum(len(_GAP) + _width(column) for column in columns)


def _block(names: Column, name_width: int, columns: Sequence[Column]) -> str:
    widths = [_width(column) for column in columns]
    lines = []
    for name, *cells in zip(names, *columns, strict=True):
        padding = name_width - cell_len(name)
        start = name + " " * padding if padding >= 0 else name + "\n" + " " * name_width
        filled = "".join(_GAP + cell.rjust(size) for cell, size in zip(cells, widths, strict=True))
        lines.append((start + filled).rstrip())
    lines.insert(1, "-" * (name_width + _span(columns)))
    return "\n".join(lines)
