"""The scores table of any input: run folders and score tables."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import polars as pl
from msgspec.structs import replace

from evald.errors import InputError
from evald.store.score_files import read_score_file
from evald.store.score_origin import SCALES, Source
from evald.tables.records import as_text


def load_scores(path: str | os.PathLike[str], scale: str | None = None) -> pl.DataFrame:
    """`scale` is that of a table's confidences. Without it, it is read from the table or asked for."""
    return load_sources([Path(path)], scale)[0]


def load_sources(paths: Sequence[Path], scale: str | None = None) -> tuple[pl.DataFrame, list[Source]]:
    """All inputs as one table, and how each was read. A model in several is named after each."""
    if scale is not None and scale not in SCALES:
        raise InputError(f"the scale {scale!r} is none of {', '.join(SCALES)}")
    for path, count in Counter(map(os.path.realpath, paths)).items():
        if count > 1:
            raise InputError(f"{path} is given twice")
    inputs = [found for path in paths for found in _read(path, scale)]
    if len(inputs) == 1:
        return inputs[0][0], [inputs[0][1]]
    names = [table["model"].unique(maintain_order=True).to_list() for table, _ in inputs]
    uses = Counter(name for models in names for name in models)
    tables, sources = [], []
    for (table, source), models in zip(inputs, names, strict=True):
        renamed = {model: _free_name(model, source, uses) for model in models if uses[model] > 1}
        tables.append(table.with_columns(pl.col("model").replace(renamed)))
        sources.append(replace(source, renamed=renamed))
    return _stacked(tables), sources


def _read(path: Path, scale: str | None) -> list[tuple[pl.DataFrame, Source]]:
    if not path.is_dir():
        return read_score_file(path, scale)
    from evald.store.table import run_table

    table = run_table(path)
    return [(table, Source(path=str(path), form="run", rows=table.height))]


def _free_name(model: str, source: Source, taken: Counter[str]) -> str:
    while model in taken:
        model = f"{model} ({source.name})"
    return model


def _stacked(tables: list[pl.DataFrame]) -> pl.DataFrame:
    """A column whose type differs between inputs becomes text."""
    types = {(name, dtype) for table in tables for name, dtype in table.schema.items()}
    uses = Counter(name for name, dtype in types)
    mixed = {name for name, dtype in types if uses[name] > 1 and not dtype.is_numeric()}
    alike = [table.with_columns(as_text(table[name]) for name in mixed if name in table) for table in tables]
    return pl.concat(alike, how="diagonal_relaxed")
