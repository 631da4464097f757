"""A column of difficulties: the share of people who were right, or a rating that is none."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal

from evald.study.bank.cells import RowError, quoted, text_of
from evald.study.bank.names import is_share
from evald.tables.text import MISSING

Scale = Literal["0-1", "0-100", "rating"]

_NUMBER = re.compile(r"([+-]?(?:\d{1,9}[.,]?\d{0,30}|[.,]\d{1,30})(?:e[+-]?\d\d?)?)\s*(%?)")


def _cell(value: Any) -> str:
    return "" if type(value) in (list, dict) else text_of(value, "the difficulty")


@lru_cache(maxsize=4096)
def _number(text: str) -> tuple[Decimal, bool] | None:
    """Its value, and whether it has a percent sign."""
    found = _NUMBER.fullmatch(unicodedata.normalize("NFKC", text[:60]).lower())
    return found and (Decimal(found[1].replace(",", ".")), bool(found[2]))


def find_scale(column: str, values: Iterable[Any]) -> Scale:
    texts = {text for text in map(_cell, values) if text.casefold() not in MISSING}
    numbers = [number for number in map(_number, texts) if number]
    bare = [value for value, percent in numbers if not percent]
    highest = max(bare, default=0)
    if not is_share(column) and len(bare) == len(numbers):
        whole = all(value == int(value) for value in bare)
        if len(bare) * 2 <= len(texts) or min(bare) < 0 or (highest <= 10 and (whole or highest > 1)):
            return "rating"
        if sum(value > 100 for value in bare) * 2 >= len(bare):
            return "rating"
    return "0-100" if highest > 1 else "0-1"


def share(value: Any, scale: Scale) -> float | None:
    return _share(_cell(value), scale)


@lru_cache(maxsize=4096)
def _share(text: str, scale: Scale) -> float | None:
    if text.casefold() in MISSING:
        return None
    number = _number(text)
    if number is None or not 0 <= number[0] <= 100:
        raise RowError(
            f"the difficulty {quoted(text)} is not a share of people, such as 74.5, 74,5 % or 0.745. "
            "Correct it, or empty the cell"
        )
    value, percent = number
    if scale == "0-100" and not percent and 0 < value < 1:
        raise RowError(
            f"the difficulty {quoted(text)} looks like a fraction, and others like percentages. "
            "Put all on one scale, or add % to this one"
        )
    # A spreadsheet keeps 15 digits, and some programs write 92.1 as 92.09999999999999.
    return float(f"{value / 100 if percent or scale == '0-100' else value:.15g}")
