import asyncio
import csv
import io
import os
import pty
import re
import resource
import signal
import subprocess
from collections import Counter

import pytest

from tests.support.cli import COMMAND, clean_environment, evald, start_evald
from tests.support.runs import gold, journal, questions, write_questions
from tests.support.server import error, verdict


@pytest.fixture
def batch(server, tmp_path, out):
    def arguments(count, *more):
        bank = write_questions(tmp_path / "bank.jsonl", questions(count))
        return "batch", bank, "-m", "local/m", "--base-url", server.url, "--out", out, *more

    return arguments


def answer_until(server, count):
    """Answer so many calls, and leave the later ones hanging."""

    async def respond(call):
        await asyncio.sleep(0 if call.index < count else 600)
        return verdict()

    server.respond = respond


def test_questions_go_to_a_table_and_an_export(server, batch, out):
    server.respond = lambda call: verdict(gold(call.number) if call.model == "m" else "A", call.number % 11)
    done = evald(*batch(12, "-m", "local/org/other"))
    assert "local/org/other" in done.stdout
    assert "Brier" in done.stdout
    assert "local/m: 12/12 done" in done.stderr
    assert "\x1b" not in done.stderr
    rows = list(csv.DictReader(io.StringIO(evald("export", out).stdout)))
    assert [(row["model"], row["question_id"], row["correct"], float(row["confidence"])) for row in rows] == [
        (model, f"c{number}", str(model == "local/m" or number % 4 == 0).lower(), number % 11 / 10)
        for model in ("local/m", "local/org/other")
        for number in range(12)
    ]


def test_a_run_without_a_report_loads_no_heavy_library(batch):
    done = evald(*batch(2, "--no-report"), env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "aiohttp" in imported
    assert not imported & {"numpy", "numba", "polars", "sklearn", "matplotlib", "rich"}
    assert "local/m: 2 ok" in done.stdout


def test_after_kill_9_only_what_was_in_flight_is_asked_again(server, batch, out):
    answer_until(server, 30)
    process = start_evald(*batch(60, "--concurrency", 4, "--no-report"))
    server.wait_for_calls(34)
    process.kill()
    process.communicate()
    in_flight = {call.number for call in server.calls[30:]}
    answer_until(server, 1000)
    evald(*batch(60, "--no-report"))
    asked = Counter(call.number for call in server.calls)
    assert asked == {number: 1 + (number in in_flight) for number in range(60)}
    assert len(journal(out, "reply")) == 60


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_keeps_what_arrived_and_what_is_about_to(server, batch, out, interruption):
    interrupted = False

    async def respond(call):
        while call.index >= 10 and not (interrupted and call.index < 12):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        return verdict()

    server.respond = respond
    process = start_evald(
        *batch(40, "--concurrency", 3), preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    server.wait_for_calls(13)
    process.send_signal(interruption)
    interrupted = True
    _, errors = process.communicate(timeout=60)
    assert process.returncode == 130
    assert "the same command resumes" in errors
    assert "Traceback" not in errors
    assert len(journal(out, "reply")) == 12


def test_a_second_process_is_refused(server, batch):
    answer_until(server, 0)
    first = start_evald(*batch(5, "--concurrency", 1))
    try:
        server.wait_for_calls(1)
        assert "another evald process" in evald(*batch(5), status=2).stderr
        assert len(server.calls) == 1
    finally:
        first.kill()
        first.communicate()


def test_a_full_disk_stops_the_run_and_it_resumes(server, batch, out):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    done = evald(*batch(100, "--concurrency", 2, "--no-report"), status=1, preexec_fn=small_disk)
    assert "cannot write" in done.stderr
    kept = len(journal(out, "reply"))
    assert 0 < kept < 100
    assert len(server.calls) <= kept + 2
    evald(*batch(100, "--no-report"))
    assert len(journal(out, "reply")) == 100


def test_a_model_that_was_finished_before_a_resume_gets_no_progress_line(server, batch):
    evald(*batch(3, "--no-report"))
    progress = evald(*batch(3, "-m", "local/new", "--no-report")).stderr
    assert re.findall(r"(?m)^(\S+): 3/3 done", progress) == ["local/new"]


def test_failed_questions_are_work_that_remains(server, batch):
    server.respond = lambda call: error(400, "no \x1b[31mgood") if call.number == 1 else verdict()
    done = evald(*batch(3, "--no-report"), status=1)
    assert "1 still to ask" in done.stderr
    assert "\x1b" not in done.stderr
    assert "2 ok" in done.stdout


def test_bad_input_costs_nothing_and_leaves_no_folder(server, batch, tmp_path, out):
    arguments = batch(3)
    with (tmp_path / "bank.jsonl").open("a") as bank:
        bank.write('{"question": "Cut off", "opt\n')
    assert re.search(r"bank.jsonl\W+line 4", evald(*arguments, status=2).stderr)
    assert not server.calls
    assert not out.exists()


def test_a_terminal_gets_a_live_table(batch):
    screen, terminal = pty.openpty()
    arguments = map(str, batch(4, "--no-report"))
    subprocess.run([*COMMAND, *arguments], stderr=terminal, env=clean_environment(TERM="xterm"), check=True)
    shown = os.read(screen, 1 << 16).decode()
    os.close(screen)
    os.close(terminal)
    assert all(part in shown for part in ("\x1b[", "accuracy", "4/4", "25.0%", "80.0%"))


@pytest.mark.parametrize("closed", [True, False], ids=["closed pipe", "full disk"])
def test_an_unwritable_output_neither_crashes_nor_hides_that_work_remains(server, batch, closed):
    server.respond = lambda call: error(401) if call.index else verdict()
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer if closed else "/dev/full", "wb") as output:  # noqa: PTH123
        command = [*COMMAND, *map(str, batch(2, "--concurrency", 1))]
        done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, env=clean_environment())
    assert done.returncode == 1
    assert b"Traceback" not in done.stderr
