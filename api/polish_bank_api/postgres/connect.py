"""One blocking connection, for set-up and for jobs that read the whole log."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, cast

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from polish_bank_api.errors import UnusableError
from polish_bank_api.postgres.tables import CORE_TABLES, projected_tables

Row = tuple[Any, ...]
Connection = psycopg.Connection[Row]

_INSTALLED = Path(__file__).parents[1] / "migrations"
MIGRATIONS = _INSTALLED if _INSTALLED.exists() else Path(__file__).parents[3] / "migrations"
REVISION = max(path.name[:4] for path in MIGRATIONS.glob("versions/*.py"))

# No prepared statements: they do not survive PgBouncer's transaction mode. The hot path's plans live in append().
OPTIONS: dict[str, Any] = {"autocommit": True, "prepare_threshold": None, "client_encoding": "UTF8"}

HIDDEN_ROWS_ADVICE = "Turn it off with ALTER TABLE ... DISABLE ROW LEVEL SECURITY, or give the role BYPASSRLS."
_REPLICA_ADVICE = "For long reads on a replica, set hot_standby_feedback = on there."
# Hosts set limits on a role that would end a long job. Row security would hide rows from it, and is made an error.
# Postgres overestimates some of these queries, and would spend longer compiling than running them.
_FOR_LONG_READS = """
    SELECT set_config(name, CASE name WHEN 'row_security' THEN 'off' ELSE '0' END, %s) FROM pg_settings
    WHERE name IN ('row_security', 'jit', 'statement_timeout', 'transaction_timeout', 'idle_session_timeout',
                   'idle_in_transaction_session_timeout')"""


@contextmanager
def connect(url: str, *, migrated: bool = True, joins_replica: bool = False) -> Iterator[Connection]:
    """Connect, and turn whatever goes wrong with the database into one line without the password.

    Set `joins_replica` for a worker in a long read on a replica. Replay can cancel its connection before that is open,
    and such an error has no code to tell it by.
    """
    try:
        parts = conninfo_to_dict(url)
    except psycopg.ProgrammingError:  # its message may quote the password
        raise UnusableError(
            "The database URL is malformed. Write it as postgresql://USER:PASSWORD@HOST/NAME."
        ) from None
    if "@" in str(parts.get("host")) + str(parts.get("port")) + str(parts.get("dbname")) and "://" in url:
        raise UnusableError("The database URL is malformed. Percent-encode any @ or / in its password.")
    try:
        connection = psycopg.connect(
            url, connect_timeout=parts.get("connect_timeout") or 5, fallback_application_name="polish-bank", **OPTIONS
        )
    except psycopg.Error as error:
        advice = _REPLICA_ADVICE if joins_replica else "Check POLISH_BANK_DATABASE_URL, and that Postgres is running."
        raise UnusableError(f"Cannot connect to the database ({cause(error)}). {advice}") from None
    on_replica = is_replica(connection)
    with connection:
        try:
            connection.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
            if not (connection.info.parameter_status("DateStyle") or "").startswith("ISO"):
                connection.execute("SET DateStyle = ISO")  # psycopg reads no other; PgBouncer does carry this setting
            if value(connection, "SELECT pg_backend_pid()") == connection.info.backend_pid:
                connection.execute(_FOR_LONG_READS, [False])  # but not in a session that PgBouncer lends to others
            if migrated:
                _require_schema(connection)
            yield connection
        except psycopg.errors.InsufficientPrivilege as error:
            if is_row_security(error):
                raise UnusableError(f"The database says: {cause(error)}. {HIDDEN_ROWS_ADVICE}") from None
            advice = "Use a role that may do this. The owner grants rights with `polish-bank migrate` and its options."
            raise UnusableError(f"The database says: {cause(error)}. {advice}") from None
        except psycopg.Error as error:
            if not is_outage(error, connection):
                raise
            advice = "Put that right, then try again."
            if on_replica and (connection.closed or _is_conflict_with_replay(error)):  # its reason may not arrive
                advice = _REPLICA_ADVICE
            raise UnusableError(f"The database failed ({cause(error)}). {advice}") from None


def is_replica(connection: Connection) -> bool:
    return connection.info.parameter_status("in_hot_standby") == "on"


def is_outage(error: psycopg.Error, connection: psycopg.BaseConnection[Row]) -> bool:
    """Whether the database failed, and not the query. psycopg reports some lost connections as internal errors."""
    return connection.closed or isinstance(error, psycopg.OperationalError | psycopg.errors.ReadOnlySqlTransaction)


def _is_conflict_with_replay(error: psycopg.Error) -> bool:
    """A replica cancels a long read, and with it any snapshot that it shared with workers who have yet to join."""
    is_cancelled = isinstance(error, psycopg.errors.SerializationFailure | psycopg.errors.DeadlockDetected)
    return is_cancelled or error.diag.source_function == "ImportSnapshot"


def is_row_security(error: psycopg.Error) -> bool:
    return error.diag.source_function == "check_enable_rls"  # the message itself depends on the server's language


def prepare_for_long_reads(connection: Connection) -> None:
    """For the rest of the transaction, which holds behind PgBouncer too."""
    connection.execute(_FOR_LONG_READS, [True])


def cause(error: psycopg.Error) -> str:
    """The error's first line. Its detail and context can quote a record, and so a seed that is not yet public."""
    return " ".join((error.diag.message_primary or str(error)).partition("\n")[0].split())


