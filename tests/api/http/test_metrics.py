import os
import re
import shutil
import signal
import threading
from contextlib import closing
from types import SimpleNamespace

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from polish_bank_api.metrics.gauges import MOST_UNITS
from tests.parts.callers import Device, problem
from tests.parts.commands import ROOT
from tests.parts.waiting import await_projections, eventually
from tests.proxy import Proxy
from tests.soak.world import socket_of


def scrape(server):
    families = text_string_to_metric_families(server.http.get("/metrics").raise_for_status().text)
    samples = (sample for family in families for sample in family.samples)
    return {(each.name.removeprefix("polish_bank_"), *each.labels.values()): each.value for each in samples}


def test_the_metrics_scope_reads_the_metrics_and_nothing_else(shared_bank, server):
    prometheus = Device(server.http, shared_bank.new_key("prometheus", "metrics")[1])
    assert scrape(prometheus)["database_up",] == 1
    for path in "/v1/tables", "/v1/events", "/v1/key", server.table().path:
        assert problem(prometheus.http.get(path)) == (403, "forbidden")


def test_the_metrics_follow_the_play_and_have_all_that_the_example_alerts_need(bank):
    server = bank.serve()
    bank.run("webhooks", "add", f"{server.address}/nowhere")
    euros = server.table("ada", "bo", unit="EUR", game="polish_bank/2", rake_bps=5000)
    while not (rake := sum(record["event"].get("rake", 0) for record in euros.records())):
        [punter] = {"ada", "bo"} - {banker := euros.get()["banker"]}
        if euros.round(**{punter: 10})["table"]["bank"]:
            euros.do("surrender_bank", player=banker)
    plain = server.table("cy", "di", "ed")
    plain.bet(di=7)
    for _ in range(2):
        plain.do("leave", "k", player="ed")
    plain.send("leave", player="ed")
    server.table().do("close_table")
    await_projections(bank)

    with server.http.stream("GET", f"{plain.path}/events/stream"):
        metrics = scrape(server)
    expected = {
        ("open_tables",): 2,
        ("seated_players",): 4,
        ("streams",): 1,
        ("clock_delay_seconds",): 0,
        ("too_many_requests_total",): 0,
        ("chips_on_tables", "EUR"): 2000 - rake,
        ("chips_on_tables", "chips"): 2000,
        ("rake_chips", "EUR"): rake,
        ("projection_lag_records", "rounds"): 0,
    } | {("commands_total", "leave", outcome): 1 for outcome in ("accepted", "repeated", "refused")}
    assert {name: metrics[name] for name in expected} == expected
    assert metrics["oldest_open_round_seconds",] > 0
    alerted_on = set(re.findall(r"polish_bank_(\w+)", (ROOT / "examples/alerts.yml").read_text()))
    assert alerted_on <= {name for name, *_ in metrics}


def test_a_damaged_table_shows_as_the_clocks_delay(bank):
    server = bank.app()
    table = server.table("ada", "bo", turn_seconds=600)
    bank.tamper("UPDATE events SET record = '{}' WHERE version = 2")
    bank.sql("UPDATE lobby SET deadline = now() - interval '90 s' WHERE table_id = %s", table.id)
    eventually(lambda: scrape(server)["clock_delay_seconds",] >= 90)


def test_callers_cannot_make_labels_without_end(bank):
    server = bank.app(follows_feed=True)
    for number in range(MOST_UNITS + 3):
        server.table("ada", unit=f"unit{number}")
    await_projections(bank)
    chips = {key[1]: value for key, value in scrape(server).items() if key[0] == "chips_on_tables"}
    assert (len(chips), chips["(other)"]) == (MOST_UNITS + 1, 3000)


@pytest.mark.parametrize("fault", ["refuses connections", "hangs"])
def test_the_metrics_say_that_the_database_is_down_even_at_the_first_scrape(bank, fault):
    key, thaw = bank.new_key("prometheus", "metrics")[1], threading.Event()
    with closing(Proxy(lambda: socket_of(bank.cluster))) as relay:
        server = bank.serve(database_url=f"postgresql://polish_bank@127.0.0.1:{relay.port}/{bank.name}?sslmode=disable")
        server.table()
        relay.loses = lambda answer: fault != "hangs" or not thaw.wait(90)
        try:
            metrics = scrape(Device(server.http, key))
            assert (metrics["database_up",], metrics["commands_total", "create_table", "accepted"]) == (0, 1)
            assert problem(Device(server.http, "pb_wrong").http.get("/metrics")) == (503, "unavailable")
        finally:
            thaw.set()


def test_a_revoked_key_gets_no_metrics(shared_bank, server):
    id, key = shared_bank.new_key("prometheus", "metrics")
    scrape(prometheus := Device(server.http, key))
    shared_bank.run("keys", "revoke", id)
    assert problem(prometheus.http.get("/metrics")) == (401, "unauthorized")


def test_a_dead_workers_gauges_go_and_its_counts_stay_and_a_cleaned_folder_loses_nothing(bank, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    server = bank.serve("--workers", "2")
    table, created = server.table(), ("commands_total", "create_table", "accepted")

    def await_metrics(expected):
        """Each scrape is on a new connection, so that either worker may answer it."""
        with httpx.Client(base_url=server.address, headers=server.http.headers, trust_env=False) as http:
            http.headers["Connection"] = "close"
            eventually(lambda: all(scrape(SimpleNamespace(http=http)).items() >= expected.items() for _ in range(8)))

    with server.http.stream("GET", f"{table.path}/events/stream") as stream:
        await_metrics({("streams",): 1, created: 1})
        own_end = stream.extensions["network_stream"].get_extra_info("client_addr")
        [serving] = [
            pid for pid in server.workers() if own_end in [each.raddr for each in psutil.Process(pid).net_connections()]
        ]
        shutil.rmtree(temporary.rename(tmp_path / "cleaned"))
        await_metrics({("streams",): 1, created: 1})
        os.kill(serving, signal.SIGKILL)
        eventually(lambda: len(server.workers() - {serving}) == 2)
    await_metrics({("streams",): 0, created: 1})
    assert server.stop() == 0
