import json
import shutil
from contextlib import closing
from datetime import datetime
from pathlib import Path

import jwt
import pytest

from polish_bank_api.access import player_tokens, secrets_file
from tests.parts.banks import Bank
from tests.parts.callers import Device, messages, problem
from tests.parts.clocks import DrivenTime, ManualTime
from tests.parts.commands import clean_environment, run
from tests.parts.waiting import eventually

JWKS = "/.well-known/jwks.json"


def kid(answer):
    return jwt.get_unverified_header(answer["receipt"])["kid"]


def test_rotation_needs_no_restart_and_old_rounds_deal_and_old_receipts_verify(bank):
    server = bank.serve()
    table = server.table("ada", "bo")
    old = kid(table.round(bo=1))
    table.bet(bo=1)
    bank.run("secrets", "rotate")
    eventually(lambda: kid(table.do("buy_chips", player="bo", chips=1)) != old)
    assert table.do("cut", player="bo", round=2, position=1)["events"][1]["event"]["type"] == "cards_dealt"
    table.round(bo=1)
    refs = [record["event"]["seed_ref"].split(".")[0] for record in table.records() if "seed_ref" in record["event"]]
    assert refs[0] == refs[1] != refs[2]
    assert len(server.get(JWKS)["keys"]) == 2
    assert bank.secrets_file.stat().st_mode & 0o777 == 0o600
    bank.run("audit")


def test_a_delayed_rotation_publishes_its_key_before_using_it(bank, tmp_path):
    old_file = shutil.copy(bank.secrets_file, tmp_path / "old.json")
    bank.run("secrets", "rotate", "--after", 60)
    server = bank.serve()
    old, _ = server.get(JWKS)["keys"]
    assert kid(server.table().do("close_table")) == old["kid"]
    bank.serve(secrets_file=old_file)


def test_a_machine_that_a_rotation_has_not_reached_waits_and_does_not_void(bank, tmp_path):
    lagging_file = shutil.copy(bank.secrets_file, tmp_path / "old.json")
    lagging = bank.serve(secrets_file=lagging_file)
    bank.run("secrets", "rotate")
    assert "before a rotation" in bank.run("serve", "--port", 0, status=2, secrets_file=lagging_file).stderr
    table = bank.serve().table("ada", "bo")
    table.bet(bo=5)
    assert problem(table.via(lagging).send("cut", "k", player="bo", round=1, position=1)) == (503, "unavailable")
    shutil.copy(bank.secrets_file, lagging_file)
    assert len(table.via(lagging).do("cut", "k", player="bo", round=1, position=1)["events"]) == 3


def test_a_machine_that_missed_a_rotation_starts_no_round_is_unready_and_turns_no_token_down(bank, tmp_path):
    lagging_file = shutil.copy(bank.secrets_file, tmp_path / "old.json")
    lagging, current = bank.serve(secrets_file=lagging_file), bank.app()
    table, old_token = lagging.table("ada", "bo"), lagging.device("bo")
    table.do("open_bank", player="ada")
    bank.run("secrets", "rotate", "--after", 60)
    assert lagging.get("/health/ready") == {"status": "ok"}

    bank.run("secrets", "rotate")
    new_token = Device(lagging.http, current.device("ada").token)
    answers = [table.send("start_round", "k", player="ada"), lagging.http.get("/health/ready")]
    answers += new_token.http.get("/v1/key"), lagging.http.post("/v1/player-tokens", json={"player": "cy"})
    assert [problem(answer) for answer in answers] == [(503, "unavailable")] * 4
    forged = jwt.encode({}, "k" * 32, headers={"kid": "0" * 12})
    assert problem(Device(lagging.http, forged).http.get("/v1/key")) == (401, "unauthorized")
    assert table.via(old_token).get()["round"] == 0
    eventually(lambda: "from before a rotation" in lagging.log.read_text())

    shutil.copy(bank.secrets_file, lagging_file)
    [started] = table.via(new_token).do("start_round", player="ada")["events"]
    assert started["event"]["seed_ref"].startswith(secrets_file.read(bank.secrets_file).generations[-1].id)
    assert lagging.get("/health/ready") == {"status": "ok"}


