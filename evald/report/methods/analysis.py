"""How replies became scores, and scores became the figures."""

from collections import Counter

from evald.report.content.sections.extraction import share
from evald.report.content.subject import Subject, name, without_folders
from evald.report.content.wording import counted, listed, percent, setting, with_interval
from evald.report.figures.losses import CAUSES
from evald.report.methods.kinds import other_kinds
from evald.text import printable


def scoring(subject: Subject) -> str:
    models = subject.models
    scored, missing = sum(model.n for model in models), sum(model.missing.total for model in models)
    totals = {text: sum(getattr(model.missing, cause) for model in models) for cause, text in CAUSES.items()}
    causes = "; ".join(f"{text.lower()}: {count:,}" for text, count in totals.items() if count)
    sentences = [
        *_reading(subject),
        "Each confidence was divided by the top of its scale and read as the probability that the answer is "
        "right.",
        f"Of {counted(scored + missing, 'reply', 'replies')}, {scored:,} had both an answer and a confidence"
        + (f"; the other {missing:,} ({causes}) were left out, not imputed." if missing else "."),
    ]
    if remaining := sum(model.statuses.error for model in models):
        sentences.append(f"{counted(remaining, 'request')} had no reply when this report was made.")
    sentences.append(
        f"A model was excluded if over {setting(subject.report.max_missing)} of its replies lacked an answer "
        f"or a confidence, which applied to {listed(map(name, subject.excluded)) or 'none'}."
    )
    return " ".join(sentences + other_kinds(subject))


def _reading(subject: Subject) -> list[str]:
    if not subject.runs:
        return []
    readers: Counter[str] = Counter()
    for run in subject.runs:
        for model in run.models.values():
            readers.update(model.read_by)
    extractors = dict.fromkeys(
        printable(without_folders(entry.served_model or entry.name))
        for run in subject.runs
        for entry in run.manifest.extractors.values()
    )
    sentences = [
        "Answers and confidences were read from the replies by rules, and answers compared with the key."
    ]
    if count := readers["llm"]:
        which = f" ({listed(extractors)})" if extractors else ""
        sentences.append(
            f"A language model{which} supplied the reading of {counted(count, 'reply', 'replies')}."
        )
    if count := readers["person"]:
        sentences.append(f"A person corrected the reading of {counted(count, 'reply', 'replies')}.")
    if audited := [counts for _, counts in subject.audits]:
        checked, right = sum(own.checked for own in audited), sum(own.both_right for own in audited)
        sentences.append(
            f"In a random sample of {counted(checked, 'reply', 'replies')} checked by a person, both had "
            f"been read right in {with_interval(share(right, checked), percent)}."
        )
    return sentences


def statistics(subject: Subject) -> str:
    report = subject.report
    repeated = any(model.rows > model.questions for model in subject.models)
    sentences = [
        "For each model we computed accuracy, mean confidence, the Brier score, the expected calibration "
        "error over ten equal bins closed on the right, and the area under the ROC curve of confidence for "
        "correctness, with ties counting half.",
        f"Their 95% intervals come from a Bayesian bootstrap ({report.resamples:,} resamples, seed "
        f"{report.seed}), widened to allow for outcomes that the sample lacks"
        + (
            ", with the samples of a question resampled together; where each question has one answer, "
            "accuracy has"
            if repeated
            else "; accuracy has"
        )
        + " a Wilson interval with continuity correction.",
        "The Brier score was split into miscalibration, discrimination and uncertainty by isotonic "
        "regression.",
    ]
    if report.ranking:
        pairs = len(report.ranking) * (len(report.ranking) - 1) // 2
        adjusted = f", with Holm's adjustment over the {pairs:,} pairs" * (pairs > 1)
        sentences.append(
            "Brier scores were compared by two-sided paired tests on the questions that two models shared, "
            f"at the 5% level{adjusted}."
        )
    if report.difficulty_from:
        whose = "people" if report.difficulty_from == "people" else "the other models"
        sentences.append(f"A question's difficulty was the share of {whose} that answered it right.")
    asked_with = dict.fromkeys(own.evald_version for run in subject.runs for own in run.manifest.invocations)
    same = asked_with.keys() <= {report.evald_version}
    earlier = "" if same else f"; the replies were collected with evald {listed(asked_with)}"
    sentences.append(f"The analysis used evald {report.evald_version}{earlier}.")
    return " ".join(sentences)
