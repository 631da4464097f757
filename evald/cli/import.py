"""`evald import`."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evald.cli.bank_options import bank_options
from evald.cli.batch import show_results
from evald.cli.prompts import SCALES

if TYPE_CHECKING:
    from evald.extraction.scales import Scale


@click.command("import")
@click.argument("replies", type=click.Path(path_type=Path))
@click.option(
    "--out", metavar="RUN", type=click.Path(path_type=Path), required=True, help="A new or existing run."
)
@click.option("--questions", metavar="FILE", help="The question file. An existing run has its own.")
@click.option("-m", "--model", metavar="NAME", help="The model of rows that name none.")
@click.option("--scale", type=SCALES, help="The scale that the prompts asked for.  [default: 0-10]")
@click.option(
    "--date", type=click.DateTime(["%Y-%m-%d"]), help="When the models were asked.  [default: today]"
)
@bank_options
def command(
    replies: Path,
    out: Path,
    questions: str | None,
    model: str | None,
    scale: "Scale | None",
    date: datetime | None,
    columns: dict[str, Any] | None,
) -> None:
    """Score replies that were got elsewhere.

    REPLIES is a filled workbook from `evald prompts`, or any table with the columns model, reply, and
    question_id or question.
    """
    from evald.store.importing import import_replies
    from evald.text import counted, printable

    done = import_replies(
        replies,
        out,
        questions=questions,
        columns=columns,
        model=model,
        scale=scale,
        asked_on=date,
    )
    repeated = f"; the run had {done.repeated:,} already" if done.repeated else ""
    empty = f"; {counted(done.empty, 'row')} still without a reply" if done.empty else ""
    click.echo(f"Added {done.added} {'reply' if done.added == 1 else 'replies'}{repeated}{empty}.", err=True)
    for label, read_on in done.scales.items():
        click.echo(f"{printable(label)}: bare confidences are read on the scale {read_on}.", err=True)
    show_results(out)
