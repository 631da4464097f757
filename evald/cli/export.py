"""`evald export`."""

import os
import sys
from pathlib import Path

import click

from evald.cli.report import scale_option
from evald.errors import InputError, StorageError


@click.command("export")
@click.argument("run", type=click.Path(path_type=Path))
@click.option(
    "--out",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Write a .csv, .tsv, .xlsx, .json, .jsonl or .parquet file instead of printing CSV.",
)
@scale_option
def command(run: Path, out: Path | None, scale: str | None) -> None:
    """Print a run's scores table as CSV.

    It has a row for each model, question and sample. RUN may also be a score table, which is converted.
    """
    from evald.report.terminal import describe
    from evald.store.sources import load_sources
    from evald.tables.writing import write_csv, write_table

    if out is not None:
        _refuse_own_files(run, out)
    table, sources = load_sources([run], scale)
    for source in sources:
        for line in describe(source):
            click.echo(line, err=True)
    if out is not None:
        write_table(table, out)
        click.echo(f"Wrote {table.height:,} rows to {out}.", err=True)
        return
    try:
        write_csv(table, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise StorageError(f"the table could not be printed whole: {error.strerror}") from None


def _refuse_own_files(run: Path, out: Path) -> None:
    from evald.store import layout

    target = Path(os.path.realpath(out))
    own = (layout.MANIFEST, layout.QUESTIONS, layout.JOURNAL)
    # Any run's, not only this one's: the journal cannot be had again without paying for it.
    if target.name.casefold() in own and (target.parent / layout.MANIFEST).exists():
        raise InputError(f"{out} is one of a run's own files. Give --out another name")
    if target.exists() and any(
        path.exists() and target.samefile(path) for path in [run, *map(run.joinpath, own)]
    ):
        raise InputError(f"{out} is what is being exported. Give --out another name")
