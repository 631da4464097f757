"""A ranking of arms as plain text."""

import shlex
from collections.abc import Iterator

from evald.report.layout import blocks
from evald.report.options import COMPARED
from evald.report.terminal import column, estimate, p_value, signed, wrapped
from evald.text import dollars, printable
from evald.tuning.results import ArmResult, Tuning

_NAMED = 8


def format_tuning(tuning: Tuning, width: int) -> str:
    parts = [*_table(tuning, width)] if tuning.arms else []
    parts.append("\n".join(wrapped(line, width) for line in [_verdict(tuning), *tuning.notes]))
    if tuning.study_file:
        parts.append(f"Run it on the test bank: evald batch {printable(shlex.quote(tuning.study_file))}")
    return "\n\n".join(parts)


def _table(tuning: Tuning, width: int) -> Iterator[str]:
    arms = tuning.arms
    place = [
        column("rank", arms, lambda arm: arm.rank.rank if arm.rank else "-"),
        column("accuracy", arms, lambda arm: estimate(arm.accuracy)),
        column("Brier", arms, lambda arm: estimate(arm.brier) if arm.brier else "not asked"),
    ]
    gap = [
        column("minus the first", arms, lambda arm: signed(arm.minus_leader) if arm.minus_leader else ""),
        column("Holm p", arms, _p),
    ]
    spent = [
        column("unanswered", arms, lambda arm: arm.unanswered),
        column("no_conf", arms, lambda arm: arm.no_confidence),
        column("tokens out", arms, lambda arm: f"{arm.output_tokens:,}"),
        column("cost", arms, lambda arm: dollars(arm.cost)),
    ]
    yield wrapped(
        f"Arms of {tuning.model} by {COMPARED[tuning.metric]} on {tuning.questions:,} questions: "
        "value and 95% interval",
        width,
    )
    names = column("arm", arms, lambda arm: arm.label)
    yield from blocks(names, [place, gap], width)
    yield from blocks(names, [spent], width)
    notes = [
        "A missing answer counts as wrong, and a missing confidence as the worst Brier score, 1.",
        "* p is under 0.05 after Holm's adjustment over all pairs. The intervals are not adjusted.",
    ]
    for setting in dict.fromkeys(setting for arm in arms for setting in arm.refused_settings):
        labels = [arm.label for arm in arms if setting in arm.refused_settings]
        notes.append(f"The endpoint refused the {setting}, so these ran without it: {_some(labels)}.")
    yield "\n".join(wrapped(note, width) for note in notes)


def _p(arm: ArmResult) -> str:
    gap = arm.minus_leader
    return p_value(gap.p_holm) + (" *" if gap.significant else "  ") if gap else ""


def _verdict(tuning: Tuning) -> str:
    if tuning.remaining:
        return "No winner yet: the arms are not finished."
    if tuning.winner is None:
        return "No winner: no arm gave a reply that can be scored. Try a higher cap or another format."
    if not tuning.within_noise:
        return f"Winner: {tuning.winner}. It is significantly better than every other ranked arm."
    return (
        f"Winner: {tuning.winner}, within noise. These questions cannot tell it from "
        f"{_some(tuning.within_noise)}."
    )


def _some(labels: list[str]) -> str:
    more = len(labels) - _NAMED
    return "; ".join(labels[:_NAMED]) + f"; and {more} more" * (more > 0)
