"""The study file, as its TOML is laid out."""

import re
import tomllib
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct
from msgspec import inspect as types

from evald.errors import InputError
from evald.extraction.scales import Scale
from evald.study.bank import BankHints
from evald.study.prices import Price
from evald.study.settings import Place, Protocol
from evald.wire.messages import Sampling

MAX_FILE_BYTES = 1 << 20

Count = Annotated[int, Meta(gt=0, le=10**9)]
Amount = Annotated[float, Meta(gt=0, le=1e12)]
Name = Annotated[str, Meta(min_length=1, max_length=200)]
Layout = TypeVar("Layout")


class Settings(Sampling, frozen=True, kw_only=True):
    """How a model is asked. At the top of the file they hold for every model that does not set its own."""

    protocol: (
        Annotated[Protocol, Meta(description="`paper` is the study's settings, with no recovery")] | None
    ) = None
    template: Annotated[str, Meta(description="The prompt, with {question} and {options}")] | None = None
    scale: Scale | None = None
    structured: Annotated[bool, Meta(description="Hold replies to a JSON schema")] | None = None
    max_tokens: Annotated[Count, Meta(description="The ceiling on a reply, with its reasoning")] | None = None
    follow_up: Annotated[bool, Meta(description="Ask once for a missing answer or confidence")] | None = None
    samples: Annotated[int, Meta(gt=0, le=1000, description="Requests per question")] | None = None
    shuffle: Annotated[bool, Meta(description="Show each sample's options in another order")] | None = None
    logprobs: Annotated[bool, Meta(description="Also ask for the answer token's probability")] | None = None
    price: Price | None = None


class ModelSpec(Settings, frozen=True, kw_only=True):
    model: Annotated[Name, Meta(description="ENDPOINT/MODEL")]
    label: Annotated[Name, Meta(description="Its name in the results")] | None = None
    family: Name | None = None


class EndpointSpec(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    provider: Annotated[str, Meta(description="A profile; by default the endpoint's own name")] | None = None
    base_url: (
        Annotated[str | tuple[str, ...], Meta(description="An address, or those of replicas")] | None
    ) = None
    key_variable: Annotated[str, Meta(description="The environment variable that holds the key")] | None = (
        None
    )
    concurrency: Count | None = None
    rpm: Amount | None = None
    tpm: Amount | None = None
    timeout: Annotated[Amount, Meta(description="Seconds to wait for a reply")] | None = None


class StudyFile(Settings, frozen=True, kw_only=True):
    """What to ask of which models. Paths are relative to the file."""

    questions: str | None = None
    out: Annotated[str, Meta(description="The run folder; by default the file's name with -run")] | None = (
        None
    )
    columns: BankHints | None = None
    limit: Annotated[Count, Meta(description="Ask only the first so many questions")] | None = None
    max_cost: Annotated[float, Meta(ge=0, le=1e9, description="US dollars, for the whole run")] | None = None
    extractor: Annotated[str, Meta(description="ENDPOINT/MODEL to read what the rules cannot")] | None = None
    endpoints: dict[str, EndpointSpec] = msgspec.field(default_factory=dict)
    placement: (
        Annotated[dict[str, Place | list[Place]], Meta(description="By endpoint; used only with --ray")]
        | None
    ) = None
    models: list[Name | ModelSpec] = msgspec.field(default_factory=list)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply") from None


def checked(values: Any, layout: type[Layout], source: object) -> Layout:
    """`values` as a struct. `source` names them in an error."""
    if mistyped := next(_mistyped_keys(values, types.type_info(layout), ""), None):
        raise InputError(f"{source}: {mistyped}")
    try:
        return msgspec.convert(values, layout)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$.")
        place = re.sub(r"\[(\d+)\]", lambda index: f" no. {int(index[1]) + 1}", place.rstrip("`"))
        cause = cause[0].lower() + cause[1:].replace(" | null", "").replace("`", "")
        raise InputError(f"{source}: {place + ': ' if place else ''}{cause}") from None


def _mistyped_keys(value: Any, kind: types.Type, place: str) -> Iterator[str]:
    if isinstance(kind, types.Metadata):
        yield from _mistyped_keys(value, kind.type, place)
    elif isinstance(kind, types.UnionType):
        for member in kind.types:
            yield from _mistyped_keys(value, member, place)
    elif isinstance(kind, types.ListType) and isinstance(value, list):
        for number, item in enumerate(value, 1):
            yield from _mistyped_keys(item, kind.item_type, f"{place} no. {number}")
    elif isinstance(kind, types.DictType) and isinstance(value, dict):
        for name, item in value.items():
            yield from _mistyped_keys(item, kind.value_type, f"{place}.{name}")
    elif isinstance(kind, types.LiteralType) and isinstance(value, str) and value not in kind.values:
        yield f"{place} is {value!r}, which is none of {', '.join(map(str, kind.values))}"
    elif isinstance(kind, types.StructType) and isinstance(value, dict):
        known = {field.encode_name: field.type for field in kind.fields}
        for name, item in value.items():
            if name in known:
                yield from _mistyped_keys(item, known[name], f"{place}.{name}".lstrip("."))
            else:
                yield f"there is no key {name!r}{place and ' in '}{place}; {_advice(str(name), known)}"


def _advice(name: str, known: dict[str, Any]) -> str:
    if re.fullmatch("(api.?)?(key|token)", name.lower()) and "key_variable" in known:
        return "keep keys out of files: put it in an environment variable, and name that in key_variable"
    if name in StudyFile.__struct_fields__:
        return "in TOML, a key for the whole file must stand above the first [table]"
    return suggestion(name, known)


def suggestion(name: str, known: Any) -> str:
    close = get_close_matches(name.lower(), list(known), 1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"
