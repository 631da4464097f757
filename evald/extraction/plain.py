"""A reply in lower case and out of its Markdown, LaTeX and HTML, with every character where it was."""

import re
from collections.abc import Iterable
from typing import TypeVar

from evald.extraction.patterns import pattern

# How far any rule looks from its keyword. This bound is what keeps time linear in the reply's length.
REACH = 300
_AT_EACH_END = 500
_Place = TypeVar("_Place")

_DRESS = '*_`"${}#'
_WIDE = {
    **dict.fromkeys("“”„«»「」\u00a0\u202f\u2009\u3000\u200b\ufeff", " "),
    **dict(zip("：（）【】，％／．’–−‑～", ":()[],%/.'---~", strict=True)),
    **dict(zip("ａｂｃｄｅ", "abcde", strict=True)),
}
_LATEX = pattern(r"\\(?:text(?:bf|it|rm|sf|tt)?|math(?:bf|rm|it|sf)|bf|q?quad|left|right|n(?![e])|(?![a-z]))")
_LATEX_GAP = pattern(r"\\[][(),;! ]")
_TAG = pattern(r"<(?:(/?)([a-z][a-z ]{0,19})/?|\|[a-z ]{1,20}\|)>")
# The brackets of a format, kept around the value: "Answer: <B>".
_FILLED_BLANK = pattern(r"<(?<=: <)([a-z]|\d[\d./%]{0,6}+)>(?= {0,8}+(?:[\n,]|$))")
_STRUCK_OUT = pattern(r"~~[^~\n]{1,80}+~~")
# The stop in "B. Heparin" ends no sentence, but the one in "I choose B. If she bleeds" does.
_OPENS_SENTENCE = pattern(r"\. ++(?:if|should|after|when|for|however|although|while|but|my|i|the|this)\b")
_SENTENCE_END = pattern(r"[.!?](?=\s|$)(?<!\b[a-z]\.)(?<!\bvs\.)|[\n。]")


def undress(text: str) -> str:
    """Return `text` as the rules read it. The length does not change, so offsets carry over."""
    if text.isascii():
        plain = text.lower()
    else:
        plain = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
        for wide, narrow in _WIDE.items():
            if wide in plain:
                plain = plain.replace(wide, narrow)
    if "\\" in plain:
        plain = _LATEX.sub(_blank, _LATEX_GAP.sub("  ", plain))
    if "~" in plain:
        plain = _STRUCK_OUT.sub(_blank, plain)
    for mark in _DRESS:
        if mark in plain:
            plain = plain.replace(mark, " ")
    if "\r" in plain or "\t" in plain:
        plain = plain.replace("\r", " ").replace("\t", " ")
    return _TAG.sub(_untag, _FILLED_BLANK.sub(r" \1 ", plain)) if "<" in plain else plain


def _blank(match: re.Match[str]) -> str:
    return " \n" if match[0] == "\\n" else " " * len(match[0])


def _untag(tag: re.Match[str]) -> str:
    """`<answer>` becomes a label on a new line, `</answer>` a line's end, and `<b>` nothing."""
    closing, name = tag.groups()
    if name in ("b", "i", "u", "em", "strong"):
        return _blank(tag)
    if closing or name in (None, "br", "br ", "p", "s", "eos", "end of turn"):
        return "\n".ljust(len(tag[0]))
    return f"\n{name}:".ljust(len(tag[0]))


def find_all(plain: str, words: Iterable[str]) -> list[int]:
    """Return the offsets of the words, in order. `str.find` is many times faster than a pattern."""
    found = []
    for word in words:
        # A search for one character is faster still, and rules out whole scripts at once.
        at = plain.find(word) if word[0] in plain else -1
        while at >= 0:
            found.append(at)
            at = plain.find(word, at + 1)
    found.sort()
    return both_ends(found)


def both_ends(places: list[_Place]) -> list[_Place]:
    """Drop the middle of a list so long that it comes from a model stuck in a loop."""
    return places if len(places) <= 2 * _AT_EACH_END else places[:_AT_EACH_END] + places[-_AT_EACH_END:]


def skip(plain: str, at: int, characters: str) -> int:
    """Return the first offset from `at` that holds none of the characters."""
    stretch = plain[at : at + REACH]
    return at + len(stretch) - len(stretch.lstrip(characters))


def sentence_start(plain: str, at: int) -> int:
    """Return where the sentence that holds offset `at` begins."""
    floor = at - REACH if at > REACH else 0
    floor = plain.rfind("\n", floor, at) + 1 or floor
    floor = max(plain.rfind("? ", floor, at) + 2, floor) if plain.find("? ", floor, at) > 0 else floor
    while (stop := plain.rfind(". ", floor, at)) > floor:
        if _SENTENCE_END.match(plain, stop) or _OPENS_SENTENCE.match(plain, stop):
            return stop + 2
        at = stop
    return floor


def sentence_end(plain: str, at: int) -> int:
    """Return where the sentence that holds offset `at` ends, before its full stop."""
    stop = _SENTENCE_END.search(plain, at, at + REACH)
    return stop.start() if stop else min(at + REACH, len(plain))


_ONE_ROW_BELOW = pattern(r"[^\n]*+\n *+\|[ :|-]++\n *+(\|[^\n]++)(?!\n *+\|)")


def cell_below(plain: str, at: int) -> int | None:
    """Return the start of the value under a heading at `at`, in a Markdown table of one row."""
    row = _ONE_ROW_BELOW.match(plain, at, at + 4 * REACH)
    if not row:
        return None
    floor = max(at - REACH, 0)
    column = plain.count("|", max(plain.rfind("\n", floor, at), floor), at)
    *passed, rest = row[1].split("|", column)
    return row.end(1) - len(rest) if 0 < column == len(passed) else None
