"""OpenAI Chat Completions, which most servers speak."""

from collections import defaultdict
from collections.abc import Iterable

from evald.wire.bodies import DONE
from evald.wire.complaint import holds_error
from evald.wire.messages import Reply, Request, Sampling, Stop, Token
from evald.wire.quirks import Quirks
from evald.wire.values import (
    Object,
    as_count,
    as_object,
    as_objects,
    as_text,
    joined,
    merged,
    nested,
    not_offered,
    read_tokens,
    unfinished,
)

PATH = "/chat/completions"
RESERVED = ("model", "messages", "max_tokens", "max_completion_tokens", "stream", "n", "store")

_STOPS: dict[str, Stop] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "content_filter": "refusal",
    "refusal": "refusal",
}
_BROKEN_OFF = frozenset({"error", "abort", "aborted", "insufficient_system_resource"})
_STREAMED_TEXTS = ("content", "refusal", "reasoning", "reasoning_content")


def encode(request: Request, quirks: Quirks) -> Object:
    sampling = request.sampling
    body: Object = {
        "model": request.model,
        "messages": [{"role": message.role, "content": message.content} for message in request.messages],
        quirks.cap_field: request.max_tokens,
    }
    if sampling.temperature is not None:
        body["temperature"] = sampling.temperature
    if sampling.top_p is not None:
        body["top_p"] = sampling.top_p
    if sampling.context_window is not None:
        raise not_offered("context_window", "this server's context is fixed when it loads the model")
    if sampling.reasoning_effort is not None or sampling.thinking_budget is not None:
        body |= _reasoning(sampling, quirks)
    if request.schema:
        body["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "reply", "schema": request.schema, "strict": True},
        }
    if request.logprobs and quirks.logprobs_as_count:
        body["logprobs"] = quirks.top_logprobs
    elif request.logprobs:
        body |= {"logprobs": True, "top_logprobs": quirks.top_logprobs}
    if request.host and quirks.routes_to_hosts:
        body["provider"] = {"order": [request.host], "allow_fallbacks": False}
    if quirks.streams(request.max_tokens):
        body |= {"stream": True, "stream_options": {"include_usage": True}}
    return body


def _reasoning(sampling: Sampling, quirks: Quirks) -> Object:
    effort, budget = sampling.reasoning_effort, sampling.thinking_budget
    fields: Object = {}
    if effort is not None:
        fields = (effort == "none" and quirks.reasoning_off) or nested(quirks.effort_field, effort)
    if budget is None:
        return fields
    if quirks.budget_field is None:
        raise not_offered("thinking_budget", "this provider takes no budget; set reasoning_effort")
    if quirks.budget_field.partition(".")[0] in fields:
        raise not_offered("thinking_budget", "this provider takes it or reasoning_effort, not both")
    return merged(fields, nested(quirks.budget_field, budget))


def decode(payload: Object, request: Request) -> Reply:
    try:
        choice = payload["choices"][0]
        message = choice["message"]
        text = message.get("content")
    except (LookupError, TypeError, AttributeError):
        raise unfinished("the response is not a chat completion") from None
    finish = as_text(choice.get("finish_reason"))
    if finish in _BROKEN_OFF or choice.get("error"):
        why = as_text(as_object(choice.get("error")).get("message")) or finish
        raise unfinished(f"the server broke off the reply ({why})")
    reasoning = as_text(message.get("reasoning") or message.get("reasoning_content"))
    if type(text) is not str:
        text, thoughts = _read_parts(text)
        reasoning = reasoning or thoughts
    refusal = as_text(message.get("refusal"))
    usage = as_object(payload.get("usage"))
    prompt, output = as_count(usage.get("prompt_tokens")), as_count(usage.get("completion_tokens"))
    thought = as_count(as_object(usage.get("completion_tokens_details") or usage).get("reasoning_tokens"))
    # Some servers count the reasoning beside the completion, not within it.
    if prompt and output is not None:
        output = max(output, (as_count(usage.get("total_tokens")) or 0) - prompt)
    return Reply(
        text or refusal,
        "refusal" if refusal else _STOPS.get(finish, "end"),
        reasoning,
        as_text(payload.get("model")) or None,
        prompt,
        output,
        thought,
        as_text(payload.get("provider")) or None,
        _tokens(as_object(choice.get("logprobs")), text) if request.logprobs else (),
    )


def _read_parts(content: object) -> tuple[str, str]:
    """The text and the reasoning in content that is not a plain string."""
    if content is None:
        return "", ""
    if not isinstance(content, list | dict):
        raise unfinished("the reply's content is not text")
    text, reasoning = [], []
    for part in content if isinstance(content, list) else [content]:
        fields = as_object(part)
        if fields.get("type") in ("thinking", "reasoning"):
            thought = fields.get("thinking") or fields.get("reasoning") or fields.get("text")
            reasoning.append(as_text(thought) or joined(as_objects(thought)))
        else:
            text.append(as_text(part) or as_text(fields.get("text")))
    return "".join(text), "".join(reasoning)


def _tokens(logprobs: Object, text: str) -> tuple[Token, ...]:
    texts, scores, tops = (logprobs.get(name) for name in ("tokens", "token_logprobs", "top_logprobs"))
    if logprobs.get("content") or not (isinstance(texts, list) and isinstance(scores, list)):
        return read_tokens(logprobs.get("content"), text)
    # The older shape, with a list for each field, which Together keeps.
    places = [{"token": token, "logprob": score} for token, score in zip(texts, scores, strict=False)]
    for place, top in zip(places, tops if isinstance(tops, list) else [], strict=False):
        place["top_logprobs"] = [
            {"token": token, "logprob": score} for token, score in as_object(top).items()
        ]
    return read_tokens(places, text)


def assemble(events: Iterable[Object]) -> Object:
    """The completion that a stream spells out, or the error that ended it."""
    whole: Object = {}
    ending: Object = {}
    pieces: dict[str, list[str]] = defaultdict(list)
    places: list[Object] = []
    for event in events:
        if event is DONE:
            if not ending:
                break
            message = {"role": "assistant"} | {name: "".join(texts) for name, texts in pieces.items()}
            choice = {"index": 0, "message": message, "logprobs": {"content": places} if places else None}
            return whole | {"object": "chat.completion", "choices": [choice | ending]}
        if holds_error(event):
            return event
        whole |= {name: value for name, value in event.items() if value is not None}
        for choice in as_objects(event.get("choices"))[:1]:
            delta = as_object(choice.get("delta"))
            for name in _STREAMED_TEXTS:
                if piece := as_text(delta.get(name)):
                    pieces[name].append(piece)
            places += as_objects(as_object(choice.get("logprobs")).get("content"))
            ending |= {name: choice[name] for name in ("finish_reason", "error") if choice.get(name)}
    raise unfinished("the stream ended before the reply did")
