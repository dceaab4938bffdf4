"""The whole document."""

import re
from functools import cache
from importlib.metadata import version

import msgspec

from polish_bank_api.disputes.evidence import EvidenceView
from polish_bank_api.http import problems
from polish_bank_api.http.openapi import schemas
from polish_bank_api.http.openapi.operations import find_routes, operation
from polish_bank_api.http.openapi.schemas import STRING, Json
from polish_bank_api.http.routes.terms import RequestedRules
from polish_bank_api.timing.limits import DEFAULT_LIMITS
from polish_bank_api.web.files import static_text
from polish_bank_api.webhooks import deliveries

_TAGS = {
    "play": "Create a table and play at it.",
    "players": "Seat a player, and let their own device play.",
    "wallets": "Settle a buy-in, follow the chips that cross a table's edge, and close the books.",
    "manage": "The operator's commands, and running the room.",
    "tables": "The lobby, and a table's state.",
    "events": "Records, as pages or as streams.",
    "audit": "Find a round, a command or a player's money, and prove it.",
    "sandbox": "For tests. Only `polish-bank serve --sandbox` has these; other servers answer 404 `not_found`.",
    "about": "Odds, health and metrics.",
    "webhooks": "What the server sends to you.",
}
_API_KEY = {
    "type": "http",
    "scheme": "bearer",
    "description": "From `polish-bank keys create`. A sandbox's is `pb_sandbox`. `x-key-scope` is what a route needs.",
}
_PLAYER_TOKEN = {
    "type": "http",
    "scheme": "bearer",
    "bearerFormat": "JWT",
    "description": "From `create_player_token`. It acts for one player, and only on the routes that say so.",
}


@cache
def render() -> bytes:
    text = msgspec.json.encode(_document())
    text = re.sub(rb"Page(?:_|\[)(\w+?)(?:_|\])", rb"\1Page", text)  # msgspec's "Page_Round_"
    return msgspec.json.format(re.sub(rb"(?<=[a-z])View", b"", text), indent=2) + b"\n"


def _document() -> Json:
    routes = list(find_routes())
    shapes: list[object] = [EvidenceView, problems.Problem, deliveries.Delivery, deliveries.TransferDelivery]
    shapes += [shape for route in routes for shape in (route.input, *route.outputs)]
    ref_of, named = schemas.components(
        shapes, inputs={route.input.__name__ for route in routes} | {RequestedRules.__name__}
    )
    paths: Json = {}
    for route in routes:
        paths.setdefault(route.path, {})[route.method.lower()] = operation(route, routes, ref_of, named)
    queries = {route.input.__name__ for route in routes if route.method == "GET"}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Polish Bank",
            "version": version("polish-bank"),
            "description": static_text("docs/introduction.md"),
            "license": {"name": "MIT", "identifier": "MIT"},
            "contact": {"name": "The operator of this server"},
        },
        "servers": [{"url": ".", "description": "Where this document is served, under whatever prefix."}],
        "tags": [{"name": name, "description": description} for name, description in _TAGS.items()],
        "paths": paths,
        "webhooks": {
            "feed.records": {"post": _delivery("records", "URL", ref_of[deliveries.Delivery])},
            "feed.transfers": {"post": _delivery("transfers", "URL --transfers", ref_of[deliveries.TransferDelivery])},
        },
        "components": {
            "schemas": {
                name: schemas.portable(schema) for name, schema in sorted(named.items()) if name not in queries
            },
            "securitySchemes": {"api_key": _API_KEY, "player_token": _PLAYER_TOKEN},
        },
    }


def _delivery(items: str, arguments: str, body_ref: Json) -> Json:
    headers = {
        "webhook-id": "The same for every try of one delivery.",
        "webhook-timestamp": "When this try was sent, in seconds since 1970.",
        "webhook-signature": "`v1,` and the HMAC-SHA256 in base64. Check it with a `standardwebhooks` library.",
    }
    return {
        "operationId": f"receive_{items}",
        "tags": ["webhooks"],
        "summary": f"Receive the feed's {items}",
        "description": (
            f"The operator registers your address with `polish-bank webhooks add {arguments}`, which prints the "
            "secret. "
            "Deliveries are signed as Standard Webhooks. They come in the feed's order, one at a time, and each is "
            "repeated unchanged until you accept it.\n\n"
            "If `previous_cursor` is the cursor that you saved last, act on the items and save `cursor`, in one "
            "transaction. If `cursor` is the one that you saved last, it is a repeat: answer 2xx and do nothing. "
            "Otherwise do not act on it: read the feed from your saved cursor, and answer 2xx. If that read gets "
            "`history_changed`, the database has been restored: answer 409, and tell the operator."
        ),
        "security": [],
        "parameters": [
            schemas.parameter(name, "header", STRING | {"description": description}, required=True)
            for name, description in headers.items()
        ],
        "requestBody": {
            "description": f"At least one item, and otherwise at most {deliveries.MAX_BODY_BYTES // 1000} kB.",
            "required": True,
            "content": {"application/json": {"schema": body_ref}},
        },
        "responses": {
            "200": {"description": f"Any 2xx within {DEFAULT_LIMITS.webhook_answer} seconds accepts the delivery."},
            "410": {"description": "Pauses the webhook until the operator resumes it."},
            "default": {
                "description": "It is tried again within 300 seconds, as `Retry-After` asks. No redirect is followed."
            },
        },
    }
