"""What the models stated, against how often they were right."""

from functools import partial

from evald.report.content.blocks import Section
from evald.report.content.planning import Planned
from evald.report.content.subject import Subject
from evald.report.content.wording import listed, whole
from evald.report.figures import curves, distributions, scatter
from evald.report.figures.axes import around
from evald.report.figures.forests import forest
from evald.report.figures.panels import MOST_PANELS
from evald.report.figures.rows import MOST_ROWS
from evald.report.model import ModelResult

_SCATTER = Planned("Figure 2", "figure_2_confidence_accuracy", "Mean confidence against accuracy")
_STATED = Planned("Figure 3A", "figure_3a_distribution", "Distribution of stated confidence")
_BY_OUTCOME = Planned("Figure 3B", "figure_3b_right_wrong", "Confidence in right and wrong answers")
_CURVES = Planned("Figure 4", "figure_4_calibration", "Calibration curves")
_OTHER_CURVES = Planned("Figure S5", "figure_s5_calibration", "Calibration curves of the other models")
_ECE = Planned("Figure S6", "figure_s6_ece", "Expected calibration error")
_DIFFICULTY = Planned("Figure 5", "figure_5_difficulty", "Confidence and accuracy against difficulty")
_LENGTH = Planned("Figure S7", "figure_s7_length", "Confidence against question length")

_READING_CURVES = (
    "Each point is the share of right answers in one of ten confidence bins, with its 95% interval, placed "
    "at the bin's mean confidence. A point below the diagonal is overconfident. The grey bars show where the "
    "answers lie; a bin with under 3 answers has no point."
)


def _ends(
    models: list[ModelResult], best: int, worst: int
) -> tuple[list[ModelResult], list[ModelResult], str]:
    """The best and worst by Brier score, those between them, and a sentence that says which are shown."""
    if len(models) <= best + worst:
        return models, [], "The best Brier score comes first. " * (len(models) > 1)
    which = f"The {best} best models by Brier score, then the {worst} worst. "
    return models[:best] + models[-worst:], models[best:-worst], which


def confidence(subject: Subject) -> Section:
    shown, none = subject.shown, subject.why_none_shown
    points = (
        "Each point is a model. On the dashed line, mean confidence equals accuracy; the further above it, "
        "the more overconfident the model."
        + " The lines through a point are its 95% intervals." * (len(shown) <= scatter.MOST_WITH_INTERVALS)
        + " B enlarges the box in A, with its own scale on each axis." * (len(shown) > 1)
    )
    stated = (
        "The bars show how often each confidence was stated, and the diamond is the accuracy. Bars that "
        "stand to the right of the diamond mean overconfidence."
        + " All rows share one scale of height; the best Brier score comes first."
        * (len(shown) > 1)
    )
    by_outcome = (
        "Upwards, how the right answers spread over the confidences; downwards, the wrong ones. Each half "
        "adds up to 100%. If the halves mirror each other, confidence does not tell right from wrong."
    )
    blocks = [
        *_SCATTER.drawn(scatter.confidence_against_accuracy, shown, points, otherwise=none),
        *_STATED.drawn(distributions.stated, shown, stated, most=MOST_ROWS, otherwise=none),
        *_BY_OUTCOME.drawn(distributions.by_outcome, shown, by_outcome, most=MOST_PANELS, otherwise=none),
    ]
    return Section("confidence", "Confidence and accuracy", blocks)


def calibration(subject: Subject) -> Section:
    shown, none = subject.shown, subject.why_none_shown
    ends, others, which = _ends(shown, 6, 3)
    by_ece = [
        (model, model.ece, model.ece_if_calibrated) for model in sorted(shown, key=lambda m: m.ece.value or 0)
    ]
    reach = [end for _, ece, floor in by_ece for end in (ece.value, ece.high, floor)]
    axis = around("Expected calibration error (lower is better)", [0, *reach])
    ece = (
        "The mean gap between confidence and accuracy over ten bins. Chance alone keeps it above 0: the "
        "diamond is what a perfectly calibrated model would score on average with the same confidences."
    )
    blocks = [
        *_CURVES.drawn(curves.calibration, ends, which + _READING_CURVES, otherwise=none),
        *_OTHER_CURVES.drawn(
            curves.calibration,
            others,
            f"The models that Figure 4 lacks, best Brier score first. {_READING_CURVES}",
            most=42,  # the scores take a line of their own
            otherwise="Figure 4 already shows every scored model." if shown else none,
        ),
        *_ECE.drawn(
            partial(forest, axis=axis, score="ECE", reference="If perfectly calibrated"),
            by_ece,
            ece,
            most=MOST_ROWS,
            otherwise=none,
        ),
    ]
    return Section("calibration", "Calibration", blocks)


def questions(subject: Subject) -> Section:
    shown, report = subject.shown, subject.report
    ends, _, which = _ends([model for model in shown if model.by_difficulty], 3, 3)
    people = report.difficulty_from == "people"
    difficulty = (
        f"{which}Difficulty is the share of "
        + (
            "people who answered the question right. "
            if people
            else "the other models that answered the question right, since no human figure is known. "
        )
        + "Points are 5% bins, hollow if they hold under 3 answers; lines are smoothed with a Gaussian "
        "kernel (SD 10 points). A model that knows when a question is hard has two lines that fall together."
    )
    measured = [model for model in shown if model.by_length]
    classes = sorted({(part.high, part.label) for model in measured for part in model.by_length})
    limits = listed(f"{label} up to {whole(high)}" for high, label in classes)
    length = (
        f"The questions are split by their length in characters: {limits}. The gap between the two lines is "
        "the overconfidence at that length."
    )

    def why(word: str) -> str:
        return report.absent.get(word) or (
            f"No scored answer has a {word}." if shown else subject.why_none_shown
        )

    blocks = [
        *_DIFFICULTY.drawn(
            partial(curves.difficulty, whose="people" if people else "the other models"),
            ends,
            difficulty,
            otherwise=why("difficulty"),
        ),
        *_LENGTH.drawn(
            partial(curves.length, classes=[label for _, label in classes]),
            measured,
            length,
            most=MOST_PANELS,
            otherwise=why("length"),
        ),
    ]
    return Section("questions", "Difficulty and length", blocks)
