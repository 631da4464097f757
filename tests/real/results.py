"""What a run folder holds, read as a user would."""

import csv
import io
import json

from tests.support.cli import evald


def exported(run):
    return list(csv.DictReader(io.StringIO(evald("export", run).stdout)))


def replies(run):
    records = map(json.loads, (run / "replies.jsonl").read_bytes().splitlines())
    return [record for record in records if record["type"] == "reply"]


def check_scores(run, keys):
    """Check the scores against the JSON that the model wrote, and give the rows that are `ok`."""
    rows = exported(run)
    assert [row["gold"] for row in rows] == keys
    by_question = {reply["question_id"]: reply for reply in replies(run)}
    for row in rows:
        reply = by_question[row["question_id"]]
        assert reply["input_tokens"] > 100 and reply["output_tokens"] > 10
        assert row["status"] == {"end": "ok", "length": "truncated"}[reply["stop"]]
        if row["status"] == "ok":
            written = json.loads(reply["text"], strict=False)
            assert (row["answer"], float(row["confidence"])) == (
                written["answer"],
                written["confidence"] / 10,
            )
    return [row for row in rows if row["status"] == "ok"]
