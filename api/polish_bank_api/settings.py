"""The only reader of the environment, and the way from it to a database."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import platformdirs
from msgspec import Struct

from polish_bank_api.access import rotation
from polish_bank_api.access.generations import known_generations
from polish_bank_api.beacon.choice import BeaconChoice, choose
from polish_bank_api.errors import UnusableError
from polish_bank_api.postgres.connect import REVISION, Connection, connect, revision
from polish_bank_api.postgres.local.home import has_database, local_database
from polish_bank_api.postgres.queries import ask


class Settings(Struct, frozen=True, kw_only=True):
    given_home: Path | None
    given_secrets_file: Path | None = None
    database_url: str | None = None
    database_url_file: Path | None = None  # that the URL came from
    postgres_bin: Path | None

    @property
    def home(self) -> Path:
        """It is looked for only when it is needed, since a container's user may have none."""
        try:
            return self.given_home or platformdirs.user_data_path("polish-bank")
        except RuntimeError:
            raise UnusableError(
                "This user has no home folder. Set POLISH_BANK_HOME, or else both POLISH_BANK_DATABASE_URL and "
                "POLISH_BANK_SECRETS_FILE."
            ) from None

    @property
    def secrets_file(self) -> Path:
        return self.given_secrets_file or self.home / "secrets.json"


def read_settings() -> Settings:
    url, url_file = os.environ.get("POLISH_BANK_DATABASE_URL") or None, _path("DATABASE_URL_FILE")
    if url and url_file:
        raise UnusableError("Set POLISH_BANK_DATABASE_URL or POLISH_BANK_DATABASE_URL_FILE, not both.")
    return Settings(
        given_home=_path("HOME"),
        given_secrets_file=_path("SECRETS_FILE"),
        database_url=read_url(url_file) if url_file else url,
        database_url_file=url_file,
        postgres_bin=_path("POSTGRES_BIN"),
    )


def read_beacon() -> BeaconChoice:
    try:
        chain = os.environ.get("POLISH_BANK_BEACON")
        return choose(msgspec.json.decode(chain) if chain else None, os.environ.get("POLISH_BANK_BEACON_URL"))
    except ValueError as error:
        raise UnusableError(f"Check POLISH_BANK_BEACON and POLISH_BANK_BEACON_URL: {error}.") from None


def asks_for_traces() -> bool:
    """By OpenTelemetry's standard variables. Its SDK reads the rest of them itself."""
    otel = {
        name.removeprefix("OTEL_"): value.strip().lower()
        for name, value in os.environ.items()
        if name.startswith("OTEL_")
    }
    if otel.get("SDK_DISABLED") == "true" or otel.get("TRACES_EXPORTER") == "none":
        return False
    return (
        any(map(otel.get, ["EXPORTER_OTLP_ENDPOINT", "EXPORTER_OTLP_TRACES_ENDPOINT"]))
        or otel.get("TRACES_EXPORTER") == "otlp"
    )


def read_url(file: Path) -> str:
    if not (url := file.read_text(encoding="utf-8-sig", errors="replace").strip()):
        raise UnusableError(f"POLISH_BANK_DATABASE_URL_FILE is {file}, which is empty.")
    return url


def scratch_settings(home: Path) -> Settings:
    """For a local database and secrets in `home`, whatever database the environment names."""
    return Settings(given_home=home, postgres_bin=_path("POSTGRES_BIN"))


@contextmanager
def database_url(settings: Settings, *, create: bool = False) -> Iterator[str]:
    """The user's database as it is, or else the local one, started and ready.

    Only a command that makes sense on an empty database may `create` it. Others would report on a mistyped home.
    """
    if settings.database_url:
        yield settings.database_url
        return
    if not (create or has_database(settings.home)):
        raise UnusableError(
            f"There is no database in {settings.home}. Check POLISH_BANK_HOME, or set POLISH_BANK_DATABASE_URL. "
            "`polish-bank serve` creates a new one."
        )
    with local_database(settings.home, settings.postgres_bin) as url:
        with connect(url, migrated=False) as connection:
            if revision(connection) != REVISION:
                from polish_bank_api.postgres.migrate import migrate  # Alembic is slow to import

                migrate(connection)
            if not ask(connection, known_generations):
                rotation.prepare(connection, settings.secrets_file)
        yield url


@contextmanager
def database_and_url(*, create: bool = False) -> Iterator[tuple[str, Connection]]:
    with database_url(read_settings(), create=create) as url, connect(url) as connection:
        yield url, connection


@contextmanager
def database(*, create: bool = False) -> Iterator[Connection]:
    with database_and_url(create=create) as (_, connection):
        yield connection


def _path(name: str) -> Path | None:
    value = os.environ.get(f"POLISH_BANK_{name}")
    return Path(value).expanduser().absolute() if value else None
