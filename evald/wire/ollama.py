"""Ollama's own chat API. Its OpenAI-compatible one cannot set the context, and cuts long prompts."""

from evald.wire.messages import Reply, Request, Stop
from evald.wire.quirks import Quirks
from evald.wire.values import Object, as_count, as_object, as_text, not_offered, read_tokens, unfinished

PATH = "/chat"
RESERVED = ("model", "messages", "stream", "truncate", "shift", "options.num_predict")

_STOPS: dict[str, Stop] = {"": "end", "stop": "end", "length": "length"}
_SMALLEST_WINDOW = 4096


def window_for(request: Request) -> int:
    """Holds the prompt and the cap. A power of two, since Ollama loads the model again for each new size."""
    return max(1 << (request.most_input_tokens() + request.max_tokens - 1).bit_length(), _SMALLEST_WINDOW)


def encode(request: Request, quirks: Quirks) -> Object:
    sampling = request.sampling
    if sampling.thinking_budget is not None:
        raise not_offered("thinking_budget", "Ollama takes no budget; set reasoning_effort")
    options: Object = {
        "num_predict": request.max_tokens,
        "num_ctx": sampling.context_window or window_for(request),
    }
    if sampling.temperature is not None:
        options["temperature"] = sampling.temperature
    if sampling.top_p is not None:
        options["top_p"] = sampling.top_p
    body: Object = {
        "model": request.model,
        "messages": [{"role": message.role, "content": message.content} for message in request.messages],
        "options": options,
        "stream": False,
        # Without these, what does not fit is dropped from the prompt and the status is still 200.
        "truncate": False,
        "shift": False,
    }
    if sampling.reasoning_effort is not None:
        body["think"] = sampling.reasoning_effort != "none" and sampling.reasoning_effort
    if request.schema:
        body["format"] = request.schema
    if request.logprobs:
        body |= {"logprobs": True, "top_logprobs": quirks.top_logprobs}
    return body


def decode(payload: Object, request: Request) -> Reply:
    message, reason = as_object(payload.get("message")), as_text(payload.get("done_reason"))
    if not message or payload.get("done") is not True or reason not in _STOPS:
        raise unfinished(f"the response holds no finished reply ({reason or 'no reason given'})")
    text = as_text(message.get("content"))
    return Reply(
        text=text,
        stop=_STOPS[reason],
        reasoning=as_text(message.get("thinking")),
        served_model=as_text(payload.get("model")) or None,
        input_tokens=as_count(payload.get("prompt_eval_count")),
        output_tokens=as_count(payload.get("eval_count")),
        tokens=read_tokens(payload.get("logprobs"), text) if request.logprobs else (),
    )
