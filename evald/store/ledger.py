"""What the journal says of one model. Resuming, live progress and the scores table all fold it here."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from msgspec import Struct

from evald.store.manifest import ModelEntry
from evald.store.records import (
    FailureRecord,
    ItemRecord,
    JournalFacts,
    ReadingRecord,
    RefusedSettingRecord,
    ReplyFacts,
    Step,
)
from evald.store.status import Status
from evald.study.prices import Price


class Outcome(Struct, frozen=True, gc=False):
    """Where one sample of one question stands."""

    status: Status
    answer: str | None = None
    confidence: float | None = None
    cause: str | None = None  # why the status is `error`


class Pending(Struct, frozen=True, gc=False):
    """The request that an item's last reply calls for."""

    step: Step
    offset: int  # of that reply in the journal
    draws: int


NOT_ASKED = Outcome("error", cause="not asked yet")
_REDRAW_DUE = Outcome("error", cause="cut off or empty, and to be asked again")

# A run of any size holds one object per distinct result.
_shared_outcome = lru_cache(maxsize=1 << 14)(Outcome)


@dataclass(slots=True)
class Tally:
    """Running figures. Accuracy and confidence are over the `ok` items, as in the report."""

    total: int
    price: Price | None = None
    statuses: Counter[Status] = field(default_factory=Counter)
    extras_due: int = 0  # follow-ups and token probabilities still to ask for
    cells: Counter[tuple[float, bool]] = field(default_factory=Counter)  # by confidence and correctness
    replies: int = 0
    redraws: int = 0
    follow_ups: int = 0
    overflows: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    unmetered: int = 0  # replies whose usage the server did not report

    @property
    def remaining(self) -> int:
        return self.statuses["error"] + self.extras_due

    @property
    def done(self) -> int:
        return self.total - self.statuses["error"]

    @property
    def right(self) -> int:
        return sum(count for (_, correct), count in self.cells.items() if correct)

    @property
    def confidence_sum(self) -> float:
        return sum(confidence * count for (confidence, _), count in self.cells.items())

    @property
    def cost(self) -> float | None:
        return self.price.of(self.input_tokens, self.output_tokens) if self.price else None

    def count(self, outcome: Outcome, gold: str, times: int) -> None:
        self.statuses[outcome.status] += times
        if outcome.status == "ok":
            self.cells[outcome.confidence or 0.0, outcome.answer == gold] += times


class Ledger:
    """Items are numbered question by question, each with its samples in a row."""

    def __init__(self, positions: Mapping[str, int], golds: Sequence[str], entry: ModelEntry) -> None:
        self._positions = positions
        self.golds = golds
        self.samples = entry.samples
        self.outcomes = [NOT_ASKED] * (len(golds) * entry.samples)
        self.pending: dict[int, Pending] = {}
        self.failed: dict[int, None] = {}  # in the order of their last failures
        self.tokens_due = set(range(len(golds)) if entry.logprobs else ())  # by question
        self.tally = Tally(len(self.outcomes), entry.price, Counter({"error": len(self.outcomes)}))
        self.tally.extras_due = len(self.tokens_due)
        self.served_model: str | None = None
        self.first_host: str | None = None
        self.refused_settings: dict[str, str] = {}
        self.first_reply: float | None = None
        self.last_reply: float | None = None

    def unfinished(self) -> Iterator[int]:
        return (
            item
            for item, outcome in enumerate(self.outcomes)
            if outcome.status == "error" or item in self.pending
        )

    def item_of(self, record: ItemRecord) -> int | None:
        """None if the question or the sample is no longer part of the run."""
        position = self._positions.get(record.question_key)
        if position is None or record.sample >= self.samples:
            return None
        return position * self.samples + record.sample

    def add(self, offset: int, record: JournalFacts) -> None:
        if isinstance(record, ReplyFacts):
            self._count_reply(record)
            if (item := self.item_of(record)) is not None:
                self._add_reply(item, offset, record)
        elif isinstance(record, RefusedSettingRecord):
            self.refused_settings[record.setting] = record.message
            if record.setting == "logprobs":
                self.tally.extras_due -= len(self.tokens_due)
                self.tokens_due = set()
        elif isinstance(record, FailureRecord | ReadingRecord) and (item := self.item_of(record)) is not None:
            if isinstance(record, ReadingRecord):
                self._add_reading(item, record)
            elif record.turn == "question" and self.outcomes[item].status == "error":
                self.outcomes[item] = Outcome("error", cause=record.message)
                self.failed[item] = self.failed.pop(item, None)
            elif record.cause == "bad_request":
                # The item has its outcome, and a server that cannot take the extra request never will.
                self._close_extra(item, record)

    def _count_reply(self, reply: ReplyFacts) -> None:
        tally = self.tally
        tally.replies += 1
        tally.input_tokens += reply.input_tokens or 0
        tally.output_tokens += reply.output_tokens or 0
        if reply.input_tokens is None or reply.output_tokens is None:
            tally.unmetered += reply.stop != "overflow"
        if reply.status != "error":
            self.served_model = self.served_model or reply.served_model
            self.first_host = self.first_host or reply.host
            self.first_reply = self.first_reply or reply.at
            self.last_reply = reply.at

    def _add_reply(self, item: int, offset: int, reply: ReplyFacts) -> None:
        if reply.turn != "question":
            if reply.status != "error":
                self.tally.follow_ups += reply.turn == "follow_up"
                self._close_extra(item, reply)
        elif self.outcomes[item].status != "error":
            return
        elif reply.status == "error":
            self.outcomes[item] = Outcome("error", cause=f"answered by another model, {reply.served_model}")
        else:
            earlier = self.pending.pop(item, None)
            self.tally.redraws += earlier is not None
            self.tally.overflows += reply.stop == "overflow"
            if reply.then:
                self.pending[item] = Pending(reply.then, offset, earlier.draws + 1 if earlier else 1)
                self.tally.extras_due += reply.then == "follow_up"
            if reply.then == "redraw":
                self.outcomes[item] = _REDRAW_DUE
            else:
                self._settle(item, _shared_outcome(reply.status, reply.answer, reply.confidence))

    def _add_reading(self, item: int, reading: ReadingRecord) -> None:
        if reading.turn == "question" and self.outcomes[item].status != "error":
            self._settle(item, _shared_outcome(reading.status, reading.answer, reading.confidence))
            if reading.status == "ok" and self.pending.pop(item, None) is not None:
                self.tally.extras_due -= 1

    def _close_extra(self, item: int, record: ItemRecord) -> None:
        if record.turn == "follow_up" and self.pending.pop(item, None) is not None:
            self.tally.extras_due -= 1
        elif record.turn == "token" and item // self.samples in self.tokens_due:
            self.tokens_due.remove(item // self.samples)
            self.tally.extras_due -= 1

    def _settle(self, item: int, outcome: Outcome) -> None:
        gold = self.golds[item // self.samples]
        self.tally.count(self.outcomes[item], gold, -1)
        self.tally.count(outcome, gold, 1)
        self.outcomes[item] = outcome
