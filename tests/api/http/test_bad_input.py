import json
import socket

import pytest

from polish_bank_api.log.cursors import write_cursor
from tests.parts.callers import problem

HEADERS = {"Content-Type": "application/json", "Idempotency-Key": "k"}


def join(server, content, **headers):
    table = server.table()
    response = server.http.post(f"{table.path}/join", content=content, headers=HEADERS | headers)
    if response.is_error:
        assert len(server.get("/v1/commands", table_id=table.id)["items"]) == table.get()["version"] == 1
    return response


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (rb'{"player": "a\u0000", "chips": 1}', "control characters or lone surrogates - at `player`"),
        (rb'{"player": "a\n", "chips": 1}', "control characters"),
        (rb'{"player": "\ud800", "chips": 1}', "lone surrogates - at `player`"),
        (rb'{"player": "a", "chips": 1, "\udc00": 1}', "surrogate"),
        (b'{"player": "", "chips": 1}', "length >= 1 - at `player`"),
        (b'{"player": "a", "chips": "10"}', "got `str` - at `chips`"),
        (b'{"player": "a", "chips": true}', "got `bool` - at `chips`"),
        (b'{"player": "a", "chips": 1.5}', "got `float` - at `chips`"),
        (b'{"player": "a", "chips": 1.00000000000000000001}', "at `chips`"),
        (b'{"player": "a", "chips": 9007199254740993}', "<= 1000000000000 - at `chips`"),
        (b'{"player": "a", "chips": 1e999999999}', "at `chips`"),
        (b'{"player": "a", "chips": %b}' % (b"9" * 9000), "at `chips`"),
        (b'{"player": "a", "chips": NaN}', "NaN"),
        (b'{"player": "a", "chips": 1, "chips": 1000}', '"chips" is a duplicate'),
        (b'{"player": "a", "chips": 1, "colour": null}', "unknown field `colour`"),
        (b'{"player": "a"}', "missing required field `chips`"),
        (b"[" * 16000, "nested too deeply"),
        (b"[]", "Expected `object`"),
    ],
    ids=lambda value: ascii(value[:50]),
)
def test_a_bad_body_is_named_and_changes_nothing(server, body, words):
    response = join(server, body)
    assert problem(response) == (400, "invalid_request")
    assert words in response.json()["detail"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b'{"player": "\xed\xa0\x80", "chips": 1}', "utf-8"),
        (b'{"player": "a", "chips": 1} x', "column 29"),
        (b"", "missing required field `player`"),
    ],
)
def test_a_body_that_is_not_json_is_named_and_changes_nothing(server, body, words):
    response = join(server, body)
    assert problem(response) == (400, "damaged_request")
    assert words in response.json()["detail"]


@pytest.mark.parametrize("player", ["🂡" * 128, "'; DROP TABLE events; --", 'a"\\\u2028\uffff', "{a,NULL}", " é "])
def test_any_other_text_is_kept_exactly(server, player):
    table = join(server, json.dumps({"player": player, "chips": 1e1, "reference": player})).json()["table"]
    assert table["seats"] == [{"seat": 0, "player": player, "chips": 10}]
    assert server.get("/v1/tables", player=player)["items"] == [table]
    assert len(server.get("/v1/commands", player=player, reference=player)["items"]) == 1


def test_the_body_limit_holds_with_or_without_a_length(listening):
    largest = b'{"player": "a", "chips": 1}'.ljust(16 * 1024)
    assert join(listening, largest).status_code == join(listening, iter([largest[:9], largest[9:]])).status_code == 200
    assert (
        problem(join(listening, largest + b" "))
        == problem(join(listening, iter([largest, b" "])))
        == (413, "body_too_large")
    )


@pytest.mark.parametrize(
    "headers",
    [
        {"Content-Type": "text/plain"},
        {"Content-Type": ""},
        {"Content-Type": "application/json; charset=utf-16"},
        {"Content-Encoding": "gzip"},
    ],
)
def test_only_plain_json_is_taken(server, headers):
    assert problem(join(server, b'{"player": "a", "chips": 1}', **headers)) == (415, "unsupported_media_type")


