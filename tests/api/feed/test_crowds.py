"""A crowd takes nothing from play. `benchmarks/crowds.py` measures that at full size."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import pairwise

import psycopg
import pytest

from polish_bank_api import crowds
from polish_bank_api.access.callers import Caller
from polish_bank_api.crowds import SharedWork, Turnstile
from polish_bank_api.errors import ProblemError
from polish_bank_api.feed import pages
from tests.api.hosts.test_bounds import connect_to, with_descriptors
from tests.parts.callers import problem
from tests.parts.waiting import eventually


def test_a_turnstile_lets_a_crowd_through_in_order_and_a_few_in_each_turn_of_the_loop():
    async def run():
        turnstile, passed, counts = Turnstile(), [], [0]

        async def caller(number):
            await turnstile.wait()
            passed.append(number)

        crowd = asyncio.gather(*map(caller, range(1000)))
        while not crowd.done():
            await asyncio.sleep(0)
            counts.append(len(passed))
        return passed, max(after - before for before, after in pairwise(counts))

    assert asyncio.run(run()) == (list(range(1000)), crowds.CALLERS_PER_TURN)


def test_those_who_wait_together_share_a_job_but_nobody_gets_one_that_began_before_they_asked():
    async def run():
        work, started, has_begun, may_end = SharedWork(at_once=1), [], asyncio.Event(), asyncio.Event()

        async def job():
            started.append(number := len(started))
            has_begun.set()
            await may_end.wait()
            return number

        early = asyncio.gather(*(work.run("same", job) for _ in range(100)))
        await has_begun.wait()
        impatient, *late = (asyncio.create_task(work.run("same", job)) for _ in range(101))
        await asyncio.sleep(0)
        impatient.cancel()
        may_end.set()
        return await early, await asyncio.gather(*late)

    assert asyncio.run(run()) == ([0] * 100, [1] * 100)


def test_a_job_that_waits_too_long_for_its_turn_is_refused(monkeypatch):
    async def run():
        work = SharedWork(at_once=1, patience_seconds=0.01)
        hung = asyncio.create_task(work.run("hung", asyncio.Event().wait))
        await asyncio.sleep(0)
        with pytest.raises(ProblemError, match="Too many requests"):
            await work.run("next", asyncio.Event().wait)
        hung.cancel()

    asyncio.run(run())


def test_streams_that_catch_up_together_share_their_reads(bank, monkeypatch):
    server, reads, read = bank.app(), [], pages.read
    table = server.table("ada", "bo")

    async def counting(reader, source, *rest):
        reads.append(source)
        return await read(reader, source, *rest)

    async def catch_up():
        async with server.service.hub.open(table.id, pages.Mark(1), Caller("key")) as stream:
            return [item.mark.number for item in await stream.next(0)]

    async def crowd():
        return await asyncio.gather(*(catch_up() for _ in range(500)))

    monkeypatch.setattr(pages, "read", counting)
    assert server.http.blocking_portal.call(crowd) == [[2, 3, 4]] * 500
    assert reads.count(table.id) <= 2


@pytest.mark.parametrize(
    ("locked", "path"), [("log_origin", "/v1/checkpoint"), ("movement_days", "/v1/statement?player=a")]
)
def test_callers_who_hold_all_of_their_connections_leave_play_the_clock_and_readiness_theirs(bank, locked, path):
    server = bank.serve()
    table = server.table("ada", "bo")
    waiting = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'"
    with ThreadPoolExecutor(40) as threads, psycopg.connect(bank.url) as blocker:
        blocker.execute(f"LOCK {locked}")
        for _ in range(40):
            threads.submit(server.http.get, path)
        eventually(lambda: bank.sql(waiting))
        assert server.get("/health/ready") == {"status": "ok"}
        table.do("buy_chips", player="bo", chips=1)
        timed = server.table("ada", game="polish_bank/2", turn_seconds=1, idle_seconds=1)
        eventually(lambda: bank.sql("SELECT 1 FROM lobby WHERE table_id = %s AND NOT open", timed.id))


@pytest.mark.parametrize("path", ["/v1/events?start=now&wait=30", "/v1/events/stream"])
def test_a_poll_or_a_stream_gives_up_its_place_when_its_client_goes(bank, path):
    server = bank.serve(command=with_descriptors("-n 200"))  # which leaves 100 places
    request = f"GET {path} HTTP/1.1\r\nAuthorization: Bearer {bank.key}\r\n\r\n".encode()

    def poll():
        return server.http.get("/v1/events", params={"start": "now", "wait": 1})

    with ExitStack() as stack:
        for _ in range(110):
            stack.enter_context(connect_to(server)).sendall(request)
        eventually(lambda: sum(line.get("code") == "overloaded" for line in server.log_lines()) == 10)
        assert problem(poll()) == (503, "overloaded")
    eventually(lambda: poll().is_success, 15)  # the abandoned polls would wait for 30
