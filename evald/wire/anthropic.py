"""Anthropic Messages."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from evald.wire.messages import Cause, Failure, Reply, Request, Stop
from evald.wire.quirks import Quirks
from evald.wire.values import (
    Object,
    as_count,
    as_object,
    as_objects,
    as_text,
    joined,
    not_offered,
    total,
    unfinished,
)

PATH = "/messages"
RESERVED = ("model", "messages", "max_tokens", "stream")

_STOPS: dict[str, Stop] = {
    "end_turn": "end",
    "stop_sequence": "end",
    "tool_use": "end",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}
_RANGES = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def encode(request: Request, quirks: Quirks) -> Object:
    sampling = request.sampling
    if request.logprobs:
        raise not_offered("logprobs", "Anthropic's API has none")
    if sampling.context_window is not None:
        raise not_offered("context_window", "this provider's context is fixed")
    if sampling.reasoning_effort == "minimal":
        raise not_offered("reasoning_effort", 'Anthropic has no "minimal"; use "low"')
    body: Object = {
        "model": request.model,
        # An empty turn is refused, and a reply cut off while thinking leaves one.
        "messages": [
            {"role": message.role, "content": message.content}
            for message in request.messages
            if message.content.strip()
        ],
        "max_tokens": request.max_tokens,
    }
    if sampling.temperature is not None:
        body["temperature"] = sampling.temperature
    if sampling.top_p is not None:
        body["top_p"] = sampling.top_p
    if thinking := _thinking(request):
        body["thinking"] = thinking
    output: Object = {}
    if sampling.reasoning_effort not in (None, "none"):
        output["effort"] = sampling.reasoning_effort
    if request.schema:
        output["format"] = {"type": "json_schema", "schema": _without_ranges(request.schema)}
    if output:
        body["output_config"] = output
    if quirks.streams(request.max_tokens):
        body["stream"] = True
    return body


def _thinking(request: Request) -> Object | None:
    effort, budget = request.sampling.reasoning_effort, request.sampling.thinking_budget
    if effort == "none" and budget:
        raise not_offered("thinking_budget", 'reasoning_effort is "none"')
    if effort == "none" or budget == 0:
        return {"type": "disabled"}
    if budget is None:
        return {"type": "adaptive", "display": "summarized"} if effort else None
    if budget < request.max_tokens:
        return {"type": "enabled", "budget_tokens": budget}
    if len(request.messages) > 1:
        return None  # a follow-up turn, which is too short to think in
    raise Failure(
        Cause.MODEL_UNUSABLE,
        f"thinking_budget ({budget}) must be below the output cap ({request.max_tokens}). Raise max_tokens.",
    )


def _without_ranges(schema: Any) -> Any:
    """Claude refuses a schema that bounds a number. The range is checked on reading anyway."""
    if isinstance(schema, list):
        return [_without_ranges(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: _without_ranges(value)
        for key, value in schema.items()
        if key not in _RANGES or isinstance(value, dict)
    }


def decode(payload: Object, request: Request) -> Reply:
    reason = as_text(payload.get("stop_reason"))
    if not isinstance(payload.get("content"), list):
        raise unfinished("the response is not a message")
    if reason not in _STOPS:
        raise unfinished(f"the server broke off the reply ({reason or 'no reason given'})")
    blocks, usage = as_objects(payload["content"]), as_object(payload.get("usage"))
    return Reply(
        text=joined(block for block in blocks if block.get("type") == "text"),
        stop=_STOPS[reason],
        reasoning=joined(blocks, "thinking"),
        served_model=as_text(payload.get("model")) or None,
        input_tokens=total(*map(usage.get, _INPUT_COUNTS)),
        output_tokens=as_count(usage.get("output_tokens")),
        reasoning_tokens=as_count(as_object(usage.get("output_tokens_details")).get("thinking_tokens")),
    )


def assemble(events: Iterable[Object]) -> Object:
    """The message that a stream spells out, or the error that ended it."""
    message: Object = {}
    blocks: dict[int | None, Object] = defaultdict(dict)
    pieces: dict[tuple[int | None, str], list[str]] = defaultdict(list)
    for event in events:
        index, delta = as_count(event.get("index")), as_object(event.get("delta"))
        match event.get("type"):
            case "error":
                return event
            case "message_start":
                message = as_object(event.get("message"))
            case "content_block_start":
                blocks[index] = as_object(event.get("content_block"))
            case "content_block_delta":
                for name in delta.keys() & {"text", "thinking", "signature"}:
                    pieces[index, name].append(as_text(delta[name]))
            case "message_delta":
                counts = {name: n for name, n in as_object(event.get("usage")).items() if n is not None}
                message |= delta | {"usage": as_object(message.get("usage")) | counts}
            case "message_stop":
                for (index, name), texts in pieces.items():
                    blocks[index][name] = as_text(blocks[index].get(name)) + "".join(texts)
                return message | {"content": list(blocks.values())}
    raise unfinished("the stream ended before the reply did")
