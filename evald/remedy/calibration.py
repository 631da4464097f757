"""`evald.calibrate`: a map for each model, what it gains on questions it has not seen, and a threshold."""

import os
from collections.abc import Sequence
from numbers import Real

import numpy as np
import polars as pl
from msgspec.structs import replace

from evald.errors import InputError
from evald.remedy.calibration_results import Assured, Calibration, Gain, Recalibrated
from evald.remedy.calibrator import Cutoff
from evald.remedy.fitting import Fitter
from evald.remedy.kinds import side_by_side
from evald.remedy.options import KINDS, METHODS, Kind, Method, chosen_models, listed, one_of, some_names
from evald.report.api import File, load_inputs
from evald.report.model import FORMAT_VERSION
from evald.report.parts import Metric, Signed
from evald.report.ranking import difference
from evald.report.rows import RESAMPLES, SEED, metric
from evald.stats import Estimate, proportion, score
from evald.stats.folds import assign_folds, auroc_change
from evald.stats.inputs import Flags, Floats, Integers
from evald.stats.paired import Differences, mean_differences
from evald.stats.risk_control import bounded_thresholds
from evald.store.score_origin import Source
from evald.version import __version__

FOLDS = 5
MIN_QUESTIONS = 20


def calibrate(
    *inputs: File | pl.DataFrame,
    model: str | Sequence[str] = (),
    kinds: str | Sequence[str] = "stated",
    method: str = "platt",
    target_error: float | None = None,
    out: str | os.PathLike[str] | None = None,
    scale: str | None = None,
) -> Calibration:
    """What `evald calibrate --json` prints, for runs and score files, or for one table from `evald.load`."""
    table, sources = load_inputs(inputs, scale)
    return calibrate_table(
        table,
        sources,
        models=listed("model", model),
        kinds=listed("kinds", kinds),
        method=method,
        target_error=target_error,
        out=out,
    )


def calibrate_table(
    table: pl.DataFrame,
    sources: Sequence[Source],
    *,
    models: Sequence[str],
    kinds: Sequence[str],
    method: str,
    target_error: float | None,
    out: str | os.PathLike[str] | None,
) -> Calibration:
    used = list(dict.fromkeys(one_of("kind", kind, KINDS) for kind in kinds))
    how = one_of("method", method, METHODS)
    if not used:
        raise InputError(f"name at least one kind of confidence: {', '.join(KINDS)}")
    if target_error is not None and not (isinstance(target_error, Real) and 0 < target_error < 1):
        raise InputError(f"the target error must be between 0 and 1, as 0.05 for 5%, not {target_error!r}")
    if table.is_empty():
        raise InputError("the input has no rows")
    names = chosen_models(table["model"].unique(maintain_order=True).to_list(), models)
    if out is not None and len(names) > 1:
        raise InputError(f"a calibrator is for one model. Choose it with --model: {some_names(names)}")

    table = table.filter(pl.col.model.is_in(names))
    by_model = side_by_side(table, used).partition_by("model", as_dict=True)
    unfinished = table.filter(pl.col.status == "error")["model"].value_counts(sort=True)
    notes = [f"{name} is unfinished: {count:,} without a reply." for name, count in sorted(unfinished.rows())]
    results = []
    for name in names:
        rows = by_model[name,]
        usable = rows.drop_nulls()
        if (questions := usable["question_id"].n_unique()) >= MIN_QUESTIONS:
            results.append(_recalibrate(name, usable, rows.height, used, how, target_error))
            continue
        notes.append(
            f"{name} has {questions} question{'s' * (questions != 1)} with an answer and "
            f"{' and '.join(used)} confidence, and a map needs {MIN_QUESTIONS}."
        )
    if not results:
        raise InputError(" ".join(["nothing can be calibrated.", *notes[:20]]))
    calibration = Calibration(
        format_version=FORMAT_VERSION,
        evald_version=__version__,
        sources=list(sources),
        notes=notes,
        kinds=used,
        method=how,
        folds=_folds(used, target_error),
        models=results,
    )
    if out is not None:
        calibration.calibrator.save(out)
    return calibration


