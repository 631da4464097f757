"""From what the user gave to a checked `Study`. An option beats a model's setting, which beats the file's."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

import msgspec
from msgspec.structs import replace

from evald.errors import InputError
from evald.extraction.scales import Scale
from evald.study.bank import BankHints, QuestionSource
from evald.study.endpoints import resolve_endpoint
from evald.study.file import EndpointSpec, ModelSpec, Settings, StudyFile, checked, read_toml, suggestion
from evald.study.prices import Price
from evald.study.profiles import profile_names
from evald.study.prompt import check_template
from evald.study.settings import Method, Model, Place, Protocol, Study
from evald.wire.messages import Sampling

ModelNames = str | Sequence[str | Mapping[str, Any]]
PriceOption = tuple[float, float] | Mapping[str, tuple[float, float]]
EVERY_MODEL = "*"

_LIMITS = ("concurrency", "rpm", "tpm", "timeout")
_RUN_KEYS = ("limit", "max_cost", "extractor", "columns", "endpoints", "placement")
_PAPER = {"temperature": 1, "structured": True, "follow_up": False}
# These would slip past the spending cap, the journal or the promise that nothing is stored at a provider.
_RESERVED_FIELDS = {"model", "messages", "input", "contents", "n", "best_of", "stream", "store"} | {
    f"max_{kind}tokens" for kind in ("", "completion_", "output_")
}


class SendingOptions(TypedDict, total=False):
    """What is asked where, how fast and for how much."""

    config: str | os.PathLike[str] | None
    endpoints: Mapping[str, Mapping[str, Any]] | None
    base_url: str | Sequence[str] | None
    columns: Mapping[str, Any] | None
    limit: int | None
    concurrency: int | None
    rpm: float | None
    tpm: float | None
    timeout: float | None
    max_cost: float | None
    price: PriceOption | None
    accept_changes: bool


class Options(SendingOptions, total=False):
    """The options of `evald batch`. None stands for one that was not given."""

    out: str | os.PathLike[str] | None
    extractor: str | None
    ray: str | None
    placement: Mapping[str, Any] | None
    protocol: Protocol | None
    template: str | None
    scale: Scale | None
    structured: bool | None
    temperature: float | None
    top_p: float | None
    reasoning_effort: str | None
    thinking_budget: int | None
    context_window: int | None
    extra: Mapping[str, Any] | None
    max_tokens: int | None
    follow_up: bool | None
    samples: int | None
    shuffle: bool | None
    logprobs: bool | None


def resolve_study(questions: QuestionSource, models: ModelNames, options: Options) -> Study:
    """`questions` may be the path of a study file."""
    file, out = StudyFile(), options.get("out")
    if isinstance(questions, str | os.PathLike) and (path := Path(questions)).suffix.lower() == ".toml":
        file = checked(read_toml(path), StudyFile, path)
        if file.questions is None:
            raise InputError(f'{path} names no question file: add questions = "FILE" at its top')
        questions = path.parent / Path(file.questions).expanduser()
        out = out or path.parent / Path(file.out or f"{path.stem}-run").expanduser()
    ray = checked(options.get("ray"), str, "--ray") if options.get("ray") is not None else None
    resolver = Resolver(options, file, on_cluster=ray is not None)
    named = checked({"models": [models] if isinstance(models, str) else models}, StudyFile, "models")
    if not (specs := [*file.models, *(spec for spec in named.models if spec not in file.models)]):
        raise InputError("name at least one model: -m ENDPOINT/MODEL")
    if out is None:
        raise InputError("name a folder for the run: --out RUN")
    resolved = [resolver.model(spec) for place, spec in enumerate(specs) if spec not in specs[:place]]
    [(label, uses)] = Counter(model.label for model in resolved).most_common(1)
    if uses > 1:
        raise InputError(f"{uses} models are called {label!r}; give each its own label")
    study = Study(
        questions=questions,
        models=tuple(resolved),
        out=Path(out),
        columns=resolver.file.columns or BankHints(),
        limit=resolver.file.limit,
        max_cost=resolver.file.max_cost,
        accept_changes=options.get("accept_changes", False),
        extractor=resolver.extractor(),
        ray=ray,
    )
    resolver.check_all_used()
    return study


class Resolver:
    """Turns the names of models into `Model`s, under a study file and the options."""

    def __init__(self, options: Options, file: StudyFile | None = None, *, on_cluster: bool = False) -> None:
        given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
        if unknown := options.keys() - Options.__annotations__.keys():
            raise InputError(
                f"there is no option {min(unknown)!r}; {suggestion(min(unknown), Options.__annotations__)}"
            )
        prices = given.pop("price", {})
        self._prices = {
            label: _price(pair)
            for label, pair in (prices if isinstance(prices, Mapping) else {EVERY_MODEL: prices}).items()
        }
        self._limits = _set_fields(_from_options(given, EndpointSpec, _LIMITS))
        self._settings = _set_fields(_from_options(given, Settings, Settings.__struct_fields__))
        run = _set_fields(_from_options(given, StudyFile, _RUN_KEYS))
        file = file or StudyFile()
        endpoints = _configured_endpoints(given.get("config")) | file.endpoints | run.pop("endpoints")
        if base_url := _from_options(given, EndpointSpec, ["base_url"]).base_url:
            endpoints["local"] = replace(endpoints.get("local", EndpointSpec()), base_url=base_url)
        run.pop("models")
        self.file = replace(file, **run, endpoints=endpoints)
        self._unused = set(self._prices) - {EVERY_MODEL}
        self._placement = (self.file.placement or {}) if on_cluster else None
        known = [*endpoints, *profile_names()] if self.file.placement else []
        if stray := set(self.file.placement or ()).difference(known):
            raise InputError(
                f"placement names {min(stray)!r}, which is no endpoint; {suggestion(min(stray), known)}"
            )

    def model(self, spec: str | ModelSpec) -> Model:
        spec = ModelSpec(model=spec) if isinstance(spec, str) else spec
        settings = _set_fields(self.file, Settings) | _set_fields(spec, Settings) | self._settings
        label = spec.label or spec.model
        try:
            method = _method(settings)
        except InputError as error:
            raise InputError(f"{label}: {error}") from None
        return replace(
            self._bare_model(spec.model, label, settings.get("price")),
            method=method,
            samples=settings.get("samples", 1),
            logprobs=settings.get("logprobs", False),
            family=spec.family,
        )

    def extractor(self) -> Model | None:
        """It has none of the settings of the models under study."""
        if (name := self.file.extractor) is None:
            return None
        specs = (spec for spec in self.file.models if isinstance(spec, ModelSpec) and spec.model == name)
        price = next((spec.price for spec in specs if spec.price), self.file.price)
        return self._bare_model(name, f"extractor:{name}", price)

    def check_all_used(self) -> None:
        if self._unused:
            raise InputError(f"--price names {min(self._unused)!r}, which is none of the models")

    def _bare_model(self, full_name: str, label: str, price: Price | None) -> Model:
        endpoint_name, _, name = full_name.partition("/")
        if not name.strip():
            raise InputError(f"a model is written ENDPOINT/MODEL, such as local/{endpoint_name}")
        placed = None if self._placement is None else self._placement.get(endpoint_name, Place())
        endpoint = replace(resolve_endpoint(endpoint_name, self.file.endpoints, placed), **self._limits)
        self._unused -= {label, full_name}
        given = next(filter(None, map(self._prices.get, (label, full_name, EVERY_MODEL))), price)
        return Model(label=label, name=name, endpoint=endpoint, price=given)


def _price(pair: object) -> Price:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError("a price is a pair: dollars per million input tokens, and per million output tokens")
    return checked({"input": pair[0], "output": pair[1]}, Price, "--price")


def _method(settings: dict[str, Any]) -> Method:
    if settings.get("protocol") == "paper":
        for name, value in {**_PAPER, "max_tokens": None}.items():
            if settings.get(name, value) != value:
                raise InputError(f'protocol = "paper" fixes {name}; drop one of the two')
        settings = settings | _PAPER
    if reserved := _RESERVED_FIELDS.intersection(settings.get("extra", ())):
        raise InputError(f"`extra` may not set {min(reserved)!r}, which evald sets itself")
    method = Method(
        sampling=Sampling(**{name: settings.get(name) for name in Sampling.__struct_fields__}),
        **{name: settings[name] for name in Method.__struct_fields__ if name in settings},
    )
    check_template(method.template)
    return method


def _from_options(given: dict[str, Any], layout: type[Any], names: Sequence[str]) -> Any:
    for name in names:
        if name in given:
            try:
                checked({name: given[name]}, layout, "")
            except InputError as error:
                cause = str(error).removeprefix(": ").removeprefix(name).lstrip(":")
                raise InputError(f"--{name.replace('_', '-')}: {cause.strip()}") from None
    return msgspec.convert({name: given[name] for name in names if name in given}, layout)


def _set_fields(struct: msgspec.Struct, layout: type[msgspec.Struct] | None = None) -> dict[str, Any]:
    values = ((name, getattr(struct, name)) for name in (layout or struct).__struct_fields__)
    return {name: value for name, value in values if value is not None}


def _configured_endpoints(config: str | os.PathLike[str] | None) -> dict[str, EndpointSpec]:
    if config is None:
        return {}
    return checked({"endpoints": read_toml(Path(config)).get("endpoints", {})}, StudyFile, config).endpoints
