"""Ranking arms on the same questions. What an arm leaves out counts against it, so silence never wins."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl
from msgspec.structs import replace

from evald.report.options import MAX_MISSING
from evald.report.pairing import pair_questions
from evald.report.ranking import brier_differences, difference, rank
from evald.report.rows import Rows, metric, split_models
from evald.stats.paired import Differences, mean_differences
from evald.store.ledger import Tally
from evald.tuning.grid import Arm, Criterion
from evald.tuning.results import ArmResult, Tuning


def judge(
    table: pl.DataFrame,
    arms: Sequence[Arm],
    criterion: Criterion,
    model: str,
    tallies: Mapping[str, Tally],
    refused: Mapping[str, Sequence[str]],
) -> Tuning:
    labels, remaining = [arm.label for arm in arms], sum(tally.remaining for tally in tallies.values())
    table = table.filter(pl.col.model.is_in(labels))
    table = table.filter(~(pl.col.status == "error").any().over("question_id"))
    count = table["question_id"].n_unique()
    verdict = Tuning(
        model=model,
        metric=criterion,
        questions=count,
        remaining=remaining,
        arms=[],
        winner=None,
        within_noise=[],
        notes=[],
    )
    if not count:
        return verdict

    rows = {own.name: own.all for own in split_models(table)}
    accuracy = {label: own.share(own.correct) for label, own in rows.items()}
    worst_case = {arm.label: _gaps_at_worst(rows[arm.label]) for arm in arms if arm.asks_confidence}
    brier = {label: metric(own.scores().brier) for label, own in worst_case.items()}
    questions = pair_questions(table, 1).questions
    by_accuracy = mean_differences(
        [questions[rows[label].at] for label in labels], [rows[label].correct for label in labels]
    )
    ranked, figures, tests = labels, accuracy, by_accuracy
    if criterion == "brier":
        ranked, figures, tests = [*brier], brier, brier_differences([*worst_case.values()], questions)
    values = [figures[label].value for label in ranked]
    ranks = {
        place.model: place for place in rank(ranked, values, tests, lower_is_better=criterion == "brier")
    }
    leader = next(iter(ranks))

    def result(arm: Arm) -> ArmResult:
        label = arm.label
        own, compared = rows[label], label in ranks and label != leader
        return ArmResult(
            label=label,
            arm=arm,
            accuracy=accuracy[label],
            brier=brier.get(label),
            unanswered=int((~own.answered).sum()),
            no_confidence=int((own.answered & ~own.is_ok).sum()) * arm.asks_confidence,
            output_tokens=tallies[label].output_tokens,
            cost=tallies[label].cost,
            refused_settings=list(refused[label]),
            rank=ranks.get(label),
            minus_leader=difference(tests, ranked.index(label), ranked.index(leader)) if compared else None,
        )

    by_label = {arm.label: result(arm) for arm in arms}
    results = [by_label[label] for label in dict.fromkeys([*ranks, *labels])]
    winner = None if remaining else _winner(results, count, criterion)
    if winner is None:
        return replace(verdict, arms=results)
    own = ranked.index(winner.label)
    return replace(
        verdict,
        arms=results,
        winner=winner.label,
        within_noise=[
            label
            for label in ranks
            if label != winner.label and not difference(tests, own, ranked.index(label)).significant
        ],
        notes=list(_caveats(winner, results, count, labels, by_accuracy)),
    )


def _gaps_at_worst(rows: Rows) -> Rows:
    """A row without an answer or a confidence becomes a sure and wrong one."""
    return dataclasses.replace(
        rows, confidence=np.where(rows.is_ok, rows.confidence, 1), correct=rows.correct & rows.is_ok
    )


def _winner(results: list[ArmResult], questions: int, criterion: Criterion) -> ArmResult | None:
    """Confidence is what the study is for, so it is not given up on the strength of noise."""
    usable = [
        result
        for result in results
        if result.rank and result.unanswered + result.no_confidence * (criterion == "brier") < questions
    ]
    confident = next((result for result in usable if _gives_confidence(result, questions)), None)
    if (
        criterion == "accuracy"
        and confident
        and not (confident.minus_leader and confident.minus_leader.significant)
    ):
        return confident
    return usable[0] if usable else None


def _gives_confidence(result: ArmResult, questions: int) -> bool:
    """Often enough that a report would not exclude it."""
    return result.arm.asks_confidence and result.unanswered + result.no_confidence <= questions * MAX_MISSING


def _caveats(
    winner: ArmResult, results: list[ArmResult], questions: int, labels: list[str], accuracy: Differences
) -> Iterator[str]:
    if not winner.arm.asks_confidence:
        yield "The winner asks for no confidence, so its study file measures accuracy alone."
    elif not _gives_confidence(winner, questions):
        yield "Most of the winner's replies lack an answer or a confidence, so a report would exclude it."
    elif winner is not results[0]:
        lack = "mostly gives" if results[0].arm.asks_confidence else "asks for"
        yield f"{results[0].label} is first but {lack} no confidence, and its lead is within noise."
    best = max(results, key=lambda result: result.accuracy.value or 0).label
    if (
        best != winner.label
        and difference(accuracy, labels.index(best), labels.index(winner.label)).significant
    ):
        yield f"The winner is less accurate than {best}. Being wrong and saying so earns a good Brier score."
