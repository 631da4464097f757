"""A curve for each model: calibration, difficulty, question length and referral."""

from collections.abc import Sequence

from evald.report.content.subject import name
from evald.report.content.wording import decimal, whole
from evald.report.figures import fonts
from evald.report.figures.axes import GUIDE_LINE, Axis, Key, shares
from evald.report.figures.canvas import Canvas, Fill, Mark, Pen, Point
from evald.report.figures.panels import Panel, grid
from evald.report.figures.style import ACCURACY, BLUE, CONFIDENCE, INK, PALE_BLUE, SMALL
from evald.report.model import ModelResult
from evald.report.parts import Metric

_SHARE_BAR = Fill("#ccd3da", layer=1.5)
_ACCURACY, _CONFIDENCE = Mark(ACCURACY), Mark(CONFIDENCE, "s", 4.6)
_MOST_MARKS = 25


def series(panel: Panel, points: Sequence[tuple[float, Metric]], mark: Mark) -> None:
    known = [(x, estimate.value) for x, estimate in points if estimate.value is not None]
    panel.line(known, Pen(mark.colour, 1.2 * panel.scale))
    for x, estimate in points:
        panel.whisker(x, estimate, Pen(mark.colour, 0.7 * panel.scale))
    for point in known:
        panel.canvas.mark(panel.at(*point), mark._replace(size=mark.size * panel.scale))


def calibration(canvas: Canvas, models: Sequence[ModelResult]) -> None:
    keys: list[Key] = [
        (_ACCURACY, "Accuracy, with 95% CI"),
        (_SHARE_BAR, "Share of answers"),
        (GUIDE_LINE, "Perfect calibration"),
    ]
    titles = [(name(model), _scores(model, brief=len(models) > 12)) for model in models]
    panels = grid(canvas, titles, shares("Stated confidence"), shares("Accuracy"), keys)
    for panel, model in zip(panels, models, strict=True):
        panel.diagonal()
        for part in model.calibration:
            left, right = max(part.centre - 0.025, -0.025), part.centre + 0.025
            canvas.box(*panel.at(left, 0), *panel.at(right, part.n / model.n), _SHARE_BAR)
        series(
            panel, [(part.centre, part.accuracy) for part in model.calibration if not part.sparse], _ACCURACY
        )


def _scores(model: ModelResult, brief: bool) -> str:
    brier = f"Brier {decimal(model.brier.value or 0)}"
    return brier if brief else f"{brier}, ECE {decimal(model.ece.value or 0)}, n\u00a0=\u00a0{whole(model.n)}"


def difficulty(canvas: Canvas, models: Sequence[ModelResult], *, whose: str) -> None:
    keys: list[Key] = [(_CONFIDENCE, "Mean confidence"), (_ACCURACY, "Accuracy"), (Pen(INK, 1.4), "Smoothed")]
    titles = [(name(model), _scores(model, brief=True)) for model in models]
    x = shares(f"Harder  ←  Share of {whose} answering right")
    x = Axis(f"{x.label}  →  Easier", x.low, x.high, x.ticks, x.inset)
    for panel, model in zip(
        grid(canvas, titles, x, shares("Confidence and accuracy"), keys), models, strict=True
    ):
        bins = model.by_difficulty
        panel.line(((part.centre, part.smooth_accuracy) for part in bins), Pen(ACCURACY, 1.4))
        panel.line(((part.centre, part.smooth_confidence) for part in bins), Pen(CONFIDENCE, 1.4))
        for part in bins:
            for mark, estimate in ((_ACCURACY, part.accuracy), (_CONFIDENCE, part.mean_confidence)):
                if estimate.value is not None:
                    small = mark._replace(size=mark.size * 0.75, hollow=part.sparse)
                    canvas.mark(panel.at(part.centre, estimate.value), small)


def length(canvas: Canvas, models: Sequence[ModelResult], *, classes: Sequence[str]) -> None:
    keys: list[Key] = [(_CONFIDENCE, "Mean confidence, with 95% CI"), (_ACCURACY, "Accuracy, with 95% CI")]
    x = Axis("Question length", 0, max(len(classes) - 1, 1), list(enumerate(classes)), inset=0.17)
    panels = grid(canvas, [(name(model), "") for model in models], x, shares("Confidence and accuracy"), keys)
    for panel, model in zip(panels, models, strict=True):
        places = [(classes.index(part.label), part) for part in model.by_length]
        series(panel, [(place - 0.04, part.accuracy) for place, part in places], _ACCURACY)
        series(panel, [(place + 0.04, part.mean_confidence) for place, part in places], _CONFIDENCE)


def risk_coverage(canvas: Canvas, models: Sequence[ModelResult]) -> None:
    mark, band = Mark(BLUE), Fill(PALE_BLUE, layer=1.5)
    keys: list[Key] = [
        (mark, "A confidence threshold"),
        (band, "95% CI"),
        (GUIDE_LINE, "Keeping every answer"),
    ]
    titles = [(name(model), "") for model in models]
    panels = grid(canvas, titles, shares("Answers kept"), shares("Wrong among those kept"), keys)
    for panel, model in zip(panels, models, strict=True):
        risks = [(point.coverage.value or 0, point.risk) for point in model.risk_coverage]
        points = [(x, risk.value or 0) for x, risk in risks]
        panel.line([(0, points[-1][1]), (1, points[-1][1])], GUIDE_LINE)
        lows = [(x, risk.low) for x, risk in risks if risk.low is not None]
        highs = [(x, risk.high) for x, risk in risks if risk.high is not None]
        if lows:
            panel.area([*lows, *reversed(highs)], band)
        panel.line(points, Pen(BLUE, 0.9 * panel.scale))
        if len(points) <= _MOST_MARKS:
            panel.whisker(*risks[0], Pen(PALE_BLUE, 3, layer=1.5))  # a lone point has no band
            for point in points:
                canvas.mark(panel.at(*point), mark._replace(size=mark.size * panel.scale))
        if panel.scale == 1:
            _name_thresholds(panel, model, points)


def _name_thresholds(panel: Panel, model: ModelResult, points: list[Point]) -> None:
    """From the left, those that have room."""
    free_from, marked = panel.left, len(points) <= _MOST_MARKS
    spots = [panel.at(*point) for point in points]
    for threshold, (x, y) in zip(model.risk_coverage, spots, strict=True):
        text = f"{'≥' * (threshold.confidence < 1)}{threshold.confidence * 100:.4g}"
        half = fonts.width(text, SMALL) / 2
        middle = min(max(x, panel.left + half + 1), panel.right - half + 2)
        near = [height for across, height in spots if abs(across - middle) < half + 2]
        heights = [height for height in (y + 9, y - 9) if all(abs(height - other) > 5 for other in near)]
        heights = [height for height in heights if panel.top + 4 < height < panel.bottom - 4]
        if middle - half > free_from and heights:
            panel.canvas.text((middle, heights[0]), text, "center", size=SMALL)
            free_from = middle + half + (2 if marked else 20)
            if not marked:
                panel.canvas.mark((x, y), Mark(BLUE))
