"""The findings that say how far to trust the others."""

import polars as pl

from evald.report.content.blocks import Finding
from evald.report.content.subject import Subject, name
from evald.report.content.wording import counted, listed, setting, whole
from evald.report.model import ModelResult

FEW_ANSWERS = 30


def unfinished(subject: Subject) -> Finding | None:
    remaining = sum(model.statuses.error for model in subject.models)
    if not remaining:
        return None
    evidence = (
        f"{remaining:,} of {counted(sum(model.rows for model in subject.models), 'request')} "
        f"{'has' if remaining == 1 else 'have'} no reply yet, so every figure here may change."
    )
    return Finding("The run is unfinished.", evidence, caution=True)


def small_sample(shown: list[ModelResult]) -> Finding | None:
    few = [model for model in shown if min(model.n, model.questions) < FEW_ANSWERS]
    if not few:
        return None
    who = "The figures" if len(few) == len(shown) else f"The figures of {listed(map(name, few), 3)}"
    evidence = f"{who} rest on fewer than {FEW_ANSWERS} scored questions: read the intervals, not the values."
    return Finding("The sample is small.", evidence, caution=True)


def unlike_questions(subject: Subject) -> Finding | None:
    """Scores on different questions differ by the questions too, so "best" needs this beside it."""
    if len(subject.shown) < 2:
        return None
    rows = subject.table.filter(pl.col.model.is_in([model.model for model in subject.shown]))
    is_keyed = "question_key" in rows and not rows["question_key"].has_nulls()
    asked = rows.select("model", question="question_key" if is_keyed else "question_id").unique()
    models = asked.group_by("question").len()["len"]
    if (shared := int((models == len(subject.shown)).sum())) == len(models):
        return None
    evidence = (
        f"{whole(shared) if shared else 'None'} of the {counted(len(models), 'question')} went to every "
        "model. Each model is scored on the ones it got, and only the paired tests compare like with like."
    )
    return Finding("The models were asked different questions.", evidence, caution=True)


def left_out(subject: Subject) -> Finding | None:
    missing = sum(model.missing.total for model in subject.models)
    if not missing:
        return None
    finished = missing + sum(model.n for model in subject.models)
    claim = f"{missing:,} of {counted(finished, 'reply', 'replies')} lacked an answer or a confidence."
    evidence = "The figures above leave those out."
    if excluded := subject.excluded:
        evidence = (
            f"{listed(map(name, excluded), 3)} {'is' if len(excluded) == 1 else 'are'} excluded for missing "
            f"over {setting(subject.report.max_missing)}."
        )
    return Finding(claim, evidence, caution=bool(excluded))
