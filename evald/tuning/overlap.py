"""Settings that were chosen on a test question flatter the result on it."""

import unicodedata
from collections.abc import Iterable

from evald.errors import InputError
from evald.study.question import Question

# A stem this long is a case of its own, whatever its options. "Which is true?" is not.
_TELLING_LENGTH = 200
_SHOWN = 5
_TYPOGRAPHY = str.maketrans("‘’“”‐–—−", "''\"\"----", "\u00ad\u200b\u200c\u200d\u2060\ufeff")

Identity = tuple[str, frozenset[str]]


def refuse_overlap(development: Iterable[Question], test: Iterable[Question], names: tuple[str, str]) -> None:
    ids: dict[Identity, list[str]] = {}
    for question in development:
        ids.setdefault(_identity(question), []).append(question.id)
    shared = [(own, question.id) for question in test for own in ids.pop(_identity(question), ())]
    if shared:
        pairs = ", ".join(f"{own[:80]!r} is {theirs[:80]!r}" for own, theirs in shared[:_SHOWN])
        raise InputError(
            f"the test bank {names[1]} also holds {len(shared):,} of the questions in {names[0]}: "
            f"{pairs}{', ...' * (len(shared) > _SHOWN)}. Remove them from one of the two. Nothing was sent."
        )


def _identity(question: Question) -> Identity:
    stem = _squeezed(question.context + question.text)
    return stem, frozenset(() if len(stem) >= _TELLING_LENGTH else map(_squeezed, question.options))


def _squeezed(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    return "".join(text.casefold().split()).rstrip(".?:")
