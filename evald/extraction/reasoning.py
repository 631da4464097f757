"""Tell a model's reasoning from what it says to the user."""

import json
import re
from collections.abc import Iterator

from evald.extraction.patterns import pattern

Span = tuple[int, int]

_NAMES = r"(?:seed:)?(?:think(?:ing)?|thoughts?|reasoning|scratchpad)"

# Each pattern starts with a literal, which `re` finds fast, and runs only on texts that hold that character.
# A group's name is its role and its family: a block ends only at a closing mark of its own family.
_MARKS = {
    "<": pattern(
        r"<(?i:(?P<open_reason>reasoning>)|(?P<close_reason>/reasoning>)"
        rf"|(?P<open_think>{_NAMES}(?: \w+=[^<>\n]{{1,80}})?>|\|(?:begin_of_thought|start_thinking)\|>"
        r"|unused94>|\|channel>thought)"
        rf"|(?P<close_think>/{_NAMES}>|\|(?:end_of_thought|end_thinking)\|>|unused95>|channel\|>)"
        r"|(?P<open_harmony>\|channel\|>(?:analysis|commentary)(?:<\|message\|>)?)"
        r"|(?P<close_harmony>\|(?:end\|><\|)?(?:start\|>assistant<\|)?channel\|>final"
        r"(?: ?<\|constrain\|>\w{1,20})?(?:<\|message\|>)?))"
    ),
    "[": pattern(r"\[(?i:(?P<open_think>think\])|(?P<close_think>/think\]))"),
    "◁": pattern(r"◁(?:(?P<open_think>think▷)|(?P<close_think>/think▷))"),
}

# Reasoning marked by plain words, which count only at the very start. One closing for each group.
_PREAMBLE = pattern(r"\s{0,8}+(?:(analysis(?=[A-Z]))|(#{1,3} Thinking\n)|(Thinking\.\.\.\n))")
_PREAMBLE_ENDS = (
    pattern(r"assistantfinal|\Z"),
    pattern(r"\n#{1,3} Final Response|\n(?=#{1,3} (?:Final )?(?:Answer|Response))|\Z"),
    pattern(r"\.\.\.done thinking\.|\Z"),
)


def split_reasoning(text: str) -> tuple[str, str]:
    """Return the reasoning and the visible reply, without the marks between them."""
    blocks = reasoning_blocks(text)
    if not blocks:
        return "", text
    edges = [0, *(edge for outer, _ in blocks for edge in outer), len(text)]
    visible = (text[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True))
    reasoning = (text[start:end].strip() for _, (start, end) in blocks)
    return "\n".join(filter(None, reasoning)), "\n".join(filter(None, visible))


def without_reasoning(text: str) -> tuple[str, int]:
    """Return the visible reply and its offset in `text`. Later blocks are blanked, so offsets hold."""
    blocks = reasoning_blocks(text)
    if not blocks:
        return text, 0
    position = offset = blocks.pop(0)[0][1] if not text[: blocks[0][0][0]].strip() else 0
    parts = []
    for (start, end), _ in blocks:
        parts += [text[position:start], "\n".rjust(end - start)]
        position = end
    return "".join([*parts, text[position:]]), offset


def reasoning_blocks(text: str) -> list[tuple[Span, Span]]:
    """Return each block's span with its marks, and without them."""
    marks: list[re.Match[str]] = []
    for first, mark in _MARKS.items():
        if first in text:
            marks += mark.finditer(text, text.find(first))
    preamble = _PREAMBLE.match(text)
    if preamble and (closing := _PREAMBLE_ENDS[(preamble.lastindex or 1) - 1].search(text, preamble.end())):
        return [((0, closing.end()), (preamble.end(), closing.start()))]
    if not marks or is_json(text):
        return []
    return _pair(iter(sorted(marks, key=re.Match.start)), len(text))


def _pair(marks: Iterator[re.Match[str]], length: int) -> list[tuple[Span, Span]]:
    blocks = []
    for mark in marks:
        role, _, family = (mark.lastgroup or "").partition("_")
        if role == "close":
            # The chat template opened this block, so all that came before is reasoning.
            blocks = [((0, mark.end()), (0, mark.start()))]
            continue
        closing = next((later for later in marks if later.lastgroup == f"close_{family}"), None)
        inner_end, outer_end = closing.span() if closing else (length, length)
        blocks.append(((mark.start(), outer_end), (mark.end(), inner_end)))
    return blocks


def is_json(text: str) -> bool:
    """Tell whether the reply is one JSON value, maybe fenced. What its strings hold marks nothing."""
    try:
        json.loads(text.strip().strip("`").removeprefix("json"))
    except (ValueError, RecursionError):
        return False
    return True
