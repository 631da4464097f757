"""`manifest.json`: what was asked of whom, how and when."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from evald.errors import InputError, RunConflictError
from evald.store.layout import MANIFEST, replacing
from evald.study.prices import Price
from evald.study.settings import Method, Model

FORMAT = 1
IMPORTED = "imported"  # the provider of replies that evald did not ask for


class ModelEntry(Struct, kw_only=True):
    name: Annotated[str, Meta(description="The model that was asked for")]
    provider: str
    base_url: str | None = None
    family: str | None = None
    method: Method
    samples: int = 1
    logprobs: Annotated[bool, Meta(description="Token probabilities were asked for too")] = False
    price: Price | None = None
    served_model: Annotated[str | None, Meta(description="The id that the server reported")] = None
    refused_settings: Annotated[dict[str, str], Meta(description="Each with the server's words")] = {}
    first_reply: datetime | None = None
    last_reply: datetime | None = None


class Invocation(Struct, kw_only=True):
    """One start or resume."""

    started: datetime
    evald_version: str
    question_file: str | None
    models: list[str]


class Manifest(Struct, kw_only=True):
    format: int
    created: datetime
    evald_version: Annotated[str, Meta(description="The release that created the run")]
    questions: int = 0
    retired_questions: Annotated[int, Meta(description="Asked, then edited or removed; not scored")] = 0
    models: Annotated[dict[str, ModelEntry], Meta(description="By label")] = {}
    extractors: Annotated[dict[str, ModelEntry], Meta(description="Models that read others' replies")] = {}
    reply_schemas: Annotated[
        dict[str, dict[str, Any]], Meta(description="The schemas sent, by `SCALE/OPTION COUNT/FIELDS`")
    ] = {}
    invocations: list[Invocation] = []

    @property
    def entries(self) -> dict[str, ModelEntry]:
        return self.models | self.extractors


class _Versioned(Struct):
    format: int


def moment(unix_time: float) -> datetime:
    return datetime.fromtimestamp(int(unix_time), UTC)


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        content = path.read_bytes()
        if (found := msgspec.json.decode(content, type=_Versioned).format) > FORMAT:
            raise InputError(f"{folder} is in run format {found}, from a newer evald; upgrade to open it")
        return msgspec.json.decode(content, type=Manifest)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{folder} is not a run folder: it has no {MANIFEST}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not an evald manifest: {error}") from None


def write_manifest(folder: Path, manifest: Manifest) -> None:
    with replacing(folder / MANIFEST) as file:
        file.write(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


def entry_for(model: Model, earlier: ModelEntry | None) -> ModelEntry:
    return ModelEntry(
        name=model.name,
        provider=model.endpoint.provider,
        base_url=model.endpoint.public_url,
        family=model.family,
        method=model.method,
        samples=model.samples,
        logprobs=model.logprobs,
        price=model.known_price(earlier.price if earlier else None),
    )


def continued(label: str, entry: ModelEntry, answered: ModelEntry | None) -> ModelEntry:
    """An entry must agree with the one under which its model has `answered`, and keeps what that had."""
    if answered is None:
        return entry
    before, now = _reply_shapers(answered), _reply_shapers(entry)
    changes = [
        "the prompt template" if name == "template" else f"{name} ({before[name]!r}, now {now[name]!r})"
        for name in before
        if before[name] != now[name]
    ]
    if changes:
        raise RunConflictError(
            f"the run holds replies of {label} under other settings: {', '.join(changes)}. "
            "Restore them, give the model a new label, or use a new --out."
        )
    return msgspec.structs.replace(
        entry,
        family=entry.family or answered.family,
        samples=max(entry.samples, answered.samples),
        logprobs=entry.logprobs or answered.logprobs,
    )


def _reply_shapers(entry: ModelEntry) -> dict[str, object]:
    # As it is stored, where a tuple or a date in `extra` comes back as another type.
    method = msgspec.structs.asdict(msgspec.json.decode(msgspec.json.encode(entry.method), type=Method))
    sampling = msgspec.structs.asdict(method.pop("sampling"))
    return {"model": entry.name, "provider": entry.provider, **method, **sampling}
