"""What a study would take, worked out without sending or storing anything."""

import io

from msgspec import Struct

from evald.engine.asking import first_request
from evald.store.opening import Extension
from evald.store.questions import QuestionIndex
from evald.store.run import Accounts
from evald.study.prompt import render
from evald.study.question import Question
from evald.study.settings import Endpoint, Study

ASSUMED_OUTPUT_TOKENS = 200
ASSUMED_TOKENS_PER_SECOND = 50
ASSUMED_CONCURRENCY = 32
_LETTER_TOKENS = 8


class ModelEstimate(Struct, frozen=True, kw_only=True):
    model: str
    requests: int
    input_tokens: int
    output_tokens: int
    from_replies: bool  # the length of a reply is that of the run's earlier ones, not an assumed one
    cost: float | None
    highest_cost: float | None  # if every reply ran to its ceiling


class Estimate(Struct, frozen=True, kw_only=True):
    """Of what remains to be asked, before any redraws and follow-ups."""

    questions: int
    first_prompt: str
    models: list[ModelEstimate]
    spent: float
    seconds: float

    @property
    def cost(self) -> float | None:
        costs = [model.cost for model in self.models]
        return None if None in costs else sum(filter(None, costs))


class _Nowhere(io.BytesIO):
    def write(self, data: bytes) -> int:  # type: ignore[override]
        return len(data)


def estimate(study: Study) -> Estimate:
    extension, index, nowhere = Extension(study), QuestionIndex(), _Nowhere()
    sizes: list[int] = []
    for stored in extension.questions():
        if not sizes:
            first = stored.question
        sizes.append(_size(stored.question))
        index.write(nowhere, stored)
    extension.retire(nowhere, index, lambda _: None)
    accounts = Accounts(extension.manifest, index)
    accounts.replay(study.out)
    estimates = []
    loads: dict[str, tuple[Endpoint, list[ModelEstimate]]] = {}
    for model in study.models:
        ledger, method = accounts.ledgers[model.label], model.method
        request = first_request(
            model.name, method, render(method.template, method.scale, first), len(first.options)
        )
        framing = request.estimated_input_tokens() - sizes[0]
        asked = [item // ledger.samples for item in ledger.unfinished()]
        input_tokens = sum(sizes[position] + framing for position in (*asked, *ledger.tokens_due))
        tally, letters = ledger.tally, len(ledger.tokens_due) * _LETTER_TOKENS
        usual = tally.output_tokens / tally.done if tally.output_tokens and tally.done else None
        output_tokens = round(len(asked) * min(usual or ASSUMED_OUTPUT_TOKENS, request.max_tokens)) + letters
        price = tally.price
        estimates.append(
            ModelEstimate(
                model=model.label,
                requests=len(asked) + len(ledger.tokens_due),
                input_tokens=input_tokens,
                output_tokens=output_tokens,
                from_replies=usual is not None,
                cost=price.of(input_tokens, output_tokens) if price else None,
                highest_cost=price.of(input_tokens, len(asked) * request.max_tokens + letters)
                if price
                else None,
            )
        )
        loads.setdefault(model.endpoint.name, (model.endpoint, []))[1].append(estimates[-1])
    method = study.models[0].method
    return Estimate(
        questions=len(index),
        first_prompt=render(method.template, method.scale, first),
        models=estimates,
        spent=accounts.spent,
        seconds=max(_seconds(*load) for load in loads.values()),
    )


def _size(question: Question) -> int:
    return (len(question.context) + len(question.text) + sum(len(text) + 4 for text in question.options)) // 4


def _seconds(endpoint: Endpoint, models: list[ModelEstimate]) -> float:
    requests = sum(model.requests for model in models)
    if not requests:
        return 0.0
    output_tokens = sum(model.output_tokens for model in models)
    latency = output_tokens / requests / ASSUMED_TOKENS_PER_SECOND
    bounds = [requests * latency / min(endpoint.concurrency or ASSUMED_CONCURRENCY, requests)]
    if endpoint.rpm:
        bounds.append(requests / endpoint.rpm * 60 + latency)
    if endpoint.tpm:
        bounds.append(
            (sum(model.input_tokens for model in models) + output_tokens) / endpoint.tpm * 60 + latency
        )
    return max(bounds)
