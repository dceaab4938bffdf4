"""`rounds`, `replay` and `evidence`: from a complaint to the record."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC
from itertools import chain
from pathlib import Path

import msgspec

from polish_bank import Record, read_record
from polish_bank.evidence import write_evidence
from polish_bank.files import MAX_FILE_BYTES, as_ascii
from polish_bank_api.cli.periods import AskedPeriod, local
from polish_bank_api.cli.terminal import counted, say, say_json
from polish_bank_api.cli.times import find_zone
from polish_bank_api.disputes.sentences import card
from polish_bank_api.disputes.story import story
from polish_bank_api.errors import UnusableError
from polish_bank_api.log import commands, history
from polish_bank_api.log.records import StoredRecord
from polish_bank_api.log.search import Search
from polish_bank_api.postgres.connect import Connection
from polish_bank_api.postgres.pool import Pool
from polish_bank_api.postgres.standby import await_standby
from polish_bank_api.projections import following, round_spans
from polish_bank_api.settings import database_and_url, reading
from polish_bank_api.tables import queries, state, views


def rounds(player: str | None, table_id: str | None, period: AskedPeriod, limit: int, as_json: bool) -> None:
    wanted = Search(
        table_id=table_id, player=player, since=period.since, until=period.until, overlaps=True, refused=True
    )

    async def search(pool: Pool) -> tuple[views.Page[views.Round], views.Page[views.LoggedCommand]]:
        if wanted.needs_spans:
            await following.catch_up(pool, round_spans)
        found = await queries.list_rounds(pool, wanted, None, limit, patient=True)
        return found, await queries.list_commands(pool, wanted, None, limit)

    with database_and_url() as (url, _):
        found, refused = reading(url, search)
    if as_json:
        more = found.has_more or refused.has_more
        return say_json({"rounds": found.items, "refused": refused.items, "has_more": more})

    say(f"{period.in_words()}:")
    say()
    say(counted(len(found.items), "round"))
    for each in found.items:
        say(f"  {local(each.started_at, period.zone)}  table {each.table_id}  round {each.round}")
        say(f"      {_outcome(each, player)}")
    say()
    say(counted(len(refused.items), "refused command"))
    for command in refused.items:
        say(f"  {local(command.occurred_at, period.zone)}  table {command.table_id}  version {command.version}")
        say(f"      {command.command} {msgspec.json.encode(command.request).decode()}")
        say(f"      {command.code}: {command.detail}")
    if found.has_more or refused.has_more:
        say()
        say("There are more. Narrow the search, or raise --limit.")
    elif found.items:
        last = f"{found.items[-1].table_id} --round {found.items[-1].round}"
        say()
        say(f"Next: polish-bank replay {last}")
        say(f"      polish-bank evidence {last} > evidence.json")
    return None


def replay(table_id: str, round: int | None, player: str | None, zone_name: str | None) -> None:
    zone = UTC if zone_name is None else find_zone(zone_name)
    with (
        database_and_url() as (url, connection),
        connection.transaction(),
        _stored(url, connection, table_id, round) as rows,
    ):
        try:
            records: Iterable[Record] = (read_record(row.record) for row in rows)
            if round is None:
                refusals = commands.refusals_at_table(connection, table_id)
            else:
                records = list(records)
                refusals = commands.refusals_in_round(connection, round, records[0], records[-1])
            with closing(refusals):
                lines = story(records, refusals, player, zone)
                say(next(lines, f"{player} took no part in that."))
                for line in lines:
                    say(line)
        except ValueError as error:
            raise state.unreadable(table_id, error) from None


def evidence(table_id: str, round: int | None, out: Path | None) -> None:
    with database_and_url() as (url, connection):
        with _stored(url, connection, table_id, round) as rows:
            data = _as_evidence(rows)
        await_standby(connection)
    if out:
        out.write_bytes(data)
    else:
        sys.stdout.buffer.write(data)


def _as_evidence(rows: Iterator[StoredRecord | history.EventRow]) -> bytes:
    records, receipts, size = [], [], 0
    for row in rows:
        records.append(row.record)
        receipts += [row.receipt] if row.receipt else []
        size += len(as_ascii(row.record)) + len(row.receipt or "") + 8
        if size > MAX_FILE_BYTES:
            advice = "Ask for one --round, or check it in place with `polish-bank audit --table`."
            raise UnusableError(f"This history is past the limit of {MAX_FILE_BYTES // 2**20} MiB. {advice}")
    return write_evidence(records, receipts)


@contextmanager
def _stored(
    url: str, connection: Connection, table_id: str, round: int | None
) -> Iterator[Iterator[StoredRecord | history.EventRow]]:
    """A table's rows, or one round's."""
    if round is not None:
        yield iter(reading(url, lambda pool: queries.round_records(pool, table_id, round)))
        return
    rows = history.rows_of_table(connection, table_id)
    try:
        if (first := next(rows, None)) is None:
            raise state.table_not_found()
        yield chain([first], rows)
    finally:
        rows.close()


def _outcome(round: views.Round, player: str | None) -> str:
    if round.banker_card and round.punter_cards:
        cards = f"{card(round.banker_card)} against {' '.join(map(card, round.punter_cards))}"
        outcome = f"The {round.winner} won, {cards}."
    else:
        outcome = f"Voided ({round.void_reason})." if round.void_reason else "Still open."
    for bet in round.bets:
        if player in (None, bet.player):
            outcome += f" {bet.player} staked {bet.stake}{'' if bet.returned is None else f' and got {bet.returned}'}."
    after = "" if round.bank_after is None else f", then {round.bank_after}"
    return f"{outcome} {round.banker}'s bank was {round.bank_before}{after}."
