import asyncio
import uuid
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import psycopg
import pytest
from msgspec.structs import replace

import polish_bank as pb
from polish_bank_api import notebook
from polish_bank_api.access.callers import Caller
from polish_bank_api.errors import ProblemError
from polish_bank_api.log.append import Appender, append_in_bulk
from polish_bank_api.play import steps
from polish_bank_api.postgres.connect import connect
from polish_bank_api.postgres.line import Line
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.timing.clock import Clock
from polish_bank_api.timing.limits import DEFAULT_LIMITS
from tests.game import SIGNER, START, Game
from tests.parts.banks import LOCK_THE_FEED
from tests.parts.waiting import eventually

CALLER = Caller("test")


def creation():
    terms = pb.TableCreated(pb.Rules(deposit=10), {})
    empty, asked = steps.before_creation(str(uuid.uuid4()), terms, START), steps.asked_at_no_table("create_table", {})
    return steps.step(empty, terms, [terms], caller=CALLER, at=START, signer=SIGNER, asked=asked)


def joining(before, player, caller=CALLER, **conditions):
    state, join = before.after, pb.Join(player, 1)
    decided, asked = pb.decide(state.table, join, START, Game().seeds), steps.asked_for(state.table.id, join)
    return steps.step(state, join, decided, caller=caller, at=START, signer=SIGNER, asked=asked, **conditions)


@asynccontextmanager
async def appending(bank, limits=DEFAULT_LIMITS):
    async with Line(bank.url, limits, use="tests") as line:
        yield Appender(line, Clock(), limits, held_secrets=list)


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


def test_a_tables_entries_are_stored_up_to_the_first_that_is_turned_away(bank):
    keyed, table, other = Caller("test", idempotency_key="k"), creation(), creation()
    ada = joining(table, "ada", keyed)
    bo = joining(ada, "bo")
    again = joining(bo, "cy", keyed, place=1)
    di = joining(again, "di", place=2)
    revoked = joining(di, "ed", Caller("test", key_id="unknown"), place=3)
    with connect(bank.url) as connection:
        append_in_bulk(connection, [table.entry, replace(ada.entry, place=1)])
        outcomes = append_in_bulk(connection, [step.entry for step in (bo, again, di, revoked, other)])
    assert outcomes == ["stored", "repeated", "stale", "revoked", "stored"]
    assert bank.sql("SELECT players FROM lobby ORDER BY position") == [(["ada", "bo"],), ([],)]


def test_an_entry_is_turned_away_once_it_has_expired_by_postgress_clock(bank):
    now, table = datetime.now(UTC).timestamp(), creation()
    with connect(bank.url) as connection:
        append_in_bulk(connection, [table.entry])
        assert append_in_bulk(connection, [joining(table, "ada", expires_at=now).entry]) == ["expired"]
        assert append_in_bulk(connection, [joining(table, "ada", expires_at=now + 600).entry]) == ["stored"]


def test_a_batch_that_is_larger_than_the_sockets_buffer_is_sent_whole(bank):
    async def append():
        async with appending(bank) as appender:
            return (await appender.append([replace(creation().entry, detail="x" * 20_000_000)])).outcomes

    assert asyncio.run(append()) == ["stored"]


def test_commands_that_wait_together_commit_together_and_a_bad_one_fails_alone(bank):
    async def append(entries):
        async with appending(bank) as appender:
            done = await asyncio.gather(*(appender.append([each]) for each in entries), return_exceptions=True)
            return [each if isinstance(each, Exception) else each.outcomes[0] for each in done]

    assert asyncio.run(append([creation().entry for _ in range(20)])) == ["stored"] * 20
    assert bank.sql("SELECT count(DISTINCT xmin::text) FROM events") == [(1,)]
    first, bad, last = asyncio.run(
        append([creation().entry, replace(creation().entry, records=[b"{"]), creation().entry])
    )
    assert (first, type(bad), last) == ("stored", ProblemError, "stored")
    assert bank.sql("SELECT count(*), max(position) FROM events") == [(22, 22)]
    assert bank.sql("SELECT count(*) FROM commands") == [(22,)]


@pytest.mark.parametrize(("free_lock_wait", "pause"), [(0.002, 0.01), (60, 0)])
def test_only_a_batch_that_has_queued_for_the_lock_makes_the_next_one_pause(bank, free_lock_wait, pause):
    has_queued = """
        SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'
        AND query_start < now() - interval '30 ms'"""

    async def append_behind_another():
        async with appending(bank, replace(DEFAULT_LIMITS, free_lock_wait=free_lock_wait)) as appender:
            with psycopg.connect(bank.url) as other:
                other.execute(LOCK_THE_FEED)
                committed = appender.append([creation().entry])
                await asyncio.to_thread(eventually, lambda: bank.sql(has_queued))
            return (await committed).lock_wait, appender._delay

    waited, paused = asyncio.run(append_behind_another())
    assert waited >= 0.03
    assert paused == pause


def test_any_number_of_readiness_checks_take_one_place_in_the_next_commit(bank):
    async def sizes_of_batches():
        async with appending(bank) as appender:
            sizes = []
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
        bank.sql("SELECT append('{}', '')")


def test_a_lost_connection_is_an_outage_whatever_psycopg_calls_it(bank):
    async def idle_for_too_long():
        async with Pool(bank.url, 1, DEFAULT_LIMITS, use="tests") as pool, pool.connection() as connection:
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


def test_a_receipt_is_stored_short_and_given_back_whole_by_every_reader(bank, tmp_path):
    table = (server := bank.app()).table("ada")
    receipt = table.do("open_bank", "k", player="ada")["receipt"]
    assert bank.sql("SELECT max(length(receipt)) FROM events") == [(99,)]
    notebook.export(tmp_path / "out", database_url=bank.url)
    [exported] = notebook.open_export(tmp_path / "out").sql("SELECT receipt FROM events WHERE version = 4").fetchall()
    again = table.do("open_bank", "k", player="ada")["receipt"]
    listed = server.get("/v1/commands", table_id=table.id)["items"][-1]["receipt"]
    assert {exported[0], again, listed, server.get(f"{table.path}/evidence")["receipts"][-1]} == {receipt}
