"""Tables and prose as GitHub's and Pandoc's Markdown."""

import re
from collections.abc import Iterable

from evald.report.content.blocks import Prose, Quotation, Section
from evald.report.content.tables import Cell, Table

# An underscore between letters or digits is no markup, and reads better left alone.
_MARKUP = re.compile(r"[\\`*\[\]<>|$&~^@]|(?<![^\W_])_|_(?![^\W_])|^[#+-]")


def escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def table(table: Table) -> str:
    lines = [
        _line(escape(column.heading) for column in table.columns),
        _line("--:" if column.numeric else ":--" for column in table.columns),
    ]
    for index, row in enumerate(table.rows):
        if (group := table.group_starting_at(index)) is not None:
            lines.append(_line([f"**{escape(group.strip())}**", *[""] * (len(row) - 1)]))
        first, *others = map(_cell, row)
        lines.append(_line([first + " (excluded)" * table.is_excluded(index), *others]))
    title = f"**{escape(table.label)}. {escape(table.title)}**"
    return "\n\n".join([title, "\n".join(lines), escape(table.caption)]) + "\n"


def prose(section: Section) -> str:
    parts = [f"# {escape(section.title)}"]
    for block in section.blocks:
        if isinstance(block, Prose | Quotation) and block.heading:
            parts.append(f"## {escape(block.heading)}")
        if isinstance(block, Prose):
            parts += map(escape, block.paragraphs)
            parts.append("\n".join(f"- {escape(bullet)}" for bullet in block.bullets))
        elif isinstance(block, Quotation):
            for heading, text in block.texts:
                fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
                parts += [escape(heading), f"{fence}\n{text}\n{fence}"]
    return "\n\n".join(filter(None, parts)) + "\n"


def _cell(cell: Cell) -> str:
    return escape(f"{cell.text} ({cell.interval})" if cell.interval else cell.text)


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
