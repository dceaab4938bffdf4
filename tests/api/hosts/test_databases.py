"""Databases as hosts configure them work, or get one line that names the cause."""

import asyncio
import copy
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from polish_bank_api.log import history
from polish_bank_api.postgres import indexes, rights
from polish_bank_api.postgres.connect import REVISION, connect
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.postgres.tables import all_tables
from polish_bank_api.timing.limits import DEFAULT_LIMITS
from tests.parts.banks import LOCK_THE_FEED, Bank
from tests.parts.callers import problem
from tests.parts.commands import ROOT
from tests.parts.waiting import eventually


@pytest.fixture
def empty(cluster, tmp_path):
    with closing(Bank(cluster, tmp_path)) as bank:
        yield bank


def play(bank, **settings):
    bank.key = bank.run("keys", "create", "lobby", "--scope", "play").stdout.strip()
    server = bank.serve(**settings)
    table = server.table("ada", "bo", turn_seconds=600)
    table.round(bo=5)
    assert server.get("/health/ready") == {"status": "ok"}
    return table


def test_any_style_of_date_works(empty, tmp_path):
    for setting in "DateStyle = 'SQL, DMY'", "TimeZone = 'Asia/Kathmandu'", "bytea_output = escape":
        empty.sql(f"ALTER DATABASE {empty.name} SET {setting}")
    assert empty.run("migrate").stderr == ""
    table = play(empty)
    assert re.search(r"20\d\d-\d\d-\d\dT.*Z", empty.run("keys", "list").stdout)
    assert table.id in empty.run("rounds", "--from", "1 hour ago").stdout
    for command in ["migrate"], ["secrets", "rotate"], ["audit"], ["export", tmp_path / "export"]:
        empty.run(*command)


def test_a_role_that_cannot_find_the_owners_schema_is_told_what_to_run(empty):
    empty.sql("CREATE SCHEMA polish_bank")
    role, url = empty.new_role()
    [warning] = empty.run("migrate", "--service-role", role).stderr.splitlines()
    [line] = empty.run("serve", "--port", 0, status=2, database_url=url).stderr.splitlines()
    [statement] = re.findall(r'ALTER ROLE .*"', warning)
    assert statement in line
    empty.sql(statement)
    assert empty.run("migrate", "--service-role", role).stderr == ""
    play(empty, database_url=url)


def test_another_applications_migrations_are_not_taken_for_ours(empty):
    empty.sql(
        "CREATE TABLE alembic_version (version_num text PRIMARY KEY); INSERT INTO alembic_version VALUES ('0001')"
    )
    for command in ["migrate"], ["serve", "--port", 0]:
        [line] = empty.run(*command, status=2).stderr.splitlines()
        assert "public.alembic_version belongs to another application" in line

    empty.sql("CREATE SCHEMA polish_bank")  # which comes before `public` on the owner's search path
    empty.run("migrate")
    play(empty)
    assert empty.sql("SELECT * FROM public.alembic_version") == [("0001",)]


def test_a_host_that_keeps_functions_from_the_public_works(empty):
    empty.sql("ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON ROUTINES FROM PUBLIC")
    role, url = empty.new_role()
    empty.run("migrate", "--service-role", role)
    play(empty, database_url=url)


@pytest.mark.parametrize("right", ["INSERT ON events", "UPDATE ON lobby"])
def test_a_server_that_may_not_write_is_unready_and_logs_why(bank, right):
    role, url = bank.new_role()
    bank.run("migrate", "--service-role", role)
    server = bank.serve(database_url=url)
    bank.sql(f"REVOKE {right} FROM {role}")
    assert problem(server.http.get("/health/ready")) == (503, "unavailable")
    eventually(lambda: f"permission denied for table {right.split()[-1]}" in server.log.read_text())
    bank.sql(f"GRANT {right} TO {role}")
    assert server.get("/health/ready") == {"status": "ok"}


def test_a_server_whose_commands_fail_is_unready_until_one_succeeds(bank):
    server = bank.serve()
    table = server.table("ada")
    bank.sql("""
        CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
        CREATE TRIGGER no_space AFTER INSERT ON events FOR EACH ROW EXECUTE FUNCTION no_space()""")
    assert problem(table.send("open_bank", player="ada")) == (503, "unavailable")
    assert problem(server.http.get("/health/ready")) == (503, "unavailable")
    bank.sql("DROP FUNCTION no_space CASCADE")
    table.do("open_bank", player="ada")
    assert server.get("/health/ready") == {"status": "ok"}


def test_a_refused_login_is_logged_with_its_reason(bank):
    role, url = bank.new_role()
    bank.run("migrate", "--service-role", role)
    server = bank.serve(database_url=f"{url}&password=hunter2")
    bank.sql(f"ALTER ROLE {role} NOLOGIN")
    bank.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = %s", role)
    eventually(lambda: "is not permitted to log in" in server.log.read_text(), 10)
    assert "hunter2" not in server.log.read_text()


