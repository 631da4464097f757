"""What `evald tune --json` prints."""

from typing import Annotated

from msgspec import Struct

from evald.report.parts import Difference, Metric, Rank, about
from evald.tuning.grid import Arm, Criterion

FORMAT_VERSION = 1


class ArmResult(Struct, frozen=True, kw_only=True):
    label: Annotated[str, about("Its name as a model of the run.")]
    arm: Arm
    accuracy: Annotated[Metric, about("A question without an answer counts as wrong.")]
    brier: Annotated[Metric | None, about("A missing confidence scores 1. Null if none was asked for.")]
    unanswered: int
    no_confidence: Annotated[int, about("Answers that lack the confidence that was asked for.")]
    output_tokens: Annotated[int, about("Over all attempts.")]
    cost: Annotated[float | None, about("In US dollars, over all attempts.")]
    refused_settings: Annotated[list[str], about("The arm was asked without these.")]
    rank: Annotated[Rank | None, about("Null if the metric cannot rank it.")]
    minus_leader: Annotated[Difference | None, about("This arm minus the first, question by question.")]


class Tuning(Struct, frozen=True, kw_only=True):
    """The arms of a grid, ranked."""

    format_version: int = FORMAT_VERSION
    model: str
    metric: Criterion
    questions: Annotated[int, about("Those that every arm has finished. Each figure is over all of them.")]
    remaining: Annotated[int, about("Requests still to send. While there are any, there is no winner.")]
    arms: Annotated[list[ArmResult], about("Best first. Of equal arms, the earlier in the grid.")]
    winner: Annotated[str | None, about("An arm's label.")]
    within_noise: Annotated[list[str], about("The arms that the winner is not significantly better than.")]
    study_file: Annotated[str | None, about("The winner's settings, for the test bank.")] = None
    notes: list[str]
