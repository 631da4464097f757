"""The records of a JSON or JSON Lines file. It needs no polars, and holds one line at a time."""

import codecs
import io
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import IO, Any

import msgspec

from evald.tables.limits import UnreadableError
from evald.tables.text import not_utf8, to_utf8

SUFFIXES = (".json", ".jsonl", ".ndjson")

_fast_decode = msgspec.json.Decoder().decode


def json_records(file: IO[bytes]) -> tuple[str, Iterator[tuple[int, dict[str, Any]]]]:
    """What the records are counted in, and each with its number.

    One document or one object a line, whatever the suffix says: published sets mix the two up.
    """
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    if not encoding.startswith("utf-8"):
        file = io.BytesIO(to_utf8(file.read()))
    start = file.seek(3 if encoding == "utf-8-sig" else 0)
    is_lines = _is_lines(file)
    file.seek(start)
    return ("line", _lines(file)) if is_lines else ("item", _items(file.read()))


def _is_lines(file: IO[bytes]) -> bool:
    if file.read(256).lstrip().startswith(b"["):
        return False
    file.seek(0)
    lines = [line.removeprefix(codecs.BOM_UTF8).strip() for line in islice(filter(bytes.strip, file), 2)]
    return len(lines) == 2 and lines[0][:1] + lines[0][-1:] == b"{}" and lines[1][:1] not in b",}"


def _lines(file: IO[bytes]) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(file, 1):
        try:
            record = _fast_decode(line)
        except (ValueError, RecursionError):
            # Files joined end to end keep each one's byte-order mark.
            if not (line := line.removeprefix(codecs.BOM_UTF8).rstrip()):
                continue
            record = _decode(line, number)
        if type(record) is not dict:
            raise _not_an_object(f"line {number}")
        _refuse_repeated_names(line, _names_in(record), f"line {number}")
        yield number, record


def _items(data: bytes) -> Iterator[tuple[int, dict[str, Any]]]:
    if not data or data.isspace():
        return
    document = _decode(data, 1)
    outermost = document if isinstance(document, list) else [document]
    _refuse_repeated_names(
        data, sum(_names_in(item) for item in outermost if type(item) is dict), "an object"
    )
    for number, record in enumerate(records_of(document), 1):
        if type(record) is not dict:
            raise _not_an_object(f"item {number}")
        yield number, record


def _not_an_object(place: str) -> UnreadableError:
    return UnreadableError(f'{place} is not an object such as {{"name": "value"}}')


def _decode(data: bytes, first_line: int) -> Any:
    try:
        try:
            return _fast_decode(data)
        except msgspec.DecodeError:
            # Slower, but it takes the NaN that Python programs write, and it knows the line of a fault.
            value = json.loads(data.decode())
            msgspec.json.encode(value)
            return value
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise UnreadableError(f"line {line} is not valid JSON: {error.msg}, column {error.colno}") from None
    except UnicodeDecodeError:
        valid = data.decode(errors="replace").partition("\ufffd")[0]
        raise not_utf8(first_line + valid.count("\n")) from None
    except UnicodeEncodeError as error:
        raise UnreadableError(
            f"from line {first_line}, the text {error.object[: error.end][-40:]!r} ends in half a character"
        ) from None
    except (RecursionError, ValueError):
        raise UnreadableError(f"line {first_line} nests too deeply or has too long a number") from None


def _names_in(record: dict[str, Any]) -> int:
    count = len(record)
    for value in record.values():
        if type(value) is dict:
            count += len(value)
    return count


def _refuse_repeated_names(data: bytes, decoded: int, place: str) -> None:
    """Decoders keep the last of two options "C", or of two records under one id, and say nothing.

    Decoding again is slow, so it is done only where the text seems to have more names than were decoded.
    """

    def check(pairs: list[tuple[str, Any]]) -> None:
        if len({name for name, _ in pairs}) < len(pairs):
            name = Counter(name for name, _ in pairs).most_common(1)[0][0]
            text = next((value for own, value in pairs if own == name and isinstance(value, str)), None)
            first = "" if text is None else f", first for {text[:60]!r}"
            raise UnreadableError(f"{place} uses the name {name[:60]!r} twice{first}. Change or remove one")

    if data.count(b'":') != decoded:
        with suppress(RecursionError, ValueError):
            json.loads(data, object_pairs_hook=check)


def records_of(document: Any) -> Sequence[Any]:
    """A list; the one list of objects in an object; objects keyed by id; columns; or one object."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        raise UnreadableError("it holds a single value, not a list of objects")
    values = list(document.values())
    if all(isinstance(value, dict) for value in values):
        if values and values[0] and all(map(str.isdigit, values[0])):  # As pandas writes by default.
            rows = dict.fromkeys(row for column in values for row in column)
            return [{name: column.get(row) for name, column in document.items()} for row in rows]
        return [{"id": key} | value for key, value in document.items()]
    lists = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    are_columns = len(values) > len(lists) and all(isinstance(value, list) for value in values)
    if are_columns and len(set(map(len, values))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    is_one_record = not document.keys().isdisjoint(("options", "choices"))
    return lists[0] if len(lists) == 1 and not is_one_record else [document]
