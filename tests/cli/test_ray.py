"""What `--ray` refuses before Ray is loaded. The tests on a cluster are in tests/real."""

import sys

import pytest

from evald.errors import InputError
from tests.support.cli import evald
from tests.support.runs import questions, write_questions


@pytest.fixture(autouse=True)
def without_ray(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)


def test_the_missing_extra_is_named(ask, server, out):
    with pytest.raises(InputError, match=r"--ray needs the extra 'ray'.*pip install"):
        ask(1, ray="auto")
    assert not out.exists() and not server.calls


@pytest.mark.parametrize(
    ("placement", "said"),
    [
        ({"locl": {}}, "'locl', which is no endpoint; did you mean 'local'"),
        ({"local": {"worker": 2}}, "did you mean 'workers'"),
        ({"local": {"workers": 0}}, "workers"),
        ({"local": [{}, {}, {}]}, "has 3 entries, and its base_url 2"),
    ],
)
def test_a_mistaken_placement(ask, server, placement, said):
    with pytest.raises(InputError, match=said):
        ask(1, ray="auto", placement=placement, base_url=[server.url, f"{server.url}/"])


def test_a_local_run_ignores_placement(ask):
    assert ask(2, placement={"local": [{"labels": {"site": "a"}}, {"labels": {"site": "b"}}]}).complete


def test_a_query_is_kept_off_the_command_line_that_ray_would_store(server, tmp_path, out):
    bank = write_questions(tmp_path / "bank.jsonl", questions(1))
    target = ["-m", "local/m", "--base-url", f"{server.url}?code=hunter2", "--out", out]
    done = evald("batch", bank, *target, "--ray", "no address", status=2)
    assert "Ray stores and shows the command line" in done.stderr and "hunter2" not in done.stderr
