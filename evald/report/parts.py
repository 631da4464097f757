"""The pieces of a model's results. Shares and confidences are on 0 to 1."""

from typing import Annotated

from msgspec import Meta, Struct

Share = Annotated[float, Meta(ge=0, le=1)]


def about(description: str) -> Meta:
    return Meta(description=description)


class Metric(Struct, frozen=True):
    """An estimate on 0 to 1 with its 95% interval. What is undefined is null."""

    value: Annotated[Share | None, about("The estimate.")]
    low: Annotated[Share | None, about("The lower end of the 95% interval.")]
    high: Annotated[Share | None, about("The upper end of the 95% interval.")]


class Signed(Struct, frozen=True):
    """An estimate that can be negative, with its 95% interval. What is undefined or unbounded is null."""

    value: float | None
    low: float | None
    high: float | None


class Range(Struct, frozen=True):
    """Bounds that follow from counting, not from sampling."""

    low: Share
    high: Share


class StatusCounts(Struct, frozen=True):
    """Every row of a model is in exactly one count."""

    ok: Annotated[int, about("An answer and a confidence.")]
    no_confidence: Annotated[int, about("An answer without a confidence.")]
    no_answer: Annotated[int, about("A reply without an answer.")]
    truncated: Annotated[int, about("A reply cut off before it was complete, or a prompt too long to take.")]
    refused: Annotated[int, about("The model or its provider declined.")]
    error: Annotated[int, about("No reply yet: work that remains, never a wrong answer.")]


class Scored(Struct, frozen=True, kw_only=True):
    """The five metrics over some rows that have an answer and a confidence."""

    n: Annotated[int, about("Rows with an answer and a confidence. The next five metrics are over these.")]
    accuracy: Annotated[Metric, about("The share that are right.")]
    mean_confidence: Annotated[Metric, about("The mean stated confidence.")]
    brier: Annotated[Metric, about("The mean squared gap between confidence and correctness.")]
    ece: Annotated[Metric, about("Expected calibration error over ten bins closed on the right.")]
    auroc: Annotated[Metric, about("The chance that a right answer has more confidence than a wrong one.")]


class Prompted(Scored, frozen=True, kw_only=True):
    """The ok rows together with those that a follow-up turn completed."""

    completed: Annotated[int, about("Rows that a follow-up turn completed.")]


class Group(Scored, frozen=True, kw_only=True):
    """A model's rows with one value of a column."""

    value: Annotated[str | None, about("The value, or a range of numbers. Null for rows without one.")]
    rows: Annotated[int, about("Rows, whatever their status.")]


class Usage(Struct, frozen=True, kw_only=True):
    """Totals over all attempts. Null where the input does not say."""

    input_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    cost: Annotated[float | None, about("In US dollars. Null unless every reply has a price.")]
    redraws: Annotated[int | None, about("Requests sent again because a reply was cut off.")]
    follow_ups: Annotated[int | None, about("Turns that asked for a missing answer or confidence.")]
    overflows: Annotated[int | None, about("Rows whose prompt did not fit the model's context.")]


class Missing(Struct, frozen=True, kw_only=True):
    """Finished rows that lack an answer or a confidence. The five causes add up to `total`."""

    total: int
    share: Annotated[Share | None, about("Of the finished rows. The exclusion rule tests this.")]
    no_confidence: int
    no_answer: int
    truncated: Annotated[int, about("Cut off at the output cap.")]
    overflow: Annotated[int, about("The prompt did not fit the model's context.")]
    refused: int
    brier_range: Annotated[Range | None, about("Brier over all finished rows, were these perfect or worst.")]
    answered: Annotated[int, about("Those of them that have an answer.")]
    accuracy: Annotated[Metric, about("Accuracy without a confidence: over those that have an answer.")]


class BrierParts(Struct, frozen=True, kw_only=True):
    """Brier = miscalibration - discrimination + uncertainty, by isotonic regression."""

    miscalibration: Annotated[Metric, about("What the best rising recalibration takes off the Brier score.")]
    discrimination: Annotated[Metric, about("By how much that then beats stating the model's accuracy.")]
    uncertainty: Annotated[Metric, about("The Brier score of always stating the model's accuracy.")]
    skill: Annotated[Signed, about("1 - Brier / uncertainty. Below 0, stating the accuracy would be better.")]


class Bin(Struct, frozen=True, kw_only=True):
    """The ok rows whose confidence, difficulty or question length is above `low` and at most `high`.

    The first bin includes its `low`. Empty bins are left out.
    """

    low: float
    high: float
    centre: Annotated[float, about("The mean, over the bin's rows, of what is binned.")]
    n: int
    sparse: Annotated[bool, about("Under 3 rows: the study leaves such a bin out of its curves.")]
    accuracy: Metric
    mean_confidence: Metric


class DifficultyBin(Bin, frozen=True, kw_only=True):
    """A 5% bin of the share of people, or of other models, who were right: higher is easier."""

    smooth_accuracy: Annotated[Share, about("Over all bins, under a Gaussian kernel with an SD of 0.1.")]
    smooth_confidence: Share


class LengthBin(Bin, frozen=True, kw_only=True):
    """About a third of the questions, by their length in characters."""

    label: Annotated[str, about("short, medium or long.")]


class Level(Struct, frozen=True):
    """How often a confidence was stated. A model with over 101 distinct ones has them rounded to 0.01."""

    confidence: Share
    right: int
    wrong: int


class Threshold(Struct, frozen=True, kw_only=True):
    """Keep the answers with at least this confidence, and send the others to a person."""

    confidence: Share
    kept: Annotated[int, about("Rows kept. Rows with one confidence are kept or sent together.")]
    coverage: Annotated[Metric, about("The share of the ok rows that are kept.")]
    coverage_finished: Annotated[Share, about("The share kept if rows without a confidence are sent too.")]
    risk: Annotated[Metric, about("The share of the kept rows that are wrong.")]


class ConfidentErrors(Struct, frozen=True, kw_only=True):
    """Wrong answers stated with at least the report's `confident_from`."""

    count: int
    rate: Annotated[Metric, about("As a share of the ok rows.")]
    of_confident: Annotated[Metric, about("As a share of the confident answers.")]
    of_errors: Annotated[Metric, about("As a share of the wrong answers.")]


class Difference(Struct, frozen=True, kw_only=True):
    """One model's figure minus another's, on the questions for which both have one."""

    questions: Annotated[int, about("The shared questions. With under 2, all else is null.")]
    first: Annotated[float | None, about("The first model's figure on those questions.")]
    second: Annotated[float | None, about("The second model's.")]
    value: Annotated[float | None, about("first - second.")]
    low: Annotated[float | None, about("The lower end of the 95% interval, not adjusted.")]
    high: Annotated[float | None, about("The upper end.")]
    p: Annotated[float | None, about("Two-sided, not adjusted.")]
    p_holm: Annotated[float | None, about("Adjusted by Holm's method over all pairs, for this metric.")]
    significant: Annotated[bool, about("p_holm is under 0.05.")]


class Rank(Struct, frozen=True, kw_only=True):
    """A model's place among those that are not excluded, best first."""

    model: str
    rank: Annotated[int, about("From 1. Equal figures have equal ranks.")]
    best_rank: Annotated[int, about("1 + the number of models that are significantly better.")]
    worst_rank: Annotated[int, about("The number of ranked models, less those significantly worse.")]
    versus_next: Annotated[Difference | None, about("This model minus the next. Null for the last.")]
    tied_with_next: Annotated[bool, about("This model is not significantly better than the next.")]
