"""A study with every name resolved: all that the engine needs to run it."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from evald.extraction.scales import Scale
from evald.study.bank import BankHints, QuestionSource
from evald.study.prices import FREE, Price, listed_price
from evald.study.profiles import Profile
from evald.study.prompt import DEFAULT_TEMPLATE
from evald.wire.messages import Sampling

Protocol = Literal["evald", "paper"]
_Share = Annotated[float, Meta(ge=0, le=10_000)]


class Place(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Where Ray runs the workers of one server."""

    workers: Annotated[int, Meta(gt=0, le=256)] | None = None
    labels: Annotated[dict[str, str], Meta(description="Ray's label selector for their nodes")] = {}
    resources: Annotated[dict[str, _Share], Meta(description="Custom resources, for each worker")] = {}
    cpus: _Share = 0
    gpus: _Share | None = None
    wait: Annotated[float, Meta(gt=0, le=86_400, description="Seconds for a worker to start")] = 60


class Endpoint(Struct, frozen=True, kw_only=True):
    """Where requests go and how fast. None of it shapes a reply, so it may change between resumes."""

    name: str
    provider: str
    profile: Profile
    base_url: str | None = None
    replicas: tuple[str, ...] = ()  # every address, if there are several
    places: tuple[Place, ...] = ()  # on a Ray cluster, one for each server
    key_variables: tuple[str, ...] = ()
    needs_key: bool = False  # the user named its variable
    concurrency: int | None = None
    rpm: float | None = None
    tpm: float | None = None
    timeout: float | None = None

    @property
    def public_url(self) -> str | None:
        """The address without its query, which may hold a secret."""
        return self.base_url and self.base_url.partition("?")[0]


class Method(Struct, frozen=True, kw_only=True):
    """All that shapes a model's replies. Replies drawn under two methods are never mixed."""

    protocol: Protocol = "evald"
    template: str = DEFAULT_TEMPLATE
    scale: Scale = "0-10"
    structured: bool = True
    sampling: Sampling = Sampling()
    max_tokens: int = 32_768  # the ceiling: a request's own cap may be lower
    follow_up: bool = True
    shuffle: bool = False


class Model(Struct, frozen=True, kw_only=True):
    label: str  # its name in the results
    name: str  # its name at the endpoint
    endpoint: Endpoint
    method: Method = Method()
    samples: int = 1
    logprobs: bool = False
    family: str | None = None
    price: Price | None = None  # only one that the user gave

    def known_price(self, earlier: Price | None = None) -> Price | None:
        """A run keeps its `earlier` price, so that a newer list changes no result."""
        if given := self.price or earlier:
            return given
        if self.endpoint.profile.self_hosted:
            return FREE
        price_list = self.endpoint.profile.price_list
        return listed_price(price_list, self.name) if price_list else None


class Study(Struct, frozen=True, kw_only=True):
    questions: QuestionSource
    models: tuple[Model, ...]
    out: Path
    columns: BankHints = BankHints()
    limit: int | None = None
    max_cost: float | None = None
    accept_changes: bool = False
    extractor: Model | None = None
    ray: str | None = None  # the address of the cluster whose workers send the requests
