"""`polish_bank/2` over HTTP."""

import json
import re

import pytest

from polish_bank_api.http.openapi import render
from tests.parts.callers import problem
from tests.parts.clocks import ManualTime

HOUSE = "polish_bank/2"
SCHEMAS = json.loads(render())["components"]["schemas"]


def test_when_one_of_four_players_walks_away_only_one_round_waits_for_the_clock(bank):
    app = bank.app(now=(time := ManualTime()))
    table = app.table("ada", "bo", "cy", "di", game=HOUSE, share_room=True, max_bank_rounds=2)
    shown, waited_in = table.get(), []
    while shown["round"] < 12:
        if shown["phase"] == "betting" and shown["undecided"] == ["cy"]:
            waited_in.append(shown["round"])
            time.wait(30)
            app.tick()
            shown = table.get()
            continue
        action = next(each for each in shown["actions"] if each["player"] != "cy")
        numbers = {"place_bet": {"amount": 1}, "cut": {"position": 1}}.get(action["command"])
        fields = numbers | {"round": shown["round"]} if numbers else {}
        shown = table.do(action["command"], player=action["player"], **fields)["table"]
    assert waited_in == [1]
    rounds = app.pages("/v1/rounds")[0][:-1]
    assert ({each["status"] for each in rounds}, {each["banker"] for each in rounds}) == (
        {"settled"},
        {"ada", "bo", "di"},
    )
    assert [seat["status"] for seat in shown["seats"]] == ["playing", "playing", "sitting_out", "playing"]
    bank.run("audit")


def test_a_table_shows_its_house_rules_and_who_is_undecided(server):
    table = server.table("ada", game=HOUSE, turn_seconds=None, idle_seconds=3600, rake_bps=None)
    shown = table.get()
    house = {"min_buy_in": 0, "share_room": False, "max_bank_rounds": None, "rake_bps": 0, "idle_seconds": 3600}
    assert shown["rules"].items() >= (house | {"turn_seconds": 30}).items()
    assert (shown["deadline"], bool(shown["closes_at"]), shown["undecided"], shown["bank_rounds"]) == (
        None,
        True,
        [],
        0,
    )
    table.do("join", player="bo", chips=5)
    shown = table.start()
    assert (bool(shown["deadline"]), shown["closes_at"], shown["undecided"]) == (True, None, ["bo"])
    assert shown.keys() == SCHEMAS["Table"]["properties"].keys() - {"beacon_round", "deals_at"}
    assert problem(table.send("close_betting", player="ada", round=1)) == (409, "wrong_game")


def test_nothing_of_game_2_appears_at_a_game_1_table(server):
    table = server.table(turn_seconds=600)
    answers = [*table.play_at_random(120), table.do("close_table")]
    new = "status|undecided|bank_rounds|closes_at|rake|min_buy_in|share_room|idle_seconds|sit_|cash_out|pass_"
    assert re.findall(new, json.dumps(answers)) == []
    assert answers[-1]["table"].keys() == set(SCHEMAS["Table"]["required"])
    assert answers[-1]["events"][-1]["event"] == {"type": "table_closed"}
    assert problem(server.table("ada").send("sit_out", player="ada")) == (409, "wrong_game")


@pytest.mark.parametrize(
    ("rules", "code", "words"),
    [
        ({"share_room": False}, "invalid_rules", "`share_room` is not a rule of polish_bank/1"),
        ({"game": HOUSE, "idle_seconds": 29}, "invalid_rules", "at least `turn_seconds`: 30"),
        ({"game": HOUSE, "rake_bps": 5001}, "invalid_request", "rake_bps"),
        ({"game": "polish_bank/0"}, "invalid_request", "choose from 'polish_bank/1', 'polish_bank/2'"),
    ],
)
def test_bad_house_rules_are_named(server, rules, code, words):
    response = server.http.post("/v1/tables", json={"rules": {"deposit": 10} | rules})
    assert problem(response) == (400, code)
    assert words in response.json()["detail"]


def test_a_cash_out_needs_an_idempotency_key_and_acts_once(server):
    table, body = server.table("ada", game=HOUSE), {"player": "ada", "chips": 50, "reference": "out-1"}
    assert problem(server.http.post(f"{table.path}/cash-out", json=body)) == (400, "idempotency_key_required")
    assert table.do("cash_out", "k", **body) == table.do("cash_out", "k", **body)
    assert table.get()["seats"][0]["chips"] == 950


def test_every_refusal_in_random_play_is_one_that_the_spec_lists(server):
    table, paths = server.table(game=HOUSE, turn_seconds=600, min_buy_in=5), json.loads(render())["paths"]
    for seed in range(25):
        shown = table.play_at_random(3, seed)[-1]["table"]
        offered = {(action["command"], action["player"]) for action in shown["actions"]}
        for seat in shown["seats"]:
            numbers = {"round": shown["round"] or 1, "amount": 1, "chips": 1, "position": 1, "player": seat["player"]}
            for name in "pass_round", "sit_out", "sit_in", "cash_out", "leave", "buy_chips", "start_round", "place_bet":
                if (name, seat["player"]) not in offered:
                    fields = SCHEMAS[name.title().replace("_", "")]["required"]
                    _, code = problem(table.send(name, **{field: numbers[field] for field in fields}))
                    responses = paths[f"/v1/tables/{{table_id}}/{name.replace('_', '-')}"]["post"]["responses"]
                    assert code in responses["409"]["x-problem-codes"]


def test_random_play_with_time_outs_passes_the_audit_and_can_be_told(bank):
    app = bank.app(now=(time := ManualTime()))
    table = app.table(game=HOUSE, deposit=20, rake_bps=2500, max_bank_rounds=3, idle_seconds=600)
    for seed in range(30):
        table.play_at_random(12, seed)
        time.wait(30)
        app.tick()
    table.do("close_table")
    assert "No findings" in bank.run("audit").stdout
    story = bank.run("replay", table.id).stdout
    for words in "a rake of 25%", "passes.", "sits in.", "is sat out.", "and stays", "The house takes a rake of":
        assert words in story
