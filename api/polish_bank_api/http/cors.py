"""Which answers a page from another origin may read: those that need no key, and those to a player's token.

No cookie is ever used, so allowing every origin lends a page nobody's rights. An API key belongs on a server, and gets
no such headers.
"""

from litestar.routes import HTTPRoute
from litestar.types import Scope

_EXPOSED = "Date, ETag, Retry-After, X-Request-Id, Polish-Bank-Sandbox, Polish-Bank-Chosen-Deal"
FOR_TOKENS = {"Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": _EXPOSED}
FOR_ALL = FOR_TOKENS | {"Access-Control-Allow-Headers": "*, Authorization"}
_FOR_PREFLIGHTS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, Idempotency-Key, If-Match, Last-Event-ID, *",
    "Access-Control-Max-Age": "86400",
}


def for_preflight(scope: Scope, headers: dict[bytes, bytes]) -> dict[str, str] | None:
    """A preflight has no token, so it is allowed if the request that it announces could have one."""
    method = headers.get(b"access-control-request-method", b"").decode("latin-1")
    for route in scope["litestar_app"].routes:
        if isinstance(route, HTTPRoute) and route.path_format == scope["path_template"]:
            for handler in route.route_handlers:
                if method in handler.http_methods and "tokens" in handler.opt:
                    return _FOR_PREFLIGHTS | {"Access-Control-Allow-Methods": method}
    return None
