"""If answers below a confidence go to a person: how many are kept, and how many of those are wrong."""

from evald.report.content.blocks import Block, Section
from evald.report.content.planning import Planned
from evald.report.content.subject import Subject, names
from evald.report.content.tables import Table, estimates, numbers
from evald.report.content.wording import percent, setting
from evald.report.figures.curves import risk_coverage
from evald.report.figures.panels import MOST_PANELS

_CURVES = Planned("Figure 7", "figure_7_risk_coverage", "Errors among the answers that are kept")


def referral(subject: Subject) -> Section:
    caption = (
        "Suppose that answers below some confidence go to a person. Each point is one such threshold, named "
        "in percent where there is room (Table S1 has them all). Equal confidences are kept or referred "
        "together, so the line between two points only guides the eye. Further left, fewer answers are kept. "
        "Referral helps only where the points fall below the dashed line."
    )
    blocks: list[Block] = [
        *_CURVES.drawn(
            risk_coverage, subject.shown, caption, most=MOST_PANELS, otherwise=subject.why_none_shown
        )
    ]
    if subject.shown:
        blocks += [_confident_errors(subject), _thresholds(subject)]
    return Section("referral", "Referral to a person", blocks)


def _confident_errors(subject: Subject) -> Table:
    errors = [model.confident_errors for model in subject.shown]
    return Table(
        "Table 4",
        "table_4_confident_errors",
        "Confident errors",
        f"A confident error is a wrong answer stated with a confidence of at least "
        f"{setting(subject.report.confident_from)}. Each share has its 95% interval.",
        [
            names(subject.shown),
            numbers("n", "n", (model.n for model in subject.shown)),
            numbers("confident_errors", "Confident errors", (own.count for own in errors)),
            estimates("of_answers", "Of all answers", (own.rate for own in errors), percent),
            estimates("of_confident", "Of confident answers", (own.of_confident for own in errors), percent),
            estimates("of_errors", "Of wrong answers", (own.of_errors for own in errors), percent),
        ],
    )


def _thresholds(subject: Subject) -> Table:
    points = [point for model in subject.shown for point in model.risk_coverage]
    return Table(
        "Table S1",
        "table_s1_thresholds",
        "Answers kept and errors at each threshold",
        "An answer is kept if its confidence is at least the threshold. Of all replies: the share kept if "
        "those without a confidence are referred too. The 95% intervals hold for a threshold chosen "
        "beforehand; one picked from this table will tend to do worse on new questions.",
        [
            names(model for model in subject.shown for _ in model.risk_coverage),
            numbers("threshold", "Threshold", (point.confidence for point in points), setting),
            numbers("kept", "Kept", (point.kept for point in points)),
            estimates("coverage", "Share kept", (point.coverage for point in points), percent),
            numbers("coverage_finished", "Of all replies", (p.coverage_finished for p in points), percent),
            estimates("risk", "Wrong among kept", (point.risk for point in points), percent),
        ],
    )
