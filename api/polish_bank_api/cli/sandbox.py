"""`polish-bank serve --sandbox`."""

import signal
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from polish_bank_api.access import api_keys, keys, secrets_file
from polish_bank_api.cli.terminal import say
from polish_bank_api.postgres.connect import connect
from polish_bank_api.sandbox import API_KEY, WEBHOOK_SECRET, Sandbox
from polish_bank_api.server import process
from polish_bank_api.settings import database_url, scratch_settings
from polish_bank_api.webhooks import registry, storage


def serve_sandbox(host: str, port: int, quiet: bool, webhook_urls: Sequence[str]) -> None:
    for webhook_url in webhook_urls:
        registry.require_url(webhook_url)
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # closing the terminal must not leave a Postgres behind
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    with process.listen(host, port) as listener, tempfile.TemporaryDirectory(prefix="polish-bank-sandbox-") as folder:
        settings = scratch_settings(Path(folder))
        with database_url(settings, create=True) as url:
            with connect(url) as connection:
                keys.add_key(
                    connection, "sandbox", "sandbox", ["manage", "play", "read"], api_keys.digest(API_KEY.encode())
                )
                for webhook_url in webhook_urls:
                    generation = secrets_file.read(settings.secrets_file).active()
                    storage.add(connection, registry.new_webhook(webhook_url, [], generation, registry.from_start()))

            address = process.address_of(host, listener)
            say(f"Polish Bank's SANDBOX is at {address}")
            say("It is for tests: anyone can choose who wins, and everything is deleted when it stops.")
            say(f"Its API key is {API_KEY}. Try it at {address}/console or {address}/docs")
            for webhook_url in webhook_urls:
                say(f"Every record goes to {registry.without_password(webhook_url)}, signed with {WEBHOOK_SECRET}")
            process.run(partial(process.bank_app, url, settings.secrets_file, quiet, Sandbox()), listener, workers=1)
