"""When a failed request is tried again."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

import tenacity

from evald.engine.health import Health
from evald.wire.messages import Cause, Failure

Result = TypeVar("Result")

# With one request in five failing, this loses one question in ten million.
MAX_ATTEMPTS = 10

_RETRIED = {Cause.RATE_LIMIT, Cause.TRANSIENT, Cause.UNREACHABLE, Cause.SETTING_REFUSED, Cause.CAP_REFUSED}
_SHORTEST_WAIT = 0.05
_backoff = tenacity.wait_random_exponential(multiplier=0.2, min=_SHORTEST_WAIT, max=4)


async def retry_after(first: Failure, attempt: Callable[[], Awaitable[Result]], health: Health) -> Result:
    """Entered only once an attempt has failed: tenacity costs nearly as much CPU as a request."""
    failure, blamed, replies_then = first, 0, health.replies

    def worth_retrying(error: BaseException) -> bool:
        nonlocal failure, blamed, replies_then
        if not isinstance(error, Failure):
            return False
        failure = error
        # While nothing at all is answered the server is at fault, and `Health` says how long to wait.
        blamed += error.cause is Cause.TRANSIENT or (
            error.cause is Cause.UNREACHABLE and health.replies > replies_then
        )
        replies_then = health.replies
        return error.cause in _RETRIED and blamed < MAX_ATTEMPTS

    def wait(state: tenacity.RetryCallState) -> float:
        # After a 429 the pacer decides how soon the model is asked again.
        least = _SHORTEST_WAIT if failure.cause is Cause.RATE_LIMIT else _backoff(state)
        return max(failure.retry_after or 0, least)

    async for trial in tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception(worth_retrying),
        wait=wait,
        sleep=asyncio.sleep,
    ):
        with trial:
            if trial.retry_state.attempt_number == 1:
                raise first
            return await attempt()
    raise failure
