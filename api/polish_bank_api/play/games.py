"""Which games new tables may play."""

from polish_bank.rules import Game
from polish_bank_api.postgres.connect import Connection
from polish_bank_api.postgres.pool import Reader

ALWAYS_ENABLED: Game = "polish_bank/1"
_ENABLED = "SELECT game FROM enabled_games"


def enable(connection: Connection, game: Game) -> None:
    if game != ALWAYS_ENABLED:
        connection.execute("INSERT INTO enabled_games (game) VALUES (%s) ON CONFLICT DO NOTHING", [game])


def enabled(connection: Connection) -> set[str]:
    return {ALWAYS_ENABLED, *(game for [game] in connection.execute(_ENABLED))}


async def is_enabled(reader: Reader, game: Game) -> bool:
    return game == ALWAYS_ENABLED or (game,) in await reader.fetch(_ENABLED)


def why_not_enabled(game: Game) -> str:
    return (
        f"The game {game} is off, because this database was upgraded and older processes or feed readers would not "
        f"know its events. Once they are all upgraded, the operator runs `polish-bank games enable {game}`."
    )
