"""The options that say how a question file is to be read."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

ROLES = ("id", "question", "options", "answer", "context", "difficulty")


def bank_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds --column, --key-base and --sheet. They reach the command as `columns`: `BankHints` as a dict."""

    @click.option(
        "--column",
        metavar="ROLE=NAME",
        multiple=True,
        help=f"Name a column, or give its number. ROLE is one of {', '.join(ROLES)}. "
        "Repeat it for other roles, and for each column of options.",
    )
    @click.option(
        "--key-base",
        type=click.Choice(["0", "1", "letter", "text"]),
        help="What a key is, where the file does not tell: a position counted from 0 or 1, "
        "a letter, or the option's text.",
    )
    @click.option("--sheet", metavar="NAME", help="The workbook's sheet that holds the questions.")
    @wraps(command)
    def with_columns(
        *arguments: Any, column: tuple[str, ...], key_base: str | None, sheet: str | None, **others: Any
    ) -> Any:
        columns = _named_columns(column)
        if key_base is not None:
            columns["key_base"] = int(key_base) if key_base.isdigit() else key_base
        if sheet is not None:
            columns["sheet"] = sheet
        return command(*arguments, columns=columns or None, **others)

    return with_columns


def _named_columns(pairs: tuple[str, ...]) -> dict[str, Any]:
    names: dict[str, list[str]] = {}
    for pair in pairs:
        role, _, name = pair.partition("=")
        role = role.strip().lower()
        if role not in ROLES or not name.strip():
            advice = f"write ROLE=NAME, where ROLE is one of {', '.join(ROLES)}"
            raise click.BadParameter(f"{pair!r}: {advice}", param_hint="--column")
        if role in names and role != "options":
            raise click.BadParameter(f"{role} is named twice", param_hint="--column")
        names.setdefault(role, []).append(name.strip())
    return {role: given[0] if len(given) == 1 else given for role, given in names.items()}
