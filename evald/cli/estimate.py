"""What `--dry-run` prints."""

import shutil
import textwrap
from collections.abc import Callable
from datetime import timedelta

import click

from evald.engine import estimate as estimates
from evald.report.layout import blocks
from evald.study.settings import Study
from evald.text import dollars, printable


def print_estimate(study: Study) -> None:
    found = estimates.estimate(study)
    width = shutil.get_terminal_size().columns

    def column(heading: str, cell: Callable[[estimates.ModelEstimate], str]) -> list[str]:
        return [heading, *map(cell, found.models)]

    figures = [
        column("requests", lambda model: f"{model.requests:,}"),
        column("tokens in", lambda model: f"{model.input_tokens:,}"),
        column("tokens out", lambda model: f"{model.output_tokens:,}"),
        column("cost", lambda model: dollars(model.cost)),
        column("at the ceiling", lambda model: dollars(model.highest_cost)),
    ]
    requests = sum(model.requests for model in found.models)
    notes = [
        f"In all: {requests:,} requests for {found.questions:,} questions, "
        f"cost {dollars(found.cost)}, time about {timedelta(seconds=round(found.seconds))}.",
        f"The time assumes your limits, or else {estimates.ASSUMED_CONCURRENCY} requests at once, and "
        f"{estimates.ASSUMED_TOKENS_PER_SECOND} tokens a second each. Redraws and follow-ups are extra.",
    ]
    if any(model.highest_cost for model in found.models):
        notes.append("At the ceiling is the cost if every reply used all of --max-tokens.")
    if not all(model.from_replies for model in found.models):
        notes.append(
            f"A reply is taken to be {estimates.ASSUMED_OUTPUT_TOKENS} tokens; a reasoning model writes many "
            "times that. After a run with --limit 10, the estimate uses the model's own replies."
        )
    if found.cost is None:
        notes.append("Where the price is unknown, give it with --price MODEL=IN,OUT.")
    if found.spent:
        notes.append(f"The run has spent {dollars(found.spent)} so far.")
    if study.max_cost is not None and found.spent + (found.cost or 0) > study.max_cost:
        notes.append(f"That passes the spending cap of ${study.max_cost:g}, so the run would stop early.")
    prompt = "\n".join(f"  {printable(line)}".rstrip() for line in found.first_prompt.splitlines())
    click.echo(f"The first prompt:\n\n{prompt}\n")
    click.echo("\n\n".join(blocks(column("model", lambda model: printable(model.model)), [figures], width)))
    click.echo(
        "\n"
        + "\n".join(
            textwrap.fill(note, width, break_on_hyphens=False) for note in [*notes, "Nothing was sent."]
        )
    )
