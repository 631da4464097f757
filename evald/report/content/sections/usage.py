"""Tokens and money."""

from evald.report.content.blocks import LeftOut, Section
from evald.report.content.subject import Subject, names
from evald.report.content.tables import Table, filled, numbers
from evald.text import dollars

_COUNTS = {
    "input_tokens": "Input tokens",
    "output_tokens": "Output tokens",
    "reasoning_tokens": "Reasoning tokens",
    "redraws": "Asked again",
    "follow_ups": "Follow-ups",
}


def usage(subject: Subject) -> Section:
    label, title = "Table S6", "Tokens and cost"
    used = [model.usage for model in subject.models]
    columns = filled(
        *(numbers(key, text, [getattr(own, key) for own in used]) for key, text in _COUNTS.items())
    )
    if not columns:
        return Section("usage", "Usage and cost", [LeftOut(label, title, "The input has no token counts.")])
    table = Table(
        label,
        "table_s6_usage",
        title,
        "Totals over all of a model's replies, as its server reported them; output includes reasoning. Asked "
        "again: requests repeated because a reply was cut off. The cost is tokens times the run's prices, "
        "with no discount for caching, and is n/a where no price is known.",
        [
            names(subject.models),
            *columns,
            numbers("cost_usd", "Cost (US$)", (own.cost for own in used), dollars),
        ],
    )
    return Section("usage", "Usage and cost", [table])
