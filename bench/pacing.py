"""Time against the ideal, and 429s, under rate limits: a simulated grid, then real commands beside peers."""

import argparse
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from statistics import fmean, median

from harness.clients import CLIENTS, Client, Evald
from harness.limiters import LIMITERS
from harness.markdown import print_table, verdict
from harness.measure import attempt
from harness.mock import Settings
from harness.simulation import Scenario, limited, simulate
from harness.virtual_time import run_virtually

from evald.engine.backend import Delivery
from evald.engine.pacing import EndpointPacer
from evald.wire.messages import Reply

RATES, LATENCIES = (5, 20, 100, 500), (0.1, 1, 10)
PEERS, PEER_CONCURRENCY = ("inspect-ai", "lm-eval"), 64
REAL_CASES = [(20, 0.5), (50, 0.2)]  # requests a second, and latency
TOLD = ["hidden", "headers", "configured"]
PARTS = ["limits", "scatter", "servers", "overhead", "real"]


def grid(told: str, limiter: str, most_requests: int, seed: int) -> Iterator[tuple[str, list[Scenario]]]:
    common = {"told": told, "limiter": limiter}

    def over(rates=RATES, latencies=LATENCIES, factor=None, **settings) -> list[Scenario]:
        scenarios = [
            limited(rate, latency, then=factor and rate * factor, seed=seed + number, **common, **settings)
            for number, (rate, latency) in enumerate(product(rates, latencies))
        ]
        return [scenario for scenario in scenarios if scenario.requests <= most_requests]

    yield "1 s window", over()
    yield "1 s window, --concurrency 8192", over(concurrency=8192)
    yield "1 s window, 40% of the time without CPU", over(RATES[1:3], LATENCIES[:1], stalls=0.4)
    yield "60 s window", over(RATES[:3], window=60)
    yield "tokens, 1 s window", over(RATES[1:3], unit="tokens", spread=0.3)
    yield "tokens, 60 s window", over(RATES[:2], unit="tokens", spread=0.3, window=60)
    if told != "configured":
        yield "limit halves", over((10, 100), factor=0.5)
        yield "limit doubles", over((5, 100), factor=2)
    if told == "hidden":
        yield "a 429 takes 150 ms", over(RATES[:3], LATENCIES[1:2], round_trip=0.15, hosted=True)
        yield "5% scattered 429s too", over(RATES[:3], LATENCIES[:2], stray_429s=0.05)
        yield "20% scattered 429s too", over(RATES[:3], LATENCIES[:2], stray_429s=0.2)
        yield "1 to 3 a second", over((1, 2, 3), LATENCIES[:2])


def limits(ways: list[str], quick: bool, seed: int) -> None:
    rows = []
    for told, limiter in product(ways, LIMITERS):
        for name, scenarios in grid(told, limiter, 3000 if quick else 250_000, seed):
            outcomes = [simulate(scenario) for scenario in scenarios]
            times = [outcome.time_ratio for outcome in outcomes]
            refused = [outcome.refused_share for outcome in outcomes]
            met = sum(outcome.on_target for outcome in outcomes)
            figures = (
                f"{fmean(times):.2f}",
                f"{max(times):.2f}",
                f"{fmean(refused):.1%}",
                f"{max(refused):.1%}",
            )
            rows.append([told, limiter, name, *figures, f"{met} of {len(outcomes)}"])
    print("Simulated limits. The ideal is requests / rate + one latency; a 429 comes back in 20 ms.\n")
    header = ["limit", "enforced by", "case", "time / ideal", "worst", "429s", "worst", "on target"]
    print_table(header, rows)


def scatter(first_seed: int) -> None:
    rows = []
    for share, kind in product((0.02, 0.2), ("stray_429s", "stray_500s")):
        scenarios = [
            Scenario(3200, 1, concurrency=32, seed=first_seed + seed, **{kind: share}) for seed in range(5)
        ]
        times = [simulate(scenario).time_ratio for scenario in scenarios]
        rows.append(
            [f"{share:.0%} {kind.removeprefix('stray_')}", f"{fmean(times):.2f}", f"{max(times):.2f}"]
        )
    print("Simulated failures that no limit causes: 3,200 requests, 32 at once, 1 s each, five seeds.\n")
    print_table(["failures", "time / ideal", "worst"], rows)
    cases = {"the first 3": {"early_429s": range(3)}, "10%": {"stray_429s": 0.1}, "20%": {"stray_429s": 0.2}}
    rows = []
    for (name, settings), wait in product(cases.items(), (1, 2, 30)):
        lost = sorted(
            simulate(Scenario(count, 0.3, stray_wait=wait, seed=first_seed + seed, **settings)).seconds_lost
            for count, seed in product((10, 60, 300), range(20))
        )
        rows.append([name, str(wait), *(f"{seconds:.1f}" for seconds in (median(lost), lost[-4], lost[-1]))])
    print("Simulated runs of 10 to 300 requests with 429s and no limit: seconds beyond the waits told.\n")
    print_table(["refused", "Retry-After", "median", "95th percentile", "worst"], rows)


