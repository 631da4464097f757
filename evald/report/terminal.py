"""The report as plain text."""

import math
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from evald.report.layout import Column, blocks
from evald.report.model import Headline, Report
from evald.report.options import MAX_MISSING
from evald.report.parts import Difference, Metric, Scored, Signed
from evald.store.score_origin import Source
from evald.store.status import STATUSES
from evald.text import printable

Row = TypeVar("Row")

_SCALE_FROM = {
    "option": "as --scale says",
    "heading": "as its heading says",
    "values": "judging by its values",
}
_USAGE = {
    "tokens in": "input_tokens",
    "out": "output_tokens",
    "reasoning": "reasoning_tokens",
    "redraws": "redraws",
    "follow-ups": "follow_ups",
    "overflows": "overflows",
}


def show(text_for_width: Callable[[int], str]) -> None:
    text, encoding = text_for_width(shutil.get_terminal_size().columns), sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def print_results(report: Report) -> None:
    show(lambda width: format_results(report, width))


def format_results(report: Report, width: int) -> str:
    return format_headlines(report.models, report.notes, width, report.max_missing)


def format_headlines(
    models: Sequence[Headline], notes: Sequence[str], width: int, max_missing: float = MAX_MISSING
) -> str:
    results = sorted(models, key=_rank)
    names = column("model", results, _name)
    answers = [
        column("questions", results, lambda result: result.questions),
        column("answered", results, lambda result: result.answered),
        column("accuracy", results, lambda result: estimate(result.accuracy_answered)),
        column("range", results, lambda r: f"{r.accuracy_range.low:.3f}-{r.accuracy_range.high:.3f}"),
    ]
    statuses = [
        [status.replace("_confidence", "_conf"), *(str(getattr(r.statuses, status)) for r in results)]
        for status in STATUSES
    ]
    parts = [
        wrapped("Answers with a confidence: value and 95% interval, best Brier first", width),
        *_scored(names, results, width),
        *_prompted(results, width),
        *_kinds(results, width),
        *_breakdowns(results, width),
        wrapped("All questions: accuracy of every answer given, and the count of each status", width),
        *blocks(names, [answers, statuses], width),
        *_usage(names, results, width),
        "\n".join(wrapped(note, width) for note in [*_notes(results, max_missing), *notes]),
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


def column(heading: str, rows: Sequence[Row], cell: Callable[[Row], object]) -> Column:
    return [printable(text) for text in (heading, *(str(cell(row)) for row in rows))]


def wrapped(text: str, width: int) -> str:
    return textwrap.fill(printable(text), width, break_on_hyphens=False)


def estimate(metric: Metric) -> str:
    if metric.value is None or metric.low is None or metric.high is None:
        return "n/a"
    low, high = outwards(metric.low, metric.high, 2)
    return f"{metric.value:.3f} {low:.2f}-{high:.2f}"


def signed(row: Difference | Signed) -> str:
    if row.value is None or row.low is None or row.high is None:
        return "n/a"
    low, high = outwards(row.low, row.high, 3)
    return f"{row.value:+.3f} ({low:+.3f}, {high:+.3f})"


def p_value(p: float | None) -> str:
    if p is None:
        return "n/a"
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def outwards(low: float, high: float, digits: int) -> tuple[float, float]:
    """Rounded so that the printed interval is never narrower than the real one."""
    steps = 10**digits
    return math.floor(round(low * steps, 9)) / steps, math.ceil(round(high * steps, 9)) / steps


def _name(result: Headline) -> str:
    return result.identity.display_name + " *" * result.excluded


def _rank(result: Headline) -> tuple[bool, float]:
    return result.excluded, math.inf if result.brier.value is None else result.brier.value


def _scored(names: Column, rows: Sequence[Scored], width: int) -> list[str]:
    levels = [
        column("n", rows, lambda row: row.n),
        column("accuracy", rows, lambda row: estimate(row.accuracy)),
        column("confidence", rows, lambda row: estimate(row.mean_confidence)),
    ]
    calibration = [
        column("Brier", rows, lambda row: estimate(row.brier)),
        column("ECE", rows, lambda row: estimate(row.ece)),
        column("AUROC", rows, lambda row: estimate(row.auroc)),
    ]
    return blocks(names, [levels, calibration], width)


def _prompted(results: list[Headline], width: int) -> Iterator[str]:
    if lines := [(result, result.prompted) for result in results if result.prompted]:
        names = column("model", lines, lambda line: f"{line[0].identity.display_name} (+{line[1].completed})")
        yield wrapped("The same with the rows (+) that a follow-up prompt completed", width)
        yield from _scored(names, [prompted for _, prompted in lines], width)


def _kinds(results: list[Headline], width: int) -> Iterator[str]:
    lines = [
        (f"{result.identity.display_name}: {kind}", found)
        for result in results
        if result.kinds
        for kind, found in result.kinds.items()
    ]
    if not lines:
        return
    yield wrapped("Kinds of confidence on the same questions, each scored against its own answer", width)
    scored = {name: found.scores for name, found in lines if found.scores}
    if scored:
        yield from _scored(column("model: kind", [*scored], str), [*scored.values()], width)
    if tested := {name: scores for name, scores in scored.items() if scores.brier_minus_stated}:
        rows = [*tested.values()]
        gaps = [
            column("Brier minus stated", rows, lambda row: _marked(row.brier_minus_stated)),
            column("AUROC minus stated", rows, lambda row: _marked(row.auroc_minus_stated)),
        ]
        yield from blocks(column("model: kind", [*tested], str), [gaps], width)
    notes = [f"{name} is unavailable: {found.unavailable}." for name, found in lines if found.unavailable]
    if tested:
        notes.insert(0, "* p is under 0.05 after Holm's adjustment over a model's pairs of kinds.")
    if notes:
        yield "\n".join(wrapped(note, width) for note in notes)


def _marked(gap: Difference | None) -> str:
    return signed(gap) + (" *" if gap.significant else "  ") if gap else ""


def _breakdowns(results: list[Headline], width: int) -> Iterator[str]:
    for name in results[0].breakdowns if results else ():
        lines = [(result, group) for result in results for group in result.breakdowns[name]]
        names = column(f"model: {name}", lines, lambda line: f"{_name(line[0])}: {line[1].value or '(none)'}")
        yield wrapped(f"Answers with a confidence, by {name}", width)
        yield from _scored(names, [group for _, group in lines], width)


def _usage(names: Column, results: list[Headline], width: int) -> Iterator[str]:
    counts = {heading: [getattr(r.usage, field) for r in results] for heading, field in _USAGE.items()}
    if all(count is None for of_kind in counts.values() for count in of_kind):
        return
    columns = [
        column(heading, of_kind, lambda count: "n/a" if count is None else f"{count:,}")
        for heading, of_kind in counts.items()
    ]
    cost = column("cost", results, lambda result: _dollars(result.usage.cost))
    yield wrapped("Spent over all attempts", width)
    yield from blocks(names, [[*columns[:3], cost], columns[3:]], width)


def _dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return f"${cost:,.2f}" if cost == 0 or cost >= 0.1 else f"${max(cost, 0.0001):.4f}"


def _notes(results: list[Headline], max_missing: float) -> Iterator[str]:
    yield "Lower is better for Brier and ECE. An AUROC of 0.5 is chance."
    yield "range: accuracy if the unanswered questions were all wrong, or all right."
    if any(result.rows > result.questions for result in results):
        yield "Questions were asked more than once: n, answered and the statuses count samples."
    if any(result.usage.overflows for result in results):
        yield "overflows: truncated rows whose prompt did not fit the model's context."
    if any(result.excluded for result in results):
        yield f"* Excluded from the ranking: over {max_missing * 100:g}% of its replies have no confidence."
    for result in results:
        if refused := result.identity.refused_settings:
            yield f"Settings refused for {result.identity.display_name}: {', '.join(refused)}."
    if remaining := sum(result.statuses.error for result in results):
        yield f"Unfinished: {remaining:,} without a reply (error), so these figures may change."
