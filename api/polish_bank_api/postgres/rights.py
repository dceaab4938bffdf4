"""Who may do what in the schema: the rights of our two roles, and none that a host's defaults hand out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Literal

from msgspec import Struct
from psycopg import sql

from polish_bank_api.errors import UnusableError
from polish_bank_api.postgres.connect import REVISION, Connection, schema, value
from polish_bank_api.postgres.tables import all_tables, projected_tables

Kind = Literal["service", "reader"]


class Right(Struct, frozen=True, order=True):
    on: str  # an SQL table's name, or that of a sequence or a routine
    privilege: str
    column: str = ""


def _rights(privileges: str, tables: str) -> set[Right]:
    return {Right(table, privilege) for privilege in privileges.split() for table in tables.split()}


Given = dict[Kind, set[Right]]

_WEBHOOK_PROGRESS = "position hash last_cursor batch_end failures last_error paused lease leased_until"


def _columns(table: str, columns: str) -> set[Right]:
    return {Right(table, "UPDATE", column) for column in columns.split()}


def _given(connection: Connection, revision: str) -> Given:
    """What `migrate` gives on a revision of the schema. A role is ours if it holds exactly that."""
    if revision < "0003":
        return _given_by_release(revision)
    projected = " ".join(chain(*projected_tables(connection).values()))
    reader = _rights("SELECT", f"alembic_version events commands lobby log_origin projections {projected}")
    service = (
        _rights("SELECT", "api_keys secret_generations webhooks")
        | _rights("INSERT", "events commands lobby")
        | _rights("UPDATE", "lobby")
        | _rights("SELECT UPDATE", "locks claims recovery beacon_contact")
        | _rights("INSERT", "beacon_contact")
        | _rights("INSERT DELETE", "recovery")
        | _rights("INSERT UPDATE TRUNCATE", projected)
        | _columns("projections", "position hash")
        | _columns("webhooks", _WEBHOOK_PROGRESS)
    )
    if revision == "0003":
        service |= _rights("SELECT UPDATE", "heartbeat")
    else:
        service |= _rights("SELECT UPDATE", "uptime") | _rights("SELECT INSERT UPDATE DELETE", "heartbeats")
        reader |= _rights("SELECT", "table_controls")
        service |= _rights("SELECT UPDATE", "pause") | _rights(
            "SELECT INSERT UPDATE", "table_controls token_revocations"
        )
    return {"reader": reader, "service": reader | service}


def _given_by_release(revision: str) -> Given:
    """So that an upgrade knows the roles of a stored database."""
    appended = "events commands lobby deadlines rounds round_players"
    followed = "tree_nodes movements movement_days round_spans"
    reader = _rights("SELECT", f"alembic_version {appended}")
    service = _rights("SELECT", "api_keys secret_generations") | _rights("INSERT", appended)
    service |= _rights("UPDATE", "lobby deadlines")
    if revision == "0002":
        reader |= _rights("SELECT", f"enabled_games log_origin followers {followed}")
        service |= _rights("SELECT", "webhooks") | _columns("webhooks", _WEBHOOK_PROGRESS)
        service |= _rights("UPDATE", "followers") | _rights("INSERT UPDATE TRUNCATE", followed)
    return {"reader": reader, "service": reader | service}


_ROUTINES_BY_REVISION = {
    "0003": [
        "claim_slot",
        "database_identity",
        "expose_open_rounds",
        "log_extent",
        "refuse_change",
        "store_table_rows",
        "terms_of",
    ],
    "0004": [
        "append",
        "append_durably",
        "beat",
        "database_time",
        "has_table_for",
        "has_used_ration",
        "is_rationed",
        "is_token_revoked",
        "lacks_secrets",
        "note_restore",
        "position_of",
        "set_control",
    ],
}
ROUTINES = list(chain(*_ROUTINES_BY_REVISION.values()))
# Hosts may keep them from PUBLIC.
_MAY_EXECUTE: dict[Kind, list[str]] = {"service": ROUTINES, "reader": ["log_extent", "terms_of"]}

_SEQUENCE = "commands_id_seq"
_WRITING = {"INSERT", "UPDATE", "DELETE", "TRUNCATE"}
_PUBLIC = "PUBLIC"
_ROLE_NAME = f"CASE grantee WHEN 0 THEN '{_PUBLIC}' ELSE pg_get_userbyid(grantee) END"

Held = Mapping[str, set[Right]]  # by role


def our_roles(connection: Connection, revision: str) -> dict[str, Kind]:
    """The roles that an earlier `migrate` set up. Ask before the schema changes."""
    given = _given(connection, revision)
    return {
        role: kind
        for role, rights in _held(connection, {right.on for right in given["service"]}).items()
        for kind in given
        if rights == given[kind] and role != _PUBLIC
    }


def set_rights(connection: Connection, roles: Iterable[tuple[str, Kind]]) -> list[str]:
    """Take back what default privileges gave, and give the roles their rights. It gives notes for the operator."""
    tables, given = all_tables(connection), _given(connection, REVISION)
    names = {name for *_, group in _made_together(tables) for name in group}
    before = _held(connection, names)
    _revoke_defaults(connection, tables, before)
    for role, kind in roles:
        _grant(connection, role, given[kind], _MAY_EXECUTE[kind])
    after = _held(connection, names)
    return [*_revocations(before, after), *_unrecognised_writers(after, given["service"])]


def require_limitable(connection: Connection, role: str) -> None:
    owns = "SELECT pg_has_role(r.oid, relowner, 'MEMBER') FROM pg_roles r, pg_class c"
    powerful = value(connection, f"{owns} WHERE rolname = %s AND c.oid = 'events'::regclass", role)
    if powerful is None:
        raise UnusableError(f"There is no role {role!r}. Create it first: CREATE ROLE ... LOGIN PASSWORD '...'.")
    if powerful:
        raise UnusableError(f"The role {role!r} is a superuser or owns the log, so it cannot be limited. Use another.")


def _made_together(tables: Mapping[str, list[str]]) -> list[tuple[str, str, str, list[str]]]:
    """Objects that came into being together, and so got the same defaults. pg_default_acl has the letters."""
    return [
        *((revision, "TABLE", "r", names) for revision, names in tables.items()),
        ("0001", "SEQUENCE", "S", [_SEQUENCE]),
        *((revision, "ROUTINE", "f", names) for revision, names in _ROUTINES_BY_REVISION.items()),
    ]


def _held(connection: Connection, names: set[str]) -> Held:
    """Every right on these objects, but for their owner's."""
    query = f"""
        WITH objects (name, column_name, owner, acl, schema) AS (
            SELECT relname, '', relowner, relacl, relnamespace FROM pg_class
            UNION ALL SELECT relname, attname, relowner, attacl, relnamespace
                FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
            UNION ALL SELECT proname, '', proowner, proacl, pronamespace FROM pg_proc)
        SELECT {_ROLE_NAME}, name::text, privilege_type, column_name::text FROM objects, aclexplode(acl)
        WHERE schema = (SELECT oid FROM pg_namespace WHERE nspname = %s) AND name = ANY (%s::text[])
          AND grantee <> owner"""  # noqa: S608 (a constant)
    held = defaultdict(set)
    for role, *right in connection.execute(query, [schema(connection), list(names)]):
        held[role].add(Right(*right))
    return held