def value(connection: Connection, query: str, *params: object) -> Any:  # noqa: ANN401 (whatever the query selects)
    row = connection.execute(query, params).fetchone()
    return row and row[0]


def our_schemas(connection: Connection) -> dict[str, bool]:
    """The schemas that hold Polish Bank, each with whether this role's search path leads to it."""
    query = """
        SELECT nspname, pg_function_is_visible(p.oid) FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
        WHERE proname = 'refuse_change'
          AND EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid AND relname = 'secret_generations')"""
    return dict(connection.execute(query).fetchall())


def schema(connection: Connection) -> str:
    """The schema that holds Polish Bank, or else the one that `migrate` would put it in."""
    found = [name for name, on_path in our_schemas(connection).items() if on_path]
    name: str | None = found[0] if found else value(connection, "SELECT current_schema()")
    if name is None:
        raise UnusableError("No schema on this role's search_path exists and is open to it. Create or grant one.")
    return name


def revision(connection: Connection) -> str | None:
    """The schema's revision, which is never newer than this release's."""
    name = schema(connection)
    table = sql.Identifier(name, "alembic_version").as_string()
    if not value(connection, "SELECT to_regclass(%s)", table):
        return None
    if name not in our_schemas(connection):
        raise UnusableError(
            f"The table {name}.alembic_version belongs to another application. "
            "Give Polish Bank a database of its own, or a schema of its own at the front of the search_path."
        )
    [[found]] = connection.execute(f"SELECT max(version_num) FROM {table}")  # noqa: S608 (a quoted identifier)
    if found is not None and not (found.isdigit() and found <= REVISION):
        raise UnusableError(
            f"The database has schema {found}, from a newer release or another program. Upgrade, or use another."
        )
    return cast("str | None", found)


def search_path_advice(connection: Connection, role: str, schema: str) -> str:
    statement = sql.SQL("ALTER ROLE {} IN DATABASE {} SET search_path = {}").format(
        sql.Identifier(role), sql.Identifier(connection.info.dbname), sql.Identifier(schema)
    )
    return f"Polish Bank is in the schema {schema}, which {role} needs on its search_path: {statement.as_string()}"


def durability_warnings(connection: Connection) -> list[str]:
    """Settings under which an acknowledged command can be lost. The service overrides synchronous_commit itself."""
    return [
        f"Postgres has {setting} = off, so a power cut can lose or corrupt acknowledged commands. Turn it on, unless "
        "your host's own storage makes commits durable, as Neon's does."
        for setting in ("fsync", "full_page_writes")
        if value(connection, "SELECT current_setting(%s)", setting) == "off"
    ]


def _require_schema(connection: Connection) -> None:
    schemas = our_schemas(connection)
    if schemas and not any(schemas.values()):
        advice = search_path_advice(connection, value(connection, "SELECT current_user"), min(schemas))
        raise UnusableError(f"{advice}. If it is there already, grant the role its rights with `polish-bank migrate`.")
    if schemas:
        _require_whole_view(connection, chain(*CORE_TABLES.values()))
    if revision(connection) != REVISION:
        raise UnusableError("The database is not migrated. Run `polish-bank migrate` first.")
    _require_whole_view(connection, chain(*projected_tables(connection).values()))


def _require_whole_view(connection: Connection, tables: Iterable[str]) -> None:
    hiding = """
        SELECT string_agg(name, ', ') FROM unnest(%s::text[]) AS name, to_regclass(%s || '.' || name) AS oid
        WHERE row_security_active(oid) AND has_table_privilege(oid, 'SELECT')"""
    if names := value(connection, hiding, list(tables), sql.Identifier(schema(connection)).as_string()):
        raise UnusableError(f"Row-level security hides rows of {names} from this role. {HIDDEN_ROWS_ADVICE}")
