import json
import subprocess
import threading
from contextlib import closing, contextmanager, suppress

import httpx
import psycopg
import pytest
from httpx_sse import connect_sse

from tests.parts.servers import free_port
from tests.parts.waiting import eventually
from tests.proxy import Proxy


class Heard:
    def __init__(self):
        self.records, self.connections = [], 0


@contextmanager
def eventsource(url, key, heard, node_project):
    def listen():
        for line in reader.stdout:
            if (value := json.loads(line)) == "open":
                heard.connections += 1
            else:
                heard.records.append(value)

    folder, env = node_project
    with subprocess.Popen(["node", "follow.js", url, key], cwd=folder, env=env, stdout=subprocess.PIPE) as reader:
        threading.Thread(target=listen, daemon=True).start()
        try:
            yield
        finally:
            reader.kill()


@contextmanager
def httpx_sse(url, key, heard, node_project):
    """The reconnecting loop that the library leaves to its users. An empty message would end it."""

    def listen():
        headers = {"Authorization": f"Bearer {key}"}
        while not done.wait(0.2):
            with (
                suppress(httpx.TransportError),
                httpx.Client(trust_env=False, timeout=30) as client,
                connect_sse(client, "GET", url, headers=dict(headers)) as source,
            ):
                heard.connections += 1
                for message in source.iter_sse():
                    headers["Last-Event-ID"], value = message.id, message.json()
                    heard.records += [value] if message.event == "message" else []

    done = threading.Event()
    threading.Thread(target=listen, daemon=True).start()
    try:
        yield
    finally:
        done.set()


@pytest.mark.parametrize("source", ["feed", "table"])
@pytest.mark.parametrize("reader", [eventsource, httpx_sse])
def test_a_reader_that_starts_now_gets_every_record_across_a_restart_and_an_outage(bank, node_project, reader, source):
    port, heard, table = str(free_port()), Heard(), bank.app().table("ada")
    server, before = bank.serve(port=port), len(table.records())
    with closing(Proxy(lambda: int(port))) as network:
        path = "/v1" if source == "feed" else table.path
        with reader(f"http://127.0.0.1:{network.port}{path}/events/stream?start=now", bank.key, heard, node_project):
            eventually(lambda: heard.connections)
            assert server.stop() == 0  # before the reader has had any record, and so any record's id
            table.do("join", player="a\u2028b", chips=500)
            server = bank.serve(port=port)
            eventually(lambda: heard.records)

            network.loses = lambda answer: b"data:" in answer
            table.play_at_random(10)
            eventually(lambda: network.lost)
            with outage(bank):
                eventually(lambda: any(line.get("code") == "unavailable" for line in server.log_lines()))
            network.loses = lambda answer: False
            expected = [record for [record] in bank.sql("SELECT record FROM events ORDER BY position")][before:]
            eventually(lambda: len(heard.records) >= len(expected))
            assert heard.records == expected


@contextmanager
def outage(bank):
    with psycopg.connect(bank.cluster.url("postgres"), autocommit=True) as owner:
        owner.execute(f"ALTER DATABASE {bank.name} ALLOW_CONNECTIONS false")
        owner.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [bank.name])
        yield
        owner.execute(f"ALTER DATABASE {bank.name} ALLOW_CONNECTIONS true")
