import base64
import json
import random
import uuid
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from polish_bank import merkle
from polish_bank.checkpoints import open_checkpoint
from polish_bank.evidence import read_keys
from polish_bank.records import timestamp
from polish_bank_api.projections import contract, following
from tests.parts.callers import problem
from tests.parts.clocks import ManualTime
from tests.parts.histories import follow, play_for_a_week
from tests.parts.waiting import await_projections

RAKE = """
    SELECT coalesce(sum(amount), 0) FROM movements WHERE account = 'house' AND time >= $1 AND time < $2 AND unit = $4
    AND (table_id, version) IN (SELECT (table_id, version) FROM movements WHERE account = 'bank' AND player = $3)"""
HELD = """
    SELECT table_id, sum(amount)::bigint AS chips FROM movements
    WHERE time < $1 AND player = $2 AND unit = $3 AND account != 'wallet' GROUP BY ALL HAVING chips != 0"""
STATEMENT = """
    SELECT unit, coalesce(sum(amount) FILTER (account <> 'wallet' AND time < $1), 0) AS opening,
           coalesce(sum(-amount) FILTER (account = 'wallet' AND amount < 0 AND time >= $1), 0) AS bought_in,
           coalesce(sum(amount) FILTER (account = 'wallet' AND amount > 0 AND time >= $1), 0) AS cashed_out,
           coalesce(sum(amount) FILTER (time >= $1), 0) AS net,
           coalesce(sum(amount) FILTER (account <> 'wallet'), 0) AS closing
    FROM movements WHERE player = $3 AND time < $2 GROUP BY unit
    HAVING opening <> 0 OR bool_or(time >= $1) ORDER BY unit"""


@pytest.fixture(autouse=True)
def in_small_pages(monkeypatch):
    monkeypatch.setattr(contract, "PAGE", 50)


@pytest.fixture
def played(bank):
    return play_for_a_week(bank)


def periods(times, count):
    rng = random.Random(2)
    for _ in range(count):
        ends = dict(zip(["from", "to"], sorted(rng.choices(times, k=2)), strict=True))
        yield {name: time for name, time in ends.items() if rng.random() < 0.85}


def test_every_statement_and_list_agrees_with_the_export_for_any_period(bank, played, tmp_path):
    server, times = played
    bank.run("export", tmp_path / "out")
    warehouse = duckdb.connect()
    as_text = "strftime(occurred_at AT TIME ZONE 'UTC', '%Y-%m-%dT%H:%M:%S.%gZ')"
    warehouse.execute(
        f"CREATE TABLE movements AS SELECT *, {as_text} AS time FROM '{tmp_path}/out/movements/**/*.parquet'"
    )
    players = [
        player for [player] in warehouse.sql("SELECT DISTINCT player FROM movements WHERE player NOT NULL").fetchall()
    ]
    assert warehouse.sql("SELECT count(*) > 0 FROM movements WHERE account = 'house'").fetchall() == [(True,)]

    def rows(query, *params):
        return warehouse.sql(query, params=params).to_arrow_table().to_pylist()

    for number, period in enumerate(periods(times, 120)):
        if number == 80:
            follow(bank)
        player, since, until = sorted(players)[number % len(players)], period.get("from", "0"), period.get("to", "9")
        expected = {
            "player": player,
            "from": None,
            "to": None,
            **period,
            "units": rows(STATEMENT, since, until, player),
        }
        for unit in expected["units"]:
            [unit["rake"]] = rows(RAKE, since, until, player, unit["unit"])[0].values()
        statement = server.get("/v1/statement", player=player, **period)
        for unit in statement["units"]:
            held = [each for each in unit.pop("tables") if each["chips"]]
            assert sorted(held, key=str) == sorted(rows(HELD, until, player, unit["unit"]), key=str)
        assert statement == expected
        if number % 6 == 0:
            columns = "table_id, version, time AS occurred_at, unit, player, account, amount, reference"
            exported = rows(
                f"SELECT {columns} FROM movements WHERE time >= ? AND time < ? AND player = ?", since, until, player
            )
            listed, _ = server.pages("/v1/movements", player=player, limit=23, **period)
            assert sorted(listed, key=repr) == sorted(exported, key=repr)
            assert [each["occurred_at"] for each in listed] == sorted(each["occurred_at"] for each in listed)
            newest, _ = server.pages(
                "/v1/movements", player=player, limit=3, order="newest", account="wallet", **period
            )
            assert newest == [each for each in listed[::-1] if each["account"] == "wallet"]
    bank.run("audit")


