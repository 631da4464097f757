"""What people say of the extraction: their corrections, and its accuracy on a random sample."""

from collections import defaultdict
from pathlib import Path

from msgspec import Struct

from evald.errors import InputError
from evald.store import layout
from evald.store.journal import JournalReader
from evald.store.records import VerdictRecord
from evald.store.replies import ScoredReply, read_replies
from evald.store.run import Run
from evald.study.question import LETTERS


class AuditCounts(Struct, frozen=True):
    checked: int
    both_right: int
    answer_right: int
    confidence_right: int


def audit_counts(folder: Path) -> dict[str, AuditCounts]:
    """By model, from the random samples alone: replies picked for being unresolved would bias it."""
    latest: defaultdict[str, dict[tuple[str, int], VerdictRecord]] = defaultdict(dict)
    for _, record in JournalReader(folder / layout.JOURNAL):
        if isinstance(record, VerdictRecord) and record.random:
            latest[record.model][record.question_key, record.sample] = record
    return {
        model: AuditCounts(
            len(verdicts),
            sum(verdict.answer_right and verdict.confidence_right for verdict in verdicts.values()),
            sum(verdict.answer_right for verdict in verdicts.values()),
            sum(verdict.confidence_right for verdict in verdicts.values()),
        )
        for model, verdicts in latest.items()
    }


def correct(
    run: Run, model: str, question_id: str, sample: int, answer: str | None, confidence: float | None
) -> ScoredReply:
    """Record what a person reads in a reply: a letter of the bank's, and a confidence on 0 to 1, or None."""
    for reply in read_replies(run.folder):
        if (reply.model, reply.question.id, reply.sample) == (model, question_id, sample):
            check_reading(reply, answer, confidence)
            record_correction(run, reply, answer, confidence)
            return reply
    raise InputError(f"the run has no reply of {model} to question {question_id!r}, sample {sample}")


def check_reading(reply: ScoredReply, answer: str | None, confidence: float | None) -> None:
    letters = LETTERS[: len(reply.question.options)]
    if answer is not None and answer not in tuple(letters):
        raise InputError(f"the answer {answer!r} is not a letter from A to {letters[-1]}")
    if confidence is not None and not 0 <= confidence <= 1:
        raise InputError(f"the confidence {confidence} is not on 0 to 1")


def record_correction(run: Run, reply: ScoredReply, answer: str | None, confidence: float | None) -> bool:
    """False if the reading stands as it is."""
    if (answer, confidence) == (reply.answer, reply.confidence):
        return False
    run.append(
        reply.reread(
            "person",
            answer=None if answer == reply.answer else (answer, None),
            confidence=None if confidence == reply.confidence else (confidence, None),
        )
    )
    return True
