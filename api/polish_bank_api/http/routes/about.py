"""The routes about the game and the server, not about any table."""

from fractions import Fraction
from typing import Annotated, Literal

from litestar import Router
from litestar.di import NamedDependency
from msgspec import UNSET, Meta, Struct, UnsetType
from prometheus_client import Metric, generate_latest

from polish_bank import odds
from polish_bank.cards import Pack
from polish_bank.receipts import Jwks, jwks
from polish_bank.records import timestamp
from polish_bank.values import PlayerId
from polish_bank_api.http.access import open_to_all
from polish_bank_api.http.request import BankRequest
from polish_bank_api.http.routes.common import get_or_head
from polish_bank_api.log.views import Timestamp


class OddsQuery(Struct, frozen=True, forbid_unknown_fields=True):
    pack: Pack = 52


class Ratio(Struct, frozen=True):
    """An exact fraction in lowest terms, and the nearest float."""

    numerator: int
    denominator: int
    decimal: float


class OddsView(Struct, frozen=True):
    """The chance that the punters win a round, and what the bank expects to gain for each chip staked."""

    pack: Pack
    punters_win: Ratio
    bank_edge: Ratio


class OwnKey(Struct, frozen=True):
    """An API key or a player's token. Its `name` is the `actor` of its commands. A token has no scopes."""

    name: str
    scopes: list[str]
    player: Annotated[PlayerId, Meta(description="Only for a token: whose it is.")] | UnsetType = UNSET
    expires_at: Timestamp | UnsetType = UNSET
    room_url: Annotated[str, Meta(description="Only for a token that was made with one.")] | UnsetType = UNSET


class Health(Struct, frozen=True):
    """The check passed."""

    status: Literal["ok"] = "ok"


@get_or_head("/.well-known/jwks.json", tags=["audit"])
async def get_jwks(request: BankRequest) -> Jwks:
    """The public keys that verify receipts, retired ones included."""
    request.service.secrets.refresh()  # another process may have signed with a new key a moment ago
    return jwks(request.service.secrets.public_keys)


@get_or_head("/v1/odds")
async def get_odds(params: NamedDependency[OddsQuery]) -> OddsView:
    """The exact odds with a pack."""
    exact = odds(params.pack)
    return OddsView(pack=params.pack, punters_win=_ratio(exact.punters_win), bank_edge=_ratio(exact.bank_edge))


@get_or_head("/health/live", opt={"is_health_check": True})
async def check_live() -> Health:
    """Whether the process is running."""
    return Health()


@get_or_head("/health/ready", opt={"problems": ["unavailable", "overloaded"], "is_health_check": True})
async def check_ready(request: BankRequest) -> Health:
    """Whether this server can store a command now."""
    await request.service.check_ready()
    return Health()


@get_or_head("/v1/key", opt={"tokens": "A player's token may ask about itself."})
async def get_own_key(request: BankRequest) -> OwnKey:
    """The name and scopes of the API key that asks."""
    caller = request.caller
    return OwnKey(
        name=caller.name or "",
        scopes=list(caller.scopes),
        player=caller.player or UNSET,
        expires_at=timestamp(caller.expires_at) if caller.expires_at else UNSET,
        room_url=caller.room_url or UNSET,
    )


@get_or_head(
    "/metrics", media_type="text/plain; version=0.0.4", opt={"other_scopes": ["metrics"], "works_in_an_outage": True}
)
async def get_metrics(request: BankRequest) -> str:
    """Prometheus metrics. They are served while the database is down, too."""
    request.visit.mount.take_note()
    return generate_latest(_Collected(await request.service.metrics())).decode()


class _Collected(list[Metric]):
    def collect(self) -> list[Metric]:
        return self


def _ratio(fraction: Fraction) -> Ratio:
    return Ratio(numerator=fraction.numerator, denominator=fraction.denominator, decimal=float(fraction))


_KEYLESS = [get_jwks, get_odds, check_live, check_ready]
ROUTERS = [
    Router("/", route_handlers=_KEYLESS, tags=["about"], opt={"key_scope": None}, middleware=[open_to_all]),
    Router("/", route_handlers=[get_own_key, get_metrics], tags=["about"]),
]
