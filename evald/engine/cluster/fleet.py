"""A run's actors: a pool of them for each server, placed and restarted by Ray."""

import asyncio
from collections.abc import Callable
from typing import Any

import ray

from evald.engine.backend import Backend, Delivery
from evald.engine.cluster.link import Link
from evald.engine.cluster.worker import Worker
from evald.errors import InputError
from evald.study.settings import Endpoint, Place
from evald.wire.dialects import DIALECTS
from evald.wire.messages import Cause, Failure, Request

_QUIET_SECONDS = 10
_WORKER_BYTES = 128 << 20


class Fleet:
    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._unstarted: list[tuple[Link, Endpoint]] = []

    def backend_for(self, server: Endpoint) -> Backend:
        """It can be used once `start` has returned."""
        [place] = server.places
        options = _actor_options(server, place)
        links = []
        for _ in range(place.workers or 1):
            try:
                actor = ray.remote(Worker).options(**options).remote()
            except ValueError as error:
                raise InputError(f"Ray refuses the placement of {server.name}: {error}") from None
            links.append(Link(actor, server, self._notify))
        self._unstarted += [(link, server) for link in links]
        return _Pool(server, links)

    async def start(self) -> None:
        """Raises InputError unless every worker is placed and can work."""
        unstarted, self._unstarted = self._unstarted, []
        notice = asyncio.get_running_loop().call_later(
            _QUIET_SECONDS, self._notify, "waiting for Ray to place and start the workers"
        )
        try:
            async with asyncio.TaskGroup() as starts:
                for link, server in unstarted:
                    starts.create_task(_start(link, server))
        except* InputError as errors:
            raise errors.exceptions[0] from None
        finally:
            notice.cancel()


class _Pool:
    def __init__(self, server: Endpoint, links: list[Link]) -> None:
        self._links = links
        self._finds_host = server.profile.quirks.routes_to_hosts
        dialect = DIALECTS.get(server.profile.dialect)
        self._fits_window = bool(dialect and dialect.window_for)

    async def send(self, request: Request) -> Delivery:
        working = [link for link in self._links if link.is_up]
        if not working:
            raise Failure(Cause.UNREACHABLE, f"no Ray worker is ready: {self._links[0].problem}")
        # A backend chooses these for itself, and two would choose differently.
        if (self._finds_host and not request.host) or (
            self._fits_window and not request.sampling.context_window
        ):
            return await working[0].send(request)
        return await min(working, key=lambda link: len(link.waiting)).send(request)

    async def close(self) -> None:
        await asyncio.gather(*(link.close() for link in self._links))


def _actor_options(server: Endpoint, place: Place) -> dict[str, Any]:
    gpus = place.gpus
    if gpus is None:
        gpus = int(server.profile.dialect == "transformers" and "GPU" in ray.cluster_resources())
    return {
        "num_cpus": place.cpus,
        "num_gpus": gpus,
        "resources": place.resources,
        "label_selector": place.labels,
        "memory": _WORKER_BYTES,  # an actor that asks for nothing is placed at random, not spread
        "scheduling_strategy": "SPREAD",
        "max_restarts": -1,
        "max_task_retries": 0,  # a request sent again behind the driver's back would pass the cap unseen
        "enable_task_events": False,
    }


async def _start(link: Link, server: Endpoint) -> None:
    [place] = server.places
    try:
        await asyncio.wait_for(link.start(), place.wait)
    except TimeoutError:
        raise InputError(
            f"Ray started no worker for {server.name} within {place.wait:g} s. Check in `ray status` that a "
            f"node has what [placement.{server.name}] asks for, or raise its `wait`"
        ) from None
