import json

import jsonschema
import msgspec

from scripts.write_schemas import FOLDER, schemas
from tests.support.runs import journal, manifest
from tests.support.server import error, verdict


def test_the_committed_schemas_are_the_generated_ones():
    committed = {path.name: path.read_bytes() for path in FOLDER.glob("*.schema.json")}
    assert committed == schemas(), "run scripts/write_schemas.py"


def test_a_run_and_its_report_fit_the_schemas(server, ask, out):
    def respond(call):
        if "response_format" in call.body:
            return error(400, "response_format is not supported")
        return "I cannot tell." if call.number == 0 else verdict()

    server.respond = respond
    result = ask(5)
    assert {record["type"] for record in journal(out)} == {"reply", "failure", "refused_setting"}
    documents = {
        "journal": journal(out),
        "manifest": [manifest(out)],
        "questions": map(json.loads, (out / "questions.ndjson").read_bytes().splitlines()),
        "report": [json.loads(msgspec.json.encode(result.report()))],
    }
    for name, instances in documents.items():
        validator = jsonschema.Draft202012Validator(json.loads((FOLDER / f"{name}.schema.json").read_bytes()))
        assert not validator.is_valid({})
        for instance in instances:
            validator.validate(instance)
