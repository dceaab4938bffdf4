"""`make test-upgrade`: a release serves, then stop, `migrate`, start."""

from contextlib import closing

import pytest

from tests.servers import Bank, eventually, run
from tests.upgrade.release import FIRST_RELEASE, SECOND_RELEASE, prepare_with_release

BOTH_WAYS = {"twice": 2, '"twice"': 3}  # which the first release took for two keys
either_release = pytest.mark.parametrize("release", [FIRST_RELEASE, SECOND_RELEASE], ids=["first", "second"])


@pytest.fixture
def bank(cluster, tmp_path):
    with closing(Bank(cluster, tmp_path)) as bank:
        yield bank


def saved(server, path, file):
    file.write_bytes(server.http.get(path).content)
    return file


@either_release
def test_play_goes_on_under_the_same_roles_and_the_upgrade_voids_no_round(bank, release, tmp_path):
    (service, service_url), (reader, reader_url) = bank.new_role(), bank.new_role()
    prepare_with_release(bank, release)
    bank.run("migrate", "--service-role", service, "--reader-role", reader, program=release)
    old = bank.serve(command=release, database_url=service_url)
    table = old.table("ada", "bo", turn_seconds=600)
    bought, before = table.do("buy_chips", "once", player="bo", chips=5), table.bet(bo=1)
    assert old.stop() == 0

    assert bank.run("migrate").stdout.startswith("The database is up to date.")
    table = table.via(new := bank.serve(database_url=service_url))
    assert table.get() == before
    assert table.do("buy_chips", "once", player="bo", chips=5) == bought
    assert table.do("cut", player="bo", round=1, position=1)["events"][1]["event"]["type"] == "cards_dealt"
    table.play_at_random(40)
    bank.run("audit", database_url=reader_url)
    evidence = saved(new, f"{table.path}/rounds/1/evidence", tmp_path / "evidence.json")
    run("verify", evidence, "--keys", saved(new, "/.well-known/jwks.json", tmp_path / "jwks.json"), program=release)
    assert [line for line in new.log_lines() if line["level"] != "info"] == []


@either_release
def test_a_process_that_was_left_running_stores_nothing_and_a_stopped_one_does_not_start(bank, release):
    table = prepare_with_release(bank, release).serve(command=release).table("ada")
    bank.run("migrate")
    assert table.send("open_bank", player="ada").status_code >= 500
    assert bank.sql("SELECT count(*) FROM commands") == [(2,)]
    # The second release knew its schema by the old signature of `append`, whose removal is what stops its writes.
    refusal = "from a newer release" if release == FIRST_RELEASE else "belongs to another application"
    assert refusal in bank.run("serve", "--port", 0, status=2, program=release).stderr


@either_release
def test_a_turn_that_ran_out_during_the_upgrade_begins_again_and_the_release_gives_no_verdict(bank, release, tmp_path):
    old = prepare_with_release(bank, release).serve(command=release)
    table = old.table("ada", "bo", turn_seconds=5)
    table.bet(bo=1)
    old.kill()
    bank.run("migrate")
    table = table.via(new := bank.serve())
    by_clock = eventually(lambda: [record["event"]["type"] for record in table.records() if not record["actor"]])
    assert by_clock[0] == "turn_restarted"
    evidence = saved(new, f"{table.path}/evidence", tmp_path / "evidence.json")
    keys = saved(new, "/.well-known/jwks.json", tmp_path / "jwks.json")
    assert "it has format 2" in run("verify", evidence, "--keys", keys, status=2, program=release).stderr


def test_tables_that_the_release_left_without_a_clock_come_back_to_life(bank):
    old = prepare_with_release(bank, SECOND_RELEASE).serve(command=SECOND_RELEASE)
    empty = old.table(game="polish_bank/2", turn_seconds=1, idle_seconds=3)
    staked = old.table("ada", game="polish_bank/2", turn_seconds=3, idle_seconds=3)
    staked.do("join", player="bo", chips=50)
    staked.bet(bo=5)
    old.kill()
    assert bank.sql("SELECT count(*) FROM deadlines") == [(0,)]
    bank.run("migrate")
    bank.run("audit")
    new = bank.serve()
    eventually(lambda: empty.via(new).get()["phase"] == "closed")
    eventually(lambda: new.get(f"{staked.path}/rounds/1")["status"] == "settled")
    bank.run("audit")


@either_release
def test_what_default_privileges_gave_is_taken_back_and_grants_by_hand_are_left(bank, release):
    (anon, _), (importer, _) = bank.new_role(), bank.new_role()
    bank.sql(f"ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON TABLES TO {anon}")
    prepare_with_release(bank, release).sql(f"GRANT INSERT ON events TO {importer}")
    bank.sql(f"REVOKE TRUNCATE ON ALL TABLES IN SCHEMA public FROM {anon}; REVOKE SELECT ON api_keys FROM {anon}")
    said = bank.run("migrate").stdout
    assert f"Revoked what default privileges had given {anon}" in said
    assert f"{importer} may write to events, but not by a grant of `migrate`" in said
    assert (bank.rights_of(anon), bank.rights_of(importer)) == (set(), {("events", "INSERT")})


def test_a_key_that_the_first_release_stored_with_its_quotes_is_recognised_either_way(bank):
    table = prepare_with_release(bank).serve(command=FIRST_RELEASE).table("ada")
    once = table.do("buy_chips", '"once"', player="ada", chips=1)
    twice = {key: table.do("buy_chips", key, player="ada", chips=chips) for key, chips in BOTH_WAYS.items()}
    bank.close()
    bank.run("migrate")
    table = table.via(bank.serve())
    assert [table.do("buy_chips", key, player="ada", chips=1) for key in ('"once"', "once")] == [once, once]
    assert {key: table.do("buy_chips", key, player="ada", chips=chips) for key, chips in BOTH_WAYS.items()} == twice
    assert bank.sql("SELECT count(*) FROM commands WHERE name = 'buy_chips'") == [(3,)]
