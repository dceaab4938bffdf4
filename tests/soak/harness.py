"""Clients play while faults strike. Afterwards the log must agree with every answer that they were given."""

import errno
import os
import random
import signal
import time
from contextlib import closing, contextmanager
from datetime import UTC, datetime

import psycopg

from polish_bank.merkle import Frontier
from polish_bank_api.feed.pages import FEED, Mark
from polish_bank_api.log.cursors import write_cursor
from tests.parts import wallets
from tests.parts.banks import LOCK_THE_FEED
from tests.parts.commands import POLISH_BANK
from tests.soak import beacon
from tests.soak.clients import CASH_OUTS, PLAYERS, Clients
from tests.soak.outages import check_time_outs, count_turn_ends
from tests.soak.seats import check_openings
from tests.soak.witness import Witness
from tests.soak.world import PROCESSES, World, crash, processes_of, signal_all


def kill_service(world, clients, rng):
    number = rng.randrange(PROCESSES)
    os.killpg(world.servers[number].process.pid, signal.SIGKILL)
    world.servers[number] = world.serve(number)


def stop_service(world, clients, rng):
    number = rng.randrange(PROCESSES)
    assert world.servers[number].stop() == 0
    world.servers[number] = world.serve(number)


def stop_every_service(world, clients, rng):
    assert [server.stop() for server in world.servers] == [0] * PROCESSES
    time.sleep(3)
    for number in range(PROCESSES):
        world.servers[number] = world.serve(number)


def kill_postgres(world, clients, rng):
    crash(world.primary)
    world.primary.start()
    world.await_standby()


