import os
import re
import signal
import socket
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from alembic.script import ScriptDirectory

from polish_bank_api.play.queues import MAX_AT_ONE_TABLE
from polish_bank_api.postgres.connect import REVISION
from polish_bank_api.postgres.migrate import MIGRATIONS
from tests.parts.banks import LOCK_THE_FEED, Bank
from tests.parts.callers import problem
from tests.parts.clusters import new_database
from tests.parts.commands import POLISH_BANK, clean_environment, every_command, run
from tests.parts.servers import Server
from tests.parts.waiting import eventually


def test_a_local_database_is_private_and_survives_ctrl_c(tmp_path):
    home = tmp_path / ("a long folder's name " * 6)
    env = clean_environment(home=home)
    for tables in 1, 2:
        server = Server([*POLISH_BANK, "serve", "--port", "0"], env, tmp_path / "log")
        try:
            curl = next(line for line in server.process.stdout if "curl" in line)
            assert b"table_created" in subprocess.check_output(["sh", "-c", curl], env=env)
            server.connect(run("keys", "create", "me", "--scope", "read", env=env).stdout.strip())
            assert len(server.get("/v1/tables")["items"]) == tables
            _, _, _, _, sockets, tcp_address, *_ = (home / "postgres/postmaster.pid").read_text().split("\n")
            assert (os.stat(sockets).st_mode & 0o777, tcp_address) == (0o700, "")  # noqa: PTH116
        finally:
            os.killpg(server.process.pid, signal.SIGINT)
            assert server.process.wait(60) == 0
            server.kill()
        assert not (home / "postgres/postmaster.pid").exists()
    assert [(home / name).stat().st_mode & 0o777 for name in ("secrets.json", "api-key", "")] == [0o600, 0o600, 0o700]
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_the_demo_plays_in_a_scratch_database_unless_told_to_keep(bank):
    told = bank.run("demo").stdout
    assert told.count("is the new banker") == 4
    assert "The two agree" in told
    assert bank.sql("SELECT count(*) FROM events") == [(0,)]
    bank.run("demo", "--keep", "--banks", 1)
    assert "1 table" in bank.run("audit").stdout
    assert bank.sql("SELECT revoked_at IS NULL FROM api_keys WHERE name = 'demo'") == [(False,)]


def test_the_demo_plays_game_2(bank):
    told = bank.run("demo", "--keep", "--game", "polish_bank/2").stdout
    assert ("a rake of 10%" in told, "The two agree" in told) == (True, True)
    bank.run("audit")


def test_help_imports_nothing_heavy_and_covers_every_option():
    script = (
        "import atexit, sys; from polish_bank_api.cli import main; atexit.register(lambda: print(*sys.modules)); main()"
    )
    for words, unwanted in (
        ([], {"psycopg", "msgspec"}),
        (["verify"], {"psycopg"}),
        (["serve"], set()),
        (["report"], set()),
    ):
        loaded = subprocess.check_output([sys.executable, "-c", script, *words, "--help"], text=True).split()
        assert not {"litestar", "pyarrow", "rich", "alembic", *unwanted} & set(loaded), words
    commands, listed = [command for _, command in every_command()], run("--help").stdout
    assert all(re.search(rf"^  {words[0]} +\w", listed, re.MULTILINE) for words, _ in every_command())
    assert all(command.help for command in commands)
    assert all(each.help for command in commands for each in command.params if each.param_type_name == "option")
    assert "6327/20825 (30.38%)" in run("odds").stdout


def test_keys_are_printed_once_listed_and_revoked(bank):
    [key] = bank.run("keys", "create", "lobby two", "--scope", "play", "manage").stdout.splitlines()
    listed = bank.run("keys", "list").stdout
    id, _, revoked, scopes, _, _ = listed.splitlines()[-1].split()
    assert (revoked, scopes, key in listed) == ("-", "manage,play", False)
    server = bank.serve()
    server.connect(key)
    server.table()
    bank.run("keys", "revoke", id)
    assert problem(server.http.post("/v1/tables", json={"rules": {"deposit": 2}})) == (401, "unauthorized")
    assert "No key has that id" in bank.run("keys", "revoke", "nope", status=2).stderr
    assert "control character" in bank.run("keys", "create", "a\nb", "--scope", "read", status=2).stderr


def test_a_database_that_cannot_be_used_gets_one_line_without_the_password(cluster, bank):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        nowhere = f"127.0.0.1:{unused.getsockname()[1]}"
        for url, advice in [
            (f"postgresql://me:hunter2@{nowhere}/bank", "Postgres is running"),
            (f"postgresql://me:a@hunter2@{nowhere}/bank", "Percent-encode"),
            (f"postgresql://me:hunter2%zz@{nowhere}/bank", "malformed"),
            (f"mysql://me:hunter2@{nowhere}/bank", "malformed"),
            (cluster.url(new_database(cluster)) + "&password=hunter2", "polish-bank migrate"),
        ]:
            [line] = bank.run("serve", "--port", 0, status=2, database_url=url).stderr.splitlines()
            assert advice in line
            assert "hunter2" not in line
        assert "Cannot listen" in bank.run("serve", "--port", nowhere.partition(":")[2], status=2).stderr
    latin = cluster.url(new_database(cluster, "ENCODING 'LATIN1' TEMPLATE template0"))
    assert "UTF8" in bank.run("migrate", status=2, database_url=latin).stderr
    bank.sql("UPDATE alembic_version SET version_num = '9999'")
    assert "newer release" in bank.run("migrate", status=2).stderr


