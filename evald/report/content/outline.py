"""The report's sections, in their order. A new one is a function added here."""

from collections.abc import Callable

from evald.report.content.blocks import Section
from evald.report.content.sections import (
    breakdowns,
    confidence,
    extraction,
    kinds,
    losses,
    quotes,
    ranking,
    referral,
    results,
    usage,
)
from evald.report.content.subject import Subject
from evald.report.methods import methods

SECTIONS: tuple[Callable[[Subject], Section], ...] = (
    results.results,
    confidence.confidence,
    confidence.calibration,
    ranking.ranking,
    confidence.questions,
    referral.referral,
    kinds.kinds,
    breakdowns.breakdowns,
    losses.missing,
    extraction.extraction,
    usage.usage,
    methods,
    quotes.quotes,
)


def outline(subject: Subject) -> list[Section]:
    """A section without blocks has no place on the page."""
    return [section for write in SECTIONS if (section := write(subject)).blocks]
