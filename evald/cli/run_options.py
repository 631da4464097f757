"""Options shared by the commands that send requests. Each reaches its command under its name in `Options`."""

from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _all_of(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _prices(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, tuple[float, float]]:
    prices = {}
    for value in values:
        model, _equals, amounts = value.rpartition("=")
        try:
            per_input, per_output = (float(amount.strip().lstrip("$")) for amount in amounts.split(","))
        except ValueError:
            raise click.BadParameter(f"{value!r}: write two prices, such as 2.5,10") from None
        prices[model or "*"] = per_input, per_output
    return prices


endpoint_options = _all_of(
    click.option(
        "--base-url",
        metavar="URL",
        multiple=True,
        help="The server of local/ models, such as http://host:8000/v1. Repeat it for replicas.",
    ),
    click.option("--config", metavar="FILE", help="A TOML file whose [endpoints] may be named."),
    click.option("--concurrency", type=int, metavar="N", help="At most N requests in flight per endpoint."),
    click.option("--rpm", type=float, metavar="N", help="At most N requests a minute per endpoint."),
    click.option("--tpm", type=float, metavar="N", help="At most N tokens a minute per endpoint."),
    click.option(
        "--timeout", type=float, metavar="SECONDS", help="Give up on a reply after this long, and retry."
    ),
    click.option(
        "--max-cost", type=float, metavar="USD", help="A hard cap for the whole run, resumes included."
    ),
    click.option(
        "--price",
        metavar="[MODEL=]IN,OUT",
        multiple=True,
        callback=_prices,
        help="Dollars per million input and output tokens; repeatable.",
    ),
)

extractor_option = click.option(
    "--extractor", metavar="ENDPOINT/MODEL", help="A model to read the replies that the rules cannot."
)

setting_options = _all_of(
    click.option("--protocol", metavar="paper", help="The study's exact settings, with no recovery."),
    click.option("--scale", metavar="0-10|1-10|0-100|0-1", help="The confidence scale to ask for."),
    click.option("--temperature", type=float, metavar="T", help="By default none is sent."),
    click.option(
        "--reasoning-effort", metavar="LEVEL", help="none, minimal, low, medium, high, xhigh or max."
    ),
    click.option("--max-tokens", type=int, metavar="N", help="The ceiling on a reply, reasoning included."),
    click.option("--schema/--no-schema", "structured", default=None, help="Hold replies to a JSON schema."),
    click.option("--follow-up/--no-follow-up", default=None, help="Ask once for what a reply lacks."),
    click.option("--samples", type=int, metavar="N", help="Ask each question N times."),
    click.option("--shuffle/--no-shuffle", default=None, help="Show each sample's options in another order."),
    click.option("--logprobs/--no-logprobs", default=None, help="Also get the answer token's probability."),
)
