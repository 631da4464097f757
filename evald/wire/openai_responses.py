"""OpenAI Responses."""

from evald.wire.messages import Reply, Request, Stop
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
    unfinished,
)

PATH = "/responses"
RESERVED = ("model", "input", "max_output_tokens", "stream", "store", "background", "truncation")

_INCOMPLETE: dict[str, Stop] = {"max_output_tokens": "length", "content_filter": "refusal"}


def encode(request: Request, quirks: Quirks) -> Object:
    sampling = request.sampling
    if sampling.thinking_budget is not None:
        raise not_offered("thinking_budget", "this provider takes no budget; set reasoning_effort")
    if sampling.context_window is not None:
        raise not_offered("context_window", "this provider's context is fixed")
    body: Object = {
        "model": request.model,
        "input": [{"role": message.role, "content": message.content} for message in request.messages],
        "max_output_tokens": request.max_tokens,
        "store": False,  # the default would leave licensed questions with the provider
    }
    if sampling.temperature is not None:
        body["temperature"] = sampling.temperature
    if sampling.top_p is not None:
        body["top_p"] = sampling.top_p
    if sampling.reasoning_effort is not None:
        body["reasoning"] = {"effort": sampling.reasoning_effort}
    if request.schema:
        body["text"] = {
            "format": {"type": "json_schema", "name": "reply", "schema": request.schema, "strict": True}
        }
    if request.logprobs:
        body |= {"include": ["message.output_text.logprobs"], "top_logprobs": quirks.top_logprobs}
    return body


def decode(payload: Object, request: Request) -> Reply:
    status = payload.get("status")
    reason = as_text(as_object(payload.get("incomplete_details")).get("reason"))
    if not isinstance(payload.get("output"), list):
        raise unfinished("the response has no output")
    if status not in ("completed", None) and reason not in _INCOMPLETE:
        raise unfinished(f"the server broke off the reply ({reason or status})")
    parts: list[Object] = []
    thoughts: list[Object] = []
    for item in as_objects(payload["output"]):
        if item.get("type") == "message":
            parts += as_objects(item.get("content"))
        elif item.get("type") == "reasoning":
            thoughts += as_objects(item.get("content")) or as_objects(item.get("summary"))
    text, refusal = joined(parts), joined(parts, "refusal")
    places = [place for part in parts for place in as_objects(part.get("logprobs"))]
    usage = as_object(payload.get("usage"))
    return Reply(
        text=text or refusal,
        stop="refusal" if refusal else _INCOMPLETE.get(reason, "end"),
        reasoning="\n\n".join(as_text(thought.get("text")) for thought in thoughts),
        served_model=as_text(payload.get("model")) or None,
        input_tokens=as_count(usage.get("input_tokens")),
        output_tokens=as_count(usage.get("output_tokens")),
        reasoning_tokens=as_count(as_object(usage.get("output_tokens_details")).get("reasoning_tokens")),
        tokens=read_tokens(places, text) if request.logprobs else (),
    )
