"""A scores table as arrays, a model at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evald.report.parts import Metric
from evald.stats import Estimate, Scores, score
from evald.stats.inputs import Flags, Floats, Integers
from evald.stats.means import share
from evald.store.status import STATUSES

RESAMPLES = 1000
SEED = 0
METRICS = ("accuracy", "mean_confidence", "brier", "ece", "auroc")


@dataclass(frozen=True)
class Rows:
    """Some rows of one model."""

    at: Integers
    """Their positions in the table."""
    status: NDArray[np.uint8]
    answered: Flags
    correct: Flags
    confidence: Floats
    groups: Integers | None
    """Each row's question, if the model has several samples of any. These are resampled together."""

    def __len__(self) -> int:
        return len(self.at)

    def __getitem__(self, chosen: Flags | Integers) -> "Rows":
        columns = (self.at, self.status, self.answered, self.correct, self.confidence)
        at, status, answered, correct, confidence = (column[chosen] for column in columns)
        groups = None if self.groups is None else self.groups[chosen]
        return Rows(at, status, answered, correct, confidence, groups)  # type: ignore[arg-type]

    @property
    def is_ok(self) -> Flags:
        return np.equal(self.status, STATUSES.index("ok"))

    def scores(self) -> Scores:
        return score(self.confidence, self.correct, RESAMPLES, SEED, groups=self.groups)

    def share(self, flags: Flags) -> Metric:
        return metric(share(flags, self.groups))


@dataclass(frozen=True)
class ModelRows:
    name: str
    questions: int
    all: Rows
    ok: Rows


def metric(estimate: Estimate) -> Metric:
    return Metric(estimate.value, estimate.low, estimate.high)


def figures(scores: Scores) -> dict[str, Any]:
    """The fields of a `Scored`."""
    return {"n": scores.n} | {name: metric(getattr(scores, name)) for name in METRICS}


def codes(column: pl.Series) -> Integers:
    """Number the distinct values from 0, in the order of their first rows."""
    distinct = column.unique(maintain_order=True)
    return column.replace_strict(distinct, pl.int_range(len(distinct), eager=True)).to_numpy()


def positions_by_code(coded: Integers) -> list[Integers]:
    return np.split(np.argsort(coded, kind="stable"), np.bincount(coded).cumsum()[:-1])


def split_models(table: pl.DataFrame) -> list[ModelRows]:
    if table.is_empty():
        return []
    status = table["status"].cast(pl.Enum(STATUSES)).to_physical().to_numpy().astype(np.uint8)
    answered = table["correct"].is_not_null().to_numpy() & (status != STATUSES.index("error"))
    correct = table["correct"].fill_null(False).to_numpy() & answered
    confidence = table["confidence"].cast(pl.Float64).to_numpy()
    question = codes(table["question_id"])
    models = []
    for at in positions_by_code(codes(table["model"])):
        distinct, groups = np.unique(question[at], return_inverse=True)
        repeated = len(distinct) < len(at)
        rows = Rows(at, status[at], answered[at], correct[at], confidence[at], groups if repeated else None)
        ok = rows.is_ok
        models.append(
            ModelRows(table["model"][int(at[0])], len(distinct), rows, rows if ok.all() else rows[ok])
        )
    return models
