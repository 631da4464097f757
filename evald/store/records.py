"""The lines of `replies.jsonl`."""

from typing import Annotated, Literal

from msgspec import Meta, Raw, Struct

from evald.store.status import Status
from evald.wire.messages import Stop

Span = Annotated[tuple[int, int] | None, Meta(description="Start and end in `text`, in code points")]
Turn = Annotated[
    Literal["question", "follow_up", "token", "extraction"],
    Meta(
        description="What was asked: the question; what its reply lacked; the letter alone, for its "
        "probability; or, of an extractor, what another model's reply says"
    ),
]
Step = Literal["redraw", "follow_up"]
Reader = Literal["rules", "llm", "person"]
Settles = Annotated[int | None, Meta(description="The `id` of the reservation that this settles")]


class Lookup(Struct, frozen=True, gc=False):
    """What an extractor was to find. The spans of its record are in the reply that it read."""

    model: str
    field: Literal["answer", "confidence"]
    round: int


class Record(Struct, kw_only=True, tag_field="type", gc=False):
    model: Annotated[str, Meta(description="The model's label in the manifest")]
    at: Annotated[float, Meta(description="Unix time")]


class ItemRecord(Record, kw_only=True):
    question_key: Annotated[str, Meta(description="The question's `key` in questions.ndjson")]
    sample: int
    turn: Turn = "question"


class Values(ItemRecord, kw_only=True):
    status: Annotated[Status, Meta(description="`error` marks a reply that is kept but not scored")]
    answer: Annotated[str | None, Meta(description="In the bank's lettering, even if shuffled")] = None
    confidence: float | None = None
    answer_span: Span = None
    confidence_span: Span = None


class ReplyFacts(Values, kw_only=True, tag="reply"):
    """A reply without its text, which resuming and scoring do not need to decode."""

    stop: Stop
    then: Annotated[Step | None, Meta(description="The request that must come next for this item")] = None
    served_model: str | None = None
    host: Annotated[str | None, Meta(description="The replica or upstream host that answered")] = None
    max_tokens: int | None = None
    seconds: float | None = None
    input_tokens: int | None = None
    output_tokens: Annotated[int | None, Meta(description="Includes the reasoning tokens")] = None
    reasoning_tokens: int | None = None
    settles: Settles = None
    order: Annotated[
        str | None, Meta(description="The bank's letters in the order shown, if the options were shuffled")
    ] = None
    about: Lookup | None = None


class ReplyRecord(ReplyFacts, kw_only=True, tag="reply"):
    """A reply, with what the extraction rules read in it when it arrived."""

    question_id: Annotated[str, Meta(description="The question's id when it was asked")]
    text: str
    reasoning: str = ""
    raw: Annotated[Raw, Meta(description="The server's JSON, or null")]


class ReadingRecord(Values, kw_only=True, tag="reading"):
    """A later reading of an item's last reply. It takes the place of earlier readings, never of the reply."""

    answer_by: Reader = "rules"
    confidence_by: Reader = "rules"


class FailureRecord(ItemRecord, kw_only=True, tag="failure"):
    """An attempt that gave no reply."""

    cause: str
    message: str
    settles: Settles = None


class ReservationRecord(Record, kw_only=True, tag="reservation"):
    """The most that a request can cost. It counts as spent until a record settles it."""

    id: int
    dollars: float


class RefusedSettingRecord(Record, kw_only=True, tag="refused_setting"):
    """The endpoint refused a setting, so the model is asked without it."""

    setting: str
    message: str


class VerdictRecord(ItemRecord, kw_only=True, tag="verdict"):
    """A person checked the reading of a reply."""

    random: Annotated[bool, Meta(description="The reply was in the random sample")]
    answer_right: bool
    confidence_right: bool


_Other = ReadingRecord | FailureRecord | ReservationRecord | RefusedSettingRecord | VerdictRecord
JournalLine = ReplyRecord | _Other
JournalFacts = ReplyFacts | _Other
