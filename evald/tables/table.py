"""A table as it was found in a file, and the search for its header."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from evald.errors import InputError
from evald.tables.limits import HEADER_SEARCH_ROWS

# Given a row's filled cells, unpadded, says whether it is the header.
HeaderTest = Callable[[Sequence[str]], bool]


@dataclass(frozen=True)
class Grid:
    """What a format's reader hands over: every cell as text or null, and each row's number in the file."""

    cells: pl.DataFrame
    rows: pl.Series
    unit: str = "row"
    sheet: str | None = None
    headings: Sequence[str] | None = None  # Given by formats that name their fields.
    # In delimited text, a value to the right of the header means a stray separator, which shifts the row.
    bounded_by_header: bool = False


@dataclass(frozen=True)
class Table:
    """Every cell is text as typed, or null. A nested JSON or Parquet value is its JSON text."""

    path: Path
    sheet: str | None
    frame: pl.DataFrame
    # Per column of `frame`, as typed but unpadded. They may repeat or be empty, which its names never do.
    headings: Sequence[str]
    rows: pl.Series
    unit: str

    @property
    def has_header(self) -> bool:
        return any(self.headings)

    @property
    def name(self) -> str:
        return _name(self.path, self.sheet)

    def place(self, index: int) -> str:
        return f"{self.unit} {self.rows[index]}"

    def error(self, index: int, cause: str) -> InputError:
        """The error for a fault in the frame's row `index`."""
        return InputError(f"{self.name}, {self.place(index)}: {cause}")


def _name(path: Path, sheet: str | None) -> str:
    return str(path) if sheet is None else f"{path}, sheet {sheet!r}"


def row_numbers(count: int) -> pl.Series:
    return pl.int_range(1, count + 1, dtype=pl.UInt32, eager=True)


def find_header(rows: Sequence[Sequence[str | None]], is_header: HeaderTest) -> int | None:
    for index, row in enumerate(rows):
        if is_header([cell.strip() for cell in row if cell and not cell.isspace()]):
            return index
    return None


def to_table(grid: Grid, path: Path, is_header: HeaderTest) -> Table:
    """Leave out what holds no data: titles, empty rows and columns, and the header wherever it recurs."""
    cells, rows = grid.cells, grid.rows
    filled = cells.select(pl.all().str.strip_chars().ne("").fill_null(False))
    keep = filled.select(pl.any_horizontal(pl.all())).to_series()
    headings = [heading.strip() for heading in grid.headings or [""] * cells.width]
    if grid.headings is None:
        top = keep.arg_true().head(HEADER_SEARCH_ROWS)
        found = find_header(cells[top].rows(), is_header)
        if found is not None:
            header = top[found]
            headings = [(cell or "").strip() for cell in cells.row(header)]
            keep &= (rows > rows[header]) & ~_equal_to(cells, headings)
    used = [(column & keep).any() for column in filled]
    if grid.bounded_by_header and any(headings):
        end = max(index for index, heading in enumerate(headings) if heading) + 1
        if any(used[end:]):
            beyond = filled[:, end:].select(pl.any_horizontal(pl.all())).to_series() & keep
            raise InputError(
                f"{_name(path, grid.sheet)}, {grid.unit} {rows.filter(beyond)[0]}: it has more cells than "
                "the header. Put quotes around a value that holds the separator, or name every column"
            )
    columns = [index for index, heading in enumerate(headings) if heading or used[index]]
    names = _unique([headings[index] or f"column {index + 1}" for index in columns])
    frame = pl.DataFrame({name: cells.to_series(index) for name, index in zip(names, columns, strict=True)})
    if columns and not keep.all():
        frame = frame.filter(keep)
    return Table(path, grid.sheet, frame, [headings[i] for i in columns], rows.filter(keep), grid.unit)


def _equal_to(cells: pl.DataFrame, headings: Sequence[str]) -> pl.Series:
    # Files joined end to end keep each one's byte-order mark.
    same = [
        pl.nth(index).str.strip_chars(' \t\ufeff"').eq_missing(heading)
        for index, heading in enumerate(headings)
        if heading
    ]
    return cells.select(pl.all_horizontal(same)).to_series()


def _unique(names: Sequence[str]) -> list[str]:
    taken: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        # polars would read a name of the form ^...$ as a pattern, and * as every column.
        while name in taken or name == "*" or (name.startswith("^") and name.endswith("$")):
            name = f"{name} (column {position})"
        taken[name] = None
    return list(taken)
