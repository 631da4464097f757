"""The choices and defaults. The command line reads them for its help, so this imports nothing heavy."""

from collections.abc import Sequence
from typing import Literal, TypeVar, get_args

from evald.errors import InputError
from evald.report.options import KINDS as KINDS
from evald.report.options import Kind as Kind

Method = Literal["platt", "isotonic"]
METHODS: tuple[Method, ...] = get_args(Method)
MIN_USABLE = 0.95

Choice = TypeVar("Choice", bound=str)


def one_of(name: str, given: object, choices: Sequence[Choice]) -> Choice:
    for choice in choices:
        if isinstance(given, str) and given.strip().lower() == choice:
            return choice
    raise InputError(f"the {name} {given!r} is none of {', '.join(choices)}")


def listed(name: str, given: object) -> list[str]:
    """One text, or several."""
    if isinstance(given, str):
        return [given]
    if not isinstance(given, Sequence) or not all(isinstance(text, str) for text in given):
        raise InputError(f"{name} must be a text or a list of texts, not {given!r}")
    return list(given)


def chosen_models(present: Sequence[str], wanted: Sequence[str], where: str = "the input") -> list[str]:
    """The wanted models as the table spells them, or all if none is named."""
    chosen = []
    for name in wanted:
        found = [name] if name in present else [m for m in present if m.casefold() == name.casefold()]
        if len(found) != 1:
            raise InputError(f"{where} has no model {name!r}. It has {some_names(present)}")
        chosen += found
    return list(dict.fromkeys(chosen or present))


def some_names(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:60])) + " ..." * (len(names) > 60)
