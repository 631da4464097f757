"""The figures that the terminal shows: the five metrics, and an account of every row."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from evald.errors import InputError
from evald.report.breakdowns import Breakdown
from evald.report.identities import identities
from evald.report.kinds import KindColumns
from evald.report.model import Headline, Identity
from evald.report.optional import numbers, truths, where
from evald.report.options import MAX_MISSING, checked_share
from evald.report.parts import Group, Missing, Prompted, Range, StatusCounts, Usage
from evald.report.rows import ModelRows, Rows, figures, positions_by_code, split_models
from evald.stats.inputs import Integers
from evald.store.score_origin import Source
from evald.store.status import STATUSES

_COUNTS = ("input_tokens", "output_tokens", "reasoning_tokens", "redraws", "follow_ups")
_READERS = ("rules", "llm", "person")


def headlines(
    table: pl.DataFrame,
    sources: Sequence[Source] = (),
    *,
    by: Sequence[str] = (),
    max_missing: float = MAX_MISSING,
    models_file: Path | None = None,
    models: list[ModelRows] | None = None,
) -> tuple[list[Headline], list[str]]:
    """Each model's headline, and notes on the input. `models` is the table, if it is split already."""
    columns = _Columns(table, by, checked_share("max_missing", max_missing))
    models = models or split_models(table)
    known, notes = identities([model.name for model in models], sources, models_file)
    return [columns.headline(model, known[model.name]) for model in models], notes


class _Columns:
    """Reads a table's optional columns once, for all of its models."""

    def __init__(self, table: pl.DataFrame, by: Sequence[str], max_missing: float) -> None:
        self._max_missing = max_missing
        self._breakdowns = [Breakdown.of(table, column) for column in by]
        self._counts = {name: numbers(table, name) for name in _COUNTS}
        self._cost = numbers(table, "cost")
        self._stopped = where(table, "stop", None)
        self._overflow = where(table, "stop", "overflow")
        self._read_by = _readers(table)
        self._prompted_confidence = numbers(table, "prompted_confidence")
        self._prompted_correct = truths(table, "prompted_correct")
        self._kinds = KindColumns(table, max_missing)

    def headline(self, model: ModelRows, identity: Identity) -> Headline:
        scores = model.ok.scores()
        rows, scored = model.all, figures(scores)
        statuses = StatusCounts(*np.bincount(rows.status, minlength=len(STATUSES)).tolist())
        answered = rows[rows.answered]
        right = int(np.count_nonzero(rows.correct))
        usage = self._usage(rows)
        missing = _missing(rows, statuses, usage.overflows or 0, scores.brier.value)
        readers = zip(_READERS, np.bincount(self._read_by[rows.at])[1:].tolist(), strict=False)
        return Headline(
            **scored,
            model=model.name,
            identity=identity,
            questions=model.questions,
            excluded=(missing.share or 0) > self._max_missing,
            rows=len(rows),
            answered=len(answered),
            accuracy_answered=answered.share(answered.correct) if missing.answered else scored["accuracy"],
            accuracy_range=Range(right / len(rows), (right + len(rows) - len(answered)) / len(rows)),
            statuses=statuses,
            missing=missing,
            usage=usage,
            read_by={reader: count for reader, count in readers if count},
            prompted=self._prompted(rows),
            breakdowns={breakdown.column: _groups(rows, breakdown) for breakdown in self._breakdowns},
            kinds=self._kinds.of(model),
        )

    def _usage(self, rows: Rows) -> Usage:
        totals: dict[str, int | None] = dict.fromkeys(_COUNTS)
        for name, column in self._counts.items():
            if column is not None and not np.isnan(values := column[rows.at]).all():
                totals[name] = int(np.nansum(values))
        cost = overflows = None
        # Beside no token counts, a column named cost is the question's own.
        if self._cost is not None and (tokens := self._counts["output_tokens"]) is not None:
            priced = np.isfinite(self._cost[rows.at])
            if priced.any() and priced[tokens[rows.at] > 0].all():
                cost = float(self._cost[rows.at][priced].sum())
        if self._overflow is not None and self._stopped is not None and self._stopped[rows.at].any():
            overflows = int((self._overflow[rows.at] & (rows.status == STATUSES.index("truncated"))).sum())
        return Usage(**totals, cost=cost, overflows=overflows)

    def _prompted(self, rows: Rows) -> Prompted | None:
        if self._prompted_confidence is None or self._prompted_correct is None:
            return None
        confidence, correct = self._prompted_confidence[rows.at], self._prompted_correct[rows.at]
        completed = ~(rows.is_ok | np.isnan(confidence) | np.isnan(correct))
        if ((confidence[completed] < 0) | (confidence[completed] > 1)).any():
            raise InputError("the column prompted_confidence must be on 0 to 1")
        if not completed.any():
            return None
        after = replace(
            rows,
            confidence=np.where(completed, confidence, rows.confidence),
            correct=np.where(completed, correct == 1, rows.correct),
        )
        return Prompted(**figures(after[rows.is_ok | completed].scores()), completed=int(completed.sum()))


def _readers(table: pl.DataFrame) -> Integers:
    """From 1, the last of the readers that a row's answer or confidence needed. 0 where none is named."""
    readers = np.zeros(table.height, np.int64)
    for number, reader in enumerate(_READERS, 1):
        for name in ("answer_by", "confidence_by"):
            if (read := where(table, name, reader)) is not None:
                readers[read] = number
    return readers


def _missing(rows: Rows, statuses: StatusCounts, overflows: int, brier: float | None) -> Missing:
    finished = len(rows) - statuses.error
    total = finished - statuses.ok
    errors = (brier or 0) * statuses.ok
    answered = rows[rows.answered & ~rows.is_ok]
    return Missing(
        total=total,
        share=total / finished if finished else None,
        no_confidence=statuses.no_confidence,
        no_answer=statuses.no_answer,
        truncated=statuses.truncated - overflows,
        overflow=overflows,
        refused=statuses.refused,
        brier_range=Range(errors / finished, min((errors + total) / finished, 1.0)) if finished else None,
        answered=len(answered),
        accuracy=answered.share(answered.correct),
    )


def _groups(rows: Rows, breakdown: Breakdown) -> list[Group]:
    parts = zip(breakdown.values, positions_by_code(breakdown.codes[rows.at]), strict=False)
    chosen = ((value, rows[positions]) for value, positions in parts if len(positions))
    return [
        Group(**figures(part[part.is_ok].scores()), value=value, rows=len(part)) for value, part in chosen
    ]
