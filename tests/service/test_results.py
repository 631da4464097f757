"""What a run gives back, and banks and tables as uploads."""

import csv
import io
import json
import random
import zipfile
from urllib.parse import urlencode

import openpyxl
import pytest
from prometheus_client.parser import text_string_to_metric_families
from sklearn.metrics import brier_score_loss, roc_auc_score

import evald
from evald.service.progress import running_metrics
from tests.service.conftest import Gate
from tests.support.cli import evald as command
from tests.support.daemon import eventually
from tests.support.runs import gold, journal, questions
from tests.support.server import verdict

METRICS = ("accuracy", "mean_confidence", "brier", "ece", "auroc")


def varied(call):
    if call.number == 7:
        return "Ünsure 🤔. Answer: A"
    return "Ünsure 🤔 " + verdict(gold(call.number + (call.number % 3 == 0)), call.number * 7 % 11)


@pytest.fixture
def run(daemon, model):
    run = daemon.submit(40, [model(varied)], follow_up=False)
    daemon.settled(run)
    return run


def upload(daemon, name, content, status=201, **columns):
    query = urlencode({"name": name, "columns": json.dumps(columns)})
    return daemon.call("POST", f"/v1/banks?{query}", content, status=status).json()


def workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def test_downloads_are_what_the_command_line_gives_for_the_folder(daemon, run):
    folder = daemon.run_folder(run)
    scores = daemon.call("GET", f"/v1/runs/{run}/scores", status=200)
    assert scores.headers["Content-Type"] == "text/csv; charset=utf-8"
    assert scores.body.decode() == command("export", folder).stdout
    assert len(daemon.get(f"/v1/runs/{run}/scores?format=json")) == 40
    whole = (folder / "replies.jsonl").read_bytes()
    with (folder / "replies.jsonl").open("ab") as file:
        file.write(b'{"type":"reply","mod')
    assert daemon.call("GET", f"/v1/runs/{run}/journal").body == whole


def test_running_metrics_end_as_the_reports(daemon, run):
    answer = daemon.call("GET", f"/v1/runs/{run}/report?format=json", status=200)
    [reported], running = answer.json()["models"], daemon.status(run)["models"][0]["metrics"]
    assert running["n"] == reported["n"] == 39
    assert [running[name] for name in METRICS] == pytest.approx([reported[name]["value"] for name in METRICS])
    assert [(each["high"], each["n"], each["accuracy"]) for each in running["calibration"]] == [
        (each["high"], each["n"], pytest.approx(each["accuracy"]["value"]))
        for each in reported["calibration"]
    ]
    assert str(daemon.data) not in answer.body.decode()


@pytest.mark.parametrize("seed", range(20))
def test_running_metrics_agree_with_scikit_learn(seed):
    rng = random.Random(seed)
    rows = [(0.3, True), (0.3, False)]
    rows += [(round(rng.random(), rng.choice([1, 3])), rng.random() < 0.6) for _ in range(rng.randrange(80))]
    found = running_metrics({(0.55, True): 0} | {row: rows.count(row) for row in rows})
    confidence, correct = zip(*rows, strict=True)
    assert found.brier == pytest.approx(brier_score_loss(correct, confidence))
    assert found.auroc == pytest.approx(roc_auc_score(correct, confidence))
    assert found.ece == pytest.approx(evald.score(confidence, correct).ece.value)


def test_the_report_comes_as_a_page_or_with_its_files(daemon, run):
    page = daemon.call("GET", f"/v1/runs/{run}/report", status=200)
    assert page.body.startswith(b"<!doctype html>")
    assert b"which finding fits" not in page.body and str(daemon.data).encode() not in page.body
    packed = daemon.call("GET", f"/v1/runs/{run}/report?format=zip&include_text=true", status=200)
    with zipfile.ZipFile(io.BytesIO(packed.body)) as archive:
        assert b"which finding fits" in archive.read("report.html")
        assert any(name.endswith(".png") for name in archive.namelist())


def test_a_table_is_scored_with_no_model(daemon):
    table = b"model,confidence,correct\n" + b"m,0.9,1\nm,0.6,0\n" * 5
    report = daemon.call("POST", "/v1/score?name=mine.csv", table, status=200).json()
    assert report["sources"][0]["path"] == "mine.csv"
    assert report["models"][0]["brier"]["value"] == pytest.approx((0.1**2 + 0.6**2) / 2)
    assert "mine.csv" in daemon.refusal(422, "POST", "/v1/score?name=mine.csv", b"a,b\n1,2\n")
    rows = json.dumps([{"confidence": 0.9, "correct": 1}, {"confidence": 0.6, "correct": 0}] * 5).encode()
    unnamed = daemon.call("POST", "/v1/score", rows, {"Content-Type": "application/json"}, 200).json()
    assert unnamed["models"][0]["brier"] == report["models"][0]["brier"]


def test_replies_come_confident_and_wrong_first_with_their_spans(daemon, run):
    pages = [daemon.get(f"/v1/runs/{run}/replies?limit=25&offset={offset}") for offset in (0, 25)]
    replies = pages[0]["replies"] + pages[1]["replies"]
    assert pages[0]["total"] == len({reply["question_id"] for reply in replies}) == 40
    wrong = sorted((number * 7 % 11 / 10 for number in range(0, 40, 3)), reverse=True)
    assert [(reply["correct"], reply["confidence"]) for reply in replies[:14]] == [(False, c) for c in wrong]
    assert (replies[14]["question_id"], replies[14]["status"]) == ("c7", "no_confidence")
    for reply in replies[:14]:
        assert reply["text"][slice(*reply["answer_span"])] == reply["answer"]
        assert int(reply["text"][slice(*reply["confidence_span"])]) == reply["confidence"] * 10
        assert reply["scale"] == "0-10"
    assert daemon.get(f"/v1/runs/{run}/replies?status=no_confidence")["total"] == 1


