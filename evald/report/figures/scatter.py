"""Mean confidence against accuracy, one point for each model."""

import math
from collections.abc import Sequence

from evald.report.content.subject import name
from evald.report.figures import fonts, labels
from evald.report.figures.axes import GUIDE_LINE, TICK_ROOM, Axis, Key, around, label_below, legend, shares
from evald.report.figures.canvas import Canvas, Fill, Mark, Pen, Point
from evald.report.figures.panels import LEFT_ROOM, ONE_PANEL, Panel
from evald.report.figures.style import GUIDE, INK, LEADING, MUTED, SERIES, SMALL
from evald.report.model import ModelResult

_ABOVE_DIAGONAL = Fill("#fef8f2", layer=0)
_OTHER = Mark(MUTED, size=5.5, hollow=True)
MOST_WITH_INTERVALS = 8
_MOST_LABELLED = 100
_X, _Y = "Accuracy", "Mean stated confidence"


def confidence_against_accuracy(canvas: Canvas, models: Sequence[ModelResult]) -> None:
    marks, keys = _marks(models)
    keys.append((GUIDE_LINE, "Confidence equals accuracy"))
    few = len(models) <= MOST_WITH_INTERVALS
    if len(models) == 1:
        canvas.shrink(ONE_PANEL - 50)
        legend(canvas, keys)
        side = canvas.right - canvas.left - LEFT_ROOM - 5
        _overview(canvas, canvas.left + LEFT_ROOM, (side, side), models, marks)
        return
    x = around(_X, _reach(models, "accuracy", few), percent=True, inset=0.03)
    y = around(_Y, _reach(models, "mean_confidence", few), percent=True, inset=0.04)
    left, right = canvas.left + LEFT_ROOM, canvas.right - 5
    if canvas.narrow or few:
        legend(canvas, keys)
    top, side = canvas.bottom, right - left if canvas.narrow else 200 if few else 150
    _heading(canvas, left, "A  The whole scale")
    size = (side if few or canvas.narrow else 320, side)
    whole = _overview(
        canvas, left, size, models, marks if few else [mark._replace(size=4.2) for mark in marks]
    )
    canvas.box(*whole.at(x.low, y.high), *whole.at(x.high, y.low), Pen(INK, 0.6))
    if few and not canvas.narrow:
        canvas.bottom, left, height = top, whole.right + LEFT_ROOM + 14, side
    else:
        if not canvas.narrow:
            _key_beside(whole, keys)
        canvas.bottom, height = canvas.bottom + 8, side if few else min(200 + 4 * len(models), 340)
    _heading(canvas, left, "B  The boxed area")
    zoom = _panel(canvas, left, right, height, x, y)
    _points(zoom, models, marks, few)
    if not few:
        _label(zoom, models)


def _reach(models: Sequence[ModelResult], metric: str, intervals: bool) -> list[float | None]:
    parts = ("value", "low", "high") if intervals else ("value",)
    return [getattr(getattr(model, metric), part) for model in models for part in parts]


def _marks(models: Sequence[ModelResult]) -> tuple[list[Mark], list[Key]]:
    """A few models have one each, since labels would lie across their intervals. More have their family's."""
    styles = [Mark(colour, shape, 5.2 if shape in "sD" else 6.4) for colour, shape in SERIES]
    if len(models) <= MOST_WITH_INTERVALS:
        return styles[: len(models)], list(zip(styles, map(name, models), strict=False))
    families = list(dict.fromkeys(filter(None, (model.identity.family for model in models))))
    if not families:
        return [styles[0]] * len(models), []
    by_family: dict[str | None, Mark] = dict(zip(families, styles, strict=False))
    marks = [by_family.get(model.identity.family, _OTHER) for model in models]
    keys: list[Key] = [(mark, family or "") for family, mark in by_family.items()]
    return marks, keys + [(_OTHER, "Other")] * (_OTHER in marks)


def _heading(canvas: Canvas, left: float, text: str) -> None:
    canvas.text((left, canvas.bottom + 5), text, bold=True)
    canvas.bottom += 14


def _key_beside(panel: Panel, keys: list[Key]) -> None:
    canvas = panel.canvas
    left, bottom = canvas.left, canvas.bottom
    canvas.left, canvas.bottom = panel.right + 18, panel.top
    for key in keys:
        legend(canvas, [key])
        canvas.bottom -= 4
    canvas.left, canvas.bottom = left, max(bottom, canvas.bottom)


def _panel(canvas: Canvas, left: float, right: float, height: float, x: Axis, y: Axis) -> Panel:
    panel = Panel(canvas, left, canvas.bottom, right, canvas.bottom + height, x, y)
    panel.frame()
    panel.diagonal()
    _shade_overconfident(panel)
    canvas.text((left - LEFT_ROOM + 5, panel.top + height / 2), y.label, "center", upright=True)
    canvas.bottom = panel.bottom + TICK_ROOM
    label_below(canvas, x.label, left, right)
    return panel


