"""The scores table of a run folder: one row per model, question and sample."""

from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path

import polars as pl

from evald.store import layout
from evald.store.history import HistoryLedger, read_histories
from evald.store.manifest import read_manifest
from evald.store.questions import stored_questions
from evald.study.question import FieldValue

_OUTCOME_COLUMNS = {"answer": pl.String, "confidence": pl.Float64, "status": pl.String, "cause": pl.String}
_HISTORY_COLUMNS = {
    **dict.fromkeys(("stop", "host", "answer_by", "confidence_by"), pl.String),
    **dict.fromkeys(("follow_up_answer", "token_answer"), pl.String),
    **dict.fromkeys(("input_tokens", "output_tokens", "reasoning_tokens", "redraws", "follow_ups"), pl.Int64),
    **dict.fromkeys(("seconds", "follow_up_confidence", "token_confidence"), pl.Float64),
}
_COLUMNS = (
    *("model", "question_id", "sample", "answer", "gold", "correct", "confidence", "status"),
    *("cause", "stop", "answer_by", "confidence_by"),
    *("prompted_answer", "prompted_correct", "prompted_confidence", "redraws", "follow_ups"),
    *("input_tokens", "output_tokens", "reasoning_tokens", "cost", "seconds", "host"),
    *("question_key", "question_chars"),
)
_TOKEN_COLUMNS = ("token_answer", "token_correct", "token_confidence", "token_cause")
_AGREEMENT_COLUMNS = ("agreement_answer", "agreement_correct", "agreement_confidence")


def run_table(folder: Path) -> pl.DataFrame:
    """Takes no lock, so it also shows a run in progress."""
    manifest = read_manifest(folder)
    questions, fields = _question_columns(folder / layout.QUESTIONS)
    keys, golds = questions["question_key"].to_list(), questions["gold"].to_list()
    ledgers = read_histories(folder, manifest, keys, golds, spans=False)
    # Each ledger is let go once it is read: together they are larger than the table.
    rows = pl.concat(
        _model_rows(label, ledgers.pop(label), entry.logprobs) for label, entry in manifest.models.items()
    )
    asked = rows["position"]
    table = rows.hstack(questions[asked]).with_columns(
        (pl.col(f"{kind}answer") == pl.col.gold).alias(f"{kind}correct")
        for kind in ("", "prompted_", "token_", "agreement_")
    )
    table = table.select(
        *_COLUMNS,
        *_TOKEN_COLUMNS * any(entry.logprobs for entry in manifest.models.values()),
        *_AGREEMENT_COLUMNS * any(entry.samples > 1 for entry in manifest.models.values()),
    )
    taken = {*_COLUMNS, *_TOKEN_COLUMNS, *_AGREEMENT_COLUMNS}
    for name, values in fields.items():
        while name.casefold() in taken:
            name = f"question_{name}"
        taken.add(name.casefold())
        table = table.with_columns(_field_column(name, values).gather(asked))
    return table


def _question_columns(path: Path) -> tuple[pl.DataFrame, dict[str, list[FieldValue | None]]]:
    rows, own_fields = [], []
    for stored in stored_questions(path):
        if not stored.retired:
            question = stored.question
            length = len(question.context) + len(question.text) + sum(map(len, question.options))
            rows.append((question.id, question.gold, stored.key, length))
            own_fields.append(question.fields)
    schema = {**dict.fromkeys(("question_id", "gold", "question_key"), pl.String), "question_chars": pl.Int64}
    names = dict.fromkeys(name for fields in own_fields for name in fields)
    return (
        pl.DataFrame(rows, schema=schema, orient="row"),
        {name: [fields.get(name) for fields in own_fields] for name in names},
    )


def _field_column(name: str, values: Sequence[FieldValue | None]) -> pl.Series:
    kinds = {type(value) for value in values} - {type(None)}
    if kinds == {int, float}:
        return pl.Series(name, values, pl.Float64)
    if len(kinds) > 1:
        return pl.Series(name, [None if value is None else str(value) for value in values])
    return pl.Series(name, values)


def _model_rows(label: str, ledger: HistoryLedger, logprobs: bool) -> pl.DataFrame:
    sources = ((_OUTCOME_COLUMNS, ledger.outcomes), (_HISTORY_COLUMNS, ledger.histories))
    rows = pl.DataFrame(
        pl.Series(name, list(map(attrgetter(name), items)), kind)
        for columns, items in sources
        for name, kind in columns.items()
    )
    item = pl.int_range(pl.len(), dtype=pl.Int64)
    price, tokens = ledger.tally.price, (pl.col.input_tokens, pl.col.output_tokens)
    rows = rows.with_columns(
        model=pl.lit(label),
        position=item // ledger.samples,
        sample=item % ledger.samples,
        cost=price.of(*tokens).round(12) if price else pl.lit(None, pl.Float64),
        seconds=pl.col.seconds.round(3),
        answer_by=pl.when(pl.col.answer.is_not_null()).then("answer_by"),
        confidence_by=pl.when(pl.col.confidence.is_not_null()).then("confidence_by"),
        **_prompted(),
    )
    return _with_agreement(rows.with_columns(token_cause=_token_cause(ledger, logprobs)), ledger.samples)


def _token_cause(ledger: HistoryLedger, asked: bool) -> pl.Expr:
    """Why a question's first row has no token confidence. In the table, so that an export says it too."""
    if not asked:
        cause = pl.lit("not asked for (--logprobs)")
    elif "logprobs" in ledger.refused_settings:
        cause = pl.lit("the endpoint gives no logprobs")
    else:
        cause = (
            pl.when(pl.col.position.is_in(list(ledger.tokens_due)))
            .then(pl.lit("not asked yet"))
            .when(pl.col.token_answer.is_null())
            .then(pl.lit("the request for a letter alone got none"))
            .otherwise(pl.lit("the logprobs do not hold the letter"))
        )
    return pl.when(pl.col.sample == 0, pl.col.token_confidence.is_null()).then(cause)


def _prompted() -> dict[str, pl.Expr]:
    """The answer and confidence as they stand after a follow-up that completed them."""
    answer = pl.coalesce("follow_up_answer", "answer")
    # A confidence stated for one answer says nothing of another.
    stated = pl.when(pl.col.answer.is_null() | (pl.col.answer == answer)).then("confidence")
    confidence = pl.coalesce("follow_up_confidence", stated)
    completed = pl.when(
        pl.col.follow_ups > 0, pl.col.status != "ok", answer.is_not_null(), confidence.is_not_null()
    )
    return {"prompted_answer": completed.then(answer), "prompted_confidence": completed.then(confidence)}


def _with_agreement(rows: pl.DataFrame, samples: int) -> pl.DataFrame:
    """On a question's first row, once all its samples are in. A tie goes to the earliest sample's answer."""
    if samples == 1:
        return rows.with_columns(
            agreement_answer=pl.lit(None, pl.String), agreement_confidence=pl.lit(None, pl.Float64)
        )
    majorities = (
        rows.lazy()
        .filter(~(pl.col.status == "error").any().over("position"), pl.col.answer.is_not_null())
        .group_by("position", agreement_answer="answer")
        .agg(first=pl.col.sample.min(), agreement_confidence=(pl.len() / samples).round(12))
        .sort("agreement_confidence", "first", descending=[True, False])
        .unique("position", keep="first")
        .select(pl.exclude("first"), sample=pl.lit(0, pl.Int64))
    )
    return rows.lazy().join(majorities, ["position", "sample"], "left", maintain_order="left").collect()
