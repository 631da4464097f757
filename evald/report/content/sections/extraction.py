"""Who read the replies, and how often a person agreed."""

from functools import partial

import polars as pl
from msgspec.structs import astuple

from evald.report.content.blocks import Block, Section
from evald.report.content.planning import Planned
from evald.report.content.subject import Subject, name, names
from evald.report.content.tables import Table, estimates, numbers
from evald.report.content.wording import percent
from evald.report.figures import losses
from evald.report.figures.axes import around
from evald.report.figures.rows import MOST_ROWS
from evald.report.model import ModelResult
from evald.report.parts import Metric
from evald.stats import proportion
from evald.store.audits import AuditCounts

_AUDIT = Planned("Figure S1", "figure_s1_extraction_audit", "Extraction audit")
_READERS = {"rules": "rules", "llm": "an LLM", "person": "a person"}


def share(right: int, checked: int) -> Metric:
    return Metric(*astuple(proportion(right, checked)))


def extraction(subject: Subject) -> Section:
    audited = subject.audits
    tallies = [(name(model), counts.checked, counts.both_right) for model, counts in audited]
    if len(tallies) > 1:
        tallies.insert(
            0, ("All checked replies", sum(row[1] for row in tallies), sum(row[2] for row in tallies))
        )
    entries = [(text, checked, share(right, checked)) for text, checked, right in tallies]
    axis = around(
        "Answer and confidence both read right", [0.8, 1, *(e[2].low for e in entries)], percent=True
    )
    caption = (
        "A person compared a random sample of replies with what was read from them. Each point is the share "
        "in which both the answer and the confidence were read right, with its 95% Wilson interval."
    )
    why = (
        "No person has checked a random sample of the replies; evald audit draws one."
        if subject.runs
        else "A table of scores holds no replies to check."
    )
    blocks: list[Block] = [
        *_AUDIT.drawn(partial(losses.audit, axis=axis), entries, caption, most=MOST_ROWS, otherwise=why),
        *_readers(subject),
    ]
    if audited:
        blocks.append(_audit_table(audited))
    return Section("extraction", "Reading the replies", blocks)


def _readers(subject: Subject) -> list[Table]:
    table, columns = subject.table, []
    for value in ("answer", "confidence"):
        if table.schema.get(column := f"{value}_by") != pl.String:
            continue
        found = {
            (model, reader): count for model, reader, count in table.group_by("model", column).len().rows()
        }
        known = {model for model, reader in found if reader in _READERS}
        for reader, words in _READERS.items():
            counts = [found.get((m.model, reader), 0) if m.model in known else None for m in subject.models]
            if any(counts):
                columns.append(
                    numbers(f"{column}_{reader}", f"{value.capitalize()}s read by {words}", counts)
                )
    caption = "Each answer and confidence is counted under the reader whose reading is scored."
    readers = Table(
        "Table S4", "table_s4_readers", "Who read the replies", caption, [names(subject.models), *columns]
    )
    return [readers] if columns else []


def _audit_table(audited: list[tuple[ModelResult, AuditCounts]]) -> Table:
    headings = {
        "answer_right": "Answer right",
        "confidence_right": "Confidence right",
        "both_right": "Both right",
    }
    return Table(
        "Table S5",
        "table_s5_extraction_audit",
        "The audit in detail",
        "The share of the checked replies that were read right, with its 95% Wilson interval.",
        [
            names(model for model, _ in audited),
            numbers("checked", "Checked", (counts.checked for _, counts in audited)),
            *(
                estimates(
                    key, heading, [share(getattr(own, key), own.checked) for _, own in audited], percent
                )
                for key, heading in headings.items()
            ),
        ],
    )
