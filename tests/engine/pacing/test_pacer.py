"""The pacer's promises to a lane, on a virtual clock."""

import asyncio
import functools
import math

import pytest

from bench.harness.simulation import Provider, Scenario, drive, limited
from bench.harness.virtual_time import run_virtually
from evald.engine.backend import Delivery
from evald.engine.pacing import EndpointPacer
from evald.study.profiles import Profile
from evald.study.settings import Endpoint
from evald.wire.messages import Cause, Failure, Limits, Quota, Reply


def virtual(test):
    return functools.wraps(test)(lambda **arguments: run_virtually(test(**arguments)))


def endpoint(profile=(), **settings):
    profile = Profile(description="", dialect="none", **dict(profile))
    return EndpointPacer(Endpoint(name="e", provider="e", profile=profile, **settings))


def delivery(output=100, limits=None):
    return Delivery(Reply("", "end", input_tokens=100, output_tokens=output), limits=limits)


def now():
    return asyncio.get_running_loop().time()


async def ask(pacer, count, result=None):
    for _ in range(count):
        pacer.settle(await pacer.admit(100, 1000), result or delivery())


@virtual
async def test_runs_that_name_one_model_share_its_pacer():
    pacers = endpoint()
    assert pacers.for_model("a") is pacers.for_model("a")
    assert pacers.for_model("a") is not pacers.for_model("b")


@virtual
async def test_waiters_are_served_in_turn():
    pacer, order = endpoint(rpm=600).for_model("m"), []

    async def lane(name):
        for _ in range(20):
            await ask(pacer, 1)
            order.append(name)

    await asyncio.gather(*map(lane, "abc"))
    assert all(set(order[at : at + 3]) == set("abc") for at in range(3, 54))


@virtual
async def test_rpm_is_shared_by_the_models_of_an_endpoint():
    pacers = endpoint(rpm=600)
    await asyncio.gather(ask(pacers.for_model("a"), 100), ask(pacers.for_model("b"), 100))
    assert 19.8 < now() < 20.6


@pytest.mark.parametrize("output", [20, 900])
@virtual
async def test_tpm_counts_the_tokens_reported(output):
    await ask(endpoint(tpm=60_000).for_model("m"), 500, delivery(output))
    assert now() == pytest.approx(500 * (100 + output) / 1000, rel=0.03)


@virtual
async def test_retry_after_holds_its_model_and_no_other():
    pacers = endpoint(concurrency=1, rpm=6000)
    await ask(pacers.for_model("a"), 1, Failure(Cause.RATE_LIMIT, "429", retry_after=30))
    held = asyncio.create_task(ask(pacers.for_model("a"), 1))
    await ask(pacers.for_model("b"), 50)
    assert now() < 1
    await held
    assert 30 <= now() < 31


@virtual
async def test_the_pace_comes_back_after_a_spell_of_nothing_but_429s():
    pacer, refusals = endpoint().for_model("m"), 0
    while now() < 20:
        await ask(pacer, 1, Failure(Cause.RATE_LIMIT, "429"))
        refusals += 1
    await ask(pacer, 1000)
    assert refusals < 12
    assert now() < 35


@pytest.mark.parametrize("settings", [{}, {"rpm": 60}, {"tpm": 6000}])
@virtual
async def test_a_cancelled_waiter_takes_nothing_with_it(settings):
    pacer = endpoint(concurrency=1, **settings).for_model("m")
    for steps in range(6):  # cancelled at each point of being let in
        ticket = await pacer.admit(10, 10)
        waiter = asyncio.create_task(pacer.admit(10, 10))
        await asyncio.sleep(0.5 * steps)
        pacer.settle(ticket, None)
        for _ in range(steps // 2):
            await asyncio.sleep(0)
        waiter.cancel()
        (admitted,) = await asyncio.gather(waiter, return_exceptions=True)
        if not waiter.cancelled():
            pacer.settle(admitted, None)
    await asyncio.wait_for(pacer.admit(10, 10), 5)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(pacer.admit(10, 10), 60)


@virtual
async def test_a_request_larger_than_the_token_limit_still_goes():
    pacer = endpoint(tpm=1000).for_model("m")
    await pacer.admit(5000, 100)
    assert now() < 1


@virtual
async def test_a_profile_with_a_fixed_concurrency_gets_it_all_at_once():
    pacer = endpoint({"concurrency": 32}).for_model("m")
    for _ in range(32):
        await pacer.admit(10, 10)
    assert now() < 0.001
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(pacer.admit(10, 10), 60)


@pytest.mark.parametrize("rate", [None, 0, -1, math.inf, math.nan])
@virtual
async def test_a_limit_that_is_no_rate_is_ignored(rate):
    await ask(endpoint().for_model("m"), 100, delivery(limits=Limits(requests=Quota(rate, 0))))
    assert now() < 1


@virtual
async def test_the_cap_is_charged_only_under_a_token_limit():
    up_front = {"cap_charged_up_front": True}
    assert endpoint(up_front, tpm=1e5).for_model("m").charges_cap
    assert not endpoint(tpm=1e5).for_model("m").charges_cap
    pacer = endpoint(up_front, rpm=60).for_model("m")
    assert not pacer.charges_cap
    await ask(pacer, 1, delivery(limits=Limits(tokens=Quota(1000, 50_000))))
    assert pacer.charges_cap


@pytest.mark.parametrize("seed", range(100, 106))
@virtual
async def test_requests_that_overtake_each_other_do_not_look_like_a_charged_cap(seed):
    settings = {"unit": "tokens", "limiter": "sliding", "told": "headers", "seed": seed}
    scenario = Scenario(500, 0.1, rate=100, spread=0.3, **settings)
    pacer = EndpointPacer(scenario.endpoint()).for_model("m")
    await drive(pacer, Provider(scenario))
    assert not pacer.charges_cap


@pytest.mark.parametrize("window", [1, 60])
@pytest.mark.parametrize("unit", ["tokens", "caps"])
@virtual
async def test_whether_the_cap_is_charged_is_learnt_from_what_remains(unit, window):
    scenario = limited(10, 0.3, told="headers", unit=unit, spread=0.5, window=window)
    pacer = EndpointPacer(scenario.endpoint()).for_model("m")
    await drive(pacer, Provider(scenario))
    assert pacer.charges_cap == (unit == "caps")
