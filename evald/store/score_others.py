"""A score table's other columns, with its difficulty read as a question bank's is."""

import polars as pl

from evald.store.score_columns import Cells, is_export
from evald.study.bank.cells import RowError
from evald.study.bank.difficulty import find_scale, share
from evald.study.bank.names import difficulty_column, field_name
from evald.tables.values import retyped


def other_columns(cells: Cells) -> list[pl.Series]:
    """Typed, and with "difficulty" as the share of people who were right."""
    name = difficulty_column(cells.others.columns)
    if name is None or (is_export(cells.table) and "difficulty" in cells.others):
        return list(map(retyped, cells.others))
    texts = cells.others[name]
    distinct = texts.drop_nulls().unique(maintain_order=True)
    scale = find_scale(name, distinct)
    columns = {field_name(column.name): retyped(column) for column in cells.others if column.name != name}
    if scale == "rating":
        columns[field_name(name)] = retyped(texts)
    else:
        shares = []
        for text in distinct:
            try:
                shares.append(share(text, scale))
            except RowError as error:
                raise cells.table.error((texts == text).arg_true()[0], str(error)) from None
        values = pl.Series(shares, dtype=pl.Float64)
        columns["difficulty"] = texts.replace_strict(distinct, values, default=None, return_dtype=pl.Float64)
    return [column.alias(heading) for heading, column in columns.items()]
