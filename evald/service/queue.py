"""Which waiting run starts next."""

from collections import Counter

from evald.service.outputs import RunStatus

_SMALL_RUN = 1000  # rows

Group = tuple[str, bool]  # an endpoint, and whether the run is small


class RunQueue:
    """Each group has its own places: no run waits for another endpoint, nor a small one for large ones."""

    def __init__(self, places: int) -> None:
        self.waiting: dict[str, set[Group]] = {}
        self._places = places
        self._started: dict[str, set[Group]] = {}
        self._taken: Counter[Group] = Counter()

    def add(self, run: RunStatus) -> None:
        """A run in another state is opened only to count its replies, which needs no place."""
        groups = {(each.model.partition("/")[0], run.total <= _SMALL_RUN) for each in run.models}
        self.waiting[run.id] = groups if run.state == "queued" else set()

    def take(self) -> str | None:
        """The oldest run that has a place on one of its endpoints. It holds its places until `release`."""
        for run_id, groups in self.waiting.items():
            least = min((self._taken[group] for group in groups), default=0)
            if least < self._places and run_id not in self._started:
                self._started[run_id] = self.waiting.pop(run_id)
                self._taken.update(groups)
                return run_id
        return None

    def release(self, run_id: str) -> None:
        self._taken.subtract(self._started.pop(run_id))
