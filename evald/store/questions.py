"""`questions.ndjson`: the run's own copy of its questions. Their text stays on disk until it is asked."""

from array import array
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec import Struct

from evald.errors import InputError
from evald.study.question import Question


class StoredQuestion(Struct, frozen=True, omit_defaults=True, gc=False):
    key: str
    question: Question
    retired: bool = False  # asked, then edited or removed; its replies are kept but not scored


_encoder = msgspec.json.Encoder()
_decoder = msgspec.json.Decoder(StoredQuestion)


def stored_questions(path: Path) -> Iterator[StoredQuestion]:
    return (stored for stored, _ in _sized_questions(path))


def _sized_questions(path: Path) -> Iterator[tuple[StoredQuestion, int]]:
    if not path.exists():
        return
    with path.open("rb", buffering=1 << 18) as file:
        for number, line in enumerate(file, 1):
            try:
                yield _decoder.decode(line), len(line)
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                raise InputError(f"{path}, line {number} is damaged ({error})") from None


def keyed(questions: Iterable[Question]) -> Iterator[StoredQuestion]:
    """A question that a bank repeats is asked once for each time it stands there."""
    seen: Counter[str] = Counter()
    for question in questions:
        key = question.fingerprint()
        seen[key] = count = seen.get(key, 0) + 1
        yield StoredQuestion(key if count == 1 else f"{key}-{count}", question)


class QuestionIndex:
    """Where each question lies in the file, and the little that tallies need."""

    def __init__(self) -> None:
        self.positions: dict[str, int] = {}
        self.golds: list[str] = []
        self.option_counts: set[int] = set()
        self._offsets = array("q", [0])

    def __len__(self) -> int:
        return len(self.golds)

    @classmethod
    def of_file(cls, path: Path) -> "QuestionIndex":
        index = cls()
        for stored, size in _sized_questions(path):
            if not stored.retired:  # those come last
                index._add(stored, size)
        return index

    def write(self, file: BinaryIO, stored: StoredQuestion) -> None:
        self._add(stored, file.write(_encoder.encode(stored) + b"\n"))

    def _add(self, stored: StoredQuestion, size: int) -> None:
        self.positions[stored.key] = len(self.golds)
        self.golds.append(stored.question.gold)
        self.option_counts.add(len(stored.question.options))
        self._offsets.append(self._offsets[-1] + size)

    def read(self, file: BinaryIO, position: int) -> StoredQuestion:
        start = file.seek(self._offsets[position])
        return _decoder.decode(file.read(self._offsets[position + 1] - start))


def write_retired(file: BinaryIO, earlier: Path, keys: Container[str]) -> list[str]:
    """Carry questions over from the earlier file as retired. Returns the ids of those newly so."""
    newly = []
    for stored in stored_questions(earlier):
        if stored.key in keys:
            file.write(_encoder.encode(StoredQuestion(stored.key, stored.question, retired=True)) + b"\n")
            if not stored.retired:
                newly.append(stored.question.id)
    return newly
