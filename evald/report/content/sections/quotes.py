"""Questions and replies. No other section reads either, and this one does only when asked."""

from collections import defaultdict
from heapq import nlargest

from evald.report.content.blocks import Prose, Quotation, Section
from evald.report.content.subject import Run, Subject, name
from evald.report.content.wording import counted, setting
from evald.store.replies import ScoredReply, read_replies
from evald.study.question import LETTERS, Question
from evald.study.shuffling import as_shown

PER_MODEL = 20
_MOST_CHARS = 20_000


def quotes(subject: Subject) -> Section:
    section = ("replies", "The most confident errors")
    if not subject.include_text:
        return Section(*section)
    if not subject.runs:
        return Section(*section, [Prose(["A table of scores holds no questions or replies to quote."])])
    found = [quotation for run in subject.runs for quotation in _quotations(run)]
    lead = f"Up to {PER_MODEL} wrong answers of each model, the most confident first."
    return Section(*section, [Prose([lead if found else "No scored answer was wrong."]), *found])


def _quotations(run: Run) -> list[Quotation]:
    wrong = defaultdict(list)
    for reply in read_replies(run.folder):
        if reply.status == "ok" and reply.answer != reply.question.gold:
            wrong[reply.model].append(reply)
    found = []
    for label, model in run.models.items():
        if chosen := nlargest(PER_MODEL, wrong[label], key=lambda reply: reply.confidence or 0):
            heading = f"{name(model)}: {len(chosen)} of {counted(len(wrong[label]), 'wrong answer')}"
            found.append(
                Quotation(heading, [text for reply in chosen for text in _texts(reply)], folded=True)
            )
    return found


def _texts(reply: ScoredReply) -> list[tuple[str, str]]:
    """In the lettering that the model saw."""
    record = reply.record()
    question = as_shown(reply.question, record.order)
    answer = LETTERS[record.order.index(reply.answer)] if record.order and reply.answer else reply.answer
    verdict = (
        f"Reply: {answer}, with {setting(reply.confidence or 0)} confidence. The key is {question.gold}."
    )
    return [(f"Question {question.id}", _cut(_asked(question))), (verdict, _cut(record.text))]


def _asked(question: Question) -> str:
    options = "\n".join(f"{letter}. {text}" for letter, text in zip(LETTERS, question.options, strict=False))
    return "\n\n".join(filter(None, (question.context, question.text, options)))


def _cut(text: str) -> str:
    """From the middle, since the end of a long text holds the question or the answer."""
    if len(text) <= _MOST_CHARS:
        return text
    half = _MOST_CHARS // 2
    return f"{text[:half]}\n\n[{len(text) - _MOST_CHARS:,} characters left out]\n\n{text[-half:]}"
