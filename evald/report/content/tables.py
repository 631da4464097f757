"""A table that is defined once, and is shown rounded or written as unrounded data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from evald.report.content import wording
from evald.report.content.wording import Format, Interval
from evald.report.parts import Range
from evald.text import printable

Value = str | int | float | bool | None


@dataclass(frozen=True)
class Cell:
    text: str
    interval: str = ""
    order: float | None = None  # what a number is sorted by


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[Cell]
    data: dict[str, Sequence[Value]]  # its columns in CSV and xlsx
    numeric: bool = True

    @property
    def empty(self) -> bool:
        return all(value is None for values in self.data.values() for value in values)


@dataclass(frozen=True)
class Table:
    label: str
    file: str  # without a suffix
    title: str
    caption: str
    columns: Sequence[Column]  # the first names the rows
    groups: Column | None = None  # the rows of a group are adjacent
    excluded: Sequence[bool] = field(default_factory=list)  # by row, if any is

    @property
    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    def is_excluded(self, row: int) -> bool:
        return bool(self.excluded) and self.excluded[row]

    def group_starting_at(self, row: int) -> str | None:
        if self.groups is None or (row and self.groups.cells[row] == self.groups.cells[row - 1]):
            return None
        return self.groups.cells[row].text


def texts(key: str, heading: str, values: Iterable[str | None], blank: str = "") -> Column:
    found = list(values)
    return Column(heading, [Cell(printable(value or blank)) for value in found], {key: found}, numeric=False)


def numbers(key: str, heading: str, values: Iterable[float | None], form: Format = wording.whole) -> Column:
    found = list(values)
    cells = [Cell(wording.UNDEFINED if value is None else form(value), order=value) for value in found]
    return Column(heading, cells, {key: found})


def estimates(
    key: str, heading: str, values: Iterable[Interval | None], form: Format = wording.decimal
) -> Column:
    found = list(values)
    cells = [
        Cell(wording.UNDEFINED)
        if estimate is None or estimate.value is None
        else Cell(form(estimate.value), wording.interval(estimate, form), estimate.value)
        for estimate in found
    ]
    parts = {key: "value", f"{key}_low": "low", f"{key}_high": "high"}
    return Column(
        heading, cells, {name: [getattr(each, part, None) for each in found] for name, part in parts.items()}
    )


def ranges(key: str, heading: str, values: Iterable[Range | None], form: Format = wording.decimal) -> Column:
    found = list(values)
    cells = [
        Cell(wording.extent((ends.low, ends.high), form), order=ends.low) if ends else Cell(wording.UNDEFINED)
        for ends in found
    ]
    return Column(
        heading,
        cells,
        {f"{key}_{end}": [getattr(ends, end, None) for ends in found] for end in ("low", "high")},
    )


def filled(*columns: Column) -> list[Column]:
    """Those that the input says anything about."""
    return [column for column in columns if not column.empty]
