"""A table's confidences on 0 to 1, and the scale that they were written on."""

import re
from typing import Literal, NamedTuple

import polars as pl

from evald.errors import InputError
from evald.store.score_columns import Cells, is_export
from evald.store.score_origin import SCALES
from evald.tables.values import MISSING, folded, read_numbers

_NO_CONFIDENCE = (*MISSING, "cell_empty", "no_confidence", "no confidence", "not mentioned", "not_mentioned")
_ENDS = re.compile(r"(?:(?<!\d)(\d+)%?\s*(?:[-_–]|to)|out of|^/)\s*(\d+)", re.IGNORECASE)
_FLOAT_ERROR = 1e-15  # relative: a few units in the last place
_ASK = "Correct the cell, or state the scale with --scale 0-1, 0-10, 1-10 or 0-100"


class Confidences(NamedTuple):
    values: pl.Series
    scale: str
    scale_from: Literal["option", "heading", "values"]


def read_confidences(cells: Cells, models: pl.Series, scale: str | None) -> Confidences:
    texts = cells.texts["confidence"]
    numbers, out_of = read_numbers(texts)
    numbers = _without_float_error(numbers)
    unread = texts.filter(numbers.is_null()).drop_nulls().unique()
    unreadable = unread.filter(~folded(unread).is_in(_NO_CONFIDENCE))
    cells.refuse(
        texts.is_in(unreadable.implode()),
        "the confidence {confidence} is not a number. Correct it, or empty the cell if none was given",
    )
    cells.refuse(
        (numbers < 0) | (numbers > out_of.fill_null(100)) | (out_of == 0),
        "the confidence {confidence} is out of range",
    )
    bare = numbers.set(out_of.is_not_null(), None)
    scale_from: Literal["option", "heading", "values"] = "option"
    if scale is None:
        scale, scale_from = _from_headings(cells), "heading"
    if scale is None:
        scale, scale_from = _from_values(cells, bare, out_of, models), "values"
    low, high = SCALES[scale]
    cells.refuse((bare < low) | (bare > high), f"the confidence {{confidence}} is outside the scale {scale}")
    # Dividing by a column is exact. By a constant, polars multiplies by its inverse: 3 / 10 > 0.3.
    return Confidences(numbers / out_of.fill_null(high), scale, scale_from)


def _without_float_error(numbers: pl.Series) -> pl.Series:
    """0.7 + 0.1 is saved as 0.7999999999999999, which must tie with 0.8."""
    rounded = numbers.round(3)
    return rounded.zip_with((numbers - rounded).abs() <= _FLOAT_ERROR * rounded, numbers)


def _scale_in(unit: str) -> str | None:
    """Of "%", "0_10", "Likert 1 to 7", "out of 10" or "/10"."""
    if ends := _ENDS.search(unit):
        return f"{ends[1] or 0}-{ends[2]}"
    return "0-100" if unit.strip().lower() in ("%", "in %", "pct", "percent", "percentage") else None


def _from_headings(cells: Cells) -> str | None:
    stated = set(filter(None, map(_scale_in, cells.units)))
    if len(stated) > 1 or not stated <= SCALES.keys():
        raise InputError(
            f"{cells.table.name}: the headings give the confidence scale as {' and '.join(sorted(stated))}. "
            f"Put all confidences on one of {', '.join(SCALES)}, and state it with --scale"
        )
    return stated.pop() if stated else None


def _from_values(cells: Cells, bare: pl.Series, out_of: pl.Series, models: pl.Series) -> str:
    """The smallest scale that holds every value, unless some values look as if they were on another."""
    stated = set(out_of.drop_nulls().unique())
    positive = bare.filter(bare > 0)
    if positive.is_empty():
        return {10: "0-10", 100: "0-100"}.get(max(stated, default=1), "0-1")
    if is_export(cells.table) and (positive <= 1).sum() * 2 >= len(positive):
        return "0-1"
    highest = positive.top_k(1)[0]
    top = next(top for top in (1, 10, 100) if highest <= top)
    # Many answers that spread up to 7, and never above, may be on a seven-point scale.
    is_likert = highest == 7 and len(positive) >= 30 and positive.n_unique() > 3
    if (positive == 1).all() or 1 < highest <= 5 or is_likert:
        raise cells.error(
            (bare == highest).arg_true()[0],
            f"the highest confidence is {highest:g}, which does not tell the scale. {_ASK}",
        )
    if stated - {top}:
        cells.refuse(bare > 0, f"the confidence {{confidence}} has no % or /10, as others have. {_ASK}")
    if top > 1:
        _refuse_mixed(cells, bare, models, top)
    return f"0-{top}"


def _refuse_mixed(cells: Cells, bare: pl.Series, models: pl.Series, top: int) -> None:
    """One mistyped 85 must not put a 0-10 table on 0-100, nor one model's scale be forced on another."""
    value = pl.col("value")
    # On 0-10, a whole 1 is an ordinary low confidence; only a fraction hints at 0-1.
    small = (value > 0) & ((value <= 10) if top == 100 else (value < 1))
    frame = pl.DataFrame({"model": models, "value": bare})
    doubtful = frame.select(small & (small.sum() * 2 >= (value > 0).sum()).over("model")).to_series()
    # Among whole and half points, a 0.85 is a probability.
    halves = (bare * 2) % 1 == 0
    if halves.filter(bare > 1).all():
        doubtful |= (bare < 1) & ~halves
    if doubtful.any():
        low, high = doubtful.arg_true()[0], (bare > top // 10).arg_true()[0]
        raise cells.error(
            high,
            f"the confidence {bare[high]:g} and the {bare[low]:g} of {models[low]!r} in {cells.place(low)} "
            f"seem to be on different scales. {_ASK}",
        )
