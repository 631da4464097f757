"""The winning arm as a study file for the test bank."""

import os
import re
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from evald.store.layout import replacing, storage_error
from evald.study.file import EndpointSpec, Settings
from evald.text import printable
from evald.tuning.grid import Arm
from evald.tuning.plan import Plan

STUDY_FILE = "winner.toml"
_LIMITS = ("concurrency", "rpm", "tpm", "timeout")


def write_winner(plan: Plan, arm: Arm) -> tuple[Path, list[str]]:
    """Gives the file, and notes on it. A file that differs is set aside: it may hold the user's edits."""
    folder, model = plan.study.out.resolve(), plan.study.models[0]
    endpoints, notes = {}, []
    # All of them, since which key an endpoint is sent depends on the others.
    for name, spec in ({model.endpoint.name: EndpointSpec()} | plan.endpoints).items():
        endpoints[name] = table = msgspec.to_builtins(spec)
        if name == model.endpoint.name:
            table |= {limit: value for limit in _LIMITS if (value := getattr(model.endpoint, limit))}
        if spec.base_url:
            given = [spec.base_url] if isinstance(spec.base_url, str) else list(spec.base_url)
            public = [_without_secrets(url) for url in given]
            table["base_url"] = public[0] if len(public) == 1 else public
            if public != given and name == model.endpoint.name:
                notes.append(
                    "The address's query may hold a key, so it is not in the study file. Add it there."
                )
    fixed = {name: value for name, value in plan.options.items() if name in Settings.__struct_fields__}
    fixed.pop("price", None)
    study = {
        "questions": _relative(plan.test, folder),
        "out": f"../{folder.name}-test",
        # At the top, the settings also hold for the models that the user adds.
        **fixed,
        **arm.settings(),
        "columns": msgspec.to_builtins(plan.test_columns),
        "endpoints": dict(_filled(endpoints)),
    }
    # As a table and not inline, so that the user can append another.
    own = dict(_filled({"model": plan.model, "price": msgspec.to_builtins(model.price)}))
    models = tomli_w.dumps({"models": own}).replace("[models]", "\n[[models]]", 1)
    heading = (
        f"# The arm {arm.label!r}, chosen by evald tune for {plan.criterion} on {printable(plan.model)}.\n"
    )
    content = (heading + tomli_w.dumps(dict(_filled(study)), multiline_strings=True) + models).encode()
    path = plan.study.out / STUDY_FILE
    try:
        if path.exists() and path.read_bytes() != content:
            names = (path.with_stem(f"{path.stem}-{number}") for number in count(1))
            kept = path.rename(next(name for name in names if not name.exists()))
            notes.append(f"The earlier {path.name} differed, and is kept as {kept.name}.")
    except OSError as error:
        raise storage_error(path, error) from None
    with replacing(path) as file:
        file.write(content)
    return path, notes


def _filled(table: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    return ((name, value) for name, value in table.items() if value not in (None, {}))


def _without_secrets(url: str) -> str:
    return re.sub(r"(?<=//)[^/]*@", "", url.partition("?")[0])


def _relative(path: Path, folder: Path) -> str:
    """So that a project can move as a whole."""
    try:
        return Path(os.path.relpath(path.parent.resolve() / path.name, folder)).as_posix()
    except ValueError:  # on another drive
        return str(path.absolute())
