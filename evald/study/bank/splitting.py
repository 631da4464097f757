"""Options that were typed into one text: a cell of their own, or the end of the question."""

import re
from itertools import pairwise, product

from evald.study.bank.cells import RowError, quoted
from evald.study.bank.labels import ALPHABETS, MARK, PREFIX, SPECIES, mark_label

# Each starts with the character before the mark, which lets the regex engine skip ahead.
_MARKS = re.compile(rf"[\s;|,?？。；，：](?![a-z]{{2}}){MARK}")
_LINE_MARKS = re.compile(rf"\n[ \t]*+(?:[-*•] )?{MARK}")
_SEARCHES = tuple(product((False, True), (_LINE_MARKS, _MARKS)))
_BY_FIRST_LABEL = {alphabet[0]: alphabet for alphabet in ALPHABETS}
_NEIGHBOURS = frozenset(pair for alphabet in ALPHABETS for pair in pairwise(alphabet))
# What follows the options in a pasted question must not become part of the last one.
_AFTERWORD = re.compile(
    r"\s(?:(?:correct |right )?answer|ans|explanation|rationale|答案|解析) ?[:：]"
    r"|\n[ *]*+(?:(?:key|correct(?: option| choice)?|answer key|solution|discussion|references?)\** ?[:：]"
    r"|(?:the )?(?:correct |right |best )?answer(?: is\b|\*+:|:| [-–=] ))",
    re.IGNORECASE,
)
_FOREWORD = re.compile(r"(?:options|choices|answer choices|(?:choose|select) one) ?:\s*", re.IGNORECASE)
_BULLET = re.compile(r"[-*•●○◦▪·]\s+")
_CONTINUATION = re.compile(r"(?!(?:von|van|de) )[a-z]{2,}(?:[ ,.]|\Z)")
_HEADING = re.compile(r"(?:options|choices|answer choices) ?:\Z", re.IGNORECASE)
_SEPARATORS = " \t\n;|,；，"
_MAX_STARTS = 8

Labelled = list[tuple[str, str]]


def split_cell(cell: str) -> Labelled | list[str]:
    """By their marks, or failing those by line, bar or semicolon."""
    if foreword := _FOREWORD.match(cell):
        cell = cell[foreword.end() :]
    if found := _split(cell):
        return found
    cell = _without_afterword(cell)
    parts = [line for line in map(str.strip, cell.split("\n")) if line]
    if len(parts) < 2:
        if "|" in cell:  # No option's own text holds a bar.
            return cell.rstrip("|").split("|")
        parts = next((cell.rstrip(mark).split(mark) for mark in ";；" if mark in cell), parts)
    parts = [part.strip() for part in parts]
    if all(map(_BULLET.match, parts)):
        return [part[1:] for part in parts]
    _check_unmarked(parts)
    return parts


def _check_unmarked(parts: list[str]) -> None:
    """A line that is no option, or half of one, would move every key after it."""
    marks = [None if SPECIES.match(part) else PREFIX.match(part) for part in parts]
    if all(marks):
        return
    labels = [mark_label(mark) if mark else "" for mark in marks]
    capitals = sum(part[:1].isupper() for part in parts)
    if any(pair in _NEIGHBOURS for pair in pairwise(labels)):
        odd = parts[labels.index("")]
    elif capitals > 1 and parts[0][:1].isupper():
        odd = next(filter(_CONTINUATION.match, parts), "")
    else:
        return
    if odd:
        raise RowError(
            f"it is not clear whether {quoted(odd)} is an option. "
            "Put each option on a line of its own, lettered in order, with nothing before the first"
        )


def _without_afterword(text: str) -> str:
    # The search is slow, and most texts have nothing that it could find.
    possible = ":" in text or "：" in text or "nswer" in text or "NSWER" in text
    return text[: afterword.start()] if possible and (afterword := _AFTERWORD.search(text)) else text


def split_question(text: str) -> tuple[str, Labelled] | None:
    """The stem and the options after it. A numbered list in the stem gives way to lettered options."""
    for numbered, pattern in _SEARCHES:
        starts = [
            mark.start() + 1
            for mark in pattern.finditer(text)
            if (label := mark_label(mark)) in _BY_FIRST_LABEL and label.isdigit() == numbered
        ]
        for start in reversed(starts[-_MAX_STARTS:]):
            if found := _split(text[start:]):
                stem = text[:start].rstrip()
                heading = stem.endswith(":") and _HEADING.search(stem, max(0, len(stem) - 20))
                return stem[: heading.start()].rstrip() if heading else stem, found
    return None


