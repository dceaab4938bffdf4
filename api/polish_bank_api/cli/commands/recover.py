"""Void every open round and pause every webhook, after a restore."""

import click

from polish_bank_api.access import rotation
from polish_bank_api.cli.frame import Command
from polish_bank_api.cli.terminal import say
from polish_bank_api.cli.voiding import void_open_rounds
from polish_bank_api.feed import pages
from polish_bank_api.feed.pages import FEED
from polish_bank_api.log.cursors import write_cursor
from polish_bank_api.postgres.queries import ask
from polish_bank_api.postgres.standby import await_standby
from polish_bank_api.settings import database_and_url, read_settings
from polish_bank_api.webhooks import storage
from polish_bank_api.words import counted


@click.command(cls=Command)
def recover() -> None:
    """Void every open round and pause every webhook, after a restore.

    The rounds' seeds may have been published in the part that was lost. A server also voids them by itself, as
    soon as it finds that Postgres has started again or holds another copy.
    """
    settings = read_settings()
    with database_and_url() as (url, connection):
        rotation.require_matching(connection, settings.secrets_file)
        why = "The database was restored from a backup."
        if paused := storage.pause_all(connection, why):
            advice = "Reconcile each receiver, then run `polish-bank webhooks resume ID --cursor CURSOR`."
            say(f"Paused {counted(paused, 'webhook')}. {advice}")
        end = ask(connection, pages.latest, FEED)
        say(f"A reader whose own cursor was lost goes on from this one: {write_cursor(FEED, end)}")
        void_open_rounds(connection, url, settings, "polish-bank recover", why)
        await_standby(connection)
