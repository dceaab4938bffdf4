"""One player's token can fill neither the log nor the processor."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from polish_bank_api.access import costly_reads
from polish_bank_api.errors import ProblemError
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.timing.clock import Clock
from polish_bank_api.timing.limits import Limits
from tests.parts.callers import Device, problem
from tests.parts.clocks import ManualTime
from tests.parts.waiting import await_projections

GAME_2 = {"game": "polish_bank/2", "turn_seconds": 600}
IMPATIENT = Limits(costly_read_wait=0.01)
LIMITED = 429, "too_many_requests"


def use_up_the_ration(tables):
    """Sixty commands of `bo`'s, of each kind that counts and at each process in turn. It gives the last answer."""
    moves = [("sit_out", {}), ("sit_in", {}), ("sit_in", {}), ("cash_out", {"chips": 1})]
    answers = [
        tables[n % len(tables)].send(moves[n % 4][0], f"k{n}", player="bo", **moves[n % 4][1]) for n in range(60)
    ]
    assert [answer.status_code for answer in answers] == [200, 200, 409, 200] * 15
    return answers[-1]


def test_a_player_stores_sixty_refusals_and_idle_commands_a_minute_at_all_processes_together(bank):
    time = ManualTime()
    server, other = bank.app(now=time), bank.app(now=time)
    table = server.table("ada", "bo", **GAME_2)
    other_room = Device(other.http, bank.new_key("other room", "play")[1])
    own, _ = devices = [table.via(each.device("bo")) for each in (server, other_room)]
    last = use_up_the_ration(devices)

    refused = [own.send("cash_out", "late", player="bo", chips=1), own.send("sit_out", player="bo")]
    refused += own.send("sit_in", player="bo"), own.send("surrender_bank", player="bo")
    assert [(problem(each), each.headers["retry-after"]) for each in refused] == [(LIMITED, "60")] * 4
    assert len(server.get("/v1/commands", player="bo")["items"]) == 1 + 60
    assert devices[1].send("cash_out", "k59", player="bo", chips=1).content == last.content
    table.do("cash_out", player="bo", chips=1)  # the backend is not limited
    table.via(server.device("ada")).do("cash_out", player="ada", chips=1)

    time.wait(60)
    own.do("cash_out", "late", player="bo", chips=1)


def test_the_ration_holds_up_no_bet_pass_cut_or_leave_even_if_the_process_has_an_old_table(bank):
    time = ManualTime()
    server, other = bank.app(now=time), bank.app(now=time)
    table = other.table("ada", "bo", "cy", **GAME_2)
    own = table.via(server.device("bo"))
    use_up_the_ration([own])
    table.start()
    own.do("place_bet", player="bo", round=1, amount=5)
    assert problem(own.send("place_bet", player="bo", round=1, amount=5)) == LIMITED
    table.do("pass_round", player="cy", round=1)
    own.do("cut", player="bo", round=1, position=1)
    table.start()
    own.do("pass_round", player="bo", round=2)
    own.do("leave", player="bo")


@pytest.mark.parametrize(
    "path",
    [
        "/v1/rounds?player=bo&limit=1000",
        "/v1/statement?player=bo",
        "/v1/movements?player=bo",
        "/v1/commands?player=bo",
        "/v1/tables?player=bo",
        "{table}?version=5",
        "{table}/events",
        "{table}/rounds/1",
        "{table}/rounds/1/evidence",
    ],
)
def test_a_costly_read_waits_for_the_players_last_one_and_nothing_else_does(server, path, monkeypatch):
    table = server.table("ada", "bo")
    table.round(bo=1)
    bo, path = server.device("bo"), path.format(table=table.path)
    with server.http.blocking_portal.wrap_async_context_manager(server.service.costly_reads.turn_of("bo")):
        assert server.device("ada").http.get(path.replace("=bo", "=ada")).is_success
        assert [each.status_code for each in (server.http.get(path), bo.http.get(table.path))] == [200, 200]
        monkeypatch.setattr(server.service.costly_reads, "_limits", IMPATIENT)
        assert problem(bo.http.get(path)) == LIMITED
        monkeypatch.undo()
    assert bo.http.get(path).is_success


def test_a_stream_that_replays_a_long_stay_is_a_costly_read(server, monkeypatch):
    table = server.table("replayer")
    for _ in range(60):
        table.do("buy_chips", player="replayer", chips=1)
    monkeypatch.setattr(server.service.costly_reads, "_limits", IMPATIENT)
    with server.http.blocking_portal.wrap_async_context_manager(server.service.costly_reads.turn_of("replayer")):
        assert problem(server.device("replayer").http.get(f"{table.path}/events/stream")) == LIMITED


def test_a_pages_simultaneous_reads_are_all_answered(server):
    server.table("ada", "reader").round(reader=1)
    device = server.device("reader")
    with ThreadPoolExecutor(6) as threads:
        assert all(threads.map(lambda _: device.get("/v1/rounds", player="reader")["items"], range(6)))


def test_after_long_reads_a_player_must_rest():
    seconds = 1000
    reads = costly_reads.CostlyReads(Clock(monotonic=lambda: seconds), IMPATIENT)

    async def read_for_a_second():
        nonlocal seconds
        async with reads.turn_of("bo"):
            seconds += 1

    asyncio.run(read_for_a_second())
    with pytest.raises(ProblemError, match="once at a time"):
        asyncio.run(read_for_a_second())
    seconds += 2
    asyncio.run(read_for_a_second())


def test_a_statement_makes_no_more_queries_for_many_stays_than_for_two(bank, monkeypatch):
    server, queries, run = bank.app(follows_feed=True), [], Pool.run

    def note(self, connection, *given):
        queries.extend(query for query, params in given if "player" in params)
        return run(self, connection, *given)

    def count(stays):
        await_projections(bank)
        queries.clear()
        [unit] = server.get("/v1/statement", player="bo")["units"]
        assert [table["chips"] for table in unit["tables"]] == [1000] * stays
        return len(queries)

    monkeypatch.setattr(Pool, "run", note)
    for _ in range(2):
        server.table("bo")
    for_two = count(stays=2)
    for _ in range(8):
        server.table("bo")
    assert count(stays=10) == for_two > 0
