"""Tell a table's history move by move, with balances, deadlines and refusals."""

from collections.abc import Iterable
from contextlib import closing
from datetime import UTC
from uuid import UUID

import click

from polish_bank import Record, read_record
from polish_bank_api.cli.frame import Command
from polish_bank_api.cli.options import ROUND
from polish_bank_api.cli.terminal import say
from polish_bank_api.cli.times import find_zone
from polish_bank_api.disputes.stored import stored_rows
from polish_bank_api.disputes.story import story
from polish_bank_api.log import commands
from polish_bank_api.settings import database
from polish_bank_api.tables import state


@click.command(cls=Command)
@click.argument("table", type=click.UUID)
@click.option("--round", type=ROUND, metavar="N", help="Only this round.")
@click.option("--player", help="Only what concerns this player, through to their cash-out.")
@click.option("--zone", help="Show times in this zone, such as Europe/Warsaw.  [default: UTC]")
def replay(table: UUID, round: int | None, player: str | None, zone: str | None) -> None:
    """Tell a table's history move by move, with balances, deadlines and refusals."""
    table_id, shown_in = str(table), UTC if zone is None else find_zone(zone)
    with (
        database() as connection,
        connection.transaction(),
        stored_rows(connection, table_id, round) as rows,
    ):
        try:
            records: Iterable[Record] = (read_record(row.record) for row in rows)
            if round is None:
                remarks = commands.remarks_at_table(connection, table_id)
            else:
                records = list(records)
                remarks = commands.remarks_in_round(connection, round, records[0], records[-1])
            with closing(remarks):
                lines = story(records, remarks, player, shown_in)
                say(next(lines, f"{player} took no part in that."))
                for line in lines:
                    say(line)
        except ValueError as error:
            raise state.unreadable(table_id, error) from None
