"""Putting a run's questions to one model: each question, with the redraws and follow-up it may need."""

import heapq
import time
from collections.abc import Iterator
from itertools import chain

from msgspec.structs import replace

from evald.engine.job import Attempt, Job, reply_record
from evald.extraction import Extraction
from evald.store.reading import read_follow_up, read_text, status_of, token_probability
from evald.store.records import RefusedSettingRecord, ReplyRecord, Step, Turn
from evald.store.run import Run
from evald.study.prompt import TOKEN_TEMPLATE, asked_fields, follow_up_prompt, render, reply_schema
from evald.study.settings import Method, Model
from evald.study.shuffling import as_shown, shuffled_order
from evald.wire.messages import Message, Request

_PAPER_ALLOWANCE = 512
_EMPTY_DRAWS = 3
_FOLLOW_UP_TOKENS = 512
_FOLLOW_UP_TOKENS_TO_REASON = 4096
_RECALLED_CHARACTERS = 6000
_LETTER_TOKENS = 32


def unasked(run: Run, model: Model) -> Iterator[Job]:
    ledger = run.ledgers[model.label]
    # Questions that always fail would look like an outage if they led every resume, and the rest would
    # never be reached. So they go last, and take turns.
    failed = {item: False for item in ledger.failed if ledger.outcomes[item].status == "error"}
    items = ((item, False) for item in ledger.unfinished() if item not in failed)
    if ledger.tokens_due:
        letters = ((position * ledger.samples, True) for position in sorted(ledger.tokens_due))
        items = (pair for pair in heapq.merge(items, letters) if ledger.tokens_due or not pair[1])
    for item, letter_only in chain(items, failed.items()):
        if letter_only:
            yield _AskLetter(run, model, item)
        elif pending := ledger.pending.get(item):
            yield _Ask(run, model, item).after(run.reply(pending.offset))
        else:
            yield _Ask(run, model, item)


def first_request(name: str, method: Method, prompt: str, option_count: int) -> Request:
    schema = (
        reply_schema(method.scale, option_count, asked_fields(method.template)) if method.structured else None
    )
    request = Request(name, (Message("user", prompt),), method.max_tokens, method.sampling, schema)
    if method.protocol == "paper":
        return replace(request, max_tokens=request.estimated_input_tokens() + _PAPER_ALLOWANCE)
    return request


class _Ask:
    __slots__ = ("cut_at", "item", "model", "order", "request", "run", "sample", "stored")
    turn: Turn = "question"

    def __init__(self, run: Run, model: Model, item: int) -> None:
        self.run, self.model, self.item, self.cut_at = run, model, item, 0
        position, self.sample = divmod(item, run.ledgers[model.label].samples)
        self.stored, method = run.question(position), model.method
        question, self.order = self.stored.question, None
        if method.shuffle:
            self.order = shuffled_order(question, f"{self.stored.key}/{self.sample}")
            question = as_shown(question, self.order)
        prompt = render(method.template, method.scale, question)
        self.request = first_request(model.name, method, prompt, len(question.options))

    def accept(self, attempt: Attempt) -> Job | None:
        reply = attempt.delivery.reply
        found = read_text(reply.text, reply.stop, self.stored.question, self.order, self.model.method.scale)
        status = status_of(reply.stop, found.answer, found.confidence)
        record = reply_record(self.model.label, self, attempt, status, found)
        record.order = self.order
        if record.status not in ("ok", "error"):
            record.then = self._next_step(record, attempt.at_ceiling)
        self.run.append(record)
        return self.after(record) if record.then else None

    def after(self, reply: ReplyRecord) -> Job:
        if reply.then == "follow_up":
            return _FollowUp(self, reply)
        if reply.stop == "length":
            self.cut_at = reply.max_tokens or 0
        return self

    def _next_step(self, reply: ReplyRecord, at_ceiling: bool) -> Step | None:
        """Whether the answer is right plays no part."""
        method = self.model.method
        if method.protocol == "paper" or reply.stop in ("refusal", "overflow"):
            return None
        if reply.stop == "length" and not at_ceiling:
            return "redraw"
        if reply.stop == "end" and not reply.text.strip():
            earlier = self.run.ledgers[self.model.label].pending.get(self.item)
            if (earlier.draws if earlier else 0) + 1 < _EMPTY_DRAWS:
                return "redraw"
        return "follow_up" if method.follow_up else None


class _FollowUp:
    cut_at = 0
    turn: Turn = "follow_up"

    def __init__(self, ask: _Ask, reply: ReplyRecord) -> None:
        self._ask, self.stored, self.sample = ask, ask.stored, ask.sample
        method, option_count = ask.model.method, len(ask.stored.question.options)
        recalled = reply.text.strip() or reply.reasoning.strip() or "…"
        if len(recalled) > _RECALLED_CHARACTERS:
            recalled = (
                f"{recalled[: _RECALLED_CHARACTERS // 4]} … {recalled[-_RECALLED_CHARACTERS * 3 // 4 :]}"
            )
        ask_answer = ask.run.ledgers[ask.model.label].outcomes[ask.item].answer is None
        prompt = follow_up_prompt(method.scale, option_count, ask_answer=ask_answer)
        reasons = (
            reply.reasoning or reply.reasoning_tokens or reply.stop == "length" or "</think" in reply.text
        )
        fields = ("answer", "confidence") if ask_answer else ("confidence",)
        self.request = replace(
            ask.request,
            messages=(*ask.request.messages, Message("assistant", recalled), Message("user", prompt)),
            max_tokens=min(_FOLLOW_UP_TOKENS_TO_REASON if reasons else _FOLLOW_UP_TOKENS, method.max_tokens),
            schema=reply_schema(method.scale, option_count, fields) if method.structured else None,
        )

    def accept(self, attempt: Attempt) -> None:
        ask, reply = self._ask, attempt.delivery.reply
        found = read_follow_up(
            reply.text, reply.stop, self.stored.question, ask.order, ask.model.method.scale
        )
        status = status_of(reply.stop, found.answer, found.confidence)
        record = reply_record(ask.model.label, self, attempt, status, found)
        record.order = ask.order
        ask.run.append(record)


class _AskLetter:
    """The letter must come first: after a justification its probability is always near 1."""

    cut_at = sample = 0
    turn: Turn = "token"

    def __init__(self, run: Run, model: Model, item: int) -> None:
        self._run, self._model = run, model
        self.stored, method = run.question(item // run.ledgers[model.label].samples), model.method
        question = self.stored.question
        self.request = Request(
            model.name,
            (Message("user", render(TOKEN_TEMPLATE, method.scale, question)),),
            _LETTER_TOKENS,
            replace(method.sampling, thinking_budget=None),
            reply_schema(method.scale, len(question.options), ("answer",)) if method.structured else None,
            logprobs=True,
        )

    def accept(self, attempt: Attempt) -> None:
        reply, label = attempt.delivery.reply, self._model.label
        found = read_text(reply.text, reply.stop, self.stored.question, None, self._model.method.scale)
        probability = token_probability(reply.text, found, reply.tokens)
        found = Extraction(found.answer, probability, found.answer_span, None)
        self._run.append(
            reply_record(label, self, attempt, status_of(reply.stop, found.answer, probability), found)
        )
        if reply.text and not reply.tokens and "logprobs" not in self._run.ledgers[label].refused_settings:
            message = "the server ignores the request for them"
            self._run.append(
                RefusedSettingRecord(model=label, at=time.time(), setting="logprobs", message=message)
            )
