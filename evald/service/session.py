"""A run while its folder is open."""

import asyncio
import logging
import time
from collections import Counter
from contextlib import ExitStack, suppress

from evald.engine.batch import Observer, fill
from evald.engine.endpoints import Endpoints
from evald.engine.scheduler import Outage
from evald.errors import EvaldError, RunConflictError
from evald.service.catalog import Catalog
from evald.service.folder import DataFolder
from evald.service.outages import Outages
from evald.service.outputs import State
from evald.service.progress import progress_of
from evald.service.records import Record
from evald.store.opening import reopen_run
from evald.study.settings import Model, Study

_MOST_NOTES = 50
# However often it is asked for, the status takes at most about a twentieth of the event loop's time.
_REST_PER_REFRESH = 20

log = logging.getLogger("evald.service")


class Session(Observer):
    def __init__(self, data: DataFolder, record: Record) -> None:
        """Blocks while it replays the journal."""
        self.record = record
        self._data = data
        self._files = ExitStack()
        self.run = self._files.enter_context(reopen_run(data.runs / record.status.id))
        self._stop = asyncio.Event()
        self._asking: asyncio.Task[list[str]] | None = None
        self._replies_seen = -1
        self._rests_until = 0.0
        self._usage_before = self._usage()

    def close(self) -> None:
        """Blocks on the disk."""
        self._files.close()

    def current(self, *, exact: bool = False) -> Record:
        replies = sum(ledger.tally.replies for ledger in self.run.ledgers.values())
        began = time.monotonic()
        if exact or (replies != self._replies_seen and began >= self._rests_until):
            cpu = time.thread_time()
            self.record, self._replies_seen = self.record.changed(**progress_of(self.run)), replies
            self._rests_until = began + _REST_PER_REFRESH * (time.thread_time() - cpu)
        return self.record

    def start(self, catalog: Catalog, endpoints: Endpoints, *, unattended: bool) -> None:
        cap = catalog.config.limits.cap(self.record.asked_cap)
        self.record = self.record.in_state("running", max_cost=cap, problems=[], draining=False)
        outages = Outages(self.run, catalog.config.limits.outage_seconds, unattended=unattended)
        self._asking = asyncio.create_task(self._ask(catalog, endpoints, cap, outages))

    def drain(self) -> None:
        """Send nothing more, and wait for what is in flight."""
        self._stop.set()

    def abandon(self) -> None:
        """Send nothing more, and give what is in flight only a moment."""
        self._stop.set()
        if self._asking and not self._asking.cancelling():
            self._asking.cancel()

    async def wait(self) -> None:
        if self._asking:
            await asyncio.wait([self._asking])

    def outcome(self) -> Record:
        """Once nothing is in flight."""
        record, asking = self.current(exact=True), self._asking
        if asking is None or record.status.state != "running":
            return record.changed(draining=False)
        remaining = sum(self.run.ledgers[label].tally.remaining for label in self.run.manifest.models)
        problems = [] if asking.cancelled() else list(map(self._for_clients, asking.result()))
        # Only the daemon's shutdown stops a run and leaves it running.
        state: State = "done" if not remaining else "queued" if self._stop.is_set() else "failed"
        if state != "failed":
            return record.in_state(state)
        notes = [note for note in record.status.notes if note not in problems]
        return record.in_state(state, problems=problems or [f"{remaining} still to ask"], notes=notes)

    def notify(self, message: str) -> None:
        message, notes = self._for_clients(message), self.record.status.notes
        log.warning(message, extra={"fields": {"run": self.record.status.id}})
        if message not in notes:
            self.record = self.record.changed(notes=[*notes, message][-_MOST_NOTES:])

    def usage(self) -> dict[tuple[str, str], float]:
        """What this session has added, by measure and endpoint."""
        return {key: amount - self._usage_before[key] for key, amount in self._usage().items()}

    def _usage(self) -> Counter[tuple[str, str]]:
        usage: Counter[tuple[str, str]] = Counter()
        for label, ledger in self.run.ledgers.items():
            for measure in ("replies", "input_tokens", "output_tokens", "cost"):
                usage[measure, label.partition("/")[0]] += getattr(ledger.tally, measure) or 0
        return usage

    async def _ask(
        self, catalog: Catalog, endpoints: Endpoints, cap: float | None, outages: Outages
    ) -> list[str]:
        problems: list[str] = []
        try:
            labels = list(self.run.manifest.models)
            while labels and not self._stop.is_set():
                models = tuple(self._model(label, catalog, cap) for label in labels)
                study = Study(questions=(), models=models, out=self.run.folder, max_cost=cap)
                end = await fill(self.run, study, endpoints, self, stop=self._stop)
                awaited = outages.worth_waiting_for(end.outages)
                passing = [outage.problem for outage in awaited.values()]
                problems += [each for each in end.problems if each not in (*passing, *problems)]
                if labels := list(awaited):
                    await self._rest(awaited, outages.rest_seconds)
            return problems
        except EvaldError as error:
            return [str(error)]
        except Exception:
            log.exception("a run met a fault in evald", extra={"fields": {"run": self.record.status.id}})
            return ["a fault in evald stopped the run; the daemon's log has the details"]

    async def _rest(self, awaited: dict[str, Outage], seconds: float) -> None:
        for label, outage in awaited.items():
            self.notify(f"{label} has had to wait for its server: {outage.reason}")
        stops = {self._for_clients(outage.problem) for outage in awaited.values()}
        notes = [note for note in self.record.status.notes if note not in stops]
        self.record = self.record.changed(notes=notes)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stop.wait(), seconds)

    def _model(self, label: str, catalog: Catalog, cap: float | None) -> Model:
        """As it was submitted, at the endpoint as it is configured now."""
        entry, endpoint = self.run.manifest.models[label], catalog.endpoint_of(label)
        if endpoint.provider != entry.provider:
            raise RunConflictError(
                f"{label} was asked through {entry.provider}, and its endpoint is now {endpoint.provider}"
            )
        if cap is not None and entry.price is None:
            raise RunConflictError(f"{label} was submitted with no price, so no spending cap can hold for it")
        return Model(
            label=label,
            name=entry.name,
            endpoint=endpoint,
            method=entry.method,
            samples=entry.samples,
            logprobs=entry.logprobs,
            price=entry.price,
        )

    def _for_clients(self, message: str) -> str:
        return self._data.hidden_in(message).replace("Raise --max-cost", "Resume with a higher max_cost")
