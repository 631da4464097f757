"""One model's share of a run: its jobs go out as fast as the pacer allows, and failures are retried."""

import asyncio
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from evald.engine.backend import Backend
from evald.engine.health import Health
from evald.engine.job import Job
from evald.engine.pacing import ModelPacer, Ticket
from evald.engine.retry import retry_after
from evald.store.records import FailureRecord, RefusedSettingRecord
from evald.store.run import Run
from evald.study.settings import Model
from evald.wire.messages import Cause, Failure, Request

_PROBE_SECONDS = 1.0


class _Stopped(Exception):
    """The lane was stopped before this request went out."""


class Lane:
    def __init__(
        self,
        run: Run,
        model: Model,
        backend: Backend,
        pacer: ModelPacer,
        *,
        notify: Callable[[str], None],
        on_trouble: Callable[["Lane", Exception], None],
    ) -> None:
        self.model = model
        self.stopped = False
        self.gave_up = False  # stopped for a reason that the user has been told
        self.last_failure: Failure | None = None
        self._run = run
        self._ledger = run.ledgers[model.label]
        self._backend = backend
        self._pacer = pacer
        self._notify = notify
        self._on_trouble = on_trouble
        self._health = Health()
        self._loop = asyncio.get_running_loop()
        # Each task, with whether it holds a ticket. One that holds none can be cancelled at no cost.
        self._tasks: dict[asyncio.Task[Any] | None, bool] = {}
        self._in_flight: dict[asyncio.Timeout, tuple[float, Request]] = {}

    async def drive(self, jobs: Iterable[Job]) -> None:
        """Returns when every job has ended, or the lane is stopped and what was in flight has arrived."""
        self._tasks[self._loop.create_task(self._dispatch(jobs))] = False
        try:
            while pending := [task for task in self._tasks if task and not task.done()]:
                await asyncio.wait(pending[:1], timeout=1)
                self._end_stalls()
        finally:
            left = [task for task in self._tasks if task]
            for task in left:
                task.cancel()
            await asyncio.gather(*left, return_exceptions=True)

    def stop(self) -> None:
        """Send nothing more. Requests in flight are paid for, so they go on."""
        self.stopped = True
        for task, holds_ticket in self._tasks.items():
            if task and not holds_ticket:
                task.cancel()

    async def _dispatch(self, jobs: Iterable[Job]) -> None:
        try:
            for job in jobs:
                if self._health.is_down(len(self._in_flight)):
                    await asyncio.sleep(_PROBE_SECONDS)
                ticket = await self._admit(job)
                self._tasks[self._loop.create_task(self._work(job, ticket))] = True
        except _Stopped:
            pass
        except Exception as error:
            self._on_trouble(self, error)

    async def _admit(self, job: Job) -> Ticket:
        if self.stopped:
            raise _Stopped
        return await self._pacer.admit(job.request.estimated_input_tokens(), job.request.max_tokens)

    async def _work(self, first: Job, ticket: Ticket | None) -> None:
        following: Job | None = first
        try:
            while job := following:
                try:
                    following = await self._attempt(job, ticket)
                except Failure as failure:
                    following = await retry_after(failure, partial(self._attempt, job, None), self._health)
                ticket = None
        except (Failure, _Stopped):
            pass  # journalled; the item stays as work that remains
        except Exception as error:
            self._on_trouble(self, error)
        finally:
            del self._tasks[asyncio.current_task()]

    async def _attempt(self, job: Job, ticket: Ticket | None) -> Job | None:
        task = asyncio.current_task()
        ticket = ticket or await self._admit(job)
        self._tasks[task] = True
        request = job.request.without(self._ledger.refused_settings)
        result: Any = None
        try:
            if self.stopped:
                raise _Stopped
            began = self._loop.time()
            try:
                async with asyncio.timeout(None) as deadline:
                    self._in_flight[deadline] = began, request
                    result = await self._backend.send(request)
            except TimeoutError:
                waited = self._loop.time() - began
                raise Failure(Cause.TRANSIENT, f"no reply within {waited:.0f} s") from None
            finally:
                del self._in_flight[deadline]
            seconds = self._loop.time() - began
            self._health.replied(result.reply, seconds)
            return job.accept(result, seconds)
        except Failure as failure:
            result = result or failure
            self._failed(job, request, failure)
            if self.stopped:
                raise _Stopped from None
            raise
        finally:
            # Only now, with the reply in the journal, may its slot be reused.
            self._pacer.settle(ticket, result)
            self._tasks[task] = False

    def _failed(self, job: Job, request: Request, failure: Failure) -> None:
        self.last_failure = failure
        self._run.append(
            FailureRecord(
                model=self.model.label,
                at=time.time(),
                question_key=job.question_key,
                sample=job.sample,
                cause=failure.cause.name.lower(),
                message=str(failure),
            )
        )
        now = self._loop.time()
        self._health.failed(now)
        oldest_in_flight = next((began for began, _ in self._in_flight.values()), now)
        if failure.cause in (Cause.MODEL_UNUSABLE, Cause.ENDPOINT_UNUSABLE):
            self._on_trouble(self, failure)
        elif failure.cause is Cause.SETTING_REFUSED:
            self._drop_setting(request, failure)
        elif self._health.is_hopeless(failure, now, oldest_in_flight):
            self._on_trouble(self, Failure(Cause.MODEL_UNUSABLE, f"no reply is coming: {failure}"))

    def _drop_setting(self, request: Request, failure: Failure) -> None:
        setting = failure.setting or ""
        if request.without([setting]) == request:
            self._on_trouble(self, Failure(Cause.MODEL_UNUSABLE, str(failure)))
        elif setting in self._ledger.refused_settings:
            pass  # another request found out first
        elif self._ledger.first_reply:
            message = (
                f"the server now refuses the {setting} under which earlier replies were drawn: {failure}"
            )
            self._on_trouble(self, Failure(Cause.MODEL_UNUSABLE, message))
        else:
            self._run.append(
                RefusedSettingRecord(
                    model=self.model.label, at=time.time(), setting=setting, message=str(failure)
                )
            )
            self._notify(f"{self.model.label} is asked without the {setting}, which was refused ({failure})")

    def _end_stalls(self) -> None:
        now = self._loop.time()
        for deadline, (began, request) in self._in_flight.items():
            if now - began > self._health.stall_seconds(request.max_tokens) and not deadline.expired():
                deadline.reschedule(now)
