"""Runs against simulated providers, on a virtual clock."""

import pytest

from bench.harness.simulation import Scenario, limited, simulate

LIMITERS = ["bucket", "fixed", "sliding"]


def assert_near_ideal(scenario, *, time, refused):
    outcome = simulate(scenario)
    assert outcome.time_ratio <= time
    assert outcome.refused_share <= refused


@pytest.mark.parametrize("limiter", LIMITERS)
@pytest.mark.parametrize(("rate", "latency"), [(5, 0.1), (5, 10), (37, 0.5), (200, 0.6)])
@pytest.mark.parametrize(
    ("told", "time", "refused"), [("hidden", 1.10, 0.05), ("headers", 1.05, 0.01), ("configured", 1.05, 0.01)]
)
def test_a_request_limit_is_kept_and_used(told, time, refused, rate, latency, limiter):
    assert_near_ideal(limited(rate, latency, told=told, limiter=limiter), time=time, refused=refused)


@pytest.mark.parametrize("limiter", ["fixed", "sliding"])
@pytest.mark.parametrize("retry_after", [True, False])
def test_a_hidden_window_of_a_minute_is_waited_out(limiter, retry_after):
    scenario = limited(10, 1, limiter=limiter, window=60, retry_after=retry_after)
    assert_near_ideal(scenario, time=1.10, refused=0.06)


@pytest.mark.parametrize("limiter", LIMITERS)
def test_three_requests_a_minute(limiter):
    assert_near_ideal(Scenario(200, 1, rate=0.05, window=60, limiter=limiter), time=1.10, refused=0.10)


@pytest.mark.parametrize("then", [15, 60])
@pytest.mark.parametrize(("told", "time", "refused"), [("hidden", 1.10, 0.05), ("headers", 1.05, 0.01)])
def test_a_limit_that_changes_is_followed(told, time, refused, then):
    assert_near_ideal(limited(30, 0.3, then=then, told=told), time=time, refused=refused)


@pytest.mark.parametrize("limiter", ["fixed", "sliding"])
@pytest.mark.parametrize("then", [20, 80])
def test_a_hidden_window_that_changes_is_followed(then, limiter):
    assert_near_ideal(limited(40, 1, then=then, limiter=limiter), time=1.10, refused=0.05)


@pytest.mark.parametrize("unit", ["tokens", "caps"])
@pytest.mark.parametrize(
    ("told", "time", "refused"), [("hidden", 1.10, 0.05), ("headers", 1.05, 0.01), ("configured", 1.05, 0.01)]
)
def test_a_token_limit_is_kept_and_used(told, time, refused, unit):
    assert_near_ideal(limited(30, 0.3, told=told, unit=unit, spread=0.3), time=time, refused=refused)


@pytest.mark.parametrize("limiter", ["bucket", "fixed"])
@pytest.mark.parametrize(
    ("told", "time", "refused"), [("hidden", 1.10, 0.05), ("headers", 1.05, 0.01), ("configured", 1.05, 0.01)]
)
def test_a_busy_machine_makes_up_for_its_delays(told, time, refused, limiter):
    assert_near_ideal(limited(60, 0.3, told=told, limiter=limiter, stalls=0.3), time=time, refused=refused)


def test_a_high_concurrency_ceiling_does_not_flood_a_hidden_limit():
    assert_near_ideal(limited(20, 2, concurrency=4096), time=1.10, refused=0.05)


def test_a_key_that_others_use_too():
    assert_near_ideal(limited(50, 0.3, told="headers", others=0.4), time=1.10, refused=0.05)


def test_headers_that_report_a_minute_while_a_second_is_enforced():
    assert_near_ideal(limited(50, 0.3, told="headers", overstated=True), time=1.05, refused=0.01)


@pytest.mark.parametrize("limiter", LIMITERS)
def test_a_small_run_spends_what_remains_of_the_minute(limiter):
    outcome = simulate(Scenario(300, 1, rate=500 / 60, window=60, limiter=limiter, told="headers"))
    assert outcome.seconds < 6  # an even pace takes 36 s
    assert not outcome.refusals


def test_scattered_server_errors_do_not_slow_the_pace():
    assert_near_ideal(limited(50, 0.3, stray_500s=0.2), time=1.10, refused=0.05)


@pytest.mark.parametrize("wait", [None, 1])
@pytest.mark.parametrize("share", [0.02, 0.05, 0.2])
def test_scattered_429s_do_not_collapse_the_pace(share, wait):
    # Mistaken for a limit at the start, they would hold the pace at a few requests a second or less.
    for seed in range(20):
        assert simulate(Scenario(300, 0.2, stray_429s=share, stray_wait=wait, seed=seed)).seconds < 15


@pytest.mark.parametrize("wait", [1, 2, 30])
@pytest.mark.parametrize("refused", [1, 3, 6])
@pytest.mark.parametrize("requests", [10, 300])
def test_429s_on_the_first_requests_cost_their_waits_and_no_more(requests, refused, wait):
    outcome = simulate(Scenario(requests, 0.3, early_429s=range(refused), stray_wait=wait))
    assert outcome.seconds < 2 * wait + 2.5


@pytest.mark.parametrize("wait", [2, 30])
def test_a_lone_429_with_a_long_wait_teaches_no_rate(wait):
    assert simulate(Scenario(300, 0.3, early_429s=range(5, 6), stray_wait=wait)).seconds_lost < 2


@pytest.mark.parametrize("share", [0.1, 0.2])
def test_scattered_429s_with_a_longer_wait_cost_a_few_seconds(share):
    for seed in range(10):
        assert simulate(Scenario(100, 0.3, stray_429s=share, stray_wait=2, seed=seed)).seconds_lost < 6


@pytest.mark.parametrize("limiter", LIMITERS)
def test_a_limit_is_found_among_scattered_429s(limiter):
    assert_near_ideal(limited(50, 1, limiter=limiter, stray_429s=0.05), time=1.10, refused=0.05)


@pytest.mark.parametrize("rate", [20, 100])
def test_a_bucket_that_holds_a_tenth_of_a_second(rate):
    assert_near_ideal(limited(rate, 0.3, window=0.1), time=1.10, refused=0.05)
