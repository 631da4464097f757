"""A study, from its settings to a filled run folder."""

import asyncio
import logging
from contextlib import aclosing
from dataclasses import dataclass, field
from pathlib import Path

from evald.engine.asking import unasked
from evald.engine.cluster import join_cluster
from evald.engine.endpoints import Endpoints
from evald.engine.scheduler import Outage, Scheduler
from evald.store.ledger import Tally
from evald.store.opening import open_run, reopen_run
from evald.store.run import Run
from evald.study.settings import Model, Study
from evald.text import dollars


class Observer:
    """Hears how a batch goes. This one ignores it all."""

    def started(self, tallies: dict[str, Tally]) -> None:
        """The tallies, by model, stay up to date from here on."""

    def notify(self, message: str) -> None:
        """Something that the user should know."""


class Logged(Observer):
    def notify(self, message: str) -> None:
        logging.getLogger("evald").warning(message)


@dataclass(frozen=True)
class BatchEnd:
    tallies: dict[str, Tally]
    problems: list[str]
    unread: int = 0  # replies that the extractor has still to read
    outages: dict[str, Outage] = field(default_factory=dict)  # models whose servers fell silent

    @property
    def remaining(self) -> int:
        return sum(tally.remaining for tally in self.tallies.values()) + self.unread


async def run_batch(study: Study, observer: Observer) -> BatchEnd:
    fleet = None if study.ray is None else await join_cluster(study.ray, observer.notify)
    async with aclosing(Endpoints(fleet.backend_for) if fleet else Endpoints()) as endpoints:
        for model in filter(None, (*study.models, study.extractor)):
            endpoints.connect(model)  # a bad endpoint is found before the folder is touched
        if fleet:
            await fleet.start()
        with open_run(study, observer.notify) as run:
            return await fill(run, study, endpoints, observer)


async def fill(
    run: Run, study: Study, endpoints: Endpoints, observer: Observer, *, stop: asyncio.Event | None = None
) -> BatchEnd:
    """Ask what remains. Runs that share `endpoints` share their limits.

    Once `stop` is set nothing more is sent, and it returns when what is in flight has arrived.
    Cancelling waits only a moment for that.
    """
    tallies = {model.label: run.ledgers[model.label].tally for model in study.models}
    observer.started(tallies)
    scheduler = Scheduler(run, endpoints, observer.notify, study.max_cost, stop)
    await scheduler.execute((model, unasked(run, model)) for model in study.models)
    unread = await _run_extractor(run, study.extractor, scheduler, observer) if study.extractor else 0
    return BatchEnd(tallies, scheduler.problems, unread, scheduler.outages)


async def reextract(
    folder: Path, extractor: Model | None, max_cost: float | None, observer: Observer
) -> BatchEnd:
    """Read a run's replies again, by today's rules and then by the extractor. No question is sent."""
    from evald.store.rereading import reread_by_rules

    async with aclosing(Endpoints()) as endpoints:
        if extractor:
            endpoints.connect(extractor)
        with reopen_run(folder, extractor=extractor, max_cost=max_cost) as run:
            observer.notify(f"the rules changed {reread_by_rules(run)} readings")
            scheduler = Scheduler(run, endpoints, observer.notify, max_cost)
            unread = await _run_extractor(run, extractor, scheduler, observer) if extractor else 0
            return BatchEnd({}, scheduler.problems, unread)


async def _run_extractor(run: Run, model: Model, scheduler: Scheduler, observer: Observer) -> int:
    from evald.engine.extractor import Extractor

    def usable() -> int:
        return sum(ledger.tally.statuses["ok"] for ledger in run.ledgers.values())

    extractor, before = await asyncio.to_thread(Extractor, run, model), usable()
    unresolved = extractor.unread
    await scheduler.execute([(model, extractor.jobs())])
    tally = run.ledgers[model.label].tally
    observer.notify(
        f"{model.label} completed {usable() - before} of {unresolved} unresolved replies; in this run it has "
        f"used {tally.input_tokens} tokens in and {tally.output_tokens} out, cost {dollars(tally.cost)}"
    )
    return extractor.unread
