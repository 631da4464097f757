"""The scores table of a run folder: one row per model, question and sample."""

from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path

import polars as pl

from evald.store import layout
from evald.store.journal import JournalReader
from evald.store.ledger import Ledger
from evald.store.manifest import read_manifest
from evald.store.questions import stored_questions
from evald.study.question import FieldValue

_LEADING = ("model", "question_id", "sample", "answer", "gold", "correct", "confidence", "status")
_OUTCOME_COLUMNS = {"answer": pl.String, "confidence": pl.Float64, "status": pl.String, "cause": pl.String}
_REPLY_COLUMNS = {
    "stop": pl.String,
    "input_tokens": pl.Int64,
    "output_tokens": pl.Int64,
    "reasoning_tokens": pl.Int64,
    "seconds": pl.Float64,
}


def run_table(folder: Path) -> pl.DataFrame:
    """Takes no lock, so it also shows a run in progress."""
    manifest = read_manifest(folder)
    questions, fields = _question_columns(folder / layout.QUESTIONS)
    positions = {key: position for position, key in enumerate(questions["question_key"])}
    golds = questions["gold"].to_list()
    ledgers = {
        label: Ledger(positions, golds, entry.samples, detailed=True)
        for label, entry in manifest.models.items()
    }
    for _, record in JournalReader(folder / layout.JOURNAL):
        if ledger := ledgers.get(record.model):
            ledger.add(record)
    rows = pl.concat(_model_rows(label, ledger) for label, ledger in ledgers.items())
    asked = rows["position"]
    table = rows.drop("position").hstack(questions[asked]).with_columns(correct=pl.col.answer == pl.col.gold)
    table = table.select(*_LEADING, pl.exclude(_LEADING))
    taken = {name.casefold() for name in table.columns}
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
            rows.append((stored.question.id, stored.question.gold, stored.key))
            own_fields.append(stored.question.fields)
    schema = dict.fromkeys(("question_id", "gold", "question_key"), pl.String)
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


def _model_rows(label: str, ledger: Ledger) -> pl.DataFrame:
    outcomes = ledger.outcomes
    replies = [outcome.reply for outcome in outcomes]
    item = pl.int_range(pl.len(), dtype=pl.Int64)
    return pl.DataFrame(
        [
            pl.Series(name, list(map(attrgetter(name), outcomes)), kind)
            for name, kind in _OUTCOME_COLUMNS.items()
        ]
        + [
            pl.Series(name, [reply and getattr(reply, name) for reply in replies], kind)
            for name, kind in _REPLY_COLUMNS.items()
        ]
    ).with_columns(model=pl.lit(label), position=item // ledger.samples, sample=item % ledger.samples)
