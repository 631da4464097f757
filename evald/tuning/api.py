"""The Python API's `tune`."""

from typing import TYPE_CHECKING, Unpack

from msgspec.structs import replace

from evald.engine.batch import BatchEnd, Logged, run_batch
from evald.engine.loop import run_blocking
from evald.study.bank import QuestionSource
from evald.tuning.plan import File, Plan, TuneOptions, plan_tuning

if TYPE_CHECKING:
    from evald.tuning.results import Tuning


def tune(
    questions: QuestionSource, model: str, *, test: File, out: File, **options: Unpack[TuneOptions]
) -> "Tuning":
    """Do what `evald tune` does, and give what its `--json` prints.

    The options are the command's, with underscores. Each axis of the grid takes one value or a list.
    """
    plan = plan_tuning(questions, model, test, out, options)
    return conclude(plan, run_blocking(run_batch(plan.study, Logged())))


def conclude(plan: Plan, end: BatchEnd) -> "Tuning":
    """Rank the arms and, if there is a winner, write its study file."""
    # Only now, so that the first request does not wait for the statistics to load.
    from evald.store.manifest import read_manifest
    from evald.store.table import run_table
    from evald.tuning.judging import judge
    from evald.tuning.winner import write_winner

    folder = plan.study.out
    refused = {label: list(entry.refused_settings) for label, entry in read_manifest(folder).models.items()}
    tuning = judge(run_table(folder), plan.arms, plan.criterion, plan.model, end.tallies, refused)
    notes = [*end.problems, *tuning.notes]
    if others := len(refused) - len(plan.arms):
        notes.append(f"The run holds {others} more that are not in this grid, and are not ranked.")
    if tuning.winner is None:
        return replace(tuning, notes=notes)
    path, remarks = write_winner(plan, next(arm for arm in plan.arms if arm.label == tuning.winner))
    return replace(tuning, study_file=str(path), notes=notes + remarks)
