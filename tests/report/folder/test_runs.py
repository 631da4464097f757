"""What the folder says of a run, and what it keeps to itself."""

import json
import time

import msgspec
import pytest

from evald.report.content.subject import Subject
from evald.report.folder import write_report
from evald.report.methods import methods
from evald.report.sheets import markdown
from evald.report.summary import summarize
from evald.store.records import VerdictRecord
from evald.store.sources import load_sources
from tests.report.folder.samples import files, page, read_csv
from tests.support.runs import gold, journal, manifest
from tests.support.server import completion, error, verdict


def report_of(run, include_text=False):
    table, sources = load_sources([run])
    return write_report(
        summarize(table, sources), table, run / "report", runs=[run], include_text=include_text
    ).parent


def respond(call):
    if "top_p" in call.body:
        return error(400, "Unsupported parameter: 'top_p' (ask secret-host)", param="top_p")
    if len(call.body["messages"]) > 1:
        return '{"confidence": 5}'
    if call.number < 2:
        return f"Answer: {gold(call.number)}"
    text = verdict(gold(call.number + (call.number % 3 == 0)), 6 + call.number % 5)
    return completion(text.replace("It fits", "<b>It fits"), model="served-1")


def test_a_run(ask, server, out, monkeypatch):
    monkeypatch.setenv("EVALD_LOCAL_API_KEY", "secret-key")
    server.respond = respond
    ask(12, temperature=0.3, top_p=0.9)
    stored = manifest(out)
    stored["models"]["local/m"]["method"]["sampling"]["extra"] = {"top_k": 20, "token": "secret-token"}
    (out / "manifest.json").write_text(json.dumps(stored))
    with (out / "replies.jsonl").open("ab") as file:
        for place, key in enumerate(sorted({record["question_key"] for record in journal(out, "reply")})[:5]):
            checked = VerdictRecord(
                model="local/m",
                at=time.time(),
                question_key=key,
                sample=0,
                random=True,
                answer_right=True,
                confidence_right=place > 0,
            )
            file.write(msgspec.json.encode(checked) + b"\n")

    folder = report_of(out)
    text = page(folder).text
    for fact in (
        "12 multiple-choice questions",
        "the server reported the version served-1",
        f"{time.strftime('%B %Y', time.gmtime())} (UTC)",
        "temperature 0.3, top_k 20 and token (set), and otherwise",
        "The provider refused top-p",
        "1,400 input and 280 output tokens",
        "Of 12 replies, 10 had both",
        "5 replies checked by a person, both had been read right in 80.0%",
        "You are an experienced physician",
        "What only the authors can supply",
    ):
        assert fact in text
    assert [row["n"] for row in read_csv(folder / "tables/table_s3_follow_ups.csv")] == ["10", "12"]
    (readers,) = read_csv(folder / "tables/table_s4_readers.csv")
    assert (readers["answer_by_rules"], readers["confidence_by_rules"]) == ("12", "10")
    assert "figures/figure_s1_extraction_audit.pdf" in files(folder)
    for name in files(folder):
        content = (folder / name).read_bytes()
        for private in (
            "secret",
            "127.0.0.1",
            str(out.parent),
            "which finding fits",
            "finding a3",
            "It fits",
        ):
            assert private.encode() not in content, (name, private)

    quoting = page(report_of(out, include_text=True))
    asked = [text.partition(":")[0] for text in quoting.texts if "which finding fits" in text]
    assert asked == ["Case 9", "Case 3", "Case 6"]  # wrong with 10, 9 and 7
    assert "<b>It fits best." in quoting.text


@pytest.mark.parametrize(
    ("reply", "phrase"),
    [(lambda call: error(401), "The run is unfinished"), (lambda call: "Hm.", "local/m is excluded")],
)
def test_a_run_with_nothing_to_score(ask, server, out, reply, phrase):
    server.respond = reply
    ask(3)
    text = page(report_of(out, include_text=True)).text
    assert phrase in text
    assert "No reply has both an answer and a confidence" in text


def test_the_prompt_behind_pasted_replies_is_quoted_only_when_asked(ask, out):
    ask(2)
    stored = manifest(out)
    entry = stored["models"]["local/m"]
    entry["provider"], entry["method"]["template"] = "imported", "A licensed passage. {question} {options}"
    (out / "manifest.json").write_text(json.dumps(stored))
    table, sources = load_sources([out])
    for include_text in (False, True):
        subject = Subject.of(summarize(table, sources), table, [out], include_text)
        text = markdown.prose(methods(subject))
        assert "collected outside evald" in text and "Sampling used" not in text
        assert ("A licensed passage" in text, "- The prompt." in text) == (include_text, not include_text)
