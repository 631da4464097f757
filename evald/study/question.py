"""A multiple-choice question, whatever file it came from."""

from hashlib import sha256
from string import ascii_uppercase as LETTERS

import orjson
from msgspec import Struct

__all__ = ["LETTERS", "FieldValue", "Question"]

FieldValue = str | int | float | bool


class Question(Struct, frozen=True, omit_defaults=True, gc=False):
    id: str
    text: str
    options: tuple[str, ...]
    gold: str  # the right option's letter
    context: str = ""  # a passage shown above the question
    fields: dict[str, FieldValue] = {}  # kept for breakdowns, never shown to a model

    def fingerprint(self) -> str:
        """Stands for all that a model sees, so a corrected key or a new id keeps its replies."""
        return sha256(orjson.dumps((self.context, self.text, self.options))).hexdigest()[:20]
