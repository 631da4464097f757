import asyncio
import itertools

import pytest

from tests.support.daemon import Daemon, endpoint, eventually
from tests.support.server import FakeServer, verdict

CONFIG = """
[endpoints.hf]

[models]
listed = ["allowed"]

[prices]
"paid/*" = { input = 1000, output = 2000 }

[limits]
max_cost = 500
body_mb = 2
unpacked_mb = 4
requests_per_run = 50_000

[server]
public_urls = ["https://evald.example.org"]
"""
_numbers = itertools.count()


class Gate:
    """Holds each reply at the fake server until the test lets it through."""

    def __init__(self, allowed=0):
        self.allowed, self.waiting, self._passed = allowed, 0, 0

    async def __call__(self, call):
        self.waiting += 1
        try:
            while self._passed >= self.allowed:  # noqa: ASYNC110 (the test sets it from another thread)
                await asyncio.sleep(0.005)
        finally:
            self.waiting -= 1
        self._passed += 1
        return verdict()

    def open(self):
        self.allowed = float("inf")

    def wait_for(self, waiting):
        eventually(lambda: self._passed >= self.allowed and self.waiting == waiting)


@pytest.fixture(scope="package")
def models():
    """One fake server for the shared daemon. How it answers depends on the model's name."""
    behaviours = {}
    with FakeServer(lambda call: behaviours.get(call.model, lambda _: verdict())(call)) as server:
        server.behaviours = behaviours
        yield server


@pytest.fixture(scope="package")
def daemon(models, tmp_path_factory):
    config = endpoint("gpu", models, concurrency=4) + endpoint("paid", models) + endpoint("listed", models)
    config += endpoint("hosted", models, provider="openai") + CONFIG
    with Daemon(tmp_path_factory.mktemp("daemon"), config, {"OPENAI_API_KEY": "sk-operators-key"}) as running:
        yield running


@pytest.fixture
def model(models):
    """Makes a model of this test's own, and gives its ENDPOINT/MODEL."""

    def model(respond=lambda call: verdict(), at="gpu"):
        models.behaviours[name := f"m{next(_numbers)}"] = respond
        return f"{at}/{name}"

    return model


@pytest.fixture
def calls(models):
    return lambda label: [call for call in models.calls if call.model == label.partition("/")[2]]
