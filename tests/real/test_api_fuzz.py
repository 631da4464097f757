"""Schemathesis against a daemon whose only endpoint is the fake server. It needs the extra `fuzz`."""

import json
import subprocess
import sys
from pathlib import Path

from tests.support.daemon import TOKEN, Daemon, endpoint
from tests.support.runs import questions

CHECKS = "not_a_server_error,content_type_conformance,response_schema_conformance"


def aimed(document, run, bank):
    """Random names would never get past the first check, so real ones are offered beside them."""

    def offer(holder, name, *values):
        holder[name] = {"anyOf": [{"enum": list(values)}, holder[name]]}

    shapes = document["components"]["schemas"]
    submission = shapes["Submission"]["properties"]
    submission["models"] = {"enum": [["gpu/m"], ["gpu/m", "gpu/n"]]}
    offer(submission, "questions", questions(2))
    offer(submission, "bank", bank)
    offer(shapes["Correction"]["properties"], "model", "gpu/m")
    offer(shapes["Correction"]["properties"], "question_id", "c0")
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            for parameter in operation.get("parameters", []):
                if parameter["name"] == "id" and method != "delete":
                    offer(parameter, "schema", bank if "banks" in path else run)
                elif parameter["name"] == "name":
                    offer(parameter, "schema", "a.csv", "a.xlsx", "a.json", "a.jsonl", "a.parquet")
    return document


def test_no_generated_call_gets_a_server_error_or_an_undocumented_answer(tmp_path, server):
    with Daemon(tmp_path, endpoint("gpu", server) + "[limits]\nrequests_per_run = 50") as daemon:
        run = daemon.submit(5)
        daemon.settled(run)
        bank = daemon.call("POST", "/v1/banks?name=a.json", json.dumps(questions(2)).encode()).json()["id"]
        (tmp_path / "openapi.json").write_text(json.dumps(aimed(daemon.get("/openapi.json"), run, bank)))
        done = subprocess.run(
            [
                *(Path(sys.executable).with_name("schemathesis"), "run", "openapi.json", "--url", daemon.url),
                *("--header", f"Authorization: Bearer {TOKEN}", "--checks", CHECKS, "--seed", "1"),
                *("--phases", "coverage,fuzzing", "--max-examples", "40", "--suppress-health-check", "all"),
                *("--request-timeout", "120", "--max-redirects", "0", "--no-shrink"),
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert len(daemon.get("/v1/runs")["runs"]) > 1, "no generated submission was accepted"
