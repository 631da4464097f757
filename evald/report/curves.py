"""What the figures draw, from one model's ok rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from evald.report.breakdowns import quantile_edges
from evald.report.parts import Bin, ConfidentErrors, DifficultyBin, LengthBin, Level, Metric, Threshold
from evald.report.rows import Rows, metric
from evald.stats.inputs import Floats, Integers
from evald.stats.means import Binned
from evald.stats.sample import BINS, EDGE_TOLERANCE, bin_of

_LEAST_ROWS = 3
_MAX_LEVELS = 101
_DIFFICULTY_BINS = 20
_SMOOTHING = 0.1
_LENGTH_LABELS = {2: ("short", "long"), 3: ("short", "medium", "long")}


def _bins(rows: Rows, values: Floats, bins: Integers, edges: Floats) -> Iterator[tuple[int, dict[str, Any]]]:
    binned = Binned(bins, len(edges) - 1, rows.groups)
    totals, accuracy, confidence = (
        binned.totals(values),
        binned.means(rows.correct),
        binned.means(rows.confidence),
    )
    for index in binned.rows.nonzero()[0].tolist():
        n = int(binned.rows[index])
        fields = {
            "low": float(edges[index]),
            "high": float(edges[index + 1]),
            "centre": float(totals[index] / n),
            "n": n,
            "sparse": n < _LEAST_ROWS,
            "accuracy": metric(accuracy[index]),
            "mean_confidence": metric(confidence[index]),
        }
        yield index, fields


def calibration(rows: Rows) -> list[Bin]:
    found = _bins(rows, rows.confidence, bin_of(rows.confidence), np.arange(BINS + 1) / BINS)
    return [Bin(**fields) for _, fields in found]


def by_difficulty(rows: Rows, difficulty: Floats) -> list[DifficultyBin]:
    """`difficulty` has a value, or NaN, for each row of the table."""
    rows = rows[~np.isnan(difficulty[rows.at])]
    values, edges = difficulty[rows.at], np.arange(_DIFFICULTY_BINS + 1) / _DIFFICULTY_BINS
    bins = [fields for _, fields in _bins(rows, values, bin_of(values, _DIFFICULTY_BINS), edges)]
    centres = np.array([fields["centre"] for fields in bins])
    weights = np.exp(-0.5 * ((centres[:, None] - centres) / _SMOOTHING) ** 2) * [
        fields["n"] for fields in bins
    ]
    accuracy, confidence = (
        np.minimum((weights * [fields[name].value for fields in bins]).sum(1) / weights.sum(1), 1).tolist()
        for name in ("accuracy", "mean_confidence")
    )
    return [
        DifficultyBin(**fields, smooth_accuracy=right, smooth_confidence=stated)
        for fields, right, stated in zip(bins, accuracy, confidence, strict=True)
    ]


def by_length(rows: Rows, chars: Floats, edges: Floats) -> list[LengthBin]:
    rows = rows[np.isfinite(chars[rows.at])]
    values, labels = chars[rows.at], _LENGTH_LABELS[len(edges) - 1]
    found = _bins(rows, values, edges[1:-1].searchsorted(values), edges)
    return [LengthBin(**fields, label=labels[index]) for index, fields in found]


def distribution(rows: Rows) -> list[Level]:
    levels, level_of_row = np.unique(rows.confidence, return_inverse=True)
    if len(levels) > _MAX_LEVELS:
        levels, level_of_row = np.unique(rows.confidence.round(2), return_inverse=True)
    wrong, right = np.bincount(2 * level_of_row + rows.correct, minlength=2 * len(levels)).reshape(-1, 2).T
    return list(map(Level, levels.tolist(), right.tolist(), wrong.tolist()))


def confidence_by_outcome(rows: Rows) -> tuple[Metric, Metric]:
    """Of the wrong rows, then of the right ones."""
    wrong, right = Binned(rows.correct.astype(np.int64), 2, rows.groups).means(rows.confidence)
    return metric(wrong), metric(right)


def risk_coverage(rows: Rows, finished: int) -> list[Threshold]:
    if not len(rows):
        return []
    levels = np.unique(rows.confidence)
    if len(levels) > _MAX_LEVELS:
        levels = np.unique(quantile_edges(rows.confidence, _MAX_LEVELS - 1))
    binned = Binned(len(levels) - levels.searchsorted(rows.confidence, "right"), len(levels), rows.groups)
    kept = binned.rows.cumsum().astype(np.int64).tolist()
    points = zip(
        levels[::-1].tolist(), kept, binned.rows_so_far(), binned.shares_so_far(~rows.correct), strict=True
    )
    return [
        Threshold(
            confidence=level,
            kept=n,
            coverage=metric(share),
            coverage_finished=n / finished,
            risk=metric(risk),
        )
        for level, n, share, risk in points
    ]


def confident_errors(rows: Rows, confident_from: float) -> ConfidentErrors:
    confident, wrong = rows.confidence >= confident_from - EDGE_TOLERANCE, ~rows.correct
    return ConfidentErrors(
        count=int(np.count_nonzero(confident & wrong)),
        rate=rows.share(confident & wrong),
        of_confident=rows[confident].share(wrong[confident]),
        of_errors=rows[wrong].share(confident[wrong]),
    )
