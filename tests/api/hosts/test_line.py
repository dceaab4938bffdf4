"""The connection that every command waits for, under uvloop, which stops watching a socket that has been reset."""

import asyncio
import select
import socket
import struct
import threading

import pytest
import uvloop

from polish_bank_api.errors import ProblemError
from polish_bank_api.postgres.line import Line
from polish_bank_api.timing.limits import Limits
from tests.soak.world import socket_of

WARNING = b"SWARNING\0VWARNING\0C57P02\0Mterminating connection\0\0"
NOTICE = b"N" + struct.pack("!i", len(WARNING) + 4) + WARNING


def relay_until_the_call(listener, upstream):
    """Then it sends a notice, as a crashing Postgres does, and resets the connection."""
    with listener.accept()[0] as client, socket.socket(socket.AF_UNIX) as server:
        server.connect(upstream)
        while True:
            [source, *_] = select.select([client, server], [], [])[0]
            if b"doomed" in (data := source.recv(65536)):
                break
            (server if source is client else client).sendall(data)
        client.sendall(NOTICE)
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def test_a_reset_that_comes_with_the_servers_last_words_ends_the_call_without_any_time_limit(bank):
    async def call(port):
        url = f"postgresql://polish_bank@127.0.0.1:{port}/{bank.name}?sslmode=disable&gssencmode=disable"
        async with Line(url, Limits(query=600), use="tests") as line, asyncio.timeout(20):
            await line.call(b"SELECT 1", [])
            asyncio.get_running_loop().call_soon(relay.join)  # so that the loop meets both at once
            await line.call(b"SELECT 'doomed'", [])

    with socket.create_server(("127.0.0.1", 0)) as listener:
        relay = threading.Thread(target=relay_until_the_call, args=[listener, socket_of(bank.cluster)], daemon=True)
        relay.start()
        with pytest.raises(ProblemError, match="did not answer"):
            uvloop.run(call(listener.getsockname()[1]))


def test_a_call_ends_at_its_time_limit_even_if_the_loop_no_longer_watches_its_socket(bank):
    async def call():
        async with Line(bank.url, Limits(query=0.5), use="tests") as line, asyncio.timeout(20):
            await line.call(b"SELECT 1", [])
            asyncio.get_running_loop().remove_reader(line._socket)
            with pytest.raises(ProblemError, match="did not answer"):
                await line.call(b"SELECT 2", [])
            return await line.call(b"SELECT 3", [])

    assert uvloop.run(call()) == b"3"
