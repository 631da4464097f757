"""From a key as it was typed to the option that it means. Where it could mean two, the whole file decides."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, Literal

from evald.study.bank.cells import RowError, quoted, text_of, unpacked
from evald.study.bank.labels import LABEL, PREFIX, label_of, mark_label
from evald.study.bank.options import Options, Shuffled
from evald.study.question import LETTERS

Reading = Literal["letter", "text", 0, 1]
READINGS: dict[Reading, str] = {
    "letter": "the option's letter",
    "text": "the option's text",
    0: "a position counted from 0",
    1: "a position counted from 1",
}
# Each row's number, key and options.
Survey = Callable[[], Iterator[tuple[int, str, Options]]]

_POSITIONS = {letter: position for position, letter in enumerate(LETTERS)}
_ONE_LABEL = re.compile(
    r"(?:(?:the )?(?:correct )?(?:option|choice|answer|ans|opt|op)(?: is\b)?[\s_:.-]*)?"
    rf"[(\[]?({LABEL})(?:[.,]0+|[)\]]?[.:]?)",
    re.IGNORECASE,
)
_SEVERAL = re.compile(rf"[A-H]{{2,8}}|{LABEL}(?:(?:[\s,;/&+|、]|and|or)++{LABEL})++")
_MAX_LABEL = 30
_DECIMAL = re.compile(r"[+-]?(?:\d{1,15}\.?\d{0,15}|\.\d{1,15})")


def key_text(value: Any) -> str:
    if type(value) is str and value[:1] == "[" and isinstance(items := unpacked(value), list):
        value = items if len(items) == 1 else value
    if type(value) is list:
        if len(value) > 1:
            raise _several(value)
        value = value[0] if value else None
    return text_of(value, "the key")


def _several(key: object) -> RowError:
    return RowError(
        f"the key {quoted(key)} names several options, and evald scores one. Keep one, or remove the question"
    )


@lru_cache(maxsize=1024)
def _label_in(key: str) -> str | None:
    found = _ONE_LABEL.fullmatch(unicodedata.normalize("NFKC", key))
    return found and (str(int(found[1])) if found[1].isdecimal() else label_of(found[1]))


def _loose(text: str) -> str | float:
    """What is left after retyping, or after a spreadsheet has made 0.5 of "0.50"."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")
    return float(text) if _DECIMAL.fullmatch(text) else text


def _with_text(key: str, texts: tuple[str, ...]) -> list[int]:
    if key in texts:
        return [position for position, text in enumerate(texts) if text == key]
    loose = _loose(key)
    longest = len(key) + 8 if len(key) < 4 else None
    return [
        position
        for position, text in enumerate(texts)
        if (longest is None or len(text) <= longest) and _loose(text) == loose
    ]


def _with_label(label: str, options: Options) -> int | None:
    texts, labels = options
    if label in labels:
        return labels.index(label)
    # Latin B and Cyrillic В look alike and are different options, so only numbers give way to letters.
    position = _POSITIONS.get(label, len(texts))
    return position if position < len(texts) and (not labels or labels[0].isdigit()) else None


def meanings(key: str, options: Options, *, stated: bool = False) -> dict[Reading, list[int]]:
    """The options that a key could mean, under each reading that fits."""
    texts, labels = options
    found: dict[Reading, list[int]] = {}
    label = _label_in(key) if len(key) < _MAX_LABEL else None
    # No option of some length is a short key's text, and most questions have only such options.
    if (len(key) > 3 or min(map(len, texts)) < 12) and (same := _with_text(key, texts)):
        found["text"] = same
    if label is not None:
        if (position := _with_label(label, options)) is not None:
            found["letter"] = [position]
        numbered = labels and labels[0].isdigit()
        if label.isdecimal() and (stated or not numbered) and not isinstance(labels, Shuffled):
            number = int(label)
            if number < len(texts):
                found[0] = [number]
            if 0 < number <= len(texts):
                found[1] = [number - 1]
    elif mark := PREFIX.match(key):  # "B. Aspirin", whose halves must agree.
        position = _with_label(mark_label(mark), options)
        if position is not None and position in _with_text(key[mark.end() :], texts):
            found["letter"] = [position]
            found.setdefault("text", [position])
    return found


