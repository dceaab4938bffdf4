"""The report's figures. Whatever counts chips is given for each `unit` apart."""

from datetime import datetime, tzinfo
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from polish_bank.cards import Pack
from polish_bank.caveats import CaveatCode
from polish_bank.coverage import OpenRound
from polish_bank_api.analytics.export.reader import Export, span_of
from polish_bank_api.analytics.export.warehouse import Warehouse, plain_errors
from polish_bank_api.analytics.report import money
from polish_bank_api.analytics.report.balances import Balance, balances
from polish_bank_api.analytics.report.days import ON_ITS_DAY, add_days
from polish_bank_api.analytics.report.doubts import count_doubts
from polish_bank_api.analytics.report.fairness import battery
from polish_bank_api.analytics.report.fairness.results import CHANCE, Test
from polish_bank_api.analytics.report.player_days import PlayerDay, player_days
from polish_bank_api.analytics.report.selection import Selection, has_all_labels, load, open_tables
from polish_bank_api.analytics.simulate.tally import Estimate, edge, win_rate

PLAYERS_AT_EACH_END = 10
POINTS = 200
_BUCKETS = {"minute": 60, "hour": 3600, "day": 86_400, "week": 7 * 86_400}


class Volume(Struct, frozen=True):
    start: int  # seconds since 1970
    local_start: str  # the same moment, in the report's zone
    rounds: int
    staked: int  # without the stakes that a void refunded


class PlayerResult(Struct, frozen=True):
    player: str
    as_punter: int
    as_banker: int
    net: int


class Unit(money.Totals, frozen=True, kw_only=True):
    unit: str
    by_day: list[money.Day]
    by_label: list[money.Label] | None  # None if some tables' labels were archived
    flows: list[money.Flow]
    volume: list[Volume]
    results: list[PlayerResult]  # the biggest winners and losers


class Running(Struct, frozen=True):
    """An estimate after so many rounds."""

    rounds: int
    estimate: Estimate


class Rate(Struct, frozen=True):
    pack: Pack
    unit: str | None
    rounds: int
    estimate: Estimate
    running: list[Running]


class PlayReport(Struct, frozen=True, kw_only=True):
    verdict: Literal["findings", "consistent", "too_little_data"]
    rounds: int
    voided: int
    tables: int
    first_round_at: str | None  # when it ended
    last_round_at: str | None
    open_rounds: list[OpenRound]  # where the export ends. They are in no figure.
    caveats: dict[CaveatCode, int]  # how many rounds' cards the operator may have known, by cause
    zone: str  # of every day and bucket
    local_from: str | None  # the period's ends in that zone, or else the times of the first and the last round
    local_to: str | None
    bucket: str
    balances: list[Balance]
    player_days: list[PlayerDay]
    units: list[Unit]
    win_rates: list[Rate]
    edges: list[Rate]
    bank_lengths: dict[int, int]
    bank_endings: dict[str, int]
    alpha: float
    tests: list[Test]
    selection: Selection


def build_report(
    export: Export, selection: Selection, tolerated_voids: float, *, zone: tzinfo, zone_name: str
) -> PlayReport:
    with plain_errors(export.place), load(export, selection) as warehouse:
        add_days(warehouse, zone)
        money.prepare(warehouse)
        return _report_on(warehouse, export, selection, tolerated_voids, zone, zone_name)


def _report_on(
    warehouse: Warehouse, export: Export, selection: Selection, tolerated_voids: float, zone: tzinfo, zone_name: str
) -> PlayReport:
    tests = battery.run_tests(warehouse, tolerated_voids)
    statuses = {test.status for test in tests}
    [[rounds, voided, tables, first, last, seconds]] = warehouse.sql("""
        SELECT count(*), count(void_reason), count(DISTINCT table_id),
               strftime(min(occurred_at), '%Y-%m-%dT%H:%M:%S.%gZ'), strftime(max(occurred_at), '%Y-%m-%dT%H:%M:%S.%gZ'),
               coalesce(epoch(max(occurred_at)) - epoch(min(occurred_at)), 0) FROM rounds""").fetchall()
    bucket = next((name for name, length in _BUCKETS.items() if seconds < POINTS * length), "week")
    with_labels = has_all_labels(export)
    pairs = warehouse.sql("SELECT pack, unit FROM dealt GROUP BY ALL ORDER BY count(*) DESC, unit, pack").fetchall()
    enough = any(test.test == "win_rate" and test.status == "consistent" for test in tests)
    still_open = _open_rounds(warehouse, export, selection)
    return PlayReport(
        verdict="findings" if "finding" in statuses else "consistent" if enough else "too_little_data",
        rounds=rounds,
        voided=voided,
        tables=tables,
        first_round_at=first,
        last_round_at=last,
        open_rounds=still_open,
        caveats=count_doubts(warehouse, export, span_of(selection.since, selection.until), still_open),
        zone=zone_name,
        local_from=_in_zone(selection.since or first, zone),
        local_to=_in_zone(selection.until or last, zone),
        bucket=bucket,
        balances=balances(warehouse, export, selection),
        player_days=player_days(warehouse, export, selection),
        units=[
            _unit(warehouse, unit, totals, _volume(warehouse, unit, bucket, zone), with_labels=with_labels)
            for unit, totals in money.by_unit(warehouse).items()
        ],
        win_rates=[_rate(warehouse, pack, None) for pack in sorted({pack for pack, _ in pairs}, reverse=True)],
        edges=[_rate(warehouse, pack, unit) for pack, unit in pairs],
        bank_lengths=dict(warehouse.sql("SELECT rounds, count(*) FROM tenures GROUP BY ALL ORDER BY 1").fetchall()),
        bank_endings=dict(
            warehouse.sql("SELECT reason, count(*) FROM tenures GROUP BY 1 ORDER BY 2 DESC, 1").fetchall()
        ),
        alpha=battery.ALPHA,
        tests=tests,
        selection=selection,
    )


