"""Each route as an OpenAPI operation."""

import inspect
import re
from collections.abc import Iterator
from itertools import groupby
from typing import get_args, get_origin, get_type_hints

import msgspec
from litestar import Litestar, Response
from litestar.handlers import HTTPRouteHandler
from litestar.routes import HTTPRoute
from msgspec import Struct

from polish_bank.records import TableId
from polish_bank.values import RoundNumber
from polish_bank_api.errors import ProblemCode
from polish_bank_api.http import problems, sse
from polish_bank_api.http.openapi.schemas import STRING, Json, parameter
from polish_bank_api.http.parsing import NoParams
from polish_bank_api.http.routes import api_router
from polish_bank_api.log import idempotency
from polish_bank_api.play.answers import Answer

_EXAMPLE_KEY = "00000000-0000-4000-8000-000000000000"  # /docs sends a new one in its place
_NEXT_MOVES = {
    "join": ["join", "open_bank", "leave"],
    "take_seat": ["open_bank", "leave"],
    "open_bank": ["start_round"],
    "start_round": ["place_bet", "pass_round", "void_round"],
    "place_bet": ["close_betting", "cut"],
    "close_betting": ["cut"],
    "cut": ["start_round", "get_round", "get_evidence"],
}


class Route(Struct, frozen=True, kw_only=True):
    """What a handler says about itself."""

    id: str
    method: str
    path: str
    handler: HTTPRouteHandler
    input: type[Struct]  # its `data` or its `params`
    outputs: list[object]  # one, unless it sends messages of several kinds

    @property
    def has_idempotency_key(self) -> bool:
        return self.method == "POST" and self.handler.opt.get("has_idempotency_key", True)


def find_routes() -> Iterator[Route]:
    for route in Litestar([api_router()], logging_config=None, openapi_config=None).routes:
        handlers = route.route_handlers if isinstance(route, HTTPRoute) else []
        for handler in sorted(handlers, key=lambda each: each.handler_name):  # Litestar's order varies by process
            for method in handler.http_methods & {"GET", "POST"}:
                hints = get_type_hints(handler.fn)
                returned = get_type_hints(handler.fn, include_extras=True)["return"]
                if get_origin(returned) is Response:
                    [returned] = get_args(returned)
                yield Route(
                    id=handler.handler_name,
                    method=method,
                    path=route.path_format,
                    handler=handler,
                    input=hints.get("data") or hints.get("params") or NoParams,
                    outputs=handler.opt.get("streams", [returned]),
                )


def _problem_codes(route: Route) -> list[ProblemCode]:
    opt, post, at_a_table = route.handler.opt, route.method == "POST", "{table_id}" in route.path
    implied: dict[ProblemCode, object] = {
        "invalid_request": True,
        "damaged_request": route.has_idempotency_key,
        "invalid_cursor": "cursor" in route.input.__struct_fields__,
        "idempotency_key_required": opt.get("idempotency_key_required"),
        "unauthorized": opt["key_scope"],
        "forbidden": opt["key_scope"],
        "not_found": at_a_table,
        "table_not_found": at_a_table,
        "round_not_found": "{round}" in route.path,
        "cancelled": route.has_idempotency_key,
        "version_mismatch": opt.get("takes_if_match"),
        "body_too_large": post,
        "unsupported_media_type": post,
        "idempotency_key_reused": route.has_idempotency_key,
        "too_many_requests": "tokens" in opt,
        "table_unreadable": at_a_table,
        "internal_error": True,
        "unavailable": opt["key_scope"],
        "overloaded": opt["key_scope"],
    }
    return [code for code in problems.CATALOGUE if implied.get(code) or code in opt.get("problems", ())]


def operation(route: Route, routes: list[Route], ref_of: dict[object, Json], schemas: Json) -> Json:
    handler, key_scope = route.handler, route.handler.opt["key_scope"]
    text = inspect.cleandoc(handler.description or handler.fn.__doc__ or route.input.__doc__ or "")
    text = re.sub(r"(?<=.)\n(?=.)", " ", text)  # Swagger UI would keep the source's line breaks
    scopes, tokens = [key_scope, *handler.opt.get("other_scopes", ())], handler.opt.get("tokens")
    needs = f"Needs the scope `{'` or `'.join(scopes)}`. {tokens or ''}".strip() if key_scope else "Needs no key."
    schemes = ["api_key", "player_token"] if tokens else ["api_key"] if key_scope else []
    described: Json = {
        "operationId": route.id,
        "tags": handler.tags or handler.resolve_tags(),
        "summary": re.split(r"\.(?:\s|$)", text)[0],
        "description": f"{text}\n\n{needs}",
        "security": [{scheme: []} for scheme in schemes],
        "parameters": list(_parameters(route, schemas[route.input.__name__])),
        "responses": {
            str(handler.status_code): _success(route, routes, ref_of),
            **dict(_problem_responses(route, ref_of[problems.Problem])),
        },
    }
    if key_scope:  # OpenAPI 3.1 allows it in `security`, but linters do not
        described["x-key-scope"] = key_scope
    if route.method == "POST":
        described["requestBody"] = {
            "description": "At most 16 KiB.",
            "required": any(field.required for field in msgspec.structs.fields(route.input)),
            "content": {"application/json": {"schema": ref_of[route.input], "example": handler.opt["example"]}},
        }
    return described


