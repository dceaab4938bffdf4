import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from polish_bank_api.tables import state
from tests.parts.callers import Table, problem

GAME_2 = {"game": "polish_bank/2"}


@pytest.fixture
def club():
    """Labels that no other test's tables have."""
    return {"club": uuid.uuid4().hex}


def table_of(response):
    return response.raise_for_status().json()["table"]["id"]


def tables_of(server, club):
    return server.get("/v1/tables", label=f"club:{club['club']}")["items"]


def test_simultaneous_callers_at_two_processes_fill_one_table_before_another_is_made(server, other_server, club):
    with ThreadPoolExecutor(14) as threads:
        seated = threads.map(lambda n: [server, other_server][n % 2].seat(f"p{n}", labels=club, seats=4), range(14))
        counts = Counter(map(table_of, seated))
    assert [counts[table["id"]] for table in tables_of(server, club)] == [4, 4, 4, 2]


def test_racing_retries_seat_a_player_once_and_open_one_table(server, other_server, club):
    key = str(uuid.uuid4())
    with ThreadPoolExecutor(6) as threads:
        answers = list(threads.map(lambda each: each.seat("ada", key, labels=club).json(), [server, other_server] * 3))
    assert answers == [answers[0]] * 6
    assert [table["free_seats"] for table in tables_of(server, club)] == [7]

    Table(server, answers[0]["table"]["id"]).do("close_table")
    assert server.seat("ada", key, labels=club).json() == answers[0]
    assert problem(server.seat("ada", key, chips=5, labels=club)) == (422, "idempotency_key_reused")
    assert len(tables_of(server, club)) == 1


def test_the_table_with_the_most_players_in_play_is_taken_and_then_the_oldest(server, club):
    sleepy, older, _newer = (server.table(*players, labels=club, **GAME_2) for players in ("abc", "de", "fg"))
    for player in "bc":
        sleepy.do("sit_out", player=player)
    assert table_of(server.seat("x", labels=club, **GAME_2)) == older.id


def test_newcomers_sit_together_and_not_at_tables_where_everyone_is_sitting_out(server, other_server, club):
    abandoned = [server.table("away", labels=club, seats=4, **GAME_2) for _ in range(3)]
    for table in abandoned:
        table.do("sit_out", player="away")
    seated = {
        table_of(each.seat(uuid.uuid4().hex, labels=club, seats=4, **GAME_2)) for each in [server, other_server] * 2
    }
    assert len(seated) == 1
    assert seated.isdisjoint(table.id for table in abandoned)

    abandoned[2].do("sit_in", player="away")
    abandoned[0].do("leave", player="away")
    for player, table in zip("abcd", [abandoned[2]] * 3 + [abandoned[0]], strict=True):
        assert table_of(server.seat(player, labels=club, seats=4, **GAME_2)) == table.id


def test_a_seat_loads_only_the_table_that_it_takes(bank, monkeypatch):
    server, loaded, follow = bank.app(), set(), state.follow
    *_, lively = tables = [server.table("a", "b", **GAME_2) for _ in range(3)]
    for table in tables[:-1]:
        table.do("sit_out", player="a")
    monkeypatch.setattr(state, "follow", lambda *given: (loaded.add(given[0]), follow(*given))[1])
    assert {table_of(bank.app().seat("c", **GAME_2))} == loaded == {lively.id}


def test_a_damaged_table_is_passed_over_while_another_has_room(bank):
    server = bank.app()
    damaged, sound = server.table("a", "b", seats=3), server.table("a", seats=3)
    bank.tamper("UPDATE events SET record = '{}' WHERE table_id = %s AND version = 2", damaged.id)
    server = bank.app()  # which has no table in its cache
    assert [table_of(server.seat(player, seats=3)) for player in "cd"] == [sound.id] * 2
    assert problem(server.seat("e", seats=3)) == (500, "table_unreadable")


def test_rules_are_compared_after_defaults_and_labels_exactly(server, club):
    table = server.table("ada", labels=club)
    assert table_of(server.seat("bo", labels=club, pack=52, game="polish_bank/1", max_bet=None)) == table.id
    others = [server.seat("cy", labels=club, pack=32), server.seat("cy", labels=club | {"vip": "yes"})]
    others.append(server.seat("ada", labels=club))  # who sits there already
    assert len({table.id, *map(table_of, others)}) == 4


def test_a_refusal_creates_no_table(server, club):
    assert problem(server.seat("ada", chips=5, labels=club, min_buy_in=50, **GAME_2)) == (409, "buy_in_too_small")
    assert problem(server.seat("ada", labels=club, min_bet=99)) == (400, "invalid_rules")
    unkeyed = server.http.post("/v1/seats", json={"player": "ada", "chips": 5, "rules": {"deposit": 2}, "labels": club})
    assert problem(unkeyed) == (400, "idempotency_key_required")
    assert tables_of(server, club) == []


def test_a_seat_is_a_join_with_its_reference_and_passes_an_audit(bank):
    server, body = bank.app(), {"player": "ada", "chips": 5, "reference": "tx-1", "rules": {"deposit": 2}}
    answer = server.http.post("/v1/seats", json=body, headers={"Idempotency-Key": "tx-1"}).json()
    joined = {"type": "player_joined", "player": "ada", "seat": 0, "chips": 5, "reference": "tx-1"}
    assert answer["events"][0]["event"] == joined
    [logged] = server.get("/v1/commands", reference="tx-1")["items"]
    assert (logged["command"], logged["table_id"]) == ("join", answer["table"]["id"])
    assert server.device("ada").get(f"/v1/tables/{logged['table_id']}/events")["items"] == answer["events"]
    bank.run("audit")
