"""Push the feed to receivers, as Standard Webhooks."""

from collections.abc import Collection

import click
from msgspec import Struct
from msgspec.structs import replace

from polish_bank.events import EVENT_TYPES
from polish_bank_api.access import rotation
from polish_bank_api.access.generations import known_generations
from polish_bank_api.cli.frame import Group
from polish_bank_api.cli.options import json_option
from polish_bank_api.cli.terminal import say, say_json
from polish_bank_api.errors import UnusableError
from polish_bank_api.postgres.queries import ask
from polish_bank_api.postgres.standby import await_standby
from polish_bank_api.settings import database, read_settings
from polish_bank_api.webhooks import deliveries, registry, storage
from polish_bank_api.webhooks.storage import Lag, Webhook
from polish_bank_api.words import counted

cursor_option = click.option(
    "--cursor", help="Deliver what follows this cursor of the feed: the one that the receiver saved."
)


class Listed(Struct, frozen=True, kw_only=True):
    """One webhook, as `--json` prints it."""

    id: str
    url: str
    types: list[str]
    transfers: bool
    state: str
    cursor: str
    lag_records: int
    lag_seconds: float
    last_error: str | None


@click.group(cls=Group)
def webhooks() -> None:
    """Push the feed to receivers, as Standard Webhooks."""


@webhooks.command()
@click.argument("url")
@click.option("--type", "types", multiple=True, metavar="TYPE", help="Only this type of event; repeat for several.")
@click.option("--transfers", is_flag=True, help="Deliver the items of /v1/transfers, in place of records.")
@cursor_option
@click.option("--from-start", is_flag=True, help="Deliver all of history, and not only what happens from now.")
def add(url: str, types: tuple[str, ...], transfers: bool, cursor: str | None, from_start: bool) -> None:
    """Add a webhook, and print its secret once."""
    if cursor is not None and from_start:
        raise click.UsageError("Give --cursor or --from-start, not both.")
    if types and transfers:
        raise click.UsageError("Give --type or --transfers, not both.")
    if unknown := set(types) - set(EVENT_TYPES):
        raise click.BadParameter(f"{min(unknown)!a} is not one of {', '.join(EVENT_TYPES)}.", param_hint="--type")
    registry.require_url(url)
    with database(create=True) as connection:
        generation = rotation.require_matching(connection, read_settings().secrets_file).active()
        if cursor is not None:
            progress = ask(connection, registry.from_cursor, cursor)
        else:
            progress = registry.from_start() if from_start else ask(connection, registry.from_now)
        webhook = registry.new_webhook(url, generation, progress, types=types, transfers=transfers)
        storage.add(connection, webhook)
        await_standby(connection)
    say(f"Added webhook {webhook.id}. Its secret is shown only this once.", err=True)
    say(deliveries.secret_of(generation, webhook.id, webhook.url))


@webhooks.command("list")
@json_option
def list_all(as_json: bool) -> None:
    """List each webhook's id, state, cursor, lag and last error."""
    with database() as connection:
        generations = ask(connection, known_generations)
        found = [_listed(webhook, lag, generations) for webhook, lag in ask(connection, storage.with_lags)]
    if as_json:
        say_json(found)
        return
    if not found:
        say("There are no webhooks. `polish-bank webhooks add URL` adds one.")
    for each in found:
        say(f"{each.id}  {each.state}  {each.url}")
        say(f"  types:       {'transfers' if each.transfers else ', '.join(each.types) or 'all'}")
        say(f"  cursor:      {each.cursor}")
        say(f"  lag:         {counted(each.lag_records, 'record')}, {each.lag_seconds:,.0f} s")
        say(f"  last error:  {each.last_error or 'none'}")


@webhooks.command()
@click.argument("id")
@cursor_option
def resume(id: str, cursor: str | None) -> None:
    """Resume a paused webhook, or retry a failing one at once."""
    with database() as connection:
        if cursor is None:
            _require_found(id.isascii() and storage.resume(connection, id))
        else:
            progress = ask(connection, registry.from_cursor, cursor)
            _require_found(id.isascii() and storage.resume_from(connection, id, progress))
        await_standby(connection)
    say(f"Resumed webhook {id}.")


@webhooks.command()
@click.argument("id")
def remove(id: str) -> None:
    """Remove a webhook. ID is from `webhooks list`."""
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
        transfers=webhook.transfers,
        state="paused" if progress.paused else "retrying" if progress.failures else "active",
        cursor=registry.cursor_of(progress),
        lag_records=lag.records,
        lag_seconds=lag.seconds,
        last_error=progress.last_error,
    )
