from concurrent.futures import ThreadPoolExecutor

import pytest

from polish_bank_api.log.controls import DrainTable
from tests.parts.audits import audit_both
from tests.parts.callers import Table, messages, problem
from tests.parts.clocks import ManualTime
from tests.parts.waiting import at_once, eventually

HOUSE = {"game": "polish_bank/2", "turn_seconds": 600}
BEACON = {"game": "polish_bank/3", "betting_seconds": 4, "turn_seconds": 600}


def since(table, version):
    return [(record["event"]["type"], record["actor"]) for record in table.records()[version:]]


@pytest.mark.parametrize("rules", [{}, HOUSE, BEACON])
def test_a_table_with_no_bet_down_closes_at_once(server, rules):
    table = server.table("ada", "bo", **rules)
    assert table.start()["draining"] is False
    drained = server.order(f"{table.path}/drain")
    assert (drained["phase"], drained["draining"], since(table, -1)) == ("closed", True, [("table_closed", "lobby")])
    assert server.order(f"{table.path}/drain") == drained == table.get()
    assert problem(Table(server, "none").send("drain")) == (404, "table_not_found")


@pytest.mark.parametrize("rules", [{}, HOUSE])
def test_a_draining_table_takes_nobody_and_closes_with_its_round_at_any_process(bank, rules):
    server, other = bank.app(), bank.app()
    table = other.table("ada", "bo", "cy", **rules)
    table.start()
    bet = table.do("place_bet", "bet", player="bo", round=1, amount=5)
    headers = {"Authorization": f"Bearer {bank.new_key('staff', 'manage')[1]}"}
    assert server.http.post(f"{table.path}/drain", headers=headers).json()["draining"] is True

    assert problem(table.send("join", "in", player="di", chips=5)) == (503, "table_draining")
    assert other.seat("di", **rules).json()["table"]["id"] != table.id
    assert [each["draining"] for each in other.get("/v1/tables")["items"]] == [True, False]
    assert table.do("place_bet", "bet", player="bo", round=1, amount=5) == bet
    cutter = table.do("place_bet", player="cy", round=1, amount=5)["table"]["cutter"]
    cut = table.do("cut", "cut", player=cutter, round=1, position=1)
    assert table.via(server).do("cut", "cut", player=cutter, round=1, position=1) == cut
    assert (cut["table"]["draining"], since(table, cut["table"]["version"])[-1]) == (True, ("table_closed", "staff"))
    assert problem(table.send("join", "in", player="di", chips=5)) == (409, "table_closed")
    assert "round_voided" not in dict(since(table, 0))
    assert "from staff.\n" in (told := bank.run("replay", table.id).stdout)
    assert "The reason given: The table was drained." in told
    assert audit_both(bank).verdict == "verified"


def test_a_drain_survives_a_kill_and_voids_nothing(bank):
    server = bank.serve()
    idle, cutting, dealing = (
        server.table("ada", "bo"),
        server.table("ada", "bo"),
        server.table("ada", "bo", **BEACON | {"betting_seconds": 2}),
    )
    for table in cutting, dealing:
        table.bet(bo=5)
        server.order(f"{table.path}/drain")
    server.kill()
    other = bank.app()
    other.call(other.service._appender.set_control, DrainTable(idle.id, "lobby"))  # and it dies before it can close
    other.kill()
    server = bank.serve()
    cutting.via(server).do("cut", player="bo", round=1, position=1)
    eventually(lambda: server.get("/v1/tables", open="true")["items"] == [])
    ends = [each["event"]["type"] for each in server.pages("/v1/events", type=["round_settled", "round_voided"])[0]]
    assert ends == ["round_settled"] * 2


def test_an_overdue_table_drains_in_a_pause_and_nobody_is_blamed(bank):
    server = bank.app(now=(time := ManualTime()))
    table = server.table("ada", "bo", **HOUSE)
    server.order("/v1/pause")
    time.wait(601)
    assert server.order(f"{table.path}/drain")["phase"] == "closed"
    assert "player_sat_out" not in dict(since(table, 0))


def test_an_open_stream_learns_of_a_drain(listening):
    table = listening.table("ada", "bo")
    with listening.http.stream("GET", f"{table.path}/events/stream?start=now") as stream:
        tables = (each["data"] for each in messages(stream) if each.get("event") == "table")
        assert next(tables)["draining"] is False
        assert listening.order(f"{table.path}/drain") == next(tables)


