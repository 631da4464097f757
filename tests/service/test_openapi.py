import json

import jsonschema

from scripts.write_schemas import FOLDER
from tests.support.runs import questions


def test_the_committed_document_is_the_served_one(daemon):
    committed = json.loads((FOLDER / "openapi.json").read_bytes())
    assert committed == daemon.get("/openapi.json"), "run scripts/write_schemas.py"


def test_answers_fit_the_document(daemon):
    document = daemon.get("/openapi.json")
    run = daemon.submit(3)
    daemon.settled(run)
    calls = [
        ("get", path, None)
        for path in ("/v1/runs", "/v1/runs/{id}", "/v1/runs/{id}/replies", "/v1/endpoints")
    ]
    calls.append(("post", "/v1/estimate", {"questions": questions(2), "models": ["gpu/m"]}))
    for method, path, body in calls:
        schema = document["paths"][path][method]["responses"]["200"]["content"]["application/json"]["schema"]
        validator = jsonschema.Draft202012Validator(schema | {"components": document["components"]})
        validator.validate(daemon.call(method.upper(), path.format(id=run), body, status=200).json())
        assert not validator.is_valid({})