def test_an_index_is_built_while_play_goes_on_and_again_after_an_interruption(bank):
    table = bank.app().table("ada")
    bank.sql("DROP INDEX commands_by_id")
    building = "SELECT pid FROM pg_stat_progress_create_index WHERE datname = current_database() AND lockers_total > 0"
    is_valid = "SELECT indisvalid FROM pg_index WHERE indexrelid = 'commands_by_id'::regclass"
    with connect(bank.url) as backup, history.snapshot(backup), ThreadPoolExecutor() as threads:
        history.count_all(backup)  # the build waits for this snapshot
        migrating = threads.submit(bank.run, "migrate", status=2)
        [[builder]] = eventually(lambda: bank.sql(building))
        table.do("buy_chips", player="ada", chips=1)
        bank.sql("SELECT pg_cancel_backend(%s)", builder)
        migrating.result()
    assert bank.sql(is_valid) == [(False,)]
    bank.run("migrate")
    assert bank.sql(is_valid) == [(True,)]


def test_an_index_that_several_migrations_miss_at_once_is_built_once(bank):
    bank.sql("""
        CREATE SEQUENCE builds;
        CREATE FUNCTION count_build() RETURNS event_trigger LANGUAGE plpgsql
            AS $$BEGIN PERFORM nextval('builds'); END$$;
        CREATE EVENT TRIGGER counted ON ddl_command_start WHEN TAG IN ('CREATE INDEX') EXECUTE FUNCTION count_build()
    """)
    together = threading.Barrier(4, timeout=30)

    def build(_):
        with connect(bank.url) as connection:
            together.wait()
            indexes.build_missing(connection)

    with ThreadPoolExecutor(together.parties) as threads:
        for _ in range(5):
            bank.sql("DROP INDEX commands_by_id")
            list(threads.map(build, range(together.parties)))
    assert bank.sql("SELECT last_value FROM builds") == [(5,)]
    assert bank.sql("SELECT indisvalid FROM pg_index WHERE indexrelid = 'commands_by_id'::regclass") == [(True,)]


