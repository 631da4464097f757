"""Which silent servers a run goes on asking, after the engine has given up on them."""

import time

from evald.engine.scheduler import Outage
from evald.store.run import Run

_LONGEST_REST = 30.0


class Outages:
    """Someone who has just started a run hears at once of a silent server, which may be a wrong address.

    Nobody is there to resume an `unattended` run: one that was taken up after a restart, or from the queue.
    """

    def __init__(self, run: Run, patience: float, *, unattended: bool) -> None:
        self._run, self._patience, self._unattended = run, patience, unattended
        self._began = time.time()
        self._since: dict[str, float] = {}  # when each outage came to light
        self.rest_seconds = 0.0  # each round journals its failures, so they grow rarer

    def worth_waiting_for(self, outages: dict[str, Outage]) -> dict[str, Outage]:
        awaited, now = {}, time.time()
        for label, outage in outages.items():
            heard = self._run.ledgers[label].last_reply or 0
            if heard >= self._since.get(label, 0):
                self._since[label] = now
            waited = now - self._since[label]
            if (self._unattended or heard > self._began) and waited < self._patience:
                awaited[label], self.rest_seconds = outage, min(1 + waited / 10, _LONGEST_REST)
        return awaited