def test_a_round_is_found_by_its_status_and_by_any_time_that_it_was_open(bank, played):
    server, times = played
    started = server.pages("/v1/events", type="round_started")[0]
    started.sort(key=lambda each: (each["occurred_at"], each["table_id"], each["version"]))
    everything = [server.get(f"/v1/tables/{each['table_id']}/rounds/{each['event']['round']}") for each in started]
    assert [each["first_version"] for each in everything] == [each["version"] for each in started]
    assert server.pages("/v1/rounds")[0] == everything
    assert {each["status"] for each in everything} >= {"settled", "voided"}
    rng = random.Random(3)
    for number, period in enumerate(periods(times, 80)):
        if number == 50:
            follow(bank)
        sample = rng.choice(everything)
        choices = {
            "player": rng.choice([sample["banker"], *(bet["player"] for bet in sample["bets"])]),
            "table_id": sample["table_id"],
            "order": "newest",
            "status": sample["status"],
        }
        filters = {name: value for name, value in choices.items() if rng.random() < 0.4}
        expected = [
            each
            for each in everything
            if each["started_at"] < period.get("to", "9") and (each["ended_at"] or "9") >= period.get("from", "0")
            if filters.get("player", each["banker"]) in [each["banker"], *(bet["player"] for bet in each["bets"])]
            if all(each[name] == filters.get(name, each[name]) for name in ("table_id", "status"))
        ]
        found, _ = server.pages("/v1/rounds", overlaps=True, limit=9, **period, **filters)
        assert found == (expected[::-1] if "order" in filters else expected)


def test_checkpoints_and_proofs_are_right_wherever_the_projection_has_got_to(bank):
    server, frontier, roots = bank.app(), merkle.Frontier(), [merkle.join([])]
    keys, rng = read_keys(server.http.get("/.well-known/jwks.json").content), random.Random(1)

    def checkpoint():
        response = server.http.get("/v1/checkpoint", headers={"Authorization": ""})
        assert response.headers["content-type"] == "text/plain; charset=utf-8"
        return open_checkpoint(response.content, keys)

    assert (checkpoint().size, checkpoint().root) == (0, roots[0])
    table = server.table()
    for turn in range(8):
        table.play_at_random(40, seed=turn)
        for record in table.records()[frontier.size :]:
            frontier.add(bytes.fromhex(record["hash"]))
            roots.append(frontier.root)
        if turn % 3 == 1:
            follow(bank)
        assert (checkpoint().size, checkpoint().root) == (frontier.size, frontier.root)
        for old, size in [sorted(rng.choices(range(len(roots)), k=2)) for _ in range(12)] + [(0, 9), (9, 9)]:
            hashes = map(base64.b64decode, server.get("/v1/checkpoint/consistency", old=old, size=size)["hashes"])
            assert merkle.is_consistent(old, roots[old], size, roots[size], list(hashes))
    for query, code in (
        ("old=2&size=1", "invalid_size"),
        ("old=0&size=99999", "invalid_size"),
        ("old=1", "invalid_request"),
    ):
        assert problem(server.http.get(f"/v1/checkpoint/consistency?{query}")) == (400, code)


FOLLOWED = ["/v1/checkpoint", "/v1/statement?player=ada", "/v1/movements?player=ada", "/v1/rounds?status=open"]


def test_during_a_long_catch_up_only_those_routes_say_503_and_two_processes_count_nothing_twice(bank, monkeypatch):
    monkeypatch.setattr(following, "LONGEST_TAIL", 100)
    servers = bank.app(), bank.app()
    bank.run("simulate", "--rounds", 100, "--seed", 1, "--database")
    assert [problem(servers[0].http.get(path)) for path in FOLLOWED] == [(503, "unavailable")] * 4
    (table := servers[0].table("ada", "bo")).round(bo=1)
    assert servers[0].get(f"{table.path}/rounds/1/evidence")["records"] == table.records()[5:]
    with ThreadPoolExecutor() as threads:
        list(threads.map(follow, [bank, bank]))
    await_projections(bank)
    assert [servers[1].http.get(path).status_code for path in FOLLOWED] == [200] * 4
    bank.run("audit")


