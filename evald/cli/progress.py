"""What `evald batch` shows while it runs."""

import asyncio
import gc
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from datetime import timedelta
from typing import Any

import click

from evald.cli import discard_output
from evald.engine.batch import BatchEnd, Observer
from evald.engine.loop import run_blocking
from evald.errors import StorageError
from evald.store.ledger import Tally
from evald.store.status import STATUSES
from evald.study.prices import FREE
from evald.text import dollars, printable

Work = Callable[[Observer], Coroutine[Any, Any, BatchEnd]]

_RATE_WINDOW_SECONDS = 30
_IDLE_LINE_SECONDS = 60
_FIGURES_WIDTH = 51


def watch(work: Work) -> BatchEnd:
    # What is alive now stays so, and requests leave few cycles: frequent collections would only cost CPU.
    gc.freeze()
    gc.set_threshold(50_000)
    progress = _LiveTable() if sys.stderr.isatty() else _PlainLines()
    try:
        return run_blocking(_watch(work, progress))
    except (KeyboardInterrupt, asyncio.CancelledError):
        _tell("evald: interrupted. All that arrived is kept; the same command resumes.")
        raise KeyboardInterrupt from None


def _tell(message: str, *, err: bool = True) -> None:
    """A log that is closed or full must not end the run, nor a closed pipe hide that work remains."""
    try:
        click.echo(message, err=err)
    except OSError as error:
        discard_output(err=err)
        if not (err or isinstance(error, BrokenPipeError)):
            raise StorageError(f"cannot write to standard output: {error.strerror}") from None


async def _watch(work: Work, progress: "_PlainLines") -> BatchEnd:
    batch = asyncio.create_task(work(progress))
    with suppress(NotImplementedError):  # Windows
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, batch.cancel)
    showing = asyncio.create_task(progress.keep_showing())
    try:
        return await batch
    finally:
        showing.cancel()
        progress.close()


class _Pace:
    """A model's recent rate. Replies from before a resume do not count."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self._marks = deque([(time.monotonic(), tally.done)])

    def cells(self) -> tuple[str, ...]:
        tally, now = self.tally, time.monotonic()
        if tally.done != self._marks[-1][1]:
            self._marks.append((now, tally.done))
        while len(self._marks) > 10 and self._marks[1][0] < now - _RATE_WINDOW_SECONDS:
            self._marks.popleft()
        since, done_then = self._marks[0]
        rate = (tally.done - done_then) / max((now if tally.remaining else self._marks[-1][0]) - since, 1e-3)
        scored = tally.statuses["ok"]
        speed = f"{rate:.1f}/s" if rate >= 1 else f"{rate * 60:.1f}/min"
        return (
            f"{tally.done}/{tally.total}",
            speed if rate or tally.remaining else "-",
            str(timedelta(seconds=round(tally.remaining / rate))) if rate else "-",
            f"{tally.right / scored:.1%}" if scored else "-",
            f"{tally.confidence_sum / scored:.1%}" if scored else "-",
        )


class _PlainLines(Observer):
    _INTERVAL_SECONDS = 5.0

    def __init__(self) -> None:
        self._paces: dict[str, _Pace] = {}
        self._shown: dict[str, tuple[int, float]] = {}  # how many were done, and when

    def started(self, tallies: dict[str, Tally]) -> None:
        self._paces = {printable(label): _Pace(tally) for label, tally in tallies.items()}
        self._shown = {
            label: (pace.tally.done, 0) for label, pace in self._paces.items() if not pace.tally.remaining
        }
        if done := sum(tally.done for tally in tallies.values()):
            self.notify(f"resuming with {done} of {sum(tally.total for tally in tallies.values())} done")

    def notify(self, message: str) -> None:
        _tell(f"evald: {printable(message)}")

    async def keep_showing(self) -> None:
        while True:
            await asyncio.sleep(self._INTERVAL_SECONDS)
            self._show()

    def close(self) -> None:
        self._show()

    def _show(self) -> None:
        now = time.monotonic()
        for label, pace in self._paces.items():
            done, shown_at = self._shown.get(label, (-1, now))
            if pace.tally.done != done or (pace.tally.remaining and now - shown_at > _IDLE_LINE_SECONDS):
                self._shown[label] = pace.tally.done, now
                _tell("{}: {} done, {}, {} left, accuracy {}, confidence {}".format(label, *pace.cells()))


class _LiveTable(_PlainLines):
    _INTERVAL_SECONDS = 0.5

    def __init__(self) -> None:
        from rich.console import Console
        from rich.live import Live

        super().__init__()
        self._live = Live(console=Console(stderr=True), auto_refresh=False, redirect_stdout=False)

    def started(self, tallies: dict[str, Tally]) -> None:
        super().started(tallies)
        self._live.start()
        self._show()

    def notify(self, message: str) -> None:
        self._live.console.out(f"evald: {printable(message)}", highlight=False)

    def close(self) -> None:
        self._show()
        self._live.stop()

    def _show(self) -> None:
        from rich.cells import cell_len
        from rich.progress_bar import ProgressBar
        from rich.table import Column, Table
        from rich.text import Text

        # The bar gives way before a model's name is folded.
        room = self._live.console.width - _FIGURES_WIDTH - max(map(cell_len, self._paces), default=0)
        bar_width = min(10, max(3, room))
        headings = ("done", "rate", "left", "accuracy", "confidence")
        figures = (Column(heading, justify="right", no_wrap=True) for heading in headings)
        table = Table(Column("model", overflow="fold"), "", *figures, box=None, pad_edge=False)
        # With more models than lines, those still running matter most.
        for label, pace in sorted(self._paces.items(), key=lambda item: not item[1].tally.remaining):
            table.add_row(
                Text(label), ProgressBar(pace.tally.total, pace.tally.done, bar_width), *pace.cells()
            )
        self._live.update(table, refresh=True)


def print_counts(tallies: dict[str, Tally]) -> None:
    for label, tally in tallies.items():
        counts = ", ".join(f"{tally.statuses[status]} {status}" for status in STATUSES)
        cost = dollars(tally.cost)
        if tally.unmetered:
            if tally.price != FREE:
                cost = f"at least {cost}" if tally.cost else dollars(None)
            cost += f" ({tally.unmetered} replies came without usage)"
        _tell(
            f"{printable(label)}: {counts}; {tally.redraws} redraws, {tally.follow_ups} follow-ups, "
            f"{tally.overflows} context overflows; {tally.input_tokens} tokens in, "
            f"{tally.output_tokens} out, cost {cost}",
            err=False,
        )
