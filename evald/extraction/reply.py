"""From a whole reply to its answer and confidence."""

import re
from collections.abc import Mapping, Sequence

import msgspec

from evald.extraction.reasoning import Span, without_reasoning
from evald.extraction.scales import BOUNDS, Scale

_ANSWER = re.compile(r"(?i:answer)[\"*]*:[\s\"*(]{0,9}([A-Z])\b")
_CONFIDENCE = re.compile(r"(?i:confidence)[\"*]*:[\s\"*]{0,9}(\d{1,3})\b(?!\.\d)")


class Extraction(msgspec.Struct, frozen=True, gc=False):
    """What a reply states. The spans are character offsets into the reply."""

    answer: str | None = None
    confidence: float | None = None
    answer_span: Span | None = None
    confidence_span: Span | None = None


def extract(
    text: str,
    options: Sequence[str] | Mapping[str, str] | int | None,
    scale: Scale = "0-10",
    *,
    cut_off: bool = False,
) -> Extraction:
    """Read the labelled letter and confidence of a reply."""
    visible, offset = without_reasoning(text)
    text = " " * offset + visible
    answer, stated = _ANSWER.search(text), _CONFIDENCE.search(text)
    low, high = BOUNDS[scale]
    if stated and (not low <= int(stated[1]) <= high or (cut_off and stated.end() == len(text))):
        stated = None
    return Extraction(
        answer[1] if answer else None,
        int(stated[1]) / high if stated else None,
        answer.span(1) if answer else None,
        stated.span(1) if stated else None,
    )
