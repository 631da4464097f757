"""The report as data: what `evald report --json` prints, and what its schema is generated from."""

from typing import Annotated, Literal

from msgspec import Struct

from evald.report.kind_results import Kinds
from evald.report.parts import (
    Bin,
    BrierParts,
    ConfidentErrors,
    DifficultyBin,
    Group,
    LengthBin,
    Level,
    Metric,
    Missing,
    Prompted,
    Range,
    Rank,
    Scored,
    Share,
    StatusCounts,
    Threshold,
    Usage,
    about,
)
from evald.store.score_origin import Source

FORMAT_VERSION = 1

DifficultyFrom = Literal["people", "other_models"]


class Identity(Struct, frozen=True, kw_only=True):
    """What a run's manifest or a table of models says of a model."""

    display_name: Annotated[str, about("The name to show. Unique in a report; by default the model's own.")]
    family: str | None = None
    accessed: Annotated[str | None, about("The dates of its replies, or what a table of models says.")] = None
    served_model: Annotated[str | None, about("The id that the server reported.")] = None
    refused_settings: Annotated[list[str], about("Settings that the provider refused.")] = []


class Headline(Scored, frozen=True, kw_only=True):
    """The figures of one model that the terminal shows."""

    model: Annotated[str, about("The model's name in the scores table.")]
    identity: Identity
    questions: Annotated[int, about("Distinct questions, whatever their status.")]
    excluded: Annotated[bool, about("The share of finished rows that are not ok is over `max_missing`.")]
    rows: Annotated[int, about("Rows: one for each question and sample.")]
    answered: Annotated[int, about("Rows with an answer, with or without a confidence.")]
    accuracy_answered: Annotated[Metric, about("The share of the answered rows that are right.")]
    accuracy_range: Annotated[Range, about("Accuracy over all rows, were the unanswered all wrong or right.")]
    statuses: Annotated[StatusCounts, about("The number of rows with each status.")]
    missing: Missing
    usage: Usage
    read_by: Annotated[dict[str, int], about("Rows read by rules alone, or with an llm or a person.")]
    prompted: Annotated[Prompted | None, about("Null without follow-ups. No other figure includes them.")]
    breakdowns: Annotated[dict[str, list[Group]], about("By each column named with --by.")]
    kinds: Annotated[Kinds | None, about("Null where the input has stated confidence alone.")] = None


class ModelResult(Headline, frozen=True, kw_only=True):
    """One model's figures. Unless said otherwise they are over its `n` ok rows."""

    ece_if_calibrated: Annotated[Share | None, about("The mean ECE of these confidences, were they true.")]
    brier_parts: BrierParts
    calibration: Annotated[list[Bin], about("The calibration curve, on the ECE's ten bins.")]
    distribution: Annotated[list[Level], about("By rising confidence.")]
    confidence_right: Annotated[Metric, about("The mean confidence of the right answers.")]
    confidence_wrong: Annotated[Metric, about("The mean confidence of the wrong answers.")]
    by_difficulty: Annotated[list[DifficultyBin], about("Empty where no difficulty is known.")]
    by_length: Annotated[list[LengthBin], about("Empty where no length is known.")]
    risk_coverage: Annotated[list[Threshold], about("By falling confidence; at most 101 thresholds.")]
    confident_errors: ConfidentErrors


class Report(Struct, frozen=True, kw_only=True):
    """Calibration figures for each model."""

    format_version: Annotated[
        int, about("Raised when a field changes its meaning or goes; not for a new one.")
    ]
    evald_version: Annotated[str, about("The release that computed the figures.")]
    resamples: Annotated[int, about("Bootstrap resamples behind each interval.")]
    seed: Annotated[int, about("The bootstrap's seed.")]
    max_missing: Annotated[Share, about("A model with more than this share missing is excluded.")]
    confident_from: Annotated[Share, about("The least confidence of a confident error.")]
    sources: Annotated[list[Source], about("How each input was read.")]
    difficulty_from: Annotated[
        DifficultyFrom | None, about("Whose share of right answers the difficulty is.")
    ]
    absent: Annotated[dict[str, str], about("Why there is no difficulty, length or ranking, by that word.")]
    notes: Annotated[list[str], about("Sentences on anything else that a reader needs to know.")]
    ranking: Annotated[list[Rank], about("By Brier score, tested on the questions that each pair shares.")]
    models: Annotated[list[ModelResult], about("In the order of their first rows.")]
