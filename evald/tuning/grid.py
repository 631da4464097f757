"""The arms to try: every combination of techniques, temperature, cap and output format."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import combinations, product
from typing import Any, Literal, TypeAlias, TypeVar, get_args

from msgspec import Struct

from evald.errors import InputError
from evald.study.file import Settings, checked, suggestion
from evald.study.prompt import TECHNIQUES, Technique, build_template

MAX_ARMS = 200

Format = Literal["schema", "json", "text"]
Criterion = Literal["accuracy", "brier"]
Value = TypeVar("Value")
Choice = TypeVar("Choice", bound=str)
Techniques = tuple[Technique, ...]
Axis: TypeAlias = Iterable[Value] | Value | None


class Arm(Struct, frozen=True, kw_only=True):
    techniques: Techniques
    temperature: float | None
    max_tokens: int | None
    format: Format

    @property
    def label(self) -> str:
        """The same in every grid, so that a wider grid reuses the replies of a narrower one."""
        off = [f"no-{name}" for name in TECHNIQUES if name not in self.techniques]
        parts = [",".join(off) or "all" if len(off) <= 2 else ",".join(self.techniques) or "none"]
        if self.temperature is not None:
            parts.append(f"T={abs(self.temperature)}".removesuffix(".0"))
        if self.max_tokens is not None:
            parts.append(f"cap={self.max_tokens}")
        return " ".join(parts + [self.format] * (self.format != "schema"))

    @property
    def asks_confidence(self) -> bool:
        return "confidence" in self.techniques

    def settings(self) -> dict[str, Any]:
        """Under their names in a study file."""
        settings = {
            "temperature": self.temperature,
            "max_tokens": self.max_tokens,
            "structured": self.format == "schema",
            "follow_up": None if self.asks_confidence else False,
            "template": build_template(self.techniques, json=self.format != "text"),
        }
        return {name: value for name, value in settings.items() if value is not None}


def build_grid(
    criterion: Criterion,
    techniques: Axis[str],
    temperature: Axis[float | str | None],
    max_tokens: Axis[int | str | None],
    formats: Axis[str],
) -> list[Arm]:
    sets = [chosen for text in _listed(techniques) for chosen in _technique_sets(str(text))]
    if not sets:
        # An arm that the Brier score cannot rank is not worth paying for unasked.
        sets = [
            chosen for chosen in _technique_sets("each") if criterion != "brier" or "confidence" in chosen
        ]
    axes: list[list[Any]] = [
        sets,
        [_setting("temperature", value) for value in _listed(temperature)] or [None],
        [_setting("max_tokens", value) for value in _listed(max_tokens)] or [None],
        [one_of("format", value, get_args(Format)) for value in _listed(formats)] or ["schema"],
    ]
    axes = [list(dict.fromkeys(axis)) for axis in axes]
    if not 2 <= (size := math.prod(map(len, axes))) <= MAX_ARMS:
        raise InputError(
            "a grid has 2 to {} arms, and this has {:,}: {} sets of techniques x {} temperatures x {} caps "
            "x {} formats".format(MAX_ARMS, size, *map(len, axes))
        )
    arms = [Arm(**dict(zip(Arm.__struct_fields__, values, strict=True))) for values in product(*axes)]
    if criterion == "brier" and sum(arm.asks_confidence for arm in arms) < 2:
        raise InputError("a ranking by Brier score needs two arms with the technique confidence")
    return arms


def one_of(what: str, given: object, choices: tuple[Choice, ...]) -> Choice:
    if (typed := str(given).strip().lower()) not in choices:
        raise InputError(f"there is no {what} {given!r}; {suggestion(typed, choices)}")
    return choices[choices.index(typed)]


def _listed(axis: object) -> list[Any]:
    if isinstance(axis, Iterable) and not isinstance(axis, str):
        return list(axis)
    return [] if axis is None else [axis]


def _technique_sets(text: str) -> Iterator[Techniques]:
    words = re.findall(r"[^\s,;+]+", re.sub(r"\bno[ _]", "no-", text.lower()))
    if words == ["each"]:
        yield TECHNIQUES
        yield from (tuple(name for name in TECHNIQUES if name != off) for off in TECHNIQUES)
    elif words == ["every"]:
        yield from (chosen for size in range(6, -1, -1) for chosen in combinations(TECHNIQUES, size))
    elif words in (["all"], ["none"]):
        yield TECHNIQUES if words == ["all"] else ()
    else:
        switched_off = {word.startswith("no-") for word in words}
        if len(switched_off) != 1 or {"all", "none", "each", "every"}.intersection(words):
            raise InputError(
                f"--techniques {text!r}: name those that are on (role,steps), or those that are off "
                "(no-role,no-steps), or write all, none, each or every. Repeat the option for more sets"
            )
        named = {one_of("technique", word.removeprefix("no-"), TECHNIQUES) for word in words}
        yield tuple(name for name in TECHNIQUES if (name in named) != (True in switched_off))


def _setting(name: str, given: Any) -> Any:
    """None is the setting's default."""
    if given is None or str(given).strip().lower() == "default":
        return None
    option = f"--{name.replace('_', '-')} {given}"
    try:
        number = float(str(given))
    except ValueError:
        raise InputError(f"{option}: write one number, or default. Repeat the option for more") from None
    return getattr(checked({name: int(number) if number.is_integer() else number}, Settings, option), name)
