"""Taking in a table of replies that evald did not ask for."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from msgspec import Raw

from evald.errors import InputError
from evald.extraction.scales import BOUNDS, Scale
from evald.store import layout
from evald.store.headings import filled_rows, folded
from evald.store.manifest import IMPORTED, ModelEntry, read_manifest
from evald.store.opening import open_run, reopen_run
from evald.store.questions import StoredQuestion, keyed, stored_questions
from evald.store.reading import read_text, status_of
from evald.store.records import ReplyRecord
from evald.store.replies import read_replies
from evald.study.bank import BankHints, QuestionSource, read_questions
from evald.study.file import checked
from evald.study.prices import FREE
from evald.study.prompt import template_of
from evald.study.settings import Method, Study
from evald.wire.messages import Stop

_NAMES = {
    "reply": ["reply", "response", "rawreply", "rawresponse", "output", "rawoutput", "completion", "text"],
    "model": ["model", "modelname", "llm"],
    "id": ["questionid", "id", "qid", "questionnumber", "questionno"],
    "question": ["question", "questiontext"],
    "ref": ["ref"],
    "prompt": ["prompt"],
    "sample": ["sample"],
}
_MOST_SAMPLES = 1000
_FULL_CELL = 32_767
_SPREADSHEET_ERROR = re.compile(r"#(?:NAME\?|VALUE!|REF!|ERROR!|N/A)|Err:\d+")


@dataclass(frozen=True)
class Imported:
    added: int
    repeated: int  # already in the run
    empty: int
    scales: dict[str, Scale]  # by model


def import_replies(
    path: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    questions: QuestionSource | None = None,
    columns: Mapping[str, Any] | None = None,
    model: str | None = None,
    scale: Scale | None = None,
    asked_on: date | None = None,
) -> Imported:
    """Do what `evald import` does. Without `questions`, the run must exist. A bad row leaves it as it was."""
    path, out, hints = Path(path), Path(out), checked(columns or {}, BankHints, "--column")
    at = datetime(*asked_on.timetuple()[:3], 12, tzinfo=UTC).timestamp() if asked_on else time.time()
    exists = (out / layout.MANIFEST).exists()
    if questions is not None:
        bank = keyed(read_questions(questions, hints))
    elif exists:
        bank = (stored for stored in stored_questions(out / layout.QUESTIONS) if not stored.retired)
    else:
        raise InputError(f"{out} is not a run yet, so name the question file too: --questions FILE")
    intake = _Intake(bank, out if exists else None, model, scale, at)
    for table, index, cells in filled_rows(path, _NAMES, ["reply"]):
        try:
            intake.add(cells)
        except InputError as error:
            raise table.error(index, str(error)) from None
    if not intake.entries:
        raise InputError(f"{path}: its reply column is empty")
    for label, samples in intake.samples.items():
        if 0 not in samples and label not in intake.earlier:
            raise InputError(f"{path}: {label} has no sample 0; number the samples from 0")
    if questions is None:
        opened = reopen_run(out, imported=intake.entries)
    else:
        study = Study(questions=questions, models=(), out=out, columns=hints)
        opened = open_run(study, lambda _: None, intake.entries)
    with opened as run:
        for record in intake.records:
            run.append(record)
    scales = {label: entry.method.scale for label, entry in intake.entries.items()}
    return Imported(len(intake.records), intake.repeated, intake.empty, scales)


class _Intake:
    def __init__(
        self,
        bank: Iterable[StoredQuestion],
        run: Path | None,
        model: str | None,
        scale: Scale | None,
        at: float,
    ) -> None:
        self._model, self._scale, self._at = model, scale, at
        self._by_key = {stored.key: stored for stored in bank}
        self._by_id = {stored.question.id: stored for stored in self._by_key.values()}
        self._by_text: defaultdict[str, list[StoredQuestion]] = defaultdict(list)
        for stored in self._by_key.values():
            self._by_text[_squeezed(stored.question.text)].append(stored)
        self.earlier = read_manifest(run).models if run else {}
        self._stored = {
            (reply.model, reply.question_key, reply.sample): reply
            for reply in (read_replies(run) if run else ())
        }
        self._seen: set[tuple[str, str, int]] = set()
        self.entries: dict[str, ModelEntry] = {}
        self.samples: defaultdict[str, set[int]] = defaultdict(set)
        self.records: list[ReplyRecord] = []
        self.repeated = self.empty = 0

    def add(self, cells: dict[str, str]) -> None:
        text = cells["reply"]
        if not text.strip():
            self.empty += 1
            return
        if _SPREADSHEET_ERROR.fullmatch(text.strip()):
            raise InputError(f"the reply is the spreadsheet's error {text.strip()}; paste it again, as text")
        if not (label := cells.get("model", "").strip() or self._model):
            raise InputError("it names no model; fill in a model column, or pass --model NAME")
        stored, sample = self._question(cells), _sample(cells.get("sample", ""))
        entry = self._entry(label, cells, stored)
        entry.samples = max(entry.samples, sample + 1)
        self.samples[label].add(sample)
        item = (label, stored.key, sample)
        if item in self._seen:
            raise InputError(
                f"{label} answers question {stored.question.id!r} twice; remove one, or number them from 0 "
                "in a sample column"
            )
        self._seen.add(item)
        if earlier := self._stored.get(item):
            if _squeezed(earlier.record().text) != _squeezed(text):
                raise InputError(
                    f"the run holds another reply of {label} to question {stored.question.id!r}, and a reply "
                    "is never replaced; give this one another model name or sample"
                )
            self.repeated += 1
            return
        stop: Stop = "length" if len(text) == _FULL_CELL else "end"
        found = read_text(text, stop, stored.question, None, entry.method.scale)
        self.records.append(
            ReplyRecord(
                model=label,
                at=self._at,
                question_key=stored.key,
                sample=sample,
                status=status_of(stop, found.answer, found.confidence),
                answer=found.answer,
                confidence=found.confidence,
                answer_span=found.answer_span,
                confidence_span=found.confidence_span,
                stop=stop,
                question_id=stored.question.id,
                text=text,
                raw=Raw(b"null"),
            )
        )

    def _question(self, cells: dict[str, str]) -> StoredQuestion:
        scale, _, key = cells.get("ref", "").strip().partition("/")
        if scale in BOUNDS:
            if key not in self._by_key:
                raise InputError("its question is not in the bank, or has been edited since it was pasted")
            return self._by_key[key]
        name, text = cells.get("id", "").strip(), cells.get("question", "").strip()
        alike = self._by_text.get(_squeezed(text), [])
        if not (name or text):
            raise InputError("it names no question; fill in a question_id column, or a question column")
        # A bank without ids numbers its questions q1, q2 and so on.
        if stored := self._by_id.get(name or text) or self._by_id.get(f"q{name or text}"):
            if name and alike and stored not in alike:
                raise InputError(
                    f"its id is {name!r}, but its text is that of question {alike[0].question.id!r}"
                )
            if name and text and not alike and not _same_question(text, stored.question.text):
                raise InputError(
                    f"its id is {name!r}, but its text is not that question's in the bank. Use the bank that "
                    "was asked, or remove the question column if it holds something else"
                )
            return stored
        if len(alike) != 1:
            problem = "several questions of the bank have" if alike else "no question of the bank has"
            raise InputError(
                f"{problem} the id or text {(name or text)[:60]!r}; give the bank's id in question_id"
            )
        return alike[0]

    def _entry(self, label: str, cells: dict[str, str], stored: StoredQuestion) -> ModelEntry:
        known = self.entries.get(label) or self.earlier.get(label)
        if known and known.provider != IMPORTED:
            raise InputError(
                f"evald itself has asked {label} in this run; give the pasted model another name"
            )
        asked = next(
            (scale for scale in BOUNDS if cells.get("ref", "").strip().startswith(f"{scale}/")), None
        )
        scales = [scale for scale in (asked, self._scale, known.method.scale if known else None) if scale]
        if len(set(scales)) > 1:
            raise InputError(
                f"{label} has replies on the scales {' and '.join(sorted(set(scales)))}; use one"
            )
        if known is None:
            scale = scales[0] if scales else "0-10"
            template = template_of(cells.get("prompt", ""), scale, stored.question)
            method = Method(template=template, scale=scale, structured=False, follow_up=False)
            known = ModelEntry(name=label, provider=IMPORTED, method=method, price=FREE)
        return self.entries.setdefault(label, known)


def _sample(cell: str) -> int:
    with suppress(ValueError):
        if (number := float(cell.strip() or 0)).is_integer() and 0 <= number < _MOST_SAMPLES:
            return int(number)
    raise InputError(f"the sample {cell!r} is not a whole number under {_MOST_SAMPLES}")


def _same_question(cell: str, text: str) -> bool:
    """A cell may hold only the start of the question, or its passage and options too."""
    cell, text = folded(cell), folded(text)
    return cell in text or text in cell


def _squeezed(text: str) -> str:
    return " ".join(text.split())
