"""Gemini generateContent."""

from itertools import zip_longest

from evald.wire.messages import Reply, Request, Sampling, Stop, Token
from evald.wire.quirks import Quirks
from evald.wire.values import (
    Object,
    as_count,
    as_object,
    as_objects,
    as_text,
    joined,
    not_offered,
    read_tokens,
    total,
    unfinished,
)

PATH = "/models/{model}:generateContent"
RESERVED = ("contents", "generationConfig.maxOutputTokens", "generationConfig.candidateCount")

_FILTERS = (
    "SAFETY",
    "RECITATION",
    "LANGUAGE",
    "PROHIBITED_CONTENT",
    "BLOCKLIST",
    "SPII",
    "MODEL_ARMOR",
    "ESCALATION",
    "IMAGE_SAFETY",
    "IMAGE_PROHIBITED_CONTENT",
)
_STOPS: dict[str, Stop] = {"STOP": "end", "MAX_TOKENS": "length", "CONTINUATION": "length"}
_STOPS |= dict.fromkeys(_FILTERS, "refusal")


def encode(request: Request, quirks: Quirks) -> Object:
    sampling = request.sampling
    if sampling.context_window is not None:
        raise not_offered("context_window", "this provider's context is fixed")
    config: Object = {"maxOutputTokens": request.max_tokens}
    if sampling.temperature is not None:
        config["temperature"] = sampling.temperature
    if sampling.top_p is not None:
        config["topP"] = sampling.top_p
    if thinking := _thinking(sampling):
        config["thinkingConfig"] = thinking
    if request.schema:
        config |= {"responseMimeType": "application/json", "responseJsonSchema": request.schema}
    if request.logprobs:
        config |= {"responseLogprobs": True, "logprobs": quirks.top_logprobs}
    contents = [
        {"role": "user" if message.role == "user" else "model", "parts": [{"text": message.content}]}
        for message in request.messages
        if message.content.strip()  # an empty turn is refused
    ]
    return {"contents": contents, "generationConfig": config}


def _thinking(sampling: Sampling) -> Object | None:
    effort, budget = sampling.reasoning_effort, sampling.thinking_budget
    if effort is not None and budget is not None:
        raise not_offered("thinking_budget", "Gemini takes it or reasoning_effort, not both")
    if effort in ("xhigh", "max"):
        raise not_offered("reasoning_effort", 'the highest that Gemini has is "high"')
    if effort == "none" or budget == 0:
        return {"thinkingBudget": 0}
    if effort is not None:
        return {"thinkingLevel": effort.upper(), "includeThoughts": True}
    return None if budget is None else {"thinkingBudget": budget, "includeThoughts": True}


def decode(payload: Object, request: Request) -> Reply:
    candidate = next(iter(as_objects(payload.get("candidates"))), {})
    reason = as_text(candidate.get("finishReason"))
    stop = "refusal" if as_object(payload.get("promptFeedback")).get("blockReason") else _STOPS.get(reason)
    if stop is None:
        raise unfinished(f"the response holds no finished reply ({reason or 'no reason given'})")
    # There are no parts when the whole cap went on thinking.
    parts = as_objects(as_object(candidate.get("content")).get("parts"))
    text = joined(part for part in parts if not part.get("thought"))
    usage = as_object(payload.get("usageMetadata"))
    return Reply(
        text=text,
        stop=stop,
        reasoning=joined(part for part in parts if part.get("thought")),
        served_model=as_text(payload.get("modelVersion")) or None,
        input_tokens=as_count(usage.get("promptTokenCount")),
        output_tokens=total(usage.get("candidatesTokenCount"), usage.get("thoughtsTokenCount")),
        reasoning_tokens=as_count(usage.get("thoughtsTokenCount")),
        tokens=_tokens(as_object(candidate.get("logprobsResult")), text) if request.logprobs else (),
    )


def _tokens(result: Object, text: str) -> tuple[Token, ...]:
    certain = {"logProbability": 0.0}  # Google's JSON leaves out a field that is zero
    chosen = as_objects(result.get("chosenCandidates"))
    tops = [as_objects(top.get("candidates")) for top in as_objects(result.get("topCandidates"))]
    places = [
        certain | token | {"top_logprobs": [certain | other for other in top or ()]}
        for token, top in zip_longest(chosen, tops)
        if token is not None
    ]
    return read_tokens(places, text, score="logProbability")
