"""The workbook in which people check the extraction. It does not show the key, which could sway them."""

import time
from dataclasses import dataclass
from hashlib import sha256
from itertools import groupby
from pathlib import Path

import polars as pl

from evald.errors import InputError
from evald.extraction import extract
from evald.extraction.scales import BOUNDS
from evald.store.audits import check_reading, record_correction
from evald.store.headings import filled_rows, folded
from evald.store.opening import reopen_run
from evald.store.records import VerdictRecord
from evald.store.replies import ScoredReply, read_replies
from evald.study.question import LETTERS
from evald.study.shuffling import as_shown, in_bank_letters
from evald.tables.writing import write_table

_SHOWN_CHARACTERS = 30_000
_NAMES = {"ref": ["ref"], "answer": ["answer"], "confidence": ["confidence"], "checked": ["checked"]}
_YES = {"x", "y", "yes", "ok", "true", "1", "done", "checked", "✓", "✔"}
_NO = {"", "n", "no", "false", "0"}
_NOTHING = {"", "none", "na", "null", "notmentioned"}
_BY_PERSON = "!"  # stands for a value that a person has replaced, so the extraction had it wrong


@dataclass(frozen=True)
class AuditWritten:
    random: int
    unresolved: int


@dataclass(frozen=True)
class AuditRead:
    checked: int
    corrected: int
    unchecked_random: int


def write_audit(folder: Path, path: Path, *, per_model: int = 5, seed: int = 0) -> AuditWritten:
    if path.exists():
        raise InputError(
            f"{path} exists and may hold someone's checks; pass it to --read, or give another --out"
        )
    rows = []
    for _, group in groupby(read_replies(folder), key=lambda reply: reply.model):
        replies = {_name(reply): reply for reply in group}
        shuffled = sorted(replies, key=lambda name: sha256(f"{seed}/{name}".encode()).digest())
        drawn = set(shuffled[:per_model])
        rows += [
            _row(reply, name in drawn) for name, reply in replies.items() if reply.unresolved or name in drawn
        ]
    if not rows:
        raise InputError(f"{folder} has no replies to check")
    rows.sort(key=lambda row: row["picked"] != "random")
    write_table(pl.DataFrame(rows, infer_schema_length=None), path, roomy=("options", "reply"))
    random = sum(row["picked"] == "random" for row in rows)
    return AuditWritten(random, len(rows) - random)


def _name(reply: ScoredReply) -> str:
    """Stands for one reply of one run, whatever a spreadsheet does to the other cells."""
    identity = (reply.model, reply.question_key, reply.sample, reply.history.offset)
    return "r" + sha256(repr(identity).encode()).hexdigest()[:12]


def _row(reply: ScoredReply, drawn: bool) -> dict[str, object]:
    record, history, high = reply.record(), reply.history, BOUNDS[reply.scale][1]
    text, half = record.text, _SHOWN_CHARACTERS // 2
    if len(text) > _SHOWN_CHARACTERS:
        text = f"{text[:half]}\n[… the middle is left out …]\n{text[-half:]}"
    answer = reply.answer and record.order and LETTERS[record.order.index(reply.answer)]
    options = as_shown(reply.question, record.order).options
    read = (
        _BY_PERSON if history.answer_by == "person" else _spelled(reply.answer),
        _BY_PERSON if history.confidence_by == "person" else _spelled(reply.confidence),
    )
    return {
        "model": reply.model,
        "question_id": reply.question.id,
        "options": "\n".join(f"{letter}. {option}" for letter, option in zip(LETTERS, options, strict=False)),
        "reply": text,
        "answer": answer or reply.answer,
        "confidence": None if reply.confidence is None else round(reply.confidence * high, 8),
        "out_of": high,
        "checked": None,
        "status": reply.status,
        "picked": "random" if drawn else "unresolved",
        "ref": "/".join((_name(reply), "r" if drawn else "u", *read)),
    }


def _spelled(value: str | float | None) -> str:
    return f"{value:.8f}".rstrip("0") if isinstance(value, float) else value or ""


def read_audit(folder: Path, path: Path, *, all_checked: bool = False) -> AuditRead:
    """A bad row leaves the run as it was. Reading a workbook twice counts it once."""
    with reopen_run(folder) as run:
        replies = {_name(reply): reply for reply in read_replies(folder)}
        findings: dict[str, _Finding] = {}
        for table, index, cells in filled_rows(path, _NAMES, list(_NAMES)):
            try:
                finding = _Finding(cells, replies, all_checked)
                if findings.setdefault(_name(finding.reply), finding) is not finding:
                    raise InputError("its reply is in the workbook twice; keep one of the rows")
            except InputError as error:
                raise table.error(index, str(error)) from None
        corrected = 0
        for finding in findings.values():
            if finding.checked or finding.edited:
                corrected += record_correction(run, finding.reply, finding.answer, finding.confidence)
            if finding.checked:
                run.append(finding.verdict())
    return AuditRead(
        sum(finding.checked for finding in findings.values()),
        corrected,
        sum(finding.random and not finding.checked for finding in findings.values()),
    )


class _Finding:
    """One row, as it came back."""

    def __init__(self, cells: dict[str, str], replies: dict[str, ScoredReply], all_checked: bool) -> None:
        name, *rest = cells["ref"].strip().split("/")
        if name not in replies or len(rest) != 3:
            raise InputError(
                "its ref names no reply of this run: the cell was edited, or it is another run's"
            )
        self.reply = reply = replies[name]
        self.random, self._read = rest[0] == "r", rest[1:]
        mark = cells["checked"].strip().casefold()
        if mark not in _YES | _NO:
            raise InputError(f"checked is {mark!r}; write x, or leave it empty")
        self.checked = all_checked or mark in _YES
        self.answer = None if folded(cells["answer"]) in _NOTHING else cells["answer"].strip(" .()").upper()
        check_reading(reply, self.answer, None)
        self.answer = in_bank_letters(self.answer, reply.record().order)
        self.confidence = self._confidence(cells["confidence"].strip())
        given = (_spelled(self.answer), _spelled(self.confidence))
        self.edited = any(read not in (now, _BY_PERSON) for read, now in zip(self._read, given, strict=True))
        self.edited |= _BY_PERSON in self._read and (self.answer, self.confidence) != (
            reply.answer,
            reply.confidence,
        )

    def _confidence(self, cell: str) -> float | None:
        if folded(cell) in _NOTHING:
            return None
        reply, high = self.reply, BOUNDS[self.reply.scale][1]
        try:
            number = float(cell.replace(",", "."))
        except ValueError:
            pass
        else:
            # A value left as it was written is exact, though typed anew it might be ambiguous.
            if reply.confidence is not None and _spelled(number / high) == _spelled(reply.confidence):
                return reply.confidence
            if _spelled(number / high) == self._read[1]:
                return float(self._read[1])
        if (confidence := extract(f"Confidence: {cell}", 2, reply.scale).confidence) is None:
            raise InputError(
                f"the confidence {cell!r} is unclear on the scale {reply.scale}; write N out of {high}"
            )
        return confidence

    def verdict(self) -> VerdictRecord:
        return VerdictRecord(
            model=self.reply.model,
            at=time.time(),
            question_key=self.reply.question_key,
            sample=self.reply.sample,
            random=self.random,
            answer_right=self._read[0] == _spelled(self.answer),
            confidence_right=self._read[1] == _spelled(self.confidence),
        )
