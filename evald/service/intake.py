"""Jobs for a worker process: from a submission's body to a run folder, or to an estimate."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from evald.engine.estimate import ASSUMED_OUTPUT_TOKENS, estimate
from evald.errors import InputError
from evald.service.banks import require_bank
from evald.service.catalog import Catalog
from evald.service.config import Limits
from evald.service.inputs import RunSettings, Submission, decoded
from evald.service.outputs import RunEstimate, RunStatus
from evald.service.problems import Refusal
from evald.service.progress import progress_of
from evald.service.records import Record, write_record
from evald.service.uploads import opened_upload
from evald.store.opening import open_run
from evald.study.bank import BankHints, QuestionSource
from evald.study.resolve import resolve_study
from evald.study.settings import Study

_MOST_REPEATS = 4  # of the question or its options in a template


def stage_run(body: Path, banks: Path, catalog: Catalog, out: Path, key: str | None, digest: str) -> Record:
    """The folder `out`, whose name is the run's id, is complete and on the disk when this returns."""
    submission = decoded(body.read_bytes(), Submission)
    with _study(submission, banks, catalog, out) as (study, name), open_run(study, print) as run:
        status = RunStatus(
            id=out.name,
            name=name,
            state="queued",
            created=datetime.now(UTC),
            max_cost=study.max_cost,
            **progress_of(run),
        )
    record = Record(status=status, asked_cap=submission.max_cost, key=key, digest=digest).changed()
    write_record(out, record)
    return record


def estimate_run(body: Path, banks: Path, catalog: Catalog) -> RunEstimate:
    submission = decoded(body.read_bytes(), Submission)
    with _study(submission, banks, catalog, body.with_name("unmade")) as (study, _):
        found = estimate(study)
    return RunEstimate(
        questions=found.questions,
        requests=sum(model.requests for model in found.models),
        cost=found.cost,
        max_cost=study.max_cost,
        seconds=found.seconds,
        assumed_output_tokens=ASSUMED_OUTPUT_TOKENS,
        first_prompt=found.first_prompt,
        models=found.models,
    )


@contextmanager
def _study(
    submission: Submission, banks: Path, catalog: Catalog, out: Path
) -> Iterator[tuple[Study, str | None]]:
    """With the name to show for it."""
    limits, name = catalog.config.limits, submission.name
    limits.check_cap(submission.max_cost)
    if any((submission.template or "").count(part) > _MOST_REPEATS for part in ("{question}", "{options}")):
        raise InputError(f"the template may hold {{question}} and {{options}} {_MOST_REPEATS} times at most")
    options = catalog.options_for(submission.models)
    for setting in RunSettings.__struct_fields__:
        options[setting] = getattr(submission, setting)  # type: ignore[literal-required]
    options["out"], options["max_cost"] = out, limits.cap(submission.max_cost)
    with ExitStack() as stack:
        questions: QuestionSource
        if submission.questions is not None and submission.bank is None:
            questions, count = submission.questions, len(submission.questions)
            columns = submission.columns or BankHints()
            stack.enter_context(_advice_as_fields())
        elif submission.bank is not None and submission.questions is None:
            if submission.columns is not None:
                raise InputError("a bank's `columns` are given when it is uploaded")
            bank = require_bank(banks, submission.bank, 422)
            questions = stack.enter_context(opened_upload(banks / bank.id, bank.name, limits))
            count, columns, name = bank.summary.questions, bank.columns, name or bank.name
        else:
            raise InputError("give either `questions` or `bank`")
        study = replace(resolve_study(questions, submission.models, options), columns=columns)
        _check_affordable(study, min(count, study.limit or count), limits)
        yield study, name


@contextmanager
def _advice_as_fields() -> Iterator[None]:
    """The readers advise options of the command line, which a submission gives under `columns`."""
    try:
        yield
    except InputError as error:
        advice = re.sub(r"--column (\w+)=NAME", r"`columns.\1`", str(error))
        raise InputError(advice.replace("--key-base", "`columns.key_base`")) from None


def _check_affordable(study: Study, questions: int, limits: Limits) -> None:
    requests = questions * sum(model.samples + model.logprobs for model in study.models)
    if requests > limits.requests_per_run:
        raise Refusal(413, f"the run has {requests:,} requests, and the limit is {limits.requests_per_run:,}")
    for model in study.models:
        if study.max_cost is not None and model.known_price() is None:
            raise InputError(
                f"no price is known for {model.label}, so its spending could not be capped. Check the "
                "name, or have the operator add it under [prices] in the daemon's config."
            )
