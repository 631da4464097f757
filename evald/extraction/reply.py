"""From a whole reply to its answer and confidence."""

import msgspec

from evald.errors import InputError
from evald.extraction.amounts import Bounds
from evald.extraction.fields import find_fields, read_fields
from evald.extraction.options import Options, OptionsLike
from evald.extraction.patterns import pattern
from evald.extraction.plain import undress
from evald.extraction.prose import Reading, read_prose
from evald.extraction.reasoning import Span, is_json, without_reasoning
from evald.extraction.scales import BOUNDS, Scale
from evald.extraction.turns import doubts, own_end
from evald.extraction.verdicts import find_verdicts

_OPENS_OBJECT = pattern(r"\s*+(?:```\w*+\s*+)?\[?\s*+\{")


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
    choice, amount = read_fields(text, fields, options, bounds, cut_off) if fields else (None, None)
    if not (choice or amount):
        inside_object = cut_off and _OPENS_OBJECT.match(text)
        return (None, None) if inside_object else read_prose(text, options, bounds, cut_off)
    end = max(choice.end if choice else 0, amount.end if amount else 0)
    if choice and amount and not cut_off and (len(text) - end < 12 or is_json(text)):
        return choice, amount
    stop = own_end(text, end, options)
    close = text.rfind("}", end, stop) + 1 or stop
    if cut_off:
        return (choice, amount) if _is_settled(text, close, stop) else (None, None)
    later = (
        read_prose(" " * close + text[close:stop], options, bounds, False)
        if stop - close > 8
        else (None, None)
    )
    if choice and later[0] and later[0].letter != choice.letter and _takes_back(text[close:stop], options):
        return later
    if choice and (amount or (fields and "confidence" in fields)):
        return choice, amount or later[1]
    in_prose = read_prose(text, options, bounds, False)
    return choice or in_prose[0], amount or in_prose[1]


def _is_settled(text: str, close: int, stop: int) -> bool:
    """Tell an object that is the reply from one that the model only drafts while it thinks."""
    before = text[: max(text.find("{"), 0)]
    lead = before.rpartition("\n")[2].strip(" `[")
    introduced = lead in ("", "json") or (lead.endswith(":") and len(before) < 80)
    return introduced and not doubts(undress(text[close:stop]), 0, stop - close)


def _takes_back(after: str, options: Options) -> bool:
    plain = undress(after)
    return doubts(plain, 0, len(plain)) or any(
        one.headed and one.label for one in find_verdicts(after, plain, options)
    )