def _folds(kinds: Sequence[Kind], target_error: float | None) -> int:
    """A mix of kinds ranks the answers that it was fitted to too well, so half are kept for its threshold."""
    return 2 if len(kinds) > 1 and target_error is not None else FOLDS


def _recalibrate(
    model: str, rows: pl.DataFrame, asked: int, kinds: list[Kind], method: Method, target_error: float | None
) -> Recalibrated:
    fitter = Fitter(model, rows, kinds, method)
    correct, questions = fitter.correct, fitter.questions
    count = _folds(kinds, target_error)
    folds = assign_folds(questions, count)
    given, mapped = rows[kinds[0]].to_numpy(), fitter.cross_fit(folds)
    before, after = (score(values, correct, RESAMPLES, SEED, groups=questions) for values in (given, mapped))

    def brier_minus(other: Floats) -> Signed:
        return _signed(mean_differences([questions] * 2, [(mapped - correct) ** 2, (other - correct) ** 2]))

    hits, sizes = np.bincount(folds, correct), np.bincount(folds)
    constant = ((hits.sum() - hits) / (sizes.sum() - sizes))[folds]
    alone = Fitter(model, rows, kinds[:1], method).cross_fit(folds) if kinds[1:] else None

    certifying = folds == 0 if count < FOLDS else np.ones(len(folds), np.bool_)
    calibrator = fitter.fit(~certifying if count < FOLDS else certifying)
    threshold = None
    if target_error is not None:
        # Samples of one question are not independent, and to take the first usable one would be a selection.
        tested = certifying & rows["first"].to_numpy()
        threshold = _assure(fitter.scores(calibrator)[tested], correct[tested], float(target_error), kinds)
        cutoff = Cutoff(target_error=threshold.target_error, on=threshold.on, at_least=threshold.at_least)
        calibrator = replace(calibrator, threshold=cutoff)
    return Recalibrated(
        model=model,
        questions=int(questions.max()) + 1,
        n=rows.height,
        left_out=asked - rows.height,
        accuracy=metric(before.accuracy),
        brier=Gain(metric(before.brier), metric(after.brier), brier_minus(given)),
        ece=_ece_gain(before.ece, after.ece),
        auroc=_auroc_gain(before.auroc, given, mapped, correct, questions, folds),
        brier_minus_constant=brier_minus(constant),
        brier_minus_first_kind=None if alone is None else brier_minus(alone),
        threshold=threshold,
        calibrator=calibrator,
    )


def _signed(tests: Differences) -> Signed:
    found = difference(tests, 0, 1)
    return Signed(found.value, found.low, found.high)


def _ece_gain(before: Estimate, after: Estimate) -> Gain:
    """Not paired: the maps absorb the sample's luck, which a paired interval would take to cancel out."""
    ends = ((after.value, before.value), (after.low, before.high), (after.high, before.low))
    change = (None if a is None or b is None else a - b for a, b in ends)
    return Gain(metric(before), metric(after), Signed(*change))


def _auroc_gain(
    before: Estimate, given: Floats, mapped: Floats, correct: Flags, questions: Integers, folds: Integers
) -> Gain:
    change = auroc_change(given, mapped, correct, questions, folds)
    ends = ((before.value, change.value), (before.low, change.low), (before.high, change.high))
    after = (None if a is None or b is None else min(max(a + b, 0.0), 1.0) for a, b in ends)
    return Gain(metric(before), Metric(*after), Signed(change.value, change.low, change.high))


def _assure(scores: Floats, correct: Flags, target_error: float, kinds: Sequence[Kind]) -> Assured:
    found = bounded_thresholds(scores, correct)
    met = np.flatnonzero(found.error_at_most <= target_error)
    at = int(met[-1]) if len(met) else None
    kept = 0 if at is None else int(found.kept[at])
    return Assured(
        target_error=target_error,
        on="chance" if kinds[1:] else "confidence",
        at_least=None if at is None else float(found.least[at]),
        questions=len(scores),
        kept=kept,
        wrong=0 if at is None else int(found.wrong[at]),
        coverage=metric(proportion(kept, len(scores))),
        error_at_most=None if at is None else float(found.error_at_most[at]),
        lowest_target=float(found.error_at_most.min(initial=1)),
    )
