"""When the garbage collector runs. Calls wait for it, and a closed run's ledgers are freed only by it."""

import asyncio
import gc

_OBJECTS_PER_COLLECTION = 20_000  # more than the requests in flight usually hold
# A full collection for each large run, or each hundred small ones.
_ROWS_PER_COLLECTION = 20_000
_ROWS_PER_RUN = 200
_DELAY_SECONDS = 0.5  # by then the run's own tasks have let go of it


def collect_seldom() -> None:
    gc.freeze()  # or every full collection would walk the libraries
    gc.set_threshold(_OBJECTS_PER_COLLECTION)


class ClosedRuns:
    """The collector counts objects, not their size, so by itself it would leave these for hours."""

    def __init__(self) -> None:
        self._rows = 0

    def add(self, rows: int) -> None:
        was_due = self._rows >= _ROWS_PER_COLLECTION
        self._rows += rows + _ROWS_PER_RUN
        if not was_due and self._rows >= _ROWS_PER_COLLECTION:
            asyncio.get_running_loop().call_later(_DELAY_SECONDS, self._collect)

    def _collect(self) -> None:
        self._rows = 0
        gc.collect()
