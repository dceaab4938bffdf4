"""The OpenAPI 3.1 document, generated from the handlers. `python -m` this module to print it."""

import copy
import inspect
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from itertools import groupby
from typing import Any, get_type_hints

import msgspec
from litestar import Litestar
from litestar.handlers import HTTPRouteHandler
from litestar.response import Stream
from litestar.routes import HTTPRoute
from msgspec import Struct

from polish_bank import Event
from polish_bank.records import TableId
from polish_bank.values import SURROGATES, RoundNumber
from polish_bank_api.errors import ProblemCode
from polish_bank_api.http import problems
from polish_bank_api.http.access import IDEMPOTENCY_KEY
from polish_bank_api.http.parsing import NoParams
from polish_bank_api.http.routes import api_router
from polish_bank_api.http.routes.tables import NewRules
from polish_bank_api.http.static_files import static_text
from polish_bank_api.service.views import Answer, EvidenceView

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


class _Route(Struct, frozen=True, kw_only=True):
    """What a handler says about itself."""

    id: str
    method: str
    path: str
    handler: HTTPRouteHandler
    input: type[Struct]  # its `data` or its `params`
    output: object


def document(server: str) -> Json:
    routes = list(_routes())
    shapes = [Event, EvidenceView, problems.Problem, *(each.input for each in routes)]
    shapes += [each.output for each in routes if each.output is not Stream]
    refs, schemas = msgspec.json.schema_components(shapes, ref_template=_REF)
    ref_of = dict(zip(shapes, refs, strict=True))
    paths: Json = {}
    for route in routes:
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route, routes, ref_of, schemas)

    inputs = {route.input.__name__ for route in routes} | {NewRules.__name__}
    queries = {route.input.__name__ for route in routes if route.method == "GET"}
    schemas = {name: schema for name, schema in schemas.items() if name not in queries}
    for name, schema in schemas.items():
        if name not in inputs:  # a response has every field, but for those whose default is UNSET
            fields = schema["properties"].items()
            schema["required"] = [field for field, each in fields if field in schema["required"] or "default" in each]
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
        "servers": [{"url": server}],
        "tags": [{"name": name, "description": description} for name, description in _TAGS.items()],
        "paths": paths,
        "components": {
            "schemas": {name: _portable(schema) for name, schema in sorted(schemas.items())},
            "securitySchemes": {
                "api_key": {"type": "http", "scheme": "bearer", "description": "From `polish-bank keys create`."}
            },
        },
    }
    text = re.sub(rb"Page(?:_|\[)(\w+?)(?:_|\])", rb"\1Page", msgspec.json.encode(spec))  # msgspec's "Page_Round_"
    return msgspec.json.decode(re.sub(rb"(?<=[a-z])View", b"", text), type=Json)


def _routes() -> Iterator[_Route]:
    for route in Litestar([api_router()], logging_config=None, openapi_config=None).routes:
        for handler in route.route_handlers if isinstance(route, HTTPRoute) else ():
            for method in handler.http_methods & {"GET", "POST"}:
                hints = get_type_hints(handler.fn)
                yield _Route(
                    id=handler.handler_name,
                    method=method,
                    path=route.path_format,
                    handler=handler,
                    input=hints.get("data") or hints.get("params") or NoParams,
                    output=get_type_hints(handler.fn, include_extras=True)["return"],
                )


def _problem_codes(route: _Route) -> list[ProblemCode]:
    opt, post, at_a_table = route.handler.opt, route.method == "POST", "{table_id}" in route.path
    implied: dict[ProblemCode, object] = {
        "invalid_request": True,
        "invalid_cursor": "cursor" in route.input.__struct_fields__,
        "idempotency_key_required": opt.get("idempotency_key_required"),
        "unauthorized": opt["key_scope"],
        "forbidden": post,
        "not_found": at_a_table,
        "table_not_found": at_a_table,
        "round_not_found": "{round}" in route.path,
        "body_too_large": post,
        "unsupported_media_type": post,
        "idempotency_key_reused": post,
        "table_unreadable": at_a_table,
        "internal_error": True,
        "unavailable": opt["key_scope"],
        "overloaded": opt["key_scope"],
    }
    return [code for code in problems.CATALOGUE if implied.get(code) or code in opt.get("problems", ())]


