"""A bank's records, from a file or from memory. They can be gone through more than once."""

import io
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Protocol

import orjson

from evald.errors import InputError
from evald.study.bank.hints import BankHints
from evald.tables.files import file_errors, read_content
from evald.tables.json_records import SUFFIXES, json_records, records_of
from evald.tables.limits import check_size

Record = dict[str, Any]


class DataFrame(Protocol):
    """Of polars or pandas, neither of which is imported for it."""

    @property
    def columns(self) -> Any: ...


QuestionSource = str | os.PathLike[str] | Iterable[Mapping[str, Any]] | DataFrame


@dataclass(frozen=True)
class Rows:
    name: str
    unit: str  # what the records' numbers count: rows, lines or items
    records: Callable[[], Iterator[tuple[int, Record]]]
    sheet: str | None = None
    is_table: bool = False  # all cells are text, and all records have the same columns
    has_header: bool = True
    mangled: frozenset[str] = frozenset()  # cells that a spreadsheet may have made of other text
    distinct: Callable[[str], Iterable[Any]] | None = None  # a table's quick way to one column's values

    def values(self, column: str) -> Iterable[Any]:
        return (
            self.distinct(column) if self.distinct else (record.get(column) for _, record in self.records())
        )


def open_rows(source: QuestionSource, hints: BankHints) -> Rows:
    rows = _from_file(Path(source), hints) if isinstance(source, str | os.PathLike) else _from_memory(source)
    if hints.sheet is not None and rows.sheet is None:
        raise InputError(f"{rows.name}: it is not a workbook, so it has no sheet {hints.sheet!r}")
    return rows


def _from_file(path: Path, hints: BankHints) -> Rows:
    with file_errors(path):
        check_size(path.stat().st_size)
        content = None if path.is_file() else read_content(path)

        def opened() -> IO[bytes]:
            return path.open("rb", buffering=1 << 18) if content is None else io.BytesIO(content)

        with opened() as file:
            unnamed = path.suffix.lower() in ("", ".txt") and file.read(64).lstrip().startswith((b"{", b"["))
            file.seek(0)
            if path.suffix.lower() not in SUFFIXES and not unnamed:
                from evald.study.bank.table_rows import table_rows

                return table_rows(path, hints, content)
            unit, records = json_records(file)
            if unit == "item":
                return Rows(str(path), unit, list(records).__iter__)

    def lines() -> Iterator[tuple[int, Record]]:
        with file_errors(path), opened() as file:
            yield from json_records(file)[1]

    return Rows(str(path), unit, lines)


def _from_memory(source: Any) -> Rows:
    if hasattr(source, "collect_schema"):
        source = source.lazy().collect().iter_rows(named=True)
    elif hasattr(source, "notna"):
        source = source.astype(object).where(source.notna(), None).to_dict("records")
    elif isinstance(source, Mapping):
        source = records_of(orjson.loads(_encoded(source, "questions")))
    elif not isinstance(source, Iterable):
        raise InputError("the questions must be a file's path, dictionaries or a DataFrame")
    # As JSON, they are of the types that a file gives, and a generator's can be gone through again.
    lines = [_encoded(record, f"questions, item {number}") for number, record in enumerate(source, 1)]
    return Rows("questions", "item", lambda: enumerate(map(orjson.loads, lines), 1))


def _encoded(record: Any, place: str) -> bytes:
    if not isinstance(record, Mapping):
        raise InputError(f"{place}: a question must be an object with 'question', 'options' and 'answer'")
    try:
        # orjson's own buffer is several times the size of a short record.
        return bytes(memoryview(orjson.dumps(record, default=_plain, option=orjson.OPT_NON_STR_KEYS)))
    except TypeError as error:
        raise InputError(f"{place}: it cannot be stored ({error})") from None


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, set | frozenset | bytes):
        raise TypeError
    return list(value) if isinstance(value, tuple) else str(value)
