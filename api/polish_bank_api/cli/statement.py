"""`statement`: one player's money in a period."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import tzinfo
from typing import Literal

import msgspec

from polish_bank.bookkeeping import Account
from polish_bank_api.cli.periods import AskedPeriod, local
from polish_bank_api.cli.terminal import counted, say, say_json
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.projections import following, movements, seatings
from polish_bank_api.projections.movements import MovementSearch
from polish_bank_api.settings import database_and_url, reading
from polish_bank_api.spreadsheets import FORMULA_START
from polish_bank_api.statements import totals as statements
from polish_bank_api.statements.totals import Movement, Statement, UnitStatement

Output = Literal["text", "csv", "json"]

PAGE = 10_000


def statement(player: str, period: AskedPeriod, output: Output, every_movement: bool) -> None:
    async def read(pool: Pool) -> tuple[Statement, list[Movement], list[str]]:
        for follower in movements, seatings:
            await following.catch_up(pool, follower)
        totals = await statements.statement(pool, player, period.since, period.until, patient=True)
        if not (every_movement or output == "text"):
            return totals, [], []
        alike = (await statements.players_like(pool, player, patient=True)).players
        return totals, await _movements(pool, player, period, None if every_movement else "wallet"), alike

    with database_and_url() as (url, _):
        totals, rows, alike = reading(url, read)
    if output == "json":
        say_json(rows if every_movement else totals)
    elif output == "csv" and every_movement:
        _write_csv(Movement.__struct_fields__, map(msgspec.structs.astuple, rows))
    elif output == "csv":
        lines = (
            (
                player,
                totals.since,
                totals.until,
                unit.unit,
                *unit.totals().values(),
                " ".join(each.table_id for each in unit.tables),
            )
            for unit in totals.units
        )
        _write_csv(["player", "from", "to", *UnitStatement.__struct_fields__], lines)
    else:
        say(f"Statement of {player}. {period.in_words()}:")
        if not totals.units:
            say("No chips on any table, and no movements. A player's id is compared exactly.")
        if not totals.units and (others := [each for each in alike if each != player]):
            say(f"Similar ids: {', '.join(map(repr, others))}.")
        for unit in totals.units:
            _tell_unit(unit, [row for row in rows if row.unit == unit.unit], period.zone, every_movement)


async def _movements(pool: Pool, player: str, period: AskedPeriod, account: Account | None) -> list[Movement]:
    search = MovementSearch(player=player, since=period.since, until=period.until, account=account)
    rows: list[Movement] = []
    cursor, has_more = None, True
    while has_more:
        page = await statements.list_movements(pool, search, cursor, PAGE, patient=True)
        rows, cursor, has_more = rows + page.items, page.cursor, page.has_more
    return rows


def _tell_unit(unit: UnitStatement, rows: list[Movement], zone: tzinfo, every_movement: bool) -> None:
    say()
    say(f"In {unit.unit}:")
    say(f"  On the tables at the start {unit.opening:>16,}")
    say(f"  Bought in                  {unit.bought_in:>+16,}")
    say(f"  Cashed out                 {-unit.cashed_out:>+16,}")
    say(f"  Won or lost, after rake    {unit.net:>+16,}")
    say(f"    of which rake            {-unit.rake:>+16,}")
    say(f"  On the tables at the end   {unit.closing:>16,}")
    for each in unit.tables:
        say(f"    {each.chips:,} at table {each.table_id}")
    say()
    if every_movement:
        say(counted(len(rows), "movement"))
    else:
        say(f"{counted(len(rows), 'transfer')}, as the wallet should show them")
    for row in rows:
        account = f"{row.account:7}" if every_movement else ""
        reference = "" if row.reference is None else f"  reference {row.reference}"
        place = f"table {row.table_id}  version {row.version}"
        say(f"  {local(row.occurred_at, zone)}  {account}{row.amount:>+12,}  {place}{reference}")


def _write_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(
        [f"'{cell}" if isinstance(cell, str) and re.match(FORMULA_START, cell) else cell for cell in row]
        for row in rows
    )
    sys.stdout.buffer.write(text.getvalue().encode("utf-8-sig"))  # without the mark, Excel misreads UTF-8
