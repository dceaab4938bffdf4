"""The OpenAPI 3.1 document, generated from the operations. `python -m` this module to print it."""

import copy
import re
import sys
from collections.abc import Iterator
from importlib.metadata import version
from itertools import groupby
from typing import Any

import msgspec

from polish_bank import Event
from polish_bank.records import TableId
from polish_bank.values import SURROGATES, RoundNumber
from polish_bank_api.errors import ProblemCode
from polish_bank_api.http import problems
from polish_bank_api.http.commands import Answer, NewRules
from polish_bank_api.http.operation import Operation
from polish_bank_api.http.pages import static_text
from polish_bank_api.http.parsing import IDEMPOTENCY_KEY
from polish_bank_api.http.routes import OPERATIONS
from polish_bank_api.http.streams import EVENT_STREAM

Json = dict[str, Any]

_REF = "#/components/schemas/{name}"
_TAGS = {
    "play": "Create a table and play at it.",
    "manage": "The operator's commands.",
    "tables": "The lobby, and a table's state.",
    "events": "Records, as pages or as streams.",
    "audit": "Find a round or a command, and prove it.",
    "about": "Odds, health and metrics.",
}
_STRING = {"type": "string"}


def document() -> Json:
    shapes = [Event, problems.Problem, *(shape for each in OPERATIONS for shape in (each.input, each.output))]
    refs, schemas = msgspec.json.schema_components(shapes, ref_template=_REF)
    ref_of = dict(zip(shapes, refs, strict=True))
    paths: Json = {}
    for operation in OPERATIONS:
        described = _operation(operation, ref_of, schemas)
        paths.setdefault(operation.path, {})[operation.method.lower()] = described

    inputs = {operation.input.__name__ for operation in OPERATIONS} | {NewRules.__name__}
    queries = {operation.input.__name__ for operation in OPERATIONS if operation.method == "GET"}
    schemas = {name: schema for name, schema in schemas.items() if name not in queries}
    for name, schema in schemas.items():
        if name not in inputs:  # a response has every field, whatever default the struct gives it
            schema["required"] = list(schema["properties"])
    union = ref_of[Event]
    schemas["Event"] = {
        "description": "Something that happened at a table. Pass over a `type` that you do not know.",
        "oneOf": union["anyOf"],
        "discriminator": union["discriminator"],
    }
    schemas["Record"]["properties"]["event"] = {"$ref": _REF.format(name="Event")}

    spec = {
        "openapi": "3.1.0",
        "info": {
            "title": "Polish Bank",
            "version": version("polish-bank"),
            "description": static_text("introduction.md"),
            "license": {"name": "MIT", "identifier": "MIT"},
        },
        "servers": [{"url": "/"}],
        "tags": [{"name": name, "description": description} for name, description in _TAGS.items()],
        "paths": paths,
        "components": {
            "schemas": {name: _portable(schema) for name, schema in sorted(schemas.items())},
            "securitySchemes": {
                "api_key": {"type": "http", "scheme": "bearer", "description": "From `polish-bank keys create`."}
            },
        },
    }
    # msgspec calls Page[Table] "Page_Table_".
    text = re.sub(rb"Page(?:_|\[)(\w+?)(?:_|\])", rb"\1Page", msgspec.json.encode(spec))
    return msgspec.json.decode(text, type=Json)


def problem_codes(operation: Operation) -> list[ProblemCode]:
    post = operation.method == "POST"
    implied: dict[ProblemCode, bool] = {
        "invalid_request": True,
        "invalid_cursor": "cursor" in operation.input.__struct_fields__,
        "idempotency_key_required": operation.idempotency_key_required,
        "unauthorized": operation.scope is not None,
        "forbidden": post,
        "not_found": "{" in operation.path,
        "table_not_found": "{table_id}" in operation.path,
        "round_not_found": "{round}" in operation.path,
        "body_too_large": post,
        "unsupported_media_type": post,
        "idempotency_key_reused": post,
        "table_unreadable": "{table_id}" in operation.path or operation.id == "list_rounds",
        "internal_error": True,
        "unavailable": operation.scope is not None,
        "overloaded": operation.scope is not None,
    }
    return [code for code in problems.CATALOGUE if implied.get(code) or code in operation.problems]


def _operation(operation: Operation, ref_of: dict[object, Json], schemas: Json) -> Json:
    content: Json = {"schema": ref_of[operation.output]}
    if operation.media_type == EVENT_STREAM:
        content = {"schema": _STRING, "example": 'id: WyJmZWVkIixbMSwi…\ndata: {"table_id":…}\n\n'}
    success: Json = {"description": "Done.", "content": {operation.media_type.partition(";")[0]: content}}
    if operation.output is Answer:
        success |= {"description": "Accepted, and durable.", "links": dict(_links(operation))}
    needs = f"Needs the scope `{operation.scope}`." if operation.scope else "Needs no key."
    described = {
        "operationId": operation.id,
        "tags": [operation.tag],
        "summary": re.split(r"\.(?:\s|$)", operation.description)[0],
        "description": f"{operation.description}\n\n{needs}",
        "security": [{"api_key": [operation.scope]}] if operation.scope else [],
        "parameters": list(_parameters(operation, schemas[operation.input.__name__])),
        "responses": {str(operation.status): success, **dict(_problem_responses(operation, ref_of[problems.Problem]))},
    }
    if operation.method == "POST":
        described["requestBody"] = {
            "description": "At most 16 KiB.",
            "required": bool(operation.input.__struct_fields__),
            "content": {"application/json": {"schema": ref_of[operation.input], "example": operation.example}},
        }
    return described


