"""Plots with a named row for each model, along one axis."""

from collections.abc import Sequence
from dataclasses import dataclass

from evald.report.figures import fonts
from evald.report.figures.axes import (
    AXIS_LINE,
    GRID_LINE,
    GUIDE_LINE,
    TICK_ROOM,
    Axis,
    label_below,
    ticks_along,
)
from evald.report.figures.canvas import Canvas, Fill, Mark, Pen
from evald.report.figures.style import LEADING, MUTED, SMALL, STRIPE, TEXT
from evald.report.parts import Metric

MOST_ROWS = 50  # that fit on a printed page


@dataclass(frozen=True)
class Row:
    canvas: Canvas
    left: float
    top: float
    right: float
    bottom: float
    axis: Axis

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def x(self, value: float) -> float:
        return self.axis.place(value, self.left, self.right)

    def estimate(self, estimate: Metric, mark: Mark, shift: float = 0) -> None:
        y = self.middle + shift
        if estimate.low is not None and estimate.high is not None:
            self.canvas.line([(self.x(estimate.low), y), (self.x(estimate.high), y)], Pen(mark.colour, 1.1))
        if estimate.value is not None:
            self.canvas.mark((self.x(estimate.value), y), mark)

    def bar(self, start: float, end: float, fill: Fill) -> None:
        half = min((self.bottom - self.top) * 0.34, 6)
        self.canvas.box(self.x(start), self.middle - half, self.x(end), self.middle + half, fill)


def rows(
    canvas: Canvas,
    names: Sequence[str],
    axis: Axis,
    *,
    values: Sequence[str] = (),
    heading: str = "",
    guides: Sequence[float] = (),
    height: float = 0,
) -> list[Row]:
    """Under all that is drawn so far. `values` stand at the right under `heading`, except on a phone."""
    values = () if canvas.narrow else values
    size = SMALL if canvas.narrow else TEXT
    height = height or (11.5 if len(names) > 30 else 15 if len(names) > 8 else 20)
    labels = [fonts.wrap(name, canvas.width * (0.4 if canvas.narrow else 0.32), size) for name in names]
    left = canvas.left + max(fonts.width(line, size) for lines in labels for line in lines) + 10
    right = (
        canvas.right
        - 8
        - max((fonts.width(text, SMALL) + 6 for text in (*values, heading) if values), default=0)
    )
    if len(names) > 12:
        ticks_along(canvas, axis, left, right, canvas.bottom + 4)
    if values:
        canvas.text((canvas.right - 3, canvas.bottom + 4), heading, "right", size=SMALL, colour=MUTED)
    if values or len(names) > 12:
        canvas.bottom += 10
    found = []
    for index, lines in enumerate(labels):
        bottom = canvas.bottom + max(height, len(lines) * size * LEADING + 2)
        row = Row(canvas, left, canvas.bottom, right, bottom, axis)
        if not index % 2:
            canvas.box(canvas.left, row.top, canvas.right, bottom, Fill(STRIPE, layer=0))
        canvas.text((canvas.left + 3, row.middle), lines, size=size)
        if values:
            canvas.text((canvas.right - 3, row.middle), values[index], "right", size=SMALL)
        found.append(row)
        canvas.bottom = bottom
    lines_at = [*((value, GRID_LINE) for value, _ in axis.ticks), *((value, GUIDE_LINE) for value in guides)]
    for value, pen in lines_at:
        x = found[0].x(value)
        canvas.line([(x, found[0].top), (x, canvas.bottom)], pen)
    canvas.line([(left, canvas.bottom), (right, canvas.bottom)], AXIS_LINE)
    ticks_along(canvas, axis, left, right, canvas.bottom + 7.5)
    canvas.bottom += TICK_ROOM
    label_below(canvas, axis.label, left, right)
    return found
