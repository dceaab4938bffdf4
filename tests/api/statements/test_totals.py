import json
from collections import Counter, defaultdict
from contextlib import closing
from datetime import datetime, timedelta

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polish_bank.records import timestamp
from polish_bank_api import notebook
from tests.parts.banks import Bank
from tests.parts.callers import problem
from tests.parts.histories import follow, play_for_a_week

AMOUNTS = {"buy_in": "bought_in", "cash_out": "cashed_out", "rake": "rake"}


@pytest.fixture(scope="module", params=["with a tail", "caught up"])
def room(request, cluster, tmp_path_factory):
    with closing(Bank.ready(cluster, tmp_path_factory.mktemp("room"))) as bank:
        bank.server, times = play_for_a_week(bank)
        bank.times, bank.transfers = sorted(set(times)), bank.server.pages("/v1/transfers", limit=1000)[0]
        assert {each["type"] for each in bank.transfers} == set(AMOUNTS)
        if request.param == "caught up":
            follow(bank)
        yield bank


def totals(room, since, until):
    return {each.pop("unit"): each for each in room.server.get("/v1/totals", **{"from": since, "to": until})["units"]}


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(moments=st.lists(st.tuples(st.floats(0, 0.999), st.sampled_from([0, 0.001, -300, 900])), min_size=3, max_size=3))
def test_the_totals_are_the_sum_of_the_statements_and_of_the_transfers_and_periods_join_up(room, moments):
    since, middle, until = sorted(
        timestamp(datetime.fromisoformat(room.times[int(share * len(room.times))]) + timedelta(seconds=later))
        for share, later in moments
    )
    whole, summed = totals(room, since, until), defaultdict(Counter)
    for player in {each["player"] for each in room.transfers}:
        for unit in room.server.get("/v1/statement", player=player, **{"from": since, "to": until})["units"]:
            summed[unit["unit"]].update({name: value for name, value in unit.items() if isinstance(value, int)})
    assert whole == {unit: dict(sums) for unit, sums in summed.items()}

    moved = Counter()
    for each in room.transfers:
        moved[each["unit"], AMOUNTS[each["type"]]] += each["chips"] * (since <= each["occurred_at"] < until)
    assert moved == Counter({(unit, name): whole[unit][name] for unit in whole for name in AMOUNTS.values()})

    closing, opening = (
        Counter({unit: each[end] for unit, each in totals(room, *period).items()})
        for end, period in [("closing", (since, middle)), ("opening", (middle, until))]
    )
    assert closing == opening


def test_the_command_line_and_the_report_give_the_same_totals(room, tmp_path):
    since, until = room.times[len(room.times) // 3], room.times[-9]
    expected, asked = room.server.get("/v1/totals", **{"from": since, "to": until}), ["--from", since, "--to", until]
    assert json.loads(room.run("totals", *asked, "--json").stdout) == expected
    assert f"Closing balance {expected['units'][0]['closing']:>16,}" in room.run("totals", *asked).stdout
    header, first, _ = room.run("totals", *asked, "--csv").stdout.lstrip("\ufeff").splitlines()
    assert dict(zip(header.split(","), first.split(","), strict=True))["rake"] == str(expected["units"][0]["rake"])
    notebook.export(tmp_path / "out", database_url=room.url)
    report = notebook.report(tmp_path / "out", since=datetime.fromisoformat(since), until=datetime.fromisoformat(until))
    assert [each | {"net": -each["rake"]} for each in msgspec.to_builtins(report.balances)] == expected["units"]


def test_without_a_period_it_closes_on_what_the_tables_hold_and_a_token_may_not_ask(bank):
    server = bank.app()
    assert server.get("/v1/totals") == {"from": None, "to": None, "units": []}
    server.table("ada", "bo").bet(bo=5)
    assert [(each["opening"], each["closing"]) for each in server.get("/v1/totals")["units"]] == [(0, 2000)]
    assert problem(server.device("ada").http.get("/v1/totals")) == (403, "forbidden")
    backwards = {"from": "2027-01-02T00:00:00Z", "to": "2027-01-01T00:00:00Z"}
    assert problem(server.http.get("/v1/totals", params=backwards)) == (400, "invalid_period")
