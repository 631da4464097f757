import os
from pathlib import Path

import pytest

import evald
from tests.support.cli import clean_environment
from tests.support.runs import questions
from tests.support.server import FakeServer

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """Other people's data, which lies beside the checkout and is never copied into it."""
    if not SHARED_DATA.is_dir():
        reason = "the third-party data is not in ../shared/data"
        if os.environ.get("EVALD_REQUIRE_SHARED"):
            pytest.fail(reason)
        pytest.skip(reason)
    return SHARED_DATA


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    for name in os.environ.keys() - clean_environment().keys():
        monkeypatch.delenv(name)


@pytest.fixture
def server():
    with FakeServer() as running:
        yield running


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def ask(server, out):
    """`evald.run` against the fake server, with so many made-up questions or the given ones."""

    def ask(asked, models="local/m", **options):
        asked = questions(asked) if isinstance(asked, int) else asked
        return evald.run(asked, models, **{"out": out, "base_url": server.url, "no_report": True, **options})

    return ask
