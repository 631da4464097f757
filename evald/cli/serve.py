"""`evald serve`."""

import os
from pathlib import Path

import click

from evald.errors import InputError
from evald.service.names import DEFAULT_DATA, DEFAULT_HOST, DEFAULT_PORT


@click.command("serve", context_settings={"show_default": True})
@click.option(
    "--config", metavar="FILE", type=click.Path(path_type=Path), help="Endpoints, prices and limits, in TOML."
)
@click.option(
    "--data",
    metavar="FOLDER",
    type=click.Path(path_type=Path),
    default=DEFAULT_DATA,
    help="Where runs are kept.",
)
@click.option("--host", metavar="H", default=DEFAULT_HOST, help="The address to listen on.")
@click.option("--port", metavar="N", type=click.IntRange(0, 65535), default=DEFAULT_PORT, help="0 takes any.")
def command(config: Path | None, data: Path, host: str, port: int) -> None:
    """Run the daemon: an HTTP API and a web page.

    Without a config it offers the providers whose keys are set. Every call needs the token in EVALD_TOKEN,
    or else the one that is written to the data folder.
    """
    if os.name != "posix":
        raise InputError("the daemon needs Linux or macOS; on Windows, run it in WSL")
    from evald.service.daemon import serve

    serve(config, data, host, port, click.echo)
