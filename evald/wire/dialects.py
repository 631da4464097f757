"""The dialects by name, and the part of writing a request that they share."""

from collections.abc import Callable, Iterable

import orjson
from msgspec import Struct

from evald.wire import anthropic, gemini, ollama, openai_chat, openai_responses
from evald.wire.messages import Cause, Failure, Reply, Request
from evald.wire.quirks import Quirks
from evald.wire.values import Object, as_object, merged, not_offered


class Dialect(Struct, frozen=True):
    path: str  # may hold {model}
    reserved: tuple[str, ...]  # fields that the cost cap or the privacy of the questions rests on
    encode: Callable[[Request, Quirks], Object]
    decode: Callable[[Object, Request], Reply]
    assemble: Callable[[Iterable[Object]], Object] | None = None
    window_for: Callable[[Request], int] | None = None  # where each request sizes the context
    versioned_base: bool = False  # its SDK takes a base URL with the API's path already in it


DIALECTS = {
    "openai-chat": Dialect(
        openai_chat.PATH,
        openai_chat.RESERVED,
        openai_chat.encode,
        openai_chat.decode,
        openai_chat.assemble,
        versioned_base=True,
    ),
    "openai-responses": Dialect(
        openai_responses.PATH,
        openai_responses.RESERVED,
        openai_responses.encode,
        openai_responses.decode,
        versioned_base=True,
    ),
    "anthropic": Dialect(
        anthropic.PATH, anthropic.RESERVED, anthropic.encode, anthropic.decode, anthropic.assemble
    ),
    "gemini": Dialect(gemini.PATH, gemini.RESERVED, gemini.encode, gemini.decode),
    "ollama": Dialect(
        ollama.PATH, ollama.RESERVED, ollama.encode, ollama.decode, window_for=ollama.window_for
    ),
}


def write_request(dialect: Dialect, quirks: Quirks, request: Request) -> bytes:
    """Raises `Failure` for a setting that would not take effect."""
    if quirks.ignores or quirks.ignores_while_reasoning:
        _refuse_ignored(quirks, request)
    body = dialect.encode(request, quirks)
    if quirks.body:
        body = merged(body, quirks.body)
    if extra := request.sampling.extra:
        for path in dialect.reserved:
            outer, _, name = path.rpartition(".")
            if name in (as_object(extra.get(outer)) if outer else extra):
                raise Failure(Cause.MODEL_UNUSABLE, f"evald sets {path} itself. Remove it from `extra`.")
        body = merged(body, extra)
    try:
        return orjson.dumps(body)
    except orjson.JSONEncodeError as error:
        raise Failure(Cause.BAD_REQUEST, f"the request cannot be written as JSON ({error})") from None


def _refuse_ignored(quirks: Quirks, request: Request) -> None:
    extra = request.sampling.extra or {}
    reasoning_is_off = request.sampling.reasoning_effort == "none" or (
        quirks.reasoning_off and merged(extra, quirks.reasoning_off) == extra
    )
    for setting in request.settings():
        if setting in quirks.ignores:
            raise not_offered(setting, "this provider does not apply it to this model")
        if setting in quirks.ignores_while_reasoning and not reasoning_is_off:
            raise not_offered(setting, 'this provider ignores it unless reasoning_effort is "none"')
