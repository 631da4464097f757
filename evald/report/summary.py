"""From the scores table to the report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl
from msgspec.structs import asdict, astuple

from evald.report import curves, traits
from evald.report.headlines import headlines
from evald.report.model import FORMAT_VERSION, Headline, ModelResult, Report
from evald.report.optional import find
from evald.report.options import CONFIDENT_FROM, MAX_MISSING, checked_share
from evald.report.pairing import UnpairableError, pair_questions
from evald.report.parts import BrierParts, Rank, Signed
from evald.report.ranking import brier_differences, rank
from evald.report.rows import RESAMPLES, SEED, ModelRows, Rows, metric, split_models
from evald.stats import Estimate
from evald.stats.decomposition import calibrated_ece, decompose
from evald.stats.inputs import Integers
from evald.store.score_origin import Source
from evald.version import __version__

MAX_RANKED = 1000


def summarize(
    table: pl.DataFrame,
    sources: Sequence[Source] = (),
    *,
    by: Sequence[str] = (),
    max_missing: float = MAX_MISSING,
    confident_from: float = CONFIDENT_FROM,
    models_file: Path | None = None,
) -> Report:
    """Families, dates and refused settings come from the manifests of the run folders among `sources`."""
    confident_from = checked_share("confident_from", confident_from)
    models = split_models(table)
    lines, notes = headlines(
        table, sources, by=by, max_missing=max_missing, models_file=models_file, models=models
    )
    absent: dict[str, str] = {}
    questions = None
    try:
        if len(models) > 1:
            pairing = pair_questions(table, len(sources))
            questions = pairing.questions
            notes += pairing.notes
    except UnpairableError as error:
        absent["ranking"] = f"The models cannot be compared: {error}."

    difficulty, lengths = traits.difficulty(table, models, questions), traits.lengths(table)
    if find(table, "difficulty") is not None and (difficulty is None or difficulty[1] != "people"):
        notes.append("The column difficulty is not used: it does not hold shares of people right, on 0 to 1.")
    if difficulty is None:
        absent["difficulty"] = "The questions have no human difficulty, and no two models share a question."
    if lengths is None:
        absent["length"] = "The input gives no question lengths that differ (the column question_chars)."

    results = [
        ModelResult(
            **asdict(line),
            **_details(model.ok, line, confident_from),
            by_difficulty=curves.by_difficulty(model.ok, difficulty[0]) if difficulty else [],
            by_length=curves.by_length(model.ok, *lengths) if lengths else [],
        )
        for model, line in zip(models, lines, strict=True)
    ]
    ranked = [
        (model, line) for model, line in zip(models, lines, strict=True) if line.n and not line.excluded
    ]
    if not 2 <= len(ranked) <= MAX_RANKED:
        absent["ranking"] = f"A ranking needs 2 to {MAX_RANKED:,} models that are scored and not excluded."
    return Report(
        format_version=FORMAT_VERSION,
        evald_version=__version__,
        resamples=RESAMPLES,
        seed=SEED,
        max_missing=float(max_missing),
        confident_from=confident_from,
        sources=list(sources),
        difficulty_from=difficulty[1] if difficulty else None,
        absent=absent,
        notes=notes,
        ranking=[] if questions is None or "ranking" in absent else _ranking(ranked, questions),
        models=results,
    )


def _details(rows: Rows, line: Headline, confident_from: float) -> dict[str, Any]:
    accuracy, brier = Estimate(*astuple(line.accuracy)), Estimate(*astuple(line.brier))
    parts = decompose(rows.confidence, rows.correct, rows.groups, accuracy, brier)
    wrong, right = curves.confidence_by_outcome(rows)
    return {
        "ece_if_calibrated": calibrated_ece(rows.confidence, rows.correct, rows.groups),
        "brier_parts": BrierParts(
            miscalibration=metric(parts.miscalibration),
            discrimination=metric(parts.discrimination),
            uncertainty=metric(parts.uncertainty),
            skill=Signed(*astuple(parts.skill)),
        ),
        "calibration": curves.calibration(rows),
        "distribution": curves.distribution(rows),
        "confidence_right": right,
        "confidence_wrong": wrong,
        "risk_coverage": curves.risk_coverage(rows, line.n + line.missing.total),
        "confident_errors": curves.confident_errors(rows, confident_from),
    }


def _ranking(ranked: list[tuple[ModelRows, Headline]], questions: Integers) -> list[Rank]:
    tests = brier_differences([model.ok for model, _ in ranked], questions)
    names, briers = [line.model for _, line in ranked], [line.brier.value for _, line in ranked]
    return rank(names, briers, tests, lower_is_better=True)
