import pytest

import evald
from tests.remedy.replies import simulated_model
from tests.support.howto import run_page
from tests.support.runs import questions, write_questions

ADDRESS = "http://localhost:8000/v1"


@pytest.fixture
def bank(server, tmp_path):
    server.respond = simulated_model
    return write_questions(tmp_path / "questions.jsonl", questions(400))


def test_the_calibrate_page(server, bank, tmp_path):
    *_, applied, combined = run_page("calibrate.md", tmp_path, replace={ADDRESS: server.url})
    assert float(applied.stdout.split()[0]) == pytest.approx(0.8, abs=0.1)
    assert combined.variables["result"].models[0].brier_minus_first_kind.high < 0
    assert evald.load_calibrator(tmp_path / "combined.json")(0.9, token=0.97, token_agrees=False) < 0.3


def test_the_gate_page(server, bank, tmp_path):
    evald.run(bank, "local/old", base_url=server.url, out=tmp_path / "released")
    *_, python = run_page("gate.md", tmp_path, replace={ADDRESS: server.url})
    assert (tmp_path / "summary.md").read_text().startswith("## evald gate: pass")
    assert python.stdout.startswith("pass")
