import json
from itertools import islice

import pytest
from httpx_sse import connect_sse

from polish_bank_api.feed import streams
from polish_bank_api.http import sse
from polish_bank_api.json_lines import escape_separators
from tests.parts.callers import problem

AS_A_LIBRARY = {"Accept": "text/event-stream"}


def test_a_name_with_a_line_separator_is_one_line_with_the_same_value(bank):
    server = bank.serve()
    table = server.table("a\u2028b", labels={"room": "\u2029"})
    for path, count in ("/v1", 3), (table.path, 5):
        with server.http.stream("GET", f"{path}/events/stream") as response:
            data = (line.removeprefix("data: ") for line in response.iter_lines() if line.startswith("data: "))
            values = [json.loads(each) for each in islice(data, count)]
        assert [value for value in values if "hash" in value] == table.records()


@pytest.mark.parametrize("text", ["\u0085", "ł\u2028\u2029", "\\\u2028"])
def test_escaping_keeps_the_value(text):
    escaped = escape_separators(json.dumps(text, ensure_ascii=False).encode()).decode()
    assert (json.loads(escaped), escaped.splitlines()) == (text, [escaped])


def test_httpx_sse_gets_no_empty_message_at_the_start_or_from_a_keep_alive(bank):
    server = bank.serve(limits={"stream_keep_alive": 0.2})
    table = server.table("ada")
    with connect_sse(server.http, "GET", "/v1/events/stream?start=now") as source:
        messages = source.iter_sse()
        start = next(messages)
        with server.http.stream("GET", "/v1/events/stream?start=now") as opened_later:
            assert ": keep-alive" in opened_later.iter_lines()
        added = table.do("buy_chips", player="ada", chips=1)["events"]
        assert [next(messages).json()] == added == server.get("/v1/events", cursor=start.id)["items"]
    assert (start.event, start.json()) == ("start", {"cursor": start.id})


def test_a_library_is_asked_to_reconnect_where_others_get_a_503(bank, monkeypatch):
    monkeypatch.setattr(streams, "MAX_STREAMS", 0)
    server = bank.app()
    assert problem(server.http.get("/v1/events/stream")) == (503, "overloaded")
    response = server.http.get("/v1/events/stream", headers=AS_A_LIBRARY)
    assert (response.status_code, response.text) == (200, ": overloaded\nretry: 1000\n")
    assert response.headers["content-type"].startswith(sse.MEDIA_TYPE)
    assert problem(server.http.get("/v1/events/stream?cursor=x", headers=AS_A_LIBRARY)) == (400, "invalid_cursor")
