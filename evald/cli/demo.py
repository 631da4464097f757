"""`evald demo`."""

from pathlib import Path

import click

from evald.cli import WORK_REMAINS, report

_INTRODUCTION = """\
Putting 20 board-style questions to {model} on this machine.
The questions are model-written and the model is a toy: the figures show what evald does, and say
nothing about clinical AI. A reply is cut at {max_tokens} tokens, and then counts as truncated.
The first run downloads the model (0.7 GB). Two cores then need about two minutes.
"""


@click.command("demo")
@click.option(
    "--out",
    metavar="RUN",
    type=click.Path(path_type=Path),
    default="evald-demo",
    show_default=True,
    help="The run folder. An existing one is resumed.",
)
@click.pass_context
def command(ctx: click.Context, out: Path) -> None:
    """Try evald on a toy model, with no key and no server."""
    from msgspec.structs import replace

    from evald.cli.progress import watch_batch
    from evald.demo import MAX_TOKENS, MODEL, QUESTIONS
    from evald.study.resolve import Options, resolve_study

    study = resolve_study(QUESTIONS, MODEL, Options(out=out))
    (model,) = study.models
    capped = replace(model, method=replace(model.method, max_tokens=MAX_TOKENS))
    click.echo(_INTRODUCTION.format(model=MODEL, max_tokens=MAX_TOKENS), err=True)
    end = watch_batch(replace(study, models=(capped,)))
    if end.remaining:
        click.echo(f"evald: {end.remaining} still to ask; the same command resumes.", err=True)
        ctx.exit(WORK_REMAINS)
    ctx.invoke(report.command, inputs=(out,))
    click.echo(f"\nThe replies are in {out}. To ask your own questions, see `evald batch --help`.", err=True)
