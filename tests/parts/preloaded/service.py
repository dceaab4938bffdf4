from polish_bank_api.cli import main
from tests.parts.preloaded import preload

preload(
    [*(f"cli.commands.{name}" for name in main.list_commands(None)), "followers", "http.app", "postgres.migrate"],
    ["anyio._backends._asyncio", "httpcore", "sqlalchemy.dialects.postgresql.psycopg", "uvloop", "tests.parts.forks"],
)
