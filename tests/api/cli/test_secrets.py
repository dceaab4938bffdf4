import json
import shutil
from contextlib import closing
from datetime import datetime

import jwt

from tests.servers import Bank, ManualTime, clean_environment, eventually, problem, run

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
