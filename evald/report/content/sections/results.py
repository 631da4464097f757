"""Table 1, and who is in it."""

from collections.abc import Sequence
from functools import partial

from evald.report.content.blocks import Figure, Prose, Section
from evald.report.content.subject import Subject, name, names
from evald.report.content.tables import Column, Table, estimates, filled, numbers, texts
from evald.report.content.wording import counted, decimal, listed, percent, setting
from evald.report.figures.losses import CAUSES, flow
from evald.report.parts import Scored


def metrics(scores: Sequence[Scored]) -> list[Column]:
    return [
        numbers("n", "n", (own.n for own in scores)),
        estimates("brier", "Brier", (own.brier for own in scores)),
        estimates("ece", "ECE", (own.ece for own in scores)),
        estimates("auroc", "AUROC", (own.auroc for own in scores)),
        estimates("accuracy", "Accuracy", (own.accuracy for own in scores), percent),
        estimates("mean_confidence", "Mean confidence", (own.mean_confidence for own in scores), percent),
    ]


def results(subject: Subject) -> Section:
    return Section(
        "results", "Results by model", [_table(subject), Prose([_exclusion(subject)]), _flow(subject)]
    )


def _table(subject: Subject) -> Table:
    families = list(dict.fromkeys(filter(None, (model.identity.family for model in subject.models))))
    order = {family: place for place, family in enumerate([*families, None])}
    models = sorted(subject.models, key=lambda model: order[model.identity.family or None])
    n, brier, ece, *others = metrics(models)
    floor = numbers(
        "ece_if_calibrated", "ECE if calibrated", (own.ece_if_calibrated for own in models), decimal
    )
    accessed = filled(texts("accessed", "Accessed", (model.identity.accessed for model in models)))
    return Table(
        "Table 1",
        "table_1_results",
        f"Calibration and accuracy of each model{', by family' * bool(families)}",
        "Each figure is over the n answers that have a confidence, with its 95% interval; the best Brier "
        "score comes first. Brier score and expected calibration error (ECE): lower is better. ECE if "
        "calibrated: what a perfectly calibrated model would score by chance with these n confidences. "
        "AUROC: how often a right answer has more confidence than a wrong one; 0.5 is chance.",
        [names(models), n, brier, ece, floor, *others, *accessed],
        texts("family", "Family", (model.identity.family for model in models), "Other") if families else None,
        [model.excluded for model in models],
    )


def _exclusion(subject: Subject) -> str:
    rule = (
        f"Exclusion rule: a model is left out of the ranking and the calibration figures if over "
        f"{setting(subject.report.max_missing)} of its replies lack an answer or a confidence "
        "(--max-missing)."
    )
    excluded = [f"{name(model)} ({percent(model.missing.share or 0)})" for model in subject.excluded]
    return f"{rule} This excludes {listed(excluded) or 'no model'}."


def _flow(subject: Subject) -> Figure:
    models, shown, excluded = subject.models, subject.shown, subject.excluded
    asked, scored = sum(model.rows for model in models), sum(model.n for model in models)
    causes = {text: sum(getattr(model.missing, cause) for model in models) for cause, text in CAUSES.items()}
    causes["No reply yet"] = sum(model.statuses.error for model in models)
    limit = setting(subject.report.max_missing)
    stages = [
        [counted(asked, "request"), f"to {counted(len(models), 'model')}"],
        [f"{counted(scored, 'answer')} with a confidence"],
        [
            f"{counted(sum(model.n for model in shown), 'answer')} analysed",
            f"from {counted(len(shown), 'model')}",
        ],
    ]
    losses = [
        [
            f"{asked - scored:,} not scored",
            *(f"{text}: {count:,}" for text, count in causes.items() if count),
        ],
        [
            f"{sum(model.n for model in excluded):,} excluded",
            f"from {counted(len(excluded), 'model')} missing over {limit}"
            if excluded
            else f"No model is missing over {limit}",
        ],
    ]
    caption = (
        "A request is one question put to one model once. The boxes at the side account for every request "
        "that the calibration figures leave out."
    )
    title = "From requests to analysed answers"
    return Figure("Figure 1", "figure_1_flow", title, caption, partial(flow, stages=stages, losses=losses))
