"""A study, from its settings to a filled run folder."""

from contextlib import aclosing
from dataclasses import dataclass

from evald.engine.asking import unasked
from evald.engine.endpoints import Endpoints
from evald.engine.scheduler import Scheduler
from evald.store.ledger import Tally
from evald.store.opening import open_run
from evald.store.run import Run
from evald.study.settings import Study


class Observer:
    """Hears how a batch goes. This one ignores it all."""

    def started(self, tallies: dict[str, Tally]) -> None:
        """The tallies, by model, stay up to date from here on."""

    def notify(self, message: str) -> None:
        """Something that the user should know."""


@dataclass(frozen=True)
class BatchEnd:
    tallies: dict[str, Tally]
    problems: list[str]
    unread: int = 0  # replies that the extractor has still to read

    @property
    def remaining(self) -> int:
        return sum(tally.remaining for tally in self.tallies.values()) + self.unread


async def run_batch(study: Study, observer: Observer) -> BatchEnd:
    async with aclosing(Endpoints()) as endpoints:
        for model in filter(None, (*study.models, study.extractor)):
            endpoints.connect(model)  # a bad endpoint is found before the folder is touched
        with open_run(study, observer.notify) as run:
            return await fill(run, study, endpoints, observer)


async def fill(run: Run, study: Study, endpoints: Endpoints, observer: Observer) -> BatchEnd:
    """Ask what remains. Runs that share `endpoints` share their limits. Cancelling keeps all that arrived."""
    tallies = {model.label: run.ledgers[model.label].tally for model in study.models}
    observer.started(tallies)
    scheduler = Scheduler(run, endpoints, observer.notify, study.max_cost)
    await scheduler.execute((model, unasked(run, model)) for model in study.models)
    return BatchEnd(tallies, scheduler.problems)
