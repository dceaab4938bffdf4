"""Every resource has a bound."""

import json
import os
import re
import resource
import select
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import psycopg
import pytest

from tests.parts.callers import messages, problem
from tests.parts.commands import POLISH_BANK, patched
from tests.parts.servers import Server
from tests.parts.waiting import eventually
from tests.proxy import Proxy
from tests.soak.world import socket_of

LIVE = b"GET /health/live HTTP/1.1\r\nHost: x\r\n\r\n"
ASK = b"GET /v1/key HTTP/1.1\r\nAuthorization: Bearer %b\r\n\r\n"


def connect_to(server):
    return socket.create_connection(("127.0.0.1", int(server.address.rpartition(":")[2])), timeout=30)


def read_to_end(client):
    received = b""
    with suppress(ConnectionResetError):
        while data := client.recv(65536):
            received += data
    return received


def status_and_code(answer):
    head, _, body = answer.partition(b"\r\n\r\n")
    return int(head.split()[1]), json.loads(body).get("code")


def assert_abandoned_queries_end(bank, server):
    table = server.table()
    waiting = """
        SELECT pid, query_start FROM pg_stat_activity
        WHERE datname = current_database() AND wait_event_type = 'Lock'"""
    with psycopg.connect(bank.url) as blocker, ThreadPoolExecutor(5) as threads:
        blocker.execute("LOCK lobby")
        answers = [threads.submit(server.http.get, "/v1/tables") for _ in range(4)]
        answers.append(threads.submit(table.send, "join", player="ada", chips=1))
        abandoned = eventually(lambda: len(found := bank.sql(waiting)) >= 5 and set(found))
        assert [problem(answer.result()) for answer in answers] == [(503, "unavailable")] * 5
        eventually(lambda: abandoned.isdisjoint(bank.sql(waiting)))


def test_an_abandoned_query_ends_on_the_server(bank):
    assert_abandoned_queries_end(bank, bank.app())


def test_a_hung_database_gets_a_503_even_at_the_descriptor_limit(bank):
    thaw = threading.Event()
    with closing(Proxy(lambda: socket_of(bank.cluster))) as relay:
        server = bank.serve(database_url=f"postgresql://polish_bank@127.0.0.1:{relay.port}/{bank.name}?sslmode=disable")
        table = server.table("ada")
        resource.prlimit(*server.workers(), resource.RLIMIT_NOFILE, (3, 3))
        relay.loses = lambda answer: not thaw.wait(90)
        try:
            assert problem(table.send("open_bank", player="ada")) == (503, "unavailable")
        finally:
            thaw.set()


def test_a_log_that_nobody_reads_loses_counted_lines_and_stops_nothing(bank):
    unread, stderr = os.pipe()
    env = bank.environment() | {"TEST_LIMITS": '{"request_log_delay": 0}'}  # so that there are many messages
    server = Server([*POLISH_BANK, "serve", "--port", "0"], env, stderr, is_forked=True)
    bank.servers.append(server)
    server.connect(bank.key)
    batch = LIVE.replace(b"Host: x", b"Host: x\r\nX-Request-Id: " + b"x" * 128) * 10

    def dropped_after_more_requests():
        for _ in range(200):
            client.sendall(batch)
            answers = b""
            while answers.count(b'"ok"') < 10:
                answers += client.recv(65536)
        return float(re.search(r"^polish_bank_log_lines_dropped_total (.*)", server.http.get("/metrics").text, re.M)[1])

    with connect_to(server) as client:
        eventually(dropped_after_more_requests, 120)
    server.table("ada")
    assert server.stop() == 0
    os.close(unread)


def test_pipelined_requests_are_read_only_as_they_are_answered(listening):
    """So a client that reads no answers is soon unable to send."""
    with connect_to(listening) as client:
        client.settimeout(1)
        with pytest.raises(TimeoutError):
            client.sendall(LIVE.replace(b"/health/live", b"/docs/swagger-ui.js") * 1_000_000)


@pytest.mark.parametrize(
    "request_bytes",
    [
        b"GET /health/live HTTP/1.1\r\nConnection: close\r\nX-Big: %b\r\n\r\n" % (b"x" * 2**20),
        b"GET /health/live HTTP/1.1\r\nConnection: close\r\n%b\r\n" % (b"a: b\r\n" * 6000),
        b"GET /health/live?%b HTTP/1.1\r\nConnection: close\r\n\r\n" % (b"x" * 2**17),
    ],
    ids=["one header", "many headers", "the URL"],
)
def test_a_large_head_is_refused(listening, request_bytes):
    with connect_to(listening) as client:
        with suppress(ConnectionError):  # the answer may come before all is sent
            client.sendall(request_bytes)
        assert read_to_end(client).startswith(b"HTTP/1.1 431")


def test_heads_just_inside_the_limit_are_served_one_after_another(listening):
    for _ in range(3):
        assert listening.http.get("/health/live", headers={"X-Big": "x" * 32_000}).status_code == 200


def test_a_body_that_never_arrives_is_timed_out(bank):
    server = bank.serve(limits={"request_body": 0.3})
    post = f"POST /v1/tables HTTP/1.1\r\nAuthorization: Bearer {bank.key}\r\nContent-Length: 9\r\n\r\n{{"
    with connect_to(server) as client:
        client.sendall(post.encode())
        assert status_and_code(read_to_end(client)) == (408, "request_timeout")


def with_descriptors(limit, program=POLISH_BANK):
    return ["sh", "-c", f'ulimit {limit} && exec "$@"', "sh", *program]


def fill(server, key, stack):
    """Take every connection of a server with 160 descriptors, and give the last."""
    server.get("/v1/key")
    for _ in range(95):  # and the test client's makes 160 - 64
        client = stack.enter_context(connect_to(server))
        client.sendall(ASK % key.encode())
        assert client.recv(65536).startswith(b"HTTP/1.1 200")
    return client


def test_a_connection_past_the_limit_waits_and_leaves_descriptors_for_the_database(bank):
    server = bank.serve(command=with_descriptors("-n 160"))
    table = server.table()
    with ExitStack() as stack:
        client = fill(server, bank.key, stack)
        (waiting := stack.enter_context(connect_to(server))).sendall(ASK % bank.key.encode())
        table.do("join", player="ada", chips=1)
        assert select.select([waiting], [], [], 0.5)[0] == []
        client.close()
        assert waiting.recv(65536).startswith(b"HTTP/1.1 200")


def test_a_low_soft_limit_on_descriptors_is_raised(bank):
    server = bank.serve(command=with_descriptors("-S -n 160"))
    soft, hard = resource.prlimit(*server.workers(), resource.RLIMIT_NOFILE)
    assert soft == min(hard, 20_000)


def test_a_connection_that_is_idle_or_never_ends_its_headers_is_closed_and_a_quiet_stream_is_not(bank):
    impatient = "from polish_bank_api.server import process; process.IDLE_SECONDS = 1"
    server = bank.serve(command=patched(bank.home, impatient))
    with server.http.stream("GET", "/v1/events/stream") as stream:
        for request, answers in (b"", 0), (LIVE[:-2], 0), (LIVE, 1):
            with connect_to(server) as client:
                client.sendall(request)
                assert read_to_end(client).count(b"HTTP/1.1 200") == answers
        table = server.table()
        assert next(messages(stream))["data"]["table_id"] == table.id
