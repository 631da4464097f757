"""A model's three kinds of confidence, as data."""

from typing import Annotated

from msgspec import Struct

from evald.report.options import Kind as Kind
from evald.report.parts import Bin, Difference, Scored, about


class KindScores(Scored, frozen=True, kw_only=True):
    """One kind against its own answers, on the shared questions. `n` counts each sample that has it."""

    calibration: Annotated[list[Bin], about("The calibration curve, on the ECE's ten bins.")]
    brier_minus_stated: Annotated[Difference | None, about("Null for stated, or if that is unavailable.")]
    auroc_minus_stated: Difference | None


class KindResult(Struct, frozen=True, kw_only=True):
    """Exactly one of `scores` and `unavailable` is null."""

    given: Annotated[int, about("Finished questions for which this kind has an answer and a confidence.")]
    scores: KindScores | None = None
    unavailable: Annotated[str | None, about("Why it has no scores.")] = None


class Kinds(Struct, frozen=True, kw_only=True):
    """The kinds of confidence side by side."""

    questions: Annotated[int, about("The questions that every available kind has, and is scored on.")]
    stated: Annotated[KindResult, about("The number that the model wrote.")]
    token: Annotated[KindResult, about("The probability of the letter, in a request for the letter alone.")]
    agreement: Annotated[KindResult, about("The share of the samples that gave the majority answer.")]

    def items(self) -> list[tuple[Kind, KindResult]]:
        return [("stated", self.stated), ("token", self.token), ("agreement", self.agreement)]
