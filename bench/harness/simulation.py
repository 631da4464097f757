"""evald's lane and pacer against a simulated provider, on a virtual clock."""

import asyncio
import math
import random
from collections import Counter
from dataclasses import dataclass, field
from itertools import count, repeat
from types import SimpleNamespace
from typing import Literal

from evald.engine.admission import Admission
from evald.engine.backend import Delivery
from evald.engine.job import Attempt
from evald.engine.lane import Lane
from evald.engine.pacing import EndpointPacer, ModelPacer
from evald.study.profiles import Profile
from evald.study.settings import Endpoint, Method, Model
from evald.wire.messages import Cause, Failure, Limits, Message, Quota, Reply, Request

from .limiters import LIMITERS
from .virtual_time import run_virtually

INPUT_TOKENS, OUTPUT_TOKENS, CAP = 300, 200, 2000
PROMPT_ESTIMATE = 260  # the client's count is never the server's


@dataclass(frozen=True)
class Scenario:
    requests: int
    latency: float = 0.5  # the mean, without queueing
    spread: float = 0.0  # sigma of the log of a reply's length, which its latency follows
    round_trip: float = 0.02  # all that a refusal takes
    rate: float | None = None  # requests a second, or so many average requests' worth of tokens
    unit: Literal["requests", "tokens", "caps"] = "requests"
    limiter: str = "bucket"
    window: float = 1.0
    told: Literal["hidden", "headers", "configured"] = "hidden"
    retry_after: bool = True
    change: tuple[float, float] | None = None  # the time at which the rate changes, and its new value
    others: float = 0.0  # the share of the limit that someone else uses
    overstated: bool = False  # "remaining" is for a minute, though a shorter window is enforced
    stray_429s: float = 0.0
    early_429s: range = range(0)  # the arrivals, counted from 0, that are refused whatever the pace
    stray_wait: float | None = 1
    stray_500s: float = 0.0
    stalls: float = 0.0  # the share of each tenth of a second for which the process gets no CPU, on average
    slots: int | None = None
    slowdown: float = 0.0  # a full batch takes 1 + this times as long
    loading: float = 0.0  # seconds before the first request is served
    concurrency: int | None = None
    first_concurrency: int | None = None
    hosted: bool = False
    seed: int = 0

    @property
    def unit_cost(self) -> float:
        return {"requests": 1, "tokens": INPUT_TOKENS + OUTPUT_TOKENS, "caps": INPUT_TOKENS + CAP}[self.unit]

    @property
    def ideal_seconds(self) -> float:
        if self.rate is None:
            served = min(self.slots or math.inf, self.concurrency or math.inf)
            return self.requests / served * self.latency * (1 + self.slowdown) + self.latency
        at, later = self.change or (0, self.rate)
        return at + (self.requests / (1 - self.others) - at * self.rate) / later + self.latency

    def endpoint(self) -> Endpoint:
        per_minute = self.rate * self.unit_cost * 60 if self.told == "configured" else None
        profile = Profile(
            description="simulated",
            dialect="none",
            self_hosted=not self.hosted,
            first_concurrency=self.first_concurrency,
            cap_charged_up_front=self.unit == "caps" and self.told == "configured",
        )
        limit = {"rpm" if self.unit == "requests" else "tpm": per_minute}
        return Endpoint(name="sim", provider="sim", profile=profile, concurrency=self.concurrency, **limit)


def limited(rate: float, latency: float, *, then: float | None = None, **settings) -> Scenario:
    """A run of 30 s, 50 latencies or 5 windows, whichever is longest. Half way, the rate becomes `then`."""
    seconds = max(30, 50 * latency, 5 * settings.get("window", 1))
    requests = round((rate + (then or rate)) / 2 * seconds * (1 - settings.get("others", 0)))
    return Scenario(requests, latency, rate=rate, change=then and (seconds / 2, then), **settings)


@dataclass
class Outcome:
    scenario: Scenario
    seconds: float = 0.0
    refusals: list[float] = field(default_factory=list)  # when, for 429s that the limit caused
    longest_wait: float = 0.0  # the most that one question was told to wait, over all its attempts
    arrivals: list[tuple[float, int]] = field(default_factory=list)  # when, and how many were then held

    @property
    def time_ratio(self) -> float:
        return self.seconds / self.scenario.ideal_seconds

    @property
    def seconds_lost(self) -> float:
        return self.seconds - self.longest_wait - self.scenario.latency

    @property
    def allowed(self) -> tuple[float, float]:
        """The most that the time ratio and the refused share should be."""
        return (1.10, 0.05) if self.scenario.told == "hidden" or self.scenario.others else (1.05, 0.01)

    @property
    def on_target(self) -> bool:
        return self.time_ratio <= self.allowed[0] and self.refused_share <= self.allowed[1]

    @property
    def refused_share(self) -> float:
        return len(self.refusals) / self.scenario.requests


