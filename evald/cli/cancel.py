"""`evald cancel`."""

import click

from evald.cli.client import Client, client_options
from evald.cli.status import headline


@click.command("cancel")
@click.argument("run")
@client_options
def command(run: str, client: Client) -> None:
    """End a daemon's run. Its replies so far stay."""
    click.echo(headline(client.run(run, "cancel")))
