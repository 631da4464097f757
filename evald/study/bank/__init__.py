"""Question banks: JSON or JSON Lines, in the plain form or as MedQA publishes them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import orjson

from evald.errors import InputError
from evald.study.bank.hints import BankHints
from evald.study.question import LETTERS, Question

__all__ = ["BankHints", "QuestionSource", "read_questions"]

QuestionSource = str | os.PathLike[str] | Iterable[Mapping[str, Any]]

_READ_FIELDS = frozenset({"id", "question", "options", "answer", "answer_idx"})


def read_questions(source: QuestionSource, hints: BankHints = BankHints()) -> Iterator[Question]:  # noqa: B008
    """Yield questions one at a time, so that a large bank is never held in memory."""
    rows: Iterable[tuple[str, Any]]
    if isinstance(source, str | os.PathLike):
        name, rows = os.fspath(source), _json_rows(Path(source))
    else:
        name, rows = "questions", ((f"item {number}", row) for number, row in enumerate(source, 1))
    seen: set[str] = set()
    for position, (place, row) in enumerate(rows, 1):
        try:
            question = _question(row, f"q{position}")
            if question.id in seen:
                raise InputError(f"the id {question.id!r} is used twice; give each question its own")
        except InputError as error:
            raise InputError(f"{name}, {place}: {error}") from None
        seen.add(question.id)
        yield question
    if not seen:
        raise InputError(f"{name} holds no questions")


def _json_rows(path: Path) -> Iterator[tuple[str, Any]]:
    number = 0
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                if line.lstrip().startswith("["):
                    items = orjson.loads(line + file.read())
                    yield from ((f"item {index}", item) for index, item in enumerate(items, 1))
                elif not line.isspace():
                    yield f"line {number}", orjson.loads(line)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except orjson.JSONDecodeError as error:
        raise InputError(f"{path}, line {number + error.lineno - 1}: not JSON ({error.msg})") from None


def _question(row: Any, default_id: str) -> Question:
    if not isinstance(row, Mapping):
        raise InputError("a question must be an object with 'question', 'options' and 'answer'")
    text, options = row.get("question"), row.get("options")
    if not isinstance(text, str) or not text.strip():
        raise InputError("'question' is missing or empty")
    if not isinstance(options, Mapping) or len(options) < 2 or set(options) != set(LETTERS[: len(options)]):
        raise InputError("'options' must map the letters A, B, ... to 2 to 26 texts")
    gold = str(row.get("answer_idx", row.get("answer"))).strip().upper()
    if gold not in options:
        raise InputError(f"the key {gold!r} is not one of the options")
    return Question(
        str(row.get("id", default_id)),
        text.strip(),
        tuple(str(options[letter]).strip() for letter in LETTERS[: len(options)]),
        gold,
        fields={
            name: value
            for name, value in row.items()
            if name not in _READ_FIELDS and isinstance(value, str | int | float)
        },
    )