def _parameters(operation: Operation, input_schema: Json) -> Iterator[Json]:
    for name, shape in ("table_id", TableId), ("round", RoundNumber):
        if f"{{{name}}}" in operation.path:
            yield _parameter(name, "path", msgspec.json.schema(shape), required=True)
    if operation.method == "POST":
        description = "Send the same key with a retry: the command acts once, and the answer is the same for ever."
        schema = {
            "description": description,
            "pattern": f"^{IDEMPOTENCY_KEY.pattern}$",
            "minLength": 1,
            "maxLength": 128,
        }
        yield _parameter("Idempotency-Key", "header", _STRING | schema, required=operation.idempotency_key_required)
        return
    for name, schema in input_schema["properties"].items():
        if "anyOf" in schema:  # in a query, None is absence
            [schema] = [choice for choice in schema["anyOf"] if choice.get("type") != "null"]
        yield _parameter(name, "query", {key: value for key, value in schema.items() if key != "examples"})
    if operation.media_type == EVENT_STREAM:
        description = "The `id` of the last message that you handled. It wins over the query."
        yield _parameter("Last-Event-ID", "header", _STRING | {"description": description})


def _parameter(name: str, place: str, schema: Json, *, required: bool = False) -> Json:
    schema = _portable(schema)
    description = schema.pop("description", f"The {name}.")
    return {"name": name, "in": place, "required": required, "description": description, "schema": schema}


def _problem_responses(operation: Operation, problem_ref: Json) -> Iterator[tuple[str, Json]]:
    for status, group in groupby(problem_codes(operation), lambda code: problems.CATALOGUE[code][0]):
        meanings = {code: problems.CATALOGUE[code][1] for code in group}
        example = problems.problem(*next(iter(meanings.items())))
        response = {
            "description": "\n".join(f"- `{code}`: {meaning}" for code, meaning in meanings.items()),
            "x-problem-codes": list(meanings),
            "content": {problems.MEDIA_TYPE: {"schema": problem_ref, "example": example}},
        }
        if status == 503:
            wait = {"description": "Seconds to wait.", "required": True, "schema": {"type": "integer"}}
            response["headers"] = {"Retry-After": wait}
        yield str(status), response


def _links(source: Operation) -> Iterator[tuple[str, Json]]:
    """From an answer to what can come next: anything after creation, and otherwise the next move of the game."""
    moves = {"join": "join open_bank leave", "open_bank": "start_round", "start_round": "place_bet void_round"}
    moves |= {"place_bet": "close_betting cut", "close_betting": "cut", "cut": "start_round get_round get_evidence"}
    table = "$response.body#/table"
    players = dict.fromkeys(["open_bank", "start_round", "close_betting", "leave"], f"{table}/banker")
    players |= {"place_bet": f"{table}/seats/1/player", "cut": f"{table}/cutter"}
    for target in OPERATIONS:
        link: Json = {"operationId": target.id, "parameters": {"table_id": f"{table}/id"}}
        if source.id == "create_table" and "{table_id}" in target.path:
            yield target.id, link
        elif target.id in moves.get(source.id, "").split():
            if "{round}" in target.path:
                link["parameters"]["round"] = f"{table}/round"
            body = {"player": players.get(target.id), "round": f"{table}/round"}
            if body := {
                name: value for name, value in body.items() if value and name in target.input.__struct_fields__
            }:
                link["requestBody"] = body
            yield target.id, link


def _portable(schema: Json) -> Json:
    """Say in JSON Schema's dialect, and as generators like it, what msgspec says in Python's."""
    schema = copy.copy(schema)
    if "pattern" in schema:
        schema["pattern"] = schema["pattern"].replace(SURROGATES, "").replace(r"\Z", "$")
    if "enum" in schema:
        schema["type"] = "string" if isinstance(schema["enum"][0], str) else "integer"
    elif schema.get("type") == "integer":
        schema["format"] = "int64"
    if schema.get("default", True) in (None, []):
        del schema["default"]
    for key in "items", "additionalProperties", "propertyNames":
        if isinstance(schema.get(key), dict):
            schema[key] = _portable(schema[key])
    if "anyOf" in schema:
        schema["anyOf"] = [_portable(choice) for choice in schema["anyOf"]]
    if "properties" in schema:
        schema["properties"] = {name: _portable(each) for name, each in schema["properties"].items()}
    return schema


def render() -> bytes:
    return msgspec.json.format(msgspec.json.encode(document()), indent=2) + b"\n"


if __name__ == "__main__":
    sys.stdout.buffer.write(render())
