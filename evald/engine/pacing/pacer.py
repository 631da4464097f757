"""Joins what is known of a model's limits, and does the waiting."""

import asyncio
from collections.abc import Callable
from functools import partial
from math import inf

from evald.engine.backend import Delivery
from evald.engine.pacing.ceilings import Ceilings
from evald.engine.pacing.hidden import HiddenLimit
from evald.engine.pacing.ramp import Ramp
from evald.engine.pacing.schedule import SHORT_WINDOW
from evald.engine.pacing.stated import StatedLimits
from evald.engine.pacing.ticket import Ticket, Tokens
from evald.engine.pacing.usage import Usage
from evald.engine.pacing.window import Window
from evald.study.settings import Endpoint
from evald.wire.messages import Cause, Failure, Limits

_TIMER_STEP = 0.001  # uvloop's timers count whole milliseconds
_IDLE_SECONDS = 60.0
_ROOM_REQUESTS = 6  # after a 429 that the headers explain, the pause makes room for so many
_NOTHING = Tokens()


class EndpointPacer:
    def __init__(self, endpoint: Endpoint, room: Callable[[str], int] | None = None) -> None:
        """`room` gives a model's useful concurrency, where the backend knows it better than latency shows."""
        self._endpoint = endpoint
        self._room = room
        self._ceilings = Ceilings(endpoint)
        self._models: dict[str, ModelPacer] = {}

    def for_model(self, name: str) -> "ModelPacer":
        if name not in self._models:
            self._models[name] = ModelPacer(
                self._endpoint, self._ceilings, self._room and partial(self._room, name)
            )
        return self._models[name]


class ModelPacer:
    def __init__(self, endpoint: Endpoint, ceilings: Ceilings, room: Callable[[], int] | None) -> None:
        profile = endpoint.profile
        self._endpoint = endpoint
        self._ceilings = ceilings
        self._loop = asyncio.get_running_loop()
        self._turn = asyncio.Lock()
        self._waiter: asyncio.Future[None] | None = None
        self._usage = Usage()
        self._hidden = HiddenLimit()
        self._stated = StatedLimits(profile.cap_charged_up_front)
        self._ramp = Ramp(endpoint)
        self._window: Window | None = None
        self._room = room
        if not (endpoint.concurrency or profile.concurrency or room):
            self._window = Window(profile)
            if endpoint.rpm or endpoint.tpm:
                self._window.expect_rate_limit()
        self._in_flight = 0
        self._latest = self._began = Ticket(0, -inf, 0, 0, _NOTHING, _NOTHING, False)

    @property
    def charges_cap(self) -> bool:
        """Whether a token limit is in force against which the output cap counts, and not the output."""
        return self._stated.cap_charged and (bool(self._endpoint.tpm) or self._stated.limits_output)

    async def admit(self, input_tokens: int, max_tokens: int) -> Ticket:
        """Waiters go first come, first served. Every ticket must be settled."""
        async with self._turn:
            while True:
                # A model waits out its own limits before it joins the queue that it shares with others.
                while (delay := self._delay(self._loop.time())) != 0:
                    await self._wait(delay)
                await self._ceilings.enter()
                now = self._loop.time()
                if self._delay(now) == 0:
                    return self._issue(now, input_tokens, max_tokens)
                self._ceilings.leave()

    def settle(self, ticket: Ticket, result: Delivery | Failure | None) -> None:
        """`None` stands for a request that was abandoned."""
        now = self._loop.time()
        self._in_flight -= 1
        used = ticket.reserved
        if isinstance(result, Delivery):
            used = self._usage.observe(ticket.prompt_estimate, ticket.reserved, result.reply)
            seconds = now - ticket.sent_at
            self._ramp.replied(now, seconds)
            self._stated.used(ticket, used, seconds)
            self._read(now, ticket, result.limits)
            if self._window:
                self._window.replied(ticket.number, ticket.in_flight, seconds, self._latest.number)
        elif result is not None:
            self._read(now, ticket, result.limits)
            if result.cause is Cause.RATE_LIMIT:
                self._refused(now, ticket, result)
        cost = self._stated.token_cost
        self._ceilings.leave(cost(used) - cost(ticket.reserved) if self._endpoint.tpm else 0)
        self._wake()

    def _delay(self, now: float) -> float | None:
        """Seconds until the next request may go, or None if it must wait for one to end."""
        if self._window and self._in_flight >= self._window.size:
            return None
        if self._room and self._in_flight >= self._room():
            return None
        delay = max(self._ramp.ready_at, self._hidden.ready_at, self._stated.ready_at) - now
        return max(delay, _TIMER_STEP) if delay > 0 else 0

    async def _wait(self, seconds: float | None) -> None:
        """Ends early when a request is settled, since that may change the answer."""
        self._waiter = self._loop.create_future()
        timer = self._loop.call_later(seconds, self._wake) if seconds else None
        try:
            await self._waiter
        finally:
            self._waiter = None
            if timer:
                timer.cancel()

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def _issue(self, now: float, input_tokens: int, max_tokens: int) -> Ticket:
        last, tokens = self._latest, self._usage.expect(input_tokens, max_tokens)
        so_far = last.reserved_so_far
        so_far = Tokens(so_far.input + tokens.input, so_far.output + tokens.output, so_far.cap + tokens.cap)
        self._in_flight += 1
        on_credit = now < self._stated.due_at
        self._latest = Ticket(last.number + 1, now, self._in_flight, input_tokens, tokens, so_far, on_credit)
        if now - last.sent_at > _IDLE_SECONDS:
            self._began = self._latest
        self._ramp.sent(now, self._in_flight)
        self._hidden.sent(now, self._in_flight)
        if self._stated.allowances:
            self._stated.sent(now, tokens)
        self._ceilings.charge(self._stated.token_cost(tokens))
        return self._latest

    def _read(self, now: float, ticket: Ticket, limits: Limits | None) -> None:
        if limits is None:
            return
        self._stated.read(now, limits, ticket, self._latest, self._began)
        if requests := self._stated.allowances.get("requests"):
            self._ramp.allow(requests.rate)
        if self._window and self._stated.allowances:
            self._window.expect_rate_limit()

    def _refused(self, now: float, ticket: Ticket, failure: Failure) -> None:
        stated, wait = self._stated, failure.retry_after
        configured = bool(self._endpoint.rpm or self._endpoint.tpm)
        certain = stated.is_spent(failure.limits, ticket)
        if not self._hidden.is_limit(now, ticket, wait, certain=certain, was_even=configured):
            return
        if self._window:
            self._window.expect_rate_limit()
        if ticket.on_credit:
            stated.distrust_credit()
            self._hidden.pause(now, wait, SHORT_WINDOW)
        elif stated.explains(ticket):
            self._hidden.pause(now, wait, min(_ROOM_REQUESTS * stated.gap(ticket), SHORT_WINDOW / 2))
        else:
            self._hidden.slow_down(now, ticket, wait, was_even=configured or bool(stated.allowances))
        stated.hold(self._hidden.ready_at)
