"""`migrate`, `keys`, `games`, `secrets` and `recover`."""

import asyncio
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path

from polish_bank.evidence import read_keys
from polish_bank.games import RULEBOOKS
from polish_bank.records import timestamp
from polish_bank.rules import Game
from polish_bank_api.access import api_keys, keys, rotation
from polish_bank_api.cli.files import read_file
from polish_bank_api.cli.terminal import counted, say
from polish_bank_api.errors import ProblemError, UnusableError
from polish_bank_api.feed import pages
from polish_bank_api.feed.pages import FEED
from polish_bank_api.log.cursors import write_cursor
from polish_bank_api.play import exposure, games
from polish_bank_api.postgres.connect import Connection, connect
from polish_bank_api.postgres.standby import await_standby
from polish_bank_api.settings import Settings, database, database_and_url, database_url, read_settings, reading
from polish_bank_api.tables.state import Caller
from polish_bank_api.webhooks import storage


def migrate(service_role: str | None, reader_role: str | None) -> None:
    from polish_bank_api.postgres.migrate import (
        migrate,
        search_path_warnings,  # Alembic is slow to import
    )

    settings = read_settings()
    with database_url(settings, create=True) as url, connect(url, migrated=False) as connection:
        for change in migrate(connection, service_role, reader_role):
            say(change)
        say("The database is up to date.")
        for warning in search_path_warnings(connection, filter(None, [service_role, reader_role])):
            say(f"Warning: {warning}", err=True)
        try:
            rotation.prepare(connection, settings.secrets_file)
        except UnusableError as error:  # whoever upgrades the schema need not hold the secrets
            say(f"Warning: `serve` will not start here. {error}", err=True)
        else:
            say(f"Its secrets are in {settings.secrets_file}. Back them up.")


def create_key(name: str, scopes: Iterable[api_keys.Scope]) -> None:
    with database(create=True) as connection:
        id, token = api_keys.create_key(connection, name, scopes)
        await_standby(connection)
    say(f"Created key {id}. It is shown only this once.", err=True)
    say(token)


def list_keys() -> None:
    with database() as connection:
        found = keys.all_keys(connection)
    say(f"{'ID':10}{'CREATED':26}{'REVOKED':26}{'SCOPES':18}NAME")
    for key in found:
        revoked = timestamp(key.revoked_at) if key.revoked_at else "-"
        say(f"{key.id:10}{timestamp(key.created_at):26}{revoked:26}{','.join(key.scopes):18}{key.name}")


def revoke_key(id: str) -> None:
    with database() as connection:
        if not (id.isascii() and keys.revoke_key(connection, id)):
            raise UnusableError("No key has that id. `polish-bank keys list` shows them.")
        await_standby(connection)
    say(f"Revoked key {id}.")


def list_games() -> None:
    with database() as connection:
        enabled = games.enabled(connection)
    for game in RULEBOOKS:
        say(f"{game}  {'enabled' if game in enabled else 'off'}")


def enable_game(game: Game) -> None:
    with database() as connection:
        games.enable(connection, game)
        await_standby(connection)
    say(f"New tables may play {game}.")


def rotate_secrets(after_minutes: int) -> None:
    path = read_settings().secrets_file
    with database() as connection:
        generation = rotation.rotate(connection, path, timedelta(minutes=after_minutes))
        await_standby(connection)
    say(f"Added new signing and seed keys to {path}, in use from {timestamp(generation.active_from)}.")
    say("Back the file up, and copy it to any other machine that serves. No restart is needed.")


def adopt_secrets(old_keys: Path | None) -> None:
    settings = read_settings()
    public_keys = read_file(old_keys, read_keys) if old_keys else {}
    with database_and_url() as (url, connection):
        replaced = rotation.adopt(connection, settings.secrets_file, public_keys)
        say(f"The database now goes with the secrets in {settings.secrets_file}. Back them up.")
        if missing := rotation.lost_public_keys(settings.secrets_file):
            advice = "If you find a JWKS that has them, run this again with --keys."
            say(f"Warning: the JWKS lacks {counted(missing, 'old key')}, whose receipts cannot be checked. {advice}")
        if replaced:
            _void_all(connection, url, settings, "polish-bank secrets adopt", "The operator's secrets were lost.")


def recover() -> None:
    settings = read_settings()
    with database_and_url() as (url, connection):
        rotation.require_matching(connection, settings.secrets_file)
        why = "The database was restored from a backup."
        if paused := storage.pause_all(connection, why):
            advice = "Reconcile each receiver, then run `polish-bank webhooks resume ID --cursor CURSOR`."
            say(f"Paused {counted(paused, 'webhook')}. {advice}")
        end = reading(url, lambda pool: pages.latest(pool, FEED))
        say(f"A reader whose own cursor was lost goes on from this one: {write_cursor(FEED, end)}")
        _void_all(connection, url, settings, "polish-bank recover", why)
        await_standby(connection)


def _void_all(connection: Connection, url: str, settings: Settings, actor: str, why: str) -> None:
    from polish_bank_api.service import Service  # the whole service is slow to import

    exposure.expose_open_rounds(connection, why)

    async def run() -> list[bool]:
        service, outcomes = Service(url, settings.secrets_file), []
        async with service.connected():
            async for table_id, outcome in service.recovery.void_exposed_rounds(Caller(actor)):
                outcomes.append(not isinstance(outcome, ProblemError))
                say(f"Table {table_id}: {f'voided round {outcome}' if outcomes[-1] else f'FAILED. {outcome}'}")
        return outcomes

    voided = asyncio.run(run())
    say(f"Voided {counted(sum(voided), 'open round')}, and returned their stakes.")
    if not all(voided):
        raise UnusableError(f"{counted(voided.count(False), 'table')} failed. No round there is dealt: run this again.")
