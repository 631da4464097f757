"""Hands requests to a worker process that holds one model.

A thread cannot be stopped in the middle of a download or a forward pass. A process can, which gives its
memory back whole, and the libraries' logging, settings and crashes stay out of the caller's process.
"""

import asyncio
import itertools
import sys
import tempfile
from importlib.util import find_spec

import msgspec

from evald.engine.backend import Delivery
from evald.engine.hf.protocol import Answered, Ask, Cancel, Event, Failed, Notice, Order
from evald.errors import InputError
from evald.wire.messages import Cause, Failure, Request

_EXTRA = ("torch", "transformers", "llguidance")
_LONGEST_LINE = 1 << 26
_HONOURED = ("schema", "logprobs", "temperature", "top_p", "context_window")
# How long an idle model stays loaded for its next request while another model waits.
_LINGER_SECONDS = 0.25

_decode_event = msgspec.json.Decoder(Event).decode


class TransformersBackend:
    """Keeps one model in memory, and moves to the next only when it has nothing left to answer."""

    def __init__(self) -> None:
        if missing := [name for name in _EXTRA if find_spec(name) is None]:
            raise InputError(
                f"hf/ models need the extra 'local' (missing: {', '.join(missing)}). "
                'In evald\'s source folder, run: pip install ".[local]"'
            )
        self._worker: _Worker | None = None
        self._unusable: dict[str, str] = {}
        self._closed = False

    async def send(self, request: Request) -> Delivery:
        for setting in request.settings():
            if setting not in _HONOURED:
                raise Failure(Cause.SETTING_REFUSED, f"hf models take no {setting}", setting=setting)
        worker = self._worker
        if worker is None or worker.model != request.model:
            worker = await self._switch_to(request.model)
        return await worker.ask(request)

    async def close(self) -> None:
        self._closed = True
        worker, self._worker = self._worker, None
        if worker is not None:
            await worker.stop()

    async def _switch_to(self, model: str) -> "_Worker":
        while not self._closed:
            if model in self._unusable:
                raise Failure(Cause.MODEL_UNUSABLE, self._unusable[model])
            worker = self._worker
            if worker is None:
                worker = self._worker = _Worker(model)
            if worker.model == model:
                return worker
            await worker.idle.wait()
            await asyncio.sleep(_LINGER_SECONDS)
            if self._worker is worker and worker.idle.is_set():
                if worker.fault is not None:
                    self._unusable[worker.model] = worker.fault
                self._worker = _Worker(model, after=worker)
        raise Failure(Cause.ENDPOINT_UNUSABLE, "the backend is closed")


class _Worker:
    """The process that runs one model, and the requests that wait for it."""

    def __init__(self, model: str, after: "_Worker | None" = None) -> None:
        self.model = model
        self.fault: str | None = None
        self.idle = asyncio.Event()
        self._tickets = itertools.count()
        self._waiting: dict[int, asyncio.Future[Answered | Failed]] = {}
        self._orders: asyncio.Queue[Order] = asyncio.Queue()
        self._life = asyncio.create_task(self._live(after))

    async def ask(self, request: Request) -> Delivery:
        if self.fault is not None:
            raise Failure(Cause.MODEL_UNUSABLE, self.fault)
        ticket = next(self._tickets)
        self._waiting[ticket] = future = asyncio.get_running_loop().create_future()
        self.idle.clear()
        self._orders.put_nowait(Ask(ticket, request))
        try:
            outcome = await future
        except asyncio.CancelledError:
            self._orders.put_nowait(Cancel(ticket))
            raise
        finally:
            del self._waiting[ticket]
            if not self._waiting:
                self.idle.set()
        if isinstance(outcome, Failed):
            raise Failure(outcome.cause, outcome.message)
        return Delivery(outcome.reply)

    async def stop(self) -> None:
        self._fail("the model was unloaded")
        self._life.cancel()
        await asyncio.wait([self._life])

    async def _live(self, predecessor: "_Worker | None") -> None:
        if predecessor is not None:
            await predecessor.stop()
        try:
            self._fail(await self._serve())
        except (OSError, ValueError) as error:
            self._fail(f"cannot run the model's process: {error}")

    async def _serve(self) -> str:
        """Run the process to its end, and say why it ended."""
        with tempfile.TemporaryFile() as chatter:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "evald.engine.hf.worker", self.model),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=chatter,
                limit=_LONGEST_LINE,
                start_new_session=True,  # Ctrl-C is for the engine to handle
            )
            assert process.stdin is not None and process.stdout is not None
            forwarding = asyncio.create_task(self._forward(process.stdin))
            try:
                async for line in process.stdout:
                    self._handle(_decode_event(line))
                status = await process.wait()
            finally:
                forwarding.cancel()
                process.stdin.close()
                if process.returncode is None:
                    process.kill()
                    await process.wait()
            if status < 0:
                return (
                    f"the model's process was ended by signal {-status}. "
                    "If memory ran out, use a lower --concurrency or a smaller model"
                )
            chatter.seek(0)
            last_words = chatter.read().decode(errors="replace").strip().rpartition("\n")[2]
            return f"the model's process failed: {last_words}"

    async def _forward(self, pipe: asyncio.StreamWriter) -> None:
        while (order := await self._orders.get()) and not pipe.is_closing():
            pipe.write(msgspec.json.encode(order) + b"\n")

    def _handle(self, event: Event) -> None:
        if isinstance(event, Notice):
            print(f"evald: {event.text}", file=sys.stderr, flush=True)
        elif isinstance(event, Failed) and event.ticket is None:
            self._fail(event.message)
        elif event.ticket in self._waiting and not (future := self._waiting[event.ticket]).done():
            future.set_result(event)

    def _fail(self, reason: str) -> None:
        self.fault = self.fault or reason
        for ticket in self._waiting:
            self._handle(Failed(ticket, Cause.MODEL_UNUSABLE, self.fault))
        self.idle.set()
