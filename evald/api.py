"""The Python API's `run`, `arun` and `load`."""

import asyncio
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from evald.extraction.scales import Scale
from evald.study.bank import QuestionSource
from evald.study.resolve import ModelNames, Options, Resolver, resolve_study

if TYPE_CHECKING:
    import polars as pl

    from evald.report.model import Report


@dataclass(frozen=True)
class RunResult:
    """How a run ended. It can be passed wherever the path of its folder can."""

    folder: Path
    remaining: int
    problems: tuple[str, ...]

    @property
    def complete(self) -> bool:
        return not self.remaining

    def __fspath__(self) -> str:
        return os.fspath(self.folder)

    def scores(self) -> "pl.DataFrame":
        return load(self.folder)

    def report(self) -> "Report":
        """The figures that `evald report --json` prints."""
        from evald.report.api import summarize

        return summarize(self.folder)


async def arun(
    questions: QuestionSource, models: ModelNames = (), *, no_report: bool = False, **options: Unpack[Options]
) -> RunResult:
    """Do what `evald batch` does. `questions` is a path, or questions as dictionaries.

    The options are the command's, with underscores. Messages go to the logger `evald`.
    """
    from evald.engine.batch import Logged, run_batch

    study = resolve_study(questions, models, options)
    end = await run_batch(study, Logged())
    if not no_report and any(tally.done for tally in end.tallies.values()):
        await asyncio.to_thread(_write_report, study.out)
    return RunResult(study.out.absolute(), end.remaining, tuple(end.problems))


def _write_report(run: Path) -> None:
    from evald.report.api import summarize
    from evald.store.layout import REPORT

    summarize(run, out=run / REPORT)


def run(
    questions: QuestionSource, models: ModelNames = (), *, no_report: bool = False, **options: Unpack[Options]
) -> RunResult:
    """`arun` for code that is not async. It also works in a notebook."""
    from evald.engine.loop import run_blocking

    return run_blocking(arun(questions, models, no_report=no_report, **options))


def reextract(run: str | os.PathLike[str], **options: Unpack[Options]) -> RunResult:
    """Do what `evald extract` does."""
    from evald.engine import batch
    from evald.engine.loop import run_blocking

    resolver = Resolver(options)
    end = run_blocking(
        batch.reextract(Path(run), resolver.extractor(), resolver.file.max_cost, batch.Logged())
    )
    return RunResult(Path(run).absolute(), end.remaining, tuple(end.problems))


def load(path: str | os.PathLike[str], scale: Scale | None = None) -> "pl.DataFrame":
    """The scores table of a run folder or a score file. `scale` is that of a file's confidences."""
    from evald.store.sources import load_scores

    return load_scores(Path(path), scale)