class Provider:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.outcome = Outcome(scenario)
        self._random = random.Random(scenario.seed)
        self._loop = asyncio.get_running_loop()
        self._limiter = scenario.rate and LIMITERS[scenario.limiter](
            scenario.rate * scenario.unit_cost, scenario.window, self._random.random()
        )
        self._others_at = 0.0
        self._slots = asyncio.Semaphore(scenario.slots or 1 << 30)
        self._held = 0
        self._arrival = count()
        if scenario.stalls:
            self._stall()
        self._waits: Counter[asyncio.Task] = Counter()  # a question keeps its task through its retries

    def _stall(self) -> None:
        self._loop.call_later(0.1, self._stall)
        self._loop.freeze(self._random.uniform(0, 0.2 * self.scenario.stalls))

    async def send(self, request: Request) -> Delivery:
        scenario = self.scenario
        await asyncio.sleep(scenario.round_trip * self._random.uniform(0.4, 0.6))
        length = self._random.lognormvariate(-(scenario.spread**2) / 2, scenario.spread)
        output = max(round(OUTPUT_TOKENS * length), 1)
        try:
            limits = self._admit(INPUT_TOKENS + output if scenario.unit == "tokens" else scenario.unit_cost)
        except Failure as failure:
            task = asyncio.current_task()
            self._waits[task] += failure.retry_after or 0
            self.outcome.longest_wait = max(self.outcome.longest_wait, self._waits[task])
            await asyncio.sleep(scenario.round_trip / 2)
            raise
        self._held += 1
        self.outcome.arrivals.append((self._loop.time(), self._held))
        async with self._slots:
            load = min(self._held / (scenario.slots or math.inf), 1)
            serving = (scenario.latency * length - scenario.round_trip / 2) * (1 + scenario.slowdown * load)
            await asyncio.sleep(max(scenario.loading - self._loop.time(), 0) + serving)
        self._held -= 1
        return Delivery(Reply("", "end", input_tokens=INPUT_TOKENS, output_tokens=output), limits=limits)

    def _admit(self, cost: float) -> Limits | None:
        scenario, limiter, now = self.scenario, self._limiter, self._loop.time()
        if self._random.random() < scenario.stray_500s:
            raise Failure(Cause.TRANSIENT, "HTTP 500")
        if next(self._arrival) in scenario.early_429s or self._random.random() < scenario.stray_429s:
            raise Failure(Cause.RATE_LIMIT, "HTTP 429", retry_after=scenario.stray_wait)
        if not limiter:
            return None
        if scenario.change and now >= scenario.change[0]:
            limiter.rate = scenario.change[1] * scenario.unit_cost
        while scenario.others and self._others_at <= now:
            limiter.remaining(self._others_at)
            limiter.take(self._others_at, scenario.unit_cost)
            self._others_at += scenario.unit_cost / (limiter.rate * scenario.others)
        if limiter.remaining(now) >= cost:
            limiter.take(now, cost)
            return self._headers(now)
        self.outcome.refusals.append(now)
        wait = math.ceil(limiter.wait(now, cost)) if scenario.retry_after else None
        raise Failure(Cause.RATE_LIMIT, "HTTP 429", retry_after=wait, limits=self._headers(now))

    def _headers(self, now: float) -> Limits | None:
        scenario, limiter = self.scenario, self._limiter
        if scenario.told != "headers":
            return None
        unenforced = (60 - scenario.window) * limiter.rate if scenario.overstated else 0
        quota = Quota(limiter.rate, max(math.floor(limiter.remaining(now) + unenforced), 0))
        return Limits(requests=quota) if scenario.unit == "requests" else Limits(tokens=quota)


class _Question:
    """A job whose reply is thrown away."""

    request = Request("m", (Message("user", "?" * 4 * (PROMPT_ESTIMATE - 8)),), CAP)
    stored = SimpleNamespace(key="")
    sample = cut_at = answered = 0
    turn = "question"

    def accept(self, attempt: Attempt) -> None:
        self.answered += 1


async def drive(pacer: ModelPacer, provider: Provider) -> Outcome:
    """A real lane, with its admission and retries, but no journal."""

    def on_trouble(lane: Lane, error: Exception) -> None:
        troubles.append(error)
        lane.stop()

    scenario, question, troubles = provider.scenario, _Question(), []
    # The paper's protocol keeps the output cap fixed.
    model = Model(label="m", name="m", endpoint=scenario.endpoint(), method=Method(protocol="paper"))
    ledger = SimpleNamespace(refused_settings=(), served_model=None)
    run = SimpleNamespace(ledgers={"m": ledger}, append=lambda record: None)
    lane = Lane(
        run,
        model,
        provider,
        Admission(model, pacer, None, None),
        notify=lambda message: None,
        on_trouble=on_trouble,
    )
    loop = asyncio.get_running_loop()
    began = loop.time()
    await lane.drive(repeat(question, scenario.requests))
    if question.answered != scenario.requests:
        raise RuntimeError(f"{question.answered} answered in {scenario}: {troubles}")
    provider.outcome.seconds = loop.time() - began
    return provider.outcome


def simulate(scenario: Scenario) -> Outcome:
    async def main() -> Outcome:
        return await drive(EndpointPacer(scenario.endpoint()).for_model("m"), Provider(scenario))

    return run_virtually(main())
