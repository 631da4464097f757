"""Applying today's extraction rules to a run's replies."""

import time

from evald.store.journal import read_reply
from evald.store.reading import read_follow_up, read_text, status_of
from evald.store.records import Reader, ReadingRecord
from evald.store.replies import ScoredReply, read_replies
from evald.store.run import Run


def reread_by_rules(run: Run) -> int:
    """Returns how many readings changed. What a person has checked stays as it is."""
    changed = 0
    for reply in read_replies(run.folder):
        for reading in filter(None, (_new_reading(reply), _new_follow_up_reading(reply))):
            run.append(reading)
            changed += 1
    return changed


def _new_reading(reply: ScoredReply) -> ReadingRecord | None:
    history = reply.history
    if history.checked:
        return None
    record = reply.record()
    found = read_text(record.text, record.stop, reply.question, record.order, reply.scale)
    new_answer = _replaces(found.answer, reply.answer, history.answer_by)
    new_confidence = _replaces(found.confidence, reply.confidence, history.confidence_by)
    if not (new_answer or new_confidence):
        return None
    return reply.reread(
        "rules",
        answer=(found.answer, found.answer_span) if new_answer else None,
        confidence=(found.confidence, found.confidence_span) if new_confidence else None,
    )


def _replaces(new: object, old: object, read_by: Reader | None) -> bool:
    return new != old and (read_by == "rules" or (read_by == "llm" and new is not None))


def _new_follow_up_reading(reply: ScoredReply) -> ReadingRecord | None:
    history = reply.history
    if history.follow_up_offset is None:
        return None
    record = read_reply(reply.journal, history.follow_up_offset)
    found = read_follow_up(record.text, record.stop, reply.question, record.order, reply.scale)
    if (found.answer, found.confidence) == (history.follow_up_answer, history.follow_up_confidence):
        return None
    return ReadingRecord(
        model=reply.model,
        at=time.time(),
        question_key=reply.question_key,
        sample=reply.sample,
        turn="follow_up",
        status=status_of(record.stop, found.answer, found.confidence),
        answer=found.answer,
        confidence=found.confidence,
        answer_span=found.answer_span,
        confidence_span=found.confidence_span,
    )
