"""A question's options, from columns, a list, an object or one text."""

import re
from collections.abc import Sequence
from typing import Any

from evald.study.bank.cells import RowError, quoted, text_of, unpacked
from evald.study.bank.labels import LABEL, PREFIX, SPECIES, in_order, label_of, mark_label
from evald.study.bank.splitting import split_cell
from evald.study.question import LETTERS

# Texts in order, and the labels that the file gave them: none, or one each.
Options = tuple[tuple[str, ...], tuple[str, ...]]

_LETTERED = {tuple(LETTERS[:count]) for count in range(2, 27)}
_NAMED_LABEL = re.compile(rf"(?:(?:option|choice|opt|op)[\s_-]*)?[(\[]?({LABEL})[)\].:]?", re.IGNORECASE)
_LIKE_SPECIES = re.compile(r"[A-Z]\. ?[a-z]{4,}$")
_PADDING = frozenset(("nan", "NaN", "NA", "N/A", "n/a", "NULL", "null", "None", "-", "–", "—"))
_LABEL_NAMES = ("label", "key", "letter", "id", "aid")
_TEXT_NAMES = ("text", "value", "content", "option", "choice", "atext", "answer")


def read_options(value: Any) -> Options:
    if type(value) is str:
        value = unpacked(value)
    if type(value) is dict:
        labels = tuple(value)
        if labels in _LETTERED:
            return from_cells(list(value.values()), labels)
        if isinstance(value.get("text"), list):  # As ARC and its kin have them.
            return _from_lists(value["text"], value.get("label"))
        return from_labelled(list(value.items()))
    if type(value) is list:
        if value and all(type(item) is dict for item in value):
            return from_labelled(
                [_labelled(item, letter) for item, letter in zip(value, _count(value), strict=True)]
            )
        return from_cells(value, ())
    parts: list[Any] = split_cell(text_of(value, "the options"))
    return from_labelled(parts) if parts and type(parts[0]) is tuple else from_cells(parts, ())


def places_of(items: list[dict[str, Any]]) -> list[int]:
    """Where each object of a list comes once the options are in their labels' order."""
    pairs = [_labelled(item, letter) for item, letter in zip(items, _count(items), strict=True)]
    order, _ = from_labelled([(label, str(position)) for position, (label, _) in enumerate(pairs)])
    return [order.index(str(position)) for position in range(len(items))]


def _count(items: Sequence[Any]) -> str:
    if len(items) > len(LETTERS):
        raise RowError(f"it has {len(items):,} options, and the limit is {len(LETTERS)}")
    return LETTERS[: len(items)]


def _from_lists(texts: list[Any], labels: Any) -> Options:
    if labels is None:
        return from_cells(texts, ())
    if not isinstance(labels, list) or len(labels) != len(texts):
        raise RowError("the options' labels and texts differ in number. Give each text one label")
    return from_labelled(list(zip(labels, texts, strict=True)))


def _labelled(item: dict[str, Any], letter: str) -> tuple[Any, Any]:
    if len(item) == 1 and _NAMED_LABEL.fullmatch(name := next(iter(item))):
        return name, item[name]
    item = {name.lower(): value for name, value in item.items()}
    label = next((item[name] for name in _LABEL_NAMES if name in item), letter)
    return label, next((item[name] for name in _TEXT_NAMES if name in item), item)


def from_labelled(pairs: Sequence[tuple[Any, Any]]) -> Options:
    """In their labels' order, so that each keeps its letter."""
    names = tuple([str(label) for label, _ in pairs])
    if names in _LETTERED:
        return from_cells([text for _, text in pairs], names)
    _count(pairs)
    labels = tuple(
        label_of(found[1]) if (found := _NAMED_LABEL.fullmatch(name.strip())) else name for name in names
    )
    if (ordered := in_order(labels)) is None:
        raise _misnumbered(labels)
    texts = dict(zip(labels, [text for _, text in pairs], strict=True))
    return from_cells([texts[label] for label in ordered], ordered)


def _misnumbered(labels: Sequence[str]) -> RowError:
    return RowError(
        f"the options are marked {quoted(', '.join(labels))}. Mark them A, B, C and so on, "
        "with none left out or repeated, and check the key"
    )


def from_cells(cells: Sequence[Any], labels: tuple[str, ...]) -> Options:
    """Empty cells at the end are options that this question does not have."""
    try:
        are_plain = "\r" not in "".join(cells)
    except TypeError:
        are_plain = False
    if are_plain:
        texts = tuple(map(str.strip, cells))
    else:
        texts = tuple([text_of(cell, "an option") for cell in cells])
    if texts and texts[-1] in _PADDING:
        texts = _unpadded(texts)
    if "" in texts:
        count = texts.index("")
        if any(texts[count:]):
            raise RowError(
                f"option {_count(texts[: count + 1])[-1]} is empty, but a later one is not. "
                "Fill it in, or close the gap and check the key"
            )
        texts, labels = texts[:count], labels[:count]
    if not 2 <= len(texts) <= 26:
        _count(texts)
        found = f"only the option {quoted(texts[0])}" if texts else "no options"
        raise RowError(
            f"it has {found}. A question needs 2 to 26; in one cell, letter them or give each its own line"
        )
    return _without_prefixes(texts, labels) if PREFIX.match(texts[0]) else (texts, labels)


def _unpadded(texts: tuple[str, ...]) -> tuple[str, ...]:
    """A last "N/A" or "-" may be an option. Two of them fill unused columns, as does pandas' "nan"."""
    count = len(texts)
    while count and texts[count - 1] == texts[-1]:
        count -= 1
    unused = len(texts) - count
    return texts[:count] + ("",) * unused if unused > 1 or texts[-1] == "nan" else texts


def _without_prefixes(texts: tuple[str, ...], labels: tuple[str, ...]) -> Options:
    """Letters are prefixes only if every option has one and together they count from A."""
    marks = [mark for text in texts if (mark := PREFIX.match(text)) and mark.end() < len(text)]
    if len(marks) < len(texts) or any(map(SPECIES.match, texts)):
        return texts, labels
    own = tuple(map(mark_label, marks))
    ordered = in_order(own)
    if own != ordered and all(map(_LIKE_SPECIES.match, texts)):
        if ordered is None:
            return texts, labels
        raise RowError(
            f"it is not clear whether the letter in {quoted(texts[0])} is the option's own or part of its "
            "text. Put the options in their letters' order, or write the names in full"
        )
    if ordered is None:
        if ("A" in own or len(own) > 2) and set(own) <= set(LETTERS[: len(own) + 1]):
            raise _misnumbered(own)
        return texts, labels
    if labels and own != labels and (own != ordered or ordered[0].isdigit()):
        # Under letters of their own, "2) ..." may be text, and "B. ..." in column A is a contradiction.
        if ordered[0].isdigit():
            return texts, labels
        raise RowError(f"options {', '.join(labels)} start with {', '.join(own)}. Make the letters agree")
    bare = {label: text[mark.end() :] for label, text, mark in zip(own, texts, marks, strict=True)}
    return tuple([bare[label] for label in ordered]), ordered if own == ordered else Shuffled(ordered)


class Shuffled(tuple[str, ...]):
    """The labels of options that the file lists in another order, so that a position is ambiguous."""
