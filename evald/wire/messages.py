"""What the engine and every dialect exchange, whatever the provider."""

from collections.abc import Collection
from enum import Enum, auto
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from evald.errors import EvaldError

# Why a reply ended. "overflow" is a prompt that does not fit the model's context.
Stop = Literal["end", "length", "refusal", "overflow"]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]


class Sampling(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Settings that shape a reply. One left at None is not sent."""

    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    top_p: Annotated[float, Meta(gt=0, le=1)] | None = None
    reasoning_effort: Effort | None = None
    thinking_budget: Annotated[int, Meta(ge=0, description="Tokens, where a model takes a budget")] | None = (
        None
    )
    context_window: Annotated[int, Meta(gt=0, description="Tokens, where a request sets it")] | None = None
    extra: Annotated[dict[str, Any], Meta(description="Merged into the request's JSON")] | None = None


class Message(Struct, frozen=True):
    role: Literal["user", "assistant"]
    content: str


class Request(Struct, frozen=True):
    model: str
    messages: tuple[Message, ...]
    max_tokens: int
    sampling: Sampling = Sampling()
    schema: dict[str, Any] | None = None
    logprobs: bool = False  # ask for each token's likeliest alternatives
    host: str | None = None  # the `Reply.host` to stay with, where an endpoint routes to several

    def estimated_input_tokens(self) -> int:
        return sum(len(message.content) for message in self.messages) // 4 + 8

    def most_input_tokens(self) -> int:
        """A generous guess in any script, for where guessing too few would lose the reply."""
        return sum(len(message.content.encode(errors="replace")) // 2 + 32 for message in self.messages)

    def settings(self) -> list[str]:
        """The names, as `without` takes them, of the settings that this request carries."""
        names = [name for name in Sampling.__struct_fields__ if getattr(self.sampling, name) is not None]
        return ["logprobs"] * self.logprobs + ["schema"] * bool(self.schema) + names

    def without(self, settings: Collection[str]) -> "Request":
        """Each setting is "schema", "logprobs" or a field of `Sampling`."""
        if not settings:
            return self
        unset = {name: None for name in settings if name in Sampling.__struct_fields__}
        return replace(
            self,
            sampling=replace(self.sampling, **unset),
            schema=None if "schema" in settings else self.schema,
            logprobs=self.logprobs and "logprobs" not in settings,
        )


class Token(Struct, frozen=True):
    """One token of a reply's text."""

    text: str
    logprobs: tuple[tuple[str, float], ...]  # the likeliest tokens at this place, the chosen one among them


class Reply(Struct, frozen=True):
    text: str
    stop: Stop
    reasoning: str = ""
    served_model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None  # includes the reasoning tokens
    reasoning_tokens: int | None = None
    host: str | None = None  # who served it, where an endpoint routes to several
    tokens: tuple[Token, ...] = ()  # only if logprobs were asked for and given


class Quota(Struct, frozen=True):
    per_second: float | None = None
    remaining: float | None = None  # may cover a shorter window than the one the limit is quoted for
    reset_seconds: float | None = None


class Limits(Struct, frozen=True):
    """What a response's headers say of the rate limits."""

    requests: Quota | None = None
    tokens: Quota | None = None
    input_tokens: Quota | None = None
    output_tokens: Quota | None = None


class Cause(Enum):
    """What a failure means for the next attempt."""

    RATE_LIMIT = auto()  # slow down and try again
    TRANSIENT = auto()  # try again
    UNREACHABLE = auto()  # the server is down, loading or overloaded: try again, for longer
    SETTING_REFUSED = auto()  # try again without `Failure.setting`
    CAP_REFUSED = auto()  # try again with a lower `max_tokens`: `Failure.largest_cap`, if the server said
    BAD_REQUEST = auto()  # this request cannot succeed; others may
    MODEL_UNUSABLE = auto()  # no request for this model can succeed
    ENDPOINT_UNUSABLE = auto()  # no request to this endpoint can succeed


class Failure(EvaldError):
    """A request that gave no reply."""

    def __init__(
        self,
        cause: Cause,
        message: str,
        *,
        retry_after: float | None = None,
        setting: str | None = None,
        largest_cap: int | None = None,
        limits: Limits | None = None,
        maybe_billed: bool = False,
    ) -> None:
        super().__init__(message)
        self.cause = cause
        self.retry_after = retry_after
        self.setting = setting
        self.largest_cap = largest_cap
        self.limits = limits
        self.maybe_billed = maybe_billed  # the model may have run, as when a reply breaks off
