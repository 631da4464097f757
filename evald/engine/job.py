"""A unit of work for a lane."""

import time
from typing import Protocol

from msgspec import Raw, Struct
from msgspec.structs import replace

from evald.engine.backend import Delivery
from evald.extraction import Extraction
from evald.store.questions import StoredQuestion
from evald.store.records import ReplyRecord, Turn
from evald.store.status import Status
from evald.wire.messages import Reply, Request


class Attempt(Struct, gc=False):
    """A request that was answered."""

    request: Request
    delivery: Delivery
    seconds: float
    settles: int | None  # the reservation that its reported usage replaces
    at_ceiling: bool  # a larger cap would not have let the reply go on
    other_model: bool  # it came from another model than the earlier replies did


class Job(Protocol):
    request: Request  # its `max_tokens` is the most that it may be given
    stored: StoredQuestion
    sample: int
    turn: Turn
    cut_at: int  # the cap that cut off its last draw, or 0

    def accept(self, attempt: Attempt) -> "Job | None":
        """Journal the reply, and give the job that must follow it, if any."""


def without_false_zeros(reply: Reply) -> Reply:
    """Some servers fill in zeros for the usage that they do not count."""
    wrote = reply.text or reply.reasoning
    return replace(
        reply,
        input_tokens=reply.input_tokens or None,
        output_tokens=reply.output_tokens or (None if wrote else reply.output_tokens),
    )


def reply_record(label: str, job: Job, attempt: Attempt, status: Status, found: Extraction) -> ReplyRecord:
    reply = attempt.delivery.reply
    return ReplyRecord(
        model=label,
        at=time.time(),
        question_key=job.stored.key,
        sample=job.sample,
        turn=job.turn,
        status="error" if attempt.other_model else status,
        answer=found.answer,
        confidence=found.confidence,
        answer_span=found.answer_span,
        confidence_span=found.confidence_span,
        stop=reply.stop,
        served_model=reply.served_model,
        host=reply.host,
        max_tokens=attempt.request.max_tokens,
        seconds=round(attempt.seconds, 3),
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        reasoning_tokens=reply.reasoning_tokens,
        settles=attempt.settles,
        question_id=job.stored.question.id,
        text=reply.text,
        reasoning=reply.reasoning,
        raw=Raw(attempt.delivery.raw or b"null"),
    )
