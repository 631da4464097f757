"""`evald report --json` and `evald compare` beside the same work in pandas and scikit-learn.

python bench/report.py [STUDY_SCORES.csv]
Without the study's file, a table of its shape is simulated. The peer's bootstrap is timed on a few
resamples and scaled to evald's 1,000; its pairs get no interval for ECE or AUROC.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from harness.clients import BENCH, EVALD_COMMAND, Peer
from harness.markdown import print_table, verdict
from harness.measure import MAXRSS_BYTES

import evald

PEER = Peer("with_pandas", ("pandas>=2.2", "scikit-learn>=1.6"))
PEER_RESAMPLES = 5
# Models, questions, samples, and whether confidences are continuous.
MILLIONS = [(100, 10_000, 1, False), (10, 20_000, 5, False), (5, 200_000, 1, True), (1000, 1000, 1, False)]


def simulated(models: int, questions: int, samples: int, continuous: bool) -> pl.DataFrame:
    rng = np.random.default_rng(models)
    model, question, sample = np.indices((models, questions, samples)).reshape(3, -1)
    chance = (rng.random(questions)[question] + rng.random(models)[model]) / 2
    confidence = (0.3 + chance / 2 + rng.random(len(chance)) / 3).clip(0, 1).round(6 if continuous else 1)
    confidence[rng.random(len(chance)) < 0.05] = np.nan
    correct = (rng.random(len(chance)) < chance).astype(int)
    columns = {"model": model, "question_id": question, "sample": sample, "correct": correct}
    return pl.DataFrame(columns | {"confidence": confidence}, nan_to_null=True).with_columns(
        model=pl.format("model-{}", "model"), question_id=pl.format("question-{}", "question_id")
    )


def timed(*command: object) -> tuple[float, float, float, dict]:
    """Wall seconds, CPU seconds, peak megabytes, and the JSON printed."""
    # An installed package has its bytecode.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile() as output:
        started = time.monotonic()
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=subprocess.DEVNULL, env=environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"{command} exited with {process.returncode}")
        output.seek(0)
        return wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * MAXRSS_BYTES / 1e6, json.load(output)


def peer(path: Path, *flags: str) -> tuple[float, float, dict]:
    """Wall seconds without intervals, the seconds that 1,000 resamples would add, and the output."""
    wall, _, _, output = timed(
        PEER.python(), BENCH / "peers" / "with_pandas.py", path, PEER_RESAMPLES, *flags
    )
    resampling = output["seconds"]["resamples"]
    return wall - resampling - output["seconds"]["pairs"], resampling * 1000 / PEER_RESAMPLES, output


def command_row(name: str, path: Path, long_form: Path, seconds: float) -> list[str]:
    wall, cpu, peak, report = min(
        (timed(EVALD_COMMAND, "report", path, "--json") for _ in range(2)), key=lambda run: run[0]
    )
    plain, resampling, output = peer(long_form)
    for result in report["models"]:
        for metric, value in output["models"][result["model"]].items():
            np.testing.assert_allclose(result[metric]["value"], value, atol=1e-9)
    ours = [f"{wall:.2f}", f"{cpu:.2f}", f"{peak:.0f}"]
    theirs = [f"{plain:.1f}", f"{plain + resampling:.0f}", f"{(plain + resampling) / wall:.0f}x"]
    return [name, *ours, *theirs, f"{seconds} s, 1 GB: {verdict(wall < seconds and peak < 1000)}"]


def compute_row(long_form: Path) -> list[str]:
    table = evald.load(long_form)
    for _ in range(2):  # The first pass loads the libraries.
        started = time.process_time()
        evald.summarize(table)
        pairs = len(evald.compare(table, max_missing=1).pairs)
        ours = time.process_time() - started
    _, resampling, output = peer(long_form, "--pairs")
    plain = output["seconds"]["values"] + output["seconds"]["pairs"]
    theirs = [f"{plain:.1f}", f"{plain + resampling:.0f}", f"{(plain + resampling) / ours:.0f}x"]
    return [
        f"48 models, {pairs:,} pairs, compute alone",
        "",
        f"{ours:.2f}",
        "",
        *theirs,
        f"1 s: {verdict(ours < 1)}",
    ]


def main() -> int:
    with tempfile.TemporaryDirectory(prefix="evald-bench-") as scratch:
        study, million = Path(scratch, "study.csv"), Path(scratch, "million.csv")
        given = Path(sys.argv[1]) if len(sys.argv) > 1 else None
        table = evald.load(given) if given else simulated(48, 300, 1, False)
        table.select("model", "question_id", pl.col.correct.cast(int), "confidence").write_csv(study)
        peer(study)  # Writes its bytecode.
        rows = [command_row("48 models x 300 questions", given or study, study, 2.5)]
        for models, questions, samples, continuous in MILLIONS:
            simulated(models, questions, samples, continuous).write_csv(million)
            name = (
                f"{models:,} x {questions:,}" + f" x {samples}" * (samples > 1) + ", continuous" * continuous
            )
            rows.append(command_row(name, million, million, 5))
        rows.append(compute_row(study))
    print_table(
        ["input", "evald, s", "CPU, s", "peak MB", "peer without intervals, s", "with, s", "ratio", "target"],
        rows,
    )
    return int(any(row[-1].endswith(verdict(False)) for row in rows))


if __name__ == "__main__":
    sys.exit(main())
