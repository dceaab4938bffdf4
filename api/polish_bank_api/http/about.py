"""The routes about the game and the server, not about any table."""

from fractions import Fraction
from typing import Literal

from msgspec import Struct

from polish_bank import odds
from polish_bank.cards import Pack
from polish_bank.receipts import Jwks, jwks
from polish_bank_api.http.observe import METRICS_TYPE, render_metrics
from polish_bank_api.http.operation import Call, Nothing, Operation


class OddsQuery(Struct, frozen=True, forbid_unknown_fields=True):
    pack: Pack = 52


class Ratio(Struct, frozen=True):
    """An exact fraction in lowest terms, and the nearest float."""

    numerator: int
    denominator: int
    decimal: float


class Odds(Struct, frozen=True):
    """The chance that the punters win a round, and what the bank expects to gain for each chip staked."""

    pack: Pack
    punters_win: Ratio
    bank_edge: Ratio


class Health(Struct, frozen=True):
    """The check passed."""

    status: Literal["ok"] = "ok"


async def get_odds(call: Call[OddsQuery]) -> object:
    exact = odds(call.input.pack)
    return Odds(call.input.pack, _ratio(exact.punters_win), _ratio(exact.bank_edge))


async def get_jwks(call: Call[Nothing]) -> object:
    call.service.secrets.refresh()  # another process may have signed with a new key a moment ago
    return jwks(call.service.secrets.public_keys)


async def check_live(call: Call[Nothing]) -> object:
    return Health()


async def check_ready(call: Call[Nothing]) -> object:
    await call.service.check_ready()
    return Health()


async def get_metrics(call: Call[Nothing]) -> object:
    return render_metrics()


def _ratio(fraction: Fraction) -> Ratio:
    return Ratio(fraction.numerator, fraction.denominator, float(fraction))


OPERATIONS = [
    Operation(
        id="get_jwks",
        path="/.well-known/jwks.json",
        tag="audit",
        description="The public keys that verify receipts, retired ones included.",
        scope=None,
        handler=get_jwks,
        output=Jwks,
    ),
    Operation(
        id="get_odds",
        path="/v1/odds",
        tag="about",
        description="The exact odds with a pack.",
        scope=None,
        input=OddsQuery,
        handler=get_odds,
        output=Odds,
    ),
    Operation(
        id="check_live",
        path="/health/live",
        tag="about",
        description="Whether the process is running.",
        scope=None,
        handler=check_live,
        output=Health,
    ),
    Operation(
        id="check_ready",
        path="/health/ready",
        tag="about",
        description="Whether this server can store a command now.",
        scope=None,
        handler=check_ready,
        output=Health,
        problems=("unavailable", "overloaded"),
    ),
    Operation(
        id="get_metrics",
        path="/metrics",
        tag="about",
        description="Prometheus metrics.",
        handler=get_metrics,
        media_type=METRICS_TYPE,
        output=str,
    ),
]
