"""The lines of `replies.jsonl`."""

from typing import Annotated

from msgspec import Meta, Raw, Struct

from evald.store.status import Status
from evald.wire.messages import Stop

Span = Annotated[tuple[int, int] | None, Meta(description="Start and end in `text`, in code points")]


class Record(Struct, kw_only=True, tag_field="type", gc=False):
    model: Annotated[str, Meta(description="The model's label in the manifest")]
    at: Annotated[float, Meta(description="Unix time")]


class ItemRecord(Record, kw_only=True):
    question_key: Annotated[str, Meta(description="The question's `key` in questions.ndjson")]
    sample: int


class ReplyFacts(ItemRecord, kw_only=True, tag="reply"):
    """A reply without its text, which resuming and scoring do not need to decode."""

    status: Annotated[Status, Meta(description="`error` marks a reply that is kept but not scored")]
    stop: Stop
    served_model: str | None = None
    max_tokens: int | None = None
    seconds: float | None = None
    input_tokens: int | None = None
    output_tokens: Annotated[int | None, Meta(description="Includes the reasoning tokens")] = None
    reasoning_tokens: int | None = None
    answer: str | None = None
    confidence: float | None = None
    answer_span: Span = None
    confidence_span: Span = None


class ReplyRecord(ReplyFacts, kw_only=True, tag="reply"):
    """A reply, with what the extraction rules read in it when it arrived."""

    question_id: Annotated[str, Meta(description="The question's id when it was asked")]
    text: str
    reasoning: str = ""
    raw: Annotated[Raw, Meta(description="The server's JSON, or null")]


class FailureRecord(ItemRecord, kw_only=True, tag="failure"):
    """An attempt that gave no reply."""

    cause: str
    message: str


class RefusedSettingRecord(Record, kw_only=True, tag="refused_setting"):
    """The endpoint refused a setting, so the model is asked without it."""

    setting: str
    message: str


JournalLine = ReplyRecord | FailureRecord | RefusedSettingRecord
JournalFacts = ReplyFacts | FailureRecord | RefusedSettingRecord
