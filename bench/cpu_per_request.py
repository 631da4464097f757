"""Client CPU per request, as the slope between a small and a large run, beside the floor and the peers."""

import argparse
from dataclasses import dataclass
from statistics import median

from harness.clients import CLIENTS, Client
from harness.markdown import print_table, verdict
from harness.measure import Run, measure, warm_up
from harness.mock import Settings

CONCURRENCY = 256
SMALL = 300  # enough to open every connection, so that the slope leaves that out
TARGETS = {"floor": 1.8, "lm-eval": 0.5}  # the most that evald may cost, as a multiple of each


@dataclass(frozen=True)
class Case:
    client: Client
    extra: int  # requests that the large run adds: enough to dwarf the noise in the client's start-up
    ignore_schema: bool = False


CASES = {
    "floor": Case(CLIENTS["floor"], 20_000),
    "evald": Case(CLIENTS["evald"], 20_000),
    "evald-free-text": Case(CLIENTS["evald"], 20_000, ignore_schema=True),
    "lm-eval": Case(CLIENTS["lm-eval"], 20_000),
    "openai": Case(CLIENTS["openai"], 10_000),
    "inspect-ai": Case(CLIENTS["inspect-ai"], 1_000),
}


@dataclass(frozen=True)
class Pair:
    small: Run
    large: Run

    @property
    def ms_per_request(self) -> float:
        return 1000 * (self.large.cpu - self.small.cpu) / (self.large.completed - self.small.completed)


def measure_pair(case: Case, shorten: int) -> Pair:
    settings = Settings(ignore_schema=case.ignore_schema)
    sizes = SMALL, SMALL + case.extra // shorten
    return Pair(*(measure(case.client, size, CONCURRENCY, settings) for size in sizes))


def print_results(results: dict[str, list[Pair]]) -> None:
    slopes = {name: [pair.ms_per_request for pair in pairs] for name, pairs in results.items()}
    cost = {name: median(values) for name, values in slopes.items()}
    print_table(
        ["client", "ms per request", "range", "x floor", "start-up, s", "peak MB", "requests"],
        (
            [
                name,
                f"{cost[name]:.3f}",
                f"{min(slopes[name]):.3f} to {max(slopes[name]):.3f}",
                f"{cost[name] / cost['floor']:.2f}" if "floor" in cost else "",
                f"{median(pair.small.first_request for pair in pairs):.2f}",
                f"{max(pair.large.peak_mb for pair in pairs):.0f}",
                f"{pairs[0].large.completed:,}",
            ]
            for name, pairs in results.items()
        ),
    )
    targets = [
        [f"{name} / {other}", f"{ratio:.2f}", f"at most {most}", verdict(ratio <= most)]
        for name in cost
        for other, most in TARGETS.items()
        if name.startswith("evald") and other in cost
        for ratio in [cost[name] / cost[other]]
    ]
    if targets:
        print_table(["CPU per request", "measured", "target", "result"], targets)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument(
        "--quick", action="store_true", help="one repeat in place of five, at a quarter the size"
    )
    arguments = parser.parse_args()
    repeats, shorten = (1, 4) if arguments.quick else (5, 1)

    results: dict[str, list[Pair]] = {name: [] for name in arguments.clients}
    for name in results:
        warm_up(CASES[name].client)
    for _ in range(repeats):  # interleaved, so that drift in the machine's speed falls on all alike
        for name, pairs in results.items():
            pairs.append(measure_pair(CASES[name], shorten))

    print(
        f"User and system CPU, {CONCURRENCY} at once, no latency, median of {repeats}. Start-up is the time "
        f"to the first of {SMALL} requests; peak memory is that of the large run.\n"
    )
    print_results(results)


if __name__ == "__main__":
    main()
