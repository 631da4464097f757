"""Jobs for a worker process: finding replies in a run, which takes a pass over its journal."""

from pathlib import Path

from evald.errors import InputError
from evald.service.inputs import Correction, ReplyQuery
from evald.service.outputs import ReplyPage, ReplyView
from evald.store.audits import check_reading
from evald.store.replies import ScoredReply, read_replies


def reply_page(run: Path, query: ReplyQuery) -> ReplyPage:
    replies = [
        reply
        for reply in read_replies(run)
        if query.model in (None, reply.model)
        and query.status in (None, reply.status)
        and query.question_id in (None, reply.question.id)
    ]
    if query.order == "confident_wrong":
        replies.sort(key=_worst_first)
    return ReplyPage(total=len(replies), replies=list(map(_view, replies[query.offset :][: query.limit])))


def reply_to_correct(run: Path, given: Correction) -> ScoredReply:
    for reply in read_replies(run):
        if (reply.model, reply.question.id, reply.sample) == (given.model, given.question_id, given.sample):
            check_reading(reply, given.answer, given.confidence)
            return reply
    raise InputError(
        f"the run has no reply of {given.model} to question {given.question_id!r}, sample {given.sample}"
    )


def _worst_first(reply: ScoredReply) -> tuple[int, float]:
    if reply.status != "ok":
        return 1, 0.0
    return 2 if reply.answer == reply.question.gold else 0, -(reply.confidence or 0.0)


def _view(reply: ScoredReply) -> ReplyView:
    record, question, history = reply.record(), reply.question, reply.history
    return ReplyView(
        model=reply.model,
        question_id=question.id,
        sample=reply.sample,
        context=question.context,
        question=question.text,
        options=list(question.options),
        order=record.order,
        gold=question.gold,
        text=record.text,
        reasoning=record.reasoning,
        status=reply.status,
        answer=reply.answer,
        correct=None if reply.answer is None else reply.answer == question.gold,
        confidence=reply.confidence,
        scale=reply.scale,
        answer_span=history.answer_span,
        confidence_span=history.confidence_span,
        answer_by=history.answer_by,
        confidence_by=history.confidence_by,
    )
