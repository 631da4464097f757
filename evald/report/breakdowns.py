"""The groups of rows that `--by COLUMN` asks for."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from evald.errors import InputError
from evald.report.optional import as_numbers, find
from evald.stats.inputs import Floats, Integers
from evald.store.score_columns import COLUMNS

MAX_GROUPS = 200
# Longer values are passages, which a report must not carry.
MAX_VALUE_CHARS = 200
_MAX_NUMBERS = 12


@dataclass(frozen=True)
class Breakdown:
    column: str
    values: list[str | None]
    codes: Integers
    """For each row of the table, its position in `values`."""

    @classmethod
    def of(cls, table: pl.DataFrame, name: str) -> "Breakdown":
        column = _column(table, name)
        values = as_numbers(column)
        if values is not None and len(np.unique(values[~np.isnan(values)])) > _MAX_NUMBERS:
            return cls(column.name, *_quarters(values))
        if column.dtype.is_float():
            column = column.fill_nan(None)
        if column.dtype.is_nested():
            raise InputError(f"--by {name}: the column holds lists or records, not one value per row")
        if column.dtype == pl.String:
            column = _one_spelling(column)
        distinct = column.drop_nulls().unique().sort()
        labels = distinct.cast(pl.String)
        if len(labels) > MAX_GROUPS or (labels.str.len_chars() > MAX_VALUE_CHARS).any():
            raise InputError(
                f"--by {name}: a breakdown takes up to {MAX_GROUPS} values of up to {MAX_VALUE_CHARS} "
                f"characters. The column has {len(labels):,} values of up to {labels.str.len_chars().max()!s}"
            )
        if distinct.is_empty():
            raise InputError(f"--by {name}: the column is empty")
        coded = column.replace_strict(distinct, pl.int_range(len(labels), eager=True), default=len(labels))
        return cls(column.name, [*labels, None], coded.to_numpy())


def _column(table: pl.DataFrame, name: str) -> pl.Series:
    if (found := find(table, name)) is not None:
        return found
    others = [column for column in table.columns if column not in COLUMNS]
    known = (
        f"Its further columns: {', '.join(others[:40])}" if others else "It has no columns on the questions"
    )
    raise InputError(f"--by {name}: the input has no such column. {known}")


def _one_spelling(column: pl.Series) -> pl.Series:
    """Values that differ only in padding or letter case become the first of them."""
    text = pl.first().str.strip_chars().replace("", None)
    distinct = column.drop_nulls().unique(maintain_order=True)
    spellings = distinct.to_frame().select(text.first().over(text.str.to_lowercase())).to_series()
    return column.replace_strict(distinct, spellings, default=None, return_dtype=pl.String)


def quantile_edges(values: Floats, parts: int) -> Floats:
    """The least value, then the top of each of up to so many parts. Equal values stay in one part."""
    tops = np.quantile(values, np.arange(1, parts + 1) / parts, method="inverted_cdf")
    return np.concatenate([[values.min()], np.unique(tops)])


def _quarters(values: Floats) -> tuple[list[str | None], Integers]:
    edges = quantile_edges(values[~np.isnan(values)], 4)
    coded = edges[1:].searchsorted(values)  # NaN sorts last.
    labels = [f"{values[coded == part].min():.10g} to {top:.10g}" for part, top in enumerate(edges[1:])]
    return [*labels, None], coded
