"""A round whose seed may have been published in lost records is never dealt, and nobody has to remember a step."""

import shutil
import signal
import subprocess
from contextlib import closing
from datetime import UTC, datetime

import psycopg
import pytest

from tests.parts.banks import Bank
from tests.parts.callers import problem
from tests.parts.clocks import ManualTime
from tests.parts.clusters import new_database, running_cluster
from tests.parts.commands import patched
from tests.parts.servers import serving_locally
from tests.parts.waiting import eventually
from tests.soak.world import World, crash, processes_of, signal_all

WITHOUT_THE_SWEEP = """
from polish_bank_api.upkeep.recovery import Restores

async def nothing(self): pass
Restores.tick = nothing
"""
CUT = {"player": "bo", "round": 1, "position": 17}
RESTARTED = "The database was restarted, moved to a standby, or restored from a backup."


def round_1(table):
    return table.server.get(f"{table.path}/rounds/1")


def cut_when_served(table):
    return eventually(lambda: (answer := table.send("cut", "k", **CUT)).status_code != 503 and answer)


def test_after_a_restore_the_server_voids_the_open_rounds_and_logs_why(bank):
    server = bank.serve()
    cutting, betting, settled = (server.table("ada", "bo") for _ in range(3))
    cutting.bet(bo=5), betting.start(), settled.round(bo=5)
    dump = bank.dump()
    cutting.do("cut", **CUT)
    server.kill()
    bank.restore(dump)
    bank.run("migrate")

    server = bank.serve()
    cutting, betting, settled = (table.via(server) for table in (cutting, betting, settled))
    eventually(
        lambda: [round_1(table)["status"] for table in (cutting, betting, settled)] == ["voided", "voided", "settled"]
    )
    assert (round_1(cutting)["note"], cutting.get()["seats"][1]["chips"]) == (
        "The database was restored from a backup.",
        1000,
    )
    eventually(lambda: f"Voided round 1 at table {cutting.id}. The database was restored" in server.log.read_text())

    cutting.bet(bo=5)
    server.kill()
    assert cutting.via(bank.serve()).do("cut", **CUT | {"round": 2})["events"][1]["event"]["type"] == "cards_dealt"
    bank.run("audit")


@pytest.mark.parametrize("first", ["cut", "clock"])
def test_whatever_comes_first_after_a_restore_finds_the_round_voided(bank, first):
    (then := ManualTime()).wait(-60)
    table = bank.app(now=then).table("ada", "bo", turn_seconds=3 if first == "clock" else 600)
    table.bet(bo=5)
    bank.close()
    bank.restore(bank.dump())
    restored_at = datetime.now(UTC)
    table = table.via(bank.serve(command=patched(bank.home, WITHOUT_THE_SWEEP)))
    if first == "cut":
        assert round_1(table)["status"] == "open"
        assert problem(table.send("cut", **CUT)) == (409, "wrong_round")
    eventually(lambda: round_1(table)["status"] == "voided")
    since = table.records()[8:][: 1 + (first == "clock")]
    assert [record["event"]["type"] for record in since] == ["turn_restarted", "round_voided"][first == "cut" :]
    assert all(datetime.fromisoformat(record["occurred_at"]) > restored_at for record in since)
    bank.run("audit")


def test_a_dump_that_is_loaded_into_a_database_that_was_already_migrated_is_a_restore_too(bank, tmp_path):
    table = bank.app().table("ada", "bo")
    table.bet(bo=5)
    bank.close()
    other = bank.cluster.url(new_database(bank.cluster))
    bank.run("migrate", database_url=other)
    dump = subprocess.check_output([bank.cluster.binaries / "pg_dump", "--data-only", bank.url])
    subprocess.run([bank.cluster.binaries / "psql", "-X", other], input=dump, capture_output=True, check=True)
    assert problem(table.via(bank.serve(database_url=other)).send("cut", **CUT)) == (409, "wrong_round")


def test_a_copy_of_the_database_is_a_restore_too(bank):
    table = bank.app().table("ada", "bo")
    table.bet(bo=5)
    bank.close()
    eventually(lambda: bank.sql("SELECT count(*) FROM pg_stat_activity WHERE datname = %s", bank.name) == [(1,)])
    bank.close()  # and with it that one connection
    copy = bank.cluster.url(new_database(bank.cluster, f"TEMPLATE {bank.name}"))
    assert problem(table.via(bank.serve(database_url=copy)).send("cut", **CUT)) == (409, "wrong_round")
    table.via(bank.serve()).do("cut", **CUT)


