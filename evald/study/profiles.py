"""Provider profiles: the TOML files in `providers/`."""

import tomllib
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the profiles inside the package; a checkout keeps them beside it.
_FOLDER = _PACKAGE / "providers" if (_PACKAGE / "providers").is_dir() else _PACKAGE.parent / "providers"


class Profile(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    description: str
    dialect: str
    base_url: str | None = None
    key_variables: tuple[str, ...] = ()
    self_hosted: bool = False
    concurrency: int | None = None  # the ceiling unless the user sets one
    first_concurrency: int | None = None  # where the search for a useful concurrency starts
    first_max_tokens: int = 16_384
    cap_charged_up_front: bool = False  # the output cap, not the output, counts against the token limit
    price_list: str | None = None  # the provider's id in genai-prices

    def address(self) -> str | None:
        return self.base_url


@cache
def profile_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in _FOLDER.glob("*.toml")))


@cache
def load_profile(name: str) -> Profile:
    return msgspec.convert(tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8")), Profile)
