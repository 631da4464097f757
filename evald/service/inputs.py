"""What a client may send: never an address, a key, a path or a price. Other fields are refused."""

import re
from codecs import BOM_UTF8
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from evald.errors import InputError
from evald.extraction.scales import Scale
from evald.report.parts import about
from evald.service.outputs import State
from evald.service.problems import Refusal
from evald.store.status import Status
from evald.study.bank import BankHints
from evald.study.settings import Protocol
from evald.wire.messages import Effort

ID_PATTERN = "^[0-9a-f]{24}$"

Id = Annotated[str, Meta(pattern=ID_PATTERN, max_length=24)]
Text = Annotated[str, Meta(min_length=1, max_length=200)]
Dollars = Annotated[float, Meta(ge=0, le=1e9, description="The run's spending cap, at most the operator's.")]
Tokens = Annotated[int, Meta(gt=0, le=10**7)]
FileName = Annotated[Text, about("The file's name. Only its ending is used, to tell the format.")]
Shape = TypeVar("Shape")


class Input(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Takes nothing."""


class RunSettings(Input, frozen=True, kw_only=True):
    """Each is the option of `evald batch` of that name."""

    limit: Annotated[int, Meta(gt=0, le=10**9, description="Ask only the first so many.")] | None = None
    samples: Annotated[int, Meta(gt=0, le=1000, description="Requests per question.")] | None = None
    shuffle: Annotated[bool, about("Show each sample's options in another order.")] | None = None
    logprobs: Annotated[bool, about("Also ask for the answer token's probability.")] | None = None
    protocol: Protocol | None = None
    template: (
        Annotated[str, Meta(max_length=20_000, description="Plain text with {question} and {options}.")]
        | None
    ) = None
    scale: Scale | None = None
    structured: Annotated[bool, about("Hold replies to a JSON schema.")] | None = None
    follow_up: Annotated[bool, about("Ask once for a missing answer or confidence.")] | None = None
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    top_p: Annotated[float, Meta(gt=0, le=1)] | None = None
    reasoning_effort: Effort | None = None
    thinking_budget: Annotated[int, Meta(ge=0, le=10**7)] | None = None
    max_tokens: Annotated[Tokens, about("The ceiling on a reply, with its reasoning.")] | None = None


class Submission(RunSettings, frozen=True, kw_only=True):
    """What to ask of which models. Give either `questions` or `bank`."""

    models: Annotated[list[Text], Meta(min_length=1, max_length=100, description="Each ENDPOINT/MODEL.")]
    questions: Annotated[list[dict[str, Any]], about("Objects, in any shape that a bank has.")] | None = None
    columns: Annotated[BankHints, about("How to read `questions`.")] | None = None
    bank: Annotated[Id, about("The id of an uploaded bank.")] | None = None
    name: Annotated[Text, about("A name to show for the run.")] | None = None
    max_cost: Dollars | None = None


class Resumption(Input, frozen=True, kw_only=True):
    max_cost: Dollars | None = None


class Correction(Input, frozen=True, kw_only=True):
    """What a person reads in a reply. Null says that the reply does not give that value."""

    model: Text
    question_id: str
    sample: Annotated[int, Meta(ge=0, le=1000)] = 0
    answer: Annotated[str, Meta(pattern="^[A-Z]$", max_length=1, description="The bank's letter.")] | None
    confidence: Annotated[float, Meta(ge=0, le=1)] | None


class RunQuery(Input, frozen=True, kw_only=True):
    limit: Annotated[int, Meta(gt=0, le=200)] = 50
    cursor: Annotated[Id, about("The `next` of the page before.")] | None = None
    state: State | None = None


class ReplyQuery(Input, frozen=True, kw_only=True):
    limit: Annotated[int, Meta(gt=0, le=200)] = 20
    offset: Annotated[int, Meta(ge=0, le=10**9)] = 0
    order: Annotated[
        Literal["confident_wrong", "question"],
        about("Wrong answers by falling confidence, then unread replies, then the rest; or the bank's."),
    ] = "confident_wrong"
    model: Text | None = None
    status: Status | None = None
    question_id: str | None = None


class ScoresQuery(Input, frozen=True, kw_only=True):
    format: Literal["csv", "tsv", "xlsx", "json", "jsonl", "parquet"] = "csv"


class ReportQuery(Input, frozen=True, kw_only=True):
    format: Annotated[
        Literal["html", "json", "zip"], about("The page; the figures; or the page with all its files.")
    ] = "html"
    include_text: Annotated[bool, about("Include the text of questions and replies.")] = False


class BankQuery(Input, frozen=True, kw_only=True):
    name: FileName
    columns: Annotated[str, about('JSON, such as {"answer": "key", "key_base": 1}.')] | None = None


class TableQuery(Input, frozen=True, kw_only=True):
    name: FileName | None = None
    scale: Annotated[Scale, about("Needed only where the table does not tell it.")] | None = None
    format: Literal["html", "json", "zip"] = "json"


def decoded(content: bytes, shape: type[Shape], what: str = "the body") -> Shape:
    try:
        return msgspec.json.decode(content.removeprefix(BOM_UTF8), type=shape)
    except msgspec.ValidationError as error:
        raise InputError(f"{what}: {error}") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        # Python's json module writes a table's empty cells so.
        advice = ". JSON has no NaN; send null" if re.search(rb"[:,\[]\s*NaN\s*[,}\]]", content) else ""
        raise Refusal(400, f"{what} is not valid JSON: {error}{advice}") from None
    except RecursionError:
        raise Refusal(400, f"{what} is nested too deeply") from None
