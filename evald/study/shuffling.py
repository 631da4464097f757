"""Showing a question's options in another order. An `order` is the bank's letters in the order shown."""

import random
import re
import unicodedata
from collections.abc import Iterable
from hashlib import sha256

from msgspec.structs import replace

from evald.study.question import LETTERS, Question

# "All of the above" and "none of these" depend on their place.
_PLACE_BOUND = re.compile(
    r"\b(?:all|none|both|neither|any|either|each)\b.{0,30}\b"
    r"(?:above|below|these|them|following|foregoing|preceding|previous|listed|options|choices|answers)\b"
    r"|^\W*(?:all|none|both|neither)(?: are \w+)?\W*$|\b(?:todas|ninguna)\b.{0,20}\banteriores\b",
    re.IGNORECASE,
)
# "Both A and C" depends on the places of others.
_NAMES_OTHERS = re.compile(
    r"^\W*(?:(?:both|only|neither|either|options?|choices?|answers?)\s+)*"
    r"\(?[a-j]\)?(?:\s*(?:,|&|\+|and|or|nor)+\s*\(?[a-j]\)?)+(?:\s+(?:only|are \w+))?\W*$",
    re.IGNORECASE,
)
_ABOVE = re.compile(r"\b(?:above|foregoing|preceding|previous|anteriores)\b", re.IGNORECASE)


def shuffled_order(question: Question, seed: str) -> str:
    letters = list(LETTERS[: len(question.options)])
    if any(map(_NAMES_OTHERS.match, question.options)):
        return "".join(letters)
    generator = random.Random(seed)
    # No option may cross one that speaks of those above it.
    groups: list[list[int]] = [[]]
    for place, option in enumerate(question.options):
        if not _PLACE_BOUND.search(option):
            groups[-1].append(place)
        elif _ABOVE.search(option):
            groups.append([])
    for places in groups:
        # Only `random()` is promised to give the same numbers in every release of Python.
        for place, source in zip(places, sorted(places, key=lambda _: generator.random()), strict=True):
            letters[place] = LETTERS[source]
    return "".join(letters)


def fixed_order(options: Iterable[str], seed: str) -> tuple[str, ...]:
    """For options that come in no order. It follows from their texts alone, so it tells nothing of the key.

    Stored replies depend on this order: it must be the same in every release.
    """

    def place(option: str) -> tuple[bool, bytes, str]:
        digest = sha256(f"{_as_read(seed)}\n{_as_read(option)}".encode()).digest()
        return bool(_PLACE_BOUND.search(option)), digest, option

    return tuple(sorted(options, key=place))


def _as_read(text: str) -> str:
    """The same however a program has saved its accents and spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def as_shown(question: Question, order: str | None) -> Question:
    if order is None:
        return question
    options = tuple(question.options[LETTERS.index(letter)] for letter in order)
    return replace(question, options=options, gold=LETTERS[order.index(question.gold)])


def in_bank_letters(answer: str | None, order: str | None) -> str | None:
    return order[LETTERS.index(answer)] if answer and order else answer
