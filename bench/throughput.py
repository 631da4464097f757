"""Sustained requests and tokens a second against concurrency, as a share of concurrency / latency."""

import argparse
from statistics import fmean

from harness.clients import CLIENTS
from harness.markdown import print_table, verdict
from harness.measure import Run, measure, warm_up
from harness.mock import Settings

LATENCY = 1.0
CONCURRENCIES = [1, 4, 16, 64, 256, 1024, 2048, 4096]
TARGET = 0.95  # holds until the CPU is full
FULL_CPU = 0.9
HEADER = [
    "concurrency",
    "client",
    "requests/s",
    "tokens/s",
    "steady share",
    "whole-run share",
    "peak in flight",
    "client CPU",
    "mock CPU",
    f"steady share of {TARGET:.0%}",
]


def steady_rate(arrivals: list[float], concurrency: int) -> float:
    """Requests a second from the third round to the last but one, which leaves out connecting and draining.

    A fixed latency makes requests come in waves, and a count in a time window would depend on where its edges
    cut them. Whole rounds of `concurrency` requests are compared instead.
    """
    steady = arrivals[2 * concurrency : -concurrency]
    return (len(steady) - concurrency) / (fmean(steady[-concurrency:]) - fmean(steady[:concurrency]))


def row(name: str, concurrency: int, run: Run) -> list[str]:
    traffic = run.traffic
    ideal = concurrency / LATENCY
    rate = steady_rate(traffic.arrivals, concurrency)
    met = rate / ideal >= TARGET
    tokens_per_request = (traffic.input_tokens + traffic.output_tokens) / run.completed
    return [
        f"{concurrency:,}",
        name,
        f"{rate:,.1f}",
        f"{rate * tokens_per_request:,.0f}",
        f"{rate / ideal:.1%}",
        f"{run.completed / run.wall / ideal:.1%}",
        f"{traffic.peak_in_flight:,}",
        f"{run.cpu / run.wall:.0%}",
        f"{traffic.cpu / run.wall:.0%}",
        "CPU full" if not met and run.cpu / run.wall >= FULL_CPU else verdict(met),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", nargs="+", choices=CLIENTS, default=["evald", "floor"])
    parser.add_argument("--concurrency", nargs="+", type=int, default=CONCURRENCIES)
    parser.add_argument("--jitter", type=float, default=0, help="0.5 spreads latencies over 0.5 to 1.5 s")
    parser.add_argument("--quick", action="store_true", help="6 rounds of requests in place of 20")
    arguments = parser.parse_args()
    rounds = 6 if arguments.quick else 20

    for name in arguments.clients:
        warm_up(CLIENTS[name])
    settings = Settings(latency=LATENCY, jitter=arguments.jitter)
    rows = [
        row(name, concurrency, measure(CLIENTS[name], rounds * concurrency, concurrency, settings))
        for concurrency in arguments.concurrency
        for name in arguments.clients
    ]
    print(
        f"{rounds} x concurrency requests at a latency of {LATENCY:g} s ± {arguments.jitter:.0%}. "
        "Rates are for the steady state, and tokens are input plus output. "
        "Shares are of concurrency / latency. The whole run is from the start of the process to its exit, "
        "and CPU is the share of one core over that time.\n"
    )
    print_table(HEADER, rows)


if __name__ == "__main__":
    main()
