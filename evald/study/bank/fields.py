"""Which other columns are kept for breakdowns. They reach exports, so none may hold text or the answer."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from operator import eq
from typing import Any

from evald.study.bank.names import is_revealing, is_unnamed, option_column
from evald.study.question import LETTERS, FieldValue, Question

MAX_FIELD_CHARACTERS = 150
_WHOLE = re.compile(r"0|-?[1-9]\d{0,14}")
_FRACTION = re.compile(r"-?(?:0|[1-9]\d{0,14})\.(?:0|\d{0,20}[1-9])")


def dropped_by_name(column: str) -> str | None:
    """Why the column is left out, if its name tells."""
    if is_unnamed(column):
        return "it has no name"
    family, label = option_column(column) or ("", "")
    if is_revealing(column) or family or label in tuple("ABCDEFGHIJ"):
        return "it may hold the answer or the question's text"
    return None


def dropped_by_values(values: Sequence[tuple[Any, Question]]) -> str | None:
    """Why a column is left out, given its values in the bank's first questions."""
    if any(
        isinstance(value, list | dict) or str(value).startswith(('["', "['", '{"', "[{"))
        for value, _ in values
    ):
        return "it holds lists or objects"
    texts = {value.strip() for value, _ in values if isinstance(value, str)}
    sentences = sum(map(_is_sentence, texts))
    too_long = sum(len(text) > MAX_FIELD_CHARACTERS for text in texts)
    # A category recurs, however long its name is.
    if texts and (too_long * 10 >= len(texts) or sentences * 2 >= len(values)):
        return "it holds running text"
    return "it gives the answer away" if _follows_key(values) else None


def _follows_key(values: Sequence[tuple[Any, Question]]) -> bool:
    if len(values) < 3 or len({question.gold for _, question in values}) < 2:
        return False
    cells = [str(value).strip().casefold() for value, _ in values]
    positions = [LETTERS.index(question.gold) for _, question in values]
    rights = [question.options[at].casefold() for (_, question), at in zip(values, positions, strict=True)]
    quoting = sum(
        right == cell or (len(right) > 3 and right in cell) for right, cell in zip(rights, cells, strict=True)
    )
    spellings = [[LETTERS[position].lower() for position in positions]]
    if len(values) >= 8:  # Fewer small numbers can match by chance.
        spellings += [[str(position + base) for position in positions] for base in (0, 1)]
    return quoting * 2 > len(cells) or any(
        sum(map(eq, cells, keys)) >= 0.9 * len(cells) for keys in spellings
    )


def is_other_key(values: Sequence[tuple[Any, Question]]) -> bool:
    """Whether every value is an option's letter, and some are not the key's."""
    letters = [(str(value).strip().upper(), question) for value, question in values]
    return all(letter in set(LETTERS[: len(question.options)]) for letter, question in letters) and any(
        letter != question.gold for letter, question in letters
    )


def _is_sentence(text: str) -> bool:
    words = len(text.split())
    return words >= 8 or (words >= 4 and text.endswith((".", "?"))) or text.endswith(("。", "？"))


def field_value(value: Any, *, from_text: bool) -> FieldValue | None:
    kind = type(value)
    if kind is str:
        if len(value) > MAX_FIELD_CHARACTERS:
            return None
        return _typed(value) if from_text else value.strip() or None
    if kind is int:
        return value if abs(value) < 2**63 else str(value)
    return value if kind is bool or (kind is float and math.isfinite(value)) else None


@lru_cache(maxsize=4096)
def _typed(text: str) -> FieldValue | None:
    """A number where that loses nothing, so that a CSV file gives what its JSON twin does."""
    text = text.strip()
    if _WHOLE.fullmatch(text):
        return int(text)
    if _FRACTION.fullmatch(text):
        return float(text)
    return {"true": True, "false": False, "": None}.get(text.lower(), text)
