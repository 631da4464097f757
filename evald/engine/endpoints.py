"""Connections and limits, which belong to an endpoint and are shared by every run that uses it."""

import asyncio
import sys
from contextlib import suppress

from msgspec.structs import replace

from evald.engine.backend import Backend
from evald.engine.http import HttpBackend
from evald.engine.pacing import EndpointPacer, ModelPacer
from evald.engine.replicas import ReplicaBackend
from evald.study.settings import Endpoint, Model


class Endpoints:
    def __init__(self) -> None:
        self._backends: dict[str, Backend] = {}
        self._pacers: dict[str, EndpointPacer] = {}
        _allow_many_sockets()

    def connect(self, model: Model) -> tuple[Backend, ModelPacer]:
        """Sends nothing. Raises InputError if the endpoint cannot be used as configured."""
        endpoint = model.endpoint
        if endpoint.name not in self._backends:
            self._backends[endpoint.name] = backend = _backend_for(endpoint)
            room = backend.room if isinstance(backend, ReplicaBackend) else None
            self._pacers[endpoint.name] = EndpointPacer(endpoint, room)
        return self._backends[endpoint.name], self._pacers[endpoint.name].for_model(model.name)

    async def aclose(self) -> None:
        await asyncio.gather(*(backend.close() for backend in self._backends.values()))


def _backend_for(endpoint: Endpoint) -> Backend:
    if endpoint.profile.dialect == "transformers":
        from evald.engine.hf import TransformersBackend

        return TransformersBackend()
    if endpoint.replicas:
        servers = [replace(endpoint, base_url=url, replicas=()) for url in endpoint.replicas]
        return ReplicaBackend(
            {server.public_url or "": HttpBackend(server) for server in servers}, endpoint.profile
        )
    return HttpBackend(endpoint)


def _allow_many_sockets() -> None:
    """The usual soft limit of 1,024 open files is below the concurrency that a GPU server can take."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 1 << 16 if hard == resource.RLIM_INFINITY else hard
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
