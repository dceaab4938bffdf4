"""Total a player's buy-ins, cash-outs and results over all tables."""

from datetime import tzinfo

import click
import msgspec

from polish_bank.bookkeeping import Account
from polish_bank_api.cli.frame import Command
from polish_bank_api.cli.options import csv_option, json_option, period_options
from polish_bank_api.cli.periods import AskedPeriod, ask_period, local
from polish_bank_api.cli.terminal import say, say_csv, say_json
from polish_bank_api.postgres.connect import Connection
from polish_bank_api.postgres.queries import ask
from polish_bank_api.projections import following, movements, seatings
from polish_bank_api.settings import database
from polish_bank_api.statements.movements import Movement, MovementSearch, list_movements
from polish_bank_api.statements.players import players_like
from polish_bank_api.statements.totals import UnitStatement
from polish_bank_api.statements.totals import statement as sum_up
from polish_bank_api.words import counted

PAGE = 10_000


@click.command(cls=Command)
@click.option("--player", required=True, help="Whose statement it is.")
@period_options
@click.option(
    "--movements",
    "every_movement",
    is_flag=True,
    help="List every movement of chips. With --csv or --json, only those.",
)
@csv_option
@json_option
def statement(player: str, every_movement: bool, as_csv: bool, as_json: bool, **times: str | None) -> None:
    """Total a player's buy-ins, cash-outs and results over all tables."""
    if as_csv and as_json:
        raise click.UsageError("Give --csv or --json, not both.")
    period = ask_period(**times, aside=as_csv or as_json)
    with database() as connection:
        for projection in movements.PROJECTION, seatings.PROJECTION:
            ask(connection, following.catch_up, projection)
        totals = ask(connection, sum_up, player, period.since, period.until)
        rows, alike = [], []
        if every_movement or not (as_csv or as_json):
            rows = _movements(connection, player, period, None if every_movement else "wallet")
            alike = ask(connection, players_like, player).players
    if as_json:
        say_json(rows if every_movement else totals)
    elif as_csv and every_movement:
        say_csv(Movement.__struct_fields__, map(msgspec.structs.astuple, rows))
    elif as_csv:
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
        say_csv(["player", "from", "to", *UnitStatement.__struct_fields__], lines)
    else:
        say(f"Statement of {player}. {period.in_words()}:")
        if not totals.units:
            say("No chips on any table, and no movements. A player's id is compared exactly.")
        if not totals.units and (others := [each for each in alike if each != player]):
            say(f"Similar ids: {', '.join(map(repr, others))}.")
        for unit in totals.units:
            _tell_unit(unit, [row for row in rows if row.unit == unit.unit], period.zone, every_movement)


def _movements(connection: Connection, player: str, period: AskedPeriod, account: Account | None) -> list[Movement]:
    search = MovementSearch(player=player, since=period.since, until=period.until, account=account)
    rows: list[Movement] = []
    cursor, has_more = None, True
    while has_more:
        page = ask(connection, list_movements, search, cursor, PAGE)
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
