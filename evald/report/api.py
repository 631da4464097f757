"""The Python API's `summarize` and `compare`."""

import os
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from evald.errors import InputError
from evald.report import summary
from evald.report.comparison import Comparison, compare_models
from evald.report.model import Report
from evald.report.options import CONFIDENT_FROM, MAX_MISSING
from evald.store.score_origin import Source
from evald.store.sources import load_sources
from evald.store.status import STATUSES

File = str | os.PathLike[str]
_NEEDED = {"model": pl.String, "question_id": pl.String, "correct": pl.Boolean, "status": pl.String}


def summarize(
    *inputs: File | pl.DataFrame,
    by: str | Sequence[str] = (),
    max_missing: float = MAX_MISSING,
    confident_from: float = CONFIDENT_FROM,
    models: File | None = None,
    scale: str | None = None,
    out: File | None = None,
    include_text: bool = False,
) -> Report:
    """What `evald report --json` prints, for runs and score files, or for one table from `evald.load`.

    With `out`, it also writes the report's folder there.
    """
    table, sources = load_inputs(inputs, scale)
    report = summary.summarize(
        table,
        sources,
        by=[by] if isinstance(by, str) else by,
        max_missing=max_missing,
        confident_from=confident_from,
        models_file=None if models is None else Path(models),
    )
    if out is not None:
        from evald.report.folder import write_report

        runs = [Path(source.path) for source in sources if source.form == "run"]
        write_report(report, table, Path(out), runs=runs, include_text=include_text)
    return report


def compare(
    *inputs: File | pl.DataFrame,
    only: Sequence[str] = (),
    metric: str = "brier",
    max_missing: float = MAX_MISSING,
    models: File | None = None,
    scale: str | None = None,
) -> Comparison:
    """What `evald compare --json` prints, for runs and score files, or for one table from `evald.load`."""
    return compare_models(
        *load_inputs(inputs, scale),
        only=[only] if isinstance(only, str) else only,
        metric=metric,
        max_missing=max_missing,
        models_file=None if models is None else Path(models),
    )


def load_inputs(inputs: Sequence[object], scale: str | None) -> tuple[pl.DataFrame, list[Source]]:
    """The scores table of runs and score files, or one table from `evald.load` once it is checked."""
    if len(inputs) == 1 and isinstance(inputs[0], pl.DataFrame):
        return _checked(inputs[0]), []
    paths = [Path(given) for given in inputs if isinstance(given, str | os.PathLike)]
    if not paths or len(paths) < len(inputs):
        raise InputError("give one or more run folders or score files, or one polars table from evald.load")
    return load_sources(paths, scale)


def _checked(table: pl.DataFrame) -> pl.DataFrame:
    for name, kind in (_NEEDED | {"confidence": pl.Float64}).items():
        if table.schema.get(name) != kind:
            raise InputError(f"the table needs a column {name} of type {kind}, as evald.load gives it")
    ok, usable = pl.col.status == "ok", pl.col.correct.is_not_null() & pl.col.confidence.is_between(0, 1)
    keys = [name for name in ("model", "question_id", "sample") if name in table]
    faults = {
        "it has no model or no question_id": pl.col.model.is_null() | pl.col.question_id.is_null(),
        f"its status is none of {', '.join(STATUSES)}": ~pl.col.status.is_in(STATUSES),
        "it is ok, but lacks a correctness or a confidence from 0 to 1": ok & ~usable,
        "it repeats an earlier row's model, question and sample": ~pl.struct(keys).is_first_distinct(),
    }
    for cause, faulty in faults.items():
        if len(rows := table.select(faulty.fill_null(True)).to_series().arg_true()):
            raise InputError(f"row {rows[0]} of the table: {cause}")
    return table
