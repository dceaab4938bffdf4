"""Finding a player's exact id from a rough one."""

from msgspec import Struct

from polish_bank.values import PlayerId
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.projections import following, seatings

MOST_SUGGESTED = 10


class Players(Struct, frozen=True):
    players: list[PlayerId]


async def players_like(reader: Reader, text: str) -> Players:
    tail = await following.tail_of(reader, seatings.PROJECTION)
    return Players(players=await seatings.players_like(reader, tail, text, MOST_SUGGESTED))
