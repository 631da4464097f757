"""The records of a CSV, xlsx or Parquet bank. Of the bank's modules, only this one needs polars."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from evald.errors import InputError
from evald.study.bank import names
from evald.study.bank.columns import named_columns
from evald.study.bank.hints import BankHints
from evald.study.bank.rows import Record, Rows
from evald.study.question import LETTERS
from evald.tables.reading import read_tables
from evald.tables.table import Table
from evald.tables.text import name_key

_BARE_KEY = re.compile(r"\(?([A-Za-z]|\d\d?)[.)]?")
_ERROR = r"#(?:NAME\?|VALUE!|REF!|DIV/0!|NUM!)"
_MOMENT = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d+)?"  # how a workbook's dates and times reach us
_SAMPLE = 500


def table_rows(path: Path, hints: BankHints, content: bytes | None) -> Rows:
    named = named_columns(hints)
    wanted = {name_key(name) for given in named.values() for name in given if not name.isdecimal()}
    # A lone "A" may as well be a key as a heading.
    telling = {name for name in wanted if len(name) > 1 or not name.isascii()}

    def is_header(cells: Sequence[str]) -> bool:
        return names.is_header(cells) or (len(cells) > 1 and not telling.isdisjoint(map(name_key, cells)))

    table = _chosen(read_tables(path, is_header, as_shown=True, content=content), hints.sheet)
    numbers = table.rows.to_list()
    if table.has_header or "question" in named or "answer" in named:

        def records() -> Iterator[tuple[int, Record]]:
            return zip(numbers, table.frame.iter_rows(named=True), strict=True)
    else:
        _check_positional(table)

        def records() -> Iterator[tuple[int, Record]]:
            return _positional(numbers, table.frame)

    return Rows(
        table.name,
        table.unit,
        records,
        table.sheet,
        is_table=True,
        has_header=table.has_header,
        mangled=_mangled(table),
        distinct=lambda column: table.frame[column].unique(),
    )


def _mangled(table: Table) -> frozenset[str]:
    pattern = f"^(?:{_ERROR}|{_MOMENT})$" if table.sheet else f"^{_ERROR}$"
    return frozenset(cell for column in table.frame for cell in column.filter(column.str.contains(pattern)))


def _chosen(tables: list[Table], sheet: str | None) -> Table:
    if len(tables) == 1 and (sheet is None or tables[0].sheet is None):
        return tables[0]
    for table in tables:
        if sheet is not None and (table.sheet or "").strip().casefold() == sheet.strip().casefold():
            return table
    found = ", ".join(repr(table.sheet) for table in tables)
    cause = "several sheets may hold questions" if sheet is None else f"no sheet {sheet!r} holds questions"
    raise InputError(f"{tables[0].path}: {cause}. Choose with --sheet among {found}")


def _positional(numbers: list[int], frame: pl.DataFrame) -> Iterator[tuple[int, Record]]:
    """MMLU's form: the question, its options, and the key last. Titles above it are left out."""
    started = False
    for number, row in zip(numbers, frame.iter_rows(), strict=True):
        cells = list(row)
        while not cells[-1] or cells[-1].isspace():
            cells.pop()
        if started := started or len(cells) > 1:
            yield number, {"question": cells[0], "options": cells[1:-1], "answer": cells[1:][-1:]}


def _check_positional(table: Table) -> None:
    """An id or a topic in front, or an explanation among the options, would shift every key."""
    sample = [record for _, record in _positional([0] * min(_SAMPLE, len(table.rows)), table.frame[:_SAMPLE])]
    stems = [(record["question"] or "").strip() for record in sample]
    seconds = [(next(iter(record["options"]), "") or "").strip() for record in sample]
    keys = [
        found[1].upper() for row in sample if (found := _BARE_KEY.fullmatch("".join(row["answer"]).strip()))
    ]
    widths = {len(record["options"]) for record in sample}

    def asking(texts: list[str]) -> int:
        return sum(text.endswith(("?", "？", "؟", ":")) for text in texts)

    first_key = sample[0]["answer"][0] if sample else ""
    if max(widths, default=0) < 2 or not (
        _BARE_KEY.fullmatch(first_key.strip()) or first_key in sample[0]["options"]
    ):
        cause = "its rows are not a question, options and a key"
    elif (
        sum(" " in stem or not stem.isascii() for stem in stems) * 2 < len(stems)
        or len(set(stems)) * 2 <= len(stems)
        or asking(seconds) > asking(stems)
        or (not asking(stems) and sum(map(len, seconds)) > 3 * sum(map(len, stems)))
    ):
        cause = "its first column does not look like questions"
    elif (
        len(keys) >= 60
        and all(map(str.isalpha, keys))
        and {LETTERS[: min(widths)][-1:]}.isdisjoint(keys)
        and len(set(keys)) > 2
    ):
        cause = "the column before the key is never the answer, so it may not be an option"
    else:
        return
    raise InputError(
        f"{table.name}: it has no header row that evald knows, and {cause}. Head the columns question, A, B, "
        "... and answer, or name them by heading or number: --column question=2 --column answer=7 "
        "--column options=3 --column options=4 ..."
    )
