"""`evald demo`."""

from pathlib import Path

import click

from evald.cli.batch import run_study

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
def command(out: Path) -> None:
    """Try evald on a toy model, with no key and no server."""
    from evald.demo import MAX_TOKENS, MODEL, QUESTIONS
    from evald.study.resolve import Options, resolve_study

    study = resolve_study(QUESTIONS, MODEL, Options(out=out, max_tokens=MAX_TOKENS))
    click.echo(_INTRODUCTION.format(model=MODEL, max_tokens=MAX_TOKENS), err=True)
    run_study(study, report=True)
    click.echo(f"\nThe replies are in {out}. To ask your own questions, see `evald batch --help`.", err=True)
