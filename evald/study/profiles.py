"""Provider profiles: the TOML files in `providers/`."""

import os
import re
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from evald.errors import InputError
from evald.wire.quirks import Quirks, Setting

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the profiles inside the package; a checkout keeps them beside it.
_FOLDER = _PACKAGE / "providers" if (_PACKAGE / "providers").is_dir() else _PACKAGE.parent / "providers"


class ModelRule(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What differs for the models whose names match a regular expression."""

    match: str
    dialect: str | None = None
    api_path: str | None = None
    ignores: tuple[Setting, ...] = ()


class Profile(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    description: str
    dialect: str
    base_url: str | None = None
    address_variables: tuple[str, ...] = ()
    api_path: str = "/v1"  # what lies between the host and the dialect's own path; may hold {model}
    query: dict[str, str] = field(default_factory=dict)
    query_variables: dict[str, str] = field(default_factory=dict)  # variables that override `query`
    key_variables: tuple[str, ...] = ()
    key_header: str | None = None  # without one, the key is a bearer token
    headers: dict[str, str] = field(default_factory=dict)
    self_hosted: bool = False
    concurrency: int | None = None  # the ceiling unless the user sets one
    first_concurrency: int | None = None  # where the search for a useful concurrency starts
    first_max_tokens: int | None = None  # where a cap below the ceiling is the better first try
    cap_charged_up_front: bool = False  # the output cap, not the output, counts against the token limit
    price_list: str | None = None  # the provider's id in genai-prices
    quirks: Quirks = field(default_factory=Quirks)
    models: tuple[ModelRule, ...] = ()

    def address(self) -> str | None:
        """The address in the provider's usual variable, or else its own."""
        variable = first_set(self.address_variables)
        if variable is None:
            return self.base_url
        address = os.environ[variable].strip()
        if "://" in address:
            return address
        if not self.self_hosted:
            return f"https://{address}"
        # As in OLLAMA_HOST=0.0.0.0 or :11500, which also tell a server where to listen.
        authority, slash, path = address.partition("/")
        host, port = re.sub(r":\d+$", "", authority), _port(authority) or _port(self.base_url or "")
        return f"http://{'127.0.0.1' if host in ('', '0.0.0.0', '[::]') else host}{port}{slash}{path}"

    def for_model(self, name: str) -> "Profile":
        profile = self
        for rule in self.models:
            if re.search(rule.match, name):
                profile = replace(
                    profile,
                    dialect=rule.dialect or profile.dialect,
                    api_path=rule.api_path or profile.api_path,
                    quirks=replace(profile.quirks, ignores=profile.quirks.ignores + rule.ignores),
                )
        return profile


def _port(address: str) -> str:
    found = re.search(r":\d+(?=/|$)", address)
    return found[0] if found else ""


def first_set(variables: Iterable[str]) -> str | None:
    """The name of the first environment variable that holds something."""
    return next((name for name in variables if os.environ.get(name, "").strip()), None)


@cache
def profile_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in _FOLDER.glob("*.toml")))


@cache
def load_profile(name: str) -> Profile:
    path = _FOLDER / f"{name}.toml"
    try:
        return msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8")), Profile)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {error}") from None
