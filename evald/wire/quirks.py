"""How one provider departs from its dialect. A profile gives these as data."""

from typing import Any, Literal

from msgspec import Struct, field

Setting = Literal[
    "temperature", "top_p", "reasoning_effort", "thinking_budget", "context_window", "schema", "logprobs"
]
CapField = Literal["max_tokens", "max_completion_tokens"]


class LimitHeaders(Struct, frozen=True, forbid_unknown_fields=True):
    """Names of per-minute limit headers, with {} for "limit", "remaining" or "reset". The tightest counts."""

    requests: tuple[str, ...] = ("x-ratelimit-{}-requests",)
    tokens: tuple[str, ...] = ("x-ratelimit-{}-tokens", "x-ratelimit-{}-project-tokens")
    input_tokens: tuple[str, ...] = ()
    output_tokens: tuple[str, ...] = ()


class Quirks(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    ignores: tuple[Setting, ...] = ()  # accepted and then not applied, so evald refuses them itself
    ignores_while_reasoning: tuple[Setting, ...] = ()
    body: dict[str, Any] = field(default_factory=dict)  # merged into every request
    stream_above: int | None = None  # the largest cap that is asked for without streaming
    top_logprobs: int = 20
    billing_statuses: tuple[int, ...] = (402,)
    limit_headers: LimitHeaders = LimitHeaders()

    # Chat Completions only. A dot in a field's name leads into a nested object.
    cap_field: CapField = "max_tokens"
    effort_field: str = "reasoning_effort"
    budget_field: str | None = None
    reasoning_off: dict[str, Any] | None = None  # sent in place of the effort "none"
    logprobs_as_count: bool = False
    routes_to_hosts: bool = False  # names who served each reply, and can be held to one of them

    def streams(self, max_tokens: int) -> bool:
        return self.stream_above is not None and max_tokens > self.stream_above
