"""The report's sections, in their order. A new one is a function added here."""

from collections.abc import Callable

from evald.report.content.blocks import Section
from evald.report.content.sections import results
from evald.report.content.subject import Subject

SECTIONS: tuple[Callable[[Subject], Section], ...] = (results.results,)


def outline(subject: Subject) -> list[Section]:
    """A section without blocks has no place on the page."""
    return [section for write in SECTIONS if (section := write(subject)).blocks]
