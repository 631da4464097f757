"""One model's share of a run: its jobs go out as fast as they are admitted, and failures are retried."""

import asyncio
import time
from collections.abc import Callable, Iterable
from functools import partial
from math import inf
from typing import Any

from msgspec.structs import replace

from evald.engine.admission import Admission, Leave
from evald.engine.backend import Backend, Delivery
from evald.engine.health import PATIENCE, Health
from evald.engine.job import Attempt, Job, without_false_zeros
from evald.engine.retry import retry_after
from evald.store.records import FailureRecord, RefusedSettingRecord
from evald.store.run import Run
from evald.study.settings import Model
from evald.wire.messages import Cause, Failure, Message, Request

_PROBE_SECONDS = 1.0
_WAIT_WORTH_TELLING = 30.0


class _Stopped(Exception):
    """The lane was stopped before this request went out."""


class Silence(Failure):
    """A model was given up on because its server has not replied for too long. It may yet come back."""

    def __init__(self, last: Failure) -> None:
        super().__init__(Cause.MODEL_UNUSABLE, f"no reply is coming: {last}")
        self.reason = str(last)


class Lane:
    def __init__(
        self,
        run: Run,
        model: Model,
        backend: Backend,
        admission: Admission,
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
        self._admission = admission
        self._notify = notify
        self._on_trouble = on_trouble
        in_process = model.endpoint.profile.dialect == "transformers"  # which is slow, but does not stall
        self._health = Health(model.endpoint.timeout or (inf if in_process else None))
        # Hosts differ, as in quantization, so a resumed run keeps to the one that it began with.
        self._stays_with_host = model.endpoint.profile.quirks.routes_to_hosts and not model.endpoint.replicas
        self._loop = asyncio.get_running_loop()
        # Each task, with the leave that it holds. One that holds none can be cancelled at no cost.
        self._tasks: dict[asyncio.Task[Any] | None, Leave | None] = {}
        self._in_flight: dict[asyncio.Timeout, tuple[float, Request]] = {}
        self._stalled: set[tuple[Message, ...]] = set()
        self._next_stall_check = self._told_until = 0.0

    async def drive(self, jobs: Iterable[Job]) -> None:
        """Returns when every job has ended, or the lane is stopped and what was in flight has arrived."""
        self._tasks[self._loop.create_task(self._dispatch(jobs))] = None
        try:
            while pending := next((task for task in self._tasks if task and not task.done()), None):
                await asyncio.wait([pending], timeout=1)
                self._end_stalls()
        finally:
            left = [task for task in self._tasks if task]
            for task in left:
                task.cancel()
            await asyncio.gather(*left, return_exceptions=True)
            # A task cancelled before its first step never closes its leave, and the limits outlive the run.
            for leave in filter(None, self._tasks.values()):
                self._admission.close(leave, None)

    def stop(self) -> None:
        """Send nothing more. Requests in flight are paid for, so they go on."""
        self.stopped = True
        for task, leave in self._tasks.items():
            if task and not leave:
                task.cancel()

    async def _dispatch(self, jobs: Iterable[Job]) -> None:
        try:
            for job in jobs:
                if self._health.is_down(len(self._in_flight)):
                    await asyncio.sleep(_PROBE_SECONDS)
                leave = await self._admit(job)
                self._tasks[self._loop.create_task(self._work(job, leave))] = leave
        except _Stopped:
            pass
        except Exception as error:
            self._on_trouble(self, error)

    async def _admit(self, job: Job) -> Leave:
        if self.stopped:
            raise _Stopped
        return await self._admission.admit(job)

    async def _work(self, first: Job, leave: Leave | None) -> None:
        following: Job | None = first
        try:
            while job := following:
                try:
                    following = await self._attempt(job, leave)
                except Failure as failure:
                    following = await retry_after(failure, partial(self._attempt, job, None), self._health)
                leave = None
        except Failure as failure:
            self.last_failure = failure  # journalled; the item stays as work that remains
        except _Stopped:
            pass
        except Exception as error:
            self._on_trouble(self, error)
        finally:
            del self._tasks[asyncio.current_task()]

    async def _attempt(self, job: Job, leave: Leave | None) -> Job | None:
        task = asyncio.current_task()
        self._tasks[task] = leave = leave or await self._admit(job)
        request = leave.request.without(self._ledger.refused_settings)
        if self._stays_with_host:
            request = replace(request, host=self._ledger.first_host)
        result: Delivery | Failure | None = None
        try:
            if self.stopped:
                raise _Stopped
            if job.turn == "token" and not request.logprobs:
                return None
            self._admission.sending(leave)
            began = self._loop.time()
            try:
                async with asyncio.timeout(None) as deadline:
                    self._in_flight[deadline] = began, request
                    result = await self._backend.send(request)
            except TimeoutError:
                self._stalled.add(request.messages)
                waited = self._loop.time() - began
                raise Failure(Cause.TRANSIENT, f"no reply within {waited:.0f} s", maybe_billed=True) from None
            finally:
                del self._in_flight[deadline]
            return self._replied(job, leave, result, self._loop.time() - began)
        except Failure as failure:
            result = failure
            self._failed(job, leave, request, failure)
            if self.stopped:
                raise _Stopped from None
            raise
        finally:
            # Only now, with the reply in the journal, may its slot be reused.
            self._admission.close(leave, result)
            self._tasks[task] = None

    def _replied(self, job: Job, leave: Leave, delivery: Delivery, seconds: float) -> Job | None:
        reply, pinned = delivery.reply, self._ledger.served_model
        usage_known = bool(reply.input_tokens and reply.output_tokens)
        if not usage_known:
            reply = without_false_zeros(reply)
            delivery = replace(delivery, reply=reply)
            usage_known = reply.stop == "overflow" or None not in (reply.input_tokens, reply.output_tokens)
        self._health.replied(reply, seconds)
        at_ceiling = job.turn != "question" or self._admission.budget.replied(
            reply, leave.request.max_tokens, leave.ceiling, job.cut_at
        )
        other_model = bool(pinned and reply.served_model and reply.served_model != pinned)
        settles = leave.reservation if usage_known else None
        following = job.accept(Attempt(leave.request, delivery, seconds, settles, at_ceiling, other_model))
        # No cap is in force, but a later one counts this reply too.
        if not (usage_known or leave.reservation) and (
            most := self._admission.unmetered(leave.request, reply)
        ):
            self._run.reserve(self.model.label, most)
        if other_model:
            self._give_up(
                f"the served model changed from {pinned!r} to {reply.served_model!r}, whose replies are "
                "kept but not scored. Serve the first again, or ask the second in a new --out."
            )
        return following

    def _failed(self, job: Job, leave: Leave, request: Request, failure: Failure) -> None:
        budget = self._admission.budget
        if failure.cause is Cause.CAP_REFUSED and not budget.refused(request, failure.largest_cap):
            failure.cause = Cause.BAD_REQUEST
        self._run.append(
            FailureRecord(
                model=self.model.label,
                at=time.time(),
                question_key=job.stored.key,
                sample=job.sample,
                turn=job.turn,
                cause=failure.cause.name.lower(),
                message=str(failure),
                settles=None if failure.maybe_billed else leave.reservation,
            )
        )
        if failure.cause in (Cause.MODEL_UNUSABLE, Cause.ENDPOINT_UNUSABLE):
            self._on_trouble(self, failure)
        elif failure.cause is Cause.SETTING_REFUSED:
            self._drop_setting(request, failure)
        elif failure.cause is not Cause.CAP_REFUSED:
            now = self._loop.time()
            self._health.failed(failure, now)
            oldest_in_flight = next((began for began, _ in self._in_flight.values()), now)
            if self._health.is_hopeless(failure, now, oldest_in_flight):
                self._on_trouble(self, Silence(failure))
            elif (wait := failure.retry_after or 0) >= _WAIT_WORTH_TELLING and now > self._told_until:
                self._told_until = now + wait
                self._notify(f"{self.model.label} waits {wait:.0f} s, as its server asks ({failure})")
            elif (
                self._health.replies and self._health.is_down(len(self._in_flight)) and now > self._told_until
            ):
                self._told_until = now + PATIENCE
                self._notify(f"{self.model.label} waits up to {PATIENCE:.0f} s for its server ({failure})")

    def _drop_setting(self, request: Request, failure: Failure) -> None:
        setting = failure.setting or ""
        if request.without([setting]) == request:
            self._give_up(str(failure))
        elif setting in self._ledger.refused_settings:
            pass  # another request found out first
        elif self._ledger.first_reply and setting != "logprobs":
            self._give_up(
                f"the server now refuses the {setting} under which earlier replies were drawn: {failure}"
            )
        else:
            label = self.model.label
            self._run.append(
                RefusedSettingRecord(model=label, at=time.time(), setting=setting, message=str(failure))
            )
            self._notify(f"{label} is asked without the {setting}, which was refused ({failure})")

    def _give_up(self, reason: str) -> None:
        self._on_trouble(self, Failure(Cause.MODEL_UNUSABLE, reason))

    def _end_stalls(self) -> None:
        now = self._loop.time()
        if now < self._next_stall_check:
            return
        self._next_stall_check = now + 0.5
        for deadline, (began, request) in self._in_flight.items():
            again = bool(self._stalled) and request.messages in self._stalled
            allowed = self._health.stall_seconds(request.max_tokens, stalled_before=again)
            if now - began > allowed and not deadline.expired():
                deadline.reschedule(now)
