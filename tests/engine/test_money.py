import asyncio
import re

import pytest

from evald import InputError
from tests.support.cli import evald, start_evald
from tests.support.runs import journal, questions, write_questions
from tests.support.server import completion, error, verdict

PRICE = (10, 100)


def bill(calls, output):
    return sum(len(call.prompt) * PRICE[0] + output(call) * PRICE[1] for call in calls) / 1e6


def test_cost_is_tokens_times_price_and_self_hosting_is_free(server, ask):
    scores = ask(3, ["local/free", "local/paid"], price={"local/paid": PRICE}).scores()
    assert scores["cost"].to_list() == pytest.approx([0] * 3 + [(100 * 10 + 20 * 100) / 1e6] * 3)
    assert ask(3, "local/paid").scores()["cost"].to_list() == scores["cost"].to_list()


def test_a_listed_price_is_found_and_an_unknown_one_is_asked_for(server, ask, tmp_path):
    endpoints = {"openai": {"base_url": server.url}}
    with pytest.raises(InputError, match="--price 'openai/unheard-of=IN,OUT'"):
        ask(1, "openai/unheard-of", endpoints=endpoints, max_cost=1)
    assert not server.calls
    scores = ask(1, ["openai/gpt-4o", "openai/unheard-of"], endpoints=endpoints).scores()
    assert scores["cost"].to_list() == [pytest.approx((100 * 2.5 + 20 * 10) / 1e6), None]


@pytest.mark.parametrize("share_of_cap", [0.02, 1])
def test_the_cap_holds_over_resumes_whatever_the_replies_cost(server, ask, share_of_cap):
    def output(call):
        return int(call.cap * share_of_cap)

    server.respond = lambda call: completion(verdict(), tokens=(len(call.prompt), output(call)))
    for cap in (0.5, 0.5, 1.0):
        result = ask(400, ["local/m", "local/n"], price=PRICE, max_cost=cap)
        [problem] = result.problems
        assert "--max-cost" in problem
        assert 0.8 * cap < bill(server.calls, output) <= cap
        assert result.scores()["cost"].sum() == pytest.approx(bill(server.calls, output))


def test_a_cap_that_covers_the_run_does_not_stop_it(server, ask):
    assert ask(50, price=PRICE, max_cost=50 * 0.003 + 0.05).complete


def test_a_refused_request_costs_nothing_but_one_without_usage_costs_the_most(server, ask, tmp_path):
    server.respond = lambda call: error(429, headers={"retry-after": "0"}) if call.index < 3 else verdict()
    assert ask(1, price=PRICE, max_cost=0.5).complete
    server.respond = lambda call: completion(verdict(), tokens=None)
    assert not ask(20, price=PRICE, max_cost=0.5, out=tmp_path / "other").complete


def test_what_was_in_flight_at_a_kill_stays_spent(server, tmp_path, out):
    server.respond = lambda call: asyncio.sleep(600)
    bank = write_questions(tmp_path / "bank.jsonl", questions(50))
    arguments = ["batch", bank, "-m", "local/m", "--base-url", server.url, "--out", out, "--no-report"]
    arguments += ["--price", "10,100", "--max-cost", "0.86"]
    with start_evald(*arguments) as process:
        server.wait_for_calls(2)
        process.kill()
    assert sum(record["dollars"] for record in journal(out, "reservation")) >= bill(
        server.calls, lambda c: c.cap
    )
    server.respond = lambda call: verdict()
    assert "spending cap" in evald(*arguments, status=1).stderr
    assert len(server.calls) == 2


def test_a_dry_run_shows_the_prompt_and_what_remains_and_sends_nothing(server, ask, tmp_path, out):
    bank = write_questions(tmp_path / "bank.jsonl", questions(10))
    arguments = ["batch", bank, "-m", "local/m", "--base-url", server.url, "--dry-run", "--price", "10,100"]
    shown = evald(*arguments, "--rpm", 6).stdout
    assert not server.calls
    assert list(tmp_path.iterdir()) == [bank]
    assert "Case 0: which finding fits?" in shown
    assert "0:01:44" in shown
    ask(4)
    requests, tokens_in, tokens_out, cost = re.search(
        r"local/m +(\d+) +([\d,]+) +(\d+) +\$([\d.]+)", evald(*arguments, "--out", out).stdout
    ).groups()
    assert (requests, tokens_out) == ("6", "120")
    assert float(cost) == pytest.approx((int(tokens_in.replace(",", "")) * 10 + 120 * 100) / 1e6, abs=1e-4)
    assert len(server.calls) == 4


def test_a_usage_of_zeros_does_not_lift_the_cap(server, ask):
    server.respond = lambda call: completion(verdict(), tokens=(0, 0))
    result = ask(400, price=PRICE, max_cost=1)
    assert not result.complete
    assert bill(server.calls, lambda call: call.cap) <= 1
    assert result.scores()["cost"].null_count() == 400


def test_replies_without_usage_have_no_known_cost_and_count_under_a_later_cap(server, tmp_path, out):
    server.respond = lambda call: completion(verdict() + " " * 2000, tokens=None)
    bank = write_questions(tmp_path / "bank.jsonl", questions(20))
    arguments = ["batch", bank, "-m", "local/m", "--base-url", server.url, "--out", out, "--no-report"]
    arguments += ["--price", "10,100"]
    assert "cost unknown (10 replies came without usage)" in evald(*arguments, "--limit", 10).stdout
    evald(*arguments, "--max-cost", bill(server.calls, lambda call: 500), status=1)
    assert len(server.calls) == 10


def test_a_dry_run_says_what_would_stop_the_run(server, ask, tmp_path, out):
    ask(2)
    bank = write_questions(tmp_path / "bank.jsonl", questions(50))
    arguments = ["batch", bank, "-m", "local/m", "--base-url", server.url, "--out", out, "--dry-run"]
    assert "spending cap" in evald(*arguments, "--price", "10,100", "--max-cost", "0.01").stdout
    write_questions(bank, questions(50)[1:])
    assert "edited or removed" in evald(*arguments, status=2).stderr