@pytest.mark.parametrize("given", ["ALL ON TABLES", "SELECT ON TABLES", "ALL ON SEQUENCES", "EXECUTE ON ROUTINES"])
@pytest.mark.parametrize("where", ["", "IN SCHEMA public"])
def test_what_default_privileges_give_is_taken_back_and_grants_by_hand_are_left(empty, given, where):
    (anon, _), (service, url) = empty.new_role(), empty.new_role()
    empty.sql(f"CREATE TABLE theirs (); GRANT ALL ON theirs TO {anon}")
    empty.sql(f"ALTER DEFAULT PRIVILEGES {where} GRANT {given} TO {anon}, {service}")
    said = empty.run("migrate", "--service-role", service).stdout
    assert f"Revoked what default privileges had given {anon}: " in said
    assert {table for table, _ in empty.rights_of(anon)} == {"theirs"}
    assert ("api_keys", "INSERT") not in empty.rights_of(service)

    empty.sql(f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {anon}")
    assert empty.run("migrate").stdout.startswith("The database is up to date.")
    assert ("lobby", "SELECT") in empty.rights_of(anon)
    play(empty, database_url=url)


def test_the_clock_runs_beside_a_publication_of_every_table(bank):
    bank.sql("CREATE PUBLICATION everything FOR ALL TABLES")
    table = bank.app().table("ada", turn_seconds=1)
    eventually(lambda: table.get()["deadline"] is None)
    bank.run("recover")


def test_default_privileges_are_taken_back_again_after_a_restore(bank):
    dump = bank.dump()
    bank.sql("ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC")
    bank.restore(dump)
    assert ("events", "INSERT") in bank.rights_of("PUBLIC")
    assert "had given PUBLIC" in bank.run("migrate").stdout
    assert bank.sql("SELECT has_table_privilege(%s, 'events', 'INSERT')", bank.new_role()[0]) == [(False,)]


def test_every_table_and_routine_is_one_that_migrate_knows_the_rights_of(bank):
    tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
    routines = "SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace"
    with psycopg.connect(bank.url) as connection:
        known = {name for names in all_tables(connection).values() for name in names}
    assert {name for [name] in bank.sql(tables)} == known
    assert {name for [name] in bank.sql(routines)} == {*rights.ROUTINES}


def test_rows_that_row_security_hides_are_an_error_in_every_reader(bank, tmp_path):
    (service, service_url), (reader, reader_url) = bank.new_role(), bank.new_role()
    bank.run("migrate", "--service-role", service, "--reader-role", reader)
    server = bank.serve(database_url=service_url)
    table = server.table("ada", "bo")
    table.round(bo=1)
    with connect(reader_url) as connected_before:
        bank.sql("ALTER TABLE events ENABLE ROW LEVEL SECURITY")
        with pytest.raises(psycopg.errors.InsufficientPrivilege, match="row-level security"):
            history.last_position(connected_before)
    for command in (
        ["export", tmp_path / "export"],
        ["audit"],
        ["rounds"],
        ["statement", "--player", "bo"],
        ["replay", table.id],
        ["evidence", table.id],
        ["serve", "--port", 0],
    ):
        assert "Row-level security hides rows of events" in bank.run(*command, status=2, database_url=reader_url).stderr
    for answer in *map(server.http.get, ["/v1/events", "/v1/checkpoint", table.path]), table.send("leave", player="bo"):
        assert (answer.status_code, "Row-level security" in answer.json()["detail"]) == (503, True)


def test_a_role_with_no_rights_can_take_no_lock_that_stops_play_or_the_operator(bank):
    table = bank.serve().table("ada")
    with psycopg.connect(bank.new_role()[1]) as stranger:
        stranger.execute("SELECT pg_advisory_lock(7001, 0), pg_advisory_lock(7001, 1)")
        stranger.execute("SELECT pg_advisory_lock(7002, hashtext(%s))", [table.id])
        stranger.execute("PREPARE locking AS UPDATE locks SET name = name")  # which locks the table, and needs no right
        table.do("open_bank", player="ada")
        bank.run("secrets", "rotate")
        bank.run("migrate")
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            stranger.execute(LOCK_THE_FEED)


def test_two_schemas_in_one_database_have_no_lock_in_common(bank, tmp_path):
    bank.sql("CREATE SCHEMA other")
    with closing(copy.copy(bank)) as other, psycopg.connect(bank.url) as blocker:
        other.url, other.home, other.servers = f"{bank.url}&options=-csearch_path%3Dother", tmp_path / "other", []
        blocker.execute("SELECT FROM locks, claims FOR UPDATE")
        other.run("migrate")
        assert play(other).get()["round"] == 1


def test_a_new_password_in_the_url_file_is_used_without_a_restart(bank, tmp_path):
    (old, old_url), (new, new_url) = bank.new_role(), bank.new_role()
    for role in old, new:
        bank.run("migrate", "--service-role", role)
    (file := tmp_path / "url").write_text(old_url)
    server = bank.serve(database_url="", database_url_file=file)
    table = server.table("ada")
    file.write_text("postgresql://me:hunter2%zz@/bank")
    bank.sql(f"ALTER ROLE {old} NOLOGIN")
    bank.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = %s", old)
    eventually(lambda: "its URL is malformed" in server.log.read_text())
    file.write_text(new_url)
    eventually(lambda: table.send("open_bank", "once", player="ada").is_success)
    assert "hunter2" not in server.log.read_text()


@pytest.mark.parametrize(("given", "used"), [("&connect_timeout=30", "30"), ("", "2")])
def test_the_pool_keeps_the_urls_connect_timeout(bank, given, used):
    async def timeout():
        async with Pool(bank.url + given, 1, DEFAULT_LIMITS, use="tests") as pool, pool.connection() as connection:
            return connection.info.get_parameters()["connect_timeout"]

    assert asyncio.run(timeout()) == used


def test_a_roles_time_limits_do_not_end_a_long_audit(bank):
    bank.app().table("ada", "bo").round(bo=1)
    bank.close()
    role, url = bank.new_role()
    bank.run("migrate", "--reader-role", role)
    for [limit] in bank.sql("SELECT name FROM pg_settings WHERE name ~ '(statement|transaction|session)_timeout$'"):
        bank.sql(f"ALTER ROLE {role} SET {limit} = '700ms'")
    bank.sql(f"""
        ALTER TABLE rounds RENAME TO stored_rounds;
        CREATE VIEW rounds AS SELECT r.* FROM pg_sleep(1) JOIN stored_rounds r ON true;
        GRANT SELECT ON rounds TO {role}""")
    assert "No findings" in bank.run("audit", database_url=url).stdout
    with connect(url) as connection:
        time.sleep(1)
        assert history.last_position(connection) > 0


def test_a_user_with_no_home_needs_none_if_the_database_and_the_secrets_are_given(bank):
    homeless = (
        "import os, pwd; pwd.getpwuid = {}.__getitem__; os.environ.pop('HOME', 0); os.environ.pop('XDG_DATA_HOME', 0)"
    )
    command = [sys.executable, "-c", f"{homeless}; from polish_bank_api.cli import main; main()"]
    bank.serve(command=command, home="", secrets_file=bank.secrets_file).table("ada")
    assert "no home folder" in bank.run("serve", "--port", 0, status=2, program=command, home="").stderr


def test_plain_alembic_migrates_a_checkouts_database_and_says_where_it_is(empty):
    def alembic(*arguments, status=0, **settings):
        command = [sys.executable, "-m", "alembic", *arguments]
        done = subprocess.run(command, cwd=ROOT, env=empty.environment(**settings), capture_output=True, text=True)
        assert (done.returncode == 0, "Traceback" in done.stderr) == (status == 0, False), done.stderr
        return done.stdout

    assert alembic("current") == ""
    alembic("upgrade", "head")
    assert alembic("current") == f"{REVISION} (head)\n"
    assert empty.run("keys", "list").stdout.startswith("ID")
    assert "Set POLISH_BANK_DATABASE_URL" in alembic("current", status=1, database_url="")
