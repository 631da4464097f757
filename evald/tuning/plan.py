"""From what the user gave to a checked study whose models are the arms. Nothing is sent or stored."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast, get_args

import tomli_w

from evald.errors import InputError
from evald.extraction.scales import Scale
from evald.store.layout import MANIFEST
from evald.study.bank import BankHints, QuestionSource, read_questions
from evald.study.file import EndpointSpec, checked, suggestion
from evald.study.resolve import Options, Resolver, SendingOptions, resolve_study
from evald.study.settings import Study
from evald.tuning.grid import Arm, Axis, Criterion, build_grid, one_of
from evald.tuning.overlap import refuse_overlap

File = str | os.PathLike[str]


class TuneOptions(SendingOptions, total=False):
    """The options of `evald tune`. None stands for one that was not given."""

    metric: Criterion | None
    techniques: Axis[str]
    temperature: Axis[float | str | None]
    max_tokens: Axis[int | str | None]
    format: Axis[str]
    test_columns: Mapping[str, Any] | None
    # The rest are those of `evald batch`, and hold for every arm.
    scale: Scale | None
    top_p: float | None
    reasoning_effort: str | None
    thinking_budget: int | None
    context_window: int | None
    extra: Mapping[str, Any] | None


@dataclass(frozen=True)
class Plan:
    model: str
    criterion: Criterion
    arms: list[Arm]
    study: Study
    test: Path
    test_columns: BankHints
    endpoints: dict[str, EndpointSpec]
    options: Options


def plan_tuning(questions: QuestionSource, model: str, test: File, out: File, options: TuneOptions) -> Plan:
    if unknown := options.keys() - TuneOptions.__annotations__.keys():
        advice = suggestion(min(unknown), TuneOptions.__annotations__)
        raise InputError(f"there is no option {min(unknown)!r}; {advice}")
    if not isinstance(model, str):
        raise InputError("name one model to tune on, as ENDPOINT/MODEL")
    if not isinstance(test, str | os.PathLike):
        raise InputError("the test bank must be a file, since the study file names it")
    is_file = isinstance(questions, str | os.PathLike)
    names = str(questions) if is_file else "the development bank", str(test)
    for path in map(Path, names[not is_file :]):
        if path.suffix.lower() == ".toml":
            raise InputError(
                f"{path} is no question bank. To use a study file's endpoints, name it in --config"
            )
        if path.is_fifo():
            raise InputError(f"{path} is a pipe, and it is read more than once. Save it as a file")

    given: dict[str, Any] = dict(options)
    criterion = one_of("metric", given.pop("metric", None) or "accuracy", get_args(Criterion))
    axes = (given.pop(name, None) for name in ("techniques", "temperature", "max_tokens", "format"))
    arms = build_grid(criterion, *axes)
    test_columns = given.pop("test_columns", None)
    shared = cast(Options, given | {"out": out})
    # What a follow-up adds is in no ranking, so it would only cost money.
    specs = [{"model": model, "label": arm.label, **arm.settings(), "follow_up": False} for arm in arms]
    questions = list(questions) if isinstance(questions, Iterator) else questions
    study = resolve_study(questions, specs, shared)
    try:
        tomli_w.dumps(study.models[0].method.sampling.extra or {})
    except TypeError as error:
        raise InputError(f"`extra` cannot be written to a study file: {error}") from None
    if study.max_cost is not None and not (study.models[0].known_price() or (study.out / MANIFEST).exists()):
        raise InputError(
            f"a spending cap needs the price of {model}, and none is known. "
            "Add --price IN,OUT, in dollars per million tokens."
        )
    hints = study.columns if test_columns is None else checked(test_columns, BankHints, "test_columns")
    refuse_overlap(read_questions(questions, study.columns), read_questions(test, hints), names)
    return Plan(model, criterion, arms, study, Path(test), hints, Resolver(shared).file.endpoints, shared)
