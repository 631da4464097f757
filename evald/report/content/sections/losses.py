"""The replies that lack an answer or a confidence."""

from functools import partial

from evald.report.content.blocks import Block, LeftOut, Section
from evald.report.content.planning import Planned
from evald.report.content.sections.results import metrics
from evald.report.content.subject import Subject, names
from evald.report.content.tables import Table, estimates, numbers, ranges, texts
from evald.report.content.wording import percent
from evald.report.figures import losses
from evald.report.figures.axes import around
from evald.report.figures.rows import MOST_ROWS
from evald.report.parts import Scored

_CAUSES = Planned("Figure S2", "figure_s2_missing", "Missing confidences by cause")
_WITHOUT = Planned("Figure S8", "figure_s8_without_confidence", "Accuracy with and without a confidence")


def missing(subject: Subject) -> Section:
    limit = subject.report.max_missing
    lacking = sorted((m for m in subject.models if m.missing.total), key=lambda m: -(m.missing.share or 0))
    axis = around(
        "Replies without an answer or a confidence",
        [0, 0.1, *(m.missing.share for m in lacking)],
        percent=True,
    )
    causes = (
        "Each bar is the share of a model's replies that could not be scored, split by cause."
        + " Models that lost none are not shown." * (len(lacking) < len(subject.models))
    )
    much = [model for model in lacking if 3 * model.missing.total > model.n + model.missing.total]
    without = (
        "For the models that miss over a third of their confidences. If the two accuracies differ, the "
        "answers with a confidence are no fair sample, and the model's other figures may mislead."
    )
    blocks: list[Block] = [
        *_CAUSES.drawn(
            partial(losses.missing, axis=axis, limit=limit),
            lacking,
            causes,
            most=MOST_ROWS,
            otherwise="No reply lacks an answer or a confidence.",
        ),
        _accounts(subject),
        *_WITHOUT.drawn(
            losses.accuracy_without,
            [model for model in much if model.missing.answered],
            without,
            most=MOST_ROWS // 2,
            otherwise="The replies without a confidence have no answer either."
            if much
            else "No model misses over a third of its confidences.",
        ),
        _prompted(subject),
    ]
    return Section("missing", "Missing confidences", blocks)


def _accounts(subject: Subject) -> Table:
    models = subject.models
    counts = {
        (cause, heading): [getattr(model.missing, cause) for model in models]
        for cause, heading in losses.CAUSES.items()
    }
    counts["unfinished", "No reply yet"] = [model.statuses.error for model in models]
    return Table(
        "Table S2",
        "table_s2_missing",
        "What became of every request",
        "Each request is scored or is in one of the counts beside that; a cause that never occurred has no "
        "column. Possible Brier: the score over all replies, had the missing ones been perfect or as bad as "
        "can be. Accuracy of all answers also counts those without a confidence, and has its 95% interval.",
        [
            names(models),
            numbers("requests", "Requests", (model.rows for model in models)),
            numbers("n", "Scored", (model.n for model in models)),
            *(numbers(key, heading, values) for (key, heading), values in counts.items() if any(values)),
            numbers("missing_share", "Missing", (model.missing.share for model in models), percent),
            ranges("possible_brier", "Possible Brier", (model.missing.brier_range for model in models)),
            estimates(
                "accuracy_answered", "Accuracy of all answers", (m.accuracy_answered for m in models), percent
            ),
        ],
        excluded=[model.excluded for model in models],
    )


def _prompted(subject: Subject) -> Table | LeftOut:
    label, title = "Table S3", "With and without follow-up prompts"
    models = [model for model in subject.models if model.prompted]
    if not models:
        return LeftOut(label, title, "No follow-up prompt completed a reply.")
    scores: list[Scored] = [own for model in models if model.prompted for own in (model, model.prompted)]
    twice = [model for model in models for _ in range(2)]
    return Table(
        label,
        "table_s3_follow_ups",
        title,
        "A reply that lacked an answer or a confidence was followed by a prompt for it. A confidence given "
        "on request may differ in kind, so only this table includes those. Each figure has its 95% interval.",
        [
            names(twice),
            texts("follow_ups", "Follow-ups", ["without", "with"] * len(models)),
            *metrics(scores),
        ],
        excluded=[model.excluded for model in twice],
    )