def _shade_overconfident(panel: Panel) -> None:
    x, y = panel.x, panel.y
    if x.low < y.high:
        end = min(x.high, y.high)
        start = min(max(x.low, y.low), end)
        lower_edge = [(across, max(across, y.low)) for across in (x.low, start, end)]
        panel.area([*lower_edge, (end, y.high), (x.low, y.high)], _ABOVE_DIAGONAL)


def _overview(
    canvas: Canvas, left: float, size: Point, models: Sequence[ModelResult], marks: list[Mark]
) -> Panel:
    panel = _panel(canvas, left, left + size[0], size[1], shares(_X, 0.02), shares(_Y, 0.02))
    _points(panel, models, marks, intervals=len(models) == 1)
    places = {"Overconfident": (0.03, 0.5), "Underconfident": (0.97, 0.06)}
    for text, (x, y) in places.items():
        if not any(
            abs(_position(model)[0] - x) < 0.55 and abs(_position(model)[1] - y) < 0.12 for model in models
        ):
            canvas.text(panel.at(x, y), text, "left" if x < 0.5 else "right", size=SMALL, colour=MUTED)
    return panel


def _position(model: ModelResult) -> Point:
    return model.accuracy.value or 0, model.mean_confidence.value or 0


def _cross(model: ModelResult) -> list[tuple[Point, Point]]:
    """The two intervals, as lines through the model's point."""
    (x, y), right, stated = _position(model), model.accuracy, model.mean_confidence
    arms = []
    if right.low is not None and right.high is not None:
        arms.append(((right.low, y), (right.high, y)))
    if stated.low is not None and stated.high is not None:
        arms.append(((x, stated.low), (x, stated.high)))
    return arms


def _points(panel: Panel, models: Sequence[ModelResult], marks: list[Mark], intervals: bool) -> None:
    for model, mark in zip(models, marks, strict=True):
        for arm in _cross(model) if intervals else ():
            panel.line(arm, Pen(mark.colour, 0.6))
        panel.canvas.mark(panel.at(*_position(model)), mark)


def _label(panel: Panel, models: Sequence[ModelResult]) -> None:
    """With names if they fit; else with numbers and a key, for as many of the best as fit."""
    named = [fonts.wrap(name(model), 110, SMALL) for model in models]
    crowded = len(models) > (12 if panel.canvas.narrow else 60)
    if not crowded and _write(panel, models, named):
        return
    count = min(len(models), _MOST_LABELLED)
    while count and not _write(panel, models[:count], [[str(place + 1)] for place in range(count)]):
        count = count * 2 // 3
    _key(panel.canvas, models[:count])
    if count < len(models):
        label_below(
            panel.canvas, f"Only the {count} best by Brier score are numbered.", panel.left, panel.right
        )


def _write(panel: Panel, models: Sequence[ModelResult], texts: list[list[str]]) -> bool:
    points = [panel.at(*_position(model)) for model in models]
    sizes = [
        (max(fonts.width(line, SMALL) for line in lines) + 2, len(lines) * SMALL * LEADING) for lines in texts
    ]
    low, high = max(panel.x.low, panel.y.low), min(panel.x.high, panel.y.high)
    drawn = [((low, low), (high, high))] * (low < high)
    lines_drawn = [(panel.at(*start), panel.at(*end)) for start, end in drawn]
    spots = labels.place(
        points, sizes, (panel.left + 1, panel.top, panel.right, panel.bottom - 1), lines_drawn
    )
    for point, lines, spot in zip(points, texts, spots or (), strict=False):
        panel.canvas.text(spot.centre, lines, "center", size=SMALL)
        if spot.leader:
            panel.canvas.line([point, spot.leader], Pen(GUIDE, 0.5))
    return spots is not None


def _key(canvas: Canvas, models: Sequence[ModelResult]) -> None:
    columns = 2 if canvas.narrow else 4
    width, depth = (canvas.right - canvas.left) / columns, math.ceil(len(models) / columns)
    top = canvas.bottom + 6
    for column in range(columns):
        x, y = canvas.left + column * width, top
        for index in range(column * depth, min((column + 1) * depth, len(models))):
            lines = fonts.wrap(name(models[index]), width - 20, SMALL)
            canvas.text((x + 13, y + SMALL * LEADING / 2), str(index + 1), "right", size=SMALL, colour=MUTED)
            canvas.text((x + 17, y + len(lines) * SMALL * LEADING / 2), lines, size=SMALL)
            y += len(lines) * SMALL * LEADING + 1
        canvas.bottom = max(canvas.bottom, y)