def _success(route: Route, routes: list[Route], ref_of: dict[object, Json]) -> Json:
    refs = [ref_of[output] for output in route.outputs]
    content = {"schema": refs[0] if len(refs) == 1 else {"anyOf": refs}}  # with oneOf, the C# client does not compile
    success: Json = {"description": "Done.", "content": {route.handler.media_type.partition(";")[0]: content}}
    if route.outputs == [Answer]:
        success |= {"description": "Accepted, and durable.", "links": dict(_links(route, routes))}
    if gives := route.handler.opt.get("gives"):
        success["headers"] = {name: {"description": meaning, "schema": STRING} for name, meaning in gives.items()}
    return success


def _parameters(route: Route, input_schema: Json) -> Iterator[Json]:
    for name, shape in ("table_id", TableId), ("round", RoundNumber):
        if f"{{{name}}}" in route.path:
            yield parameter(name, "path", msgspec.json.schema(shape), required=True)
    if route.has_idempotency_key:
        description = (
            "A new UUID for each command, and the same one for a retry: the command acts once, and the answer is the "
            "same for ever. Quotes around it make no difference. /docs replaces the example with a new key each time."
        )
        limits = {"pattern": f"^{idempotency.KEY.pattern}$", "minLength": 1, "maxLength": 128}
        required = route.handler.opt.get("idempotency_key_required", False)
        schema = STRING | {"description": description} | limits
        yield parameter("Idempotency-Key", "header", schema, required=required) | {"example": _EXAMPLE_KEY}
    if route.handler.opt.get("takes_if_match"):
        description = (
            'The table\'s version in quotes, such as "7". At any other version the command is refused, and its '
            "idempotency key gets that 412 for ever."
        )
        pattern = '^("[0-9]{1,16}"|[0-9]{1,16})$'
        yield parameter("If-Match", "header", STRING | {"description": description, "pattern": pattern})
    if route.method == "POST":
        return
    for name, schema in input_schema["properties"].items():
        if "anyOf" in schema:  # in a query, None is absence
            [schema] = [choice for choice in schema["anyOf"] if choice.get("type") != "null"]
        without_examples = {key: value for key, value in schema.items() if key != "examples"}
        yield parameter(name, "query", without_examples, required=name in input_schema["required"])
    if route.handler.media_type == sse.MEDIA_TYPE:
        description = "The `id` of the last message that you handled. It wins over the query."
        yield parameter("Last-Event-ID", "header", STRING | {"description": description})


def _problem_responses(route: Route, problem_ref: Json) -> Iterator[tuple[str, Json]]:
    for status, group in groupby(_problem_codes(route), lambda code: problems.CATALOGUE[code][0]):
        meanings = {code: problems.CATALOGUE[code][1] for code in group}
        example = problems.problem(first := next(iter(meanings)), meanings[first])
        response = {
            "description": "\n".join(f"- `{code}`: {meaning}" for code, meaning in meanings.items()),
            "x-problem-codes": list(meanings),
            "content": {problems.MEDIA_TYPE: {"schema": problem_ref, "example": example}},
        }
        if status in (429, 503):
            wait = {"description": "Seconds to wait.", "required": True, "schema": {"type": "integer"}}
            response["headers"] = {"Retry-After": wait}
        yield str(status), response


def _links(source: Route, routes: list[Route]) -> Iterator[tuple[str, Json]]:
    """From an answer to what can come next: anything after creation, and otherwise the next move of the game.

    They give no `requestBody`, because OpenAPI Generator rejects one that is an object.
    """
    from_table = {"table_id": "$response.body#/table/id", "round": "$response.body#/table/round"}
    for target in routes:
        parameters = {name: value for name, value in from_table.items() if f"{{{name}}}" in target.path}
        if source.id == "create_table" and parameters:
            yield target.id, {"operationId": target.id, "parameters": {"table_id": parameters["table_id"]}}
        elif target.id in _NEXT_MOVES.get(source.id, ()):
            yield target.id, {"operationId": target.id, "parameters": parameters}
