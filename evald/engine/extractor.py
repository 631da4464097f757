"""Having an LLM read the replies in which the rules found no answer or no confidence."""

from collections.abc import Iterator
from typing import Literal

from evald.engine.job import Attempt, Job, reply_record
from evald.extraction import Extraction, evidence
from evald.store import layout
from evald.store.journal import JournalReader
from evald.store.questions import StoredQuestion
from evald.store.reading import NOTHING, status_of
from evald.store.records import Lookup, ReplyFacts, ReplyRecord, Turn
from evald.store.replies import ScoredReply, read_replies
from evald.store.run import Run
from evald.study.settings import Model
from evald.study.shuffling import as_shown, in_bank_letters
from evald.wire.messages import Message, Request

_MAX_TOKENS = 4096  # room for an extractor that reasons


class Extractor:
    """Reads the whole journal as it starts, so make it in a worker thread."""

    def __init__(self, run: Run, model: Model) -> None:
        self.run, self.model = run, model
        # A reply that was cut off may only have been weighing the option that it names last.
        self._replies = [
            reply for reply in read_replies(run.folder) if reply.unresolved and reply.status != "truncated"
        ]
        self.unread = len(self._replies)
        self.findings = {
            (record.question_key, record.sample, record.about): record
            for _, record in JournalReader(run.folder / layout.JOURNAL)
            if isinstance(record, ReplyFacts) and record.model == model.label and record.status != "error"
        }

    def jobs(self) -> Iterator[Job]:
        return filter(None, map(self.next_job, self._replies))

    def next_job(self, reply: ScoredReply) -> Job | None:
        """Also takes in what earlier passes found, so that a pass that is journalled is never paid again."""
        record, history = reply.record(), reply.history
        field: Literal["answer", "confidence"] = "answer" if reply.answer is None else "confidence"
        by_person = (history.answer_by if field == "answer" else history.confidence_by) == "person"
        if reply.status != "ok" and not by_person:
            excerpts = evidence.answer_excerpts if field == "answer" else evidence.confidence_excerpts
            for number, excerpt in enumerate(excerpts(record.text), 1):
                lookup = Lookup(reply.model, field, number)
                found = self.findings.get((reply.question_key, reply.sample, lookup))
                if found is None:
                    return _Look(self, reply, record, lookup, excerpt)
                if found.answer is not None:
                    self.run.append(reply.reread("llm", answer=(found.answer, found.answer_span)))
                    return self.next_job(reply)
                if found.confidence is not None:
                    self.run.append(reply.reread("llm", confidence=(found.confidence, found.confidence_span)))
                    break
        self.unread -= 1
        return None


class _Look:
    cut_at = 0
    turn: Turn = "extraction"

    def __init__(
        self, extractor: Extractor, reply: ScoredReply, record: ReplyRecord, lookup: Lookup, excerpt: str
    ) -> None:
        self._extractor, self._reply, self._lookup = extractor, reply, lookup
        self._record = record
        self._options = as_shown(reply.question, self._record.order).options
        self.stored, self.sample = StoredQuestion(reply.question_key, reply.question), reply.sample
        if lookup.field == "answer":
            prompt, schema = evidence.answer_task(excerpt, self._options)
        else:
            prompt, schema = evidence.confidence_task(excerpt, reply.scale)
        self.request = Request(extractor.model.name, (Message("user", prompt),), _MAX_TOKENS, schema=schema)

    def accept(self, attempt: Attempt) -> Job | None:
        extractor, finding = self._extractor, attempt.delivery.reply
        found = self._supported(finding.text)
        status = status_of(finding.stop, found.answer, found.confidence) if found is NOTHING else "ok"
        record = reply_record(extractor.model.label, self, attempt, status, found)
        record.about = self._lookup
        extractor.run.append(record)
        if attempt.other_model:
            return None
        extractor.findings[record.question_key, record.sample, self._lookup] = record
        return extractor.next_job(self._reply)

    def _supported(self, finding: str) -> Extraction:
        if self._lookup.field == "answer":
            if answer := evidence.supported_answer(finding, self._record.text, self._options):
                return Extraction(in_bank_letters(answer[0], self._record.order), None, answer[1], None)
        elif confidence := evidence.supported_confidence(finding, self._record.text, self._reply.scale):
            return Extraction(None, confidence[0], None, confidence[1])
        return NOTHING
