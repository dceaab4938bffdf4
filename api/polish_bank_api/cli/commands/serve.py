"""Serve the API."""

import shlex
import tempfile
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

import click

from polish_bank_api.access import keys, rotation, secrets_file
from polish_bank_api.access.api_keys import create_key, digest
from polish_bank_api.access.sandbox_keys import API_KEY, WEBHOOK_SECRET
from polish_bank_api.beacon.choice import BeaconChoice
from polish_bank_api.cli.frame import Command
from polish_bank_api.cli.terminal import say
from polish_bank_api.postgres.connect import Connection, connect, durability_warnings
from polish_bank_api.postgres.local.home import kept_running
from polish_bank_api.postgres.pool import DatabaseUrl
from polish_bank_api.postgres.queries import ask
from polish_bank_api.private_files import write_private
from polish_bank_api.server import process, worker
from polish_bank_api.settings import (
    Settings,
    asks_for_traces,
    database_url,
    read_beacon,
    read_settings,
    read_url,
    scratch_settings,
)


@click.command(cls=Command)
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", default=8000, type=click.IntRange(0, 65535), help="The port; 0 takes a free one.")
@click.option("--workers", default=1, type=click.IntRange(1, 64), help="How many processes serve.")
@click.option("--quiet", is_flag=True, help="Log warnings and errors, but not each request.")
@click.option("--sandbox", is_flag=True, help="For tests: a scratch database, where you choose winners and time-outs.")
@click.option(
    "--webhook",
    "webhook_urls",
    multiple=True,
    metavar="URL",
    help="With --sandbox: deliver every record there. Repeatable.",
)
@click.option("--transfers", is_flag=True, help="With --webhook: deliver transfers, in place of records.")
def serve(
    host: str, port: int, workers: int, quiet: bool, sandbox: bool, webhook_urls: tuple[str, ...], transfers: bool
) -> None:
    """Serve the API.

    Without POLISH_BANK_DATABASE_URL this also runs a private Postgres, and on first use makes the secrets and an
    API key. With it, run `migrate` first.
    """
    if sandbox and workers > 1:
        raise click.UsageError("A sandbox is one process, so it takes no --workers.")
    if webhook_urls and not sandbox:
        raise click.UsageError("--webhook is for --sandbox. Otherwise use `polish-bank webhooks add URL`.")
    if transfers and not webhook_urls:
        raise click.UsageError("--transfers is for --sandbox with --webhook.")
    with process.reserve(host, port) as address:
        if sandbox:
            _serve_sandbox(address, quiet, webhook_urls, transfers)
        else:
            _serve(address, workers, quiet)


def _serve(address: process.Address, workers: int, quiet: bool) -> None:
    settings, beacon = read_settings(), read_beacon()
    with database_url(settings, create=True) as url:
        with connect(url) as connection:
            rotation.require_matching(connection, settings.secrets_file)
            for warning in durability_warnings(connection):
                say(f"Warning: {warning}", err=True)
            key_file = None if settings.database_url else _first_key(connection, settings)
        current_url = partial(read_url, settings.database_url_file) if settings.database_url_file else url
        with (
            nullcontext() if settings.database_url else kept_running(settings.home, settings.postgres_bin),
            tempfile.TemporaryDirectory(prefix="polish-bank-metrics-") if workers > 1 else nullcontext() as folder,
        ):
            app = partial(worker.bank_app, current_url, settings.secrets_file, beacon, quiet=quiet, traces=_can_trace())
            app = partial(app, metrics_folder=Path(folder) if folder else None)
            greet = partial(_greet, address.url, settings, url, key_file)
            process.run(app, address, workers, greet, beside=_followers(current_url, settings, is_sandbox=False))


def _can_trace() -> bool:
    """The variables may be set for a whole cluster, so a missing extra does not stop the server."""
    if not asks_for_traces():
        return False
    try:
        distribution("opentelemetry-exporter-otlp-proto-http")
    except PackageNotFoundError:
        say("Warning: OTEL_ variables ask for traces, which need the extra polish-bank[otel].", err=True)
        return False
    return True


def _followers(url: DatabaseUrl, settings: Settings, *, is_sandbox: bool) -> AbstractContextManager[None]:
    from polish_bank_api.followers import following_the_feed  # httpx is slow to import

    return following_the_feed(url, settings.secrets_file, is_sandbox=is_sandbox)


def _greet(address: str, settings: Settings, url: str, key_file: str | None) -> None:
    say(f"Polish Bank is at {address}")
    say(f"Open the console at {address}/console, or read the API's reference at {address}/docs")
    if not settings.database_url:
        say(f"Its data is in {settings.home}, and its database at {url}")
    if key_file:
        say("The console asks for an API key. Print yours in another terminal, and paste it there:")
        say(f"  cat {shlex.quote(key_file)}")
        say("Or create a table from the shell:")
        key = f'-H "Authorization: Bearer $(cat {shlex.quote(key_file)})"'
        body = """-H 'Content-Type: application/json' -d '{"rules": {"deposit": 100}}'"""
        say(f"  curl {key} {body} {address}/v1/tables")
    else:
        say("Make an API key with `polish-bank keys create NAME --scope play`. The odds need none:")
        say(f"  curl {address}/v1/odds")


def _first_key(connection: Connection, settings: Settings) -> str | None:
    """The file that holds the first key, while that is live. It is not printed, since output ends up in logs."""
    path = settings.home / "api-key"
    if not any(key.name == "first" for key in keys.all_keys(connection)):
        with connection.transaction():
            write_private(path, create_key(connection, "first", ["play", "manage"])[1].encode())
    return str(path) if path.exists() and ask(connection, keys.live_keys, [digest(path.read_bytes().strip())]) else None


def _serve_sandbox(address: process.Address, quiet: bool, webhook_urls: Sequence[str], transfers: bool) -> None:
    from polish_bank_api.webhooks import registry, storage  # httpx is slow to import

    for webhook_url in webhook_urls:
        registry.require_url(webhook_url)

    def greet() -> None:
        say(f"Polish Bank's SANDBOX is at {address.url}")
        say("It is for tests: anyone can choose who wins, and everything is deleted when it stops.")
        say(f"Its API key is {API_KEY}. Try it at {address.url}/console or {address.url}/docs")
        for webhook_url in webhook_urls:
            item = "transfer" if transfers else "record"
            say(f"Every {item} goes to {registry.without_password(webhook_url)}, signed with {WEBHOOK_SECRET}")

    process.stop_on_hang_up()  # also while the database is made, so that no Postgres is left behind
    with tempfile.TemporaryDirectory(prefix="polish-bank-sandbox-") as folder:
        settings = scratch_settings(Path(folder))
        with database_url(settings, create=True) as url:
            with connect(url) as connection:
                keys.add_key(connection, "sandbox", "sandbox", ["manage", "play", "read"], digest(API_KEY.encode()))
                for webhook_url in webhook_urls:
                    generation = secrets_file.read(settings.secrets_file).active()
                    webhook = registry.new_webhook(webhook_url, generation, registry.from_start(), transfers=transfers)
                    storage.add(connection, webhook)
            app = partial(
                worker.bank_app,
                url,
                settings.secrets_file,
                BeaconChoice(),
                quiet=quiet,
                traces=_can_trace(),
                is_sandbox=True,
            )
            process.run(app, address, 1, greet, beside=_followers(url, settings, is_sandbox=True))
