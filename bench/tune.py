"""What `evald tune` adds to the same number of plain requests, and what the kinds add to a report."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from harness.clients import EVALD_COMMAND
from harness.markdown import print_table
from harness.mock import Settings, running_mock
from harness.questions import write_questions

import evald

# Development questions, test questions, --techniques and its number of arms.
GRIDS = [(60, 300, "each", 7), (60, 300, "every", 64), (2000, 20_000, "each", 7)]
# Models and questions, each with five samples.
REPORTS = [(1, 300), (48, 300), (5, 20_000)]
SAMPLES = 5


def command_cpu(folder: Path, requests: int, *arguments: str) -> float:
    with running_mock(Settings()) as mock:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [EVALD_COMMAND, *arguments, "-m", "local/m", "--base-url", mock.url]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        if len(mock.traffic().arrivals) != requests:
            sys.exit(f"{arguments} did not send {requests} requests")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def tune_row(development: int, test: int, techniques: str, arms: int) -> list[str]:
    requests = development * arms
    with tempfile.TemporaryDirectory(prefix="evald-bench-") as scratch:
        folder = Path(scratch)
        write_questions(folder / "all.jsonl", max(requests, development + test))
        lines = (folder / "all.jsonl").read_bytes().splitlines(keepends=True)
        banks = {"dev": lines[:development], "test": lines[-test:], "plain": lines[:requests]}
        for name, bank in banks.items():
            (folder / f"{name}.jsonl").write_bytes(b"".join(bank))
        plain = command_cpu(folder, requests, "batch", "plain.jsonl", "--out", "plain", "--no-report")
        grid = ("--test", "test.jsonl", "--techniques", techniques)
        tuned = command_cpu(folder, requests, "tune", "dev.jsonl", *grid, "--out", "tuned")
        with running_mock(Settings()) as mock:
            started = time.process_time()
            options = {"test": folder / "test.jsonl", "techniques": techniques, "base_url": mock.url}
            evald.tune(folder / "dev.jsonl", "local/m", out=folder / "python", **options)
            python = time.process_time() - started
    name = f"{arms} arms x {development:,} questions, test bank of {test:,}"
    return [name, f"{tuned:.2f}", f"{python:.2f}", f"{plain:.2f}"]


def kinds_row(models: int, questions: int) -> list[str]:
    rng = np.random.default_rng(0)
    model, question, sample = np.indices((models, questions, SAMPLES)).reshape(3, -1)
    columns = {"model": model.astype(str), "question_id": question.astype(str), "sample": sample}
    for prefix, digits in (("", 1), ("token_", 9), ("agreement_", 1)):
        confidence = rng.random(len(sample)).round(digits)
        columns[f"{prefix}correct"] = rng.random(len(sample)) < confidence
        columns[f"{prefix}confidence"] = np.where((sample > 0) & bool(prefix), np.nan, confidence)
    table = pl.DataFrame(columns, nan_to_null=True).with_columns(status=pl.lit("ok"))

    def seconds(rows: pl.DataFrame) -> float:
        started = time.process_time()
        evald.summarize(rows)
        return time.process_time() - started

    times = [min(seconds(rows), seconds(rows)) for rows in (table, table.drop("^(token|agreement)_.*$"))]
    return [f"{models} x {questions:,} x {SAMPLES}", *(f"{own:.2f}" for own in times)]


def main() -> None:
    tune_row(*GRIDS[0])  # Compiles the kernels and loads the libraries.
    print_table(
        [
            "CPU seconds",
            "evald tune",
            "evald.tune, libraries loaded",
            "evald batch --no-report, as many requests",
        ],
        [tune_row(*grid) for grid in GRIDS],
    )
    print_table(
        ["models x questions x samples", "summarize with three kinds, CPU s", "with stated alone"],
        [kinds_row(*size) for size in REPORTS],
    )


if __name__ == "__main__":
    main()