def _split(text: str) -> Labelled | None:
    """The options of a text that starts with the first one's mark."""
    text = f"\n{_without_afterword(text)}"
    marks = list(_LINE_MARKS.finditer(text))
    if not marks or marks[0].start() or SPECIES.match(text, 1):
        return None
    if (alphabet := _BY_FIRST_LABEL.get(mark_label(marks[0]))) is None:
        return None
    first, labelled = marks[0], [(label, mark) for mark in marks if (label := mark_label(mark)) in alphabet]
    if len(labelled) > 1 and labelled[1][0] == alphabet[1]:
        _check_last(text, labelled[-1][1], alphabet[len(labelled) : len(labelled) + 1])
        ends = [mark.start() for _, mark in labelled[1:]] + [len(text)]
        return [
            (label, text[mark.end() : end].strip(_SEPARATORS))
            for (label, mark), end in zip(labelled, ends, strict=True)
        ]
    texts = _inline_texts(text, first, alphabet)
    return list(zip(alphabet, texts, strict=False)) if len(texts) > 1 else None


def _check_last(text: str, last: re.Match[str], following: tuple[str, ...]) -> None:
    """The last option must not swallow one that lost its line break or its full stop."""
    if (
        not following
        or text.find(following[0].lower() if last[0].islower() else following[0], last.end()) < 0
    ):
        return
    if bare := re.compile(rf"\n{following[0]} ").search(text, last.end()):
        raise _unclear(text, bare)
    for mark in _MARKS.finditer(text, last.end() + 1):
        is_next = (mark_label(mark),) == following and mark.group("open", "close") == last.group(
            "open", "close"
        )
        if is_next and text[mark.end() :].strip(_SEPARATORS) and not SPECIES.match(text, mark.start() + 1):
            raise _unclear(text, mark)


def _inline_texts(text: str, first: re.Match[str], alphabet: tuple[str, ...]) -> list[str]:
    """Cut at each next letter in the first one's style, where it cannot be part of an option's text."""
    style, lower = first.group("open", "close"), first[0].islower()
    alike = [
        mark
        for mark in _MARKS.finditer(text, first.end())
        if mark.group("open", "close") == style and mark[0].islower() == lower
    ]
    texts: list[str] = []
    last = first
    for index, mark in enumerate(alike, 1):
        label, count = mark_label(mark), len(texts) + 1
        is_next = count < len(alphabet) and label == alphabet[count]
        if not is_next and label not in alphabet[count - 1 : count + 2]:
            continue
        start, begins = mark.start() + 1, last.end()
        before = text[begins : min(start, begins + 40)].strip()
        if SPECIES.match(text, start):
            if is_next and before.isalpha():  # "A. tetani B. botulinum C. difficile"
                raise _unclear(text, mark)
        elif not before:
            if is_next and not texts:
                return []  # "Hepatitis A. B. ...": that A ended an option, and began none.
        elif not _ends_option(text, mark, alike[index : index + 1], alphabet[count : count + 1]):
            if not is_next:
                raise _unclear(text, mark)
            texts.append(text[begins:start].strip(_SEPARATORS))
            last = mark
    rest = text[last.end() :].strip(_SEPARATORS)
    # A last "E. something" after options that all start in capitals may be an organism.
    if len(texts) > 1 and style[1] == "." and rest[:2].islower() and all(own[:1].isupper() for own in texts):
        raise _unclear(text, last)
    return [*texts, rest]


def _ends_option(
    text: str, mark: re.Match[str], following: list[re.Match[str]], expected: tuple[str, ...]
) -> bool:
    """Whether it is the "B." of "Hepatitis B.", with nothing between it and the next option."""
    if following and (mark_label(following[0]),) != expected:
        return False
    return not text[mark.end() : following[0].start() if following else None].strip(_SEPARATORS)


def _unclear(text: str, mark: re.Match[str]) -> RowError:
    return RowError(
        f"it is not clear whether {quoted(text[mark.start() + 1 :])} starts an option. "
        "Put each option on a line of its own, lettered in order"
    )
