"""`evald compare`."""

from pathlib import Path

import click

from evald.cli import report
from evald.report.options import COMPARED


@click.command("compare")
@report.inputs_argument
@click.option(
    "-m",
    "--model",
    "--only",
    "only",
    metavar="MODEL",
    multiple=True,
    help="Compare only these, in this order; repeatable.",
)
@click.option(
    "--metric", type=click.Choice(list(COMPARED)), default="brier", show_default=True, help="What to rank by."
)
@click.option("--pairs", "all_pairs", is_flag=True, help="After the ranking, list every pair on its metric.")
@report.json_option
@report.models_option
@report.max_missing_option
@report.scale_option
def command(
    inputs: tuple[Path, ...],
    only: tuple[str, ...],
    metric: str,
    all_pairs: bool,
    as_json: bool,
    models_file: Path | None,
    max_missing: float,
    scale: str | None,
) -> None:
    """Test which models differ, on the questions that they share.

    Two models get every metric's paired difference. More get a ranking that shows which neighbours cannot
    be told apart. The inputs are those of `evald report`, and may be several runs.
    """
    with report.collector_paused():
        table, sources = report.load(inputs, scale)
        from evald.report.comparison import compare_models
        from evald.report.terminal import show
        from evald.report.terminal_comparison import format_comparison

        comparison = compare_models(
            table, sources, only=only, metric=metric, max_missing=max_missing, models_file=models_file
        )
    if as_json:
        report.print_json(comparison)
    else:
        show(lambda width: format_comparison(comparison, width, all_pairs=all_pairs))
