"""Several servers of one model behind one endpoint."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from evald.engine.backend import Backend, Delivery
from evald.engine.pacing.window import ReplicaWindow
from evald.study.profiles import Profile
from evald.wire.messages import Cause, Failure, Request

_STRIKES = 3  # scattered failures do not put a replica out
_REST_SECONDS = (0.5, 5.0)
_UNUSABLE = (Cause.MODEL_UNUSABLE, Cause.ENDPOINT_UNUSABLE)
# These say nothing against the server: any replica would answer so.
_REQUESTS_FAULT = (Cause.BAD_REQUEST, Cause.CAP_REFUSED, Cause.SETTING_REFUSED)


@dataclass(slots=True, eq=False)
class Replica:
    name: str
    backend: Backend
    window: ReplicaWindow  # its useful concurrency
    sent: int = 0
    in_flight: int = 0
    strikes: int = 0
    rests_until: float = 0.0
    unusable: bool = False

    @property
    def is_out(self) -> bool:
        return self.strikes >= _STRIKES

    def load(self) -> float:
        return (self.in_flight + 1) / self.window.size

    def failed(self, cause: Cause, now: float) -> None:
        self.unusable = cause in _UNUSABLE
        self.strikes += _STRIKES if self.unusable or cause is Cause.UNREACHABLE else 1
        shortest, longest = _REST_SECONDS
        self.rests_until = now + min(shortest * self.strikes / _STRIKES, longest)


class ReplicaBackend:
    def __init__(self, backends: Mapping[str, Backend], profile: Profile) -> None:
        self._profile = profile
        self._backends = backends
        self._by_model: dict[str, list[Replica]] = {}
        self._clock = asyncio.get_running_loop().time

    def room(self, model: str) -> int:
        """How many requests the replicas can usefully hold. One that is out has room for a trial."""
        return sum(
            max(1 if replica.is_out else replica.window.size, replica.in_flight)
            for replica in self._replicas(model)
        )

    def _replicas(self, model: str) -> list[Replica]:
        if model not in self._by_model:
            self._by_model[model] = [
                Replica(name, backend, ReplicaWindow(self._profile))
                for name, backend in self._backends.items()
            ]
        return self._by_model[model]

    async def send(self, request: Request) -> Delivery:
        replicas, began = self._replicas(request.model), self._clock()
        replica = _choose(replicas, began)
        number = replica.sent = replica.sent + 1
        in_flight = replica.in_flight = replica.in_flight + 1
        try:
            delivery = await replica.backend.send(request)
        except Failure as failure:
            if failure.cause in _REQUESTS_FAULT:
                raise
            replica.failed(failure.cause, self._clock())
            # One server that lacks the model, or refuses the key, must not stop the others.
            alone = replica.unusable and not all(other.unusable for other in replicas)
            raise Failure(
                Cause.UNREACHABLE if alone else failure.cause,
                f"{replica.name}: {failure}",
                retry_after=failure.retry_after,
                maybe_billed=failure.maybe_billed,
            ) from None
        except asyncio.CancelledError:
            replica.failed(Cause.TRANSIENT, self._clock())  # as when it stalls
            raise
        finally:
            replica.in_flight -= 1
        replica.strikes, replica.unusable = 0, False
        replica.window.stand_beside(other.window for other in replicas)
        replica.window.replied(number, in_flight, self._clock() - began, replica.sent)
        # Its rate limits are its own, not the endpoint's, so they are left out.
        return Delivery(replace(delivery.reply, host=replica.name), delivery.raw)

    async def close(self) -> None:
        await asyncio.gather(*(backend.close() for backend in self._backends.values()))


def _choose(replicas: list[Replica], now: float) -> Replica:
    for replica in replicas:
        if replica.is_out and not replica.in_flight and now >= replica.rests_until:
            return replica  # one request finds out whether it is back
    if working := [replica for replica in replicas if not replica.is_out]:
        return min(working, key=Replica.load)
    return min(replicas, key=lambda replica: (replica.unusable, replica.in_flight, replica.rests_until))
