"""Who may do what in the schema: the rights of our two roles, and none that a host's defaults hand out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from msgspec import Struct
from psycopg import sql

from polish_bank_api.errors import UnusableError
from polish_bank_api.postgres.connect import REVISION, Connection, schema, value
from polish_bank_api.postgres.tables import TABLES, TABLES_BY_REVISION
from polish_bank_api.webhooks import storage

Kind = Literal["service", "reader"]


class Right(Struct, frozen=True, order=True):
    on: str  # an SQL table's name, or that of a sequence or a routine
    privilege: str
    column: str = ""


def _rights(privileges: str, tables: str) -> set[Right]:
    return {Right(table, privilege) for privilege in privileges.split() for table in tables.split()}


_APPENDED = "events commands lobby deadlines rounds round_players"
_FOLLOWED = "tree_nodes movements movement_days round_spans"
_READER_1 = _rights("SELECT", f"alembic_version {_APPENDED}")
_READER_2 = _READER_1 | _rights("SELECT", f"enabled_games log_origin followers {_FOLLOWED}")
_SERVICE_1 = (
    _READER_1
    | _rights("SELECT", "api_keys secret_generations")
    | _rights("INSERT", _APPENDED)
    | _rights("UPDATE", "lobby deadlines")
)
_SERVICE_2 = (
    _SERVICE_1
    | _READER_2
    | _rights("SELECT", "webhooks")
    | _rights("UPDATE", "followers")
    | _rights("INSERT UPDATE TRUNCATE", _FOLLOWED)
    | {Right("webhooks", "UPDATE", column) for column in [*storage.Progress.__struct_fields__, "lease", "leased_until"]}
)
_READER_3 = _READER_2 | _rights("SELECT", "seatings")
_SERVICE_3 = (
    _SERVICE_2
    | _READER_3
    | _rights("INSERT UPDATE TRUNCATE", "seatings")
    | _rights("SELECT UPDATE", "locks claims heartbeat recovery")
    | _rights("INSERT DELETE", "recovery")
)

# What `migrate` gives on each revision of the schema. A role is ours if it holds exactly that.
_GIVEN: dict[str, dict[Kind, set[Right]]] = {
    "0001": {"service": _SERVICE_1, "reader": _READER_1},
    "0002": {"service": _SERVICE_2, "reader": _READER_2},
    "0003": {"service": _SERVICE_3, "reader": _READER_3},
}
ROUTINES = [
    "append",
    "append_durably",
    "beat",
    "claim_slot",
    "database_identity",
    "derive",
    "end_of_latest_outage",
    "expose_open_rounds",
    "log_extent",
    "refuse_change",
]
_MAY_EXECUTE: dict[Kind, list[str]] = {"service": ROUTINES, "reader": ["log_extent"]}  # hosts may keep it from PUBLIC

# Objects that came into being together, and so got the same defaults. pg_default_acl has the letters.
_MADE_TOGETHER = [
    *((revision, "TABLE", "r", tables) for revision, tables in TABLES_BY_REVISION.items()),
    ("0001", "SEQUENCE", "S", ["commands_id_seq"]),
    ("0003", "ROUTINE", "f", ROUTINES),
]
_WRITING = {"INSERT", "UPDATE", "DELETE", "TRUNCATE"}
_PUBLIC = "PUBLIC"
_ROLE_NAME = f"CASE grantee WHEN 0 THEN '{_PUBLIC}' ELSE pg_get_userbyid(grantee) END"

Held = Mapping[str, set[Right]]  # by role


def our_roles(connection: Connection, revision: str) -> dict[str, Kind]:
    """The roles that an earlier `migrate` set up. Ask before the schema changes."""
    return {
        role: kind
        for role, rights in _on_tables(_held(connection)).items()
        for kind, given in _GIVEN[revision].items()
        if rights == given and role != _PUBLIC
    }


def set_rights(connection: Connection, roles: Iterable[tuple[str, Kind]]) -> list[str]:
    """Take back what default privileges gave, and give the roles their rights. It gives notes for the operator."""
    before, ours = _held(connection), list(roles)
    _revoke_defaults(connection, before)
    for role, kind in ours:
        _grant(connection, role, kind)
    after = _held(connection)
    return [*_revocations(before, after), *_unrecognised_writers(after)]


def require_limitable(connection: Connection, role: str) -> None:
    owns = "SELECT pg_has_role(r.oid, relowner, 'MEMBER') FROM pg_roles r, pg_class c"
    powerful = value(connection, f"{owns} WHERE rolname = %s AND c.oid = 'events'::regclass", role)
    if powerful is None:
        raise UnusableError(f"There is no role {role!r}. Create it first: CREATE ROLE ... LOGIN PASSWORD '...'.")
    if powerful:
        raise UnusableError(f"The role {role!r} is a superuser or owns the log, so it cannot be limited. Use another.")


def _held(connection: Connection) -> Held:
    """Every right on our objects, but for their owner's."""
    query = f"""
        WITH objects (name, column_name, owner, acl, schema) AS (
            SELECT relname, '', relowner, relacl, relnamespace FROM pg_class
            UNION ALL SELECT relname, attname, relowner, attacl, relnamespace
                FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
            UNION ALL SELECT proname, '', proowner, proacl, pronamespace FROM pg_proc)
        SELECT {_ROLE_NAME}, name::text, privilege_type, column_name::text FROM objects, aclexplode(acl)
        WHERE schema = (SELECT oid FROM pg_namespace WHERE nspname = %s) AND name = ANY (%s::text[])
          AND grantee <> owner"""  # noqa: S608 (a constant)
    names = [name for *_, group in _MADE_TOGETHER for name in group]
    held = defaultdict(set)
    for role, *right in connection.execute(query, [schema(connection), names]):
        held[role].add(Right(*right))
    return held


