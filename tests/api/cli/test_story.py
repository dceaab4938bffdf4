import csv
import io
import json
from datetime import datetime

import pytest

import polish_bank as pb
from polish_bank.shuffle import shuffle
from polish_bank_api.disputes import evidence as served_evidence
from polish_bank_api.disputes.sentences import card
from polish_bank_api.disputes.story import story
from tests.game import Game
from tests.parts.callers import problem
from tests.parts.clocks import ManualTime
from tests.parts.commands import run


@pytest.fixture
def time():
    time = ManualTime()
    time.now = datetime.fromisoformat("2026-12-24T11:25:32Z")
    return time


def test_a_late_cut_is_told_in_its_place_with_the_deadline_and_how_late_it_was(bank, time):
    table = bank.app(now=time).table("ada", "bo", turn_seconds=8)
    table.bet(bo=5)
    time.wait(9.25)
    assert problem(table.send("cut", player="bo", round=1, position=17)) == (409, "wrong_round")
    table.start()
    table.send("place_bet", player="bo", round=2, amount=999)
    for options in [], ["--round", 1], ["--player", "bo"]:
        lines = bank.run("replay", table.id, "--zone", "Europe/Warsaw", *options).stdout.splitlines()
        words = [
            "The deadline to cut is 2026-12-24T12:25:40.000+01:00.",
            "12:25:40.000+01:00  The time to cut runs out.",
            "Nobody cuts in time.",
            "12:25:41.250+01:00  REFUSED: bo's cut (position 17, round 1).",
            "It came 1.250 s after the deadline to cut.",
        ]
        places = [next(place for place, line in enumerate(lines) if each in line) for each in words]
        assert places == sorted(places)
        assert sum("It came" in line for line in lines) == 1
        assert any("bet_too_large" in line for line in lines) == ("--round" not in options)
    assert "REFUSED" not in bank.run("replay", table.id, "--player", "ada").stdout
    assert [each["code"] for each in table.server.get("/v1/commands", refused=True)["items"]] == [
        "wrong_round",
        "bet_too_large",
    ]
    assert not any(each["code"] for each in table.server.get("/v1/commands", refused=False)["items"])


def test_a_restarted_turn_is_told_with_its_new_deadline_and_blames_nobody():
    game = Game(turn_seconds=30).seat("ada", "bo").bet(bo=5)
    game.restart_turn()
    for player in None, "bo":
        *_, restarted, deadline = lines = list(story(map(pb.read_record, game.records), player=player))
        assert "The service was down or paused during the turn, so the turn begins again." in restarted
        assert deadline.endswith("The deadline to cut is 2026-12-25T18:01:00.000Z.")
        assert not any("runs out" in line for line in lines)


def test_a_banker_who_has_the_bank_again_is_not_called_late(bank, time):
    table = bank.app(now=time).table(turn_seconds=5)
    table.do("join", player="ada", chips=1)
    time.wait(8)
    assert problem(table.send("open_bank", player="ada")) == (409, "insufficient_chips")
    story = bank.run("replay", table.id).stdout
    assert ("runs out" in story, "It came" in story) == (True, False)


def test_a_void_says_who_did_it_and_what_the_uncut_cards_were(bank):
    table = bank.app().table("ada", "bo")
    table.bet(bo=5)
    seed = table.do("void_round", round=1, note="An outage")["events"][0]["event"]["seed"]
    bankers, *cards = map(card, shuffle(52, bytes.fromhex(seed), table.id, 1, [None, None])[:4])
    story = bank.run("replay", table.id, "--round", 1).stdout
    for words in (
        "The command came from lobby.",
        f"would have been {bankers} against {' '.join(cards)}",
        "It is not what",
    ):
        assert words in story


def test_a_round_is_found_by_the_time_of_its_bet_or_by_its_day(bank, time):
    table = bank.app(now=time).table("ada", "bo")
    table.start()
    time.wait(5)
    table.do("place_bet", player="bo", round=1, amount=5)
    table.do("cut", player="bo", round=1, position=1)
    asked = {"--from=2026-12-24T11:25:37Z": 1, "--from=1798111537001": 0, "--on=2026-12-24": 1, "--on=2026-11": 0}
    for option, count in asked.items():
        assert len(json.loads(bank.run("rounds", option, "--zone", "UTC", "--json").stdout)["rounds"]) == count