def test_a_damaged_record_stops_statements_but_no_checkpoint(bank):
    server = bank.app()
    server.table("ada", "bo").round(bo=1)
    bank.tamper("""UPDATE events SET record = '{"version": 3}' WHERE type = 'bet_placed'""")
    follow(bank)
    assert dict(bank.sql("SELECT name, position > 1 FROM projections")) == {
        "tree": True,
        "rounds": True,
        "seatings": True,
        "movements": False,
    }
    assert problem(server.http.get("/v1/statement?player=ada")) == (500, "table_unreadable")
    assert server.http.get("/v1/checkpoint").status_code == 200


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("tree", "UPDATE tree_nodes SET hash = sha256(hash)"),
        ("movements", "UPDATE movements SET accounts = 2 WHERE bought_in > 0"),
        ("movements", "UPDATE movements SET table_id = gen_random_uuid() WHERE held < 0"),
        ("movements", "DELETE FROM movements WHERE held IS NULL"),
        ("movements", "UPDATE transfer_sums SET rake = 1"),
        ("movements", "UPDATE movement_days SET cashed_out = cashed_out + 30"),
        (
            "movements",  # with the sums made to fit
            """UPDATE movements SET rake = 1 WHERE position = 2; UPDATE transfer_sums SET rake = 1;
               UPDATE movement_days d SET rake = 1 FROM movements m
               WHERE position = 2 AND (d.player, d.day) = (m.player, date_trunc('day', occurred_at, 'UTC'))""",
        ),
        ("rounds", "DELETE FROM rounds WHERE round = 2"),
        ("rounds", "INSERT INTO round_players VALUES (now(), 1, gen_random_uuid(), 'ghost')"),
        ("seatings", "UPDATE seatings SET type = 'player_left'"),
    ],
)
def test_the_audit_finds_a_wrong_projection_and_has_it_start_again(bank, name, damage):
    server = bank.app()
    table = server.table("ada", "bo")
    for _ in range(12):
        table.round(bo=1)
    follow(bank)
    before = [server.http.get(path).content for path in FOLLOWED]
    bank.sql(damage)
    assert f"`{name}` does not follow" in bank.run("audit", status=1).stdout
    bank.run("audit", "--rebuild")
    follow(bank)
    assert [server.http.get(path).content for path in FOLLOWED] == before


def test_the_reader_role_gets_a_whole_statement_and_advances_nothing_and_the_service_role_follows(bank):
    service, reader = (f"{name}_{uuid.uuid4().hex[:8]}" for name in ("service", "reader"))
    bank.sql(f"CREATE ROLE {service} LOGIN; CREATE ROLE {reader} LOGIN")
    bank.run("migrate", "--service-role", service, "--reader-role", reader)
    server, url_of = bank.app(), lambda role: bank.url.replace("//polish_bank@", f"//{role}@")
    server.table("ada", "bo").round(bo=1)
    before = bank.sql("TABLE projections")
    printed = bank.run("statement", "--player", "bo", "--json", database_url=url_of(reader)).stdout
    assert json.loads(printed) == server.get("/v1/statement", player="bo")
    assert "1 round" in bank.run("rounds", "--from", "1 hour ago", database_url=url_of(reader)).stdout
    assert bank.sql("TABLE projections") == before
    bank.serve(database_url=url_of(service))
    await_projections(bank)
    bank.run("audit", database_url=url_of(reader))


def test_a_statement_whose_totals_json_cannot_hold_is_refused_with_advice(bank):
    server = bank.app(now=(time := ManualTime()))
    server.table("ada")
    follow(bank)
    time.wait(3 * 86_400)
    for bought_in, status in (2**53 - 1, 200), (2**53, 400):
        bank.sql("UPDATE movement_days SET bought_in = %s", bought_in)
        assert server.http.get("/v1/statement?player=ada").status_code == status
    assert "shorter period" in bank.run("statement", "--player", "ada", "--json", status=2).stderr
    assert server.get("/v1/statement", **{"player": "ada", "from": timestamp(time.now)})["units"][0]["closing"] == 1000


@pytest.mark.parametrize("is_followed", [False, True])
def test_a_statement_has_the_rake_and_the_tables_that_hold_the_chips(bank, is_followed):
    server = bank.app(now=(time := ManualTime()))
    while True:  # until a bank has something to rake
        raked = server.table("ada", "bo", game="polish_bank/2", rake_bps=1000, deposit=500, turn_seconds=None)
        if raked.round(bo=100)["table"]["bank"] == 600:
            break
        raked.do("close_table")
    time.wait(10)
    before_closing = timestamp(time.now)
    time.wait(10)
    [rake] = [each["event"]["rake"] for each in raked.do("close_table")["events"] if "rake" in each["event"]]
    other = server.table("ada", "bo")
    other.do("leave", player="ada")
    other.do("join", player="ada", chips=70)
    if is_followed:
        follow(bank)
    other.do("buy_chips", player="ada", chips=7)

    [now], [then] = (server.get("/v1/statement", player="ada", **to)["units"] for to in ({}, {"to": before_closing}))
    assert (now["rake"], now["tables"]) == (rake, [{"table_id": other.id, "chips": 77}])
    assert (then["rake"], then["tables"]) == (0, [{"table_id": raked.id, "chips": then["closing"]}])
    assert then["net"] - now["net"] == rake > 0


@pytest.mark.parametrize("is_followed", [False, True])
def test_a_players_id_is_found_without_its_capitals_and_accents(bank, is_followed):
    server = bank.app()
    server.table("ada", "Adam", "Żaneta", "Łucja", "100%", "Иван")
    server.table("ada")
    if is_followed:
        follow(bank)
    wanted = {
        "ADA": ["ada", "Adam"],
        " zaneta ": ["Żaneta"],
        "luc": ["Łucja"],
        "ИВ": ["Иван"],
        "%": [],
        "1_": [],
        "100%": ["100%"],
    }
    assert {text: server.get("/v1/players", like=text)["players"] for text in wanted} == wanted
