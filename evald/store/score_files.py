"""A score table from a file, checked and put in the form of the scores table."""

from pathlib import Path

import polars as pl

from evald.errors import InputError
from evald.store.score_columns import COLUMNS, Cells, find_cells, is_export, is_header
from evald.store.score_origin import Source
from evald.store.score_others import other_columns
from evald.store.score_scale import read_confidences
from evald.store.status import STATUSES
from evald.tables.reading import read_tables
from evald.tables.table import Table
from evald.tables.values import MISSING, folded, read_numbers, read_truths

# A spreadsheet saves TRUE and FALSE in its own language.
_VERDICTS = {
    **dict.fromkeys(("correct", "right", "✓", "✔", "wahr", "vrai", "verdadero", "verdadeiro", "vero"), True),
    **dict.fromkeys(("incorrect", "wrong", "✗", "✘", "falsch", "faux", "falso"), False),
}
_LETTERED = r"^[(\[]?([a-z])[.):\]]\s+"
_NO_VERDICT = (*MISSING, "cell_empty", "no_answer", "no answer")


def read_score_file(path: Path, scale: str | None) -> list[tuple[pl.DataFrame, Source]]:
    """One result for each sheet that holds scores."""
    tables = read_tables(path, is_header, guarded=True)
    return [_scores(table, scale, table.sheet if len(tables) > 1 else None) for table in tables]


