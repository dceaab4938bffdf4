"""What a card room's backend does for a player: it finds them a seat, and gives their device a token."""

from typing import Annotated

import msgspec
from litestar import Router, post
from litestar.params import JSONBody
from msgspec import Meta, Struct

from polish_bank import Join
from polish_bank.commands import BroughtChips
from polish_bank.records import timestamp
from polish_bank.values import Labels, Player, PlayerId, Reference
from polish_bank_api.access.player_tokens import LONGEST_SECONDS
from polish_bank_api.http.request import BankRequest
from polish_bank_api.http.routes.terms import RequestedRules, terms_of
from polish_bank_api.log.views import Timestamp
from polish_bank_api.play.answers import Answer

Seconds = Annotated[int, Meta(ge=1, le=LONGEST_SECONDS, description="How long it lasts; 3,600 by default.")]
DEFAULT_SECONDS = 3600
RoomUrl = Annotated[
    str,
    Meta(
        max_length=1000,
        pattern=r"^https?://[A-Za-z0-9\[][!-~]*\Z",
        description="An `http` or `https` address, in ASCII. `/play` links to it for more chips, a new token or "
        "another table.",
    ),
]


class CreatePlayerToken(Struct, frozen=True, forbid_unknown_fields=True):
    """Make a token with which a player's own device can play.

    It is sent as `Authorization: Bearer TOKEN`, from any origin. It ends when it expires, or when it or this API key
    is revoked. Each route says what a token may do there. None lets it make chips, or act for anyone else.
    """

    player: Player
    ttl_seconds: Seconds | None = None
    room_url: RoomUrl | None = None


class PlayerToken(Struct, frozen=True):
    """The records of its commands have the `actor` KEYNAME/PLAYER."""

    token: str
    player: PlayerId
    expires_at: Timestamp


class RevokePlayerTokens(Struct, frozen=True, forbid_unknown_fields=True):
    """End every token that has been made for a player so far, with its streams. A new one works at once."""

    player: Player


class RevokedTokens(Struct, frozen=True):
    player: PlayerId


class TakeSeat(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Seat a player at a table with these rules and labels, opening one if none has room.

    A table has room if it has a free seat, and either nobody is seated or somebody is not sitting out. One that is
    draining has none. Of those that lack this player, it takes the one with the most players who are not sitting out,
    and then the oldest. It answers as `join` does. A retry never seats anyone twice, and a refusal creates no table.
    """

    player: Player
    chips: BroughtChips
    rules: RequestedRules
    reference: Reference | None = None
    labels: Labels | None = None


@post(
    "/v1/player-tokens",
    response_headers={"Cache-Control": "no-store"},
    opt={"example": {"player": "ada"}, "has_idempotency_key": False},
)
async def create_player_token(request: BankRequest, data: JSONBody[CreatePlayerToken]) -> PlayerToken:
    token, expires_at = await request.service.tokens.issue(
        request.caller, data.player, data.ttl_seconds or DEFAULT_SECONDS, data.room_url
    )
    return PlayerToken(token=token, player=data.player, expires_at=timestamp(expires_at))


@post(
    "/v1/player-tokens/revoke",
    status_code=200,
    opt={"example": {"player": "ada"}, "has_idempotency_key": False, "other_scopes": ["manage"]},
)
async def revoke_player_tokens(request: BankRequest, data: JSONBody[RevokePlayerTokens]) -> RevokedTokens:
    await request.service.room.revoke_tokens(data.player, request.caller)
    return RevokedTokens(player=data.player)


@post(
    "/v1/seats",
    status_code=200,
    opt={
        "example": {"player": "ada", "chips": 500, "rules": {"game": "polish_bank/2", "deposit": 100}},
        "idempotency_key_required": True,
        "problems": ["invalid_rules", "buy_in_too_small", "chip_limit", "table_unreadable", "paused"],
    },
)
async def take_seat(request: BankRequest, data: JSONBody[TakeSeat]) -> Answer:
    join = Join(player=data.player, chips=data.chips, reference=data.reference)
    terms = await terms_of(request, data.rules, data.labels)
    return (await request.service.seating.seat(join, terms, msgspec.to_builtins(data), request.caller)).answer


router = Router(
    "/",
    route_handlers=[create_player_token, revoke_player_tokens, take_seat],
    tags=["players"],
    opt={"key_scope": "play"},
)
