"""A study with every name resolved: all that the engine needs to run it."""

from pathlib import Path

from msgspec import Struct

from evald.extraction.scales import Scale
from evald.study.bank import QuestionSource
from evald.study.profiles import Profile
from evald.study.prompt import DEFAULT_TEMPLATE
from evald.wire.messages import Sampling


class Endpoint(Struct, frozen=True, kw_only=True):
    """Where requests go and how fast. None of it shapes a reply, so it may change between resumes."""

    name: str
    provider: str
    profile: Profile
    base_url: str | None = None
    key_variables: tuple[str, ...] = ()
    concurrency: int | None = None
    rpm: float | None = None
    tpm: float | None = None

    @property
    def public_url(self) -> str | None:
        """The address without its query, which may hold a secret."""
        return self.base_url and self.base_url.partition("?")[0]


class Method(Struct, frozen=True, kw_only=True):
    """All that shapes a model's replies. Replies drawn under two methods are never mixed."""

    template: str = DEFAULT_TEMPLATE
    scale: Scale = "0-10"
    structured: bool = True
    sampling: Sampling = Sampling()
    max_tokens: int = 4096


class Model(Struct, frozen=True, kw_only=True):
    label: str  # its name in the results
    name: str  # its name at the endpoint
    endpoint: Endpoint
    method: Method = Method()
    samples: int = 1


class Study(Struct, frozen=True, kw_only=True):
    questions: QuestionSource
    models: tuple[Model, ...]
    out: Path
    limit: int | None = None
    accept_changes: bool = False
