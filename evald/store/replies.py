"""A run's scored replies, one by one, for whoever reads them again: new rules, an extractor or a person."""

import time
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from evald.extraction.scales import Scale
from evald.store import layout
from evald.store.history import History, read_histories
from evald.store.journal import read_reply
from evald.store.manifest import read_manifest
from evald.store.questions import stored_questions
from evald.store.reading import status_of
from evald.store.records import Reader, ReadingRecord, ReplyRecord, Span
from evald.store.status import Status
from evald.study.question import Question


class ScoredReply(Struct, kw_only=True, gc=False):
    """The spans, and who read each value, are in `history`. The text stays on disk until it is asked for."""

    model: str
    scale: Scale
    question_key: str
    question: Question
    sample: int
    status: Status
    answer: str | None
    confidence: float | None
    history: History
    journal: Path

    @property
    def unresolved(self) -> bool:
        """It lacks a value, and no person has confirmed that."""
        return self.status not in ("ok", "refused") and not self.history.checked

    def record(self) -> ReplyRecord:
        return read_reply(self.journal, self.history.offset or 0)

    def reread(
        self,
        by: Reader,
        *,
        answer: tuple[str | None, Span] | None = None,
        confidence: tuple[float | None, Span] | None = None,
    ) -> ReadingRecord:
        """Take these values, and give the record to journal. A value that is not given stays as it is."""
        history = self.history
        if answer:
            (self.answer, history.answer_span), history.answer_by = answer, by
        if confidence:
            (self.confidence, history.confidence_span), history.confidence_by = confidence, by
        self.status = status_of(history.stop or "end", self.answer, self.confidence)
        return ReadingRecord(
            model=self.model,
            at=time.time(),
            question_key=self.question_key,
            sample=self.sample,
            status=self.status,
            answer=self.answer,
            confidence=self.confidence,
            answer_span=history.answer_span,
            confidence_span=history.confidence_span,
            answer_by=history.answer_by or "rules",
            confidence_by=history.confidence_by or "rules",
        )


def read_replies(folder: Path) -> Iterator[ScoredReply]:
    """In the order of the scores table, without the items that have no reply yet. Takes no lock."""
    manifest, journal = read_manifest(folder), folder / layout.JOURNAL
    questions = [stored for stored in stored_questions(folder / layout.QUESTIONS) if not stored.retired]
    keys, golds = [stored.key for stored in questions], [stored.question.gold for stored in questions]
    for label, ledger in read_histories(folder, manifest, keys, golds).items():
        for item, (outcome, history) in enumerate(zip(ledger.outcomes, ledger.histories, strict=True)):
            if history.offset is not None:
                position, sample = divmod(item, ledger.samples)
                yield ScoredReply(
                    model=label,
                    scale=manifest.models[label].method.scale,
                    question_key=keys[position],
                    question=questions[position].question,
                    sample=sample,
                    status=outcome.status,
                    answer=outcome.answer,
                    confidence=outcome.confidence,
                    history=history,
                    journal=journal,
                )
