"""`make test-upgrade`: migrate, then restart the processes one at a time, while play goes on."""

import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.receiver import Receiver
from tests.servers import Bank, eventually, problem, run
from tests.upgrade.release import RELEASE, prepare_with_release


@pytest.fixture
def bank(cluster, tmp_path):
    with closing(Bank(cluster, tmp_path)) as bank:
        yield prepare_with_release(bank)


def test_a_released_process_and_a_new_one_play_at_one_table_through_an_upgrade(bank, tmp_path):
    role = f"service_{uuid.uuid4().hex[:8]}"
    bank.sql(f"CREATE ROLE {role} LOGIN")
    run("migrate", "--service-role", role, env=bank.environment(), program=RELEASE)
    url = bank.url.replace("//polish_bank@", f"//{role}@")
    old = bank.serve(command=RELEASE, database_url=url)
    table, migrated = old.table(turn_seconds=600), threading.Event()

    def play_until_migrated():
        while not migrated.is_set():
            table.play_at_random(10, seed=uuid.uuid4().int)

    with ThreadPoolExecutor() as threads:
        playing = threads.submit(play_until_migrated)
        try:
            bank.run("migrate", "--service-role", role)
        finally:
            migrated.set()
        playing.result()

    new = bank.serve(database_url=url)
    for seed in range(40):
        table.via([old, new][seed % 2]).play_at_random(3, seed)
    first = table.via(old).do("join", "once", player="newcomer", chips=5)
    assert table.via(new).do("join", "once", player="newcomer", chips=5) == first
    for path in table.path, "/v1/tables?player=newcomer", "/v1/rounds", "/v1/events?limit=1000", "/health/ready":
        assert old.get(path) == new.get(path)
    bank.run("audit")

    (keys := tmp_path / "jwks.json").write_bytes(new.http.get("/.well-known/jwks.json").content)
    (evidence := tmp_path / "evidence.json").write_bytes(new.http.get(f"{table.path}/rounds/1/evidence").content)
    run("verify", evidence, "--keys", keys, program=RELEASE)
    assert [line for server in (old, new) for line in server.log_lines() if line["level"] == "error"] == []


@pytest.mark.parametrize("survivor", ["released", "new"])
def test_either_release_ends_a_turn_that_the_other_began(bank, survivor):
    old = bank.serve(command=RELEASE)
    bank.run("migrate")
    new = bank.serve()
    starter, keeper = (new, old) if survivor == "released" else (old, new)
    table = starter.table("ada", "bo", turn_seconds=3)
    table.bet(bo=1)
    starter.kill()
    eventually(lambda: keeper.get(f"{table.path}/rounds/1")["status"] == "settled")
    bank.run("audit")


def test_game_2_is_off_after_an_upgrade_until_the_operator_enables_it(bank):
    role = f"service_{uuid.uuid4().hex[:8]}"
    bank.sql(f"CREATE ROLE {role} LOGIN")
    run("migrate", "--service-role", role, env=bank.environment(), program=RELEASE)
    bank.run("migrate")  # without the role, which must still get the new rights
    server = bank.serve(database_url=bank.url.replace("//polish_bank@", f"//{role}@"))
    refused = server.http.post("/v1/tables", json={"rules": {"deposit": 10, "game": "polish_bank/2"}})
    assert problem(refused) == (400, "invalid_rules")
    bank.run("games", "enable", "polish_bank/2")
    server.table("ada", "bo", game="polish_bank/2").round(bo=1)


def test_a_key_that_the_release_stored_with_its_quotes_is_recognised_either_way(bank):
    table = bank.serve(command=RELEASE).table("ada")
    once = table.do("buy_chips", '"once"', player="ada", chips=1)
    twice = {key: table.do("buy_chips", key, player="ada", chips=1) for key in ("twice", '"twice"')}
    bank.run("migrate")
    table = table.via(bank.serve())
    assert [table.do("buy_chips", key, player="ada", chips=1) for key in ('"once"', "once")] == [once, once]
    assert {key: table.do("buy_chips", key, player="ada", chips=1) for key in twice} == twice


def test_a_webhook_delivers_what_a_released_process_appends(bank):
    old = bank.serve(command=RELEASE)
    bank.run("migrate")
    with Receiver() as receiver:
        receiver.register(bank)
        bank.serve()
        receiver.await_records(old.table("ada", "bo").records())