def test_a_banker_who_was_turned_away_for_a_missed_rotation_keeps_their_turn(bank, tmp_path):
    server = bank.serve(secrets_file=shutil.copy(bank.secrets_file, tmp_path / "old.json"))
    bank.run("secrets", "rotate")
    table = server.table("ada", "bo", game="polish_bank/2", turn_seconds=4)
    version = table.do("open_bank", player="ada")["table"]["version"]

    def try_to_start():
        assert problem(table.send("start_round", player="ada")) == (503, "unavailable")
        return table.records()[version:]

    assert eventually(try_to_start)[0]["event"]["type"] == "turn_restarted"


def test_the_clock_of_a_machine_that_missed_a_rotation_causes_no_outage(bank, tmp_path):
    old_file = shutil.copy(bank.secrets_file, tmp_path / "old.json")
    bank.run("secrets", "rotate")
    table = (time := DrivenTime(bank)).app().table("ada", "bo", turn_seconds=3)
    table.bet(bo=5)
    new_file, bank.secrets_file = bank.secrets_file, Path(old_file)
    lagging = time.app()
    table.server.kill()
    time.wait(4)
    lagging.tick()
    assert table.via(lagging).get()["phase"] == "cutting"
    shutil.copy(new_file, old_file)
    time.wait(1)
    lagging.tick()
    assert [record["event"]["type"] for record in table.via(lagging).records()[8:10]] == ["pack_cut", "cards_dealt"]


@pytest.mark.parametrize("is_missed", [False, True])
def test_a_long_lived_token_from_leaked_secrets_ends_at_the_rotation_although_it_is_cached(bank, tmp_path, is_missed):
    server = bank.serve(secrets_file=shutil.copy(bank.secrets_file, tmp_path / "old.json") if is_missed else "")
    table, honest = server.table("ada"), server.device("ada", ttl_seconds=86_400)
    [leaked] = secrets_file.read(bank.secrets_file).generations
    claims = jwt.decode(honest.token, options={"verify_signature": False})
    claims["exp"] += 10 * 365 * 86_400
    forged = Device(server.http, jwt.encode(claims, player_tokens._secret(leaked), headers={"kid": leaked.id}))
    with forged.http.stream("GET", f"{table.path}/events/stream") as stream:
        bank.run("secrets", "rotate")
        eventually(lambda: forged.http.get("/v1/key").status_code == 401)
        assert list(messages(stream))
    assert honest.get("/v1/key")["player"] == "ada"


def test_a_cached_token_ends_when_its_secrets_are_given_up_as_lost(bank):
    ada = bank.app().device("ada")
    ada.get("/v1/key")
    bank.secrets_file.unlink()
    bank.run("secrets", "adopt", "--yes")
    eventually(lambda: ada.http.get("/v1/key").status_code == 401)


def test_rotation_names_the_webhooks_that_still_sign_with_older_secrets(bank):
    assert "webhook" not in bank.run("secrets", "rotate").stdout
    bank.run("webhooks", "add", "http://me:hunter2@127.0.0.1:1/hook")
    [webhook] = json.loads(bank.run("webhooks", "list", "--json").stdout)
    assert f"  {webhook['id']}  http://me:***@127.0.0.1:1/hook\n" in bank.run("secrets", "rotate").stdout


def test_lost_secrets_are_never_replaced_quietly_and_adopting_returns_the_stakes(bank, tmp_path):
    server = bank.serve()
    table = server.table("ada", "bo")
    table.bet(bo=5)
    (old_keys := tmp_path / "jwks.json").write_text(json.dumps(server.get(JWKS)))
    server.stop()
    lost_file = bank.secrets_file.rename(tmp_path / "lost.json")
    assert "secrets adopt" in bank.run("serve", "--port", 0, status=2).stderr
    assert "will not start" in bank.run("migrate").stderr
    assert "Nothing was changed" in bank.run("secrets", "adopt", status=2).stderr  # unconfirmed
    assert not bank.secrets_file.exists()

    assert "Voided 1 open round" in bank.run("secrets", "adopt", "--yes", "--keys", old_keys).stdout
    table = table.via(bank.serve())
    assert (table.records()[-1]["event"]["seed"], table.get()["seats"][1]["chips"]) == (None, 1000)
    table.round(bo=1)
    assert "key is said to be lost" in bank.run("audit").stdout
    assert "do not belong" in bank.run("serve", "--port", 0, status=2, secrets_file=lost_file).stderr


