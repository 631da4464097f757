"""Stated, token and agreement confidence side by side."""

from evald.report.content.blocks import Block, Prose, Section
from evald.report.content.planning import Planned
from evald.report.content.sections.results import metrics
from evald.report.content.subject import Subject, name, names
from evald.report.content.tables import Table, estimates, numbers, texts
from evald.report.content.wording import listed, p_value
from evald.report.figures.kinds import kind_curves
from evald.report.figures.panels import MOST_PANELS
from evald.report.kind_results import Kind, Kinds, KindScores
from evald.report.model import ModelResult
from evald.report.parts import Difference
from evald.text import printable

Entries = list[tuple[ModelResult, Kinds]]
Rows = list[tuple[ModelResult, Kind, KindScores]]

_CURVES = Planned("Figure 8", "figure_8_kinds", "Calibration of each kind of confidence")
_MOST_NAMED = 6


def kinds(subject: Subject) -> Section:
    entries = [(model, model.kinds) for model in subject.models if model.kinds]
    rows = [
        (model, kind, own.scores) for model, found in entries for kind, own in found.items() if own.scores
    ]
    blocks: list[Block] = [_scores(rows)] if rows else []
    if unavailable := _unavailable(entries):
        blocks.append(Prose(bullets=unavailable))
    if tested := [row for row in rows if row[2].brier_minus_stated]:
        blocks.append(_differences(tested))
    if entries:
        blocks += _CURVES.drawn(
            kind_curves,
            [(model, found) for model, found in entries if found.token.scores or found.agreement.scores],
            "Accuracy against mean confidence in ten bins, with 95% intervals, on the questions of Table 5. "
            "Bins of under 3 answers are left out. Points below the dashed line are overconfident.",
            most=MOST_PANELS,
            otherwise="No model has a token probability or an agreement.",
        )
    return Section("kinds", "Kinds of confidence", blocks)


def _scores(rows: Rows) -> Table:
    return Table(
        "Table 5",
        "table_5_kinds",
        "Kinds of confidence",
        "Stated: the number in the reply, over all samples. Token: the probability of the answer's letter, "
        "in a request for the letter alone. Agreement: the share of samples that gave the majority answer. A "
        "model's kinds are scored on the questions that all of them have, each against its own answer, with "
        "95% intervals. A Brier score also depends on the accuracy, so read the two together.",
        [
            names(model for model, _, _ in rows),
            texts("kind", "Kind", (kind for _, kind, _ in rows)),
            *metrics([scores for _, _, scores in rows]),
        ],
    )


def _unavailable(entries: Entries) -> list[str]:
    models: dict[tuple[Kind, str], list[str]] = {}
    for model, found in entries:
        for kind, own in found.items():
            if own.unavailable:
                models.setdefault((kind, own.unavailable), []).append(name(model))
    return [
        f"{kind.capitalize()} confidence is unavailable for {listed(who, _MOST_NAMED)}: {printable(reason)}."
        for (kind, reason), who in models.items()
    ]


def _differences(rows: Rows) -> Table:
    gaps: dict[str, list[Difference | None]] = {
        "Brier": [scores.brier_minus_stated for _, _, scores in rows],
        "AUROC": [scores.auroc_minus_stated for _, _, scores in rows],
    }
    columns = [names(model for model, _, _ in rows), texts("kind", "Kind", (kind for _, kind, _ in rows))]
    for score, own in gaps.items():
        adjusted = (gap.p_holm if gap else None for gap in own)
        columns += [
            estimates(f"{score.lower()}_difference", f"{score} minus stated", own),
            numbers(f"{score.lower()}_p_holm", f"Adjusted p, {score}", adjusted, p_value),
        ]
    return Table(
        "Table 6",
        "table_6_kinds_against_stated",
        "Each kind against stated confidence",
        "Paired differences on the questions of Table 5. Lower is better for Brier, and higher for AUROC. "
        "Holm's method adjusts the p-values over a model's pairs of kinds, but not the 95% intervals.",
        columns,
    )
