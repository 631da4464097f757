"""Options that a bank does not list, and keys that have no column."""

from collections.abc import Sequence
from typing import Any

from evald.study.bank.cells import RowError, quoted, text_of, unpacked
from evald.study.bank.giveaways import is_marked
from evald.study.bank.options import Options, Shuffled, places_of
from evald.study.bank.splitting import split_cell, split_question
from evald.study.question import LETTERS
from evald.study.shuffling import fixed_order
from evald.tables.text import name_key

TRUE_OR_FALSE = ("True", "False")
_WORDS = {word: word for word in ("true", "false", "yes", "no", "maybe")}
_WORDS |= {"t": "true", "f": "false", "y": "yes", "n": "no"}
_FLAGS = frozenset(("correct", "iscorrect", "isanswer", "isright", "iskey"))
_SET = frozenset(("true", "1", "1.0", "yes", "y", "x"))
_UNSET = frozenset(("false", "0", "0.0", "no", "n", ""))


def verdict_of(key: str) -> str | None:
    """The word for which a key such as "TRUE", "T" or "Yes." stands."""
    return _WORDS.get(key.casefold().removesuffix("."))


def with_distractors(question: str, right: str, cells: Sequence[Any]) -> tuple[str, ...]:
    if len(right) == 1 and right.isalpha() and split_question(question):
        raise RowError(
            f"it has distractors, but its answer {quoted(right)} seems to be the letter of an option in the "
            "question. Remove the distractors, or write the answer out"
        )
    wrong: list[Any] = list(cells)
    if len(cells) == 1:
        value = unpacked(cells[0])
        wrong = value if type(value) is list else split_cell(text_of(value, "the distractors"))
    texts = [text_of(cell[1] if type(cell) is tuple else cell, "a distractor") for cell in wrong]
    options = {right, *filter(None, texts)}
    if not 2 <= len(options) <= len(LETTERS):
        raise RowError(f"it has {len(options) - 1:,} distractors beside its answer. A question needs 1 to 25")
    return fixed_order(options, question)


def _flags(value: Any) -> list[tuple[int, str]]:
    """Each flag in a list of objects, with its object's position."""
    items = unpacked(value) if type(value) is str and "{" in value else value
    if type(items) is not list or not items or not all(type(item) is dict for item in items):
        return []
    return [
        (position, text_of(flag, "an option's flag").casefold())
        for position, item in enumerate(items)
        for name, flag in item.items()
        if name_key(name) in _FLAGS
    ]


def has_flags(value: Any) -> bool:
    return bool(_flags(value))


def flagged(value: Any, options: Options) -> set[int] | None:
    """Which of the options say that they are correct. None if they have no flags."""
    if not (flags := _flags(value)):
        return None
    for _, flag in flags:
        if flag not in _SET and flag not in _UNSET:
            raise RowError(f"an option's flag is {quoted(flag)}. Write true or false")
    if isinstance(options[1], Shuffled):
        raise RowError("the flagged options are lettered out of order. Put them in their letters' order")
    places = places_of(unpacked(value))
    return {places[position] for position, flag in flags if flag in _SET} & set(range(len(options[0])))


def marked(options: Sequence[str]) -> set[int] | None:
    return {position for position, option in enumerate(options) if is_marked(option)} or None


def only_one(positions: set[int]) -> int:
    if len(positions) != 1:
        raise RowError(f"{len(positions)} of its options are flagged as correct. Flag exactly one")
    return min(positions)
