import asyncio
import uuid

import psycopg
import pytest
from msgspec.structs import replace

import polish_bank as pb
from polish_bank_api.access.callers import Caller
from polish_bank_api.errors import ProblemError
from polish_bank_api.log.append import Appender, append_in_bulk
from polish_bank_api.play import steps
from polish_bank_api.postgres.connect import connect
from polish_bank_api.postgres.pool import Pool
from tests.game import SIGNER, START, Game
from tests.servers import eventually

CALLER = Caller("test")


def creation():
    return steps.create(str(uuid.uuid4()), pb.TableCreated(pb.Rules(deposit=10), {}), {}, CALLER, START, SIGNER)


def joining(before, player, caller=CALLER):
    join = pb.Join(player, 1)
    return steps.step(
        before.after, join, pb.decide(before.after.table, join, START, Game().seeds), caller, START, SIGNER
    )


@pytest.mark.parametrize("mode", ["origin", "replica"])
@pytest.mark.parametrize("table", ["events", "commands"])
@pytest.mark.parametrize("statement", ["UPDATE {} SET version = 9", "DELETE FROM {}", "TRUNCATE {} CASCADE"])
def test_the_log_cannot_be_changed_even_by_a_superuser(shared_bank, statement, table, mode):
    with pytest.raises(psycopg.errors.RaiseException, match="append-only"):
        shared_bank.sql(f"SET session_replication_role = {mode}; {statement.format(table)}")


def test_each_entry_of_a_batch_gets_its_own_outcome_and_positions_stay_dense(bank):
    tables = [creation() for _ in range(5)]
    keyed = Caller("test", idempotency_key="k")
    with connect(bank.url) as connection:
        assert append_in_bulk(connection, [table.entry for table in tables]) == ["stored"] * 5
        assert append_in_bulk(connection, [joining(tables[1], "ada", keyed).entry]) == ["stored"]
        batch = [
            replace(joining(tables[0], "ada").entry, expected_hash="the same version of another history"),
            joining(tables[1], "ada", keyed).entry,
            joining(tables[2], "ada").entry,
            joining(tables[3], "ada", Caller("test", key_id="unknown")).entry,
            joining(joining(tables[4], "ada"), "too far ahead").entry,
        ]
        assert append_in_bulk(connection, batch) == ["stale", "repeated", "stored", "revoked", "stale"]
    assert bank.sql("SELECT position FROM events ORDER BY 1") == [(n,) for n in range(1, 10)]
    assert bank.sql("SELECT count(*) FROM commands") == [(7,)]


def test_commands_that_wait_together_commit_together_and_a_bad_one_fails_alone(bank):
    async def append(entries):
        async with Pool(bank.url, 1) as pool:
            appender = Appender(pool, held_secrets=list)
            return await asyncio.gather(*map(appender.append, entries), return_exceptions=True)

    assert asyncio.run(append([creation().entry for _ in range(20)])) == ["stored"] * 20
    assert bank.sql("SELECT count(DISTINCT xmin::text) FROM events") == [(1,)]
    first, bad, last = asyncio.run(
        append([creation().entry, replace(creation().entry, records=["{"]), creation().entry])
    )
    assert (first, type(bad), last) == ("stored", ProblemError, "stored")
    assert bank.sql("SELECT count(*), max(position) FROM events") == [(22, 22)]
    assert bank.sql("SELECT count(*) FROM commands") == [(22,)]


def test_any_number_of_readiness_checks_take_one_place_in_the_next_commit(bank):
    async def sizes_of_batches():
        async with Pool(bank.url, 1) as pool:
            appender, sizes = Appender(pool, held_secrets=list), []
            appender._write = lambda batch: sizes.append(len(batch)) or Appender._write(appender, batch)
            await asyncio.gather(*(appender.commit_nothing() for _ in range(5000)))
            return sizes

    assert asyncio.run(sizes_of_batches()) == [1]


def test_a_commit_waits_for_the_disk_even_if_postgres_is_set_not_to(bank):
    with connect(bank.url) as connection:
        connection.execute("SET synchronous_commit = off")
        with connection.transaction():
            append_in_bulk(connection, [creation().entry])
            assert connection.execute("SHOW synchronous_commit").fetchone() == ("on",)


def test_a_database_that_defaults_to_another_isolation_level_still_serves(bank):
    bank.sql(f"ALTER DATABASE {bank.name} SET default_transaction_isolation = 'serializable'")
    assert bank.app().table("ada").get()["version"] == 3
    with pytest.raises(psycopg.errors.RaiseException, match="READ COMMITTED"):
        bank.sql("SELECT append('[]', NULL, NULL)")


def test_a_lost_connection_is_an_outage_whatever_psycopg_calls_it(bank):
    async def idle_for_too_long():
        async with Pool(bank.url, 1) as pool, pool.connection() as connection:
            await connection.execute("BEGIN; SET idle_in_transaction_session_timeout = 1")
            eventually(
                lambda: not bank.sql("SELECT 1 FROM pg_stat_activity WHERE pid = %s", connection.info.backend_pid)
            )
            await connection.execute("SELECT 1")

    with pytest.raises(ProblemError) as raised:
        asyncio.run(idle_for_too_long())
    assert raised.value.code == "unavailable"


def test_finding_an_idempotency_key_reads_no_other_key_of_the_table(bank):
    table = (server := bank.app()).table("ada")
    for key in [*range(50), 7]:
        table.do("buy_chips", key=f"key-{key}", player="ada", chips=1)
    server.kill()
    query = "SELECT idx_tup_read FROM pg_stat_user_indexes WHERE indexrelname = 'commands_by_key' AND idx_scan > 50"
    [(keys_read,)] = eventually(lambda: bank.sql(query))
    assert keys_read == 2  # the repeat's, as it is turned away and as it is answered
