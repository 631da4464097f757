"""Starts, stops and resumes runs. One that is not being asked lives on the disk alone."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable
from weakref import WeakValueDictionary

from msgspec.structs import replace

from evald.engine.endpoints import Endpoints
from evald.errors import EvaldError, StorageError
from evald.service.catalog import Catalog
from evald.service.folder import DataFolder, is_id
from evald.service.garbage import ClosedRuns
from evald.service.outputs import State
from evald.service.problems import Refusal
from evald.service.queue import RunQueue
from evald.service.records import Record, read_record, write_record
from evald.service.session import Session
from evald.store.run import Run

# For each state that a client can ask for: those it is reached from, those that amount to it, and the verb.
_MOVES: dict[State, tuple[tuple[State, ...], tuple[State, ...], str]] = {
    "paused": (("queued", "running"), ("paused",), "paused"),
    "queued": (("paused", "failed"), ("queued", "running"), "resumed"),
    "cancelled": (("queued", "running", "paused", "failed"), ("cancelled",), "cancelled"),
}

log = logging.getLogger("evald.service")


class Supervisor:
    def __init__(self, data: DataFolder, catalog: Catalog, endpoints: Endpoints) -> None:
        self.sessions: dict[str, Session] = {}
        self.queue = RunQueue(catalog.config.limits.running)
        self.past_usage: Counter[tuple[str, str]] = Counter()
        self.moves: Counter[State] = Counter()
        self._data, self._catalog, self._endpoints = data, catalog, endpoints
        self._limits = catalog.config.limits
        self._drivers: dict[str, asyncio.Task[None]] = {}
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._unsaved: dict[str, Record] = {}  # endings that the disk refused
        self._recovered: set[str] = set()  # and not opened since
        self._waited: set[str] = set()  # in the queue, and not opened since
        self._closed = ClosedRuns()
        self._closing = False

    def lock(self, name: str) -> asyncio.Lock:
        """A run's is held to open or close its folder, and to write its record."""
        return self._locks.setdefault(name, asyncio.Lock())

    def recover(self) -> None:
        for run_id in self._data.run_ids():
            try:
                record = read_record(self._data.runs / run_id)
            except StorageError as error:
                log.error(str(error), extra={"fields": {"run": run_id}})
                continue
            # One that was draining is opened only to count what arrived.
            if record and (record.status.state == "queued" or record.status.draining):
                self._recovered.add(run_id)
                self.enqueue(record)

    def find(self, run_id: str) -> Record | None:
        if session := self.sessions.get(run_id):
            return session.current()
        return self._unsaved.get(run_id) or (read_record(self._data.runs / run_id) if is_id(run_id) else None)

    def get(self, run_id: str) -> Record:
        if record := self.find(run_id):
            return record
        raise Refusal(404, "there is no such run")

    def require_room(self, arriving: int = 0) -> None:
        free_places = max(self._limits.running - len(self._drivers), 0)
        if len(self.queue.waiting) + arriving >= self._limits.queued + free_places:
            raise Refusal(429, f"the queue is at its limit of {self._limits.queued:,} runs; try again later")

    def enqueue(self, record: Record) -> None:
        self.queue.add(record.status)
        self._dispatch()
        if record.status.id in self.queue.waiting:
            self._waited.add(record.status.id)

    async def move(self, run_id: str, state: State, asked_cap: float | None = None) -> Record:
        """Returns once the new state is on the disk."""
        sources, reached, verb = _MOVES[state]
        async with self.lock(run_id):
            record, session = self.get(run_id), self.sessions.get(run_id)
            if record.status.state in reached and asked_cap in (None, record.asked_cap):
                return record
            if record.status.state not in sources:
                aim = " with another cap" if record.status.state in reached else ""
                raise Refusal(409, f"the run is {record.status.state}, so it cannot be {verb}{aim}")
            if state == "queued":
                self.require_room()
                record = record if asked_cap is None else replace(record, asked_cap=asked_cap)
                record = record.changed(problems=[], max_cost=self._limits.cap(record.asked_cap))
            # After a crash, a queued run's figures lag behind its journal until it has been opened.
            unopened = record.status.draining or run_id in self._recovered
            record = record.in_state(state, draining=session is not None or unopened)
            if session:
                # Before the write, so that a full disk cannot keep a run spending.
                session.record = record
                session.abandon() if state == "cancelled" else session.drain()
            await self._save(record)
            if state == "queued" or (unopened and not session):
                self.enqueue(record)
            else:
                self.queue.waiting.pop(run_id, None)
                self._waited.discard(run_id)
            if not session:
                self._note(record)
            return record

    async def amend(self, run_id: str, change: Callable[[Run], object]) -> Record:
        """Journal something into a run, whether or not it is being asked."""
        async with self.lock(run_id):
            record = self.get(run_id)
            if session := self.sessions.get(run_id):
                change(session.run)
                await asyncio.to_thread(session.run.sync)
                return session.current(exact=True)
            session = await asyncio.to_thread(Session, self._data, record)
            try:
                change(session.run)
            finally:
                await asyncio.to_thread(session.close)
            await self._save(record := session.current(exact=True))
            return record

    async def delete(self, run_id: str) -> None:
        while True:
            async with self.lock(run_id):
                record = self.get(run_id)
                if record.status.state in ("queued", "running"):
                    raise Refusal(409, f"the run is {record.status.state}; cancel it first")
                if (session := self.sessions.get(run_id)) is None:
                    await asyncio.to_thread(self._data.remove, self._data.runs / run_id)
                    self._unsaved.pop(run_id, None)
                    if record.key:
                        (self._data.keys / record.key).unlink(missing_ok=True)
                    return
                session.abandon()
                driver = self._drivers[run_id]
            await asyncio.wait([driver])

    def drain(self) -> None:
        """Start nothing more. Unfinished runs are taken up at the next start."""
        self._closing = True
        for session in self.sessions.values():
            session.drain()

    def abandon(self) -> None:
        for session in self.sessions.values():
            session.abandon()

    async def idle(self) -> None:
        while self._drivers:
            await asyncio.wait(self._drivers.values())

    def _dispatch(self) -> None:
        while not self._closing and (run_id := self.queue.take()):
            self._drivers[run_id] = asyncio.create_task(self._drive(run_id))

    async def _drive(self, run_id: str) -> None:
        try:
            async with self.lock(run_id):
                session = await self._open(run_id)
            if session:
                await session.wait()
                async with self.lock(run_id):
                    await self._close(session)
        except Exception:
            log.exception("a run met a fault in evald", extra={"fields": {"run": run_id}})
        finally:
            del self._drivers[run_id]
            self.queue.release(run_id)
            self._dispatch()

    async def _open(self, run_id: str) -> Session | None:
        unattended = run_id in self._recovered or run_id in self._waited
        self._recovered.discard(run_id)
        self._waited.discard(run_id)
        record = self.find(run_id)
        if record is None or not (record.status.state == "queued" or record.status.draining):
            return None
        try:
            session = await asyncio.to_thread(Session, self._data, record)
        except (EvaldError, OSError) as error:
            await self._end(self._failed(record, error))
            return None
        self.sessions[run_id] = session
        if record.status.state == "queued" and not self._closing:
            session.start(self._catalog, self._endpoints, unattended=unattended)
            self._note(session.record)
        return session

    async def _close(self, session: Session) -> None:
        try:
            await asyncio.to_thread(session.close)
            record = session.outcome()
        except (EvaldError, OSError) as error:
            record = self._failed(session.current(exact=True), error)
        await self._end(record)
        self.past_usage.update(session.usage())
        del self.sessions[record.status.id]
        self._closed.add(record.status.total)

    def _failed(self, record: Record, error: Exception) -> Record:
        state = record.status.state if record.status.state in ("paused", "cancelled") else "failed"
        return record.in_state(state, draining=False, problems=[self._data.hidden_in(str(error))])

    async def _end(self, record: Record) -> None:
        try:
            await self._save(record)
        except StorageError as error:
            log.error(str(error), extra={"fields": {"run": record.status.id}})
            self._unsaved[record.status.id] = record
        self._note(record)

    async def _save(self, record: Record) -> None:
        await asyncio.to_thread(write_record, self._data.runs / record.status.id, record)
        self._unsaved.pop(record.status.id, None)

    def _note(self, record: Record) -> None:
        status = record.status
        self.moves[status.state] += 1
        fields = {"run": status.id, "state": status.state, "done": status.done, "total": status.total}
        log.info("run", extra={"fields": fields | {"cost": status.cost, "problems": status.problems}})
