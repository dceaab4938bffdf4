"""A round whose seed may have been published in lost records is never dealt, and nobody has to remember a step."""

import subprocess
from datetime import UTC, datetime

import pytest

from tests.servers import POLISH_BANK, ManualTime, eventually, new_database, patched, problem
from tests.soak.world import World, crash

WITHOUT_THE_SWEEP = """
from polish_bank_api.play.recovery import Recovery

async def nothing(self): pass
Recovery.tick = nothing
"""
CUT = {"player": "bo", "round": 1, "position": 17}


def round_1(table):
    return table.server.get(f"{table.path}/rounds/1")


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
    copy = bank.cluster.url(new_database(bank.cluster, f"TEMPLATE {bank.name}"))
    assert problem(table.via(bank.serve(database_url=copy)).send("cut", **CUT)) == (409, "wrong_round")
    table.via(bank.serve()).do("cut", **CUT)


def test_a_running_server_voids_after_a_promotion_but_not_after_a_crash(tmp_path):
    with World() as world:
        server = world.build(tmp_path, POLISH_BANK, pgbouncer=False, processes=1).servers[0]
        tables = [server.table("ada", "bo") for _ in range(2)]
        for table in tables:
            table.bet(bo=5)

        def cut(table):
            return eventually(lambda: (answer := table.send("cut", "k", **CUT)).status_code != 503 and answer)

        crash(world.primary)
        world.primary.start()
        world.await_standby()
        assert cut(tables[0]).status_code == 200
        world.fail_over()
        assert problem(cut(tables[1])) == (409, "wrong_round")
        assert "A standby was promoted" in eventually(
            lambda: server.http.get(f"{tables[1].path}/rounds/1").json().get("note")
        )


def test_a_server_that_runs_during_a_restore_waits_for_the_last_record(bank):
    table = bank.serve().table("ada", "bo")
    table.bet(bo=5)
    bank.tamper("""
        CREATE TABLE to_come AS TABLE events; DELETE FROM events; ALTER TABLE events DROP CONSTRAINT events_pkey;
        UPDATE recovery SET identity = '{}'""")
    assert problem(table.server.http.get("/health/ready")) == (503, "unavailable")
    bank.sql("INSERT INTO events TABLE to_come; ALTER TABLE events ADD PRIMARY KEY (position)")
    assert problem(table.send("cut", **CUT)) == (409, "wrong_round")