def test_several_migrations_at_once_are_safe(cluster, tmp_path):
    assert ScriptDirectory(MIGRATIONS).get_current_head() == REVISION
    with closing(Bank(cluster, tmp_path)) as bank, ThreadPoolExecutor() as threads:
        assert [done.stderr for done in threads.map(bank.run, ["migrate"] * 4)] == [""] * 4
        assert bank.sql("SELECT count(*) FROM secret_generations") == [(1,)]
        bank.key = bank.new_key("lobby", "play")[1]
        bank.serve().table("ada")


def test_a_service_role_serves_but_cannot_touch_the_log_and_a_reader_only_reads(bank, tmp_path):
    service, reader = (f"{name}_{uuid.uuid4().hex[:8]}" for name in ("service", "reader"))
    assert "CREATE ROLE" in bank.run("migrate", "--service-role", service, status=2).stderr
    assert "cannot be limited" in bank.run("migrate", "--service-role", "polish_bank", status=2).stderr
    bank.sql(f"CREATE ROLE {service} LOGIN; CREATE ROLE {reader} LOGIN")
    bank.run("migrate", "--service-role", service, "--reader-role", reader)
    urls = {role: bank.url.replace("//polish_bank@", f"//{role}@") for role in (service, reader)}

    (url_file := tmp_path / "url").write_text(urls[service] + "\n")
    mounted = {
        "database_url": "",
        "database_url_file": url_file,
        "secrets_file": bank.secrets_file,
        "home": "/nonexistent",
    }
    bank.serve(**mounted).table(turn_seconds=600).play_at_random(40)
    bank.run("audit", database_url=urls[reader])
    bank.run("export", tmp_path / "out", database_url=urls[reader], home=tmp_path / "no secrets")
    assert "Use a role that may" in bank.run("keys", "list", status=2, database_url=urls[reader]).stderr
    forbidden = [
        "DELETE FROM events",
        "TRUNCATE commands",
        "DROP TRIGGER append_only ON events",
        "DROP FUNCTION append",
    ]
    forbidden += ["ALTER TABLE events DISABLE TRIGGER ALL", "UPDATE api_keys SET revoked_at = NULL"]
    forbidden += ["UPDATE projections SET sql_tables = '{api_keys}'"]  # which the next `migrate` would open to it
    for role, statements in (service, forbidden), (reader, [*forbidden, "SELECT append('{}', '')"]):
        with psycopg.connect(urls[role], autocommit=True) as connection:
            for statement in statements:
                with pytest.raises(psycopg.errors.InsufficientPrivilege):
                    connection.execute(statement)


def test_serve_says_so_if_postgres_does_not_sync(listening, sandbox):
    assert ["fsync = off" in server.log.read_text() for server in (listening, sandbox)] == [True, False]


def waiting_to_commit(bank):
    return bank.sql("SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'")


@pytest.mark.parametrize("workers", ["1", "2"])
def test_sigterm_finishes_what_is_in_flight(bank, workers):
    server = bank.serve("--workers", workers)
    table = server.table("ada")
    bank.sql("""
        CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(2); RETURN NULL; END';
        CREATE TRIGGER stall AFTER INSERT ON commands FOR EACH ROW EXECUTE FUNCTION stall()""")
    with ThreadPoolExecutor() as threads:
        with server.http.stream("GET", "/v1/events/stream") as stream:
            in_flight = threads.submit(table.send, "open_bank", player="ada")
            eventually(lambda: waiting_to_commit(bank))
            server.process.send_signal(signal.SIGTERM)
            stream.read()  # which ends once the server has heard the signal
        assert in_flight.result().status_code == 200
    assert server.process.wait(60) == 0


def test_a_full_queue_answers_503_while_the_commands_in_it_still_wait(bank):
    server = bank.serve()
    table = server.table("ada")
    body = '{"player":"ada","chips":1}'
    head = (
        f"POST {table.path}/buy-chips HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {bank.key}\r\nConnection: close\r\n"
    )
    head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
    clients = [socket.create_connection(("127.0.0.1", server.http.base_url.port)) for _ in range(MAX_AT_ONE_TABLE + 20)]
    with psycopg.connect(bank.url) as blocker:
        blocker.execute(LOCK_THE_FEED)
        for number, client in enumerate(clients):
            client.sendall(f"{head}Idempotency-Key: {number}\r\n\r\n{body}".encode())
        eventually(lambda: sum(line.get("code") == "overloaded" for line in server.log_lines()) >= 20)
    answers = []
    for client in clients:
        with client, client.makefile("rb") as answer:
            answers.append(answer.read())
    accepted = sum(answer.startswith(b"HTTP/1.1 200") for answer in answers)
    assert accepted + sum(b"retry-after: 1" in answer for answer in answers) == len(clients)
    assert table.get()["seats"][0]["chips"] == 1000 + accepted > 1000
