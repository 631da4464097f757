"""The models on one side of a gate, and how far the run of each has come."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from evald.errors import InputError
from evald.remedy.kinds import scored_as
from evald.remedy.options import Kind
from evald.report.headlines import headlines
from evald.report.model import Headline
from evald.store.score_origin import Source


@dataclass(frozen=True)
class Standing:
    """One model's rows and figures, for the kind of confidence that is gated."""

    rows: pl.DataFrame
    line: Headline
    remaining: int
    """Requests without a reply."""

    @property
    def usable(self) -> float:
        finished = self.line.rows - self.line.statuses.error
        return self.line.n / finished if finished else 0.0

    def counted(self, *, answered: bool = False) -> int:
        """The questions with a usable row or, if `answered`, with any answer."""
        counts = pl.col.correct.is_not_null() if answered else pl.col.status == "ok"
        return int(self.rows.select(pl.col.question_id.filter(counts).n_unique()).item())


class Side:
    """The input, or the baseline."""

    def __init__(self, table: pl.DataFrame, sources: list[Source], kind: Kind, label: str) -> None:
        if table.is_empty():
            raise InputError(f"{label} has no rows")
        self.sources, self.label, self._table = sources, label, table
        try:
            self._rows = scored_as(table, kind).partition_by("model", as_dict=True)
        except InputError as error:
            raise InputError(f"in {label}: {error}") from None
        self.names: list[str] = table["model"].unique(maintain_order=True).to_list()
        self._standings: dict[str, Standing] = {}

    def overlaps(self, other: "Side") -> bool:
        """Whether they were read from the same place."""
        paths = [{os.path.realpath(source.path) for source in side.sources} for side in (self, other)]
        return self._table is other._table or bool(paths[0] & paths[1])

    def standing(self, name: str) -> Standing:
        if name not in self._standings:
            rows = self._rows[name,]
            (line,), _ = headlines(rows)
            remaining = max(line.statuses.error, self._remaining.get(name, 0))
            self._standings[name] = Standing(rows, line, remaining)
        return self._standings[name]

    @cached_property
    def _remaining(self) -> dict[str, int]:
        """A follow-up or a token request that is still due shows in a run's journal, but not in its table."""
        if (self._table["status"] == "ok").all() and "token_confidence" not in self._table:
            return {}
        runs = (source for source in self.sources if source.form == "run")
        return {
            source.renamed.get(label, label): count
            for source in runs
            for label, count in _remaining_in(Path(source.path)).items()
        }


def _remaining_in(run: Path) -> dict[str, int]:
    from evald.store import layout
    from evald.store.manifest import read_manifest
    from evald.store.questions import QuestionIndex
    from evald.store.run import Accounts

    manifest = read_manifest(run)
    accounts = Accounts(manifest, QuestionIndex.of_file(run / layout.QUESTIONS))
    accounts.replay(run)
    return {label: accounts.ledgers[label].tally.remaining for label in manifest.models}