def test_a_running_server_voids_after_a_crash_and_after_a_promotion(tmp_path):
    with World() as world:
        server = world.build(tmp_path, None, pgbouncer=False, processes=1).servers[0]

        def restart():
            crash(world.primary)
            world.primary.start()
            world.await_standby()

        for fault in restart, world.fail_over:
            table = server.table("ada", "bo")
            table.bet(bo=5)
            fault()
            assert problem(cut_when_served(table)) == (409, "wrong_round")
            assert round_1(table)["note"] == RESTARTED


def test_a_round_is_not_dealt_again_after_a_disk_snapshot_is_put_back(tmp_path):
    with running_cluster(tmp_path) as cluster, closing(Bank(cluster, tmp_path).prepare()) as bank:
        table = bank.app().table("ada", "bo")
        table.bet(bo=5)
        bank.close()
        signal_all(postgres := processes_of(cluster), signal.SIGSTOP)
        snapshot = shutil.copytree(cluster.data, tmp_path / "snapshot", ignore=shutil.ignore_patterns("*.pid"))
        signal_all(postgres, signal.SIGCONT)
        published = table.via(bank.app()).do("cut", **CUT)["events"][1]["event"]["seed"]
        bank.close()
        cluster.stop("immediate")
        shutil.rmtree(cluster.data)
        snapshot.rename(cluster.data)
        cluster.start()
        bank.url = cluster.url(bank.name)
        table = table.via(bank.app())
        assert problem(table.send("cut", **CUT)) == (409, "wrong_round")
        assert (round_1(table)["status"], round_1(table)["seed"]) == ("voided", published)


def test_the_service_migrates_and_plays_where_the_wal_and_control_functions_raise_errors(cluster, tmp_path):
    with closing(Bank(cluster, tmp_path)) as bank:
        owner, url = bank.new_role()
        bank.sql(f"ALTER DATABASE {bank.name} OWNER TO {owner}")
        forbidden = "SELECT oid::regprocedure::text FROM pg_proc WHERE proname ~ '^pg_(.*wal|control_|logical_emit)'"
        bank.sql(f"REVOKE EXECUTE ON FUNCTION {', '.join(name for [name] in bank.sql(forbidden))} FROM PUBLIC")
        bank.url = url
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            bank.sql("SELECT pg_current_wal_lsn()")
        table = bank.prepare().app().table("ada", "bo")
        assert table.round(bo=5)["events"][-1]["event"]["type"] == "round_settled"
        for command in "migrate", "recover", "audit":
            bank.run(command)


def test_the_local_database_keeps_a_round_open_through_a_restart_but_no_copy_of_its_home_does(tmp_path):
    home, backup = tmp_path / "home", tmp_path / "backup"

    with serving_locally(home) as server:
        table = server.table("ada", "bo")
        table.bet(bo=5)
    subprocess.run(["cp", "-a", home, backup], check=True)
    with serving_locally(home) as server:
        assert table.via(server).do("cut", **CUT)["events"][1]["event"]["type"] == "cards_dealt"
    subprocess.run(["cp", "-a", f"{backup}/.", home], check=True)  # which leaves every inode's number as it was
    for copy in home, backup:
        with serving_locally(copy) as server:
            assert problem(table.via(server).send("cut", **CUT)) == (409, "wrong_round")


def test_a_server_that_runs_during_a_restore_waits_for_the_last_record(bank):
    table = bank.serve().table("ada", "bo")
    table.bet(bo=5)
    bank.tamper("""
        CREATE TABLE to_come AS TABLE events; DELETE FROM events; ALTER TABLE events DROP CONSTRAINT events_pkey;
        UPDATE recovery SET identity = '{}'""")
    assert problem(table.server.http.get("/health/ready")) == (503, "unavailable")
    bank.sql("INSERT INTO events TABLE to_come; ALTER TABLE events ADD PRIMARY KEY (position)")
    assert problem(table.send("cut", **CUT)) == (409, "wrong_round")
