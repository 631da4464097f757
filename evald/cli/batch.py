from typing import Any

import click

from evald.cli import WORK_REMAINS


@click.command("batch")
@click.argument("questions")
@click.option("-m", "--model", "models", metavar="ENDPOINT/MODEL", multiple=True, help="A model; repeatable.")
@click.option("--out", metavar="RUN", help="The run folder. An existing one is resumed or extended.")
@click.option("--base-url", metavar="URL", help="The server of local/ models, such as http://host:8000/v1.")
@click.option("--limit", type=int, metavar="N", help="Ask only the first N questions.")
@click.option("--concurrency", type=int, metavar="N", help="At most N requests in flight per endpoint.")
@click.option("--rpm", type=float, metavar="N", help="At most N requests a minute per endpoint.")
@click.option("--tpm", type=float, metavar="N", help="At most N tokens a minute per endpoint.")
@click.option(
    "--accept-changes", is_flag=True, help="Go on though answered questions were edited or removed."
)
@click.option("--no-report", is_flag=True, help="End with counts alone: no intervals, no figures.")
def command(questions: str, models: tuple[str, ...], no_report: bool, **options: Any) -> None:
    """Put the questions in a file to models, and score their confidence."""
    from evald.cli.progress import print_counts, watch_batch
    from evald.study.resolve import Options, resolve_study

    study = resolve_study(questions, models, Options(**options))  # type: ignore[typeddict-item]
    end = watch_batch(study)
    if no_report or not any(tally.done for tally in end.tallies.values()):
        print_counts(end.tallies)
    else:
        from evald.report.summary import summarize
        from evald.report.terminal import print_results
        from evald.store.table import run_table

        print_results(summarize(run_table(study.out)))
    if end.remaining:
        click.echo(f"evald: {end.remaining} still to ask; the same command resumes.", err=True)
        raise click.exceptions.Exit(WORK_REMAINS)
