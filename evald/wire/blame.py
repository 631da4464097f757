"""Which part of a request an error is about."""

import re

from evald.wire.complaint import Complaint
from evald.wire.messages import Request
from evald.wire.sizes import CAP_WORDS

_SCHEMA = r"response[_ ]?format|schema|grammar|structured[_ -]?(?:output|response|generation)|guided[_ -]"
CAP_FIELD = "cap_field"
_NAMES = {
    CAP_FIELD: CAP_WORDS,
    "logprobs": r"log[_ ]?prob",
    "schema": rf"{_SCHEMA}|\bformat\b|response[_ ]?mime|json[_ ](?:mode|object|output)"
    r"|constrained|output_config(?!\.effort)|outlines|llguidance",
    "temperature": r"temperature",
    "top_p": r"top[_ -]?p\b",
    "thinking_budget": r"budget|reasoning\.max_tokens|\bthink|\breasoning(?! model)",
    "reasoning_effort": r"effort|\bthink|\breasoning(?! model)",
    "context_window": r"num_ctx",
}
_UNSUPPORTED = re.compile(
    r"unsupported|not (?:\w+ )?(?:support|permitted|allowed|implemented|recogni[sz]ed)|n't support"
    r"|unrecogni[sz]ed|(?:unknown|unexpected) (?:field|param|arg|name|key)|extra_forbidden|deprecated"
)


def refused_setting(complaint: Complaint, request: Request) -> str | None:
    """Of the settings that were sent, the one named first: the rest of a message may echo the request.

    `CAP_FIELD` says that the server does not know the output cap by the name that it was sent under.
    """
    sent = [name for name in request.settings() if name in _NAMES]
    if complaint.status >= 500:
        return "schema" if "schema" in sent and re.search(_SCHEMA, complaint.words) else None
    words = re.sub(rf"(?<!\w){re.escape(request.model.lower())}(?!\w)", "", complaint.words)
    suspects = [*sent, CAP_FIELD] if _UNSUPPORTED.search(f"{words} {' '.join(complaint.codes)}") else sent
    for text in (complaint.param, words):
        places = {name: found.start() for name in suspects if (found := re.search(_NAMES[name], text))}
        if places:
            return min(places, key=places.__getitem__)
    # A router says only that no host takes them all. Those that hosts most often lack come first.
    if "handle the requested parameters" in complaint.words:
        return next(iter(sent), None)
    return None


def refused_extra(complaint: Complaint, request: Request) -> str | None:
    text = f"{complaint.param} {complaint.words}"
    if not (complaint.param or _UNSUPPORTED.search(text)):
        return None
    names = request.sampling.extra or ()
    return next((name for name in names if re.search(rf"\b{re.escape(name.lower())}\b", text)), None)
