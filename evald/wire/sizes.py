"""Errors about size: whether it is the prompt or the output cap that does not fit, and what would."""

import re

from evald.wire.complaint import Complaint
from evald.wire.messages import Request

# Nearly any context has room for this. Where an error does not say what fits, the cap is halved down to it.
SMALL_CAP = 1024
_LEAST_ROOM = 16

_N = r"(\d{1,9})"
CAP_WORDS = r"max[_ ]?(?:(?:completion|output|new)[_ ]?)?tokens|num_predict|n_predict"
_OVERFLOW_CODES = frozenset(
    {"context_length_exceeded", "exceed_context_size_error", "string_above_max_length"}
)
_OVERFLOW = re.compile(
    r"(?:maximum|max|model's|available) (?:context|model|sequence|prompt|input) (?:length|size|window)"
    r"|max_model_len|max_total_tokens|(?:prompt|input) (?:is )?too (?:long|large)|`inputs` tokens \+"
    r"|(?:exceed|longer than|greater than|larger than|overflow)[^.]{0,60}"
    r"(?:context(?! (?:deadline|cancel))|n_ctx)"
    r"|context(?:[ _](?:length|size|window|limit))?[ _](?:is |was )?(?:exceeded|overflow)"
    r"|input token count[^.]{0,40}exceeds|trying to keep the first"
    r"|exceeds the maximum number of tokens|reduce the length of the (?:messages|prompt)"
)
# These blame the prompt by itself.
_PROMPT_ALONE = re.compile(
    r"(?:prompt|input) (?:is )?too (?:long|large)|input token count|exceeds the maximum number of tokens"
    r"|(?:the|your) (?:input|prompt)(?: length| \([^)]*\))? (?:exceeds|is longer)|tokens to keep"
    r"|available context size|trying to keep the first|string too long"
)
_WINDOW = re.compile(
    rf"(?:context (?:length|size|window)|model length|max_model_len|max_total_tokens)"
    rf"(?: is| of| only|[ =:(])*{_N}|\d > {_N}|must be <= {_N}"
)
_PROMPT = re.compile(
    rf"{_N} (?:tokens )?(?:in|from) (?:the|your) (?:input )?(?:messages|prompt)"
    rf"|{_N} (?:input tokens|of text input|`inputs`)|resulted in {_N}"
    rf"|{_N} \+ \d+ >|(?:input|prompt) \((?:length )?{_N}"
)
_TOTAL = re.compile(rf"requested (?:about |a total of )?{_N} tokens")
_TOO_LARGE = re.compile(
    rf"(?:{CAP_WORDS}).{{0,120}}?(?:too (?:large|big|high)|less than|at most|exceed|maximum"
    r"|range|>|<=|not be (?:greater|more|larger)|above)"
)
_NUMBER = re.compile(rf"(?<![\w.-]){_N}(?![\w-])( \(exclusive\))?")


def is_overflow(complaint: Complaint) -> bool:
    return bool(complaint.codes & _OVERFLOW_CODES or _OVERFLOW.search(complaint.words))


def cap_that_fits(complaint: Complaint, request: Request) -> int | None:
    """After an overflow: a lower cap to try, or None if the prompt is too long by itself."""
    words, cap = _plain_numbers(complaint.words), request.max_tokens
    window, prompt, both = (_find(pattern, words) for pattern in (_WINDOW, _PROMPT, _TOTAL))
    if prompt is None and both is not None and both > cap:
        prompt = both - cap
    if window is not None and prompt is not None:
        if window - prompt < _LEAST_ROOM:
            return None
        # "At least" comes from a server that stopped counting once the prompt was too long for this cap.
        if "at least" not in words and window - prompt < cap:
            return window - prompt
    if _PROMPT_ALONE.search(words):
        return None
    if window is not None:
        room = window - max(request.most_input_tokens(), 2 * (prompt or 0))
        if SMALL_CAP < room < cap:
            return room
    if cap > SMALL_CAP:
        return max(cap // 2, SMALL_CAP)
    # Even a small cap may be more than a tiny context has room for.
    if window is not None and _LEAST_ROOM <= (room := window - request.most_input_tokens()) < cap:
        return room
    return None


def is_cap_too_large(complaint: Complaint) -> bool:
    return bool(_TOO_LARGE.search(f"{complaint.param} {complaint.words}"))


def stated_cap(complaint: Complaint, request: Request) -> int | None:
    """The largest cap that the model takes, if the error names it."""
    numbers = (int(n) - bool(exclusive) for n, exclusive in _NUMBER.findall(_plain_numbers(complaint.words)))
    candidates = (n for n in numbers if n != complaint.status and _LEAST_ROOM <= n < request.max_tokens)
    return max(candidates, default=None)


def _plain_numbers(words: str) -> str:
    return re.sub(r"(?<=\d),(?=\d{3}\b)", "", words)


def _find(pattern: re.Pattern[str], words: str) -> int | None:
    found = pattern.search(words)
    return int(next(filter(None, found.groups()))) if found else None
