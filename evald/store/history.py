"""A ledger that also keeps what happened to each item, for the scores table and for rereading replies."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from evald.store import layout
from evald.store.journal import JournalReader
from evald.store.ledger import Ledger
from evald.store.manifest import Manifest, ModelEntry
from evald.store.records import JournalFacts, Reader, ReadingRecord, ReplyFacts, Span, Values, VerdictRecord
from evald.wire.messages import Stop


class History(Struct, gc=False):
    """Tokens and seconds are summed over all of the item's replies, and None where none reported them."""

    offset: int | None = None  # of the reply that is scored
    stop: Stop | None = None
    host: str | None = None
    answer_by: Reader | None = None
    confidence_by: Reader | None = None
    answer_span: Span = None
    confidence_span: Span = None
    checked: bool = False  # by a person, in an audit
    input_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    seconds: float | None = None
    redraws: int = 0
    follow_ups: int = 0
    follow_up_offset: int | None = None
    follow_up_answer: str | None = None
    follow_up_confidence: float | None = None
    token_answer: str | None = None
    token_confidence: float | None = None

    def spend(self, reply: ReplyFacts) -> None:
        if reply.input_tokens is not None:
            self.input_tokens = (self.input_tokens or 0) + reply.input_tokens
        if reply.output_tokens is not None:
            self.output_tokens = (self.output_tokens or 0) + reply.output_tokens
        if reply.reasoning_tokens is not None:
            self.reasoning_tokens = (self.reasoning_tokens or 0) + reply.reasoning_tokens
        if reply.seconds is not None:
            self.seconds = (self.seconds or 0) + reply.seconds

    def read(self, values: Values, answer_by: Reader, confidence_by: Reader) -> None:
        if values.turn == "question":
            self.answer_by, self.confidence_by = answer_by, confidence_by
            self.answer_span, self.confidence_span = values.answer_span, values.confidence_span
        elif values.turn == "follow_up":
            self.follow_up_answer, self.follow_up_confidence = values.answer, values.confidence
        elif values.turn == "token":
            self.token_answer, self.token_confidence = values.answer, values.confidence


class HistoryLedger(Ledger):
    def __init__(self, positions: Mapping[str, int], golds: Sequence[str], entry: ModelEntry) -> None:
        super().__init__(positions, golds, entry)
        self.histories = [History() for _ in self.outcomes]

    def add(self, offset: int, record: JournalFacts) -> None:
        if not isinstance(record, VerdictRecord):
            super().add(offset, record)
        elif (item := self.item_of(record)) is not None:
            self.histories[item].checked = True

    def _add_reply(self, item: int, offset: int, reply: ReplyFacts) -> None:
        history = self.histories[item]
        history.spend(reply)
        if reply.status == "error":
            pass
        elif reply.turn != "question":
            history.read(reply, "rules", "rules")
            if reply.turn == "follow_up":
                history.follow_ups, history.follow_up_offset = history.follow_ups + 1, offset
        elif self.outcomes[item].status == "error":
            history.redraws += item in self.pending
            if reply.then != "redraw":
                history.offset, history.stop, history.host = offset, reply.stop, reply.host
                history.read(reply, "rules", "rules")
        super()._add_reply(item, offset, reply)

    def _add_reading(self, item: int, reading: ReadingRecord) -> None:
        self.histories[item].read(reading, reading.answer_by, reading.confidence_by)
        super()._add_reading(item, reading)


def read_histories(
    folder: Path, manifest: Manifest, keys: Sequence[str], golds: Sequence[str], *, spans: bool = True
) -> dict[str, HistoryLedger]:
    """By model. Takes no lock, so it also shows a run in progress. Spans take much memory."""
    positions = {key: position for position, key in enumerate(keys)}
    ledgers = {label: HistoryLedger(positions, golds, entry) for label, entry in manifest.models.items()}
    for offset, record in JournalReader(folder / layout.JOURNAL):
        if ledger := ledgers.get(record.model):
            if not spans and isinstance(record, Values):
                record.answer_span = record.confidence_span = None
            ledger.add(offset, record)
    return ledgers
