import json
import re

import pytest

from tests.parts.commands import clean_environment, run


@pytest.fixture
def played(bank, tmp_path):
    """A table after two rounds and a cash-out, the answer to its last cut, and the keys."""
    server = bank.app()
    table = server.table("ada", "bo", "</script>", labels={"room": "a"}, turn_seconds=600)
    table.round(**{"</script>": 1})
    table.send("place_bet", player="bo", round=1, amount=50)
    kept, keys = tmp_path / "kept.json", tmp_path / "jwks.json"
    kept.write_text(json.dumps(table.round(bo=20)))
    keys.write_text(json.dumps(server.get("/.well-known/jwks.json")))
    table.do("leave", player="bo", reference="tx-9")
    return table, kept, keys


def test_a_complaint_leads_to_the_round_its_story_and_its_proof(bank, played, tmp_path):
    table, kept, keys = played
    found = bank.run("rounds", "--player", "bo", "--from", "yesterday 21:40", "--zone", "Asia/Tokyo").stdout
    for words in "Assuming times in Asia/Tokyo", f"table {table.id}  round 2", "bo staked 20", "wrong_round":
        assert words in found
    assert "round 1\n" not in found
    found = json.loads(bank.run("rounds", "--player", "bo", "--json").stdout)
    assert ([each["round"] for each in found["rounds"]], found["refused"][0]["request"]["amount"]) == ([2], 50)

    cash = 980 + found["rounds"][0]["bets"][0]["returned"]
    story = bank.run("replay", table.id, "--player", "bo").stdout
    assert "bo bets 20.  [bo 980]" in story
    assert story.endswith(f"bo leaves, and cashes out {cash} (reference tx-9).\n")
    assert "</script> bets" not in story
    assert "</script> bets 1." in bank.run("replay", table.id, "--round", 1).stdout

    file = tmp_path / "evidence.json"
    file.write_text(bank.run("evidence", table.id, "--round", 2).stdout)
    assert file.read_bytes() == table.server.http.get(f"{table.path}/rounds/2/evidence").content
    nothing = clean_environment(home=tmp_path / "none", database_url="nonsense")
    verified = run("verify", file, "--keys", keys, "--receipt", kept, env=nothing).stdout
    assert verified.startswith("VERIFIED")
    assert "as the operator stated them" in verified
    assert "fair" not in verified.lower()


def test_verify_exits_1_for_a_finding_or_an_open_round_and_2_for_a_bad_file(bank, played, tmp_path):
    table, kept, keys = played
    table.start()
    file = tmp_path / "evidence.json"
    bank.run("evidence", table.id, "--out", file)
    assert run("verify", file, "--keys", keys, status=1).stdout.startswith("UNFINISHED")
    file.write_text(file.read_text().replace('"amount":20', '"amount":21'))
    report = json.loads(run("verify", file, "--keys", keys, "--json", status=1).stdout)
    assert (report["verdict"], report["findings"][0]["code"]) == ("failed", "hash")
    assert "should be:" in run("verify", file, "--keys", keys, status=1).stdout
    for arguments, cause in [
        ([kept, "--keys", keys], "not evidence"),
        ([file, "--keys", file], "not a key set"),
        ([tmp_path / "absent", "--keys", keys], "No such file"),
        ([file, "--keys", keys, "--html", file], "overwrite"),
    ]:
        [line] = run("verify", *arguments, status=2).stderr.splitlines()
        assert cause in line


def test_unknown_tables_rounds_and_ambiguous_dates_are_unusable_input(bank, played):
    nowhere = "00000000-0000-0000-0000-000000000001"
    for command in ["replay", nowhere], ["evidence", nowhere], ["audit", "--table", nowhere]:
        assert "no table" in bank.run(*command, status=2).stderr
    assert "no round 9" in bank.run("evidence", played[0].id, "--round", 9, status=2).stderr
    assert "1 February" in bank.run("rounds", "--from", "01/02/2026", status=2).stderr