def kill_postgres_in_a_commit(world, clients, rng):
    [(started,)] = world.bank.sql("SELECT pg_postmaster_start_time()")
    world.bank.sql(f"""
        CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(600); RETURN NULL; END';
        CREATE CONSTRAINT TRIGGER stall AFTER INSERT ON commands INITIALLY DEFERRED FOR EACH ROW
        WHEN (NEW.actor IS NOT NULL AND pg_postmaster_start_time() = '{started}') EXECUTE FUNCTION stall()""")
    clients.wait_for(lambda: world.bank.sql("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
    kill_postgres(world, clients, rng)
    world.bank.sql("DROP FUNCTION stall CASCADE")


def kill_pgbouncer(world, clients, rng):
    world.bouncer.close()
    world.bouncer.start()


def cut_after_commit(world, clients, rng):
    target = world.relay.lost + 3
    world.relay.loses = lambda answer: b"stored" in answer
    clients.wait_for(lambda: world.relay.lost >= target)
    world.relay.loses = lambda answer: False


def client_hangs_up(world, clients, rng):
    clients.hang_ups += [rng.random() * 0.005 for _ in range(10)]
    clients.wait_for(lambda: not clients.hang_ups)


def await_503(clients, count=3, meanwhile=lambda: None):
    target = clients.counts["503s"] + count

    def reached():
        meanwhile()
        return clients.counts["503s"] >= target

    clients.wait_for(reached)


def lock_a_table(world, clients, rng):
    with psycopg.connect(world.bank.url) as blocker:
        blocker.execute(f"LOCK {rng.choice(['events', 'commands', 'lobby'])}")
        await_503(clients)


def hang_postgres(world, clients, rng):
    pids = processes_of(world.primary)
    signal_all(pids, signal.SIGSTOP)
    try:
        await_503(clients)
    finally:
        signal_all(pids, signal.SIGCONT)


def fill_disk(world, clients, rng):
    if not world.has_own_disk:  # then Postgres is made to raise the error that it would
        world.bank.sql("""
            CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
            CREATE TRIGGER no_space AFTER INSERT ON events EXECUTE FUNCTION no_space()""")
        await_503(clients)
        world.bank.sql("DROP FUNCTION no_space CASCADE")
        return
    ballast, before = world.disk / "ballast", clients.counts["503s"]

    def fill():
        try:
            while True:
                file.write(bytes(2**20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
        return clients.counts["503s"] >= before + 3

    with ballast.open("wb", buffering=0) as file:
        clients.wait_for(fill)
    ballast.unlink()
    for cluster in world.primary, world.standby:
        if not cluster.is_running():  # Postgres stops if it cannot write its WAL
            cluster.start()
    world.await_standby()


def fail_over(world, clients, rng):
    world.fail_over()


def fail_over_after_a_restart_without_the_standby(world, clients, rng):
    """The restart makes visible the commit that was waiting. The standby that takes over has never seen it."""
    crash(world.standby)
    await_503(clients)
    crash(world.primary)
    world.primary.start()
    await_503(clients, 2 * PLAYERS)
    world.fail_over()


def fail_over_after_cancelled_waits(world, clients, rng):
    crash(world.standby)
    await_503(clients, 5 * PLAYERS, meanwhile=world.cancel_waits)
    world.fail_over()


def fail_over_where_commits_are_set_not_to_wait(world, clients, rng):
    world.bank.sql("ALTER SYSTEM SET synchronous_commit = local")
    world.bank.sql("SELECT pg_reload_conf()")
    crash(world.standby)
    await_503(clients)
    world.fail_over()  # the setting goes with the old primary


def restore_snapshot(world, clients, rng):
    """Postgres starts from it as it does after a crash."""
    with losing_records(world, clients, rng, back_up=world.copy_of_primary) as snapshot:
        world.start_from(snapshot)


def restore_dump(world, clients, rng):
    with losing_records(world, clients, rng, back_up=world.bank.dump) as dump:
        world.bank.restore(dump)


def promote_a_standby_that_is_behind(world, clients, rng):
    with losing_records(world, clients, rng, back_up=world.copy_of_primary) as copy:
        (copy.data / "standby.signal").touch()
        world.start_from(copy)


@contextmanager
def losing_records(world, clients, rng, back_up):
    """What came after the backup is lost, as it must be. The processes run on, with caches that remember it.

    The backup has a round that waits for its cut. The lost records publish its seed, and the cutter tries again.
    """
    with clients.paused():
        cut = clients.await_cut(rng)
        kept = dict(clients.answers), list(clients.feed), clients.cursor, set(clients.checkpoints)
        books, backup = clients.wallets.back_up(), back_up()
        kept_records = len(log_of(world))
        assert clients.send(rng, *cut).is_success
    clients.await_play()
    clients.wait_for(lambda: cash_outs(world, after=kept_records))
    with clients.paused():
        check(world, clients, rng)
        before = log_of(world)
        world.witness.await_record(len(before))
        world.witness.audit()
        yield backup
        world.witness.await_alarm_and_begin_again()
        clients.wallets.reconcile(books)
        clients.read_feed(rng)
        assert clients.history_changed, "the feed went on as if nothing had been lost"
        clients.answers, clients.feed, clients.cursor, clients.checkpoints = kept
        hashes = {record["hash"] for record in log_of(world)}
        lost = [record for record in before if record["hash"] not in hashes]
        clients.lost_seeds |= {record["event"].get("seed") for record in lost}
        clients.send(rng, *cut)
    reconcile_receiver(world, clients, before[: len(before) - len(lost)])


def reconcile_receiver(world, clients, kept):
    """The receiver books nothing from the new history, until it has taken back the lost records' credits.

    It refuses the next delivery, unless the process that was delivering has seen the loss and paused the webhook.
    """
    receiver, booked, refused = clients.receiver, list(clients.receiver.records), clients.receiver.refused
    clients.wait_for(lambda: receiver.refused > refused or world.bank.sql("SELECT 1 FROM webhooks WHERE paused"))
    assert receiver.records == booked, "the receiver booked a delivery from another history"
    kept_cash_outs = [record for record in kept if record["event"]["type"] in CASH_OUTS]
    assert booked[: len(kept_cash_outs)] == kept_cash_outs
    cursor = write_cursor(FEED, Mark(len(kept), kept[-1]["hash"]))
    with receiver.lock:
        receiver.records, receiver.cursor = kept_cash_outs, cursor
    world.bank.run("webhooks", "resume", receiver.id, "--cursor", cursor)


def log_of(world):
    return [record for [record] in world.bank.sql("SELECT record FROM events ORDER BY position")]


def cash_outs(world, after=0):
    query = "SELECT record FROM events WHERE type = ANY (%s) AND position > %s ORDER BY position"
    return [record for [record] in world.bank.sql(query, CASH_OUTS, after)]


def check_receiver(world, clients):
    """It catches up unaided. Meanwhile the clock can pay someone out, so the log is read before and after."""
    receiver, due = clients.receiver, cash_outs(world)
    clients.receiver_behaves = True
    clients.wait_for(lambda: len(receiver.records) >= len(due))
    clients.receiver_behaves, booked = False, list(receiver.records)
    assert booked == cash_outs(world)[: len(booked)], "a cash-out was missed, or credited twice"
    assert not receiver.forged, "a delivery's signature was wrong"
    receiver.assert_retries_were_the_same()


FAULTS = [
    kill_service,
    stop_service,
    stop_every_service,
    kill_postgres,
    kill_postgres_in_a_commit,
    cut_after_commit,
    client_hangs_up,
    hang_postgres,
    fill_disk,
    lock_a_table,
    fail_over,
    fail_over_after_a_restart_without_the_standby,
    fail_over_after_cancelled_waits,
    fail_over_where_commits_are_set_not_to_wait,
    restore_snapshot,
    restore_dump,
    promote_a_standby_that_is_behind,
    beacon.one_relay_misbehaves,
    beacon.every_relay_fails,
    beacon.the_clock_is_slow,
]


def check(world, clients, rng):
    """Call this with the clients paused. The clock can still move, so tables are read as far as the feed was."""
    world.bank.sql(LOCK_THE_FEED)  # let any commit under way land
    while clients.read_feed(rng):
        pass
    assert not clients.history_changed, "the feed lost a record that it had given"
    log = log_of(world)
    assert clients.feed == log[: len(clients.feed)], "the reader missed or repeated a record"
    assert not any(record["actor"] == "lobby" for record in log[len(clients.feed) :]), (
        "the reader did not reach the end"
    )

    tree, roots = Frontier(), set()
    for record in log:
        tree.add(bytes.fromhex(record["hash"]))
        roots.add((tree.size, tree.root))
    assert clients.checkpoints <= roots, "a checkpoint was signed for records that are lost"

    records = {(record["table_id"], record["version"]): record for record in log}
    acknowledged = [record for _, answer in clients.answers.values() for record in answer.get("events", ())]
    for record in acknowledged:
        assert records.get((record["table_id"], record["version"])) == record, "an acknowledged command is lost"
    by_clients = [record for record in log if record["actor"] == "lobby" and record["version"] > 1]
    assert len(by_clients) == len(acknowledged), "a command took effect twice, or although it was refused"
    logged = world.bank.sql(
        "SELECT idempotency_key, code FROM commands WHERE idempotency_key IS NOT NULL AND actor = 'lobby'"
    )
    answered = [(key, answer.get("code")) for key, (_, answer) in clients.answers.items()]
    assert sorted(logged) == sorted(answered), "an acknowledged command is lost from the command log"

    accepted = [
        (fields, answer["events"][0]["event"]) for fields, answer in clients.answers.values() if "events" in answer
    ]
    brought = sum(fields["chips"] for fields, first in accepted if first["type"] in ("player_joined", "chips_bought"))
    events = [record["event"] for record in clients.feed]
    brought += sum(
        event["chips"] for event in events if event.get("player") in wallets.PLAYERS and event["type"] != "player_left"
    )
    taken = sum(event["chips"] for event in events if event["type"] in ("player_left", "chips_cashed_out"))
    taken += sum(event.get("rake", 0) for event in events)
    versions = {record["table_id"]: record["version"] for record in clients.feed}
    tables = [clients.get(rng, f"/v1/tables/{table_id}?version={version}") for table_id, version in versions.items()]
    held = sum(t["bank"] + sum(s["chips"] for s in t["seats"]) + sum(b["amount"] for b in t["bets"]) for t in tables)
    assert brought == taken + held, "chips were made or lost"
    # A round of game 3 must be dealt again from the same seed, since its bets closed before that was published.
    deals = [record["event"] for record in log if record["event"]["type"] == "cards_dealt"]
    dealt = {deal["seed"] for deal in deals if "beacon_signature" not in deal}
    assert dealt.isdisjoint(clients.lost_seeds), "a round was dealt whose seed had been published"
    check_time_outs(log, clients.outages)
    beacon.check_beacon_rounds(log, clients.beacon_losses)
    check_openings(log, dict(world.bank.sql("SELECT table_id::text, request FROM commands WHERE version = 1")))
    check_receiver(world, clients)
    clients.wallets.check(lambda: log_of(world))


def soak(folder, seed, faults, count, command=POLISH_BANK, pgbouncer=False):
    """Strike with each fault in turn, in seeded order. The seed fixes faults and moves, but not how they interleave."""
    rng, faults = random.Random(seed), [*faults, kill_pgbouncer] if pgbouncer else faults
    with World() as world, closing(Clients(world.build(folder, command, pgbouncer), seed)) as clients:
        due, world.witness = [], Witness(world)
        for _ in range(count):
            clients.await_play(rng.randint(20, 80))
            due = due or rng.sample(faults, len(faults))
            fault = due.pop()
            print(f"{datetime.now(UTC):%H:%M:%S.%f} {fault.__name__}", flush=True)
            fault(world, clients, rng)
            world.witness.require_no_alarm()
            clients.counts[fault.__name__] += 1
        clients.await_play()
        with clients.paused():
            waiting = beacon.rounds_with_bets_open(log_of(world))
            clients.wait_for(lambda: waiting.isdisjoint(beacon.rounds_with_bets_open(log_of(world))))
            check(world, clients, rng)
            clients.counts["signed refusals"] = world.witness.audit()["signed_refusals"]
        clients.counts["commands"], clients.counts["cash-outs"] = len(clients.answers), len(clients.receiver.records)
        clients.counts["beacon deals"] = sum("beacon_signature" in record["event"] for record in log_of(world))
        clients.counts["outages"] = len(clients.outages.stretches())
        clients.counts.update(count_turn_ends(log_of(world)))
        return clients.counts, clients.slowest_503
