"""`evald prompts`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evald.cli.bank_options import bank_options

if TYPE_CHECKING:
    from evald.extraction.scales import Scale

SCALES = click.Choice(["0-10", "1-10", "0-100", "0-1"])


@click.command("prompts")
@click.argument("questions")
@click.option("-m", "--model", "models", metavar="NAME", multiple=True, help="A model's name; repeatable.")
@click.option(
    "--out", metavar="FILE", type=click.Path(path_type=Path), default="prompts.xlsx", show_default=True
)
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the first N questions.")
@click.option("--scale", type=SCALES, default="0-10", show_default=True, help="The scale to ask for.")
@click.option("--template", metavar="TEXT", help="Your own prompt, with {question} and {options}.")
@bank_options
def command(
    questions: str,
    models: tuple[str, ...],
    out: Path,
    limit: int | None,
    scale: "Scale",
    template: str | None,
    columns: dict[str, Any] | None,
) -> None:
    """Write a workbook of prompts to paste into a chat page."""
    from evald.store.prompt_workbook import write_prompts
    from evald.study.prompt import DEFAULT_TEMPLATE

    rows = write_prompts(
        questions,
        out,
        models=models,
        columns=columns,
        limit=limit,
        scale=scale,
        template=template or DEFAULT_TEMPLATE,
    )
    click.echo(
        f"Wrote {rows} prompts to {out}. Paste each into a new chat, and its reply into the reply column.\n"
        f"Then: evald import {out} --questions {questions} --out RUN{'' if models else ' --model NAME'}",
        err=True,
    )
