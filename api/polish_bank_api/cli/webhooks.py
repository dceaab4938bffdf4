"""`polish-bank webhooks`."""

from collections.abc import Collection, Iterable

from msgspec import Struct
from msgspec.structs import replace

from polish_bank_api.access import keys, rotation
from polish_bank_api.cli.terminal import counted, say, say_json
from polish_bank_api.errors import UnusableError
from polish_bank_api.postgres.standby import await_standby
from polish_bank_api.settings import database, database_and_url, read_settings, reading
from polish_bank_api.webhooks import deliveries, registry, storage
from polish_bank_api.webhooks.storage import Lag, Webhook


class Listed(Struct, frozen=True, kw_only=True):
    """One webhook, as `--json` prints it."""

    id: str
    url: str
    types: list[str]
    state: str
    cursor: str
    lag_records: int
    lag_seconds: float
    last_error: str | None


def add(url: str, types: Iterable[str], cursor: str | None, from_start: bool) -> None:
    registry.require_url(url)
    with database_and_url(create=True) as (address, connection):
        generation = rotation.require_matching(connection, read_settings().secrets_file).active()
        if cursor is not None:
            progress = reading(address, lambda pool: registry.from_cursor(pool, cursor))
        else:
            progress = registry.from_start() if from_start else reading(address, registry.from_now)
        webhook = registry.new_webhook(url, types, generation, progress)
        storage.add(connection, webhook)
        await_standby(connection)
    say(f"Added webhook {webhook.id}. Its secret is shown only this once.", err=True)
    say(deliveries.secret_of(generation, webhook.id, webhook.url))


def list_all(as_json: bool) -> None:
    with database_and_url() as (address, connection):
        generations = keys.generations(connection)
        found = [_listed(webhook, lag, generations) for webhook, lag in reading(address, storage.with_lags)]
    if as_json:
        say_json(found)
        return
    if not found:
        say("There are no webhooks. `polish-bank webhooks add URL` adds one.")
    for each in found:
        say(f"{each.id}  {each.state}  {each.url}")
        say(f"  types:       {', '.join(each.types) or 'all'}")
        say(f"  cursor:      {each.cursor}")
        say(f"  lag:         {counted(each.lag_records, 'record')}, {each.lag_seconds:,.0f} s")
        say(f"  last error:  {each.last_error or 'none'}")


def resume(id: str, cursor: str | None) -> None:
    with database_and_url() as (address, connection):
        if cursor is None:
            _require_found(id.isascii() and storage.resume(connection, id))
        else:
            progress = reading(address, lambda pool: registry.from_cursor(pool, cursor))
            _require_found(id.isascii() and storage.resume_from(connection, id, progress))
        await_standby(connection)
    say(f"Resumed webhook {id}.")


def remove(id: str) -> None:
    with database() as connection:
        _require_found(id.isascii() and storage.remove(connection, id))
        await_standby(connection)
    say(f"Removed webhook {id}.")


def _require_found(found: bool) -> None:
    if not found:
        raise UnusableError("No webhook has that id. `polish-bank webhooks list` shows them.")


def _listed(webhook: Webhook, lag: Lag, generations: Collection[str]) -> Listed:
    progress = webhook.progress
    if webhook.generation not in generations:  # so no process tries it
        error = "The secrets that sign it are lost. Remove the webhook, and add it again."
        progress = replace(progress, failures=1, last_error=error)
    return Listed(
        id=webhook.id,
        url=registry.without_password(webhook.url),
        types=webhook.types,
        state="paused" if progress.paused else "retrying" if progress.failures else "active",
        cursor=registry.cursor_of(progress),
        lag_records=lag.records,
        lag_seconds=lag.seconds,
        last_error=progress.last_error,
    )