@pytest.mark.parametrize("player", ["ada", "bo"], ids=["the banker", "a punter"])
def test_a_removal_voids_each_round_with_their_stake_and_returns_all_their_chips(bank, player):
    server, other = bank.app(), bank.app()
    tables = [other.table("ada", "bo", "cy", **rules) for rules in ({}, HOUSE, HOUSE, {})]
    for table in tables[:3]:
        table.start()
        table.do("place_bet", player="bo", round=1, amount=20)
    tables[2].do("leave", player=player)
    device = other.device(player)
    removal = server.order("/v1/removals", player=player, note="At their own request.")
    assert removal == {"tables": [{"table_id": table.id, "status": "left"} for table in tables]}
    assert server.order("/v1/removals", player=player) == {"tables": []}
    assert [each["chips"] for each in server.pages("/v1/transfers")[0] if each["type"] == "cash_out"] == [1000] * 4
    assert [len(device.get("/v1/rounds", player=player, status="voided")["items"])] == [3]
    assert problem(tables[1].send("place_bet", player="cy", round=1, amount=5))[0] == 409
    told = bank.run("replay", tables[3].id).stdout.splitlines()
    assert [line.strip() for line in told[-2:]] == [
        "The command came from lobby.",
        "The reason given: At their own request.",
    ]
    assert audit_both(bank).verdict == "verified"


def test_a_punter_with_no_stake_goes_and_the_round_goes_on(server):
    table = server.table("banker", "stays", "goes", "late", **HOUSE)
    table.start()
    table.do("place_bet", player="stays", round=1, amount=5)
    server.order("/v1/removals", player="goes")
    assert (table.get()["phase"], len(table.get()["bets"])) == ("betting", 1)


@pytest.mark.parametrize("has_asked_to_leave", [False, True])
def test_game_3_deals_a_removed_bankers_round_takes_no_more_bets_and_sits_nobody_out(time, has_asked_to_leave):
    server, other = time.app(), time.app()
    table, bystander = (
        other.table("ada", "bo", "cy", **BEACON),
        other.table("di", "ed", game="polish_bank/2", turn_seconds=3),
    )
    table.start()
    table.do("place_bet", player="bo", round=1, amount=5)
    if has_asked_to_leave:
        table.do("leave", player="ada")
    for _ in range(2):
        assert server.order("/v1/removals", player="ada")["tables"] == [{"table_id": table.id, "status": "leaving"}]
    time.wait(0.5)
    assert problem(table.send("place_bet", player="cy", round=1, amount=5)) == (503, "unavailable")
    time.wait(3)
    eventually(lambda: ("player_sat_out", None) in since(bystander, 0))  # that 503 was no outage
    time.wait(9)
    assert table.await_deal()["status"] == "settled"
    assert [(seat["player"], seat["status"]) for seat in table.get()["seats"]] == [("bo", "playing"), ("cy", "playing")]
    assert table.get()["phase"] == "awaiting_deposit"


@pytest.mark.parametrize("rules", [{}, HOUSE, BEACON | {"betting_seconds": 600}])
def test_no_bet_is_stored_against_a_banker_after_their_removal_is_answered(bank, rules):
    server, other = bank.app(), bank.app()
    punters = [f"p{number}" for number in range(11)]
    table = other.table("ada", *punters, seats=12, **rules)
    table.start()
    table.do("place_bet", player=punters.pop(), round=1, amount=1)

    def act(number):
        if number:
            return [table.send("place_bet", player=each, round=1, amount=1) for each in punters[number - 1 :: 2]]
        server.order("/v1/removals", player="ada")
        return bank.sql("SELECT count(*) FROM events WHERE type = 'bet_placed'")

    when_answered, *_ = at_once(3, act)
    act(1), act(2)
    assert bank.sql("SELECT count(*) FROM events WHERE type = 'bet_placed'") == when_answered


def test_revoking_ends_a_players_tokens_and_streams_at_every_process_and_a_new_one_works(bank):
    server, other = bank.app(), bank.serve()
    table = other.table("ada", "bo")
    for scope in "play", "manage":
        old, others = other.device("ada"), other.device("bo")
        headers = {"Authorization": f"Bearer {bank.new_key(scope, scope)[1]}"}
        with old.http.stream("GET", f"{table.path}/events/stream") as stream, ThreadPoolExecutor() as threads:
            assert server.http.post("/v1/player-tokens/revoke", json={"player": "ada"}, headers=headers).is_success
            new = other.device("ada")
            for answer in (
                old.http.get(table.path),
                old.http.get("/v1/key"),
                table.via(old).send("surrender_bank", player="ada"),
            ):
                assert problem(answer) == (401, "unauthorized")
            threads.submit(stream.read).result(30)
        assert table.via(new).get() == table.via(others).get()
    table.via(new).do("open_bank", player="ada")
    assert problem(new.http.post("/v1/player-tokens/revoke", json={"player": "bo"})) == (403, "forbidden")
