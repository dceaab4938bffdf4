"""One blocking connection, for set-up and for jobs that read the whole log."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from polish_bank_api.errors import UnusableError

Row = tuple[Any, ...]
Connection = psycopg.Connection[Row]

REVISION = "0001"
FEED_LOCK = (7001, 0)  # as in append()
SETUP_LOCK = (7001, 1)

# No prepared statements: they do not survive PgBouncer's transaction mode. The hot path's plans live in append().
OPTIONS: dict[str, Any] = {"autocommit": True, "prepare_threshold": None, "client_encoding": "UTF8"}


@contextmanager
def connect(url: str, *, migrated: bool = True) -> Iterator[Connection]:
    """Connect, and turn whatever goes wrong with the database into one line without the password."""
    try:
        parts = conninfo_to_dict(url)
    except psycopg.ProgrammingError:  # its message may quote the password
        raise UnusableError(
            "The database URL is malformed. Write it as postgresql://USER:PASSWORD@HOST/NAME."
        ) from None
    if "@" in str(parts.get("host")) + str(parts.get("port")) + str(parts.get("dbname")) and "://" in url:
        raise UnusableError("The database URL is malformed. Percent-encode any @ or / in its password.")
    try:
        connection = psycopg.connect(url, connect_timeout=parts.get("connect_timeout") or 5, **OPTIONS)
    except psycopg.Error as error:
        advice = "Check POLISH_BANK_DATABASE_URL, and that Postgres is running."
        raise UnusableError(f"Cannot connect to the database ({cause(error)}). {advice}") from None
    with connection:
        try:
            connection.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
            if migrated:
                _require_schema(connection)
            yield connection
        except psycopg.errors.InsufficientPrivilege as error:
            advice = "Use a role that may do this. The owner grants rights with `polish-bank migrate` and its options."
            raise UnusableError(f"The database says: {cause(error)}. {advice}") from None
        except psycopg.Error as error:
            if not is_outage(error, connection):
                raise
            raise UnusableError(f"The database failed ({cause(error)}). Put that right, then try again.") from None


def is_outage(error: psycopg.Error, connection: psycopg.BaseConnection[Row]) -> bool:
    """Whether the database failed, and not the query. psycopg reports some lost connections as internal errors."""
    return connection.closed or isinstance(error, psycopg.OperationalError | psycopg.errors.ReadOnlySqlTransaction)


def cause(error: psycopg.Error) -> str:
    """The error's first line. Its detail and context can quote a record, and so a seed that is not yet public."""
    return " ".join((error.diag.message_primary or str(error)).partition("\n")[0].split())


def value(connection: Connection, query: str, *params: object) -> Any:  # noqa: ANN401 (whatever the query selects)
    row = connection.execute(query, params).fetchone()
    return row and row[0]


def lock(connection: Connection, key: tuple[int, int]) -> None:
    """Wait for an advisory lock, and hold it until the transaction ends."""
    connection.execute("SELECT pg_advisory_xact_lock(%s::int, %s::int)", key)


def revision(connection: Connection) -> str | None:
    """The schema's revision, which is never newer than this release's."""
    if not value(connection, "SELECT to_regclass('alembic_version')"):
        return None
    found: str | None = value(connection, "SELECT version_num FROM alembic_version")
    if found is not None and not (found.isdigit() and found <= REVISION):
        raise UnusableError(
            f"The database has schema {found}, from a newer release or another program. Upgrade, or use another."
        )
    return found


def durability_warnings(connection: Connection) -> list[str]:
    """Settings under which an acknowledged command can be lost. append() overrides synchronous_commit itself."""
    return [
        f"Postgres has {setting} = off, so a power cut can lose or corrupt acknowledged commands. Turn it on."
        for setting in ("fsync", "full_page_writes")
        if value(connection, "SELECT current_setting(%s)", setting) == "off"
    ]


def _require_schema(connection: Connection) -> None:
    if revision(connection) != REVISION:
        raise UnusableError("The database is not migrated. Run `polish-bank migrate` first.")
