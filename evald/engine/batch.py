"""A study, from its settings to a filled run folder."""

from contextlib import aclosing
from dataclasses import dataclass

from evald.engine.asking import unasked
from evald.engine.endpoints import Endpoints
from evald.engine.scheduler import Scheduler
from evald.store.ledger import Tally
from evald.store.run import open_run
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

    @property
    def remaining(self) -> int:
        return sum(tally.remaining for tally in self.tallies.values())


async def run_batch(study: Study, observer: Observer) -> BatchEnd:
    async with aclosing(Endpoints()) as endpoints:
        for model in study.models:
            endpoints.connect(model)  # a bad endpoint is found before the folder is touched
        with open_run(study, observer.notify) as run:
            tallies = {model.label: run.ledgers[model.label].tally for model in study.models}
            observer.started(tallies)
            scheduler = Scheduler(run, endpoints, observer.notify)
            await scheduler.execute((model, unasked(run, model)) for model in study.models)
    return BatchEnd(tallies, scheduler.problems)
