"""Which confidences each model stated."""

from collections.abc import Sequence
from itertools import pairwise

from evald.report.content.subject import name
from evald.report.content.wording import percent
from evald.report.figures.axes import AXIS_LINE, Axis, legend, shares
from evald.report.figures.canvas import Canvas, Fill, Mark, Pen
from evald.report.figures.panels import grid
from evald.report.figures.rows import rows
from evald.report.figures.style import ACCURACY, CONFIDENCE, RIGHT, WRONG
from evald.report.model import ModelResult

_AXIS = shares("Stated confidence", inset=0.05)
_THINNEST = 0.5  # points: one answer among thousands still shows


def _half_width(model: ModelResult, most: float) -> float:
    gaps = (after.confidence - before.confidence for before, after in pairwise(model.distribution))
    return max(min(0.45 * min(gaps, default=1), most), 0.004)


def stated(canvas: Canvas, models: Sequence[ModelResult]) -> None:
    bars, accuracy = Fill(CONFIDENCE), Mark(ACCURACY, "D", 5.5)
    legend(canvas, [(bars, "Share of answers at each confidence"), (accuracy, "Accuracy")])
    found = rows(
        canvas,
        [name(model) for model in models],
        shares("Stated confidence and accuracy", inset=0.04),
        height=max(min(170 / len(models) ** 0.7, 110), 12),
    )
    tallest = max((level.right + level.wrong) / model.n for model in models for level in model.distribution)
    room = min(row.bottom - row.top for row in found) * 0.88
    for row, model in zip(found, models, strict=True):
        half = _half_width(model, 0.03)
        for level in model.distribution:
            height = max((level.right + level.wrong) / model.n / tallest * room, _THINNEST)
            left, right = row.x(level.confidence - half), row.x(level.confidence + half)
            canvas.box(left, row.bottom - height, right, row.bottom, bars)
        x = row.x(model.accuracy.value or 0)
        if room > 15:
            canvas.line([(x, row.middle), (x, row.bottom)], Pen(ACCURACY))
        canvas.mark((x, row.middle), accuracy)


def by_outcome(canvas: Canvas, models: Sequence[ModelResult]) -> None:
    right, wrong = Fill(RIGHT), Fill(WRONG)
    keys = [(right, "Right answers (up)"), (wrong, "Wrong answers (down)")]
    mirrored = Axis(
        "Share of the right or wrong answers (%)",
        -1,
        1,
        [(step / 2, str(abs(step) * 50)) for step in range(-2, 3)],
        0.02,
    )
    titles = [(name(model), _means(model) if len(models) <= 16 else "") for model in models]
    for panel, model in zip(grid(canvas, titles, _AXIS, mirrored, keys), models, strict=True):
        half, thinnest = _half_width(model, 0.04), 2 * _THINNEST / (panel.bottom - panel.top)
        for sign, fill, counts in (
            (1, right, [level.right for level in model.distribution]),
            (-1, wrong, [level.wrong for level in model.distribution]),
        ):
            total = sum(counts)
            for level, count in zip(model.distribution, counts, strict=True):
                if count:
                    end = sign * max(count / total, thinnest)
                    canvas.box(
                        *panel.at(level.confidence - half, 0), *panel.at(level.confidence + half, end), fill
                    )
        y = panel.at(0, 0)[1]
        canvas.line([(panel.left, y), (panel.right, y)], AXIS_LINE._replace(width=0.3))


def _means(model: ModelResult) -> str:
    means = (("right", model.confidence_right.value), ("wrong", model.confidence_wrong.value))
    return "Mean " + ", ".join(f"{percent(mean)} if {word}" for word, mean in means if mean is not None)
