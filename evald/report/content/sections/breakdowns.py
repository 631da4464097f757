"""The scores within each value of a column."""

import re

from evald.report.content.blocks import Section
from evald.report.content.sections.results import metrics
from evald.report.content.subject import Subject, names
from evald.report.content.tables import Table, texts
from evald.text import printable


def breakdowns(subject: Subject) -> Section:
    columns = dict.fromkeys(column for model in subject.models for column in model.breakdowns)
    tables = [_table(subject, column, number) for number, column in enumerate(columns, 1)]
    return Section("breakdowns", "Breakdowns", tables)


def _table(subject: Subject, column: str, number: int) -> Table:
    rows = [(model, group) for model in subject.models for group in model.breakdowns.get(column, [])]
    heading = printable(column)
    return Table(
        f"Table B{number}",
        "_".join([f"table_b{number}", *re.findall("[a-z0-9]+", column.lower()[:40])]),
        f"Results by {heading}",
        f"The figures of Table 1 within each value of {heading}, with 95% intervals. These are not adjusted "
        "for the number of groups, so some groups will stand out by chance.",
        [
            names(model for model, _ in rows),
            texts("group", heading, (group.value for _, group in rows), "(none)"),
            *metrics([group for _, group in rows]),
        ],
        excluded=[model.excluded for model, _ in rows],
    )
