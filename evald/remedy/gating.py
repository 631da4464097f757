"""`evald.gate`: whether each model meets some rules, judged on intervals."""

from collections.abc import Sequence

import polars as pl

from evald.errors import InputError
from evald.remedy.gate_results import Gated, GateResult, overall
from evald.remedy.judging import conditions, judge
from evald.remedy.options import KINDS, MIN_USABLE, chosen_models, listed, one_of, some_names
from evald.remedy.rules import Rule, parse_rules
from evald.remedy.standing import Side, Standing
from evald.report.api import File, load_inputs
from evald.report.comparison import Pair, compare_models
from evald.report.model import FORMAT_VERSION
from evald.report.options import checked_share
from evald.report.parts import Metric
from evald.store.score_origin import Source
from evald.version import __version__

Loaded = tuple[pl.DataFrame, list[Source]]
_PAIRED_ON = ("question_id", "gold", "question_key")


def gate(
    *inputs: File | pl.DataFrame,
    require: str | Sequence[str] = (),
    baseline: File | pl.DataFrame | None = None,
    model: str | Sequence[str] = (),
    baseline_model: str | None = None,
    kind: str = "stated",
    min_usable: float = MIN_USABLE,
    scale: str | None = None,
) -> GateResult:
    """What `evald gate --json` prints. The result is true only if the gate passes."""
    rules = parse_rules(
        listed("require", require), has_baseline=baseline is not None or baseline_model is not None
    )
    return gate_tables(
        load_inputs(inputs, scale),
        None if baseline is None else load_inputs([baseline], scale),
        rules,
        models=listed("model", model),
        baseline_model=baseline_model,
        kind=kind,
        min_usable=min_usable,
    )


def gate_tables(
    given: Loaded,
    baseline: Loaded | None,
    rules: Sequence[Rule],
    *,
    models: Sequence[str],
    baseline_model: str | None,
    kind: str,
    min_usable: float,
) -> GateResult:
    scored, min_usable = one_of("kind", kind, KINDS), checked_share("min_usable", min_usable)
    ours = Side(*given, scored, "the input")
    theirs = Side(*baseline, scored, "the baseline") if baseline else ours
    notes: list[str] = []
    results = [
        _gated(
            ours.standing(name), None if rival is None else theirs.standing(rival), rules, min_usable, notes
        )
        for name, rival in _matches(ours, theirs, models, baseline_model).items()
    ]
    return GateResult(
        format_version=FORMAT_VERSION,
        evald_version=__version__,
        verdict=overall(result.verdict for result in results),
        kind=scored,
        sources=ours.sources,
        baseline_sources=theirs.sources if baseline else [],
        notes=list(dict.fromkeys(notes)),
        models=results,
    )


def _matches(
    ours: Side, theirs: Side, models: Sequence[str], baseline_model: str | None
) -> dict[str, str | None]:
    """Each model to gate, and its baseline."""
    names = chosen_models(ours.names, models)
    matches: dict[str, str | None]
    if baseline_model is not None:
        (rival,) = chosen_models(theirs.names, listed("baseline_model", baseline_model), theirs.label)
        others = [name for name in names if name != rival]
        matches = dict.fromkeys(others if ours.overlaps(theirs) and others and not models else names, rival)
    elif theirs is ours:
        return dict.fromkeys(names)
    elif len(theirs.names) == 1:
        matches = dict.fromkeys(names, theirs.names[0])
    elif lacking := [name for name in names if name not in theirs.names]:
        raise InputError(
            f"the baseline has no model {lacking[0]!r}. Choose one of its own with --baseline-model: "
            + some_names(theirs.names)
        )
    elif not models and (lacking := [name for name in theirs.names if name not in names]):
        raise InputError(
            f"the input lacks the baseline's {some_names(lacking)}. To gate only some models, use --model"
        )
    else:
        matches = {name: name for name in names}
    for name, other in matches.items():
        if name == other and ours.overlaps(theirs):
            raise InputError(f"{name!r} would be its own baseline. Give another run or model as the baseline")
    return matches


def _gated(
    ours: Standing, theirs: Standing | None, rules: Sequence[Rule], min_usable: float, notes: list[str]
) -> Gated:
    checks = conditions(ours, min_usable)
    doubt = paired_doubt = "The run is unfinished." if ours.remaining else None
    pair, paired_share = None, 0.0
    if theirs:
        checks += (needs := conditions(theirs, min_usable, of_baseline=True))
        if any(check.verdict != "pass" for check in needs):
            paired_doubt = doubt or "The baseline is unfinished, or too little of it is usable."
        pair = _compare(ours, theirs, notes)
        paired_share = ours.counted() / ours.line.questions * theirs.counted() / theirs.line.questions
    for rule in rules:
        if not rule.relative:
            counted = ours.counted(answered=rule.metric == "accuracy_answered")
            share = counted / ours.line.questions
            checks.append(judge(rule, getattr(ours.line, rule.metric), counted, share, doubt))
        elif pair is None:
            checks.append(judge(rule, Metric(None, None, None), 0, 0, paired_doubt))
        else:
            figure = getattr(pair, rule.metric)
            checks.append(judge(rule, figure, figure.questions, paired_share, paired_doubt))
    return Gated(
        model=ours.line.model,
        baseline=theirs.line.model if theirs else None,
        verdict=overall(check.verdict for check in checks),
        checks=checks,
    )


def _compare(ours: Standing, theirs: Standing, notes: list[str]) -> Pair | None:
    """None if a side has too few answers so far. Finished sides that share no questions are bad input."""
    if min(ours.counted(answered=True), theirs.counted(answered=True)) < 2:
        return None
    names = ours.line.model, f"the baseline of {ours.line.model}"
    table = pl.concat(
        [
            side.rows.select(
                "correct",
                "confidence",
                "status",
                *(pl.col(column).cast(pl.String) for column in _PAIRED_ON if column in side.rows),
                model=pl.lit(name),
            )
            for name, side in zip(names, (ours, theirs), strict=True)
        ],
        how="diagonal",
    )
    try:
        comparison = compare_models(table, only=names, max_missing=1)
    except InputError as error:
        if ours.remaining or theirs.remaining:
            return None
        raise InputError(f"cannot compare {ours.line.model!r} with the baseline: {error}") from None
    (pair,) = comparison.pairs
    notes += comparison.notes
    if any("question_key" not in side.rows for side in (ours, theirs)):
        notes.append("A score table has no question text: it is paired by question id, or else by row order.")
    if (shared := pair.brier.questions) < max(ours.line.questions, theirs.line.questions):
        notes.append(
            f"{names[0]} has {ours.line.questions:,} questions and its baseline {theirs.line.questions:,}; "
            f"{shared:,} are shared and usable in both."
        )
    return pair
