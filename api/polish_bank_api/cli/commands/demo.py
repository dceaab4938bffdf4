"""Watch bots play through the real API, or play with them."""

from contextlib import ExitStack

import click
import httpx
import msgspec

from polish_bank.games import Game
from polish_bank_api.access import api_keys, keys
from polish_bank_api.cli.frame import Command
from polish_bank_api.cli.options import GAME
from polish_bank_api.cli.terminal import say
from polish_bank_api.demo import among_bots, with_a_person
from polish_bank_api.demo.server import Json, serving
from polish_bank_api.disputes.story import story
from polish_bank_api.settings import database
from polish_bank_api.tables import state, views


@click.command(cls=Command)
@click.option("--play", is_flag=True, help="Take a seat yourself, in a browser. It prints the link.")
@click.option("--game", type=GAME, help="The game.  [default: polish_bank/1, or polish_bank/2 with --play]")
@click.option("--banks", type=click.IntRange(1, 1000), help="How many banks the bots play.  [default: 3]")
@click.option("--keep", is_flag=True, help="Let the bots play in your own database, for good, and not in a sandbox.")
def demo(play: bool, game: Game | None, banks: int | None, keep: bool) -> bool:
    """Watch bots play through the real API, or play with them.

    After their play, it rebuilds the table from its stored events, and shows that the two agree.
    """
    if play and (keep or banks):
        raise click.UsageError("--play lasts until you leave, in a sandbox. So it takes no --banks or --keep.")
    with ExitStack() as stack:
        key = None
        if keep:
            connection = stack.enter_context(database(create=True))
            key_id, key = api_keys.create_key(connection, "demo", ["play"])
            stack.callback(keys.revoke_key, connection, key_id)
        api = stack.enter_context(serving(key))
        if play:
            _host(api, game or "polish_bank/2")
            return True
        return _show(api, game or "polish_bank/1", banks or 3, keep)


def _host(api: httpx.Client, game: Game) -> None:
    table = with_a_person.open_table(api, game)
    say("Your seat is ready. Open this link in a browser:")
    say()
    say(with_a_person.link_to(table))
    say()
    say("The chips are not real. Press Ctrl-C to stop, and everything is deleted.")
    with_a_person.keep_company(table)
    say("You have left the table.")


def _show(api: httpx.Client, game: Game, banks: int, keep: bool) -> bool:
    table = among_bots.open_table(api, game)
    for line in story(among_bots.play(table, banks, is_sandbox=not keep)):
        say(line)

    served = api.get(table.path, params={"version": len(table.records)}).json()
    rebuilt = msgspec.json.decode(
        msgspec.json.encode(views.table_view(state.follow(served["id"], None, table.records)))
    )
    agree: bool = rebuilt == served
    say()
    say(f"{'Served by the API:':28}{_position(served)}")
    say(f"{f'Rebuilt from {len(table.records)} events:':28}{_position(rebuilt)}")
    say("The two agree, field for field." if agree else "THE TWO DIFFER.", colour="green" if agree else "red")
    if keep:
        say(f"Next: polish-bank replay {served['id']} --player bo")
    return agree


def _position(table: Json) -> str:
    seats = ", ".join(f"{seat['player']} {seat['chips']}" for seat in table["seats"])
    return f"version {table['version']}, {seats}, bank {table['bank']}"
