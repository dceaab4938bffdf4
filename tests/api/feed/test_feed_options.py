from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest

from polish_bank_api.feed import pages
from tests.parts.callers import messages, problem
from tests.parts.waiting import eventually

MONEY = ["player_joined", "player_left"]


def of_types(records, types):
    return [record for record in records if record["event"]["type"] in types]


@pytest.mark.parametrize("limit", [1, 2, 1000])
def test_a_filter_gives_those_types_and_its_cursor_passes_the_others(bank, monkeypatch, limit):
    monkeypatch.setattr(pages, "SCAN", 7)
    server = bank.app()
    server.table("ada", "bo").play_at_random(60)
    everything, end = server.pages("/v1/events")
    assert server.pages("/v1/events", type=MONEY, limit=limit) == (of_types(everything, MONEY), end)

    first = server.get("/v1/events", type="table_closed")
    assert (first["items"], first["has_more"]) == ([], True)
    assert server.get("/v1/events", cursor=first["cursor"])["items"][0] == everything[7]


def test_a_filtered_reader_is_told_of_a_restore(bank):
    server = bank.app()
    table, dump = server.table("ada"), bank.dump()
    table.do("open_bank", player="ada")
    _, cursor = server.pages("/v1/events", type=MONEY)
    bank.restore(dump)
    assert problem(server.http.get("/v1/events", params={"type": MONEY, "cursor": cursor})) == (409, "history_changed")


@pytest.mark.parametrize("route", ["/v1/events", "/v1/events/stream"])
def test_a_mistyped_type_is_refused_with_the_choices(server, route):
    response = server.http.get(route, params={"type": ["player_left", "player-left"]})
    assert problem(response) == (400, "invalid_request")
    assert "'chips_cashed_out'" in response.json()["detail"]


def test_a_stream_takes_the_filter_too(bank):
    server = bank.serve()
    table = server.table("ada")
    with server.http.stream("GET", "/v1/events/stream", params={"type": MONEY}) as response:
        table.do("open_bank", player="ada")
        table.do("leave", player="ada")
        assert [each["data"] for each in islice(messages(response), 2)] == of_types(table.records(), MONEY)


def test_a_page_can_start_now_unless_it_has_a_cursor(bank):
    server = bank.app()
    table = server.table("ada")
    page = server.get("/v1/events", start="now")
    assert (page["items"], page["has_more"]) == ([], False)
    added = table.do("open_bank", player="ada")["events"]
    assert server.get("/v1/events", start="now", cursor=page["cursor"])["items"] == added


def test_waiting_polls_hold_no_connection_and_answer_with_the_first_record_that_they_want(bank):
    server, other = bank.app(), bank.app()
    table = other.table("ada", "bo")
    with ThreadPoolExecutor(30) as threads:
        asked = {"start": "now", "type": "player_left", "wait": 30, "limit": 1}
        polls = [threads.submit(server.get, "/v1/events", **asked) for _ in range(30)]
        eventually(lambda: len(server.service.hub.streams()) == 30)  # which is more than it has connections
        table.via(server).do("open_bank", player="ada")
        assert table.via(server).get()["bank"] == 100
        left = of_types(table.do("close_table")["events"], ["player_left"])
        pages = [poll.result() for poll in polls]
    assert [(page["items"], page["has_more"]) for page in pages] == [(left[:1], True)] * 30
    assert server.get("/v1/events", type="player_left", cursor=pages[0]["cursor"])["items"] == left[1:]


def test_a_wait_that_runs_out_gives_an_empty_page_and_the_cursor_at_the_end(bank):
    server = bank.app()
    server.table("ada")
    _, end = server.pages("/v1/events")
    assert server.get("/v1/events", type="table_closed", wait=1) == {"items": [], "cursor": end, "has_more": False}
    assert problem(server.http.get("/v1/events?wait=31")) == (400, "invalid_request")


def test_a_shutdown_answers_the_waiting_polls(bank):
    server = bank.app()
    with ThreadPoolExecutor() as threads:
        poll = threads.submit(server.get, "/v1/events", wait=30)
        eventually(server.service.hub.streams)
        server.http.blocking_portal.call(server.service.hub.close)
        assert poll.result(20)["items"] == []


@pytest.mark.parametrize("path", ["/v1/tables", "/v1/rounds", "/v1/commands"])
def test_newest_first_is_the_same_list_backwards(bank, path):
    server = bank.app()
    for _ in range(3):
        table = server.table("ada", "bo")
        table.round(bo=1)
        table.round(bo=1)
    for filters in {}, {"player": "bo"}:
        oldest, cursor = server.pages(path, limit=2, **filters)
        assert len(oldest) > 2
        assert server.pages(path, limit=2, order="newest", **filters)[0] == oldest[::-1]
    assert problem(server.http.get(path, params={"cursor": cursor, "order": "newest"})) == (400, "invalid_cursor")
