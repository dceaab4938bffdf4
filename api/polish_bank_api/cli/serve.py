"""`polish-bank serve`."""

import shlex
from contextlib import nullcontext
from functools import partial

from polish_bank_api.access import keys, rotation
from polish_bank_api.access.api_keys import create_key, digest
from polish_bank_api.cli.terminal import say
from polish_bank_api.postgres.connect import Connection, connect, durability_warnings
from polish_bank_api.postgres.local.home import kept_running
from polish_bank_api.private_files import write_private
from polish_bank_api.server import process
from polish_bank_api.settings import Settings, database_url, read_settings, read_url


def serve(host: str, port: int, workers: int, quiet: bool) -> None:
    settings = read_settings()
    with process.listen(host, port) as listener, database_url(settings, create=True) as url:
        with connect(url) as connection:
            rotation.require_matching(connection, settings.secrets_file)
            for warning in durability_warnings(connection):
                say(f"Warning: {warning}", err=True)
            key_file = None if settings.database_url else _first_key(connection, settings)

        address = process.address_of(host, listener)
        say(f"Polish Bank is at {address}")
        say(f"Play in a browser at {address}/console, or read the API's reference at {address}/docs")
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
        current_url = partial(read_url, settings.database_url_file) if settings.database_url_file else url
        with nullcontext() if settings.database_url else kept_running(settings.home, settings.postgres_bin):
            process.run(partial(process.bank_app, current_url, settings.secrets_file, quiet), listener, workers)


def _first_key(connection: Connection, settings: Settings) -> str | None:
    """The file that holds the first key, while that is live. It is not printed, since output ends up in logs."""
    path = settings.home / "api-key"
    if not any(key.name == "first" for key in keys.all_keys(connection)):
        with connection.transaction():
            write_private(path, create_key(connection, "first", ["play", "manage"])[1].encode())
    return str(path) if path.exists() and keys.is_live(connection, digest(path.read_bytes().strip())) else None
