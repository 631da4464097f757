"""`evald check`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from evald.cli.bank_options import bank_options

if TYPE_CHECKING:
    from evald.study.bank import BankSummary


@click.command("check")
@click.argument("file")
@bank_options
@click.option("--json", "as_json", is_flag=True, help="Print the same as JSON.")
def command(file: str, as_json: bool, columns: dict[str, Any] | None) -> None:
    """Show how a question file is understood.

    It reads every question, and sends nothing. FILE is CSV, TSV, xlsx, JSON, JSONL or Parquet.
    """
    import msgspec

    from evald.study.bank import BankHints, describe_bank
    from evald.text import printable

    summary = describe_bank(file, msgspec.convert(columns or {}, BankHints))
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(summary), indent=2))
    else:
        click.echo("\n".join(map(printable, _lines(summary))))


def _lines(summary: "BankSummary") -> Iterator[str]:
    from evald.study.question import LETTERS

    sheet = "" if summary.sheet is None else f", sheet {summary.sheet!r}"
    yield f"{summary.source}{sheet}: {summary.questions:,} question{'s' * (summary.questions != 1)}"
    yield ""
    width = min(40, max(len(column.name) for column in summary.columns))
    for column in summary.columns:
        yield f"  {column.name:{width}}  {column.role}{column.detail and f' ({column.detail})'}"
    yield ""
    yield "Options: " + ", ".join(f"{size} in {count:,}" for size, count in summary.option_counts.items())
    yield "Keys: " + ", ".join(f"{letter} {count:,}" for letter, count in summary.key_counts.items())
    yield from summary.notes
    first = summary.first
    yield ""
    yield f"First question ({first.id}):"
    options = "\n".join(f"{letter}. {text}" for letter, text in zip(LETTERS, first.options, strict=False))
    shown = "\n\n".join(filter(None, (first.context, first.text, options)))
    yield from (f"  {line}".rstrip() for line in shown.split("\n"))
    yield ""
    yield f"  Key: {first.gold}"
    yield from (f"  {name}: {value}" for name, value in first.fields.items())
