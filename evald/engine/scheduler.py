"""Runs the lanes of one run side by side."""

import asyncio
from collections.abc import Callable, Iterable
from typing import NamedTuple

from evald.engine.admission import Admission
from evald.engine.endpoints import Endpoints
from evald.engine.job import Job
from evald.engine.lane import Lane, Silence
from evald.engine.purse import CapReached, Purse
from evald.store.run import Run
from evald.study.settings import Model
from evald.wire.messages import Cause, Failure

_SYNC_SECONDS = 1.0
# After an interruption, replies in flight are paid for, so they get a moment to arrive.
_GRACE_SECONDS = 2.0


class Outage(NamedTuple):
    problem: str  # as it was reported
    reason: str  # the last failure


class Scheduler:
    def __init__(
        self,
        run: Run,
        endpoints: Endpoints,
        notify: Callable[[str], None],
        max_cost: float | None,
        stop: asyncio.Event | None = None,
    ) -> None:
        self.problems: list[str] = []
        self.outages: dict[str, Outage] = {}  # by model
        self._run = run
        self._endpoints = endpoints
        self._notify = notify
        self._purse = None if max_cost is None else Purse(run, max_cost)
        self._cap_reached = False
        self._stop = stop or asyncio.Event()
        self._lanes: list[Lane] = []
        self._fatal: Exception | None = None
        self._driving: list[asyncio.Task[None]] = []

    async def execute(self, work: Iterable[tuple[Model, Iterable[Job]]]) -> None:
        if self._stop.is_set():
            return
        self._lanes, self._driving = [], []
        stopping = asyncio.create_task(self._stop_when_told())
        try:
            for model, jobs in work:
                backend, pacer = self._endpoints.connect(model)
                admission = Admission(model, pacer, self._purse, self._run.ledgers[model.label].tally.price)
                lane = Lane(
                    self._run, model, backend, admission, notify=self._notify, on_trouble=self._on_trouble
                )
                self._lanes.append(lane)
                self._driving.append(asyncio.create_task(lane.drive(jobs)))
            while (await asyncio.wait(self._driving, timeout=_SYNC_SECONDS))[1]:
                await asyncio.to_thread(self._run.sync)
        except asyncio.CancelledError:
            for lane in self._lanes:
                lane.stop()
            await asyncio.wait(self._driving, timeout=_GRACE_SECONDS)
            raise
        finally:
            stopping.cancel()
            self._abort()
            await asyncio.gather(*self._driving, return_exceptions=True)
        if self._fatal:
            raise self._fatal
        for lane in self._lanes:
            remaining = self._run.ledgers[lane.model.label].tally.remaining
            if remaining and lane.last_failure and not lane.gave_up:
                self._report(
                    f"{lane.model.label}: {remaining} failed, most recently with {lane.last_failure}"
                )

    async def _stop_when_told(self) -> None:
        await self._stop.wait()
        for lane in self._lanes:
            lane.gave_up = True
            lane.stop()

    def _abort(self) -> None:
        for lane, task in zip(self._lanes, self._driving, strict=True):
            lane.stop()
            task.cancel()

    def _on_trouble(self, source: Lane, error: Exception) -> None:
        if isinstance(error, CapReached):
            if not self._cap_reached:
                self._report(str(error))
            self._cap_reached = source.gave_up = True
            source.stop()
        elif not isinstance(error, Failure):
            # With a full disk, or a fault in evald, no further reply could be kept.
            self._fatal = self._fatal or error
            self._abort()
        elif not source.gave_up:
            whole_endpoint = error.cause is Cause.ENDPOINT_UNUSABLE
            name = f"the endpoint {source.model.endpoint.name}" if whole_endpoint else source.model.label
            self._report(problem := f"stopped {name}: {error}")
            if isinstance(error, Silence):
                self.outages[source.model.label] = Outage(problem, error.reason)
            for lane in self._lanes:
                if lane is source or (whole_endpoint and lane.model.endpoint == source.model.endpoint):
                    lane.gave_up = True
                    lane.stop()

    def _report(self, problem: str) -> None:
        self.problems.append(problem)
        self._notify(problem)
