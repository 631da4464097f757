"""The sentences that open the page. Each claims no more than its figures and their intervals show."""

from collections.abc import Iterable

from evald.report.content import cautions
from evald.report.content.blocks import Finding
from evald.report.content.subject import Subject, name
from evald.report.content.wording import (
    counted,
    decimal,
    extent,
    listed,
    percent,
    setting,
    whole,
    with_interval,
)
from evald.report.model import ModelResult

USEFUL_AUROC = 0.7


def scope(subject: Subject) -> str:
    models = subject.models
    questions = extent([model.questions for model in models] or [0], whole)
    return " · ".join(
        [
            name(models[0]) if len(models) == 1 else counted(len(models), "model"),
            f"{questions} question{'s' * (questions != '1')}",
            f"{counted(sum(model.n for model in models), 'answer')} with a confidence",
        ]
    )


def findings(subject: Subject) -> list[Finding]:
    found = [cautions.unfinished(subject)]
    if shown := subject.shown:
        found += [cautions.small_sample(shown), cautions.unlike_questions(subject)]
        found += [_level(shown), _separation(shown), _skill(shown), _best(subject)]
        found.append(_confident_errors(shown, subject.report.confident_from))
    else:
        found.append(Finding("Calibration cannot be judged.", subject.why_none_shown, caution=True))
    return [finding for finding in (*found, cautions.left_out(subject)) if finding]


def how_to_read(subject: Subject) -> str:
    shown, models = len(subject.shown), len(subject.models)
    if models == 1 or not shown:
        return ""
    which = f"These findings cover the {counted(shown, 'model')} scored and not excluded. " * (shown < models)
    return f"{which}“Clearly” means by a model's 95% intervals, not adjusted for the number of models."


def _known(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None]


def _some(count: int, total: int) -> str:
    if count == total:
        return "both models" if total == 2 else f"all {total:,} models"
    if count:
        return f"{count:,} of the {total:,} models"
    return "neither model" if total == 2 else f"none of the {total:,} models"


def _apart(model: ModelResult) -> int:
    """1 or -1 where the interval of the mean confidence lies wholly above or below that of the accuracy."""
    stated, right = model.mean_confidence, model.accuracy
    if stated.low is None or stated.high is None or right.low is None or right.high is None:
        return 0
    return (stated.low > right.high) - (stated.high < right.low)


def _level(shown: list[ModelResult]) -> Finding:
    sides = [_apart(model) for model in shown]
    if len(shown) == 1:
        model = shown[0]
        claim = {
            1: f"{name(model)} was overconfident.",
            0: f"{name(model)} was not clearly over- or underconfident on average.",
            -1: f"{name(model)} was underconfident.",
        }[sides[0]]
        evidence = (
            f"It stated a mean confidence of {with_interval(model.mean_confidence, percent)} and was right "
            f"in {with_interval(model.accuracy, percent)} of {counted(model.n, 'answer')}."
        )
        return Finding(claim, evidence)
    over, under = sides.count(1), sides.count(-1)
    claims = [
        f"{_some(count, len(shown))} {'was' if count == 1 else 'were'} clearly {word}"
        for count, word in ((over, "overconfident"), (under, "underconfident"))
        if count
    ]
    claim = listed(claims).capitalize() or "No model was clearly over- or underconfident on average"
    evidence = (
        f"Over all {len(shown)}, mean confidence was "
        f"{extent(_known(model.mean_confidence.value for model in shown), percent)}, "
        f"and accuracy {extent(_known(model.accuracy.value for model in shown), percent)}."
    )
    return Finding(f"{claim}.", evidence)


