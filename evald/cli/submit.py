"""`evald submit`."""

import json
import math
import secrets
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import click

from evald.cli.bank_options import bank_options
from evald.cli.client import Client, client_options
from evald.cli.run_options import setting_options
from evald.cli.status import follow, wait_option
from evald.errors import InputError
from evald.text import printable


@click.command("submit")
@click.argument("questions", type=click.Path(path_type=Path))
@click.option(
    "-m", "--model", "models", metavar="ENDPOINT/MODEL", multiple=True, required=True, help="Repeatable."
)
@click.option("--name", metavar="TEXT", help="A name for the run; by default the file's.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Ask only the first N questions.")
@click.option("--max-cost", type=float, metavar="USD", help="A spending cap below the daemon's own.")
@click.option("--idempotency-key", metavar="TEXT", help="The same command with this key gives the same run.")
@wait_option
@client_options
@setting_options
@bank_options
def command(
    questions: Path,
    client: Client,
    columns: dict[str, Any] | None,
    idempotency_key: str | None,
    wait: bool,
    **fields: Any,
) -> None:
    """Send a question file to a daemon, and print the run's id."""
    for name, value in fields.items():
        if isinstance(value, float) and not math.isfinite(value):  # JSON has no such number
            raise InputError(f"--{name.replace('_', '-')} must be a finite number")
    largest = client.call("GET", "/v1/endpoints")["limits"]["body_bytes"]
    try:
        with questions.open("rb") as file:
            content = file.read(largest + 1)
    except OSError as error:
        raise InputError(f"cannot read {questions}: {error.strerror}") from None
    if len(content) > largest:
        raise InputError(f"{questions} is larger than the daemon's limit of {largest >> 20:,} MB")
    query = urlencode({"name": questions.name, "columns": json.dumps(columns or {})}, errors="replace")
    bank = client.persist(lambda: client.call("POST", f"/v1/banks?{query}", content))
    for note in bank["summary"]["notes"]:
        click.echo(printable(note), err=True)
    given = {name: value for name, value in fields.items() if value is not None}
    body, key = (
        json.dumps(given | {"bank": bank["id"]}, sort_keys=True),
        idempotency_key or secrets.token_hex(),
    )
    run_id = client.persist(lambda: client.call("POST", "/v1/runs", body.encode(), key))["id"]
    click.echo(run_id)
    if wait:
        follow(client, run_id, as_json=False, err=True)
