"""What the journal says of one model. Resuming, live progress and the scores table all fold it here."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from msgspec import Struct

from evald.store.records import JournalFacts, RefusedSettingRecord, ReplyFacts
from evald.store.status import Status


class Outcome(Struct, gc=False):
    """Where one sample of one question stands."""

    status: Status
    answer: str | None = None
    confidence: float | None = None
    cause: str | None = None  # why the status is `error`
    reply: ReplyFacts | None = None


NOT_ASKED = Outcome("error", cause="not asked yet")

# A run of any size holds one object per distinct result.
_shared_outcome = lru_cache(maxsize=1 << 14)(Outcome)


@dataclass(slots=True)
class Tally:
    """Running figures. Accuracy and confidence are over the `ok` items, as in the report."""

    total: int
    statuses: Counter[Status] = field(default_factory=Counter)
    right: int = 0
    confidence_sum: float = 0.0
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def remaining(self) -> int:
        return self.statuses["error"]

    @property
    def done(self) -> int:
        return self.total - self.remaining

    def count(self, outcome: Outcome, gold: str, times: int) -> None:
        self.statuses[outcome.status] += times
        if outcome.status == "ok":
            self.right += times * (outcome.answer == gold)
            self.confidence_sum += times * (outcome.confidence or 0.0)


class Ledger:
    """Items are numbered question by question, each with its samples in a row."""

    def __init__(
        self, positions: Mapping[str, int], golds: Sequence[str], samples: int, *, detailed: bool = False
    ) -> None:
        self._positions = positions
        self._golds = golds
        self._detailed = detailed
        self.samples = samples
        self.outcomes = [NOT_ASKED] * (len(golds) * samples)
        self.tally = Tally(len(self.outcomes), Counter({NOT_ASKED.status: len(self.outcomes)}))
        self.served_model: str | None = None
        self.refused_settings: dict[str, str] = {}
        self.first_reply: float | None = None
        self.last_reply: float | None = None

    def unfinished(self) -> Iterator[int]:
        return (item for item, outcome in enumerate(self.outcomes) if outcome.status == "error")

    def add(self, record: JournalFacts) -> None:
        if isinstance(record, RefusedSettingRecord):
            self.refused_settings[record.setting] = record.message
            return
        if isinstance(record, ReplyFacts):
            outcome = self._reply_outcome(record)
        else:
            outcome = Outcome("error", cause=record.message)
        position = self._positions.get(record.question_key)
        if position is not None and record.sample < self.samples:
            item = position * self.samples + record.sample
            if (before := self.outcomes[item]).status == "error":
                self.tally.count(before, self._golds[position], -1)
                self.tally.count(outcome, self._golds[position], 1)
                self.outcomes[item] = outcome

    def _reply_outcome(self, reply: ReplyFacts) -> Outcome:
        self.tally.input_tokens += reply.input_tokens or 0
        self.tally.output_tokens += reply.output_tokens or 0
        if reply.status == "error":
            return Outcome("error", cause=f"answered by another model, {reply.served_model}")
        self.served_model = self.served_model or reply.served_model
        self.first_reply = self.first_reply or reply.at
        self.last_reply = reply.at
        if self._detailed:
            return Outcome(reply.status, reply.answer, reply.confidence, reply=reply)
        return _shared_outcome(reply.status, reply.answer, reply.confidence)
