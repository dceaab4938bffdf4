"""What the README and the manual show must run."""

import json
import re
import subprocess
import sys
from pathlib import Path
from unittest.mock import ANY

import duckdb
import httpx
import pytest

from polish_bank_api.analytics.export.datasets import SCHEMAS
from polish_bank_api.http.problems import CATALOGUE
from tests.parts.clocks import ManualTime
from tests.parts.commands import ROOT
from tests.parts.waiting import eventually

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_readme_plays_a_round_with_curl_and_verifies_it(bank, tmp_path):
    _, play, check = blocks("README.md", "sh")
    script = (play + check).replace("http://127.0.0.1:8000", bank.serve().address)
    script = script.replace(".venv/bin", str(Path(sys.executable).parent))
    output = subprocess.check_output(["sh", "-e", "-c", script], env=bank.environment(), cwd=tmp_path, text=True)
    assert '"type":"round_settled"' in output
    assert "bo bets 20." in output
    assert "VERIFIED" in output


def test_the_readme_plays_a_round_in_ten_lines_with_no_database():
    [program] = blocks("README.md", "python")
    assert len(program.splitlines()) <= 10
    assert subprocess.check_output([sys.executable, "-c", program], text=True).startswith("RoundSettled(round=1")


def test_the_mounting_guides_application_serves_logs_and_ends_its_streams_at_shutdown(bank, tmp_path):
    [program] = blocks("docs/mounting.md", "python")
    command, log = [sys.executable, "-c", program.replace("port=8000", "port=0")], tmp_path / "log"
    with log.open("w") as output:
        environment = bank.environment(secrets_file=bank.secrets_file)
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
    try:
        eventually(lambda: "running on" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        address, headers = re.search(r"http://[\d.:]+", log.read_text())[0], {"Authorization": f"Bearer {bank.key}"}
        with httpx.Client(base_url=address, headers=headers, timeout=30, trust_env=False) as http:
            assert http.get("/hello").text == "hello"
            assert http.post("/bank/v1/tables", json={"rules": {"deposit": 100}}).status_code == 201
            eventually(lambda: re.search("INFO.*polish_bank_api.requests.*POST /bank/v1/tables 201", log.read_text()))
            with http.stream("GET", "/bank/v1/events/stream") as stream:
                process.terminate()
                process.wait(30)
                assert b"table_created" in stream.read()
    finally:
        process.kill()
        process.wait()


def test_the_how_to_pages_commands_pause_exclude_and_retire(bank):
    table = (server := bank.serve()).table("ada", "p-81f2")
    environment = bank.environment() | {"API": server.address, "STAFF": bank.key, "TABLE": table.id}
    answers = []
    for page in "pause", "exclude-a-player", "retire-a-table":
        [script] = blocks(f"docs/how-to/{page}.md", "sh")
        answers += map(json.loads, subprocess.check_output(["sh", "-e", "-c", script], env=environment).splitlines())
    paused, resumed, removal, revocation, drained = answers
    assert (paused["message"], resumed["paused"], revocation) == ("Back at 04:10.", False, {"player": "p-81f2"})
    assert (removal["tables"], drained["phase"]) == ([{"table_id": table.id, "status": "left"}], "closed")
    [query] = blocks("docs/how-to/monitor.md", "sql")
    assert "polish-bank commits" in {name for name, *_ in bank.sql(query)}


def guides_answers():
    return [duckdb.sql(query).fetchall() for query in blocks("docs/analytics.md", "sql")]


def test_the_guides_queries_match_the_api(bank, tmp_path, monkeypatch):
    time = ManualTime()
    table = bank.app(now=time).table("ada", "bo", deposit=1000, labels={"club": "main"})
    table.start()
    time.wait(90)
    table.send("place_bet", player="bo", round=1, amount=501)
    table.do("place_bet", player="bo", round=1, amount=10)
    table.do("cut", player="bo", round=1, position=1)
    bank_after = table.round(bo=30)["table"]["bank"]
    table.do("surrender_bank", player="ada")
    cash = table.do("leave", player="bo")["events"][-1]["event"]["chips"]
    bank.run("export", tmp_path / "history")
    monkeypatch.chdir(tmp_path / "history")
    net, banks, edge, chips, clubs, stays, waits, refusals, _ = guides_answers()
    assert set(net) == {("chips", "bo", cash - 1000), ("chips", "ada", 1000 - cash)}
    assert banks == [(table.id, 1, "chips", "ada", bank_after - 1000, 2, "surrendered")]
    assert edge == [("chips", 52, 2, (bank_after - 1000) / 40)]
    assert chips == [("chips", 2000, cash, 0, table.get()["seats"][0]["chips"])]
    assert (clubs, stays, waits) == ([("main", "chips", 2, 40, bank_after - 1000)], [(1, 1.5, 2)], [("bo", 45)])
    assert refusals[:2] == [("lobby", "place_bet", 3, 1 / 3, "bet_too_large"), (ANY, ANY, ANY, 0, None)]


def test_the_guides_queries_allow_for_the_rake_of_the_readmes_game_2(bank, tmp_path, monkeypatch):
    [asked] = blocks("README.md", "json")
    table, cash = bank.app().table("ada", "bo", **json.loads(asked)["rules"] | {"rake_bps": 5000}), {}
    while not any(record["event"].get("rake") for record in table.records()):
        [punter] = {"ada", "bo"} - {banker := table.get()["banker"]}
        if table.round(**{punter: 10})["table"]["bank"]:
            table.do("surrender_bank", player=banker)
    for record in table.do("close_table")["events"]:
        if record["event"]["type"] == "player_left":
            cash[record["event"]["player"]] = record["event"]["chips"]
    bank.run("export", tmp_path / "history")
    monkeypatch.chdir(tmp_path / "history")
    net, _, _, chips, *_, rake = guides_answers()
    assert set(net) == {("chips", player, taken - 1000) for player, taken in cash.items()}
    assert chips == [("chips", 2000, 1995, 5, 0)]
    assert sum(taken for _, _, taken in rake) == 5


def test_the_notebook_guides_examples_run(bank, tmp_path):
    table = bank.app().table("ada", "bo", deposit=1000)
    bank_after = table.round(bo=50)["table"]["bank"]
    program = "\n".join(blocks("docs/notebook.md", "python"))
    output = subprocess.check_output([sys.executable, "-c", program], env=bank.environment(), cwd=tmp_path, text=True)
    outcome, gain, capped = ("lost", 50, 20) if bank_after > 1000 else ("won", -100, -40)
    assert output.splitlines() == [
        str([(outcome, 1)]),
        "too_little_data []",
        f"1 {bank_after} betting",
        str([("chips", gain, capped)]),
    ]
    assert re.search(r"From [\d :-]+ to [\d :-]+ \(UTC\)", (tmp_path / "week.html").read_text())


def test_the_guides_have_every_problem_code_and_every_column():
    guide = (ROOT / "docs/integration.md").read_text()
    assert re.findall(r"\| (\d+) \| `(\w+)` \| (.*) \|", guide) == [
        (str(s), code, text) for code, (s, text) in CATALOGUE.items()
    ]
    common, *sections = (ROOT / "docs/analytics.md").read_text().split("\n### ")
    for (name, schema), section in zip(SCHEMAS.items(), sections, strict=True):
        assert [column for column in [name, *schema.names] if f"`{column}`" not in common + section] == []


def test_the_readme_lists_every_page():
    manual = (ROOT / "README.md").read_text().partition("## Manual")[2]
    listed = re.findall(r"^\| \[.*?\]\((docs/.*?)\)", manual, re.MULTILINE)
    assert sorted(ROOT / path for path in listed) == PAGES[1:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        if path.startswith("https://"):
            continue
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [heading.replace(" ", "-") for heading in headings], anchor
