"""A retry that was damaged on its way never gets a code on which a wallet refunds."""

import json
import socket
import uuid
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.api.hosts.test_bounds import connect_to, read_to_end, status_and_code
from tests.parts.callers import problem
from tests.parts.waiting import eventually

DAMAGED, REUSED = (400, "damaged_request"), (422, "idempotency_key_reused")
JOIN = {"player": "zoë", "chips": 500}
SEAT = JOIN | {"rules": {"deposit": 100}}


def post(server, path, body, *headers):
    content = body if isinstance(body, bytes) else json.dumps(body)
    return server.http.post(path, content=content, headers=[("Content-Type", "application/json"), *headers])


@pytest.fixture(params=["join", "seats"])
def buy_in(request, server):
    """The path and the body of a buy-in."""
    return (f"{server.table().path}/join", JOIN) if request.param == "join" else ("/v1/seats", SEAT)


def test_a_body_that_is_cut_short_anywhere_is_damaged_even_before_the_first_try_has_arrived(server, buy_in):
    path, body = buy_in
    whole, key = json.dumps(body, ensure_ascii=False).encode(), ("Idempotency-Key", uuid.uuid4().hex)
    assert {problem(post(server, path, whole[:length], key)) for length in range(len(whole))} == {DAMAGED}
    assert post(server, path, whole, key).is_success


@pytest.mark.parametrize("framing", [b"Content-Length: 99\r\n\r\n", b"Transfer-Encoding: chunked\r\n\r\n63\r\n"])
def test_a_connection_that_ends_inside_the_body_gets_no_final_code(shared_bank, listening, framing):
    table = listening.table()
    table.do("join", "k", **JOIN)
    head = f"POST {table.path}/join HTTP/1.1\r\nAuthorization: Bearer {shared_bank.key}\r\nIdempotency-Key: k\r\n"
    with connect_to(listening) as client:
        client.sendall(head.encode() + b"Content-Type: application/json\r\n" + framing + b'{"player": "zo')
        client.shutdown(socket.SHUT_WR)
        assert status_and_code(read_to_end(client)) == DAMAGED


@pytest.mark.parametrize(
    ("query", "headers"),
    [
        ("", [("Idempotency-Key", "k"), ("Idempotency-Key", "k")]),
        ("", [("Idempotency-Key", "k, k")]),
        ("", [("Idempotency-Key", "k,k")]),
        ("", [("Idempotency-Key", '"k","k"')]),
        ("", [("Idempotency-Key", "k"), ("If-Match", '"1-gzip"')]),
        ("?via=proxy", [("Idempotency-Key", "k")]),
    ],
)
def test_what_a_proxy_does_to_the_headers_or_the_query_is_damage(server, buy_in, query, headers):
    path, body = buy_in
    assert problem(post(server, path + query, body, *headers)) == DAMAGED


@pytest.mark.parametrize("change", [{"chips": "500"}, {"added": 1}, {"rules": {"deposit": 100, "min_bet": 99}}])
def test_a_retry_that_was_rewritten_is_told_that_its_key_is_used(server, other_server, buy_in, change):
    (path, body), key = buy_in, ("Idempotency-Key", uuid.uuid4().hex)
    assert problem(post(server, path, body | change, key))[1] in ("invalid_request", "invalid_rules")
    first = post(server, path, body, key).raise_for_status()
    assert problem(post(other_server, path, body | change, key)) == REUSED
    assert post(other_server, path, body, key).content == first.content


def test_a_rewritten_retry_waits_for_a_first_try_that_is_being_committed(bank):
    table, other = bank.app().table(), bank.app()
    bank.sql("""
        CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NEW; END';
        CREATE TRIGGER pause BEFORE INSERT ON commands FOR EACH ROW EXECUTE FUNCTION pause()""")
    waits = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = ANY (%s)"
    with ThreadPoolExecutor(2) as threads:
        with psycopg.connect(bank.url) as holder:
            holder.execute("SELECT pg_advisory_xact_lock(1)")
            first = threads.submit(table.send, "join", "k", **JOIN)
            eventually(lambda: bank.sql(waits, ["advisory"]))
            retry = threads.submit(table.via(other).send, "join", "k", **JOIN | {"chips": "500"})
            eventually(lambda: retry.done() or bank.sql(waits, ["transactionid", "tuple"]))
        assert (first.result().status_code, problem(retry.result())) == (200, REUSED)


def test_a_request_with_no_idempotency_key_has_no_earlier_try(server):
    assert problem(post(server, "/v1/tables", b'{"rules": ')) == (400, "invalid_request")
