"""How soon evald sends its first request and prints its help, and its peak memory on a large run."""

import argparse
import subprocess
import time
from collections.abc import Iterator
from statistics import median

from harness.clients import EVALD_COMMAND, Evald
from harness.markdown import print_table, verdict
from harness.measure import measure, warm_up
from harness.mock import Settings

CONCURRENCY = 256
QUESTION_COUNTS = 300, 1_273  # the study's sample, and MedQA's test set
MANY_MODELS = 50


def time_help() -> float:
    started = time.monotonic()
    subprocess.run([EVALD_COMMAND, "--help"], stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - started


def figures(repeats: int, requests: int) -> Iterator[tuple[str, float, float]]:
    """Each figure's name, its value and the limit that it should stay under."""
    yield "`evald --help`, s", median(time_help() for _ in range(3 * repeats)), 0.3
    for label, client in {"with the report": Evald(flags=()), "`--no-report`": Evald()}.items():
        warm_up(client)
        for questions in QUESTION_COUNTS:
            runs = [measure(client, questions, CONCURRENCY, Settings()) for _ in range(repeats)]
            seconds = median(run.first_request for run in runs)
            yield f"first request, {questions:,} questions, {label}, s", seconds, 1
    for models in (1, MANY_MODELS):
        questions = requests // models
        run = measure(Evald(models=models), questions, CONCURRENCY, Settings())
        yield f"peak MB, {questions:,} x {models} (questions x models), `--no-report`", run.peak_mb, 150


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one repeat in place of five")
    repeats = 1 if parser.parse_args().quick else 5
    rows = [
        [name, f"{value:.3g}", f"under {limit}", verdict(value < limit)]
        for name, value, limit in figures(repeats, requests=100_000)
    ]
    print(f"Times run from the start of the process; median of {repeats}. {CONCURRENCY} requests at once.\n")
    print_table(["figure", "measured", "target", "result"], rows)


if __name__ == "__main__":
    main()