@pytest.mark.parametrize(
    ("statement", "code"),
    [
        ("""UPDATE events SET record = replace(record::text, '"amount":20', '"amount":2')::json""", "hash"),
        ("UPDATE events SET record = '[]' WHERE version = 8", "malformed"),
        ("UPDATE events SET receipt = NULL WHERE version = 7", "receipt"),
        ("UPDATE events SET fold_from = 1 WHERE version = 9", "chain"),
        ("ALTER TABLE events ALTER fold_from DROP NOT NULL; UPDATE events SET fold_from = NULL", "chain"),
        ("DELETE FROM events WHERE version = 8", "chain"),
        ("DELETE FROM events WHERE version < 7", "chain"),
        ("DELETE FROM events WHERE type = 'player_left'", "chain"),
        ("UPDATE events SET position = -position WHERE version = 8", "chain"),
        ("UPDATE events SET receipt = 'a.b.c' WHERE version = 2", "chain"),
        ("UPDATE commands SET request = replace(request::text, ':20', ':2')::json", "chain"),
        ("DELETE FROM commands WHERE name = 'cut'", "chain"),
    ],
)
def test_audit_finds_an_owners_edit_or_deletion(bank, played, statement, code):
    table, _, keys = played
    bank.tamper(statement)
    result = json.loads(bank.run("audit", "--keys", keys, "--rebuild", "--json", status=1).stdout)
    assert code in [finding["code"] for finding in result["findings"][table.id]]


def test_a_tail_removed_without_trace_is_found_only_by_a_kept_receipt(bank, played, tmp_path):
    table, kept, keys = played
    bank.tamper("DELETE FROM events WHERE version > 12; DELETE FROM commands WHERE version > 12")
    bank.run("audit", "--rebuild")
    bank.run("audit")
    bank.run("evidence", table.id, "--out", file := tmp_path / "evidence.json")
    run("verify", file, "--keys", keys)
    assert "after this evidence ends" in run("verify", file, "--keys", keys, "--receipt", kept, status=2).stderr
    assert "the log lacks it. [kept_receipt]" in bank.run("audit", "--receipt", kept, status=1).stdout


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE lobby SET players = '{}'",
        "UPDATE lobby SET labels = '{a:1}'",
        "UPDATE lobby SET position = position + 1",
        "UPDATE lobby SET deadline = NULL",
        "DELETE FROM lobby",
        "INSERT INTO lobby VALUES (gen_random_uuid(), 1, true, 1, '{ghost}', '{}')",
    ],
)
def test_audit_finds_a_wrong_row_in_the_lobby_and_rebuilds_it_as_it_was(bank, played, damage):
    played[0].server.table("ada", labels={"b": "2", "a": "1"})
    # A stored deadline may be early. A rebuilt one is the table's own.
    bank.sql("UPDATE lobby SET deadline = %s WHERE table_id = %s", played[0].get()["deadline"], played[0].id)
    before = bank.sql("SELECT * FROM lobby ORDER BY position")
    bank.sql(damage)
    assert "`lobby` does not follow" in bank.run("audit", status=1).stdout
    bank.run("audit", "--rebuild")
    assert bank.sql("SELECT * FROM lobby ORDER BY position") == before
    assert "1 table, 2 rounds" in bank.run("audit", "--table", played[0].id).stdout


def test_an_unknown_game_exits_2_and_hides_no_finding_elsewhere(bank, played, tmp_path):
    table, _, keys = played
    other = table.server.table("ada")
    newer = "UPDATE events SET record = replace(record::text, 'polish_bank/1', 'polish_bank/99')::json"
    bank.tamper(f"{newer} WHERE table_id = %s", table.id)
    bank.run("evidence", table.id, "--out", file := tmp_path / "evidence.json")
    for done in run("verify", file, "--keys", keys, status=2), bank.run("audit", status=2):
        assert "verifier is too old to know the game 'polish_bank/99'" in done.stderr
        assert not re.search("FAILED|VERIFIED|No findings", done.stdout)
    bank.tamper("UPDATE events SET receipt = NULL WHERE table_id = %s", other.id)
    result = json.loads(bank.run("audit", "--json", status=1).stdout)
    assert (list(result["findings"]), result["unknown_games"]) == ([other.id], {table.id: "polish_bank/99"})
