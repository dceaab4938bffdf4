import json

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from tests.cheats import BetterOfTwoSeeds, Honest, KnowsTheCards, VoidsWinners, datasets, findings
from tests.servers import run


@pytest.fixture(scope="module")
def honest():
    return datasets(Honest, 0, 6000, seed=1)


def test_honest_play_gives_no_finding(honest):
    assert findings(honest) == []


@pytest.mark.parametrize(
    ("cheat", "strength", "rounds", "expected"),
    [
        (BetterOfTwoSeeds, 1, 25_000, {("win_rate_without_entropy", None)}),
        (VoidsWinners, 0.3, 6000, {("win_rate", None), ("void_share", None)}),
        (KnowsTheCards, 0.3, 3000, {("lucky_cutter", "timid-0"), ("lucky_punter", "timid-0")}),
    ],
)
def test_steering_that_passes_every_audit_is_found(cheat, strength, rounds, expected):
    assert expected <= {(test.test, test.player) for test in findings(datasets(cheat, strength, rounds, seed=1))}


def replaced(table, **columns):
    for name, values in columns.items():
        table = table.set_column(table.column_names.index(name), name, values)
    return table


def test_streaks_marked_cards_and_well_timed_stakes_are_found_though_the_win_rate_is_right(honest):
    rounds, bets = honest["rounds"], honest["bets"]
    in_streaks = replaced(rounds.sort_by("winner"), round=pa.array(range(len(rounds))))
    assert "serial_outcome" in [test.test for test in findings(honest | {"rounds": in_streaks})]
    no_aces = replaced(rounds, banker_card=pc.replace_substring(rounds["banker_card"], "As", "Ks"))
    assert [test.test for test in findings(honest | {"rounds": no_aces})] == ["banker_card"]
    sees_it_coming = pc.and_(pc.equal(bets["player"], "timid-0"), pc.greater(bets["returned"], 0))
    timed = replaced(bets, stake=pc.if_else(sees_it_coming, pc.multiply(bets["stake"], 2), bets["stake"]))
    assert [(test.test, test.player) for test in findings(honest | {"bets": timed})] == [("big_winner", "timid-0")]


def test_more_punters_on_the_same_cards_are_no_more_evidence(honest):
    crowd = [
        replaced(honest["bets"], player=pc.binary_join_element_wise(honest["bets"]["player"], str(n), ""))
        for n in range(10)
    ]
    assert findings(honest | {"bets": pa.concat_tables(crowd)}) == []


def test_units_stay_apart_names_stay_text_and_every_format_gives_one_report(bank, browser, tmp_path):
    server, names = bank.serve(), ["=1+1", "</td><script>alert(1)</script>"]
    nets = {}
    for unit, stake in ("EUR", 1), ("points", 7):
        table = server.table(*names, unit=unit)
        nets[unit] = table.round(**{names[1]: stake})["table"]["seats"][1]["chips"] - 1000
    reports = []
    for format in "parquet", "csv", "jsonl":
        bank.run("export", tmp_path / format, "--format", format)
        reports.append(json.loads(run("report", tmp_path / format, "--json").stdout))
    assert reports[0] == reports[1] == reports[2]
    assert reports[0]["verdict"] == "too_little_data"
    shown = {unit["unit"]: {each["player"]: each["net"] for each in unit["results"]} for unit in reports[0]["units"]}
    assert shown == {unit: {names[0]: -net, names[1]: net} for unit, net in nets.items()}

    page = browser.new_page(offline=True)
    page.goto((tmp_path / "csv/report.html").as_uri())
    assert set(page.locator("bdi").all_inner_texts()) == set(names)
    assert page.locator("script").count() == 0
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)") == [True] * 5


def test_a_finding_exits_1_no_data_exits_0_and_a_damaged_export_exits_2(bank, tmp_path):
    out = tmp_path / "out"
    assert "no manifest" in run("report", out, status=2).stderr
    bank.run("export", out)
    assert "too little data" in run("report", out).stdout
    assert "No rounds yet" in (out / "report.html").read_text()
    table = bank.serve().table("ada", "bo")
    for _ in range(6):
        table.do("void_round", round=table.bet(bo=1)["round"], note="Again.")
    bank.run("export", out)
    assert "Share of voids" in run("report", out, status=1).stdout
    run("report", out, "--tolerated-voids", 1)
    max(out.glob("rounds/*/*")).write_bytes(b"torn")
    assert "has changed" in run("report", out, status=2).stderr
