"""Scales, their ticks and labels, and legends."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from matplotlib.ticker import MaxNLocator

from evald.report.figures import fonts
from evald.report.figures.canvas import Canvas, Fill, Mark, Pen
from evald.report.figures.style import GRID, GUIDE, INK, LEADING, MUTED, SMALL, TEXT

GRID_LINE = Pen(GRID, 0.5, layer=1)
AXIS_LINE = Pen(MUTED, 0.6)
GUIDE_LINE = Pen(GUIDE, 0.8, dashed=True, layer=2.5)
TICK_ROOM = 13.0

Key = tuple[Mark | Pen | Fill, str]


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    inset: float = 0.0  # of its length at each end, so that marks at the limits have room

    def place(self, value: float, start: float, end: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return start + (end - start) * (self.inset + share * (1 - 2 * self.inset))

    def fitting(self, length: float, size: Callable[[str], float]) -> Sequence[tuple[float, str]]:
        """Every tick, or every second or third and so on, where their labels need the room."""
        need = max(size(text) for _, text in self.ticks) + 5
        for step in range(1, len(self.ticks)):
            places = [self.place(value, 0, length) for value, _ in self.ticks[::step]]
            if all(after - before >= need for before, after in pairwise(places)):
                return self.ticks[::step]
        return self.ticks[:1]


def shares(label: str, inset: float = 0.04) -> Axis:
    return Axis(f"{label} (%)", 0, 1, [(step / 4, str(25 * step)) for step in range(5)], inset)


def around(label: str, values: Iterable[float | None], *, percent: bool = False, inset: float = 0.02) -> Axis:
    """Round limits, within 0 to 1, that hold these values."""
    known = [value for value in values if value is not None]
    low, high = min(known), max(known)
    if high - low < 0.04:
        low, high = max(low - 0.02, 0), min(high + 0.02, 1)
    rounded = MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(low, high)
    step = float(rounded[1] - rounded[0])
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    if last - first in (5, 7):  # so that every second label can go
        first, last = (first, last + 1) if (last + 1) * step < 1 + 1e-9 else (max(first - 1, 0), last)
    digits = max(-math.floor(math.log10(step) + 1e-9), 0)
    ticks = [
        (tick, f"{tick * 100:.{max(digits - 2, 0)}f}" if percent else f"{tick:.{digits}f}")
        for tick in (index * step for index in range(first, last + 1))
    ]
    return Axis(label + " (%)" * percent, ticks[0][0], ticks[-1][0], ticks, inset)


def ticks_along(canvas: Canvas, axis: Axis, left: float, right: float, height: float) -> None:
    for value, text in axis.fitting(right - left, lambda text: fonts.width(text, SMALL)):
        canvas.text((axis.place(value, left, right), height), text, "center", size=SMALL, colour=MUTED)


def label_below(canvas: Canvas, label: str, left: float, right: float) -> None:
    """Under all that is drawn so far, centred between `left` and `right` as far as it fits."""
    lines = fonts.wrap(label, canvas.right - canvas.left, TEXT)
    half = max(fonts.width(line, TEXT) for line in lines) / 2
    height = len(lines) * TEXT * LEADING + 3
    middle = min(max((left + right) / 2, canvas.left + half), canvas.right - half)
    canvas.text((middle, canvas.bottom + height / 2), lines, "center")
    canvas.bottom += height


def legend(canvas: Canvas, keys: Iterable[Key]) -> None:
    """Under all that is drawn so far, on as many lines as it takes."""
    x, depth, line_height = canvas.left, 0.0, TEXT * LEADING
    for style, text in keys:
        symbol = 16 if isinstance(style, Pen) else 8
        lines = fonts.wrap(text, canvas.right - canvas.left - symbol - 4, TEXT)
        room = symbol + 4 + max(fonts.width(line, TEXT) for line in lines)
        if x > canvas.left and x + room > canvas.right:
            x, canvas.bottom, depth = canvas.left, canvas.bottom + depth, 0
        height = len(lines) * line_height + 3
        y, depth = canvas.bottom + height / 2, max(depth, height)
        if isinstance(style, Pen):
            canvas.line([(x, y), (x + symbol, y)], style)
        elif isinstance(style, Fill):
            canvas.box(x, y - 4, x + symbol, y + 4, style)
        else:
            canvas.mark((x + symbol / 2, y), style)
        canvas.text((x + symbol + 4, y), lines, colour=INK)
        x += room + 12
    canvas.bottom += depth + 5
