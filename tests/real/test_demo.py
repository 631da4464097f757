import json
import os
from pathlib import Path

from evald.demo import QUESTIONS
from tests.real.results import check_scores, replies
from tests.support.cli import evald


def test_the_demo_is_scored_and_resumes(tmp_path):
    # CI has run the README's command into this folder already.
    run = Path(os.environ.get("EVALD_DEMO_RUN", tmp_path))
    if run == tmp_path:
        evald("demo", "--out", run)
    first = replies(run)

    again = evald("demo", "--out", run)

    assert replies(run) == first
    keys = [json.loads(line)["answer"] for line in QUESTIONS.read_bytes().splitlines()]
    assert len(check_scores(run, keys)) >= 15
    assert "Brier" in again.stdout
    assert "model-written" in again.stderr and "toy" in again.stderr
