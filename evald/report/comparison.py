"""Paired differences between models: what `evald compare` prints."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Annotated

import polars as pl
from msgspec import Struct

from evald.errors import InputError
from evald.report.headlines import headlines
from evald.report.model import FORMAT_VERSION, Headline
from evald.report.options import COMPARED, LOWER_IS_BETTER, MAX_MISSING
from evald.report.pairing import pair_questions
from evald.report.parts import Difference, Rank, about
from evald.report.ranking import brier_differences, difference, rank
from evald.report.rows import ModelRows, split_models
from evald.stats.inputs import Integers
from evald.stats.paired import Differences, mean_differences
from evald.stats.paired_scores import ece_and_auroc_differences
from evald.store.score_origin import Source
from evald.version import __version__

MAX_COMPARED = 200


class Pair(Struct, frozen=True, kw_only=True):
    """`first` minus `second`, on the questions where both have an answer and a confidence."""

    first: str
    second: str
    accuracy: Difference
    mean_confidence: Difference
    brier: Difference
    ece: Difference
    auroc: Difference
    accuracy_answered: Annotated[Difference, about("On the questions that both answered, confidence or not.")]


class Comparison(Struct, frozen=True, kw_only=True):
    """Every pair of models, and a ranking."""

    format_version: int
    evald_version: str
    sources: Annotated[list[Source], about("How each input was read.")]
    notes: Annotated[list[str], about("Sentences on models and questions that were left out.")]
    metric: Annotated[str, about("What the ranking is by.")]
    ranking: list[Rank]
    models: Annotated[list[Headline], about("The models compared, each with its figures on all its rows.")]
    pairs: Annotated[list[Pair], about("In the order of `models`.")]


def compare_models(
    table: pl.DataFrame,
    sources: Sequence[Source] = (),
    *,
    only: Sequence[str] = (),
    metric: str = "brier",
    max_missing: float = MAX_MISSING,
    models_file: Path | None = None,
) -> Comparison:
    """Of the models named in `only`, or else of all that are not excluded."""
    if metric not in COMPARED:
        raise InputError(f"the metric {metric!r} is none of {', '.join(COMPARED)}")
    lines, notes = headlines(table, sources, max_missing=max_missing, models_file=models_file)
    if only:
        lines = list({line.model: line for line in (_named(lines, name) for name in only)}.values())
    elif left_out := [line.identity.display_name for line in lines if line.excluded]:
        notes.append(
            f"Left out, with over {max_missing * 100:g}% of confidences missing: {', '.join(left_out)}. "
            "--max-missing changes that."
        )
        lines = [line for line in lines if not line.excluded]
    names = [line.model for line in lines]
    if not 2 <= len(names) <= MAX_COMPARED:
        raise InputError(
            " ".join([f"a comparison takes 2 to {MAX_COMPARED} models, not {len(names):,}.", *notes])
        )

    if remaining := sum(line.statuses.error for line in lines):
        notes.append(f"Unfinished: {remaining:,} without a reply (error), so these figures may change.")

    table = table.filter(pl.col.model.is_in(names))
    pairing = pair_questions(table, len(sources))
    by_name = {model.name: model for model in split_models(table)}
    tests = _test([by_name[name] for name in names], pairing.questions)
    pairs = [
        Pair(first=names[a], second=names[b], **{name: difference(tests[name], a, b) for name in COMPARED})
        for a, b in combinations(range(len(names)), 2)
    ]
    if all(pair.accuracy_answered.value is None for pair in pairs):
        raise InputError(" ".join(["no two models have answered two of the same questions.", *pairing.notes]))
    figures = [getattr(line, metric).value for line in lines]
    return Comparison(
        format_version=FORMAT_VERSION,
        evald_version=__version__,
        sources=list(sources),
        notes=notes + pairing.notes,
        metric=metric,
        ranking=rank(names, figures, tests[metric], lower_is_better=metric in LOWER_IS_BETTER),
        models=lines,
        pairs=pairs,
    )


def _named(lines: list[Headline], name: str) -> Headline:
    found = [line for line in lines if line.model == name] or [
        line
        for line in lines
        if name.casefold() in (line.model.casefold(), line.identity.display_name.casefold())
    ]
    if len(found) != 1:
        raise InputError(f"{name!r} is not one of the models: {', '.join(line.model for line in lines[:60])}")
    return found[0]


def _test(models: list[ModelRows], questions: Integers) -> dict[str, Differences]:
    ok, answered = [model.ok for model in models], [model.all[model.all.answered] for model in models]
    asked = [questions[rows.at] for rows in ok]
    confidences, corrects = [rows.confidence for rows in ok], [rows.correct for rows in ok]
    ece, auroc = ece_and_auroc_differences(asked, confidences, corrects)
    return {
        "accuracy": mean_differences(asked, corrects),
        "mean_confidence": mean_differences(asked, confidences),
        "brier": brier_differences(ok, questions),
        "ece": ece,
        "auroc": auroc,
        "accuracy_answered": mean_differences(
            [questions[rows.at] for rows in answered], [rows.correct for rows in answered]
        ),
    }
