"""`evald report`, and what it shares with `evald compare`."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evald.report.options import CONFIDENT_FROM, MAX_MISSING
from evald.text import printable

if TYPE_CHECKING:
    import polars as pl

    from evald.store.score_origin import Source

inputs_argument = click.argument(
    "inputs", metavar="RUN_OR_TABLE...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print every figure as JSON, unrounded.")
scale_option = click.option(
    "--scale",
    metavar="0-1|0-10|1-10|0-100",
    help="The scale of a score table's confidences. Needed only where the table does not tell it.",
)
models_option = click.option(
    "--models",
    "models_file",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="A table with the column model, and any of family, display_name and accessed.",
)
max_missing_option = click.option(
    "--max-missing",
    metavar="SHARE",
    type=click.FloatRange(0, 1),
    default=MAX_MISSING,
    show_default=True,
    help="Exclude a model that lacks more than this share of its confidences; 1 excludes none.",
)


@click.command("report")
@inputs_argument
@click.option(
    "--out",
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write report.html and the figure and table files here.",
)
@json_option
@click.option("--by", metavar="COLUMN", multiple=True, help="Break the figures down by a column; repeatable.")
@models_option
@max_missing_option
@click.option(
    "--confident-from",
    metavar="CONFIDENCE",
    type=click.FloatRange(0, 1),
    default=CONFIDENT_FROM,
    show_default=True,
    help="The least confidence, on 0 to 1, at which a wrong answer is a confident error.",
)
@click.option("--include-text", is_flag=True, help="With --out: include question and reply text from runs.")
@scale_option
def command(
    inputs: tuple[Path, ...],
    out: Path | None,
    as_json: bool,
    by: tuple[str, ...],
    models_file: Path | None,
    max_missing: float,
    confident_from: float,
    include_text: bool,
    scale: str | None,
) -> None:
    """Show accuracy and calibration for each model.

    Each input is a run folder or a score table (CSV, TSV, xlsx, JSON, JSONL or Parquet), with a row per
    answer or with the columns MODEL_confidence and MODEL_correctness for each model.
    """
    if include_text and out is None:
        raise click.UsageError("--include-text needs --out.")
    with collector_paused():
        table, sources = load(inputs, scale)
        # Only now, so that bad input is refused without waiting for the statistics to load.
        from evald.report.headlines import headlines
        from evald.report.summary import summarize
        from evald.report.terminal import format_headlines, print_results, show

        if out is None and not as_json:
            lines, notes = headlines(table, sources, by=by, max_missing=max_missing, models_file=models_file)
            show(lambda width: format_headlines(lines, notes, width, max_missing))
            return
        report = summarize(
            table,
            sources,
            by=by,
            max_missing=max_missing,
            confident_from=confident_from,
            models_file=models_file,
        )
    try:
        if as_json:
            print_json(report)
        else:
            print_results(report)
    finally:
        # The figures take seconds, so they come last. They are still owed if the output's reader has left.
        if out is not None:
            from evald.report.folder import write_report

            runs = [Path(source.path) for source in sources if source.form == "run"]
            page = write_report(report, table, out, runs=runs, include_text=include_text)
            click.echo(f"Wrote {printable(str(page))}", err=True)


@contextmanager
def collector_paused() -> Iterator[None]:
    """The libraries load objects that live to the end, so a search for cycles among them is wasted."""
    # Read as numpy loads. Its threads gain nothing on such small products, and spin on a busy machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def load(inputs: tuple[Path, ...], scale: str | None) -> "tuple[pl.DataFrame, list[Source]]":
    from evald.report.terminal import describe
    from evald.store.sources import load_sources

    table, sources = load_sources(inputs, scale)
    for source in sources:
        for line in describe(source):
            click.echo(line, err=True)
    return table, sources


def print_json(results: object) -> None:
    import msgspec

    click.echo(msgspec.json.format(msgspec.json.encode(results), indent=2))