def test_a_statement_shows_every_cash_out_whoever_caused_it_as_text_csv_and_json(bank, time):
    server, player = bank.app(now=time), "=bo"
    left, closed = server.table("ada", player), server.table("ada", player)
    left.do("leave", player=player, reference="@tx-1")
    closed.bet(**{player: 30})
    closed.do("close_table")
    time.wait(30 * 86400)
    server.table(player)
    asked = ["statement", "--player", player, "--on", "2026-12", "--zone", "Europe/Warsaw"]

    text = bank.run(*asked).stdout
    assert all(words in text for words in ("+2,000", "-2,000", "4 transfers", "reference @tx-1", closed.id))
    period = {"from": "2026-11-30T23:00:00.000Z", "to": "2026-12-31T23:00:00.000Z"}
    assert json.loads(bank.run(*asked, "--json").stdout) == server.get("/v1/statement", player=player, **period)
    [row] = csv.DictReader(io.StringIO(bank.run(*asked, "--csv").stdout.removeprefix("\ufeff")))
    totals = {"unit": "chips", "opening": "0", "bought_in": "2000", "cashed_out": "2000", "net": "0", "closing": "0"}
    assert row == {"player": "'=bo", **period, **totals, "rake": "0", "tables": ""}
    rows = list(csv.DictReader(io.StringIO(bank.run(*asked, "--csv", "--movements").stdout)))
    assert (len(rows), {row["reference"] for row in rows}, rows[0]["amount"]) == (12, {"", "'@tx-1"}, "-1000")
    assert "compared exactly" in bank.run("statement", "--player", "Ada").stdout
    backwards = {"player": "ada", "from": period["to"], "to": period["from"]}
    assert problem(server.http.get("/v1/statement", params=backwards)) == (400, "invalid_period")


def test_a_whole_tables_evidence_is_served_as_the_command_line_writes_it(bank, monkeypatch):
    monkeypatch.setattr(served_evidence, "EVIDENCE_PAGE", 2)
    server = bank.app()
    table = server.table("ada", "bo")
    table.round(bo=1)
    table.do("close_table")
    served = server.http.get(f"{table.path}/evidence")
    assert (served.text, served.headers["content-type"]) == (bank.run("evidence", table.id).stdout, "application/json")
    keys = pb.read_keys(server.http.get("/.well-known/jwks.json").content)
    assert pb.verify(pb.read_evidence(served.content), keys).verdict == "verified"
    assert problem(server.http.get("/v1/tables/00000000-0000-0000-0000-000000000001/evidence")) == (
        404,
        "table_not_found",
    )


def test_verify_gives_no_verdict_on_a_note_or_a_stray_receipt_and_says_each_cause_once(server, tmp_path):
    table, files = server.table("ada", "bo", deposit=500), {}
    answers = [table.round(bo=20) for _ in range(3)]
    texts = {
        "evidence": server.http.get(f"{table.path}/rounds/2/evidence").text,
        "keys": server.http.get("/.well-known/jwks.json").text,
        "note": "I bet 20. I was not paid. Please help",
        "earlier": json.dumps(answers[0]),
        "later": answers[2]["receipt"],
        "elsewhere": json.dumps(server.table("cy").do("open_bank", player="cy")),
    }
    texts |= {
        "edited": texts["evidence"].replace('"amount":20', '"amount":2'),
        "wrong": texts["keys"].replace('"kid":"', '"kid":"x'),
    }
    for name, text in texts.items():
        (files.setdefault(name, tmp_path / name)).write_text(text)
    for name, cause in {
        "note": "not a receipt",
        "later": "Fetch the whole table's evidence",
        "earlier": "from before",
        "elsewhere": "another table",
    }.items():
        assert (
            cause
            in run("verify", files["evidence"], "--keys", files["keys"], "--receipt", files[name], status=2).stderr
        )
    told = run("verify", files["evidence"], "--keys", files["wrong"], status=2).stderr
    assert told.count(f"Cannot use {files['wrong']}: it lacks the key") == 1
    assert "wrong payouts" not in run("verify", files["edited"], "--keys", files["keys"], status=1).stdout
