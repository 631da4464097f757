"""From a whole reply to its answer and confidence."""

import msgspec

from evald.errors import InputError
from evald.extraction.amounts import Bounds
from evald.extraction.fields import find_fields, read_fields
from evald.extraction.options import Options, OptionsLike
from evald.extraction.prose import Reading, read_prose
from evald.extraction.reasoning import Span, without_reasoning
from evald.extraction.scales import BOUNDS, Scale
from evald.extraction.turns import doubts, own_end


class Extraction(msgspec.Struct, frozen=True, gc=False):
    """What a reply states. The spans are character offsets into the reply."""

    answer: str | None = None
    confidence: float | None = None
    answer_span: Span | None = None
    confidence_span: Span | None = None


def extract(text: str, options: OptionsLike, scale: Scale = "0-10", *, cut_off: bool = False) -> Extraction:
    """Read the chosen letter and the confidence, on 0 to 1, from a reply. What is unclear is None.

    `options` is the option texts, a mapping of letters to them, their count, or None if unknown. `scale` is
    the one that the prompt asked for. With `cut_off`, the server stopped the reply at its token cap, and only
    what is plainly final is read.
    """
    if not isinstance(text, str):
        raise InputError(f"the reply must be a text, not {type(text).__name__}")
    try:
        bounds = BOUNDS[scale]
    except (KeyError, TypeError):
        raise InputError(f"the scale must be one of {', '.join(BOUNDS)}, not {scale!r}") from None
    visible, offset = without_reasoning(text)
    choice, amount = _read(visible, Options(options), bounds, cut_off)
    answer = confidence = answer_span = confidence_span = None
    if choice and choice.letter:
        answer, answer_span = choice.letter, (offset + choice.start, offset + choice.end)
    if amount and amount.value is not None:
        confidence, confidence_span = amount.value, (offset + amount.start, offset + amount.end)
    return Extraction(answer, confidence, answer_span, confidence_span)


def _read(text: str, options: Options, bounds: Bounds, cut_off: bool) -> Reading:
    fields = find_fields(text) if "{" in text or '"' in text else None
    if not fields:
        return read_prose(text, options, bounds, cut_off)
    choice, amount = read_fields(text, fields, options, bounds, cut_off)
    if not (choice or amount):
        return read_prose(text, options, bounds, cut_off)
    end = max(choice.end if choice else 0, amount.end if amount else 0)
    if choice and amount and len(text) - end < 12 and not cut_off:
        return choice, amount
    # Prose after the object may take it back.
    close = text.rfind("}", end, own_end(text, end, options)) + 1
    after = text[close : own_end(text, close, options)] if close else ""
    if cut_off:
        mid_sentence = text[: max(text.find("{"), 0)].rpartition("\n")[2].strip(" `")
        unsettled = mid_sentence not in ("", "json") or doubts(after.lower(), 0, len(after))
        return (None, None) if unsettled else (choice, amount)
    if len(after) > 8:
        later = read_prose(" " * close + "\n"[: 0] + after, options, bounds, cut_off)
        if choice and later[0] and later[0].letter != choice.letter and doubts(after.lower(), 0, len(after)):
            return later
    if choice and amount:
        return choice, amount
    if not choice or "onfiden" in text:
        in_prose = read_prose(text, options, bounds, cut_off)
        return choice or in_prose[0], amount or (None if "confidence" in fields else in_prose[1])
    return choice, amount
