import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import psycopg
import pytest

from polish_bank_api.access.callers import Caller
from polish_bank_api.feed import pages, streams
from tests.parts.callers import messages, problem


def take(stream, count):
    return list(islice(stream, count))


def test_readers_beside_eight_writers_and_an_open_transaction_get_every_record_once(bank):
    servers, done, polled = [bank.serve(), bank.serve()], threading.Event(), []

    def poll():
        cursor, finished = "", False
        while not finished:
            finished = done.is_set()
            items, cursor = servers[0].pages("/v1/events", cursor=cursor, limit=7)
            polled.extend(items)

    def write(n):
        table = servers[n % 2].table()
        table.play_at_random(40, seed=n)
        return table.records()

    with (
        psycopg.connect(bank.url) as unrelated,
        ThreadPoolExecutor(9) as threads,
        servers[1].http.stream("GET", "/v1/events/stream") as response,
    ):
        unrelated.execute("SELECT pg_current_xact_id()")
        reader = threads.submit(poll)
        try:
            written = list(threads.map(write, range(8)))
        finally:
            done.set()
        reader.result()
        streamed = [message["data"] for message in take(messages(response), sum(map(len, written)))]
    assert streamed == polled
    assert len(polled) == sum(map(len, written))
    for records in written:
        assert [record for record in polled if record["table_id"] == records[0]["table_id"]] == records


def test_a_cursor_survives_dump_and_restore_unless_its_record_was_lost(bank):
    server = bank.serve()
    table = server.table("ada")
    lists = ["/v1/events", f"{table.path}/events"]
    kept, dump = [server.pages(path)[1] for path in lists], bank.dump()
    table.do("join", player="lost", chips=1)
    lost = [server.pages(lists[0])[1], server.get(lists[1], after=4)["cursor"]]

    with server.http.stream("GET", "/v1/events/stream") as open_stream:
        stream = messages(open_stream)
        assert len(take(stream, 4)) == 4
        bank.restore(dump)
        assert list(stream) == []
    for _ in range(2):  # while the lost record's place is empty, and once another has taken it
        for path, cursor in zip(lists, lost, strict=True):
            for route in path, f"{path}/stream":
                assert problem(server.http.get(route, params={"cursor": cursor})) == (409, "history_changed")
        table.do("buy_chips", player="ada", chips=1)
    for path, cursor in zip(lists, kept, strict=True):
        assert [record["version"] for record in server.pages(path, cursor=cursor)[0]] == [4, 5]
    assert [seat["player"] for seat in table.get()["seats"]] == ["ada"]


def test_a_tables_stream_sends_each_record_and_the_table_after_each_command(listening, other_server):
    table = other_server.table()
    with listening.http.stream("GET", f"{table.path}/events/stream") as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        expected = [(None, table.records()[0]), ("table", table.get())]
        for answer in table.play_at_random(40):
            expected += [*((None, record) for record in answer["events"]), ("table", answer["table"])]
        got = take(messages(response), len(expected))
    assert [(message.get("event"), message["data"]) for message in got] == expected

    for at, message in enumerate(got[:25]):
        if "id" in message:
            headers = {"Last-Event-ID": message["id"]}
            with listening.http.stream("GET", f"{table.path}/events/stream?after=0", headers=headers) as response:
                assert [each["data"] for each in take(messages(response), 3)] == [
                    each["data"] for each in got[at + 1 :][:3]
                ]


def test_streams_can_start_from_now(bank):
    server = bank.serve()
    table = server.table("ada")
    with (
        server.http.stream("GET", "/v1/events/stream?start=now") as whole_feed,
        server.http.stream("GET", f"{table.path}/events/stream?start=now") as one_table,
    ):
        before, [bought] = table.get(), table.do("buy_chips", player="ada", chips=1)["events"]
        start, record = take(messages(whole_feed), 2)
        assert (start["event"], record["data"]) == ("start", bought)
        assert [message["data"] for message in take(messages(one_table), 2)] == [before, bought]


def test_streams_hold_no_connection_send_keep_alives_and_end_at_shutdown(bank):
    server = bank.serve(limits={"stream_keep_alive": 1})
    table = server.table()
    request = server.http.build_request("GET", f"{table.path}/events/stream")
    responses = [server.http.send(request, stream=True) for _ in range(50)]
    [(connections,)] = bank.sql("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()")
    assert connections <= 19  # the server's 18, and this one
    lines = responses[0].iter_lines()
    assert ": keep-alive" in lines
    assert server.stop() == 0
    assert all(len(list(messages(response))) == 2 for response in responses[1:])
    assert [line for line in server.log_lines() if line["level"] != "info"] == []


def test_a_stream_reads_the_database_once_when_it_opens(bank, monkeypatch):
    server, marks, read = bank.app(), [], pages.read
    table = server.table("ada")

    async def counting(reader, source, after, *rest):
        marks.extend([after.number] if source == table.id else [])
        return await read(reader, source, after, *rest)

    async def open_and_wait():
        async with server.service.hub.open(table.id, pages.Mark(), Caller("key")) as stream:
            return len(await stream.next(0)), await stream.next(0.2)

    monkeypatch.setattr(pages, "read", counting)
    assert (server.http.blocking_portal.call(open_and_wait), marks) == ((3, []), [0])


def test_a_reader_that_stalls_is_kept_in_bounded_memory():
    stream = streams.Stream(None, pages.FEED, pages.Mark(), "key")
    for number in range(10 * streams.INBOX):
        stream.deliver([pages.Item(stored=None, mark=pages.Mark(number), follows=None)], set())
        assert len(stream._inbox) <= streams.INBOX


def test_a_stream_catches_up_over_many_pages(bank):
    bank.run("simulate", "--rounds", 400, "--seed", 1, "--database")
    server = bank.serve()
    records, _ = server.pages("/v1/events", limit=1000)
    assert len(records) > 2 * streams.INBOX
    with server.http.stream("GET", "/v1/events/stream") as response:
        assert [message["data"] for message in take(messages(response), len(records))] == records


@pytest.mark.parametrize("after", [0, 2, 3, 99])
def test_a_page_after_a_version_gives_a_cursor_even_when_empty(server, after):
    table = server.table("ada")
    page = server.get(f"{table.path}/events", after=after)
    assert (page["items"], page["has_more"]) == (table.records()[after:], False)
    added = table.do("open_bank", player="ada")["events"]
    assert server.get(f"{table.path}/events", cursor=page["cursor"])["items"] == (added if after < 99 else [])
