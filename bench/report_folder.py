"""`evald report --out` as a whole command, beside the same command without the folder.

python bench/report_folder.py [SCORE_TABLE]

The table is the study's, in ../shared/data unless given. Seeded tables stand for other sizes.
"""

import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness.markdown import print_table, verdict
from harness.measure import MAXRSS_BYTES

STUDY = Path(__file__).resolve().parents[2] / "shared" / "data" / "paper" / "scores_wide.csv"
STUDY_SECONDS = 20
REPEATS = 3


def write_scores(path: Path, models: int, questions: int) -> Path:
    draw = random.Random(models)
    bank = [(draw.random(), draw.randrange(200, 2000)) for _ in range(questions)]
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["model", "question_id", "correct", "confidence", "difficulty", "question_chars"])
        for model in range(models):
            for number, (ease, chars) in enumerate(bank):
                stated = "" if draw.random() < 0.05 else draw.randrange(50, 101) / 100
                right = int(draw.random() < 0.3 + 0.6 * ease)
                rows.writerow([f"model-{model}", number, right, stated, round(ease, 2), chars])
    return path


def measure(*arguments: str | Path) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak MB of the median run."""
    runs = []
    for _ in range(REPEATS):
        with tempfile.TemporaryFile("w+") as errors:
            started = time.monotonic()
            command = [sys.executable, "-m", "evald", "report", "--json", *arguments]
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.monotonic() - started
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode:
                errors.seek(0)
                sys.exit(errors.read())
        runs.append((wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * MAXRSS_BYTES / 1e6))
    return sorted(runs)[REPEATS // 2]


def main() -> int:
    rows, met = [], True
    with tempfile.TemporaryDirectory(prefix="evald-bench-") as scratch:
        folder, study = Path(scratch), Path(sys.argv[1]) if sys.argv[1:] else STUDY
        inputs = {
            "the study": study,
            "1 model, 300 questions": write_scores(folder / "one.csv", 1, 300),
            "12 models, 5,000 questions": write_scores(folder / "twelve.csv", 12, 5000),
        }
        for name, path in inputs.items():
            out = folder / f"{path.stem}-report"
            wall, cpu, peak = measure(path, "--out", out)
            figures = len(list(out.glob("figures/*.png")))
            page = (out / "report.html").stat().st_size / 1e6
            target = ""
            if path == study:
                met = wall < STUDY_SECONDS
                target = f"under {STUDY_SECONDS} s: {verdict(met)}"
            times = [f"{seconds:.1f}" for seconds in (wall, cpu, measure(path)[0])]
            rows.append([name, str(figures), *times, f"{peak:.0f}", f"{page:.1f}", target])
    print_table(["input", "figures", "s", "CPU s", "s without --out", "peak MB", "page MB", "target"], rows)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
