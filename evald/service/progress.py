"""Running figures from a run's tallies. The work grows with the distinct confidences, not the replies."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evald.report.parts import StatusCounts
from evald.service.outputs import CurveBin, ModelProgress, RunningMetrics
from evald.stats.sample import BINS, bin_of
from evald.store.ledger import Tally
from evald.store.run import Run
from evald.store.status import STATUSES


def progress_of(run: Run) -> dict[str, Any]:
    """The fields of `RunStatus` that replies change."""
    models = [_model_progress(label, run.ledgers[label].tally) for label in run.manifest.models]
    costs = [model.cost for model in models]
    return {
        "questions": len(run.index),
        "total": sum(model.total for model in models),
        "done": sum(model.done for model in models),
        "cost": None if None in costs else sum(filter(None, costs), 0.0),
        "models": models,
    }


def _model_progress(label: str, tally: Tally) -> ModelProgress:
    return ModelProgress(
        model=label,
        total=tally.total,
        done=tally.done,
        statuses=StatusCounts(*(tally.statuses[status] for status in STATUSES)),
        input_tokens=tally.input_tokens,
        output_tokens=tally.output_tokens,
        cost=tally.cost,
        metrics=running_metrics(tally.cells),
    )


def running_metrics(cells: Mapping[tuple[float, bool], int]) -> RunningMetrics:
    """`cells` counts the rows with each confidence and correctness."""
    n = sum(cells.values())
    if not n:
        undefined = dict.fromkeys(("accuracy", "mean_confidence", "brier", "ece", "auroc"))
        return RunningMetrics(n=0, calibration=[], **undefined)
    confidence, correct = np.array(list(cells), float).T
    rows = np.array(list(cells.values()), float)
    right, wrong = rows * correct, rows * (1 - correct)
    bins = bin_of(confidence)
    sizes, hits, stated = (np.bincount(bins, each).tolist() for each in (rows, right, rows * confidence))
    levels = np.unique(confidence, return_inverse=True)[1]
    right_at, wrong_at = np.bincount(levels, right), np.bincount(levels, wrong)
    pairs = right.sum() * wrong.sum()
    return RunningMetrics(
        n=n,
        accuracy=sum(hits) / n,
        mean_confidence=sum(stated) / n,
        brier=float((rows * (confidence - correct) ** 2).sum() / n),
        ece=sum(abs(hit - total) for hit, total in zip(hits, stated, strict=True)) / n,
        auroc=float((right_at * (wrong_at.cumsum() - wrong_at / 2)).sum() / pairs) if pairs else None,
        calibration=[
            CurveBin(
                low=index / BINS,
                high=(index + 1) / BINS,
                n=int(size),
                accuracy=hits[index] / size,
                mean_confidence=stated[index] / size,
            )
            for index, size in enumerate(sizes)
            if size
        ],
    )
