"""The three kinds of confidence in a scores table. Each has its own answer, and so its own correctness."""

from collections.abc import Sequence

import polars as pl

from evald.errors import InputError
from evald.remedy.options import Kind
from evald.report import optional
from evald.report.kind_columns import read_kind
from evald.tables.values import folded

_QUESTION = ("model", "question_id")


def scored_as(table: pl.DataFrame, kind: Kind) -> pl.DataFrame:
    """A scores table of this kind: for token and agreement, a row per question."""
    if kind == "stated":
        return table
    unfinished = (pl.col.status == "error").any().over(_QUESTION)
    usable = pl.col.confidence.is_not_null() & pl.col.correct.is_not_null()
    status = pl.when(unfinished).then(pl.lit("error")).when(usable).then(pl.lit("ok"))
    kept = [name for name in (*_QUESTION, "sample", "status", "gold", "question_key") if name in table]
    return (
        table.select(kept)
        .hstack(_own_columns(table, kind))
        .with_columns(status=status.otherwise(pl.lit("no_confidence")))
        .filter(_is_first_sample(table))
    )


def side_by_side(table: pl.DataFrame, kinds: Sequence[Kind]) -> pl.DataFrame:
    """A row for each answer of the first kind, with `correct`, `first` (of its question) and each confidence.

    Each other kind also has `KIND_agrees`: whether its own answer is that same one. Gaps are null.
    """
    first = _is_first_sample(table)
    main, *others = kinds
    own = _own_columns(table, main)
    rows = table.select(*_QUESTION, first=first).hstack([own["correct"], own["confidence"].alias(main)])
    for kind in others:
        other = _own_columns(table, kind)
        for name, columns in ((main, own), (kind, other)):
            if columns["answer"].null_count() == table.height > columns["confidence"].null_count():
                raise InputError(
                    f"to combine kinds, the table needs each one's answer, and it lacks {_prefix(name)}answer"
                )
        # What a question's first row says of the question goes with every sample of it.
        beside = table.select(_QUESTION).hstack(other).filter(first)
        beside = table.select(_QUESTION).join(beside, _QUESTION, "left", maintain_order="left")
        agrees = (beside["answer"] == own["answer"]).alias(f"{kind}_agrees")
        rows = rows.hstack([beside["confidence"].alias(kind), agrees])
    if table.schema.get("question_key") == pl.String:
        # A question that a bank repeats is one question. Its later copies have its key and a count.
        key = table["question_key"].str.replace(r"^([0-9a-f]{16,})-\d+$", "$1")
        if not key.equals(table["question_key"]):
            original = pl.col.question_id.min().over("model", pl.lit(key.fill_null(table["question_id"])))
            rows = rows.with_columns(
                question_id=original, first=pl.col.first & (pl.col.question_id == original)
            )
    return rows if main == "stated" else rows.filter(first)


def _is_first_sample(table: pl.DataFrame) -> pl.Series:
    if "sample" not in table or table["sample"].min() == table["sample"].max():
        return pl.repeat(True, table.height, eager=True)
    return table.select(pl.col.sample == pl.col.sample.min().over(_QUESTION)).to_series()


def _prefix(kind: Kind) -> str:
    return "" if kind == "stated" else f"{kind}_"


def _own_columns(table: pl.DataFrame, kind: Kind) -> pl.DataFrame:
    """`answer`, `correct` and `confidence`."""
    answers = optional.find(table, f"{_prefix(kind)}answer")
    answers = pl.repeat(None, table.height, dtype=pl.String, eager=True) if answers is None else answers
    distinct = answers.cast(pl.String).drop_nulls().unique()
    letters = folded(distinct).str.strip_chars(" ()[].:").replace("", None)
    answer = answers.cast(pl.String).replace_strict(distinct, letters, default=None, return_dtype=pl.String)
    if kind == "stated":
        return table.select(
            "correct", answer=answer, confidence=pl.when(pl.col.status == "ok").then("confidence")
        )
    return read_kind(table, kind).select("correct", answer=answer, confidence="confidence")
