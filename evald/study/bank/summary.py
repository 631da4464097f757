"""How a bank was understood, for a person to check before any money is spent."""

import os
import re
from collections import Counter
from typing import Literal

from msgspec import Struct

from evald.study.bank.hints import BankHints
from evald.study.bank.keys import READINGS
from evald.study.bank.names import field_name
from evald.study.bank.reader import BankReader
from evald.study.bank.rows import QuestionSource, open_rows
from evald.study.question import Question

_LIKE_DATE = re.compile(
    r"\d\d?-(?:{0})|(?:{0})-\d\d".format("Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec")
)
_PICTURES = re.compile(r"(?:image|img|figure|picture)s?(?:[ _](?:path|url|file|\d))?", re.IGNORECASE)
_SCALES = {
    "0-1": "share of people who were right",
    "0-100": "percent of people who were right",
}

Role = Literal["id", "question", "options", "answer", "context", "difficulty", "field", "dropped"]


class ColumnUse(Struct, frozen=True):
    name: str
    role: Role
    detail: str = ""


class BankSummary(Struct, frozen=True, kw_only=True):
    source: str  # the file as it was given, or "questions"
    sheet: str | None
    questions: int
    columns: list[ColumnUse]
    option_counts: dict[int, int]  # how many questions have so many options
    key_counts: dict[str, int]  # how many have each letter as their key
    notes: list[str]
    first: Question


def describe_bank(source: QuestionSource, hints: BankHints = BankHints()) -> BankSummary:  # noqa: B008
    """Reads the whole bank, so it raises whatever a run on it would."""
    reader = BankReader(open_rows(source, hints), hints)
    first = None
    option_counts: Counter[int] = Counter()
    key_counts: Counter[str] = Counter()
    seen: set[int] = set()
    odd: dict[str, list[str]] = {}
    for question in reader:
        first = first or question
        option_counts[len(question.options)] += 1
        key_counts[question.gold] += 1
        for oddity in _oddities(question, seen):
            odd.setdefault(oddity, []).append(question.id)
    assert first is not None
    notes = [f"{oddity}: {', '.join(ids[:5])}{_more(len(ids) - 5)}." for oddity, ids in odd.items()]
    if len(key_counts) == 1 and key_counts.total() >= 10:
        notes.append(f"Every key is {first.gold}, and options keep their order unless you pass --shuffle.")
    if pictures := next(filter(_PICTURES.fullmatch, reader.dropped), None):
        notes.append(f"Only text is sent to models, so nothing that {pictures!r} points to is.")
    if any(not layout.keys for layout in reader.layouts.values()):
        notes.insert(0, "The key is the option that is flagged as correct.")
    if reader.options_from:
        notes.insert(0, f"The options are {reader.options_from}.")
    if not reader.rows.has_header:
        notes.insert(0, "There is no header row, so the columns are read by position.")
    return BankSummary(
        source=os.fspath(source) if isinstance(source, str | os.PathLike) else reader.rows.name,
        sheet=reader.rows.sheet,
        questions=key_counts.total(),
        columns=_uses(reader),
        option_counts=dict(sorted(option_counts.items())),
        key_counts=dict(sorted(key_counts.items())),
        notes=notes,
        first=first,
    )


def _more(count: int) -> str:
    return f" and {count:,} more" if count > 0 else ""


def _oddities(question: Question, seen: set[int]) -> list[str]:
    found = []
    if (content := hash((question.context, question.text, question.options))) in seen:
        found.append("Repeats of an earlier question")
    seen.add(content)
    if len(set(question.options)) < len(question.options):
        found.append("Two options have the same text, and only the key's letter counts as right")
    if any(map(_LIKE_DATE.fullmatch, question.options)):
        found.append("An option looks like a range that a spreadsheet turned into a date")
    return found


def _uses(reader: BankReader) -> list[ColumnUse]:
    uses: dict[str, ColumnUse] = {}
    for columns, layout in reader.layouts.items():
        roles: dict[str | None, Role] = {
            layout.id: "id",
            layout.question: "question",
            **dict.fromkeys(layout.options + layout.distractors, "options"),
            **dict.fromkeys(layout.contexts, "context"),
        }
        for name in columns:
            if name in layout.keys:
                used = reader.keys[name].readings if name in reader.keys else ()
                use = ColumnUse(name, "answer", " or ".join(READINGS[how] for how in READINGS if how in used))
            elif name == layout.difficulty and reader.scales[name] != "rating":
                use = ColumnUse(name, "difficulty", _SCALES[reader.scales[name]])
            elif name == layout.difficulty:
                use = ColumnUse(name, "field", f"not a share of people, so kept as {field_name(name)}")
            elif name in roles:
                use = ColumnUse(name, roles[name])
            else:
                cause = reader.dropped[name]
                use = ColumnUse(name, "dropped", cause) if cause else ColumnUse(name, "field")
            uses.setdefault(name, use)
    return list(uses.values())
