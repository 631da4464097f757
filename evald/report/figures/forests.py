"""One score for each model, with its interval."""

from collections.abc import Sequence
from itertools import pairwise

from evald.report.content.subject import name
from evald.report.content.wording import decimal, with_interval
from evald.report.figures.axes import GUIDE_LINE, Axis, Key, legend
from evald.report.figures.canvas import Canvas, Fill, Mark, Pen
from evald.report.figures.rows import rows
from evald.report.figures.style import BLUE, INK, PALE_BLUE
from evald.report.model import ModelResult
from evald.report.parts import Metric, Rank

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


def places(canvas: Canvas, entries: Sequence[tuple[ModelResult, Rank]], *, count: int) -> None:
    """Among `count` ranked models."""
    possible, tie = Fill(PALE_BLUE, layer=0.5), Pen(BLUE, 1.1)
    legend(canvas, [(ESTIMATE, "Rank"), (possible, "Possible ranks"), (tie, "Cannot be told apart")])
    step = next(step for step in (1, 5, 10, 20, 50, 100, 200) if count <= 10 * step)
    ticks = [(place, str(place)) for place in sorted({1, *range(step, count + 1, step)})]
    axis = Axis("Rank by Brier score (1 is best)", 0.5, count + 0.5, ticks)
    found = rows(canvas, [name(model) for model, _ in entries], axis)
    for row, (_, rank) in zip(found, entries, strict=True):
        row.bar(rank.best_rank - 0.4, rank.worst_rank + 0.4, possible)
        canvas.mark((row.x(rank.rank), row.middle), ESTIMATE)
    for (row, (_, rank)), (below, (_, following)) in pairwise(zip(found, entries, strict=True)):
        gap = rank.versus_next
        if gap and gap.p_holm is not None and not gap.significant:
            canvas.line([(row.x(rank.rank), row.middle), (below.x(following.rank), below.middle)], tie)