def _defaults(connection: Connection, letter: str) -> dict[str, list[str]]:
    """What each role gets on a new object of ours, besides what Postgres itself gives."""
    query = f"""
        SELECT {_ROLE_NAME}, array_agg(DISTINCT privilege_type) FROM pg_default_acl, aclexplode(defaclacl), pg_class log
        WHERE log.oid = 'events'::regclass AND defaclrole = relowner AND defaclnamespace IN (0, relnamespace)
          AND defaclobjtype = %s AND grantee <> relowner AND (grantee, privilege_type) <> (0, 'EXECUTE')
        GROUP BY grantee"""  # noqa: S608 (a constant)
    return dict(connection.execute(query, [letter]).fetchall())


def _revoke_defaults(connection: Connection, tables: Mapping[str, list[str]], held: Held) -> None:
    """Once for each object, so again only after a migration or a restore has made it."""
    clear = """
        INSERT INTO cleared_of_defaults SELECT unnest(%s::text[]), pg_current_xact_id()::xid
        ON CONFLICT DO NOTHING RETURNING revision"""
    groups = _made_together(tables)
    connection.execute("DELETE FROM cleared_of_defaults WHERE xmin <> written_in")  # the rows that a restore loaded
    uncleared = {revision for [revision] in connection.execute(clear, [list({revision for revision, *_ in groups})])}
    for revision, keyword, letter, names in groups:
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


def _grant(connection: Connection, role: str, on_tables: set[Right], routines: list[str]) -> None:
    rights = [
        sql.SQL("USAGE ON SCHEMA {}").format(sql.Identifier(schema(connection))),
        sql.SQL(f"EXECUTE ON ROUTINE {', '.join(routines)}"),
    ]
    for right in sorted(on_tables):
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


def _unrecognised_writers(held: Held, service: set[Right]) -> Iterator[str]:
    for role, rights in sorted(held.items()):
        written = sorted({each.on for each in rights if each.privilege in _WRITING and each.on != _SEQUENCE})
        if written and not rights >= service:
            yield (
                f"{role} may write to {', '.join(written)}, but not by a grant of `migrate`, so that is unchanged. "
                "If it is to serve, name it with --service-role."
            )
