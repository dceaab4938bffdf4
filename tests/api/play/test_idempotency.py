import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.parts.callers import problem


def test_a_repeat_gets_the_first_answer_whatever_has_happened_since(server, other_server):
    table = server.table("ada", "bo")
    table.bet(bo=5)
    first = table.send("cut", "k", player="bo", round=1, position=9)
    table.play_at_random(20)
    table.do("close_table")
    again = table.via(other_server).send("cut", "k", position=9.0, entropy=None, round=1, player="bo")
    assert (again.status_code, again.content) == (200, first.content)


@pytest.mark.parametrize(("plain", "quoted"), [("abc", '"abc"'), ('a"b\\', r'"a\"b\\"'), ("k" * 128, f'"{"k" * 128}"')])
def test_a_key_is_the_same_with_quotes_and_without(server, other_server, plain, quoted):
    for first_key, second_key in (plain, quoted), (quoted, plain):
        table = server.table("ada")
        first = table.do("buy_chips", first_key, player="ada", chips=1)
        assert table.via(other_server).do("buy_chips", second_key, player="ada", chips=1) == first
        assert problem(table.send("buy_chips", second_key, player="ada", chips=2)) == (422, "idempotency_key_reused")
        assert table.get()["seats"][0]["chips"] == 1001


def test_both_spellings_at_once_create_one_table(server, other_server):
    def create(via, key):
        return via.http.post("/v1/tables", json={"rules": {"deposit": 10}}, headers={"Idempotency-Key": key})

    with ThreadPoolExecutor() as threads:
        for _ in range(20):
            key = uuid.uuid4().hex
            one, other = threads.map(create, [server, other_server], [key, f'"{key}"'])
            assert (one.status_code, one.content) == (201, other.content)
            assert server.http.get(one.url.join(one.headers["location"])).json() == one.json()["table"]


def test_two_keys_are_refused_even_if_they_agree(server):
    table, headers = server.table("ada"), [("Idempotency-Key", "k")] * 2
    response = server.http.post(f"{table.path}/buy-chips", json={"player": "ada", "chips": 1}, headers=headers)
    assert problem(response) == (400, "damaged_request")


def test_a_key_that_looks_doubled_can_be_sent_in_quotes(server):
    table = server.table("ada")
    assert table.do("buy_chips", '"7,7"', player="ada", chips=1) == table.do(
        "buy_chips", '"7,7"', player="ada", chips=1
    )
    assert server.get("/v1/commands", table_id=table.id)["items"][-1]["idempotency_key"] == "7,7"


def test_a_refusal_is_repeated_even_once_the_command_would_be_accepted(server):
    table = server.table("ada")
    first = table.send("leave", "k", player="bo")
    table.do("join", player="bo", chips=5)
    assert problem(first) == (409, "not_seated")
    assert table.send("leave", "k", player="bo").content == first.content
    assert len(table.get()["seats"]) == 2


def test_a_key_cannot_be_reused_for_another_body_or_route(server):
    table = server.table("ada")
    table.do("open_bank", "k", player="ada")
    assert problem(table.send("open_bank", "k", player="bo")) == (422, "idempotency_key_reused")
    assert problem(table.send("start_round", "k", player="ada")) == (422, "idempotency_key_reused")


def test_a_malformed_request_does_not_use_up_its_key(server):
    table = server.table()
    assert problem(table.send("join", "k", player="ada", chips=-1)) == (400, "invalid_request")
    table.do("join", "k", player="ada", chips=1)


def test_a_key_belongs_to_one_callers_name_and_one_table(shared_bank, server):
    one, other = server.table("ada"), server.table("ada")
    for table in one, other:
        table.do("buy_chips", "k", player="ada", chips=1)
    for name in "lobby", "wallet":
        headers = {"Authorization": f"Bearer {shared_bank.new_key(name, 'play')[1]}", "Idempotency-Key": "k"}
        server.http.post(
            f"{one.path}/buy-chips", json={"player": "ada", "chips": 1}, headers=headers
        ).raise_for_status()
    assert [table.get()["seats"][0]["chips"] for table in (one, other)] == [1002, 1001]


@pytest.mark.parametrize("command", ["join", "buy-chips", "leave"])
def test_moving_chips_across_the_tables_edge_needs_a_key(server, command):
    body = {"player": "ada"} | ({} if command == "leave" else {"chips": 1})
    assert problem(server.http.post(f"{server.table().path}/{command}", json=body)) == (400, "idempotency_key_required")