class KeyColumn:
    """One column of keys. Once a key has needed the file to decide, all must be written as that one is."""

    def __init__(self, survey: Survey, unit: str, stated: Reading | None, *, plain: bool) -> None:
        self._survey, self._unit, self._stated, self._plain = survey, unit, stated, plain
        self._ruled_out: dict[Reading, str] = {}
        self._possible: list[Reading] | None = None
        self._used: set[Reading] = set()

    @property
    def readings(self) -> set[Reading]:
        return set(self._possible or self._used)

    def read(self, number: int, key: str, options: Options) -> set[int]:
        """The options that it may mean: more than one if neither the row nor the file can tell."""
        texts, labels = options
        is_letter = (
            key in _POSITIONS and key in (labels or LETTERS[: len(texts)]) and min(map(len, texts)) > 3
        )
        if is_letter and self._possible is None and self._stated is None:  # Most keys of most banks.
            self._used.add("letter")
            return {_POSITIONS[key]}
        found = meanings(key, options, stated=self._stated is not None)
        if not found:
            raise _no_option(key, options)
        is_number = 0 in found or 1 in found
        if self._stated in ("letter", "text") or (self._stated is not None and _is_number(key)):
            assert self._stated is not None
            if self._stated not in found:
                raise RowError(f"the key {quoted(key)} is no option as {READINGS[self._stated]}. Correct it")
            found = {self._stated: found[self._stated]}
        else:
            if self._possible is None and (is_number or _is_doubtful(key, found)):
                self._decide(number)
            if self._possible is not None:
                fitting = {reading: found[reading] for reading in self._possible if reading in found}
                found = fitting or self._refuse(key, found)
        if len(found) == 1:
            self._used.update(found)
        return {position for positions in found.values() for position in positions}

    def confirm(self, number: int, key: str, options: Options, gold: int) -> None:
        """Another column settled this row, which shows how this one is written."""
        if self._possible and len(self._possible) > 1:
            found = meanings(key, options)
            self._narrow(number, key, [reading for reading in found if gold in found[reading]])

    def _decide(self, from_number: int) -> None:
        self._possible = list(READINGS)
        for number, key, options in self._survey():
            if found := meanings(key, options):
                self._narrow(number, key, list(found))
            if len(self._possible) <= 1 and number >= from_number:
                return
        if self._plain and "letter" in self._possible:
            self._possible = ["letter"]

    def _narrow(self, number: int, key: str, fitting: list[Reading]) -> None:
        for reading in self._possible or ():
            if reading not in fitting:
                self._ruled_out[reading] = f"{quoted(key)} in {self._unit} {number}"
        self._possible = [reading for reading in self._possible or () if reading in fitting]

    def _refuse(self, key: str, found: dict[Reading, list[int]]) -> dict[Reading, list[int]]:
        against = [
            f"{READINGS[reading]}, but {self._ruled_out.get(reading, 'an earlier key')} is not"
            for reading in found
        ]
        raise RowError(
            f"the key {quoted(key)} could be {'; or '.join(against)}. "
            "Correct the one that is wrong, or write every key as a letter"
        )

    def doubt(self, key: str, options: Options) -> RowError:
        found = meanings(key, options)
        readings = [reading for reading in found if self._possible is None or reading in self._possible]
        if readings == ["text"] or self._stated == "text":
            letters = " and ".join(LETTERS[position] for position in found["text"])
            return RowError(f"the key {quoted(key)} is the text of options {letters}. Give it as a letter")
        choices = ", or ".join(
            f"--key-base {reading} if it is {READINGS[reading]} ({LETTERS[found[reading][0]]})"
            for reading in readings
        )
        return RowError(f"no row of the file tells what the key {quoted(key)} means. Pass {choices}")


def _is_number(key: str) -> bool:
    return len(key) < _MAX_LABEL and (_label_in(key) or "").isdecimal()


def _is_doubtful(key: str, found: dict[Reading, list[int]]) -> bool:
    """An option's text that is, or could be a slip for, another option's letter or number."""
    if "text" not in found or found["text"] == found.get("letter"):
        return False
    label = _label_in(key) if len(key) < _MAX_LABEL else None
    return "letter" in found or (label is not None and not (label.isdecimal() and int(label) > 26))


def _no_option(key: str, options: Options) -> RowError:
    texts, labels = options
    if _SEVERAL.fullmatch(key.strip("[]()")) and not key.isdecimal():
        return _several(key)
    if isinstance(labels, Shuffled) and _is_number(key):
        return RowError(f"the options are lettered out of order, so the key {quoted(key)} must be a letter")
    span = f"{labels[0]} to {labels[-1]}" if labels else f"A to {LETTERS[len(texts) - 1]}"
    return RowError(
        f"the key {quoted(key)} is none of its {len(texts)} options. Give a letter from {span}, or an "
        "option's exact text; if this column is not the key, name that with --column answer=NAME"
    )
