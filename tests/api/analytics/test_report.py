import base64
import json
import re
import shutil
from datetime import datetime

import msgspec
import pytest
from msgspec.structs import replace

import polish_bank as pb
from polish_bank_api import notebook
from tests.parts.clocks import ManualTime
from tests.parts.commands import ROOT, run


def test_units_stay_apart_names_stay_text_and_every_format_gives_one_report(bank, tmp_path):
    server, names = bank.serve(), ["=1+1", "</td><script>alert(1)</script>"]
    nets = {}
    for unit, stake in ("EUR", 1), ("points", 7):
        table = server.table(*names, unit=unit)
        nets[unit] = table.round(**{names[1]: stake})["table"]["seats"][1]["chips"] - 1000
    reports = []
    for format in "parquet", "csv", "jsonl", "delta":
        notebook.export(tmp_path / format, database_url=bank.url, format=format)
        reports.append(json.loads(msgspec.json.encode(notebook.report(tmp_path / format))))
    assert json.loads(run("report", tmp_path / "csv", "--json", "--zone", "UTC").stdout) == reports[0]
    assert reports[0] == reports[1] == reports[2] == reports[3]
    assert reports[0]["verdict"] == "too_little_data"
    shown = {unit["unit"]: {each["player"]: each["net"] for each in unit["results"]} for unit in reports[0]["units"]}
    assert shown == {unit: {names[0]: -net, names[1]: net} for unit, net in nets.items()}


def test_a_finding_exits_1_and_no_rounds_or_a_damaged_export_exits_2(bank, tmp_path):
    out = tmp_path / "out [*]"
    assert "no manifest" in run("report", out, status=2).stderr
    bank.run("export", out)
    assert "nothing was tested" in run("report", out, status=2).stderr
    assert "No rounds yet" in (out / "report.html").read_text()
    table = bank.serve().table("ada", "bo")
    for _ in range(6):
        table.do("void_round", round=table.bet(bo=1)["round"], note="Again.")
    bank.run("export", out)
    assert "Share of voids" in run("report", out, status=1).stdout
    assert "too little data" in run("report", out, "--tolerated-voids", 1).stdout
    assert "No round ended in that period" in run("report", out, "--on", "2020-01-01", status=2).stderr
    max(out.glob("rounds/*/*")).write_bytes(b"torn")
    assert "has changed" in run("report", out, status=2).stderr


