"""Simulated servers with no rate limit."""

from statistics import fmean

import pytest

from bench.harness.simulation import Scenario, simulate


def held_late(outcome):
    held = [count for _, count in outcome.arrivals]
    return held[len(held) // 2 :]


@pytest.mark.parametrize("spread", [0, 0.5, 1])
@pytest.mark.parametrize("first", [None, 2])
def test_a_server_with_one_slot_is_kept_busy_and_not_buried(first, spread):
    held = held_late(simulate(Scenario(400, 1, slots=1, spread=spread, first_concurrency=first)))
    assert fmean(held) <= 20
    assert sum(count == 1 for count in held) < 0.05 * len(held)  # these found the server idle


@pytest.mark.parametrize(("spread", "slowdown"), [(0, 0), (1, 0), (0.5, 3)])
def test_a_batching_server_is_kept_full(spread, slowdown):
    held = held_late(simulate(Scenario(8000, 1, slots=256, spread=spread, slowdown=slowdown)))
    assert sum(count < 256 for count in held) < 0.1 * len(held)
    assert fmean(held) < 256 * 6


def test_the_time_that_a_model_takes_to_load_is_not_mistaken_for_its_latency():
    outcome = simulate(Scenario(400, 1, slots=1, loading=20, first_concurrency=2))
    assert fmean(held_late(outcome)) <= 20


@pytest.mark.parametrize("spread", [0, 1])
def test_noisy_lengths_are_not_mistaken_for_a_queue(spread):
    outcome = simulate(Scenario(5000, 5, spread=spread))
    assert outcome.arrivals[-1][0] < 4 * 5


@pytest.mark.parametrize(("requests", "latency", "most"), [(20, 1, 2.5), (300, 1, 4), (300, 10, 3.5)])
def test_a_small_run_takes_a_few_latencies(requests, latency, most):
    assert simulate(Scenario(requests, latency)).seconds < most * latency


def test_a_quick_server_is_not_held_to_the_ramp():
    assert simulate(Scenario(300, 0.005, round_trip=0.001)).seconds < 0.1


@pytest.mark.parametrize("concurrency", [1, 16, 1024])
def test_a_given_concurrency_is_reached_at_once_kept_and_never_passed(concurrency):
    outcome = simulate(Scenario(10 * concurrency, 1, concurrency=concurrency))
    assert max(count for _, count in outcome.arrivals) <= concurrency
    assert outcome.arrivals[concurrency - 1][0] < 1.2
    assert outcome.seconds < 10 + 1.3