def _separation(shown: list[ModelResult]) -> Finding:
    rated = [model.auroc for model in shown if model.auroc.value is not None]
    if not rated:
        claim = "Whether confidence tells right answers from wrong ones is unknown."
        return Finding(claim, "That takes both right and wrong answers from one model.")
    above = sum(auroc.low is not None and auroc.low > 0.5 for auroc in rated)
    values = _known(auroc.value for auroc in rated)
    useful = sum(value >= USEFUL_AUROC for value in values)
    if len(shown) == 1:
        if len(shown[0].distribution) == 1:
            level = percent(shown[0].distribution[0].confidence)
            return Finding(
                "Its confidence says nothing about which answers are right.", f"It was always {level}."
            )
        if above:
            claim = f"Its confidence told right answers from wrong ones{'' if useful else ', but weakly'}."
        elif rated[0].high is not None and rated[0].high < 0.5:
            claim = "It was more confident when it was wrong."
        else:
            claim = "Its confidence did not clearly tell right answers from wrong ones."
        return Finding(claim, f"The AUROC was {with_interval(rated[0], decimal)}; 0.5 is chance.")
    claim = f"Confidence told right from wrong clearly better than chance in {_some(above, len(shown))}."
    evidence = (
        f"The AUROC was {extent(values, decimal)}, where 0.5 is chance; "
        f"{whole(useful) if useful else 'none'} reached {USEFUL_AUROC}."
    )
    return Finding(claim, evidence)


def _skill(shown: list[ModelResult]) -> Finding | None:
    skills = [model.brier_parts.skill for model in shown if model.brier_parts.skill.value is not None]
    if not skills:
        return None
    better = sum(skill.low is not None and skill.low > 0 for skill in skills)
    worse = sum(skill.high is not None and skill.high < 0 for skill in skills)
    if len(shown) == 1:
        verdict = "better" if better else "worse" if worse else "neither clearly better nor clearly worse"
        evidence = (
            f"Its Brier score was {with_interval(shown[0].brier, decimal)}, against "
            f"{decimal(shown[0].brier_parts.uncertainty.value or 0)} for that constant. Lower is better."
        )
        return Finding(f"Its confidence scored {verdict} than always stating its own accuracy.", evidence)
    who, whose = _some(better, len(shown)).capitalize(), "their" if better > 1 else "its"
    claim = f"{who} clearly beat always stating {whose} own accuracy."
    evidence = (
        f"By the Brier score, {whole(worse) if worse else 'none'} did clearly worse than that constant."
    )
    return Finding(claim, evidence)


def _best(subject: Subject) -> Finding | None:
    shown = subject.shown
    if len(shown) < 2:
        return None
    first = shown[0]
    leaders = [model for model in shown if abs((model.brier.value or 0) - (first.brier.value or 0)) < 1e-12]
    claim = f"{listed(map(name, leaders), 3)} had the best Brier score"
    if len(leaders) > 1:
        return Finding(f"{claim}.", f"Each scored {decimal(first.brier.value or 0)}. Lower is better.")
    evidence = f"It scored {with_interval(first.brier, decimal)}"
    for rank in subject.report.ranking:
        if rank.model == first.model:
            others = len(subject.report.ranking) - 1
            beaten = others + 1 - rank.worst_rank
            if others == 1 and rank.versus_next and rank.versus_next.p_holm is None:
                evidence += f", and shares too few questions with {name(shown[1])} for a test"
            elif others == 1:
                evidence += f", {'' if beaten else 'which is not '}significantly better than {name(shown[1])}"
            elif not beaten:
                evidence += f", which is not significantly better than any of the {others:,} others"
            else:
                count = "all" if beaten == others else f"{beaten:,} of"
                evidence += f", significantly better than {count} the {others:,} others"
    return Finding(f"{claim}.", f"{evidence}.")


def _confident_errors(shown: list[ModelResult], least: float) -> Finding | None:
    errors = [
        model.confident_errors for model in shown if model.confident_errors.of_confident.value is not None
    ]
    if not errors:
        return None
    sure = f"a confidence of {setting(least)}{' or more' * (least < 1)}"
    count = sum(own.count for own in errors)
    claim = f"{counted(count, 'wrong answer') if count else 'No wrong answer'} came with {sure}."
    if len(shown) == 1:
        share = with_interval(errors[0].of_confident, percent)
        return Finding(claim, f"Of all answers at that confidence, {share} were wrong.")
    shares = extent(_known(own.of_confident.value for own in errors), percent)
    return Finding(claim, f"Of each model's answers at that confidence, {shares} were wrong.")
