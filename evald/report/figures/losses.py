"""What became of the replies: those that were lost, and how well the others were read."""

from collections.abc import Sequence

from evald.report.content.subject import name
from evald.report.content.wording import percent, setting, whole, with_interval
from evald.report.figures import fonts
from evald.report.figures.axes import AXIS_LINE, GUIDE_LINE, Axis, Key, legend, shares
from evald.report.figures.canvas import Canvas, Fill, Mark, Pen
from evald.report.figures.forests import ESTIMATE
from evald.report.figures.rows import rows
from evald.report.figures.style import BLUE, INK, LEADING, MUTED, ORANGE, PURPLE, SKY, STRIPE, TEXT, VERMILION
from evald.report.model import ModelResult
from evald.report.parts import Metric

CAUSES = {
    "no_confidence": "No confidence stated",
    "no_answer": "No answer",
    "truncated": "Cut off",
    "overflow": "Prompt too long",
    "refused": "Refused",
}
_CAUSE_COLOURS = dict(zip(CAUSES, (BLUE, ORANGE, INK, SKY, PURPLE), strict=True))


def missing(canvas: Canvas, models: Sequence[ModelResult], *, axis: Axis, limit: float) -> None:
    fills = {
        cause: Fill(colour)
        for cause, colour in _CAUSE_COLOURS.items()
        if any(getattr(model.missing, cause) for model in models)
    }
    guides = [limit] * (limit <= axis.high)
    keys: list[Key] = [(fill, CAUSES[cause]) for cause, fill in fills.items()]
    legend(canvas, keys + [(GUIDE_LINE, f"Excluded above {setting(limit)}")] * len(guides))
    values = [f"{whole(model.missing.total)} ({percent(model.missing.share or 0)})" for model in models]
    found = rows(
        canvas, [name(model) for model in models], axis, values=values, heading="Missing", guides=guides
    )
    for row, model in zip(found, models, strict=True):
        start = 0.0
        for cause, fill in fills.items():
            if count := getattr(model.missing, cause):
                end = start + count / (model.n + model.missing.total)
                row.bar(start, end, fill)
                start = end


def accuracy_without(canvas: Canvas, models: Sequence[ModelResult]) -> None:
    without = Mark(VERMILION, "s", 5)
    legend(canvas, [(ESTIMATE, "With a confidence"), (without, "Without one")])
    values = [f"{whole(model.n)} / {whole(model.missing.answered)}" for model in models]
    axis = shares("Accuracy, with 95% CI", 0.02)
    found = rows(canvas, list(map(name, models)), axis, values=values, heading="n with / without", height=24)
    for row, model in zip(found, models, strict=True):
        row.estimate(model.accuracy, ESTIMATE, -4)
        row.estimate(model.missing.accuracy, without, 4)


def audit(canvas: Canvas, entries: Sequence[tuple[str, int, Metric]], *, axis: Axis) -> None:
    """Each entry is a name, the replies checked, and the share of them that were read right."""
    values = [f"{with_interval(share, percent, '')} of {whole(checked)}" for _, checked, share in entries]
    found = rows(canvas, [text for text, _, _ in entries], axis, values=values, heading="Read right (95% CI)")
    for row, (_, _, share) in zip(found, entries, strict=True):
        row.estimate(share, ESTIMATE)


def flow(canvas: Canvas, stages: Sequence[Sequence[str]], losses: Sequence[Sequence[str]]) -> None:
    """Boxes from top to bottom and, at the side, what is lost between them. A first line is bold."""
    left, right = (canvas.left, canvas.right) if canvas.narrow else (70, canvas.width - 70)
    width = 190
    stem = left + (24 if canvas.narrow else width / 2)
    aside = stem + (30 if canvas.narrow else 75)
    for stage, lost in zip(stages, [*losses, None], strict=True):
        _box(canvas, left, left + width, stage, Fill("#edf5fa"), Pen(BLUE, 0.8))
        if lost is None:
            break
        start = canvas.bottom
        canvas.bottom += 9
        middle = canvas.bottom + _box(canvas, aside, right, lost, Fill(STRIPE), AXIS_LINE) / 2
        canvas.bottom += 9
        canvas.line([(stem, start), (stem, canvas.bottom - 4)], AXIS_LINE)
        canvas.area(
            [(stem - 2.5, canvas.bottom - 5), (stem + 2.5, canvas.bottom - 5), (stem, canvas.bottom)],
            Fill(MUTED),
        )
        canvas.line([(stem, middle), (aside - 4, middle)], AXIS_LINE)
        canvas.area([(aside - 5, middle - 2.5), (aside - 5, middle + 2.5), (aside, middle)], Fill(MUTED))


def _box(canvas: Canvas, left: float, right: float, texts: Sequence[str], fill: Fill, pen: Pen) -> float:
    top = canvas.bottom
    canvas.bottom += 5
    for index, text in enumerate(texts):
        lines = fonts.wrap(text, right - left - 14, TEXT, bold=not index)
        height = len(lines) * TEXT * LEADING + 1
        canvas.text((left + 7, canvas.bottom + height / 2), lines, bold=not index)
        canvas.bottom += height
    canvas.bottom += 5
    for style in (fill, pen):
        canvas.box(left, top, right, canvas.bottom, style)
    return canvas.bottom - top
