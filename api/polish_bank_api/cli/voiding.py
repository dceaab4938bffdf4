"""Voiding every open round, for `recover` and `secrets adopt`."""

import asyncio

from polish_bank_api.access.callers import Caller
from polish_bank_api.cli.terminal import say
from polish_bank_api.errors import ProblemError, UnusableError
from polish_bank_api.play import exposure
from polish_bank_api.postgres.connect import Connection
from polish_bank_api.settings import Settings
from polish_bank_api.words import counted


def void_open_rounds(connection: Connection, url: str, settings: Settings, actor: str, why: str) -> None:
    from polish_bank_api.service import Service  # the whole service is slow to import

    exposure.expose_open_rounds(connection, why)

    async def run() -> list[bool]:
        service, outcomes = Service(url, settings.secrets_file), []
        async with service.connected():
            async for table_id, outcome in service.restores.void_exposed_rounds(Caller(actor)):
                outcomes.append(not isinstance(outcome, ProblemError))
                say(f"Table {table_id}: {f'voided round {outcome}' if outcomes[-1] else f'FAILED. {outcome}'}")
        return outcomes

    voided = asyncio.run(run())
    say(f"Voided {counted(sum(voided), 'open round')}, and returned their stakes.")
    if not all(voided):
        raise UnusableError(f"{counted(voided.count(False), 'table')} failed. No round there is dealt: run this again.")
