"""From an endpoint's name to its address, its limits and the one key that it may be sent."""

from collections import Counter
from collections.abc import Mapping
from ipaddress import ip_address
from urllib.parse import urlsplit

from msgspec.structs import replace

from evald.errors import InputError
from evald.study.file import EndpointSpec, suggestion
from evald.study.profiles import Profile, first_set, load_profile, profile_names
from evald.study.settings import Endpoint, Place


def resolve_endpoint(
    name: str, specs: Mapping[str, EndpointSpec], placed: Place | list[Place] | None = None
) -> Endpoint:
    """An endpoint is `placed` if the workers of a Ray cluster will use it."""
    if name not in specs and name not in profile_names():
        raise InputError(f"there is no endpoint {name!r}; {suggestion(name, [*specs, *profile_names()])}")
    spec = specs.get(name, EndpointSpec())
    provider = spec.provider or name
    if provider not in profile_names():
        problem = f"has the provider {provider!r}, which is unknown" if spec.provider else "needs a provider"
        raise InputError(f"the endpoint {name} {problem}; {suggestion(provider, profile_names())}")
    profile = load_profile(provider)
    addresses = _addresses(spec)
    base_url = addresses[0] if addresses else profile.address()
    if profile.dialect != "transformers":
        for url in addresses or [base_url]:
            _check_url(name, profile, url)
    endpoint = Endpoint(
        name=name,
        provider=provider,
        profile=profile,
        base_url=base_url,
        replicas=addresses if len(addresses) > 1 else (),
        key_variables=(spec.key_variable,) if spec.key_variable else _inherited_keys(name, provider, specs),
        needs_key=bool(spec.key_variable),
        concurrency=spec.concurrency,
        rpm=spec.rpm,
        tpm=spec.tpm,
        timeout=spec.timeout,
    )
    if placed is not None:
        return _with_places(endpoint, placed)  # the workers hold the keys
    check_key_is_set(endpoint)
    return endpoint


def check_key_is_set(endpoint: Endpoint) -> None:
    if endpoint.needs_key and not first_set(endpoint.key_variables):
        # Not echoed: people paste the key itself here.
        raise InputError(
            f"the key_variable of the endpoint {endpoint.name} names no environment variable that is set"
        )


def _with_places(endpoint: Endpoint, placed: Place | list[Place]) -> Endpoint:
    """One address in several places, such as localhost on each node, is that many replicas."""
    places = placed if isinstance(placed, list) else [placed] * (len(endpoint.replicas) or 1)
    addresses = endpoint.replicas or (endpoint.base_url or "",) * (len(places) or 1)
    if len(places) != len(addresses):
        raise InputError(
            f"the placement of {endpoint.name} has {len(places)} entries, and its base_url {len(addresses)}"
        )
    workers = 1 if len(places) > 1 or endpoint.profile.dialect == "transformers" else 2
    return replace(
        endpoint,
        replicas=addresses if len(addresses) > 1 else (),
        places=tuple(replace(place, workers=place.workers or workers) for place in places),
    )


def _addresses(spec: EndpointSpec) -> tuple[str, ...]:
    return (spec.base_url,) if isinstance(spec.base_url, str) else tuple(dict.fromkeys(spec.base_url or ()))


def _inherited_keys(name: str, provider: str, specs: Mapping[str, EndpointSpec]) -> tuple[str, ...]:
    """The provider's usual key variables, unless the key in them may be meant for another server."""
    profile, spec = load_profile(provider), specs.get(name)
    if spec is None or not spec.base_url:
        return profile.key_variables
    if profile.self_hosted:
        servers = Counter(
            _addresses(other) for key, other in specs.items() if (other.provider or key) == provider
        )
        return profile.key_variables if name == provider or len(servers) == 1 else ()
    hosts, usual = {urlsplit(url).hostname or "" for url in _addresses(spec)}, profile.address()
    if usual is None or all(host == urlsplit(usual).hostname or is_loopback(host) for host in hosts):
        return profile.key_variables
    raise InputError(
        f"the endpoint {name} is not at {provider}'s own address, so it is not sent {provider}'s key. Say "
        f'which key it takes, such as key_variable = "{profile.key_variables[0]}".'
    )


def is_loopback(host: str | None) -> bool:
    """Whether a connection to it stays on this machine."""
    try:
        address = ip_address(host or "")
    except ValueError:
        return f".{host}".endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def _check_url(name: str, profile: Profile, url: str | None) -> None:
    if name == "local":
        advice = "such as --base-url http://localhost:8000/v1"
    else:
        advice = "in " + " or ".join([*profile.address_variables[:1], f"the base_url of [endpoints.{name}]"])
    if url is None:
        raise InputError(f"{name} models need the server's address, {advice}")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError(f"the base URL must be an http or https address, {advice}")
    if parts.username or parts.password:
        variable = next(iter(profile.key_variables), "a key_variable")
        raise InputError(f"the base URL must not hold a password; put the key in {variable}")
