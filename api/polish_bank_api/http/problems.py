"""Errors as RFC 9457 problem documents, and the catalogue of their codes."""

import logging
from typing import Annotated, Any

from litestar import Request, Response
from litestar.exceptions import HTTPException, MethodNotAllowedException, NotFoundException
from msgspec import Meta, Struct

from polish_bank_api.errors import ProblemCode, ProblemError
from polish_bank_api.http.headers import unreadable
from polish_bank_api.http.observe import visit_of
from polish_bank_api.log.views import SignedRefusal

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"

CATALOGUE: dict[ProblemCode, tuple[int, str]] = {
    "invalid_request": (400, "The body, a parameter or a header is malformed or outside the schema."),
    "damaged_request": (400, "A request with an `Idempotency-Key` is cut short or garbled. Retry with the same key."),
    "invalid_rules": (400, "The rules contradict each other."),
    "invalid_cursor": (400, "The cursor is not one that this list gave."),
    "invalid_period": (400, "`from` is after `to`, or the period's totals pass 2^53."),
    "invalid_size": (400, "`old` is larger than `size`, or `size` is larger than the feed."),
    "idempotency_key_required": (400, "The command moves chips on or off the table, and has no `Idempotency-Key`."),
    "unauthorized": (401, "The API key or the token is missing, unknown, revoked or expired."),
    "forbidden": (403, "The API key lacks the scope, or a player's token may not do this."),
    "not_found": (404, "There is no such route."),
    "table_not_found": (404, "There is no such table."),
    "round_not_found": (404, "The table has not started that round."),
    "version_not_found": (404, "The table has not reached that version."),
    "method_not_allowed": (405, "The route does not take that method."),
    "request_timeout": (408, "The body did not arrive whole within 10 seconds."),
    "history_changed": (409, "The cursor's record was lost in a restore. Reconcile before reading on."),
    "cancelled": (409, "The `Idempotency-Key` was cancelled, so no command with it ever takes effect here."),
    "wrong_stay": (409, "The player is at the table, but not in the stay that `stay` names."),
    "table_closed": (409, "The table is closed for good."),
    "not_seated": (409, "The player is not at the table."),
    "wrong_round": (409, "`round` is not the open round."),
    "wrong_phase": (409, "The table is not in the phase for this command."),
    "already_seated": (409, "The player is at the table already."),
    "table_full": (409, "Every seat is taken."),
    "seat_unavailable": (409, "That seat is taken, or the table does not have it."),
    "chip_limit": (409, "The table would hold more than 10^15 chips."),
    "not_banker": (409, "Only the banker may do this."),
    "insufficient_chips": (409, "The player cannot cover the deposit, the bet or the cash-out."),
    "banker_cannot_bet": (409, "The banker cannot bet against the bank."),
    "already_bet": (409, "The punter has bet in this round."),
    "bet_too_small": (409, "The bet is below `min_bet`."),
    "bet_too_large": (409, "The bet is above `max_bet` or the punter's share, or takes the bets past half the bank."),
    "no_bets": (409, "Betting cannot close before anyone has bet."),
    "not_cutter": (409, "It is for another punter to cut."),
    "bad_cut": (409, "The position is outside this table's pack."),
    "bets_are_down": (409, "A bet that involves this player is down, or in game 3 any bet."),
    "wrong_game": (409, "The table's game does not have this command."),
    "buy_in_too_small": (409, "The chips are fewer than `min_buy_in`."),
    "no_punters": (409, "No punter is playing and has `min_bet` chips."),
    "not_in_round": (409, "The player has passed, or could not take part when the round started or since."),
    "sitting_out": (409, "The player is sitting out already."),
    "not_sitting_out": (409, "The player is not sitting out."),
    "leaving": (409, "The player has asked to leave, and goes when the round ends."),
    "time_out_not_due": (409, "Sandbox only: the table has no time-out to come, or is not at that version."),
    "version_mismatch": (412, "The table is not at the version that `If-Match` names."),
    "body_too_large": (413, "The body is larger than 16 KiB."),
    "unsupported_media_type": (415, "The body is not plain `application/json` in UTF-8."),
    "idempotency_key_reused": (422, "The `Idempotency-Key` was used for a different request."),
    "too_many_requests": (429, "The player is past one of a token's limits. Nothing was stored."),
    "table_unreadable": (500, "The table's stored history is damaged, or comes from a newer release."),
    "internal_error": (500, "A fault in the server. Quote the `X-Request-Id` header to its operator."),
    "unavailable": (
        503,
        "The database or the beacon is not ready. A command may have been stored: retry with the same key.",
    ),
    "overloaded": (503, "A queue is full, and nothing was stored. Retry."),
    "paused": (503, "The operator has paused the room, and nothing was stored. Retry after it has resumed."),
    "table_draining": (503, "The table closes when its round ends, and nothing was stored. Play at another."),
}