def _operation(route: _Route, routes: list[_Route], ref_of: dict[object, Json], schemas: Json) -> Json:
    handler, key_scope = route.handler, route.handler.opt["key_scope"]
    if route.output is Stream:
        content = {"schema": _STRING, "example": 'id: WyJmZWVkIixbMSwi…\ndata: {"table_id":…}\n\n'}
    else:
        content = {"schema": ref_of[route.output]}
    success: Json = {"description": "Done.", "content": {handler.media_type.partition(";")[0]: content}}
    if route.output is Answer:
        success |= {"description": "Accepted, and durable.", "links": dict(_links(route, routes))}
    text = inspect.cleandoc(handler.description or handler.fn.__doc__ or route.input.__doc__ or "")
    text = re.sub(r"(?<=.)\n(?=.)", " ", text)  # Swagger UI would keep the source's line breaks
    needs = f"Needs the scope `{key_scope}`." if key_scope else "Needs no key."
    described = {
        "operationId": route.id,
        "tags": handler.tags or handler.resolve_tags(),
        "summary": re.split(r"\.(?:\s|$)", text)[0],
        "description": f"{text}\n\n{needs}",
        "security": [{"api_key": [key_scope]}] if key_scope else [],
        "parameters": list(_parameters(route, schemas[route.input.__name__])),
        "responses": {str(handler.status_code): success, **dict(_problem_responses(route, ref_of[problems.Problem]))},
    }
    if route.method == "POST":
        described["requestBody"] = {
            "description": "At most 16 KiB.",
            "required": bool(route.input.__struct_fields__),
            "content": {"application/json": {"schema": ref_of[route.input], "example": handler.opt["example"]}},
        }
    return described


def _parameters(route: _Route, input_schema: Json) -> Iterator[Json]:
    for name, shape in ("table_id", TableId), ("round", RoundNumber):
        if f"{{{name}}}" in route.path:
            yield _parameter(name, "path", msgspec.json.schema(shape), required=True)
    if route.method == "POST":
        description = "Send the same key with a retry: the command acts once, and the answer is the same for ever."
        limits = {"pattern": f"^{IDEMPOTENCY_KEY.pattern}$", "minLength": 1, "maxLength": 128}
        required = route.handler.opt.get("idempotency_key_required", False)
        yield _parameter(
            "Idempotency-Key", "header", _STRING | {"description": description} | limits, required=required
        )
        return
    for name, schema in input_schema["properties"].items():
        if "anyOf" in schema:  # in a query, None is absence
            [schema] = [choice for choice in schema["anyOf"] if choice.get("type") != "null"]
        yield _parameter(name, "query", {key: value for key, value in schema.items() if key != "examples"})
    if route.output is Stream:
        description = "The `id` of the last message that you handled. It wins over the query."
        yield _parameter("Last-Event-ID", "header", _STRING | {"description": description})


def _parameter(name: str, place: str, schema: Json, *, required: bool = False) -> Json:
    schema = _portable(schema)
    description = schema.pop("description", f"The {name}.")
    return {"name": name, "in": place, "required": required, "description": description, "schema": schema}


def _problem_responses(route: _Route, problem_ref: Json) -> Iterator[tuple[str, Json]]:
    for status, group in groupby(_problem_codes(route), lambda code: problems.CATALOGUE[code][0]):
        meanings = {code: problems.CATALOGUE[code][1] for code in group}
        example = problems.problem(first := next(iter(meanings)), meanings[first])
        response = {
            "description": "\n".join(f"- `{code}`: {meaning}" for code, meaning in meanings.items()),
            "x-problem-codes": list(meanings),
            "content": {problems.MEDIA_TYPE: {"schema": problem_ref, "example": example}},
        }
        if status == 503:
            wait = {"description": "Seconds to wait.", "required": True, "schema": {"type": "integer"}}
            response["headers"] = {"Retry-After": wait}
        yield str(status), response


def _links(source: _Route, routes: list[_Route]) -> Iterator[tuple[str, Json]]:
    """From an answer to what can come next: anything after creation, and otherwise the next move of the game."""
    moves = {
        "join": "join open_bank leave",
        "open_bank": "start_round",
        "start_round": "place_bet pass_round void_round",
    }
    moves |= {"place_bet": "close_betting cut", "close_betting": "cut", "cut": "start_round get_round get_evidence"}
    table = "$response.body#/table"
    players = dict.fromkeys(["open_bank", "start_round", "close_betting", "leave"], f"{table}/banker")
    players |= {"place_bet": f"{table}/seats/1/player", "pass_round": f"{table}/undecided/0", "cut": f"{table}/cutter"}
    for target in routes:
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


@cache
def render(server: str = "/") -> bytes:
    return msgspec.json.format(msgspec.json.encode(document(server)), indent=2) + b"\n"


if __name__ == "__main__":
    sys.stdout.buffer.write(render())
