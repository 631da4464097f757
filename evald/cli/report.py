"""`evald report`."""

from pathlib import Path

import click

scale_option = click.option(
    "--scale",
    metavar="0-1|0-10|1-10|0-100",
    help="The scale of a score table's confidences. Needed only where the table does not tell it.",
)


@click.command("report")
@click.argument("inputs", metavar="RUN_OR_TABLE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON, unrounded.")
@scale_option
def command(inputs: tuple[Path, ...], as_json: bool, scale: str | None) -> None:
    """Show accuracy and calibration for each model.

    Each input is a run folder or a score table (CSV, TSV, xlsx, JSON, JSONL or Parquet), with a row per
    answer or with the columns MODEL_confidence and MODEL_correctness for each model.
    """
    import msgspec

    from evald.report.terminal import describe, print_results
    from evald.store.sources import load_sources

    table, sources = load_sources(inputs, scale)
    for source in sources:
        for line in describe(source):
            click.echo(line, err=True)

    # Only now, so that bad input is refused without waiting for the statistics to load.
    from evald.report.summary import summarize

    report = summarize(table, sources)
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(report), indent=2))
    else:
        print_results(report)
