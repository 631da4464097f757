"""What the daemon answers with. Shares and confidences are on 0 to 1, and money is in US dollars."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Struct

from evald.engine.estimate import ModelEstimate
from evald.extraction.scales import Scale
from evald.report.parts import StatusCounts, about
from evald.store.records import Reader
from evald.store.status import Status
from evald.study.bank import BankHints, BankSummary

State = Literal["queued", "running", "paused", "done", "failed", "cancelled"]
ENDED: tuple[State, ...] = ("done", "failed", "cancelled")

Span = Annotated[tuple[int, int] | None, about("Start and end in `text`, in code points.")]


class CurveBin(Struct, frozen=True, kw_only=True):
    """The ok rows whose confidence is above `low` and at most `high`. The first bin includes 0."""

    low: float
    high: float
    n: int
    accuracy: float
    mean_confidence: float


class RunningMetrics(Struct, frozen=True, kw_only=True):
    """The report's estimates over the `n` ok rows so far, without their intervals. Null where undefined."""

    n: int
    accuracy: float | None
    mean_confidence: float | None
    brier: float | None
    ece: float | None
    auroc: float | None
    calibration: Annotated[list[CurveBin], about("Those of the ten bins that hold a row.")]


class ModelProgress(Struct, frozen=True, kw_only=True):
    model: str
    total: Annotated[int, about("Questions times samples.")]
    done: int
    statuses: StatusCounts
    input_tokens: int
    output_tokens: int
    cost: Annotated[float | None, about("Null if the model has no known price.")]
    metrics: RunningMetrics


class RunStatus(Struct, frozen=True, kw_only=True):
    """All that is known of a run at one moment."""

    id: str
    name: str | None
    state: State
    draining: Annotated[bool, about("It has been stopped, and replies in flight may still arrive.")] = False
    revision: Annotated[int, about("Rises with every change. It is the id of the event.")] = 0
    created: datetime
    ended: datetime | None = None
    questions: int
    total: Annotated[int, about("Rows of the scores table, over all models.")]
    done: int
    cost: Annotated[float | None, about("Null if a model has no known price.")]
    max_cost: Annotated[float | None, about("The spending cap.")]
    problems: Annotated[list[str], about("Why the run failed.")] = []
    notes: Annotated[list[str], about("What else happened, such as a setting that was refused.")] = []
    models: list[ModelProgress]


class Event(Struct, frozen=True, kw_only=True):
    """The fields of a server-sent event."""

    id: str
    event: Literal["status"]
    data: Annotated[str, about("A RunStatus, as JSON.")]


class RunPage(Struct, frozen=True, kw_only=True):
    runs: Annotated[list[RunStatus], about("Newest first.")]
    next: Annotated[str | None, about("The `cursor` of the next page. Null on the last.")]


class Offer(Struct, frozen=True, kw_only=True):
    """An endpoint. Its address is not shown."""

    name: str
    provider: str
    description: str
    has_key: bool
    ready: Annotated[bool, about("Runs may use it.")]
    problem: Annotated[str | None, about("Why it is not ready.")]
    models: Annotated[list[str] | None, about("The only models that may be named. Null allows any.")]


class ClientLimits(Struct, frozen=True, kw_only=True):
    max_cost: Annotated[float | None, about("The highest spending cap of a run, and the default.")]
    body_bytes: int
    requests_per_run: int


class Offers(Struct, frozen=True, kw_only=True):
    endpoints: list[Offer]
    limits: ClientLimits


class Bank(Struct, frozen=True, kw_only=True):
    """An uploaded question file, and how it was read."""

    id: str
    name: str
    columns: BankHints
    summary: BankSummary


class RunEstimate(Struct, frozen=True, kw_only=True):
    """Before any redraws and follow-ups. A reply is taken to be `assumed_output_tokens` long."""

    questions: int
    requests: int
    cost: Annotated[float | None, about("Null if a model has no known price.")]
    max_cost: Annotated[float | None, about("The spending cap that the run would have.")]
    seconds: float
    assumed_output_tokens: int
    first_prompt: str
    models: list[ModelEstimate]


class ReplyView(Struct, frozen=True, kw_only=True):
    """One scored reply, with its question and what was read in it."""

    model: str
    question_id: str
    sample: int
    context: str
    question: str
    options: Annotated[list[str], about("In the bank's order: the first is A.")]
    order: Annotated[str | None, about("The bank's letters in the order shown, if they were shuffled.")]
    gold: str
    text: str
    reasoning: str
    status: Status
    answer: Annotated[str | None, about("In the bank's lettering, even if shuffled.")]
    correct: bool | None
    confidence: float | None
    scale: Annotated[Scale, about("On which the prompt asked for the confidence.")]
    answer_span: Span
    confidence_span: Span
    answer_by: Reader | None
    confidence_by: Reader | None


class ReplyPage(Struct, frozen=True, kw_only=True):
    total: Annotated[int, about("Replies that match, on all pages.")]
    replies: list[ReplyView]


class Health(Struct, frozen=True):
    status: Literal["ok"]
