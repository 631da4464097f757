"""Generate `schemas/` from the types that evald reads and writes. A test checks for drift."""

from pathlib import Path

import msgspec

from evald.remedy.calibration_results import Calibration
from evald.remedy.calibrator import Calibrator
from evald.remedy.gate_results import GateResult
from evald.report.comparison import Comparison
from evald.report.model import Report
from evald.service.handlers.system import document
from evald.store.manifest import Manifest
from evald.store.questions import StoredQuestion
from evald.store.records import JournalLine
from evald.study.file import StudyFile
from evald.tuning.results import Tuning

FOLDER = Path(__file__).resolve().parents[1] / "schemas"
SUBJECTS = {
    "calibration": ("The output of evald calibrate --json", Calibration),
    "calibrator": ("The file that evald calibrate --out saves", Calibrator),
    "comparison": ("The output of evald compare --json", Comparison),
    "gate": ("The output of evald gate --json", GateResult),
    "journal": ("A line of replies.jsonl", JournalLine),
    "manifest": ("manifest.json", Manifest),
    "questions": ("A line of questions.ndjson", StoredQuestion),
    "report": ("The output of evald report --json", Report),
    "study": ("A study file", StudyFile),
    "tuning": ("The output of evald tune --json", Tuning),
}


def schemas() -> dict[str, bytes]:
    return {
        f"{name}.schema.json": msgspec.json.format(
            msgspec.json.encode(
                {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": title}
                | msgspec.json.schema(subject)
            )
        )
        + b"\n"
        for name, (title, subject) in SUBJECTS.items()
    }


def openapi() -> bytes:
    return msgspec.json.format(msgspec.json.encode(document())) + b"\n"


if __name__ == "__main__":
    for file_name, content in (schemas() | {"openapi.json": openapi()}).items():
        (FOLDER / file_name).write_bytes(content)
