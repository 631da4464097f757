"""From what the user gave to a checked `Study`."""

import math
import os
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import TypedDict
from urllib.parse import urlsplit

from evald.errors import InputError
from evald.study.bank import QuestionSource
from evald.study.profiles import load_profile, profile_names
from evald.study.settings import Endpoint, Model, Study


class Options(TypedDict, total=False):
    """The options of `evald batch`. None stands for one that was not given."""

    out: str | os.PathLike[str] | None
    base_url: str | None
    limit: int | None
    concurrency: int | None
    rpm: float | None
    tpm: float | None
    accept_changes: bool


def resolve_study(questions: QuestionSource, models: str | Sequence[str], options: Options) -> Study:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise InputError(f"there is no option {min(unknown)!r}")
    out, base_url, limit = options.get("out"), options.get("base_url"), options.get("limit")
    concurrency, rpm, tpm = options.get("concurrency"), options.get("rpm"), options.get("tpm")
    accept_changes = options.get("accept_changes", False)
    for name, value in {"limit": limit, "concurrency": concurrency, "rpm": rpm, "tpm": tpm}.items():
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"--{name} must be above 0, not {value}")
    if not models:
        raise InputError("name at least one model: -m ENDPOINT/MODEL")
    if out is None:
        raise InputError("name a folder for the run: --out RUN")
    resolved = []
    for label in dict.fromkeys([models] if isinstance(models, str) else models):
        provider, _, name = label.partition("/")
        if not name:
            raise InputError(f"a model is written ENDPOINT/MODEL, such as local/{provider}")
        if provider not in profile_names():
            close = get_close_matches(provider, profile_names(), 1) or profile_names()
            raise InputError(f"there is no endpoint {provider!r}; try {', '.join(close)}")
        if provider == "local":
            _check_url(base_url)
        endpoint = Endpoint(
            name=provider,
            provider=provider,
            profile=load_profile(provider),
            base_url=base_url if provider == "local" else load_profile(provider).address(),
            key_variables=load_profile(provider).key_variables,
            concurrency=concurrency,
            rpm=rpm,
            tpm=tpm,
        )
        resolved.append(Model(label=label, name=name, endpoint=endpoint))
    return Study(
        questions=questions, models=tuple(resolved), out=Path(out), limit=limit, accept_changes=accept_changes
    )


def _check_url(url: str | None) -> None:
    advice = "such as --base-url http://localhost:8000/v1"
    if url is None:
        raise InputError(f"local models need the server's address, {advice}")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError(f"the base URL must be an http or https address, {advice}")
    if parts.username or parts.password:
        raise InputError("the base URL must not hold a password; put the key in EVALD_LOCAL_API_KEY")
