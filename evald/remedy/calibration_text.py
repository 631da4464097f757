"""A calibration as plain text."""

import math
from collections.abc import Iterator
from operator import attrgetter

from evald.remedy.calibration_results import Assured, Calibration, Gain, Recalibrated
from evald.report.layout import blocks
from evald.report.options import COMPARED
from evald.report.parts import Signed
from evald.report.terminal import column, estimate, signed, wrapped

_METRICS = ("brier", "ece", "auroc")


def format_calibration(calibration: Calibration, width: int) -> str:
    results, kinds = calibration.models, calibration.kinds
    title = (
        f"{calibration.method.capitalize()} map from {' and '.join(kinds)} confidence to the chance that the "
        f"{'majority' if kinds[0] == 'agreement' else kinds[0]} answer is right. "
        f"Cross-fitted over {calibration.folds} folds of questions, with 95% intervals."
    )
    parts = _one(results[0], width) if len(results) == 1 else _several(results, width)
    notes = [*_notes(calibration), *calibration.notes]
    return "\n\n".join([wrapped(title, width), *parts, "\n".join(wrapped(note, width) for note in notes)])


def _one(result: Recalibrated, width: int) -> Iterator[str]:
    yield wrapped(
        f"{result.model}: {result.n:,} answers to {result.questions:,} questions."
        + f" {result.left_out:,} more lack an answer or a confidence." * bool(result.left_out),
        width,
    )
    gains: list[Gain] = [getattr(result, name) for name in _METRICS]
    figures = [
        column("before", gains, lambda gain: estimate(gain.before)),
        column("after", gains, lambda gain: estimate(gain.after)),
        column("change", gains, lambda gain: signed(gain.change)),
    ]
    yield from blocks(column("metric", _METRICS, COMPARED.get), [figures], width)
    lines = [_versus("always stating the accuracy", result.brier_minus_constant)]
    if result.brier_minus_first_kind:
        lines.append(_versus(f"a map of {result.calibrator.kinds[0]} alone", result.brier_minus_first_kind))
    if result.threshold:
        lines.append(_promise(result.threshold, result.calibrator.kinds[0]))
    yield "\n".join(wrapped(line, width) for line in lines)


def _versus(rival: str, change: Signed) -> str:
    verdict = "better" if (change.high or 0) < 0 else "worse" if (change.low or 0) > 0 else "within noise"
    return f"Brier against {rival}: {signed(change)}, {verdict}."


def _promise(found: Assured, kind: str) -> str:
    target = f"an error rate of {found.target_error * 100:g}%"
    if found.at_least is None:
        return (
            f"No threshold meets {target} with 95% assurance. The lowest that these {found.questions:,} "
            f"questions can assure is {_percent_up(found.lowest_target)}."
        )
    subject = f"{kind} confidence" if found.on == "confidence" else "a mapped chance"
    return (
        f"Keep answers with {subject} of at least {found.at_least:.12g}: with 95% assurance, that meets "
        f"{target}. It kept {found.kept:,} of {found.questions:,} questions, and {found.wrong:,} were wrong."
    )


def _several(results: list[Recalibrated], width: int) -> Iterator[str]:
    names = column("model", results, attrgetter("model"))
    groups = []
    for name in _METRICS:
        gains: list[Gain] = [getattr(result, name) for result in results]
        values = [_value(gain.before.value) + " to " + _value(gain.after.value) for gain in gains]
        groups.append([[COMPARED[name], *values], column("change", gains, lambda gain: signed(gain.change))])
    rivals = [
        column("n", results, attrgetter("n")),
        column("Brier - constant's", results, lambda result: signed(result.brier_minus_constant)),
    ]
    if alone := [r.brier_minus_first_kind for r in results if r.brier_minus_first_kind]:
        rivals.append(column("Brier - first kind's", alone, signed))
    groups.append(rivals)
    if found := [result.threshold for result in results if result.threshold]:
        groups.append(
            [
                column("keep from", found, lambda t: "none" if t.at_least is None else f"{t.at_least:.12g}"),
                column("kept", found, lambda t: f"{t.kept}/{t.questions}"),
                column("lowest target", found, lambda t: _percent_up(t.lowest_target)),
            ]
        )
    yield from blocks(names, groups, width)


def _notes(calibration: Calibration) -> Iterator[str]:
    results = calibration.models
    yield "Lower is better for Brier and ECE. A map changes no answer, so accuracy stays as it is."
    if len(calibration.kinds) == 1:
        yield "A map of one kind never reorders answers, so AUROC moves only where it makes ties."
    elif results[0].threshold:
        yield "The map is fitted to half of the questions, and its threshold is tested on the other half."
    if len(results) > 1:
        yield "constant: always stating the model's accuracy. Each interval is for one model alone."
        if found := results[0].threshold:
            yield (
                f"keep from: the least {found.on} that meets an error rate of {found.target_error * 100:g}% "
                "with 95% assurance. lowest target: the lowest error rate that can be assured."
            )


def _value(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"


def _percent_up(share: float) -> str:
    return f"{math.ceil(share * 1000) / 10:g}%"
