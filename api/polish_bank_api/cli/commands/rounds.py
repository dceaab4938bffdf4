"""Find a player's rounds and refused commands."""

from uuid import UUID

import click
import msgspec

from polish_bank_api.cli.frame import Command
from polish_bank_api.cli.options import json_option, period_options
from polish_bank_api.cli.periods import ask_period, local
from polish_bank_api.cli.terminal import say, say_json
from polish_bank_api.disputes.commands import list_commands
from polish_bank_api.disputes.rounds import Round, list_rounds
from polish_bank_api.disputes.sentences import card
from polish_bank_api.log.search import Search
from polish_bank_api.postgres.queries import ask
from polish_bank_api.projections import following
from polish_bank_api.projections.rounds import PROJECTION
from polish_bank_api.settings import database
from polish_bank_api.words import counted


@click.command(cls=Command)
@click.option("--player", help="Rounds that this player banked or bet in.")
@period_options
@click.option("--table", type=click.UUID, help="Only at this table.")
@click.option("--limit", default=100, type=click.IntRange(1, 100_000), help="The most to show of each kind.")
@json_option
def rounds(player: str | None, table: UUID | None, limit: int, as_json: bool, **times: str | None) -> None:
    """Find a player's rounds and refused commands.

    A round matches if it was open at any time in the period.
    """
    period = ask_period(**times, aside=as_json)
    table_id = str(table) if table else None
    wanted = Search(
        table_id=table_id, player=player, since=period.since, until=period.until, overlaps=True, refused=True
    )
    with database() as connection:
        ask(connection, following.catch_up, PROJECTION)
        found, refused = (
            ask(connection, list_rounds, wanted, None, limit),
            ask(connection, list_commands, wanted, None, limit),
        )
    if as_json:
        more = found.has_more or refused.has_more
        say_json({"rounds": found.items, "refused": refused.items, "has_more": more})
        return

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


def _outcome(round: Round, player: str | None) -> str:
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
