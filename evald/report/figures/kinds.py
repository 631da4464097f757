"""A calibration curve for each kind of confidence, in a panel for each model."""

from collections.abc import Sequence

from evald.report.content.subject import name
from evald.report.content.wording import counted
from evald.report.figures.axes import GUIDE_LINE, Key, shares
from evald.report.figures.canvas import Canvas, Mark
from evald.report.figures.curves import series
from evald.report.figures.panels import grid
from evald.report.figures.style import SERIES
from evald.report.kind_results import Kinds
from evald.report.model import ModelResult

_MARKS = {kind: Mark(*style) for kind, style in zip(("stated", "token", "agreement"), SERIES, strict=False)}


def kind_curves(canvas: Canvas, entries: Sequence[tuple[ModelResult, Kinds]]) -> None:
    drawn = {kind for _, kinds in entries for kind, found in kinds.items() if found.scores}
    keys: list[Key] = [(mark, kind.capitalize()) for kind, mark in _MARKS.items() if kind in drawn]
    keys.append((GUIDE_LINE, "Perfect calibration"))
    titles = [(name(model), counted(kinds.questions, "question")) for model, kinds in entries]
    panels = grid(canvas, titles, shares("Confidence"), shares("Accuracy"), keys)
    for panel, (_, kinds) in zip(panels, entries, strict=True):
        panel.diagonal()
        for kind, found in kinds.items():
            if found.scores:
                bins = [part for part in found.scores.calibration if not part.sparse]
                series(panel, [(part.centre, part.accuracy) for part in bins], _MARKS[kind])
