"""Total the whole room's balances, buy-ins, cash-outs and rake."""

import click
import msgspec

from polish_bank_api.cli.frame import Command
from polish_bank_api.cli.options import csv_option, json_option, period_options
from polish_bank_api.cli.periods import ask_period
from polish_bank_api.cli.terminal import say, say_csv, say_json
from polish_bank_api.postgres.queries import ask
from polish_bank_api.projections import following, movements
from polish_bank_api.settings import database
from polish_bank_api.statements import room


@click.command(cls=Command)
@period_options
@csv_option
@json_option
def totals(as_csv: bool, as_json: bool, **times: str | None) -> None:
    """Total the whole room's balances, buy-ins, cash-outs and rake.

    The closing balance is what the room owes its players: their chips, stakes and banks on all tables.
    """
    if as_csv and as_json:
        raise click.UsageError("Give --csv or --json, not both.")
    period = ask_period(**times, aside=as_csv or as_json)
    with database() as connection:
        ask(connection, following.catch_up, movements.PROJECTION)
        found = ask(connection, room.totals, period.since, period.until)
    if as_json:
        say_json(found)
    elif as_csv:
        lines = ((found.since, found.until, *msgspec.structs.astuple(unit)) for unit in found.units)
        say_csv(["from", "to", *room.UnitTotals.__struct_fields__], lines)
    else:
        say(f"Totals of the room. {period.in_words()}:")
        if not found.units:
            say("No chips on any table, and no transfers.")
        for unit in found.units:
            _tell(unit)


def _tell(unit: room.UnitTotals) -> None:
    say()
    say(f"In {unit.unit}:")
    say(f"  Opening balance {unit.opening:>16,}")
    say(f"  Bought in       {unit.bought_in:>+16,}")
    say(f"  Cashed out      {-unit.cashed_out:>+16,}")
    say(f"  Rake            {-unit.rake:>+16,}")
    say(f"  Closing balance {unit.closing:>16,}")