def _scores(table: Table, scale: str | None, sheet_name: str | None) -> tuple[pl.DataFrame, Source]:
    cells = find_cells(table)
    models = _names(cells, "model")
    if models is None:
        models = pl.repeat(sheet_name or table.path.stem, cells.texts.height, eager=True)
    samples = _samples(cells)
    questions = _questions(cells, models, samples)
    answers, golds = _text(cells, "answer"), _text(cells, "gold")
    correct = _correct(cells, answers, golds)
    confidences = read_confidences(cells, models, scale)
    _refuse_class_probabilities(cells, answers, confidences.values)
    status = _statuses(cells, correct, confidences.values)
    columns = (models, questions, samples, answers, golds, correct, confidences.values, status)
    scores = pl.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
    _refuse_repeats(cells, scores)
    if "status" not in cells.texts:
        unscored = (pl.col("correct").is_null().all() & pl.col("confidence").is_not_null()).over("model")
        cells.refuse(
            scores.select(unscored).to_series() & answers.is_null(),
            "there is a confidence, but this model's correctness is empty in every row. Fill it in",
        )
    source = Source(
        path=str(table.path),
        sheet=table.sheet,
        form=cells.form,
        rows=scores.height,
        scale=confidences.scale,
        scale_from=confidences.scale_from,
    )
    if cells.others.width:
        others = pl.DataFrame(other_columns(cells))
        others = others.rename({name: f"{name} (other)" for name in COLUMNS if name in others})
        scores = scores.hstack(pl.concat([others] * (scores.height // others.height)))
    return scores, source


def _text(cells: Cells, role: str) -> pl.Series:
    """Unpadded, and null where the cell is blank or the column absent."""
    if role not in cells.texts:
        return pl.repeat(None, cells.texts.height, dtype=pl.String, eager=True)
    return cells.texts[role].str.strip_chars().replace("", None)


def _names(cells: Cells, role: str) -> pl.Series | None:
    if role not in cells.texts:
        return None
    names = _text(cells, role)
    cells.refuse(names.is_null(), f"the {role} is empty")
    if role == "model" and (names.str.len_bytes() != names.str.len_chars()).any():
        # An accent or a space can be stored in two ways that look the same.
        return names.str.normalize("NFC").str.replace_all("[\u00a0\u202f]", " ")
    return names


def _questions(cells: Cells, models: pl.Series, samples: pl.Series) -> pl.Series:
    if (names := _names(cells, "question_id")) is not None:
        # pandas writes the id 7 as 7.0 in a column that once had a gap.
        whole = names.str.ends_with(".0").any() and names.str.contains(r"^\d+(?:\.0)?$").all()
        return names.str.strip_suffix(".0") if whole and not is_export(cells.table) else names
    keys = pl.DataFrame({"model": models, "sample": samples})
    sizes = keys.group_by("model", "sample").len()["len"]
    if sizes.n_unique() > 1:
        raise InputError(
            f"{cells.table.name}: it has no column question_id, and its models or samples have from "
            f"{sizes.min()!s} to {sizes.max()!s} rows, so they cannot be paired. Add that column"
        )
    return keys.select(pl.int_range(1, pl.len() + 1).over("model", "sample").cast(pl.String)).to_series()


def _refuse_class_probabilities(cells: Cells, answers: pl.Series, confidences: pl.Series) -> None:
    """A classifier's table gives the probability of class 1, which is low where it is sure of a 0."""
    if not answers.head(20).is_in(["0", "1"]).all(ignore_nulls=False):
        return
    said_0, said_1 = confidences.filter(answers == "0"), confidences.filter(answers == "1")
    if answers.drop_nulls().n_unique() == 2 and (said_0 <= 0.5).all() and (said_1 >= 0.5).all():
        cells.refuse(
            (answers == "0") & (confidences < 0.5),
            "the confidence {confidence} seems to be the probability of class 1, as it is low for every "
            "answer 0. Give the probability that the answer is right",
        )


def _among(texts: pl.Series, words: tuple[str, ...]) -> pl.Series:
    """Whether each cell is null or, however it is typed, one of `words`."""
    distinct = texts.drop_nulls().unique()
    return texts.is_in(distinct.filter(folded(distinct).is_in(words)).implode()).fill_null(True)


def _samples(cells: Cells) -> pl.Series:
    if "sample" not in cells.texts:
        return pl.zeros(cells.texts.height, pl.Int64, eager=True)
    numbers, out_of = read_numbers(cells.texts["sample"])
    whole = numbers.is_between(0, 2**31) & (numbers % 1 == 0) & out_of.is_null()
    cells.refuse(~whole.fill_null(False), "the sample {sample} is not a whole number from 0 up")
    return numbers.cast(pl.Int64)


def _correct(cells: Cells, answers: pl.Series, golds: pl.Series) -> pl.Series:
    verdicts = _text(cells, "correct")
    given = read_truths(verdicts, _VERDICTS)
    cells.refuse(
        given.is_null() & ~_among(verdicts, _NO_VERDICT),
        "the correctness {correct} is none of 1, 0, true, false, yes and no",
    )
    answer, answer_kind = _choices(answers)
    gold, gold_kind = _choices(golds)
    # "None" can be an option's text, but beside a letter it means that there was no answer.
    answered = answers.is_not_null() & ~(_among(answers, _NO_VERDICT) & gold_kind.ne_missing("text"))
    comparable = answer_kind.eq_missing(gold_kind)
    cells.refuse(
        comparable & (answer_kind == "letter") & (given != (answer == gold)),
        "the correctness {correct} contradicts the answer {answer} and the gold {gold}",
    )
    # An empty correctness beside filled ones says that the row was not scored.
    derive = answered if given.null_count() == len(given) or cells.form == "wide" else answered & False
    derive &= given.is_null()
    cells.refuse(derive & golds.is_null(), "the answer {answer} has neither a gold nor a correctness")
    cells.refuse(
        derive & ~comparable,
        "the answer {answer} and the gold {gold} are not written alike. "
        "Give both as letters, or add a column named correct",
    )
    derive |= answered & given.is_null() & comparable
    same = answer == gold
    if (answer_kind == "text").any():  # "B. Heparin" is "Heparin".
        same |= (answer.str.replace(_LETTERED, "") == gold) | (answer == gold.str.replace(_LETTERED, ""))
    return given.fill_null(same.set(~derive, None))


def _choices(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each choice without its dress, "(b)" as "b" and "2.0" as "2", and whether it is a letter or number."""
    distinct = texts.drop_nulls().unique()
    bare = folded(distinct).str.replace(r"^[(\[]?([a-z])[)\]]?[.:]?$", "$1").str.replace(r"\.0*$", "")
    bare = bare.str.replace(_LETTERED, "$1. ")
    choice = pl.first()
    kinds = bare.to_frame().select(
        pl.when(choice.str.contains("^[a-z]$"))
        .then(pl.lit("letter"))
        .when(choice.str.contains(r"^\d+$"))
        .then(pl.lit("number"))
        .otherwise(pl.lit("text"))
    )
    return (
        texts.replace_strict(distinct, bare, default=None, return_dtype=pl.String),
        texts.replace_strict(distinct, kinds.to_series(), default=None, return_dtype=pl.String),
    )


def _statuses(cells: Cells, correct: pl.Series, confidence: pl.Series) -> pl.Series:
    implied = pl.select(
        pl.when(correct.is_null())
        .then(pl.lit("no_answer"))
        .when(confidence.is_null())
        .then(pl.lit("no_confidence"))
        .otherwise(pl.lit("ok"))
    ).to_series()
    if "status" not in cells.texts:
        return implied
    texts = _text(cells, "status")
    distinct = texts.drop_nulls().unique()
    spelled = folded(distinct).str.strip_suffix(".").str.replace(r"[ -]", "_")
    given = texts.replace_strict(distinct, spelled, default=None, return_dtype=pl.String)
    cells.refuse(
        ~given.is_in(STATUSES),
        f"the status {{status}} is none of {', '.join(STATUSES)}. Correct it, or rename the column",
    )
    # The other statuses give the cause of a gap, which the cells alone cannot tell.
    cells.refuse(
        (given.is_in(["ok", "no_confidence", "no_answer"]) & (given != implied))
        | ((given == "error") & correct.is_not_null()),
        "the status {status} contradicts the correctness {correct} and the confidence {confidence}",
    )
    return given.fill_null(implied)


def _refuse_repeats(cells: Cells, scores: pl.DataFrame) -> None:
    keys = scores.select("model", "question_id", "sample")
    # Hashes clear the usual table in a fraction of the memory that the keys would take.
    if keys.hash_rows().n_unique() == keys.height:
        return
    repeats = keys.select(~pl.struct(pl.all()).is_first_distinct()).to_series().arg_true()
    if len(repeats):
        model, question, sample = keys.row(repeats[0])
        same = (keys["model"] == model) & (keys["question_id"] == question) & (keys["sample"] == sample)
        raise cells.error(
            repeats[0],
            f"model {model!r}, question {question[:80]!r}, sample {sample} is also in "
            f"{cells.place(same.arg_true()[0])}. Remove one, or tell them apart in a column named "
            + ("sample" if "model" in cells.texts else "model or sample"),
        )
