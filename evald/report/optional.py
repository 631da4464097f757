"""A scores table's optional columns. Those of a file may be text, headed and spelled as people type."""

import polars as pl

from evald.stats.inputs import Flags, Floats
from evald.tables.text import name_key
from evald.tables.values import MISSING, folded, read_numbers, read_truths


def find(table: pl.DataFrame, name: str) -> pl.Series | None:
    alike = (heading for heading in table.columns if name_key(heading) == name_key(name) != "")
    heading = name if name in table else next(alike, None)
    return None if heading is None else table[heading]


def as_numbers(column: pl.Series) -> Floats | None:
    """With NaN for a missing value, and "45%" as 0.45. None unless there are numbers, and nothing else."""
    if column.dtype == pl.String:
        values, out_of = read_numbers(column)
        if not folded(column.filter(values.is_null()).drop_nulls().unique()).is_in(MISSING).all():
            return None
        column = values / out_of.fill_null(1)
    if not column.dtype.is_numeric():
        return None
    column = column.cast(pl.Float64)
    finite = column.is_finite().fill_null(False)
    return column.set(~finite, None).to_numpy() if finite.any() else None


def numbers(table: pl.DataFrame, name: str) -> Floats | None:
    column = find(table, name)
    return None if column is None else as_numbers(column)


def truths(table: pl.DataFrame, name: str) -> Floats | None:
    """As 1, 0 and NaN."""
    column = find(table, name)
    return None if column is None else read_truths(column.cast(pl.String), {}).cast(pl.Float64).to_numpy()


def where(table: pl.DataFrame, name: str, value: str | None) -> Flags | None:
    """Where a column of text holds this value or, for None, any value."""
    column = find(table, name)
    if column is None or column.dtype != pl.String:
        return None
    return (column.is_not_null() if value is None else column.eq_missing(value)).to_numpy()
