"""Options that were typed into one text: a cell of their own, or the end of the question."""

import re
from itertools import pairwise, product

from evald.study.bank.cells import RowError, quoted
from evald.study.bank.labels import ALPHABETS, MARK, SPECIES, mark_label

_MARKS = re.compile(rf"(?<![^\s;|,?？。；，：]){MARK}")
_LINE_MARKS = re.compile(rf"^[ \t]*+(?:[-*•] )?{MARK}", re.MULTILINE)
_BY_FIRST_LABEL = {alphabet[0]: alphabet for alphabet in ALPHABETS}
# What follows the options in a pasted question must not become part of the last one.
_AFTERWORD = re.compile(
    r"\s(?:(?:correct |right )?answer|ans|explanation|rationale|答案|解析) ?[:：]", re.IGNORECASE
)
_HEADING = re.compile(r"(?:options|choices|answer choices) ?:\Z", re.IGNORECASE)
_SEPARATORS = " \t\n;|,；，"
_MAX_STARTS = 8

Labelled = list[tuple[str, str]]


def split_cell(cell: str) -> Labelled | list[str]:
    """By their marks, or failing those by line, bar or semicolon."""
    lines = [line for line in map(str.strip, cell.split("\n")) if line]
    if found := _from_mark(cell, 0):
        return found
    if len(lines) > 1:
        return lines
    return next((cell.rstrip(mark).split(mark) for mark in "|;；" if mark in cell), lines)


def split_question(text: str) -> tuple[str, Labelled] | None:
    """The stem and the options after it. A numbered list in the stem gives way to lettered options."""
    for numbered, pattern in product((False, True), (_LINE_MARKS, _MARKS)):
        starts = [
            mark
            for mark in pattern.finditer(text, 1)
            if (label := mark_label(mark)) in _BY_FIRST_LABEL and label.isdigit() == numbered
        ]
        for start in reversed(starts[-_MAX_STARTS:]):
            if found := _from_mark(text, start.start()):
                stem = text[: start.start()].rstrip()
                heading = _HEADING.search(stem, max(0, len(stem) - 20))
                return stem[: heading.start()].rstrip() if heading else stem, found
    return None


def _from_mark(text: str, start: int) -> Labelled | None:
    text = text[start:]
    if afterword := _AFTERWORD.search(text):
        text = text[: afterword.start()]
    first = _LINE_MARKS.match(text)
    if not first or SPECIES.match(text) or (alphabet := _BY_FIRST_LABEL.get(mark_label(first))) is None:
        return None
    by_line = [mark for mark in _LINE_MARKS.finditer(text) if mark_label(mark) in alphabet]
    if len(by_line) > 1 and mark_label(by_line[1]) == alphabet[1]:
        marks = by_line
    else:
        marks = _inline_marks(text, first, alphabet)
    if len(marks) < 2:
        return None
    ends = [mark.start() for mark in marks[1:]] + [len(text)]
    return [
        (mark_label(mark), text[mark.end() : end].strip(_SEPARATORS))
        for mark, end in zip(marks, ends, strict=True)
    ]


def _style(mark: re.Match[str]) -> tuple[str | None, str | None, bool]:
    return mark["open"], mark["close"], (mark["enclosed"] or mark["bare"] or "").islower()


def _inline_marks(text: str, first: re.Match[str], alphabet: tuple[str, ...]) -> list[re.Match[str]]:
    """Each next letter in the first one's style, where it cannot be part of an option's text."""
    style = _style(first)
    alike = [mark for mark in _MARKS.finditer(text, first.end()) if _style(mark) == style]
    taken = [first]
    for mark, following in pairwise([*alike, None]):
        assert mark is not None
        label, count = mark_label(mark), len(taken)
        expected = alphabet[count : count + 1]
        if label not in alphabet[count - 1 : count + 2]:
            continue
        if SPECIES.match(text, mark.start()):
            # Unless the options are "A. tetani B. botulinum C. difficile".
            if (label,) == expected and text[taken[-1].end() : mark.start()][:40].strip().isalpha():
                raise _unclear(text, mark)
            continue
        if not text[taken[-1].end() : min(mark.start(), taken[-1].end() + 9)].strip():
            if count == 1 and (label,) == expected:
                return []  # "Hepatitis A. B. ...": that A ended an option, and began none.
            continue
        ends_option = not text[mark.end() : following.start() if following else None].strip(_SEPARATORS)
        if ends_option and (following is None or (mark_label(following),) == expected):
            continue
        if (label,) != expected:
            raise _unclear(text, mark)
        taken.append(mark)
    # A last "E. something" after options that all start in capitals may be an organism.
    initials = [text[mark.end() : mark.end() + 4].lstrip()[:2] for mark in taken]
    capitals = all(initial[:1].isupper() for initial in initials[:-1])
    if len(taken) > 2 and first["close"] == "." and capitals and initials[-1].islower():
        raise _unclear(text, taken[-1])
    return taken


def _unclear(text: str, mark: re.Match[str]) -> RowError:
    return RowError(
        f"it is not clear whether {quoted(text[mark.start() :])} starts an option. "
        "Put each option on a line of its own, lettered in order"
    )