def test_a_correction_changes_the_scores_and_keeps_the_reply(daemon, run):
    name, before = daemon.status(run)["models"][0]["model"], journal(daemon.run_folder(run), "reply")
    correction = {"model": name, "question_id": "c7", "answer": "D", "confidence": 0.4}
    path = f"/v1/runs/{run}/corrections"
    assert "A to D" in daemon.refusal(422, "POST", path, correction | {"answer": "E"})
    assert "c99" in daemon.refusal(422, "POST", path, correction | {"question_id": "c99"})
    assert daemon.act(run, "corrections", correction)["models"][0]["metrics"]["n"] == 40
    assert daemon.status(run)["models"][0]["statuses"]["no_confidence"] == 0
    row = list(csv.DictReader(io.StringIO(daemon.call("GET", f"/v1/runs/{run}/scores").body.decode())))[7]
    assert [row[name] for name in ("correct", "confidence", "answer_by")] == ["true", "0.4", "person"]
    assert journal(daemon.run_folder(run), "reply") == before


def test_a_running_run_can_be_corrected(daemon, model):
    name = model(gate := Gate(allowed=1))
    run = daemon.submit(8, [name])
    [reply] = eventually(lambda: daemon.get(f"/v1/runs/{run}/replies")["replies"])
    correction = {"model": name, "question_id": reply["question_id"], "answer": "B", "confidence": 0}
    assert daemon.act(run, "corrections", correction)["models"][0]["metrics"]["mean_confidence"] == 0
    gate.open()
    assert daemon.settled(run)["models"][0]["metrics"]["mean_confidence"] == pytest.approx(0.7)


def test_a_workbook_is_described_estimated_and_asked(daemon, model, calls):
    rows = [["question", "A", "B", "verdict"], *([f"Case {n}: which?", "one", "two", "B"] for n in range(6))]
    content = workbook(rows)
    assert "Bank ü.xlsx" in upload(daemon, "Bank ü.xlsx", content, 422)["detail"]
    bank = upload(daemon, "Bank ü.xlsx", content, answer="verdict")
    assert bank == upload(daemon, "Bank ü.xlsx", content, answer="verdict")
    assert bank == daemon.get(f"/v1/banks/{bank['id']}")
    assert (bank["summary"]["questions"], bank["summary"]["key_counts"]) == (6, {"B": 6})
    name = model(at="paid")
    body = {"bank": bank["id"], "models": [name], "samples": 2}
    estimate = daemon.call("POST", "/v1/estimate", body, status=200).json()
    [line] = estimate["models"]
    assert estimate["requests"] == 12 and not calls(name)
    assert estimate["cost"] == pytest.approx(line["input_tokens"] * 0.001 + line["output_tokens"] * 0.002)
    run = daemon.call("POST", "/v1/runs", body, status=201).json()["id"]
    daemon.call("DELETE", f"/v1/banks/{bank['id']}", status=204)
    status = daemon.settled(run)
    assert (status["name"], status["models"][0]["metrics"]["accuracy"]) == ("Bank ü.xlsx", 1)
    assert estimate["first_prompt"] in {call.prompt for call in calls(name)}
    assert "no such bank" in daemon.refusal(422, "POST", "/v1/runs", body)


def test_a_faulty_question_is_named_and_nothing_is_kept_or_sent(daemon, model, calls):
    name, asked, before = model(), questions(5), set((daemon.data / "runs").iterdir())
    asked[3]["answer"] = "Q"
    detail = daemon.refusal(422, "POST", "/v1/runs", body := {"questions": asked, "models": [name]})
    assert "item 4" in detail and "`columns.answer`" in detail and "--" not in detail
    asked[3] |= {"answer": "A", "topic": float("nan")}
    assert "NaN; send null" in daemon.refusal(400, "POST", "/v1/runs", body)
    assert set((daemon.data / "runs").iterdir()) == before and not calls(name)


def test_a_body_may_start_with_a_byte_order_mark(daemon):
    body = json.dumps({"questions": questions(2), "models": ["gpu/m"]}).encode("utf-8-sig")
    assert daemon.call("POST", "/v1/estimate", body, status=200).json()["questions"] == 2


def test_a_small_workbook_that_unpacks_past_the_limit_is_refused(daemon):
    header = [["question", "A", "B", "answer"]]
    repeated = workbook(header + [["Case 1: " + "long " * 6000, "a", "b", "A"]] * 200)
    distinct = workbook(header + [[f"Case {n}: " + "long " * 6000, "a", "b", "A"] for n in range(200)])
    for content in (repeated, distinct):
        assert len(content) < 100_000
        assert "4 MB" in upload(daemon, "bank.xlsx", content, 413)["detail"]


def test_metrics_count_replies_and_money(daemon, model):
    def scraped():
        families = text_string_to_metric_families(daemon.call("GET", "/metrics", status=200).body.decode())
        samples = (sample for family in families for sample in family.samples)
        return {sample.name: sample.value for sample in samples if sample.labels == {"endpoint": "paid"}}

    before = scraped()
    daemon.settled(daemon.submit(3, [model(at="paid")]))
    added = {name: value - before.get(name, 0) for name, value in scraped().items()}
    assert added["evald_replies_total"] == 3
    assert added["evald_cost_dollars_total"] == pytest.approx(0.42)
