"""Paired differences in ECE and AUROC, which are no means of a value per row."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from msgspec import Struct

from evald.stats.inputs import Flags, Floats, Integers
from evald.stats.metrics import SURE
from evald.stats.paired import Differences, tested
from evald.stats.sample import BINS, cell_keys, cells_of


class _Linear(Struct, frozen=True):
    """A figure, and how far each question moves it."""

    value: float
    influence: Floats
    unseen: float
    """The variance that a question unlike any in the sample would add."""
    bias: float = 0.0
    """How far noise alone may have raised the value."""


class _Answers:
    def __init__(self, questions: Integers, confidence: Floats, correct: Flags, count: int) -> None:
        self._questions = questions
        self._keys, self._cell_of_row = np.unique(cell_keys(confidence, correct), return_inverse=True)
        self.has = np.bincount(questions, minlength=count) > 0
        self._own_count = np.count_nonzero(self.has)
        self._whole: tuple[_Linear, _Linear] | None = None

    def on(self, shared: Flags, count: int) -> tuple[_Linear, _Linear]:
        if count < self._own_count:
            kept = shared[self._questions]
            return self._linear(self._questions[kept], self._cell_of_row[kept])
        self._whole = self._whole or self._linear(self._questions, self._cell_of_row)
        return self._whole

    def _linear(self, questions: Integers, cell: Integers) -> tuple[_Linear, _Linear]:
        """ECE, then AUROC."""
        cells = cells_of(self._keys, np.bincount(cell, minlength=len(self._keys)))
        n, sizes = len(cell), np.bincount(questions)
        typical = float(sizes @ sizes) / n

        gap = cells.confidence - cells.correct
        gaps = np.bincount(cells.bin, cells.rows * gap, BINS) / n
        ece = float(np.abs(gaps).sum())
        spread = np.maximum(
            np.bincount(cells.bin, cells.rows * gap**2, BINS) - n * gaps**2,
            np.bincount(cells.bin, cells.rows * cells.confidence * (1 - cells.confidence), BINS),
        )
        errors = np.sqrt(spread * typical) / n
        bias = float(errors[np.abs(gaps) <= SURE * errors].sum()) * (2 / np.pi) ** 0.5
        ece_influence = (np.where(gaps < 0, -1.0, 1.0)[cells.bin] * gap - ece) / n

        right = int(cells.rows[cells.correct].sum())
        rarer = min(right, n - right)
        auroc = float((cells.rows * cells.placement)[cells.correct].sum()) / right if rarer else np.nan
        # The square root of k (k - 1) makes the sum of squares DeLong's variance.
        divisors = [max(k * (k - 1), 1) ** 0.5 for k in (right, n - right)]
        auroc_influence = (cells.placement - auroc) / np.where(cells.correct, *divisors)
        auroc_unseen = (typical / (2 * max(rarer, 1))) ** 2

        def by_question(influence: Floats) -> Floats:
            return np.asarray(np.bincount(questions, influence[cell], len(self.has)), np.float64)

        return (
            _Linear(ece, by_question(ece_influence), (typical / n) ** 2 / 2, bias),
            _Linear(auroc, by_question(auroc_influence), auroc_unseen),
        )


def ece_and_auroc_differences(
    questions: Sequence[Integers], confidences: Sequence[Floats], corrects: Sequence[Flags]
) -> tuple[Differences, Differences]:
    count = 1 + max(int(asked.max(initial=0)) for asked in questions)
    models = [_Answers(*columns, count) for columns in zip(questions, confidences, corrects, strict=True)]
    shared = np.zeros((len(models), len(models)))
    figure, variance, bias = np.full((3, 2, *shared.shape), np.nan)
    for a, b in combinations(range(len(models)), 2):
        both = models[a].has & models[b].has
        shared[a, b] = shared[b, a] = size = int(np.count_nonzero(both))
        if size < 2:
            continue
        for metric, (x, y) in enumerate(zip(models[a].on(both, size), models[b].on(both, size), strict=True)):
            figure[metric, a, b], figure[metric, b, a] = x.value, y.value
            bias[metric, a, b], bias[metric, b, a] = x.bias, y.bias
            spread = np.square(x.influence - y.influence).sum() + x.unseen + y.unseen
            variance[metric, a, b] = variance[metric, b, a] = spread
    ece, auroc = (tested(shared, figure[metric], variance[metric], bias[metric]) for metric in (0, 1))
    return ece, auroc