def servers() -> None:
    rows = []
    for slots, spread in product((1, 8, 256), (0, 0.5)):
        outcome = simulate(Scenario(max(50 * slots, 400), 1, slots=slots, spread=spread))
        held = [count for _, count in outcome.arrivals]
        late = fmean(held[len(held) // 2 :])
        rows.append([str(slots), f"{spread:g}", f"{outcome.time_ratio:.2f}", str(max(held)), f"{late:.0f}"])
    print("A simulated server with so many slots and an unbounded queue, with nothing configured.\n")
    print_table(
        ["slots", "spread of log length", "time / ideal", "most in flight", "in the second half"], rows
    )
    rows = [
        [str(count), *(f"{simulate(Scenario(count, wait)).seconds / wait:.1f}" for wait in LATENCIES)]
        for count in (20, 300)
    ]
    print("A simulated small run with no limit, in latencies.\n")
    print_table(["requests", *(f"at {latency:g} s" for latency in LATENCIES)], rows)


def overhead() -> None:
    async def microseconds(count: int = 100_000) -> float:
        pacer = EndpointPacer(Scenario(count).endpoint()).for_model("m")
        delivery = Delivery(Reply("", "end", input_tokens=300, output_tokens=200))
        began = time.process_time()
        for _ in range(count):
            pacer.settle(await pacer.admit(300, 2000), delivery)
        return (time.process_time() - began) / count * 1e6

    print(f"Admitting and settling one request takes {run_virtually(microseconds()):.1f} µs of CPU.\n")


@dataclass(frozen=True)
class Unconfigured(Evald):
    def command(self, url: str, concurrency: int) -> list[str]:
        words = super().command(url, concurrency)
        at = words.index("--concurrency")
        return words[:at] + words[at + 2 :]


def real_row(name: str, client: Client, told: str, rate: float, latency: float, seconds: float) -> list[str]:
    questions = round(rate * seconds)
    settings = Settings(latency=latency, rate_limit=rate, rate_limit_headers=told == "headers")
    run = attempt(client, questions, PEER_CONCURRENCY, settings)
    arrivals, refused = run.traffic.arrivals, run.traffic.rate_limited / questions
    case = [f"{rate:g}/s, {latency:g} s", told, name]
    if run.completed < questions:
        return [*case, "gave up", f"{refused:.1%}", str(questions - run.completed), verdict(False)]
    ratio = (arrivals[-1] - arrivals[0] + latency) / (seconds + latency)
    most_time, most_refused = (1.10, 0.05) if told == "hidden" else (1.05, 0.01)
    return [
        *case,
        f"{ratio:.2f}",
        f"{refused:.1%}",
        "0",
        verdict(ratio <= most_time and refused <= most_refused),
    ]


def real(peers: list[str], quick: bool) -> None:
    seconds, rows = 10 if quick else 30, []
    for rate, latency in REAL_CASES[: 1 if quick else None]:
        configured = Unconfigured(flags=("--no-report", "--rpm", str(rate * 60)))
        runs = [("evald", Unconfigured(), "hidden"), ("evald", Unconfigured(), "headers")]
        runs += [("evald", configured, "configured"), *((name, CLIENTS[name], "hidden") for name in peers)]
        rows += [real_row(*run, rate, latency, seconds) for run in runs]
    print(
        f"Real commands for {seconds} s against a token bucket of one second, timed from the first request. "
        f"Peers have {PEER_CONCURRENCY} connections and their default retries.\n"
    )
    print_table(["limit, latency", "told", "client", "time / ideal", "429s", "lost", "target"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--told", nargs="+", choices=TOLD, default=TOLD, help="which simulated limits")
    parser.add_argument("--seed", type=int, default=0, help="of the simulated limits and scatter")
    parser.add_argument("--quick", action="store_true", help="small simulated runs; one real case of 10 s")
    arguments = parser.parse_args()
    parts = {
        "limits": lambda: limits(arguments.told, arguments.quick, arguments.seed),
        "scatter": lambda: scatter(arguments.seed),
        "servers": servers,
        "overhead": overhead,
        "real": lambda: real(arguments.peers, arguments.quick),
    }
    for name in arguments.parts:
        parts[name]()


if __name__ == "__main__":
    main()
