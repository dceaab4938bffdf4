import asyncio
from collections import Counter

import pytest

import polish_bank as pb
from polish_bank_api.access.callers import Caller
from tests.parts.callers import problem
from tests.parts.waiting import at_once


@pytest.mark.parametrize("attempt", range(3))
def test_eleven_bets_of_12_on_a_bank_of_100_through_two_instances_leave_four(shared_bank, server, attempt):
    table = server.table("banker", *(f"p{n}" for n in range(11)), seats=12)
    table.start()
    tables = [table.via(each) for each in shared_bank.servers[:2]]
    answers = at_once(11, lambda n: tables[n % 2].send("place_bet", player=f"p{n}", round=1, amount=12))
    assert Counter(answer.json().get("code") for answer in answers) == {None: 4, "bet_too_large": 7}
    assert [bet["amount"] for bet in table.get()["bets"]] == [12] * 4


def test_two_instances_that_both_hammer_one_table_lose_and_refuse_nothing(shared_bank, server):
    table = server.table("ada")
    tables = [table.via(each) for each in shared_bank.servers[:2]]
    at_once(16, lambda n: [tables[n % 2].do("buy_chips", player="ada", chips=1) for _ in range(25)])
    assert table.get()["seats"][0]["chips"] == 1400


def test_a_stale_cache_gives_no_wrong_refusal_and_no_old_read(server, other_server):
    table = server.table("ada")
    table.via(other_server).do("join", player="bo", chips=5)
    assert len(table.get()["seats"]) == 2
    table.do("leave", player="bo")
    assert problem(table.via(other_server).send("leave", player="bo")) == (409, "not_seated")


def test_one_key_sent_twelve_times_at_once_through_two_instances_acts_once(shared_bank, server):
    table = server.table("ada")
    tables = [table.via(each) for each in shared_bank.servers[:2]]
    answers = at_once(12, lambda n: tables[n % 2].send("buy_chips", "top-up", player="ada", chips=50))
    assert len({(answer.status_code, answer.content) for answer in answers}) == 1
    assert answers[0].json()["table"] == table.get()
    assert table.get()["seats"][0]["chips"] == 1050


def test_one_key_creates_one_table(shared_bank, server):
    body, headers = {"rules": {"deposit": 10}, "labels": {"test": "create-once"}}, {"Idempotency-Key": "create-once"}
    answers = at_once(12, lambda n: shared_bank.servers[n % 2].http.post("/v1/tables", json=body, headers=headers))
    assert {(answer.status_code, answer.content) for answer in answers} == {(201, answers[0].content)}
    assert len(server.get("/v1/tables", label="test:create-once")["items"]) == 1
    other = server.http.post("/v1/tables", json=body | {"rules": {"deposit": 12}}, headers=headers)
    assert problem(other) == (422, "idempotency_key_reused")


def test_all_the_commands_that_wait_at_one_table_go_in_one_commit(bank):
    table = (server := bank.app()).table("ada")
    caller = Caller("test", scopes=("play",))

    async def send_all():
        await asyncio.gather(*(server.service.play(table.id, pb.BuyChips("ada", 1), caller) for _ in range(50)))

    server.call(send_all)
    commits = "SELECT count(*) FROM events WHERE type = 'chips_bought' GROUP BY xmin::text ORDER BY min(version)"
    assert bank.sql(commits) == [(1,), (49,)]  # the first did not wait


@pytest.mark.parametrize("turns", range(4))
def test_a_command_whose_caller_has_gone_takes_effect_at_most_once_and_holds_up_no_other(server, turns):
    table, caller = server.table("ada"), Caller("test", scopes=("play",))

    async def send_two():
        gone, kept = (
            asyncio.create_task(server.service.play(table.id, pb.BuyChips("ada", n), caller)) for n in (1, 10)
        )
        for _ in range(turns):
            await asyncio.sleep(0)
        gone.cancel()
        await kept

    server.call(send_two)
    assert table.get()["seats"][0]["chips"] in (1010, 1011)
