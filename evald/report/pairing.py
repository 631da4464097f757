"""Which rows of different models are answers to the same question."""

from dataclasses import dataclass

import polars as pl

from evald.errors import InputError
from evald.report.rows import codes
from evald.stats.inputs import Integers

_ID, _KEY, _GOLD, _MODEL = pl.col.question_id, pl.col.question_key, pl.col.gold, pl.col.model


class UnpairableError(InputError):
    """Ids alone would have to pair the rows, and they do not name the same questions."""


@dataclass(frozen=True)
class Pairing:
    questions: Integers
    """For each row of the table, a number that the answers to one question share."""
    notes: list[str]


def pair_questions(table: pl.DataFrame, inputs: int) -> Pairing:
    """By `question_key`, which stands for the question's text, where rows have one; else by `question_id`."""
    optional = (
        (pl.col(name) if name in table else pl.lit(None)).cast(pl.String).alias(name)
        for name in ("question_key", "gold")
    )
    rows = table.select(_MODEL, _ID, *optional)
    if rows["gold"].null_count() < rows.height:
        # "B", "b" and "(b)" are one gold.
        rows = rows.with_columns(_GOLD.str.strip_chars(" \t()[].:").str.to_lowercase())
    keyless = rows["question_key"].null_count()
    notes = []
    if keyless:
        _check_ids(rows)
        if inputs > 1:
            notes.append(
                "A score table has no question text: it is paired by question id, or else by row order."
            )
    if keyless == rows.height:
        return Pairing(codes(rows["question_id"]), notes)

    keyed = rows.select(_ID, _KEY, _GOLD).drop_nulls("question_key").unique(maintain_order=True)
    if len(reused := _varying(keyed, "question_id", "question_key")):
        notes.append(
            "Questions with the same id but another text in another run are not paired: "
            f"{len(reused):,}, such as {reused[0]!r}."
        )
    if len(rekeyed := _varying(keyed, "question_key", "gold")):
        example = keyed.filter(rekeyed[0] == _KEY)["question_id"][0]
        notes.append(
            "Questions with another gold answer in another run are not paired: "
            f"{len(rekeyed):,}, such as {example!r}."
        )
    keyed = keyed.with_columns(known=_KEY + "\n" + _GOLD.fill_null(""))
    by_id = keyed.select(_ID, by_id="known").unique("question_id")
    rows = rows.join(by_id, on="question_id", how="left", maintain_order="left") if keyless else rows
    fallbacks = [pl.col.by_id, "id " + _ID] if keyless else []
    names = rows.select(pl.coalesce(_KEY + "\n" + _GOLD.fill_null(""), *fallbacks)).to_series()
    return Pairing(codes(names), notes)


def _varying(rows: pl.DataFrame, name: str, value: str) -> pl.Series:
    """The names that occur with more than one value."""
    distinct = rows.select(name, value).drop_nulls().unique(maintain_order=True)[name]
    return distinct.filter(distinct.is_duplicated()).unique(maintain_order=True)


def _check_ids(rows: pl.DataFrame) -> None:
    """One clash discredits every id: in unrelated banks, a quarter of the golds agree by chance."""
    for value, what in (("gold", "gold answers"), ("question_key", "texts")):
        if not len(clashing := _varying(rows, "question_id", value)):
            continue
        suspects = rows.filter(_ID.is_in(clashing.implode())).filter(
            _KEY.is_null().any().over(_ID) & (_MODEL.n_unique().over(_ID) > 1)
        )
        if suspects.height:
            question = suspects["question_id"][0]
            first, second, *_ = (
                suspects.filter(question == _ID).drop_nulls(value).unique(value, maintain_order=True)["model"]
            )
            raise UnpairableError(
                f"the question id {question[:80]!r} has different {what} for {first!r} and {second!r} "
                f"({suspects['question_id'].n_unique():,} ids clash), so the ids do not say which questions "
                "are the same. Give each question one id and one gold in all inputs"
            )
