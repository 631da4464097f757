"""The endpoints and models that the operator offers: all that a client can choose from."""

from dataclasses import dataclass

import msgspec

from evald.engine.endpoints import Endpoints
from evald.errors import InputError
from evald.service.config import Config
from evald.service.outputs import Offer
from evald.study.endpoints import resolve_endpoint
from evald.study.file import suggestion
from evald.study.profiles import first_set, load_profile, profile_names
from evald.study.resolve import Options
from evald.study.settings import Endpoint, Model


@dataclass(frozen=True)
class Catalog:
    config: Config
    offers: dict[str, Offer]

    def endpoint_of(self, model: str) -> Endpoint:
        """Raises InputError unless a client may name this ENDPOINT/MODEL."""
        endpoint, _, name = model.partition("/")
        # Some providers take the name in the URL's path, where dots alone would climb.
        if not name.strip(". ") or not model.isprintable():
            raise InputError(f"a model is written ENDPOINT/MODEL, not {model!r}")
        if (offer := self.offers.get(endpoint)) is None:
            ready = [offer.name for offer in self.offers.values() if offer.ready]
            advice = suggestion(endpoint, ready) if ready else "its operator has set up none"
            raise InputError(f"this daemon has no endpoint {endpoint!r}; {advice}")
        if not offer.ready:
            raise InputError(f"the endpoint {endpoint} is not ready on this daemon: {offer.problem}")
        if offer.models is not None and name not in offer.models:
            raise InputError(f"the operator has not listed {model!r}; {suggestion(name, offer.models)}")
        return resolve_endpoint(endpoint, self.config.endpoints)

    def options_for(self, models: list[str]) -> Options:
        """The operator's part of a study."""
        prices = {}
        for model in models:
            anything = f"{self.endpoint_of(model).name}/*"
            if price := self.config.prices.get(model) or self.config.prices.get(anything):
                prices[model] = price.input, price.output
        return Options(endpoints=msgspec.to_builtins(self.config.endpoints), price=prices)


def build_catalog(config: Config, endpoints: Endpoints) -> Catalog:
    """Sends nothing. A config that names endpoints offers those alone, whatever other keys are set."""
    names = list(config.endpoints or profile_names())
    for name in (*config.models, *(model.partition("/")[0] for model in config.prices)):
        if name not in names:
            raise InputError(f"[models] or [prices] names {name!r}, which is no endpoint of this daemon")
    return Catalog(config, {name: _offer(name, config, endpoints) for name in names})


def _offer(name: str, config: Config, endpoints: Endpoints) -> Offer:
    if name in config.endpoints:
        endpoint = resolve_endpoint(name, config.endpoints)  # a faulty config stops the daemon
        provider, key_variables = endpoint.provider, endpoint.key_variables
    else:
        provider, key_variables = name, load_profile(name).key_variables
    problem = None
    try:
        _check_ready(name, provider, config, endpoints)
    except InputError as error:
        problem = str(error)
    return Offer(
        name=name,
        provider=provider,
        description=load_profile(provider).description,
        has_key=first_set(key_variables) is not None,
        ready=problem is None,
        problem=problem,
        models=config.models.get(name),
    )


def _check_ready(name: str, provider: str, config: Config, endpoints: Endpoints) -> None:
    profile, listed = load_profile(provider), config.models.get(name)
    if listed == [] or (profile.dialect == "transformers" and not listed):
        raise InputError(f"the config lists no model of {name} under [models]")
    if name not in config.endpoints and not listed:
        signs = profile.key_variables + profile.address_variables * profile.self_hosted
        if not profile.address() and not profile.address_variables:
            raise InputError(f"it needs a base_url in the config's [endpoints.{name}]")
        if not first_set(signs):
            raise InputError(
                f"set {' or '.join(signs)}" if signs else f"add [endpoints.{name}] to the config"
            )
    endpoints.connect(Model(label=name, name="", endpoint=resolve_endpoint(name, config.endpoints)))
