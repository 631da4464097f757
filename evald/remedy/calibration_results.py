"""What `evald calibrate --json` prints."""

from typing import Annotated

from msgspec import Struct

from evald.errors import InputError
from evald.remedy.calibrator import Calibrator, Cutoff
from evald.remedy.options import Kind, Method
from evald.report.parts import Metric, Signed, about
from evald.store.score_origin import Source


class Gain(Struct, frozen=True):
    """A metric without the map and with it. No row is scored by a map that saw its question."""

    before: Metric
    after: Metric
    change: Annotated[Signed, about("after - before.")]


class Assured(Cutoff, frozen=True, kw_only=True):
    """A threshold, and the evidence for it."""

    questions: Annotated[int, about("The questions that it was tested on, with the first sample of each.")]
    kept: int
    wrong: Annotated[int, about("Of those kept.")]
    coverage: Annotated[Metric, about("kept / questions.")]
    error_at_most: Annotated[float | None, about("With 95% assurance, among the answers that it keeps.")]
    lowest_target: Annotated[float, about("The lowest target error that some threshold would meet.")]


class Recalibrated(Struct, frozen=True, kw_only=True):
    """One model. Correctness is that of the first kind's answer."""

    model: str
    questions: int
    n: Annotated[int, about("Rows with an answer and every kind of confidence used.")]
    left_out: Annotated[int, about("The other rows.")]
    accuracy: Annotated[Metric, about("No map changes it.")]
    brier: Gain
    ece: Gain
    auroc: Gain
    brier_minus_constant: Annotated[Signed, about("Below 0, the map beats always stating the accuracy.")]
    brier_minus_first_kind: Annotated[
        Signed | None, about("Below 0, the map beats one of the first kind alone. Null with one kind.")
    ]
    threshold: Annotated[Assured | None, about("Null if no target error was given.")]
    calibrator: Calibrator


class Calibration(Struct, frozen=True, kw_only=True):
    """A map for each model, and what it gains."""

    format_version: int
    evald_version: str
    sources: Annotated[list[Source], about("How each input was read.")]
    notes: Annotated[list[str], about("Sentences on models that are unfinished or were left out.")]
    kinds: list[Kind]
    method: Method
    folds: int
    models: list[Recalibrated]

    @property
    def calibrator(self) -> Calibrator:
        """That of the only model."""
        if len(self.models) != 1:
            raise InputError(f"there are {len(self.models)} models. Name one, or use .models[i].calibrator")
        return self.models[0].calibrator
