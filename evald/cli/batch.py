"""`evald batch`."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evald.cli import WORK_REMAINS, discard_output
from evald.cli.bank_options import bank_options
from evald.cli.run_options import endpoint_options, extractor_option, setting_options

if TYPE_CHECKING:
    from evald.study.settings import Study


@click.command("batch")
@click.argument("questions", metavar="QUESTIONS|STUDY.toml")
@click.option("-m", "--model", "models", metavar="ENDPOINT/MODEL", multiple=True, help="A model; repeatable.")
@click.option("--out", metavar="RUN", help="The run folder. An existing one is resumed or extended.")
@click.option("--limit", type=int, metavar="N", help="Ask only the first N questions.")
@click.option("--dry-run", is_flag=True, help="Show the first prompt and an estimate, and send nothing.")
@click.option("--no-report", is_flag=True, help="End with counts alone: no intervals, no figures.")
@click.option(
    "--accept-changes", is_flag=True, help="Go on though answered questions were edited or removed."
)
@click.option("--ray", metavar="ADDRESS", help="Send from the workers of a Ray cluster: HOST:PORT or auto.")
@endpoint_options
@setting_options
@extractor_option
@bank_options
def command(questions: str, models: tuple[str, ...], dry_run: bool, no_report: bool, **options: Any) -> None:
    """Put a file's questions to models, and score them."""
    from evald.study.resolve import Options, resolve_study

    if options["ray"] and any("?" in url for url in options["base_url"]):
        raise click.UsageError(
            "Ray stores and shows the command line, and a --base-url's query may hold a secret. "
            "Put that address in a study file, or in one given to --config."
        )
    if dry_run and not (options["out"] or questions.lower().endswith(".toml")):
        options["out"] = os.devnull  # a folder that holds no run
    study = resolve_study(questions, models, Options(**options))  # type: ignore[typeddict-item]
    if dry_run:
        from evald.cli.estimate import print_estimate

        print_estimate(study)
    else:
        run_study(study, report=not no_report)


def run_study(study: "Study", *, report: bool) -> None:
    from evald.cli.progress import print_counts, watch
    from evald.engine.batch import run_batch

    end = watch(partial(run_batch, study))
    if report and any(tally.done for tally in end.tallies.values()):
        show_results(study.out)
    else:
        print_counts(end.tallies)
    work_remains(end.remaining)


def show_results(run: Path) -> None:
    """Print the results table, and bring the run's own report up to date."""
    from evald.cli.report import command as report
    from evald.store.layout import REPORT

    try:
        click.get_current_context().invoke(report, inputs=(run,), out=run / REPORT)
    except BrokenPipeError:
        discard_output()  # and go on to the run's own exit status


def work_remains(remaining: int) -> None:
    if remaining:
        click.echo(f"evald: {remaining} still to ask; the same command resumes.", err=True)
        raise click.exceptions.Exit(WORK_REMAINS)
