import re

from prometheus_client.parser import text_string_to_metric_families

from polish_bank_api.metrics.gauges import MOST_UNITS
from tests.servers import ROOT, Device, await_projections, eventually, problem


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
    server = bank.app()
    for number in range(MOST_UNITS + 3):
        server.table("ada", unit=f"unit{number}")
    await_projections(bank)
    chips = {key[1]: value for key, value in scrape(server).items() if key[0] == "chips_on_tables"}
    assert (len(chips), chips["(other)"]) == (MOST_UNITS + 1, 3000)