# Spelled out, because the phrases in Python's HTTPStatus differ between its versions.
TITLES = {
    400: "Bad Request",
    401: "Unauthorized",
    403: "Forbidden",
    404: "Not Found",
    405: "Method Not Allowed",
    408: "Request Timeout",
    409: "Conflict",
    412: "Precondition Failed",
    413: "Request Entity Too Large",
    415: "Unsupported Media Type",
    422: "Unprocessable Entity",
    429: "Too Many Requests",
    500: "Internal Server Error",
    503: "Service Unavailable",
}


class Problem(Struct, frozen=True, kw_only=True):
    """An error (RFC 9457). Branch on `code`. Treat an unknown one by its `status`."""

    type: str = "about:blank"
    title: str
    status: int
    code: Annotated[str, Meta(description="Stable. Each response lists its codes.", examples=["bet_too_large"])]
    detail: Annotated[str, Meta(description="What to change, for a person to read. Its wording may change.")]
    refusal: SignedRefusal | None = None


def problem(code: ProblemCode, detail: str, refusal: str | None = None) -> Problem:
    status = CATALOGUE[code][0]
    printable = detail.encode(errors="backslashreplace").decode()  # it may quote a lone surrogate
    return Problem(title=TITLES[status], status=status, code=code, detail=printable, refusal=refusal)


def answer_problem(request: Request[Any, Any, Any], error: ProblemError) -> Response[Problem]:
    document = problem(error.code, error.detail, error.refusal)
    visit_of(request.scope).code = error.code
    wait = {"retry-after": str(error.retry_after_seconds)}
    headers = {401: {"www-authenticate": "Bearer"}, 429: wait, 503: wait}.get(document.status)
    return Response(document, status_code=document.status, media_type=MEDIA_TYPE, headers=headers)


def answer_fault(request: Request[Any, Any, Any], error: Exception) -> Response[Problem]:
    log.error("A request failed", exc_info=error, extra={"request_id": visit_of(request.scope).request_id})
    detail = "The server failed. Retry with the same Idempotency-Key."
    return answer_problem(request, ProblemError("internal_error", detail))


def answer_unrouted(request: Request[Any, Any, Any], error: HTTPException) -> Response[Problem]:
    """For what Litestar itself refuses."""
    if isinstance(error, MethodNotAllowedException):
        refusal = ProblemError("method_not_allowed", f"This route takes no {request.method}.")
    elif isinstance(error, NotFoundException):
        refusal = ProblemError("not_found", "There is no such route. /docs lists them.")
    elif error.status_code in (401, 403):  # from a guard that someone has added
        refusal = ProblemError("unauthorized" if error.status_code == 401 else "forbidden", f"{error.detail}.")
    else:
        refusal = unreadable(request.scope, f"{error.detail}.")
    response = answer_problem(request, refusal)
    response.headers |= error.headers or {}
    return response
