"""Databases as hosts configure them work, or get one line that names the cause."""

import re
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from polish_bank_api.store import history
from polish_bank_api.store.connect import connect
from tests.servers import Bank, eventually, problem


@pytest.fixture
def empty(cluster, tmp_path):
    with closing(Bank(cluster, tmp_path)) as bank:
        yield bank


def new_role(bank):
    """A role's name, and its URL."""
    role = f"role_{uuid.uuid4().hex[:8]}"
    bank.sql(f"CREATE ROLE {role} LOGIN")
    return role, bank.url.replace("//polish_bank@", f"//{role}@")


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
    role, url = new_role(empty)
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
    role, url = new_role(empty)
    empty.run("migrate", "--service-role", role)
    play(empty, database_url=url)


@pytest.mark.parametrize("right", ["INSERT ON events", "UPDATE ON deadlines"])
def test_a_server_that_may_not_write_is_unready_and_logs_why(bank, right):
    role, url = new_role(bank)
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
    role, url = new_role(bank)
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
