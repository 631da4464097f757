"""The daemon's config file, as its TOML is laid out."""

import math
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from yarl import URL

from evald.errors import InputError
from evald.study.file import Count, EndpointSpec, Name, checked, read_toml
from evald.study.prices import Price

MEGABYTE = 1 << 20
_LAYOUT = "a price goes under [prices], max_cost under [limits], and a run's settings in its submission"


class Limits(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    max_cost: Annotated[float, Meta(ge=0)] = 25.0  # dollars per run; `inf` is no cap
    body_mb: Count = 256
    unpacked_mb: Count = 512
    requests_per_run: Count = 5_000_000
    running: Count = 100  # on an endpoint
    queued: Count = 1000
    banks: Count = 1000
    calls: Count = 1000  # that carry a body or need a worker, at once
    streams: Count = 500
    worker_mb: Count = 8192
    worker_seconds: Count = 600
    outage_seconds: Annotated[float, Meta(ge=0)] = 1800.0
    shutdown_seconds: Annotated[float, Meta(ge=0, le=86_400)] = 10.0

    def cap(self, asked: float | None) -> float | None:
        """The spending cap of a run whose client asked for so much."""
        cap = self.max_cost if asked is None else min(asked, self.max_cost)
        return None if math.isinf(cap) else cap

    def check_cap(self, asked: float | None) -> None:
        if asked is not None and asked > self.max_cost:
            raise InputError(f"max_cost is over this daemon's limit of ${self.max_cost:g} for a run")


class Server(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    public_urls: tuple[str, ...] = ()


class Config(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    endpoints: dict[str, EndpointSpec] = {}
    models: dict[str, list[Name]] = {}  # by endpoint: the only ones that clients may name
    prices: dict[str, Price] = {}  # by ENDPOINT/MODEL or ENDPOINT/*
    limits: Limits = Limits()
    server: Server = Server()


def read_config(path: Path | None) -> Config:
    if path is None:
        return Config()
    try:
        config = checked(read_toml(path), Config, path)
    except InputError as error:
        # That advice is for a study file.
        cause, misplaced, _ = str(error).partition("in TOML, a key for the whole file")
        raise InputError(cause + _LAYOUT * bool(misplaced)) from None
    for address in config.server.public_urls:
        if not _is_origin(address):
            raise InputError(
                f"{path}: server.public_urls takes a scheme and a host, such as https://evald.example.org"
            )
    return config


def _is_origin(address: str) -> bool:
    try:
        url = URL(address)
    except ValueError:
        return False
    return url.scheme in ("http", "https") and bool(url.host) and str(url.origin()) == str(url).rstrip("/")
