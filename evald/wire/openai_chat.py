"""OpenAI Chat Completions, which most servers speak."""

from collections.abc import Mapping
from typing import Any

import orjson

from evald.wire.messages import Cause, Failure, Reply, Request, Stop

PATH = "/chat/completions"

_STOPS: dict[str | None, Stop] = {"length": "length", "content_filter": "refusal"}
_CAUSES = {
    401: Cause.ENDPOINT_UNUSABLE,
    402: Cause.ENDPOINT_UNUSABLE,
    403: Cause.MODEL_UNUSABLE,
    404: Cause.MODEL_UNUSABLE,
    408: Cause.TRANSIENT,
    409: Cause.TRANSIENT,
    429: Cause.RATE_LIMIT,
    502: Cause.UNREACHABLE,
    503: Cause.UNREACHABLE,
    504: Cause.UNREACHABLE,
}


def encode(request: Request) -> bytes:
    body: dict[str, Any] = {
        "model": request.model,
        "messages": [{"role": message.role, "content": message.content} for message in request.messages],
        "max_tokens": request.max_tokens,
    }
    if request.sampling.temperature is not None:
        body["temperature"] = request.sampling.temperature
    if request.sampling.top_p is not None:
        body["top_p"] = request.sampling.top_p
    if request.schema:
        body["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "reply", "schema": request.schema, "strict": True},
        }
    return orjson.dumps(body)


def decode(status: int, headers: Mapping[str, str], body: bytes) -> Reply:
    if status != 200:
        raise _failure(status, headers, body)
    try:
        payload = orjson.loads(body)
        choice, usage = payload["choices"][0], payload.get("usage") or {}
        message = choice["message"]
        return Reply(
            text=message.get("content") or message.get("refusal") or "",
            stop="refusal" if message.get("refusal") else _STOPS.get(choice.get("finish_reason"), "end"),
            reasoning=message.get("reasoning") or message.get("reasoning_content") or "",
            served_model=payload.get("model"),
            input_tokens=usage.get("prompt_tokens"),
            output_tokens=usage.get("completion_tokens"),
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Failure(Cause.TRANSIENT, f"not a chat completion: {_excerpt(body)}") from None


def _failure(status: int, headers: Mapping[str, str], body: bytes) -> Failure:
    message = f"HTTP {status}: {_excerpt(body)}"
    if status in (400, 422) and (b"response_format" in body or b"schema" in body):
        return Failure(Cause.SETTING_REFUSED, message, setting="schema")
    wait = headers.get("retry-after", "")
    return Failure(
        _CAUSES.get(status, Cause.TRANSIENT if status >= 500 else Cause.BAD_REQUEST),
        message,
        retry_after=float(wait) if wait.replace(".", "", 1).isdecimal() else None,
    )


def _excerpt(body: bytes) -> str:
    return " ".join(body[:300].decode(errors="replace").split())
