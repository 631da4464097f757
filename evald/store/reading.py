"""From a reply to its status, answer and confidence, by the rules."""

import math
import re
from collections.abc import Sequence

from evald.extraction import Extraction, extract
from evald.extraction.scales import Scale
from evald.store.status import Status
from evald.study.question import Question
from evald.study.shuffling import as_shown, in_bank_letters
from evald.wire.messages import Stop, Token

NOTHING = Extraction(None, None, None, None)
_BARE_NUMBER = re.compile(r"\W*(?:([A-Z])\W+)?(\d[\d.,/% ]{0,10})\W*")
_LABEL = "Confidence: "


def read_text(text: str, stop: Stop, question: Question, order: str | None, scale: Scale) -> Extraction:
    if stop == "refusal":
        return NOTHING
    if order is None:
        return extract(text, question.options, scale, cut_off=stop == "length")
    found = extract(text, as_shown(question, order).options, scale, cut_off=stop == "length")
    answer = in_bank_letters(found.answer, order)
    return Extraction(answer, found.confidence, found.answer_span, found.confidence_span)


def read_follow_up(text: str, stop: Stop, question: Question, order: str | None, scale: Scale) -> Extraction:
    """Here a number alone, or after a letter, is the confidence, since nothing else was asked for."""
    bare = _BARE_NUMBER.fullmatch(text) if stop == "end" and len(text) < 40 else None
    if not bare:
        return read_text(text, stop, question, order, scale)
    answer = bare[1] and read_text(bare[1], stop, question, order, scale).answer
    confidence = extract(_LABEL + bare[2], question.options, scale).confidence
    return Extraction(
        answer, confidence, bare.span(1) if answer else None, None if confidence is None else bare.span(2)
    )


def token_probability(text: str, found: Extraction, tokens: Sequence[Token]) -> float | None:
    """The probability of the answer's letter at the place where it was written, in any spelling."""
    if not found.answer or not found.answer_span:
        return None
    # Counted from the end, since the tokens may start with reasoning that the text lacks.
    end = len(text.rstrip()) + len(joined := "".join(token.text for token in tokens)) - len(joined.rstrip())
    first, last = found.answer_span
    for token in reversed(tokens):
        start = end - len(token.text)
        if start < last and end > first and _letter(token.text) == found.answer:
            spellings = (logprob for other, logprob in token.logprobs if _letter(other) == found.answer)
            return min(math.fsum(map(math.exp, spellings)), 1.0) or None
        end = start
    return None


def _letter(token: str) -> str:
    return "".join(filter(str.isalnum, token)).upper()


def status_of(stop: Stop, answer: str | None, confidence: float | None) -> Status:
    if answer is not None and confidence is not None:
        return "ok"
    if stop in ("length", "overflow"):
        return "truncated"
    if answer is None:
        return "refused" if stop == "refusal" else "no_answer"
    return "no_confidence"
