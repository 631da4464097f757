"""`evald calibrate`."""

from pathlib import Path

import click

from evald.cli import report
from evald.remedy.options import KINDS, METHODS


@click.command("calibrate")
@report.inputs_argument
@click.option("-m", "--model", "models", metavar="MODEL", multiple=True, help="Only this model; repeatable.")
@click.option(
    "--kind",
    "kinds",
    type=click.Choice(KINDS, case_sensitive=False),
    multiple=True,
    default=["stated"],
    show_default=True,
    help="The confidence to map. Repeat it to combine kinds: the first one's answer is what is judged.",
)
@click.option(
    "--method",
    type=click.Choice(METHODS, case_sensitive=False),
    default="platt",
    show_default=True,
    help="A logistic curve, or any rising one, which needs more questions.",
)
@click.option(
    "--target-error",
    metavar="SHARE",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="Find the threshold from which, with 95% assurance, at most this share of answers is wrong.",
)
@click.option(
    "--out", metavar="FILE", type=click.Path(path_type=Path), help="Save the map, for evald.load_calibrator."
)
@report.json_option
@report.scale_option
def command(
    inputs: tuple[Path, ...],
    models: tuple[str, ...],
    kinds: tuple[str, ...],
    method: str,
    target_error: float | None,
    out: Path | None,
    as_json: bool,
    scale: str | None,
) -> None:
    """Map confidence to the chance of being right.

    Shows what the map gains on questions that it was not fitted to. The inputs are those of `evald report`.
    """
    with report.collector_paused():
        table, sources = report.load(inputs, scale)
        from evald.remedy.calibration import calibrate_table
        from evald.remedy.calibration_text import format_calibration
        from evald.report.terminal import show

        calibration = calibrate_table(
            table, sources, models=models, kinds=kinds, method=method, target_error=target_error, out=out
        )
    if out is not None:
        click.echo(f"Wrote {out}", err=True)
    if as_json:
        report.print_json(calibration)
    else:
        show(lambda width: format_calibration(calibration, width))
