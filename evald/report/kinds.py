"""Stated, token and agreement confidence on the same questions, each scored against its own answer."""

from dataclasses import replace
from functools import reduce

import numpy as np
import polars as pl

from evald.report.kind_columns import KindColumnError, read_kind
from evald.report.kind_results import Kind, KindResult, Kinds, KindScores
from evald.report.optional import find
from evald.report.options import KINDS, MADE_BY
from evald.report.rows import ModelRows, Rows, figures
from evald.stats.inputs import Flags, Floats, Integers
from evald.store.status import STATUSES

_OTHERS = KINDS[1:]
_NOT_ASKED = {kind: f"not asked for ({option})" for kind, option in MADE_BY.items()}
_LONGEST_CAUSE = 200


class KindColumns:
    """Reads a table's token and agreement columns once, for all of its models."""

    def __init__(self, table: pl.DataFrame, max_missing: float) -> None:
        self._max_missing = max_missing
        self._values = {kind: _read(table, kind) for kind in _OTHERS}
        self._token_causes = find(table, "token_cause")

    def of(self, model: ModelRows) -> Kinds | None:
        if all(values is None for values in self._values.values()):
            return None
        rows = model.all
        question = np.arange(len(rows)) if rows.groups is None else rows.groups
        finished = ~_any_by_question(question, rows.status == STATUSES.index("error"))
        given: dict[Kind, int] = {}
        reasons: dict[Kind, str] = {}
        usable: dict[Kind, tuple[Rows, Flags]] = {}
        for kind in KINDS:
            own = self._own_rows(kind, rows)
            if isinstance(own, str):
                given[kind], reasons[kind] = 0, own
                continue
            has = ~np.isnan(own.confidence) & finished[question]
            given[kind] = int(_any_by_question(question, has).sum())
            if reason := self._too_few(kind, rows, given[kind], int(finished.sum())):
                reasons[kind] = reason
            else:
                usable[kind] = own, has
        covered = [_any_by_question(question, has) for _, has in usable.values()]
        shared = reduce(np.logical_and, covered) if covered else np.zeros_like(finished)
        scores = {}
        if shared.any():
            kept = {kind: has & shared[question] for kind, (_, has) in usable.items()}
            scores = _scores({kind: (usable[kind][0][at], question[at]) for kind, at in kept.items()})
        else:
            reasons |= dict.fromkeys(usable, "no question has all of the kinds")
        results: dict[str, KindResult] = {
            kind: KindResult(given=count, scores=scores.get(kind), unavailable=reasons.get(kind))
            for kind, count in given.items()
        }
        return Kinds(questions=int(shared.sum()), **results)

    def _own_rows(self, kind: Kind, rows: Rows) -> Rows | str:
        """With this kind's correctness, and its confidence or NaN. Or why it has none."""
        if kind == "stated":
            return replace(rows, confidence=np.where(rows.is_ok, rows.confidence, np.nan))
        values = self._values[kind]
        if not isinstance(values, tuple):
            return values or _NOT_ASKED[kind]
        confidence, correct = (column[rows.at] for column in values)
        return replace(rows, confidence=np.where(np.isnan(correct), np.nan, confidence), correct=correct == 1)

    def _too_few(self, kind: Kind, rows: Rows, given: int, finished: int) -> str | None:
        """The rule that excludes a model. A kind that is mostly missing would take the others' questions."""
        if given and (finished - given) / finished <= self._max_missing:
            return None
        if kind == "agreement" and rows.groups is None and not given:
            return _NOT_ASKED[kind]
        if not finished:
            return "no question is finished"
        cause = None
        if kind == "token" and self._token_causes is not None:
            causes = self._token_causes.gather(rows.at).drop_nulls().cast(pl.String)
            cause = causes.mode().sort()[0][:_LONGEST_CAUSE] if len(causes) else None
        if cause and not given:
            return str(cause)
        return f"given for {given:,} of {finished:,} questions" + (f"; mostly, {cause}" if cause else "")


def _read(table: pl.DataFrame, kind: Kind) -> tuple[Floats, Floats] | str | None:
    """Confidence and correctness with NaN for a gap, or what is wrong with their columns, if it has any."""
    if (cells := find(table, f"{kind}_confidence")) is None:
        return None
    if cells.null_count() == len(cells):
        return (np.full(len(cells), np.nan),) * 2
    try:
        own = read_kind(table, kind).cast(pl.Float64)
    except KindColumnError as error:
        return error.summary
    return own["confidence"].to_numpy(), own["correct"].to_numpy()


def _any_by_question(question: Integers, flags: Flags) -> Flags:
    return np.bincount(question, flags) > 0


def _scores(kinds: dict[Kind, tuple[Rows, Integers]]) -> dict[Kind, KindScores]:
    # Here, so that the results of a run with stated confidence alone do not wait for them.
    from evald.report.curves import calibration
    from evald.report.ranking import difference
    from evald.stats.paired import mean_differences
    from evald.stats.paired_scores import ece_and_auroc_differences

    asked = [questions for _, questions in kinds.values()]
    # A kind with one row a question is resampled by row, as a run with one sample is.
    own = [rows if np.bincount(at).max() > 1 else replace(rows, groups=None) for rows, at in kinds.values()]
    brier = auroc = None
    if "stated" in kinds and len(kinds) > 1:
        brier = mean_differences(asked, [(rows.confidence - rows.correct) ** 2 for rows in own])
        _, auroc = ece_and_auroc_differences(
            asked, [rows.confidence for rows in own], [rows.correct for rows in own]
        )
    return {
        kind: KindScores(
            **figures(rows.scores()),
            calibration=calibration(rows),
            brier_minus_stated=difference(brier, place, 0) if brier and place else None,
            auroc_minus_stated=difference(auroc, place, 0) if auroc and place else None,
        )
        for place, (kind, rows) in enumerate(zip(kinds, own, strict=True))
    }
