"""Reading a server's JSON, where any field may be missing or of the wrong type."""

from collections.abc import Iterable, Mapping
from typing import Any

from evald.wire.messages import Cause, Failure, Token

Object = dict[str, Any]

# Far above any model's context. A count beyond it is the server's fault, and must not reach the bill.
_MOST_TOKENS = 50_000_000


def as_object(value: object) -> Object:
    return value if type(value) is dict else {}


def as_objects(value: object) -> list[Object]:
    return [item for item in value if type(item) is dict] if type(value) is list else []


def as_text(value: object) -> str:
    return value if type(value) is str else ""


def as_count(value: object) -> int | None:
    if (type(value) is int or type(value) is float) and 0 <= value <= _MOST_TOKENS:
        return int(value)
    return None


def total(*values: object) -> int | None:
    """The sum of the counts that are given, or None if there is none or one is unreadable."""
    counts = [as_count(value) for value in values if value is not None]
    return None if not counts or None in counts else sum(filter(None, counts))


def joined(parts: Iterable[Object], key: str = "text") -> str:
    return "".join(as_text(part.get(key)) for part in parts)


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Object:
    """Nested objects are merged too. Neither argument is changed."""
    result = dict(base)
    for key, value in changes.items():
        both_objects = isinstance(value, dict) and isinstance(result.get(key), dict)
        result[key] = merged(result[key], value) if both_objects else value
    return result


def nested(path: str, value: object) -> Object:
    """`nested("a.b", 1)` is `{"a": {"b": 1}}`."""
    head, _, rest = path.partition(".")
    return {head: nested(rest, value) if rest else value}


def read_tokens(places: object, text: str, score: str = "logprob") -> tuple[Token, ...]:
    """From a list of objects that each hold `token`, its score and `top_logprobs`."""
    tokens = []
    for place in as_objects(places):
        chosen, likeliest = as_text(place.get("token")), _scored(as_objects(place.get("top_logprobs")), score)
        if all(candidate != chosen for candidate, _ in likeliest):
            likeliest += _scored([place], score)
        tokens.append(Token(chosen, tuple(likeliest)))
    # Some servers score the reasoning as well, which comes before the text.
    before = "".join(token.text for token in tokens).rfind(text)
    for index, token in enumerate(tokens):
        before -= len(token.text)
        if before < 0:
            return tuple(tokens[index:])
    return ()


def _scored(candidates: list[Object], score: str) -> list[tuple[str, float]]:
    return [
        (candidate["token"], min(float(candidate[score]), 0.0))
        for candidate in candidates
        if type(candidate.get("token")) is str and type(candidate.get(score)) in (int, float)
    ]


def unfinished(what: str) -> Failure:
    """For a 200 that holds no whole reply. Its partial text is dropped."""
    return Failure(Cause.TRANSIENT, what, maybe_billed=True)


def not_offered(setting: str, why: str) -> Failure:
    return Failure(Cause.SETTING_REFUSED, f"{setting} was not sent: {why}", setting=setting)
