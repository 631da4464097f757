"""Connections and limits, which belong to an endpoint and are shared by every run that uses it."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from evald.engine.backend import Backend
from evald.engine.http import HttpBackend
from evald.engine.pacing import EndpointPacer, ModelPacer
from evald.engine.replicas import ReplicaBackend
from evald.study.settings import Endpoint, Model


def backend_for(server: Endpoint) -> Backend:
    if server.profile.dialect == "transformers":
        from evald.engine.hf import TransformersBackend

        return TransformersBackend()
    return HttpBackend(server)


class Endpoints:
    def __init__(self, backend_for: Callable[[Endpoint], Backend] = backend_for) -> None:
        self._backend_for = backend_for
        self._backends: dict[str, Backend] = {}
        self._pacers: dict[str, EndpointPacer] = {}
        allow_many_sockets()

    def connect(self, model: Model) -> tuple[Backend, ModelPacer]:
        """Sends nothing. Raises InputError if the endpoint cannot be used as configured."""
        endpoint = model.endpoint
        if endpoint.name not in self._backends:
            self._backends[endpoint.name] = backend = self._open(endpoint)
            room = backend.room if isinstance(backend, ReplicaBackend) else None
            self._pacers[endpoint.name] = EndpointPacer(endpoint, room)
        return self._backends[endpoint.name], self._pacers[endpoint.name].for_model(model.name)

    async def aclose(self) -> None:
        await asyncio.gather(*(backend.close() for backend in self._backends.values()))

    def _open(self, endpoint: Endpoint) -> Backend:
        if not endpoint.replicas:
            return self._backend_for(endpoint)
        backends = {name: self._backend_for(server) for name, server in _servers(endpoint).items()}
        return ReplicaBackend(backends, endpoint.profile)


def _servers(endpoint: Endpoint) -> dict[str, Endpoint]:
    """Each replica, by the name under which its replies are recorded."""
    servers = [
        replace(endpoint, base_url=url, replicas=(), places=endpoint.places[index : index + 1])
        for index, url in enumerate(endpoint.replicas)
    ]
    names = [server.public_url or server.name for server in servers]
    if len(set(names)) < len(names):
        names = [f"{name} no. {number}" for number, name in enumerate(names, 1)]
    return dict(zip(names, servers, strict=True))


def allow_many_sockets() -> None:
    """The usual soft limit of 1,024 open files is below the concurrency that a GPU server can take."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 1 << 16 if hard == resource.RLIM_INFINITY else hard
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
