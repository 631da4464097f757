"""Processes that parse, compute and draw, where a thread would hold the GIL against the event loop.

Each has one job at a time, so one that dies takes no other job with it.
"""

import asyncio
import logging
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, TypeVar

from evald.service.config import Limits
from evald.service.names import TOKEN_VARIABLE
from evald.service.problems import Refusal
from evald.service.worker import LENGTH, OVER_MEMORY, OVER_TIME

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Process = asyncio.subprocess.Process

_IDLE_SECONDS = 300

log = logging.getLogger("evald.service")


class Workers:
    def __init__(self, size: int, limits: Limits) -> None:
        self._slots = asyncio.Semaphore(size)
        self._limits = limits
        self._idle: dict[Process, asyncio.TimerHandle] = {}
        self._alive: dict[asyncio.Task[int], Process] = {}

    async def call(
        self, job: Callable[Arguments, Result], *arguments: Arguments.args, **named: Arguments.kwargs
    ) -> Result:
        """Large inputs and results go through files, since they are pickled on the event loop."""
        order = pickle.dumps((job, arguments, named))
        async with self._slots:
            process = self._take_idle() or await self._spawn()
            assert process.stdin and process.stdout
            try:
                process.stdin.write(LENGTH.pack(len(order)) + order)
                [size] = LENGTH.unpack(await process.stdout.readexactly(LENGTH.size))
                answer = await process.stdout.readexactly(size)
            except asyncio.IncompleteReadError:
                raise self._death(await process.wait()) from None
            except BaseException:
                _kill(process)
                raise
            self._idle[process] = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._retire, process)
        result: Result
        result, error = pickle.loads(answer)
        if error:
            raise error
        return result

    async def aclose(self) -> None:
        for process in self._alive.values():
            _kill(process)
        await asyncio.gather(*self._alive)

    def _take_idle(self) -> Process | None:
        while self._idle:
            process, timer = self._idle.popitem()
            timer.cancel()
            if process.returncode is None:
                return process
        return None

    def _retire(self, process: Process) -> None:
        del self._idle[process]
        _kill(process)

    async def _spawn(self) -> Process:
        environment = {name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE}
        # Jobs change folder, so no import may depend on the current one.
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "evald.service.worker"),
            *map(str, (os.getpid(), self._limits.worker_mb, self._limits.worker_seconds)),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env=environment,
        )
        ending = asyncio.create_task(process.wait())
        self._alive[ending] = process
        ending.add_done_callback(self._alive.pop)
        return process

    def _death(self, status: int) -> Refusal:
        if status == OVER_MEMORY:
            return Refusal(413, f"this takes more memory than the limit of {self._limits.worker_mb:,} MB")
        if status == OVER_TIME:
            return Refusal(413, f"this takes longer than the limit of {self._limits.worker_seconds:,} s")
        log.error("a worker process ended", extra={"fields": {"exit_status": status}})
        return Refusal(503, "the process that was working on this ended; try again")


def _kill(process: Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
