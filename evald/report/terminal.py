"""The report as plain text."""

import math
import shutil
import sys
import textwrap
from collections.abc import Callable

from evald.report.layout import Column, blocks
from evald.report.model import ModelResult, Report
from evald.report.parts import Metric
from evald.store.score_origin import Source
from evald.store.status import STATUSES
from evald.text import printable

_SCALE_FROM = {
    "option": "as --scale says",
    "heading": "as its heading says",
    "values": "judging by its values",
}


def print_results(report: Report) -> None:
    text = format_results(report, shutil.get_terminal_size().columns)
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def format_results(report: Report, width: int) -> str:
    results = sorted(report.models, key=_rank)

    def column(heading: str, cell: Callable[[ModelResult], object]) -> Column:
        return [heading, *(str(cell(result)) for result in results)]

    names = column("model", lambda result: printable(result.model) + " *" * result.excluded)
    levels = [
        column("n", lambda result: result.n),
        column("accuracy", lambda result: _estimate(result.accuracy)),
        column("confidence", lambda result: _estimate(result.mean_confidence)),
    ]
    calibration = [
        column("Brier", lambda result: _estimate(result.brier)),
        column("ECE", lambda result: _estimate(result.ece)),
        column("AUROC", lambda result: _estimate(result.auroc)),
    ]
    answers = [
        column("questions", lambda result: result.questions),
        column("answered", lambda result: result.answered),
        column("accuracy", lambda result: _estimate(result.accuracy_answered)),
        column("range", lambda result: f"{result.accuracy_range.low:.3f}-{result.accuracy_range.high:.3f}"),
    ]
    statuses = [
        [status.replace("_confidence", "_conf"), *(str(getattr(r.statuses, status)) for r in results)]
        for status in STATUSES
    ]
    parts = [
        textwrap.fill("Answers with a confidence: value and 95% interval, best Brier first", width),
        *blocks(names, [levels, calibration], width),
        textwrap.fill("All questions: accuracy of every answer given, and the count of each status", width),
        *blocks(names, [answers, statuses], width),
        "\n".join(textwrap.fill(note, width) for note in _notes(results)),
    ]
    return "\n\n".join(parts)


def describe(source: Source) -> list[str]:
    """What was decided in reading an input, for standard error."""
    lines = []
    if source.scale_from:
        lines.append(
            f"{source.name}: {source.form} form, {source.rows:,} scores, "
            f"confidence read on the scale {source.scale}, {_SCALE_FROM[source.scale_from]}."
        )
    lines += [f"{old} is in several inputs, so one is shown as {new}." for old, new in source.renamed.items()]
    return [printable(line) for line in lines]


def _rank(result: ModelResult) -> tuple[bool, float]:
    return result.excluded, math.inf if result.brier.value is None else result.brier.value


def _estimate(metric: Metric) -> str:
    if metric.value is None:
        return "n/a"
    if metric.low is None or metric.high is None:
        return f"{metric.value:.3f} {'n/a':>9}"
    # Rounded outwards, so that the printed interval is never narrower than the real one.
    low, high = math.floor(round(metric.low * 100, 9)), math.ceil(round(metric.high * 100, 9))
    return f"{metric.value:.3f} {low / 100:.2f}-{high / 100:.2f}"


def _notes(results: list[ModelResult]) -> list[str]:
    notes = [
        "Lower is better for Brier and ECE. An AUROC of 0.5 is chance.",
        "range: accuracy if the unanswered questions were all wrong, or all right.",
    ]
    if any(result.rows > result.questions for result in results):
        notes.append("Questions were asked more than once: n, answered and the statuses count samples.")
    if any(result.excluded for result in results):
        notes.append("* Excluded from the ranking: over half of its replies have no confidence.")
    if remaining := sum(result.statuses.error for result in results):
        notes.append(f"Unfinished: {remaining:,} without a reply (error), so these figures may change.")
    return notes
