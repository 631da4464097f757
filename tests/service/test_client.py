"""`evald submit`, `status` and `cancel`."""

import json

from tests.service.conftest import Gate
from tests.support.cli import evald
from tests.support.daemon import TOKEN
from tests.support.runs import questions, write_questions
from tests.support.server import error


def ask(daemon, *arguments, **options):
    return evald(*arguments, env={"EVALD_TOKEN": TOKEN, "EVALD_URL": daemon.url}, **options)


def test_submit_prints_the_id_and_a_key_makes_it_repeatable(daemon, model, calls, tmp_path):
    name, bank = model(), write_questions(tmp_path / "bank.jsonl", questions(8))
    arguments = ("submit", bank, "-m", name, "--samples", 2, "--idempotency-key", "nightly ü", "--wait")
    done = ask(daemon, *arguments)
    run = done.stdout.strip()
    assert "done: 16 of 16" in done.stderr and "0.250" in done.stderr
    assert ask(daemon, *arguments).stdout.strip() == run and len(calls(name)) == 16
    assert json.loads(ask(daemon, "status", run, "--json").stdout) == daemon.status(run)
    assert ask(daemon, "status").stdout.splitlines()[1].split()[::8] == [run, "bank.jsonl"]


def test_waiting_for_a_run_that_fails_or_is_cancelled_exits_1(daemon, model):
    failing = daemon.submit(1, [model(lambda call: error(401, "Incorrect API key \x1b[2J"))])
    shown = ask(daemon, "status", failing, "--wait", status=1).stdout
    assert "Incorrect API key" in shown and "\x1b" not in shown
    run = daemon.submit(9, [model(gate := Gate())])
    assert ask(daemon, "cancel", run).stdout.startswith("cancelled: 0 of 9")
    gate.open()
    ask(daemon, "status", run, "--wait", status=1)


def test_faults_are_named(daemon, tmp_path):
    bank = write_questions(tmp_path / "bank.jsonl", [*questions(2), {"question": "?"}])
    assert "bank.jsonl, line 3" in ask(daemon, "submit", bank, "-m", "gpu/m", status=2).stderr
    assert "--max-cost" in ask(daemon, "submit", bank, "-m", "gpu/m", "--max-cost", "inf", status=2).stderr
    assert "--limit" in ask(daemon, "submit", bank, "-m", "gpu/m", "--limit", 0, status=2).stderr
    assert "no such run" in ask(daemon, "cancel", "../x", status=2).stderr
    assert "another token" in evald("status", "--url", daemon.url, env={"EVALD_TOKEN": "x"}, status=2).stderr


def test_a_data_folders_token_goes_only_to_its_own_daemon(daemon, server, tmp_path):
    (tmp_path / "token").write_text(TOKEN)
    (tmp_path / "address").write_text(daemon.url)
    env = {"EVALD_TOKEN": ""}
    assert "runs" in json.loads(evald("status", "--data", tmp_path, "--json", env=env).stdout)
    assert "EVALD_TOKEN" in evald("status", "--data", tmp_path, "--url", server.url, env=env, status=2).stderr
    assert not server.calls
