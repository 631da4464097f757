"""Plots with two axes: one alone, or a grid with one for each model."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from evald.report.figures import fonts
from evald.report.figures.axes import (
    AXIS_LINE,
    GRID_LINE,
    GUIDE_LINE,
    TICK_ROOM,
    Axis,
    Key,
    label_below,
    legend,
    ticks_along,
)
from evald.report.figures.canvas import Canvas, Fill, Pen, Point
from evald.report.figures.style import LEADING, MUTED, SMALL, TEXT
from evald.report.parts import Metric

MOST_PANELS = 48  # that fit on a printed page
LEFT_ROOM = 32.0  # for the ticks and the label of the vertical axis
ONE_PANEL = 340.0  # 120 mm: a column and a half
_GAP = 11.0


@dataclass(frozen=True)
class Panel:
    canvas: Canvas
    left: float
    top: float
    right: float
    bottom: float
    x: Axis
    y: Axis

    @property
    def scale(self) -> float:
        """Of marks and lines, which are finer in a small panel."""
        return 0.75 if self.right - self.left < 100 else 1.0

    def at(self, x: float, y: float) -> Point:
        return self.x.place(x, self.left, self.right), self.y.place(y, self.bottom, self.top)

    def line(self, points: Iterable[Point], pen: Pen) -> None:
        self.canvas.line((self.at(*point) for point in points), pen)

    def area(self, corners: Iterable[Point], fill: Fill) -> None:
        self.canvas.area([self.at(*corner) for corner in corners], fill)

    def whisker(self, x: float, estimate: Metric, pen: Pen) -> None:
        if estimate.low is not None and estimate.high is not None:
            self.line([(x, estimate.low), (x, estimate.high)], pen)

    def diagonal(self) -> None:
        low, high = max(self.x.low, self.y.low), min(self.x.high, self.y.high)
        if low < high:
            self.line([(low, low), (high, high)], GUIDE_LINE)

    def frame(self, *, x_ticks: bool = True, y_ticks: bool = True) -> None:
        canvas = self.canvas
        for value, _ in self.x.ticks:
            x = self.at(value, 0)[0]
            canvas.line([(x, self.top), (x, self.bottom)], GRID_LINE)
        for value, _ in self.y.ticks:
            y = self.at(0, value)[1]
            canvas.line([(self.left, y), (self.right, y)], GRID_LINE)
        canvas.line([(self.left, self.top), (self.left, self.bottom), (self.right, self.bottom)], AXIS_LINE)
        if x_ticks:
            ticks_along(canvas, self.x, self.left, self.right, self.bottom + 7.5)
        if y_ticks:
            for value, text in self.y.fitting(self.bottom - self.top, lambda _: 2 * SMALL):
                canvas.text((self.left - 3, self.at(0, value)[1]), text, "right", size=SMALL, colour=MUTED)


def grid(
    canvas: Canvas, titles: Sequence[tuple[str, str]], x: Axis, y: Axis, keys: Iterable[Key]
) -> list[Panel]:
    """A legend, then a panel for each title and subtitle. All share their axes."""
    count = len(titles)
    if count == 1:
        canvas.shrink(ONE_PANEL)
    legend(canvas, keys)
    if canvas.narrow:
        columns = 1 if count == 1 else 2 if count <= 12 else 3
    else:
        columns = 2 if count == 4 else min(count, 3) if count <= 9 else 4 if count <= 16 else 6
    left, right = canvas.left + LEFT_ROOM, canvas.right - 5
    width = (right - left - _GAP * (columns - 1)) / columns
    height = min(width * (0.8 if count < 25 else 0.72), 210 if count == 1 else 160)
    size = TEXT if width > 100 else SMALL
    panels: list[Panel] = []
    for row in range(math.ceil(count / columns)):
        own = titles[row * columns : (row + 1) * columns]
        headings = [fonts.wrap(title, width + 4, size, bold=True) for title, _ in own]
        notes = [fonts.wrap(note, width + 4, SMALL) if note else [] for _, note in own]
        note_height = max(map(len, notes)) * SMALL * LEADING
        top = canvas.bottom + max(map(len, headings)) * size * LEADING + note_height + 3
        for column, (heading, note) in enumerate(zip(headings, notes, strict=True)):
            start = left + column * (width + _GAP)
            middle = top - 3 - note_height - len(heading) * size * LEADING / 2
            canvas.text((start, middle), heading, size=size, bold=True)
            middle = top - 2.5 - note_height + len(note) * SMALL * LEADING / 2
            canvas.text((start, middle), note, size=SMALL, colour=MUTED)
            panel = Panel(canvas, start, top, start + width, top + height, x, y)
            panel.frame(x_ticks=_has_ticks(canvas, len(panels), count, columns), y_ticks=not column)
            panels.append(panel)
        ticked = _has_ticks(canvas, row * columns, count, columns)
        canvas.bottom = top + height + (TICK_ROOM + 4 * (len(panels) < count) if ticked else 7)
    middle, room = (panels[0].top + panels[-1].bottom) / 2, panels[-1].bottom - panels[0].top + 40
    lines = fonts.wrap(y.label, room, TEXT)
    size = TEXT if len(lines) == 1 else SMALL
    canvas.text((left - LEFT_ROOM + 5, middle), lines, "center", size=size, upright=True)
    label_below(canvas, x.label, left, right)
    return panels


def _has_ticks(canvas: Canvas, index: int, count: int, columns: int) -> bool:
    """A full page has room for them only under each column's last panel."""
    return canvas.narrow or count <= 24 or index + columns >= count
