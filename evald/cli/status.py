"""`evald status`."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from typing import Any

import click

from evald.cli import WORK_REMAINS
from evald.cli.client import Client, client_options
from evald.text import dollars, printable

_POLL_SECONDS = 0.5
_METRICS = {
    "accuracy": "accuracy",
    "mean_confidence": "confidence",
    "brier": "Brier",
    "ece": "ECE",
    "auroc": "AUROC",
}

wait_option = click.option("--wait", is_flag=True, help="Wait for the run to end. Exit 1 unless it is done.")


@click.command("status")
@click.argument("run", required=False)
@wait_option
@click.option("--json", "as_json", is_flag=True, help="Print what the daemon answered.")
@client_options
def command(run: str | None, wait: bool, as_json: bool, client: Client) -> None:
    """Show a daemon's run, or list its latest runs."""
    if run is None and wait:
        raise click.UsageError("--wait needs a RUN.")
    if run is None:
        page = client.call("GET", "/v1/runs")
        click.echo(json.dumps(page, indent=2) if as_json else "\n".join(_listing(page)))
    elif wait:
        follow(client, run, as_json=as_json)
    else:
        _show(client.run(run), as_json=as_json)


def follow(client: Client, run_id: str, *, as_json: bool, err: bool = False) -> None:
    status = client.run(run_id)
    while status["state"] in ("queued", "running", "paused") or status["draining"]:
        if sys.stderr.isatty():
            click.echo(f"\r{headline(status)}\x1b[K", nl=False, err=True)
        time.sleep(_POLL_SECONDS)
        status = client.persist(lambda: client.run(run_id))
    if sys.stderr.isatty():
        click.echo("\r\x1b[K", nl=False, err=True)
    _show(status, as_json=as_json, err=err)
    if status["state"] != "done":
        raise click.exceptions.Exit(WORK_REMAINS)


def headline(status: dict[str, Any]) -> str:
    return f"{status['state']}: {status['done']:,} of {status['total']:,}, cost {dollars(status['cost'])}"


def _show(status: dict[str, Any], *, as_json: bool, err: bool = False) -> None:
    click.echo(json.dumps(status, indent=2) if as_json else "\n".join(_details(status)), err=err)


def _details(status: dict[str, Any]) -> Iterator[str]:
    yield headline(status)
    yield ""
    rows = [["model", "done", "n", *_METRICS.values(), "cost"]]
    for model in status["models"]:
        metrics = model["metrics"]
        figures = ["n/a" if metrics[name] is None else f"{metrics[name]:.3f}" for name in _METRICS]
        rows.append(
            [model["model"], f"{model['done']:,}", f"{metrics['n']:,}", *figures, dollars(model["cost"])]
        )
    yield from _aligned(rows)
    if remarks := status["problems"] + status["notes"]:
        yield from map(printable, ["", *remarks])


def _listing(page: dict[str, Any]) -> Iterator[str]:
    rows = [["run", "created (UTC)", "state", "done", "cost", "name"]]
    for run in page["runs"]:
        created, done = run["created"][:16].replace("T", " "), f"{run['done']:,} of {run['total']:,}"
        name = run["name"] or ", ".join(model["model"] for model in run["models"])
        rows.append([run["id"], created, run["state"], done, dollars(run["cost"]), name])
    yield from _aligned(rows) if page["runs"] else ["The daemon has no runs."]
    if page["next"]:
        yield "Older runs are not shown."


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    shown = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in shown]