def _on_tables(held: Held) -> Held:
    return {role: {right for right in rights if right.on in TABLES} for role, rights in held.items()}


def _defaults(connection: Connection, letter: str) -> dict[str, list[str]]:
    """What each role gets on a new object of ours, besides what Postgres itself gives."""
    query = f"""
        SELECT {_ROLE_NAME}, array_agg(DISTINCT privilege_type) FROM pg_default_acl, aclexplode(defaclacl), pg_class log
        WHERE log.oid = 'events'::regclass AND defaclrole = relowner AND defaclnamespace IN (0, relnamespace)
          AND defaclobjtype = %s AND grantee <> relowner AND (grantee, privilege_type) <> (0, 'EXECUTE')
        GROUP BY grantee"""  # noqa: S608 (a constant)
    return dict(connection.execute(query, [letter]).fetchall())


def _revoke_defaults(connection: Connection, held: Held) -> None:
    """Once for each object, so again only after a migration or a restore has made it."""
    clear = """
        INSERT INTO cleared_of_defaults SELECT unnest(%s::text[]), database_identity() - 'timeline'
        ON CONFLICT DO NOTHING RETURNING revision"""
    uncleared = {revision for [revision] in connection.execute(clear, [list(TABLES_BY_REVISION)])}
    for revision, keyword, letter, names in _MADE_TOGETHER:
        for role, privileges in _defaults(connection, letter).items() if revision in uncleared else ():
            if _came_from_default(held.get(role, set()), privileges, names):
                statement = sql.SQL("REVOKE {} ON {} {} FROM {} CASCADE").format(
                    sql.SQL(", ".join(privileges)),
                    sql.SQL(keyword),
                    sql.SQL(", ").join(sql.Identifier(schema(connection), name) for name in names),
                    sql.SQL(_PUBLIC) if role == _PUBLIC else sql.Identifier(role),
                )
                connection.execute(statement)


def _came_from_default(rights: set[Right], privileges: list[str], names: list[str]) -> bool:
    """Postgres does not record where a right came from, but a default reaches every object that is made.

    The owner may have revoked some since. So for a right to write, most of the objects are enough.
    """
    for privilege in privileges:
        reached = sum(Right(name, privilege) in rights for name in names)
        if reached == len(names) or (privilege in _WRITING and 2 * reached > len(names)):
            return True
    return False


def _grant(connection: Connection, role: str, kind: Kind) -> None:
    rights = [
        sql.SQL("USAGE ON SCHEMA {}").format(sql.Identifier(schema(connection))),
        sql.SQL(f"EXECUTE ON ROUTINE {', '.join(_MAY_EXECUTE[kind])}"),
    ]
    for right in sorted(_GIVEN[REVISION][kind]):
        rights.append(sql.SQL(f"{right.privilege} {right.column and f'({right.column})'} ON {right.on}"))
    for each in rights:
        connection.execute(sql.SQL("GRANT {} TO {}").format(each, sql.Identifier(role)))


def _revocations(before: Held, after: Held) -> Iterator[str]:
    for role in sorted(before):
        if lost := before[role] - after.get(role, set()):
            privileges, names = sorted({each.privilege for each in lost}), sorted({each.on for each in lost})
            yield (
                f"Revoked what default privileges had given {role}: {', '.join(privileges)} on {', '.join(names)}. "
                "If that role is to serve or to read, name it with --service-role or --reader-role."
            )


def _unrecognised_writers(held: Held) -> Iterator[str]:
    for role, rights in sorted(_on_tables(held).items()):
        written = sorted({each.on for each in rights if each.privilege in _WRITING})
        if written and not rights >= _GIVEN[REVISION]["service"]:
            yield (
                f"{role} may write to {', '.join(written)}, but not by a grant of `migrate`, so that is unchanged. "
                "If it is to serve, name it with --service-role."
            )
