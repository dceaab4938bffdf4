"""Nothing is acknowledged, or shown, that a failover to a synchronous standby can lose."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from polish_bank_api.errors import UnusableError
from polish_bank_api.postgres.connect import connect
from tests.parts.banks import LOCK_THE_FEED
from tests.parts.callers import problem
from tests.parts.clocks import DrivenTime
from tests.parts.waiting import eventually
from tests.soak.world import World, crash

UNAVAILABLE = (503, "unavailable")


@pytest.fixture
def world(tmp_path):
    with World() as world:
        yield world.build(tmp_path, None, pgbouncer=False, processes=1)


def at_once(*requests):
    """Each one waits seconds for the standby."""
    with ThreadPoolExecutor(len(requests)) as threads:
        return [future.result() for future in [threads.submit(request) for request in requests]]


def with_standby_lost_in_mid_command(world, send):
    """If the standby went first, a heartbeat might be the commit that waits for it, and the command never begin."""
    world.bank.sql("""
        CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NEW; END';
        CREATE TRIGGER pause BEFORE INSERT ON commands FOR EACH ROW EXECUTE FUNCTION pause()""")
    with ThreadPoolExecutor(1) as thread:
        with psycopg.connect(world.bank.url) as holder:
            holder.execute("SELECT pg_advisory_xact_lock(1)")
            answer = thread.submit(send)
            eventually(lambda: world.bank.sql("SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"))
            crash(world.standby)
        return answer.result()


def test_a_commit_that_a_restart_made_visible_is_not_acknowledged_or_shown(world, tmp_path):
    server = world.servers[0]
    table = server.table("ada", "bo")
    assert (
        problem(with_standby_lost_in_mid_command(world, lambda: table.send("leave", "k", player="bo"))) == UNAVAILABLE
    )
    crash(world.primary)
    world.primary.start()
    assert world.bank.sql("SELECT count(*) FROM events WHERE type = 'player_left'") == [(1,)]

    eventually(lambda: "polish_bank_database_up 1" in server.http.get("/metrics").text)
    paths = ["/v1/events", "/v1/events/stream", f"{table.path}/events", table.path, "/v1/commands", "/health/ready"]
    *answers, evidence, export = at_once(
        lambda: table.send("leave", "k", player="bo"),
        *(lambda path=path: server.http.send(server.http.build_request("GET", path), stream=True) for path in paths),
        lambda: world.bank.run("evidence", table.id, status=2),
        lambda: world.bank.run("export", tmp_path / "export", status=2),
    )
    assert [answer.status_code for answer in answers] == [503] * len(answers)
    assert "synchronous standby" in evidence.stderr
    assert "synchronous standby" in export.stderr

    world.fail_over()
    assert eventually(lambda: table.send("leave", "k", player="bo").is_success)
    assert [record["event"]["type"] for record in server.pages("/v1/events")[0]].count("player_left") == 1


def test_a_cancelled_wait_is_not_acknowledged_until_the_standby_is_back(world):
    world.bank.sql(f"ALTER DATABASE {world.bank.name} SET client_min_messages = error")
    server = world.serve(0)
    table = server.table("ada", "bo")
    crash(world.standby)

    def cancelled(request):
        """Another process's heartbeat may be the first to wait, so every wait is cancelled until the answer comes."""
        with ThreadPoolExecutor(1) as thread:
            answer = thread.submit(request)
            eventually(lambda: (world.cancel_waits(), answer.done())[1])
            return answer.result()

    assert problem(cancelled(lambda: table.send("leave", "k", player="bo"))) == UNAVAILABLE
    assert problem(cancelled(lambda: table.send("leave", "k", player="bo"))) == UNAVAILABLE
    assert problem(cancelled(lambda: server.http.get("/v1/events"))) == UNAVAILABLE
    eventually(lambda: "standby was cancelled" in server.log.read_text())

    world.standby.start()
    world.await_standby()
    answer = table.do("leave", "k", player="bo")
    assert server.pages("/v1/events")[0][-1:] == answer["events"]


def test_a_refusal_that_the_standby_lacks_is_not_repeated_or_listed(world):
    server = world.servers[0]
    table = server.table("ada")
    crash(world.standby)
    for request in *[lambda: table.send("leave", "k", player="bo")] * 2, lambda: server.http.get("/v1/commands"):
        assert problem(at_once(request, lambda: eventually(world.cancel_waits))[0]) == UNAVAILABLE


def test_a_commit_waits_even_if_postgres_is_set_not_to_and_confirmed_records_can_still_be_read(world):
    world.bank.sql(f"ALTER DATABASE {world.bank.name} SET synchronous_commit = local")
    table = world.serve(0).table("ada", "bo")
    before = table.records()
    key_id, _ = world.bank.new_key("old", "read")
    crash(world.standby)
    left, revoked = at_once(
        lambda: table.send("leave", player="bo"), lambda: world.bank.run("keys", "revoke", key_id, status=2)
    )
    assert (problem(left), "synchronous standby" in revoked.stderr) == (UNAVAILABLE, True)
    assert table.records() == before


def impatient_replica(world):
    """The URL of the standby, which now cancels at once any read that is in the way of replay."""
    world.servers[0].table("ada")
    with (world.standby.data / "postgresql.auto.conf").open("a") as settings:
        settings.write("max_standby_streaming_delay = 0\n")
    world.standby.run("pg_ctl", "reload")
    world.bank.sql("CREATE TABLE churn AS SELECT generate_series(1, 1000) AS n")
    return world.standby.url(world.bank.name)


def churn_until_done(world, read):
    while not read.done():
        world.bank.sql("UPDATE churn SET n = n + 1")
        world.bank.sql("VACUUM churn")
    return read.result()


def test_an_audit_that_a_replica_cancels_names_the_setting(world):
    replica = impatient_replica(world)
    world.bank.sql("""
        ALTER TABLE rounds RENAME TO stored_rounds;
        CREATE VIEW rounds AS SELECT r.* FROM pg_sleep(60) LEFT JOIN stored_rounds r ON true""")  # a long audit
    with ThreadPoolExecutor() as threads:
        world.await_replay()
        audit = threads.submit(world.bank.run, "audit", status=2, database_url=replica)
        with psycopg.connect(replica, autocommit=True) as watcher:
            eventually(
                lambda: watcher.execute("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'").fetchone()
            )
        assert "hot_standby_feedback" in churn_until_done(world, audit).stderr.splitlines()[-1]


def test_a_worker_that_a_replica_cancels_while_it_connects_names_the_setting(world):
    slow_to_connect = make_conninfo(impatient_replica(world), options="-c post_auth_delay=60", connect_timeout=60)
    world.await_replay()

    def join():
        with connect(slow_to_connect, joins_replica=True) as connection:
            connection.execute("SELECT pg_sleep(60)")  # any signal ends the delay, so the cancellation may land here

    with ThreadPoolExecutor() as threads, pytest.raises(UnusableError, match="hot_standby_feedback"):
        churn_until_done(world, threads.submit(join))


def test_no_checkpoint_is_signed_while_a_commit_hangs(bank):
    """The commit's records would later appear with their old dates, which a witness would take for backdating."""
    server = (time := DrivenTime(bank)).app({"query": 1})
    assert server.http.get("/v1/checkpoint").status_code == 200
    with psycopg.connect(bank.url) as hanging:
        hanging.execute(LOCK_THE_FEED)
        time.jump(6)
        assert problem(server.http.get("/v1/checkpoint")) == UNAVAILABLE
    eventually(lambda: server.http.get("/v1/checkpoint").is_success)