def test_adopting_voids_nothing_unless_secrets_are_lost_and_takes_old_public_keys_later(bank, tmp_path):
    server = bank.serve()
    table = server.table("ada", "bo")
    table.bet(bo=5)
    (old_keys := tmp_path / "jwks.json").write_text(json.dumps(server.get(JWKS)))
    before = bank.secrets_file.read_bytes()
    assert "No secrets are lost" in bank.run("secrets", "adopt", "--yes", "--keys", old_keys, status=2).stderr
    assert (bank.secrets_file.read_bytes(), table.get()["phase"]) == (before, "cutting")

    bank.secrets_file.unlink()
    assert "lacks 1 old key" in bank.run("secrets", "adopt", "--yes").stdout
    assert "not among the keys given" in bank.run("audit", status=1).stdout
    table.bet(bo=5)
    assert "Warning" not in bank.run("secrets", "adopt", "--yes", "--keys", old_keys).stdout
    assert table.get()["phase"] == "cutting"
    bank.run("audit")


def test_recover_voids_every_open_round_even_one_that_the_clock_would_deal(bank):
    (time := ManualTime()).wait(-60)
    server = bank.app(now=time)
    between, betting = server.table("ada", "bo"), server.table("ada", "bo")
    between.round(bo=1)
    betting.start()
    overdue = server.table("ada", "bo", turn_seconds=3)
    overdue.bet(bo=5)
    server.kill()
    assert "Voided 2 open rounds" in bank.run("recover").stdout
    assert "Voided 0 open rounds" in bank.run("recover").stdout
    server = bank.serve()
    statuses = [server.get(f"{table.path}/rounds/1")["status"] for table in (between, betting, overdue)]
    assert statuses == ["settled", "voided", "voided"]
    restarted, voided = overdue.via(server).records()[8:10]
    assert (restarted["event"]["type"], voided["actor"]) == ("turn_restarted", "polish-bank recover")
    assert (datetime.fromisoformat(voided["occurred_at"]) - time.now).total_seconds() >= 60
    bank.run("audit")


def test_a_rotation_that_the_database_refuses_leaves_the_file_alone(bank):
    before = bank.secrets_file.read_bytes()
    bank.sql(f"ALTER DATABASE {bank.name} SET default_transaction_read_only = on")
    assert "read-only transaction" in bank.run("secrets", "rotate", status=2).stderr
    assert bank.secrets_file.read_bytes() == before


def test_a_running_process_follows_an_adoption_but_not_a_swap_for_other_secrets(bank, shared_bank):
    server = bank.serve()
    keys = server.get(JWKS)
    shutil.copy(shared_bank.secrets_file, bank.secrets_file)
    assert server.get(JWKS) == keys
    bank.secrets_file.unlink()
    bank.run("secrets", "adopt", "--yes")
    assert server.get(JWKS) != keys


def test_rotation_keeps_the_files_mode_and_replaces_a_symlinks_target(bank, tmp_path):
    (tmp_path / "mounted").mkdir()
    target = bank.secrets_file.rename(tmp_path / "mounted/secrets.json")
    target.chmod(0o640)
    bank.secrets_file.symlink_to(target)
    bank.run("secrets", "rotate")
    assert bank.secrets_file.is_symlink()
    assert (target.stat().st_mode & 0o777, len(json.loads(target.read_bytes())["generations"])) == (0o640, 2)
    assert list(target.parent.iterdir()) == [target]


def test_secrets_that_were_made_with_no_database_become_the_first_ones_own(cluster, tmp_path):
    bank, nowhere = Bank(cluster, tmp_path), clean_environment(home=tmp_path / "unused")
    run("secrets", "init", bank.secrets_file, env=nowhere)
    made = bank.secrets_file.read_bytes()
    assert (bank.secrets_file.stat().st_mode & 0o777, (tmp_path / "unused").exists()) == (0o600, False)
    assert "exists already" in run("secrets", "init", bank.secrets_file, env=nowhere, status=2).stderr
    assert json.loads(run("secrets", "init", "-", env=nowhere).stdout).keys() == json.loads(made).keys()

    bank.run("migrate")
    bank.key = bank.new_key("lobby", "play")[1]
    with closing(bank):
        bank.serve().table("ada", "bo").round(bo=1)
    assert bank.secrets_file.read_bytes() == made
