"""The report as data: what `evald report --json` prints, and what its schema is generated from."""

from typing import Annotated

from msgspec import Meta, Struct

from evald.store.score_origin import Source

FORMAT_VERSION = 1

Share = Annotated[float, Meta(ge=0, le=1)]


class Metric(Struct, frozen=True):
    """An estimate on 0 to 1 with its 95% interval. What is undefined is null."""

    value: Annotated[Share | None, Meta(description="The estimate.")]
    low: Annotated[Share | None, Meta(description="The lower end of the 95% interval.")]
    high: Annotated[Share | None, Meta(description="The upper end of the 95% interval.")]


class Range(Struct, frozen=True):
    """Bounds that follow from counting, not from sampling."""

    low: Annotated[Share, Meta(description="If every unanswered row were wrong.")]
    high: Annotated[Share, Meta(description="If every unanswered row were right.")]


class StatusCounts(Struct, frozen=True):
    """Every row of a model is in exactly one count."""

    ok: Annotated[int, Meta(description="An answer and a confidence.")]
    no_confidence: Annotated[int, Meta(description="An answer without a confidence.")]
    no_answer: Annotated[int, Meta(description="A reply without an answer.")]
    truncated: Annotated[int, Meta(description="A reply cut off before it was complete.")]
    refused: Annotated[int, Meta(description="The model or its provider declined.")]
    error: Annotated[int, Meta(description="No reply yet: work that remains, never a wrong answer.")]


class ModelResult(Struct, frozen=True, kw_only=True):
    """One model's figures."""

    model: Annotated[str, Meta(description="The model's name.")]
    questions: Annotated[int, Meta(description="Distinct questions, whatever their status.")]
    n: Annotated[int, Meta(description="Rows whose status is ok. The next five metrics are over these.")]
    excluded: Annotated[
        bool, Meta(description="More than half of the finished rows lack a confidence: the study's rule.")
    ]
    accuracy: Annotated[Metric, Meta(description="The share of the ok rows that are right.")]
    mean_confidence: Annotated[Metric, Meta(description="The mean stated confidence.")]
    brier: Annotated[Metric, Meta(description="The mean squared gap between confidence and correctness.")]
    ece: Annotated[Metric, Meta(description="Expected calibration error over ten bins closed on the right.")]
    auroc: Annotated[
        Metric, Meta(description="The chance that a right answer has more confidence than a wrong one.")
    ]
    rows: Annotated[int, Meta(description="Rows: one for each question and sample.")]
    answered: Annotated[int, Meta(description="Rows with an answer, with or without a confidence.")]
    accuracy_answered: Annotated[Metric, Meta(description="The share of the answered rows that are right.")]
    accuracy_range: Annotated[Range, Meta(description="What accuracy over all rows could be.")]
    statuses: Annotated[StatusCounts, Meta(description="The number of rows with each status.")]


class Report(Struct, frozen=True, kw_only=True):
    """Calibration figures for each model."""

    format_version: Annotated[
        int, Meta(description="Raised when a field changes its meaning or goes; not when one is added.")
    ]
    evald_version: Annotated[str, Meta(description="The release that computed the figures.")]
    resamples: Annotated[int, Meta(description="Bootstrap resamples behind each interval.")]
    seed: Annotated[int, Meta(description="The bootstrap's seed.")]
    sources: Annotated[list[Source], Meta(description="How each input was read.")]
    models: Annotated[list[ModelResult], Meta(description="In the order of their first rows.")]
