"""The OpenAPI document."""

import inspect
from collections.abc import Sequence
from typing import Any

import msgspec

from evald.service import problems
from evald.service.inputs import ID_PATTERN
from evald.service.operations import FILE, Operation
from evald.version import __version__

_REFERENCE = "#/components/schemas/{name}"
_BYTES = {"type": "string", "format": "binary"}


def openapi(operations: Sequence[Operation]) -> dict[str, Any]:
    shapes = [problems.Problem]
    for operation in operations:
        shapes += [
            each for each in (operation.body, *_answers(operation).values()) if each not in (None, FILE)
        ]
    references, components = msgspec.json.schema_components(shapes, ref_template=_REFERENCE)
    schemas = dict(zip(shapes, references, strict=True)) | {None: _BYTES, FILE: _BYTES}
    paths: dict[str, dict[str, Any]] = {}
    for operation in operations:
        paths.setdefault(operation.path, {})[operation.method.lower()] = _described(operation, schemas)
    problem = {"description": "An error.", "content": {problems.MEDIA_TYPE: {"schema": references[0]}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "evald", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": {"Problem": problem},
            "schemas": components,
        },
    }


def _answers(operation: Operation) -> dict[str, Any]:
    if operation.files or operation.status == 204:
        return dict(operation.files)
    return {"application/json": operation.hints["return"]}


def _described(operation: Operation, schemas: dict[Any, Any]) -> dict[str, Any]:
    summary, _, description = (inspect.getdoc(operation.handler) or "").partition("\n\n")
    success: dict[str, Any] = {"description": "Done."}
    if answers := _answers(operation):
        success["content"] = {kind: {"schema": schemas[shape]} for kind, shape in answers.items()}
    responses = {str(operation.status): success, "default": {"$ref": "#/components/responses/Problem"}}
    if operation.no_content:
        responses["204"] = {"description": operation.no_content}
    entry = {
        "operationId": operation.name,
        "summary": summary,
        "description": description,
        "parameters": _parameters(operation),
        "responses": responses,
    }
    entry = {name: value for name, value in entry.items() if value}
    if body := operation.body:
        kind = "application/octet-stream" if body is FILE else "application/json"
        required = body is FILE or any(field.required for field in msgspec.structs.fields(body))
        entry["requestBody"] = {"required": required, "content": {kind: {"schema": schemas[body]}}}
    return entry | ({"security": []} if operation.public else {})


def _parameters(operation: Operation) -> list[dict[str, Any]]:
    parameters: list[dict[str, Any]] = []
    if "{id}" in operation.path:
        schema: dict[str, Any] = {"type": "string", "pattern": ID_PATTERN}
        parameters.append({"name": "id", "in": "path", "required": True, "schema": schema})
    if query := operation.hints.get("query"):
        layout = msgspec.json.schema(query)["$defs"][query.__name__]
        for name, schema in layout["properties"].items():
            given = schema.get("anyOf", [schema])[0]  # a query has no null: the parameter is left out
            parameters.append(
                {"name": name, "in": "query", "required": name in layout["required"], "schema": given}
            )
    for name, meaning in operation.headers.items():
        parameters.append(
            {"name": name, "in": "header", "description": meaning, "schema": {"type": "string"}}
        )
    return parameters