def test_a_period_and_labels_choose_the_rounds_and_a_refunded_stake_is_not_staked(bank, tmp_path):
    time, out = ManualTime(), tmp_path / "out"
    server = bank.app(now=time)
    tables = [server.table("ada", "bo", deposit=1000, labels={"room": room, "x": "=1"}) for room in ("a:1", "b")]
    tables[0].round(bo=1)
    tables[0].do("void_round", round=tables[0].bet(bo=100)["round"], note="Again.")
    time.wait(60)
    tables[0].round(bo=2)
    tables[1].round(bo=4)
    bank.run("export", out, "--format", "csv")

    def staked(**selection):
        return sum(unit.staked for unit in notebook.report(out, **selection).units)

    then = time.now.replace(microsecond=time.now.microsecond // 1000 * 1000)
    assert [staked(), staked(until=then), staked(since=then), staked(labels={"room": "b"})] == [7, 1, 6, 4]
    with pytest.raises(notebook.UnusableError, match=r"No table has the label room:c"):
        staked(labels={"room": "c"})
    told = run("report", out, "--json", "--from", then.isoformat(), "--label", "room:a:1", "--label", "x==1").stdout
    assert [unit["staked"] for unit in json.loads(told)["units"]] == [2]
    assert "at tables labelled <bdi>room:a:1</bdi> and" in (out / "report.html").read_text()
    assert "KEY:VALUE" in run("report", out, "--label", "room", status=2).stderr


def test_the_money_of_each_day_agrees_with_statements_across_a_change_of_the_clocks(bank, tmp_path):
    time, players = ManualTime(), ["ada", "bo", "cy"]
    time.now = datetime.fromisoformat("2025-10-24T23:50+02:00")  # the 26th has 25 hours
    server = bank.app(now=time)
    for number in range(51):
        rules = {"game": "polish_bank/2", "rake_bps": 2000, "deposit": 500, "turn_seconds": None}
        table = server.table(*players, labels={"club": f"{number % 2}"}, **rules)
        table.round(bo=1 + number, cy=20)
        table.do("void_round", round=table.bet(bo=5)["round"], note="Again.")
        table.do("close_table")
        time.wait(3600)
    bank.run("export", out := tmp_path / "out")
    [unit] = json.loads(run("report", out, "--json", "--zone", "Europe/Warsaw", "--tolerated-voids", 1).stdout)["units"]
    assert [(day["day"], day["rounds"]) for day in unit["by_day"]] == [
        ("2025-10-24", 2),
        ("2025-10-25", 48),
        ("2025-10-26", 50),
        ("2025-10-27", 2),
    ]
    for day in unit["by_day"]:
        asked = "--on", day["day"], "--zone", "Europe/Warsaw", "--json"
        ada, bo, cy = (
            json.loads(bank.run("statement", "--player", each, *asked).stdout)["units"][0] for each in players
        )
        assert bo["net"] + cy["net"] == day["returned"] - day["staked"]
        assert (ada["rake"], ada["net"]) == (day["rake"], day["staked"] - day["returned"] - day["rake"])
    assert (unit["players"], unit["staked"]) == (3, sum(range(21, 72)))
    for total in "staked", "returned", "rake":
        assert 0 < unit[total] == sum(each[total] for each in unit["by_day"]) == sum(e[total] for e in unit["by_label"])


def test_who_pays_whom_is_beside_what_chance_would_give_and_an_open_round_is_named(bank, tmp_path):
    table = bank.app().table("ada", "bo", "cy", deposit=1000)
    [big, small] = table.round(bo=100, cy=1)["events"][2]["event"]["payouts"]
    table.bet(bo=75)
    bank.run("export", out := tmp_path / "out")
    report, chance = notebook.report(out), float(pb.odds(52).punters_win)
    first, second = report.units[0].flows
    assert (first.banker, first.punter, first.net) == ("ada", "bo", big["returned"] - 100)
    assert (second.punter, second.net) == ("cy", small["returned"] - 1)
    assert first.expected == pytest.approx(100 * (3 * chance - 1), abs=0.01)
    assert first.margin == pytest.approx(1.96 * 300 * (chance * (1 - chance)) ** 0.5, abs=0.01)
    assert [(each.table_id, each.round, each.staked) for each in report.open_rounds] == [(table.id, 2, 75)]
    assert "1 round, with 75 chips down" in run("report", out).stdout
    assert table.id in (out / "report.html").read_text()


def test_the_labels_of_a_version_1_export_come_from_its_records():
    export = ROOT / "tests/frozen/game-2/export"
    created = [each.event for each in notebook.records(export) if each.version == 1]
    labels = {label for each in created for label in each.labels.items()}
    found = [label for unit in notebook.report(export).units for label in unit.by_label]
    assert labels >= {(label.key, label.value) for label in found} != set()
    assert notebook.report(export, labels={found[0].key: found[0].value}).rounds > 0


def labels_of_plots(report):
    images = re.findall(r"base64,([^\"]+)", notebook.report_html(report))
    return [label for image in images for label in re.findall("<!-- (.*?) -->", base64.b64decode(image).decode())]


def test_the_plots_of_one_round_count_in_whole_numbers(bank, tmp_path):
    bank.app().table("ada", "bo").round(bo=1)
    notebook.export(tmp_path / "out", database_url=bank.url)
    labels = labels_of_plots(notebook.report(tmp_path / "out"))
    assert "1" in labels
    assert [label for label in labels if re.fullmatch(r"[\d.]+ m|\d+\.\d+", label)] == []


@pytest.fixture
def three_days(bank, tmp_path):
    """bo sits at two tables at once, from before one midnight in Warsaw until after the next. ada never leaves."""
    time = ManualTime()
    time.now = datetime.fromisoformat("2025-03-01T23:00+01:00")
    server = bank.app(now=time)
    one, other = (server.table("ada", "bo", deposit=500, labels={"room": room}) for room in "ab")
    time.wait(5400)
    one.round(bo=30)
    other.do("void_round", round=other.bet(bo=100)["round"], note="Again.")
    other.do("leave", player="bo")
    for chips in 5, 6:
        one.do("buy_chips", player="bo", chips=chips)
    time.wait(86_400)
    one.round(bo=1)
    one.do("leave", player="bo")
    time.wait(2 * 86_400)
    other.do("buy_chips", player="ada", chips=1)
    notebook.export(tmp_path / "out", database_url=bank.url)
    return server, tmp_path / "out"


def test_each_players_day_has_their_time_stakes_result_and_top_ups(three_days):
    server, out = three_days
    days = notebook.report(out, zone="Europe/Warsaw").player_days
    assert [(e.player, e.day.day, e.seconds / 3600, e.rounds, e.staked, e.bought_in, e.top_ups) for e in days] == [
        ("ada", 1, 1, 0, 0, 2000, 0),
        ("ada", 2, 24, 2, 0, 0, 0),
        ("ada", 3, 24, 1, 0, 0, 0),
        ("ada", 5, 0.5, 0, 0, 1, 1),
        ("bo", 1, 1, 0, 0, 2000, 0),
        ("bo", 2, 24, 2, 30, 11, 2),
        ("bo", 3, 0.5, 1, 1, 0, 0),
    ]
    for each in days:
        period = {"from": f"{each.day}T00:00:00+01:00", "to": f"{each.day}T23:59:59+01:00"}
        assert server.get("/v1/statement", player=each.player, **period)["units"][0]["net"] == each.net
    period = {
        "since": datetime.fromisoformat("2025-03-02T00:10+01:00"),
        "until": datetime.fromisoformat("2025-03-02T02:10+01:00"),
    }
    in_room_b = notebook.report(out, zone="Europe/Warsaw", labels={"room": "b"}, **period).player_days
    assert [(each.player, each.seconds / 60, each.top_ups) for each in in_room_b] == [("ada", 120, 0), ("bo", 20, 0)]


def test_the_balances_are_the_same_once_earlier_dates_are_archived(three_days):
    _, out = three_days
    asked = {"since": datetime.fromisoformat("2025-03-02T00:00Z"), "until": datetime.fromisoformat("2025-03-03T00:00Z")}
    whole = [notebook.report(out, labels=labels, **asked) for labels in ({}, {"room": "a"})]
    assert [each.balances[0].opening for each in whole] == [3011, 2011]
    shutil.rmtree(out / "movements/date=2025-03-01")
    assert [notebook.report(out, labels=labels, **asked) for labels in ({}, {"room": "a"})] == whole
    shutil.rmtree(out / "movements/date=2025-03-04")
    report = notebook.report(out, **asked)
    assert report.balances == [replace(whole[0].balances[0], opening=None, closing=None)]
    assert {each.seconds for each in report.player_days} == {None}
    assert "It cannot be told here" in notebook.report_html(report)


@pytest.mark.parametrize(
    ("days_apart", "bucket", "first"),
    [(1, "hour", "2025-03-06T01:00"), (30, "day", "2025-03-06T00:00"), (300, "week", "2025-03-03T00:00")],
)
def test_the_chart_is_in_the_zone_of_the_tables(bank, tmp_path, days_apart, bucket, first):
    time = ManualTime()
    time.now = datetime.fromisoformat("2025-03-06T01:10+05:30")
    table = bank.app(now=time).table("ada", "bo")
    table.round(bo=1)
    time.wait(days_apart * 86_400)
    table.round(bo=1)
    notebook.export(tmp_path / "out", database_url=bank.url)
    report = notebook.report(tmp_path / "out", zone="Asia/Kolkata")
    start = report.units[0].volume[0]
    assert (report.bucket, start.local_start) == (bucket, f"{first}:00+05:30")
    assert start.start == datetime.fromisoformat(start.local_start).timestamp()
    assert "Asia/Kolkata" in labels_of_plots(report)