def _open_rounds(warehouse: Warehouse, export: Export, selection: Selection) -> list[OpenRound]:
    """Those at the selected tables that began before the period's end."""
    selected = open_tables(warehouse, export, selection)
    found = [each for each in export.manifest.open_rounds() if each.table_id in selected]
    return [each for each in found if not selection.until or datetime.fromisoformat(each.started_at) < selection.until]


def _in_zone(time: datetime | str | None, zone: tzinfo) -> str | None:
    moment = datetime.fromisoformat(time) if isinstance(time, str) else time
    return None if moment is None else moment.astimezone(zone).isoformat(timespec="seconds")


def _volume(warehouse: Warehouse, unit: str, bucket: str, zone: tzinfo) -> list[Volume]:
    """Minutes and hours are counted from the start of their day, since some zones are half an hour off."""
    starts = {"week": "week_start", "day": "day_start"}
    start_of_bucket = starts.get(bucket, f"time_bucket(INTERVAL 1 {bucket}, occurred_at, day_start)")
    query = f"""
        SELECT epoch({start_of_bucket})::bigint, count(*), sum(if(winner NOTNULL, staked, 0))
        FROM rounds {ON_ITS_DAY} WHERE unit = ? GROUP BY 1 ORDER BY 1"""  # noqa: S608 (constants)
    return [
        Volume(start, datetime.fromtimestamp(start, zone).isoformat(), rounds, staked)
        for start, rounds, staked in warehouse.execute(query, [unit]).fetchall()
    ]


def _unit(warehouse: Warehouse, unit: str, totals: money.Totals, volume: list[Volume], *, with_labels: bool) -> Unit:
    by_player = """
        SELECT player, sum(punted), sum(banked), sum(punted + banked) FROM (
            SELECT player, returned - stake AS punted, 0 AS banked FROM bets WHERE unit = $unit
            UNION ALL SELECT banker, 0, bank_after - bank_before FROM rounds WHERE unit = $unit
            UNION ALL SELECT banker, 0, -rake FROM tenures WHERE unit = $unit AND rake > 0)
        GROUP BY player ORDER BY 4 DESC, player"""
    results = [
        PlayerResult(player=player, as_punter=as_punter, as_banker=as_banker, net=net)
        for player, as_punter, as_banker, net in warehouse.execute(by_player, {"unit": unit}).fetchall()
    ]
    return Unit(
        **asdict(totals),
        unit=unit,
        by_day=money.by_day(warehouse, unit),
        by_label=money.by_label(warehouse, unit) if with_labels else None,
        flows=money.largest_flows(warehouse, unit),
        volume=volume,
        results=results[:PLAYERS_AT_EACH_END] + results[PLAYERS_AT_EACH_END:][-PLAYERS_AT_EACH_END:],
    )


def _rate(warehouse: Warehouse, pack: Pack, unit: str | None) -> Rate:
    """With a unit, the bank's edge in it. Without, the punters' win rate, which counts no chips."""
    query = """
        SELECT count(*) OVER so_far AS n, sum(won) OVER so_far, sum(bank_after - bank_before) OVER so_far,
               sum(staked) OVER so_far, sum(staked::double ^ 2) OVER so_far
        FROM dealt WHERE pack = $pack AND unit = coalesce($unit, unit)
        WINDOW so_far AS (ORDER BY occurred_at, table_id, round ROWS UNBOUNDED PRECEDING)
        QUALIFY (count(*) OVER () - n) % (count(*) OVER () // $points + 1) = 0 ORDER BY n"""
    chance = CHANCE[pack]
    running = [
        Running(rounds, edge(gain, staked, squares, chance) if unit else win_rate(won, rounds, chance))
        for rounds, won, gain, staked, squares in warehouse.execute(
            query, {"pack": pack, "unit": unit, "points": POINTS}
        ).fetchall()
    ]
    return Rate(pack=pack, unit=unit, rounds=running[-1].rounds, estimate=running[-1].estimate, running=running)
