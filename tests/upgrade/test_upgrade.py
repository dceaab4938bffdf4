"""`make test-upgrade`: a release serves, then stop, `migrate`, start."""

from contextlib import closing

import pytest

from tests.parts.banks import Bank
from tests.parts.callers import problem
from tests.parts.clusters import running_cluster
from tests.parts.commands import clean_environment, run
from tests.parts.servers import serving_locally
from tests.parts.waiting import eventually
from tests.upgrade.release import FIRST_RELEASE, SECOND_RELEASE, THIRD_RELEASE, prepare_with_release

BOTH_WAYS = {"twice": 2, '"twice"': 3}  # which the first release took for two keys
older_release = pytest.mark.parametrize("release", [FIRST_RELEASE, SECOND_RELEASE], ids=["first", "second"])
each_release = pytest.mark.parametrize(
    "release", [FIRST_RELEASE, SECOND_RELEASE, THIRD_RELEASE], ids=["first", "second", "third"]
)
CUT = {"player": "bo", "round": 1, "position": 1}
ADDED_TO_A_TABLE = {"draining": False}


def as_given_now(answer):
    return answer | {"table": answer["table"] | ADDED_TO_A_TABLE}


@pytest.fixture
def bank(cluster, tmp_path):
    with closing(Bank(cluster, tmp_path)) as bank:
        yield bank


def saved(server, path, file):
    file.write_bytes(server.http.get(path).content)
    return file


@each_release
def test_play_goes_on_under_the_same_roles_and_a_round_stays_open_if_a_restore_can_be_ruled_out(
    bank, release, tmp_path
):
    (service, service_url), (reader, reader_url) = bank.new_role(), bank.new_role()
    prepare_with_release(bank, release)
    bank.run("migrate", "--service-role", service, "--reader-role", reader, program=release)
    old = bank.serve(command=release, database_url=service_url)
    table = old.table("ada", "bo", turn_seconds=600)
    bought, before = table.do("buy_chips", "once", player="bo", chips=5), table.bet(bo=1)
    assert old.stop() == 0

    assert bank.run("migrate").stdout.startswith("The database is up to date.")
    table = table.via(new := bank.serve(database_url=service_url))
    assert table.get(version=before["version"]) == before | ADDED_TO_A_TABLE
    assert table.do("buy_chips", "once", player="bo", chips=5) == as_given_now(bought)
    table.send("cut", **CUT)
    assert new.get(f"{table.path}/rounds/1")["status"] == ("settled" if release == THIRD_RELEASE else "voided")
    table.play_at_random(40)
    bank.run("audit", database_url=reader_url)
    evidence = saved(new, f"{table.path}/rounds/1/evidence", tmp_path / "evidence.json")
    verify = "verify", evidence, "--keys", saved(new, "/.well-known/jwks.json", tmp_path / "jwks.json")
    run(*verify)
    if release == THIRD_RELEASE:
        run(*verify, program=release)
    else:
        assert "it has format 2, and this release reads format 1" in run(*verify, program=release, status=2).stderr
    complaints = [line["message"] for line in new.log_lines() if line["level"] != "info"]
    assert [each for each in complaints if release == THIRD_RELEASE or "may have been restored" not in each] == []


def test_a_round_is_voided_if_postgres_has_started_since_the_third_release_last_served(tmp_path):
    with running_cluster(tmp_path) as cluster, closing(Bank(cluster, tmp_path)) as bank:
        table = prepare_with_release(bank, THIRD_RELEASE).serve(command=THIRD_RELEASE).table("ada", "bo")
        table.bet(bo=1)
        bank.close()
        cluster.stop()
        cluster.start()
        bank.url = cluster.url(bank.name)
        bank.run("migrate")
        assert problem(table.via(bank.serve()).send("cut", **CUT)) == (409, "wrong_round")


def test_the_third_releases_local_database_keeps_its_round_open(tmp_path):
    with serving_locally(tmp_path, THIRD_RELEASE) as old:
        table = old.table("ada", "bo")
        table.bet(bo=1)
    run("migrate", env=clean_environment(home=tmp_path))
    with serving_locally(tmp_path) as new:
        assert table.via(new).do("cut", **CUT)["events"][1]["event"]["type"] == "cards_dealt"


def test_the_lobby_learns_who_was_sitting_out_under_the_third_release(bank):
    old = prepare_with_release(bank, THIRD_RELEASE).serve(command=THIRD_RELEASE)
    for seed in range(12):
        old.table("ada", "bo", "cy", game="polish_bank/2", turn_seconds=600).play_at_random(10 + 3 * seed, seed)
    abandoned = old.table("ada", game="polish_bank/2", seats=2)
    abandoned.do("sit_out", player="ada")
    bank.close()
    bank.run("migrate")
    bank.run("audit")  # which compares each table's row with its records
    assert bank.serve().seat("bo", game="polish_bank/2", seats=2).json()["table"]["id"] != abandoned.id


@each_release
def test_a_process_that_was_left_running_stores_nothing_and_a_stopped_one_does_not_start(bank, release):
    table = prepare_with_release(bank, release).serve(command=release).table("ada")
    bank.run("migrate")
    assert table.send("open_bank", player="ada").status_code >= 500
    assert bank.sql("SELECT count(*) FROM commands") == [(2,)]
    # The second release knew its schema by the old signature of `append`, whose removal is what stops its writes.
    refusal = "belongs to another application" if release == SECOND_RELEASE else "from a newer release"
    assert refusal in bank.run("serve", "--port", 0, status=2, program=release).stderr


@older_release
def test_a_turn_that_ran_out_during_the_upgrade_begins_again_and_the_release_gives_no_verdict(bank, release, tmp_path):
    old = prepare_with_release(bank, release).serve(command=release)
    table = old.table("ada", "bo", turn_seconds=5)
    table.do("open_bank", player="ada")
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
    eventually(lambda: new.get(f"{staked.path}/rounds/1")["status"] == "voided")
    eventually(lambda: staked.via(new).get()["phase"] == "closed")
    bank.run("audit")


@older_release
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
    once = as_given_now(table.do("buy_chips", '"once"', player="ada", chips=1))
    twice = {
        key: as_given_now(table.do("buy_chips", key, player="ada", chips=chips)) for key, chips in BOTH_WAYS.items()
    }
    bank.close()
    bank.run("migrate")
    table = table.via(bank.serve())
    assert [table.do("buy_chips", key, player="ada", chips=1) for key in ('"once"', "once")] == [once, once]
    assert {key: table.do("buy_chips", key, player="ada", chips=chips) for key, chips in BOTH_WAYS.items()} == twice
    assert bank.sql("SELECT count(*) FROM commands WHERE name = 'buy_chips'") == [(3,)]
