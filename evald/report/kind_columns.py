"""A scores table's token or agreement columns, read alike for the report, the calibrator and the gate."""

import polars as pl

from evald.errors import InputError
from evald.report import optional
from evald.report.options import MADE_BY, Kind
from evald.tables.values import MISSING, folded, read_numbers


class KindColumnError(InputError):
    """`summary` quotes no cell and no question, so that a shared report may show it."""

    def __init__(self, message: str, summary: str) -> None:
        super().__init__(message)
        self.summary = summary


def read_kind(table: pl.DataFrame, kind: Kind) -> pl.DataFrame:
    """The kind's `confidence` on 0 to 1, and whether its own answer is `correct`. Gaps are null."""
    confidence = _read(table, kind, "confidence")
    return pl.DataFrame({"confidence": confidence, "correct": _read(table, kind, "correct").cast(pl.Boolean)})


def _read(table: pl.DataFrame, kind: Kind, role: str) -> pl.Series:
    name = f"{kind}_{role}"
    cells = optional.find(table, name)
    if cells is None:
        raise KindColumnError(
            f"the input has no {kind} confidence (no column {name}). A run made with {MADE_BY[kind]} has it",
            f"the table has no column {name}",
        )
    if cells.dtype == pl.String:
        cells = cells.set(folded(cells).is_in(MISSING).fill_null(False), None)
    elif cells.dtype.is_float():
        cells = cells.fill_nan(None)
    if role == "correct":
        values, expected = pl.Series(optional.truths(table, name), nan_to_null=True), "true or false"
    elif cells.dtype == pl.String:
        numbers, out_of = read_numbers(cells)
        values, expected = numbers / out_of.fill_null(1), "a number from 0 to 1"
    else:
        values, expected = cells.cast(pl.Float64, strict=False), "a number from 0 to 1"
    faulty = cells.is_not_null() & ~values.is_between(0, 1 + 1e-9).fill_null(False)
    if faulty.any():
        at = faulty.arg_true()[0]
        raise KindColumnError(
            f"model {table['model'][at]!r}, question {table['question_id'][at][:80]!r}: "
            f"the {name} {str(cells[at])[:80]!r} is not {expected}",
            f"the column {name} has a value that is not {expected}",
        )
    return values.clip(0, 1)
