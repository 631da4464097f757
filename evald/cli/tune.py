"""`evald tune`."""

import os
from functools import partial
from typing import Any

import click

from evald.cli import BAD_INPUT
from evald.cli.bank_options import bank_options
from evald.cli.batch import work_remains
from evald.cli.report import collector_paused, json_option, print_json
from evald.cli.run_options import endpoint_options


@click.command("tune")
@click.argument("questions", metavar="DEV_BANK")
@click.option(
    "-m", "--model", "models", metavar="ENDPOINT/MODEL", multiple=True, required=True, help="The one model."
)
@click.option("--test", metavar="TEST_BANK", required=True, help="The bank for the winner. It is not sent.")
@click.option("--out", metavar="RUN", help="The run folder. An existing one is resumed or extended.")
@click.option("--metric", metavar="accuracy|brier", help="What to rank by; by default accuracy.")
@click.option(
    "--techniques",
    metavar="SET",
    multiple=True,
    help="Of role, context, justify, steps, confidence and direct: those that are on (role,steps), those "
    "that are off (no-role), all, none, every (64 sets) or each (all, then each off in turn; the default).",
)
@click.option("--temperature", metavar="T|default", multiple=True, help="By default none is sent.")
@click.option("--max-tokens", metavar="N|default", multiple=True, help="The ceiling on a reply.")
@click.option(
    "--format",
    metavar="schema|json|text",
    multiple=True,
    help="JSON under a schema (the default), JSON by instruction, or labelled plain text.",
)
@click.option("--scale", metavar="0-10|1-10|0-100|0-1", help="The confidence scale of every arm.")
@click.option("--reasoning-effort", metavar="LEVEL", help="That of every arm.")
@click.option("--limit", type=int, metavar="N", help="Ask only the first N questions.")
@click.option("--dry-run", is_flag=True, help="Show the arms and an estimate, and send nothing.")
@click.option("--accept-changes", is_flag=True, help="Go on though answered questions were changed.")
@json_option
@endpoint_options
@bank_options
@click.option("--test-sheet", metavar="NAME", help="The test bank's sheet. --sheet is that of DEV_BANK.")
def command(
    questions: str,
    models: tuple[str, ...],
    test: str,
    out: str | None,
    test_sheet: str | None,
    dry_run: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Choose a prompt and settings on a development bank.

    Repeat --techniques, --temperature, --max-tokens and --format: every combination is an arm, up to 200.
    The winner is written to RUN/winner.toml, which `evald batch` runs on the test bank.
    """
    from evald.tuning.plan import TuneOptions, plan_tuning

    if len(models) > 1:
        raise click.UsageError("Tune on one model. The study file that it writes can take more.")
    if not (out or dry_run):
        raise click.UsageError("Name a folder for the run: --out RUN.")
    if dry_run and as_json:
        raise click.UsageError("--dry-run prints no JSON.")
    options["test_columns"] = (options["columns"] or {}) | {"sheet": test_sheet}
    plan = plan_tuning(questions, models[0], test, out or os.devnull, TuneOptions(**options))  # type: ignore[typeddict-item]
    if dry_run:
        from evald.cli.estimate import print_estimate

        print_estimate(plan.study)
        return

    from evald.cli.progress import watch
    from evald.engine.batch import run_batch
    from evald.tuning.api import conclude

    end = watch(partial(run_batch, plan.study))
    with collector_paused():
        from evald.report.terminal import show
        from evald.tuning.terminal import format_tuning

        tuning = conclude(plan, end)
    if as_json:
        print_json(tuning)
    else:
        show(partial(format_tuning, tuning))
    work_remains(tuning.remaining)
    if tuning.winner is None:
        raise click.exceptions.Exit(BAD_INPUT)