@pytest.mark.parametrize("key", ["", "a b", "k" * 129, b"\xe9"])
def test_an_idempotency_key_is_visible_ascii(server, key):
    assert problem(join(server, b'{"player": "a", "chips": 1}', **{"Idempotency-Key": key})) == (400, "damaged_request")


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        ({"rules": {"deposit": 9, "min_bet": 5}}, "invalid_rules", "`deposit` must be at least twice"),
        ({"rules": {"deposit": 10, "pack": 36}}, "invalid_request", "`rules.pack`; choose from 32, 52"),
        ({"rules": {"deposit": 10, "jokers": 2}}, "invalid_request", "jokers"),
        ({"rules": {"deposit": 10, "game": "\ud800"}}, "invalid_request", "body"),
        ({"rules": {"deposit": 10}, "labels": {"Room": "a"}}, "invalid_request", "[a-z0-9_.-]"),
        ({"rules": {"deposit": 10}, "labels": dict.fromkeys("abcdefghijklmnopq", "x")}, "invalid_request", "16"),
    ],
)
def test_bad_rules_and_labels_are_named(server, body, code, words):
    response = server.http.post("/v1/tables", content=json.dumps(body), headers=HEADERS)
    assert problem(response) == (400, code)
    assert words in response.json()["detail"]


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/v1/tables?limit=0", "limit"),
        ("/v1/tables?limit=1001", "limit"),
        ("/v1/tables?limit=1e1", "limit"),
        ("/v1/tables?limit=1&limit=2", "more than once"),
        ("/v1/tables?open=yes", "open"),
        ("/v1/tables?playr=ada", "playr"),
        ("/v1/tables?player=%00", "control characters"),
        ("/v1/tables?player=%ff", "UTF-8"),
        ("/v1/tables?label=room", "KEY:VALUE"),
        ("/v1/rounds?table_id=nope", "UUID"),
        ("/v1/rounds?from=2026-12-25T10:00:00", "timezone"),
        ("/v1/rounds?from=2026-12-25T10:00:00+01:00", "%2B"),
        ("/v1/odds?pack=36", "`pack`; choose from 32, 52"),
        ("/v1/events/stream?start=then", "choose from 'beginning', 'now'"),
        (f"/v1/tables/{'0' * 8}-0000-0000-0000-{'0' * 12}/rounds/{2**64}", "round"),
    ],
)
def test_a_bad_query_is_named(server, path, words):
    response = server.http.get(path)
    assert problem(response) == (400, "invalid_request")
    assert words in response.json()["detail"]


@pytest.mark.parametrize("name", ["tables", "rounds", "commands", "events", "events/stream"])
def test_a_broken_or_foreign_cursor_is_refused(server, name):
    own = "feed" if "events" in name else name
    foreign = server.get(f"{server.table().path}/events")["cursor"]
    for cursor in "x", "é", "AAAA", foreign, write_cursor(own, [2**70]), write_cursor(own, "text"):
        assert problem(server.http.get(f"/v1/{name}", params={"cursor": cursor})) == (400, "invalid_cursor")


def test_unknown_routes_and_methods_get_problems_too(server):
    assert problem(server.http.get("/v1/nope")) == (404, "not_found")
    response = server.http.delete("/v1/tables")
    assert problem(response) == (405, "method_not_allowed")
    assert {"GET", "POST"} <= set(response.headers["allow"].split(", "))


def test_a_client_that_hangs_up_inside_its_body_changes_nothing(shared_bank, listening):
    table = listening.table("ada")
    with socket.create_connection(("127.0.0.1", listening.http.base_url.port)) as client:
        head = f"POST {table.path}/close-table HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {shared_bank.key}\r\n"
        client.sendall(f"{head}Content-Type: application/json\r\nContent-Length: 9\r\n\r\n{{}}".encode())
    assert table.do("open_bank", player="ada")["table"]["version"] == 4


def test_a_client_that_offers_an_upgrade_is_served_without_one(listening):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMAAABk"}
    body = b'{"player": "a", "chips": 1}'
    assert [join(listening, content, **offer).status_code for content in (body, iter([body]))] == [200, 200]


def test_a_duplicate_key_is_refused_in_a_nested_body_with_defaults(server):
    response = server.http.post("/v1/tables", content=b'{"rules": {"deposit": 2, "deposit": 4}}', headers=HEADERS)
    assert problem(response) == (400, "invalid_request")
