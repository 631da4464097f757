"""Schemathesis against a daemon whose only endpoint is the fake server. It needs the extra `fuzz`."""

import json
import subprocess
import sys
from pathlib import Path

from tests.support.daemon import TOKEN, Daemon, endpoint
from tests.support.runs import questions

CHECKS = "not_a_server_error,content_type_conformance,response_schema_conformance"


def aimed(document, run, bank):
    """Random names would never get past the first check, so real ones stand for the valid values."""

    shapes = document["components"]["schemas"]
    known = {
        "Submission": {
            "models": [["gpu/m"], ["gpu/m", "gpu/n"]],
            "questions": [questions(2)],
            "bank": [None],
        },
        "Correction": {"model": ["gpu/m"], "question_id": ["c0"], "sample": [0]},
    }
    for shape, fields in known.items():
        shapes[shape]["properties"] |= {name: {"enum": values} for name, values in fields.items()}
    shapes["Submission"]["required"].append("questions")
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            for parameter in operation.get("parameters", []):
                if parameter["name"] == "id" and method != "delete":
                    parameter["schema"] = {"enum": [bank if "banks" in path else run]}
                elif parameter["name"] == "name":
                    parameter["schema"] = {"enum": ["a.csv", "a.xlsx", "a.json", "a.jsonl", "a.parquet"]}
    return document


def fuzz(daemon, *selection):
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run", "openapi.json", "--url", daemon.url),
        *("--header", f"Authorization: Bearer {TOKEN}", "--checks", CHECKS, "--seed", "1"),
        *("--phases", "coverage,fuzzing", "--max-examples", "40", "--suppress-health-check", "all"),
        *("--request-timeout", "120", "--max-redirects", "0", "--no-shrink", *selection),
    ]
    done = subprocess.run(command, cwd=daemon.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_no_generated_call_gets_a_server_error_or_an_undocumented_answer(tmp_path, server):
    with Daemon(tmp_path, endpoint("gpu", server) + "[limits]\nrequests_per_run = 50") as daemon:
        run = daemon.submit(5)
        daemon.settled(run)
        bank = daemon.call("POST", "/v1/banks?name=a.json", json.dumps(questions(2)).encode()).json()["id"]
        (tmp_path / "openapi.json").write_text(json.dumps(aimed(daemon.get("/openapi.json"), run, bank)))
        # Deletions come last, as they would take away the run and the bank that the others work on.
        fuzz(daemon, "--exclude-method", "DELETE")
        assert len(daemon.get("/v1/runs")["runs"]) > 10, "few generated submissions were accepted"
        fuzz(daemon, "--include-method", "DELETE")
