"""Putting a run's questions to one model."""

import time
from collections.abc import Iterator

from msgspec import Raw

from evald.engine.backend import Delivery
from evald.engine.job import Job
from evald.store.reading import read_reply
from evald.store.records import ReplyRecord
from evald.store.run import Run
from evald.study.prompt import render, reply_schema
from evald.study.settings import Model
from evald.wire.messages import Cause, Failure, Message, Request


def unasked(run: Run, model: Model) -> Iterator[Job]:
    return (_Ask(run, model, item) for item in run.ledgers[model.label].unfinished())


class _Ask:
    __slots__ = ("_model", "_question", "_run", "question_key", "request", "sample")

    def __init__(self, run: Run, model: Model, item: int) -> None:
        position, self.sample = divmod(item, run.ledgers[model.label].samples)
        stored, method = run.question(position), model.method
        self._run, self._model, self._question = run, model, stored.question
        self.question_key = stored.key
        self.request = Request(
            model.name,
            (Message("user", render(method.template, method.scale, stored.question)),),
            method.max_tokens,
            method.sampling,
            reply_schema(method.scale, len(stored.question.options)) if method.structured else None,
        )

    def accept(self, delivery: Delivery, seconds: float) -> Job | None:
        reply, model = delivery.reply, self._model
        pinned = self._run.ledgers[model.label].served_model
        swapped = pinned and reply.served_model and reply.served_model != pinned
        status, found = read_reply(reply.text, reply.stop, self._question.options, model.method.scale)
        self._run.append(
            ReplyRecord(
                model=model.label,
                at=time.time(),
                question_key=self.question_key,
                sample=self.sample,
                status="error" if swapped else status,
                stop=reply.stop,
                served_model=reply.served_model,
                max_tokens=self.request.max_tokens,
                seconds=round(seconds, 3),
                input_tokens=reply.input_tokens,
                output_tokens=reply.output_tokens,
                reasoning_tokens=reply.reasoning_tokens,
                answer=found.answer,
                confidence=found.confidence,
                answer_span=found.answer_span,
                confidence_span=found.confidence_span,
                question_id=self._question.id,
                text=reply.text,
                reasoning=reply.reasoning,
                raw=Raw(delivery.raw or b"null"),
            )
        )
        if swapped:
            raise Failure(
                Cause.MODEL_UNUSABLE,
                f"the served model changed from {pinned!r} to {reply.served_model!r}, whose replies are "
                "kept but not scored. Serve the first again, or ask the second in a new --out.",
            )
        return None
