"""From the scores table to each model's figures."""

from collections.abc import Sequence

import polars as pl

from evald.report.model import FORMAT_VERSION, Metric, ModelResult, Range, Report, StatusCounts
from evald.stats import proportion, score
from evald.stats.estimate import Estimate
from evald.store.score_origin import Source
from evald.store.status import STATUSES
from evald.version import __version__

RESAMPLES = 1000
SEED = 0
_METRICS = ("accuracy", "mean_confidence", "brier", "ece", "auroc")
_UNDEFINED = Metric(None, None, None)


def summarize(table: pl.DataFrame, sources: Sequence[Source] = ()) -> Report:
    needed = table.select("model", "question_id", "correct", "confidence", "status")
    return Report(
        format_version=FORMAT_VERSION,
        evald_version=__version__,
        resamples=RESAMPLES,
        seed=SEED,
        sources=list(sources),
        models=[_result(rows) for rows in needed.partition_by("model", maintain_order=True)],
    )


def _result(rows: pl.DataFrame) -> ModelResult:
    counts = dict.fromkeys(STATUSES, 0) | dict(rows["status"].value_counts().iter_rows())
    questions = rows["question_id"].n_unique()
    if questions < rows.height:
        # Samples of one question are not independent, so they are resampled together.
        rows = rows.with_columns(group=pl.col("question_id").rank("dense") - 1)
    finished = rows.filter(rows["status"] != "error")
    answered = finished.filter(finished["correct"].is_not_null())
    metrics = _metrics(finished.filter(finished["status"] == "ok"))
    right = int(answered["correct"].sum())
    return ModelResult(
        model=rows["model"][0],
        questions=questions,
        n=counts["ok"],
        excluded=finished["confidence"].null_count() * 2 > finished.height,
        **metrics,
        rows=rows.height,
        answered=answered.height,
        accuracy_answered=metrics["accuracy"] if answered.height == counts["ok"] else _accuracy(answered),
        accuracy_range=Range(right / rows.height, (right + rows.height - answered.height) / rows.height),
        statuses=StatusCounts(**counts),
    )


def _metrics(rows: pl.DataFrame) -> dict[str, Metric]:
    if rows.is_empty():
        return dict.fromkeys(_METRICS, _UNDEFINED)
    groups = rows["group"].to_numpy() if "group" in rows else None
    scores = score(rows["confidence"].to_numpy(), rows["correct"].to_numpy(), RESAMPLES, SEED, groups=groups)
    return {name: _metric(getattr(scores, name)) for name in _METRICS}


def _accuracy(answered: pl.DataFrame) -> Metric:
    if "group" in answered:
        return _metrics(answered.with_columns(confidence=0.0))["accuracy"]
    return _metric(proportion(int(answered["correct"].sum()), answered.height))


def _metric(estimate: Estimate) -> Metric:
    return Metric(estimate.value, estimate.low, estimate.high)
