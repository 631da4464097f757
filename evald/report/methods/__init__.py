"""The methods section, filled in from the runs' manifests. It never holds an address or a server's words."""

from evald.report.content.blocks import Block, Prose, Section
from evald.report.content.subject import Subject
from evald.report.methods import analysis, asking
from evald.report.methods.authors import left_to_authors


def methods(subject: Subject) -> Section:
    entries = asking.entries(subject)
    paragraphs = [asking.paragraph(subject, entries), analysis.scoring(subject), analysis.statistics(subject)]
    blocks: list[Block] = [
        Prose(paragraphs),
        *asking.settings_table(entries),
        *asking.prompts(entries, subject.include_text),
        left_to_authors(subject, entries),
    ]
    return Section("methods", "Methods", blocks, file="methods_paragraph")
