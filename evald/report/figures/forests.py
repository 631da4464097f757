"""One score for each model, with its interval."""

from collections.abc import Sequence

from evald.report.content.subject import name
from evald.report.content.wording import decimal, with_interval
from evald.report.figures.axes import GUIDE_LINE, Axis, Key, legend
from evald.report.figures.canvas import Canvas, Mark
from evald.report.figures.rows import rows
from evald.report.figures.style import BLUE, INK
from evald.report.model import ModelResult
from evald.report.parts import Metric

ESTIMATE = Mark(BLUE, size=5.5)
_REFERENCE = Mark(INK, "D", 4.5, hollow=True, layer=3.5)


def forest(
    canvas: Canvas,
    entries: Sequence[tuple[ModelResult, Metric, float | None]],
    *,
    axis: Axis,
    score: str,
    reference: str = "",
    guides: Sequence[float] = (),
) -> None:
    """Each entry is a model, its estimate and the `reference` that it is judged against."""
    keys: list[Key] = [(ESTIMATE, f"{score}, with 95% CI")]
    if reference:
        keys.append((_REFERENCE, reference))
    if guides:
        keys.append((GUIDE_LINE, " and ".join(map(str, guides))))
    legend(canvas, keys)
    found = rows(
        canvas,
        [name(model) for model, _, _ in entries],
        axis,
        values=[with_interval(estimate, decimal, "") for _, estimate, _ in entries],
        heading=f"{score} (95% CI)",
        guides=guides,
    )
    for row, (_, estimate, against) in zip(found, entries, strict=True):
        row.estimate(estimate, ESTIMATE)
        if against is not None:
            canvas.mark((row.x(against), row.middle), _REFERENCE)
