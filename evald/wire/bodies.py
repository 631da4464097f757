"""From the bytes of a response to JSON that is safe to store: valid, shallow and free of keys."""

import json
import math
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

import orjson

from evald.wire.values import Object

_DEEPEST = 32
# A shorter one is a stand-in such as "EMPTY", and may well be a word of a reply.
_SHORTEST_SECRET = 6


class Secrets:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        real = [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]
        spellings = {form for secret in real for form in (secret, quote(secret, safe=""))}
        self._spellings = sorted(spellings, key=len, reverse=True)
        self.in_json = [orjson.dumps(spelling)[1:-1] for spelling in self._spellings]

    def hide(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, "[key]")
        return text


def parse(body: bytes, secrets: Secrets) -> tuple[Any, bytes]:
    """The value, and its JSON on one line. Raises ValueError if the body is not JSON."""
    try:
        value = orjson.loads(body)
    except orjson.JSONDecodeError:
        value = _parse_leniently(body, secrets)
    return storable(value, secrets)


def storable(value: Any, secrets: Secrets) -> tuple[Any, bytes]:
    try:
        raw = orjson.dumps(value)
        for secret in secrets.in_json:
            if secret in raw:
                break
        else:
            return value, raw
    except orjson.JSONEncodeError:
        pass  # nested too deeply
    value = _cleaned(value, secrets, _DEEPEST)
    return value, orjson.dumps(value)


def _parse_leniently(body: bytes, secrets: Secrets) -> Any:
    """A reply that was paid for is not thrown away over a NaN or half a character."""
    try:
        value = json.loads(body.decode("utf-8-sig", errors="replace"), strict=False, parse_int=_integer)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    return _cleaned(value, secrets, _DEEPEST)


def _integer(digits: str) -> int | float:
    return int(digits) if len(digits) < 19 else float(digits)


def _cleaned(value: Any, secrets: Secrets, depth: int) -> Any:
    if isinstance(value, str):
        return secrets.hide(value.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list):
        return [_cleaned(item, secrets, depth - 1) for item in value] if depth else None
    if isinstance(value, dict):
        pairs = (
            (_cleaned(key, secrets, 0), _cleaned(item, secrets, depth - 1)) for key, item in value.items()
        )
        return dict(pairs) if depth else None
    return value


DONE: Object = {"type": "[DONE]"}


def events(body: bytes) -> Iterator[Object]:
    """The objects in a stream of server-sent events, however long its lines. Raises ValueError."""
    data: list[bytes] = []
    # `bytes.splitlines` breaks only where the format does, unlike that of `str`.
    for line in (*body.splitlines(), b""):
        if line.startswith(b"data:"):
            data.append(line[5:].strip())
        elif not line and any(data):
            text, data = b"\n".join(data), []
            event = DONE if text == b"[DONE]" else parse(text, _NO_SECRETS)[0]
            if isinstance(event, dict):
                yield event


_NO_SECRETS = Secrets()  # they are hidden once the pieces are joined
