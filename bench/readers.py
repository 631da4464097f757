"""Time each reader on a question bank and a score table, beside the bare library that it builds on.

    python bench/readers.py [--rows 100000] [--formats jsonl csv ...]

Each figure is one fresh process, imports included. Questions are about 1 KB each.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness.markdown import print_table, verdict
from harness.measure import MAXRSS_BYTES
from harness.questions import write_questions

TARGET_SECONDS = 2.0  # for 100,000 questions

_POLARS = "import polars as pl; print(len(pl.{}))"
# What it costs only to decode the file.
FLOORS = {
    "jsonl": "import orjson; print(sum(bool(orjson.loads(line)) for line in open(path, 'rb')))",
    "json": "import orjson; print(len(orjson.loads(open(path, 'rb').read())))",
    "csv": _POLARS.format("read_csv(path)"),
    "parquet": _POLARS.format("read_parquet(path)"),
    "xlsx": "import fastexcel; print(len(fastexcel.read_excel(path).load_sheet(0).to_polars()))",
}
READERS = {
    "questions": "from evald.study.bank import read_questions; print(sum(1 for _ in read_questions(path)))",
    "scores": "import evald; print(len(evald.load(path)))",
}
# In a process of its own, since Linux counts this one's peak memory in its children's.
WRITE = """
import polars as pl
from pathlib import Path
from evald.tables.writing import write_table

folder, formats = Path(path), sys.argv[2:]
bank = pl.read_ndjson(folder / "questions.jsonl")
row = pl.int_range(len(bank), eager=True)
scores = pl.DataFrame({"model": row % 4, "id": row // 4, "correct": row % 3 > 0, "confidence": row % 11})
for suffix in formats:
    write_table(scores, folder / f"scores.{suffix}")
    if suffix != "jsonl":
        shaped = bank.unnest("options") if suffix in ("csv", "xlsx") else bank
        write_table(shaped, folder / f"questions.{suffix}")
"""


def command(program: str, *arguments: object) -> list[str]:
    return [sys.executable, "-c", f"import sys; path = sys.argv[1]\n{program}", *map(str, arguments)]


def measure(program: str, path: Path, rows: int) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes."""
    started = time.monotonic()
    with subprocess.Popen(command(program, path), stdout=subprocess.PIPE, text=True) as process:
        printed = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    wall = time.monotonic() - started
    if printed.strip() != str(rows):
        sys.exit(f"{path.name}: read {printed.strip() or 'none'} of {rows} rows")
    return wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * MAXRSS_BYTES / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--formats", nargs="+", choices=FLOORS, default=list(FLOORS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="evald-bench-") as scratch:
        folder = Path(scratch)
        write_questions(folder / "questions.jsonl", options.rows)
        subprocess.run(command(WRITE, folder, *options.formats), check=True)
        lines = []
        for kind, reader in READERS.items():
            for suffix in options.formats:
                path = folder / f"{kind}.{suffix}"
                wall, cpu, peak = measure(reader, path, options.rows)
                floor = measure(FLOORS[suffix], path, options.rows)[1]
                judged = kind == "questions" and options.rows == 100_000
                figures = (f"{path.stat().st_size / 1e6:.0f}", f"{wall:.2f}", f"{cpu:.2f}", f"{floor:.2f}")
                lines.append((path.name, *figures, f"{peak:.0f}", verdict(wall < TARGET_SECONDS) * judged))
    print(f"{options.rows:,} rows\n")
    print_table(("File", "MB", "Wall s", "CPU s", "Decoding alone, CPU s", "Peak MB", "Under 2 s"), lines)


if __name__ == "__main__":
    main()
