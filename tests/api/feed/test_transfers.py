import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from polish_bank_api.feed import transfers
from tests.parts.callers import problem
from tests.parts.waiting import eventually
from tests.receiver import Receiver


def in_short(items):
    return [tuple(each[name] for name in ("type", "player", "chips", "reference", "stay")) for each in items]


def play_until_raked(server):
    """The banker's one round is won by chance, so it may take a few tables."""
    while True:
        table = server.table(game="polish_bank/2", unit="EUR", rake_bps=5000, max_bank_rounds=1)
        for player in "ada", "bo":
            table.do("join", player=player, chips=500, reference=f"{player}-{table.id}")
        if table.round(bo=20)["events"][-1]["event"]["rake"]:
            return table


def test_each_chip_that_crosses_the_edge_is_given_with_its_stay(bank):
    server = bank.app()
    table = play_until_raked(server)
    table.do("buy_chips", player="bo", chips=7, reference="more")
    table.do("cash_out", player="ada", chips=3, reference="less")
    table.do("leave", player="bo")
    table.do("join", player="bo", chips=0)
    table.do("close_table")
    items = [each for each in server.get("/v1/transfers")["items"] if each["table_id"] == table.id]
    ada, bo = f"ada-{table.id}", f"bo-{table.id}"
    assert in_short(items) == [
        ("buy_in", "ada", 500, ada, ada),
        ("buy_in", "bo", 500, bo, bo),
        ("rake", "ada", 10, None, ada),
        ("buy_in", "bo", 7, "more", bo),
        ("cash_out", "ada", 3, "less", ada),
        ("cash_out", "bo", 487, None, bo),
        ("buy_in", "bo", 0, None, None),
        ("cash_out", "ada", 507, None, ada),
        ("cash_out", "bo", 0, None, None),
    ]
    records = {each["version"]: each for each in table.records()}
    assert all(
        (each["unit"], each["occurred_at"]) == ("EUR", records[each["version"]]["occurred_at"]) for each in items
    )
    assert problem(server.device("ada").http.get("/v1/transfers")) == (403, "forbidden")


@pytest.mark.parametrize("spare", [0, transfers._SPARE])
def test_pages_of_any_size_give_each_transfer_once_with_the_feeds_cursors(bank, monkeypatch, spare):
    monkeypatch.setattr(transfers, "_SPARE", spare)
    server = bank.app()
    server.table(*"abcd", deposit=20, game="polish_bank/2", rake_bps=5000, max_bank_rounds=1).play_at_random(120)
    whole, end = server.pages("/v1/transfers", limit=1000)
    assert len(whole) > 3
    for limit in 1, 3:
        assert server.pages("/v1/transfers", limit=limit) == (whole, end)
    assert server.pages("/v1/events")[1] == end == server.get("/v1/transfers", start="now")["cursor"]


def test_a_wait_outlasts_a_handover_without_rake_and_a_restore_is_noticed(bank):
    server = bank.app()
    table, dump = server.table("ada", "bo"), bank.dump()
    cursor = server.get("/v1/transfers", start="now")["cursor"]
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(server.get, "/v1/transfers", cursor=cursor, wait=30)
        [first] = eventually(server.service.hub.streams)
        table.do("surrender_bank", player="ada")
        eventually(lambda: waiting.done() or set(server.service.hub.streams()) - {first})
        table.do("buy_chips", player="bo", chips=1)
        page = waiting.result()
    assert in_short(page["items"]) == [("buy_in", "bo", 1, None, None)]
    server.kill()
    bank.restore(dump)
    assert problem(bank.app().http.get("/v1/transfers", params={"cursor": page["cursor"]})) == (409, "history_changed")


def test_a_webhook_pushes_the_same_items(bank):
    server, failures = bank.app(follows_feed=True, limits={"webhook_first_retry": 0.01}), iter([500])
    play_until_raked(server).do("close_table")
    for number in range(12):  # more than one delivery holds
        server.table(*(f"{number}{seat}" * 40 for seat in range(8)))
    with Receiver(lambda book: next(failures, None) or book()) as receiver:
        receiver.register(bank, "--transfers", "--from-start").await_records(server.pages("/v1/transfers")[0])
        receiver.assert_retries_were_the_same()
    assert {json.loads(body)["type"] for _, body in receiver.tries} == {"feed.transfers"}
    assert len(dict(receiver.tries)) > 1
    assert json.loads(bank.run("webhooks", "list", "--json").stdout)[0]["transfers"] is True
    assert (
        "not both" in bank.run("webhooks", "add", receiver.url, "--transfers", "--type", "player_left", status=2).stderr
    )


def test_a_transfer_whose_unit_is_lost_is_neither_guessed_nor_skipped(bank):
    server = bank.app(follows_feed=True)
    server.table("ada")
    bank.tamper("""UPDATE events SET record = '{"hash": "", "previous_hash": null}' WHERE type = 'table_created'""")
    assert problem(server.http.get("/v1/transfers")) == (500, "table_unreadable")
    with Receiver() as receiver:
        receiver.register(bank, "--transfers", "--from-start")
        eventually(lambda: bank.sql("SELECT 1 FROM webhooks WHERE strpos(last_error, 'run an audit') > 0"))
        assert receiver.tries == []
