"""Let bots play, and see how banks fare under some rules."""

from contextlib import ExitStack
from typing import TYPE_CHECKING

import click
import msgspec

from polish_bank import Rules
from polish_bank_api.access import rotation
from polish_bank_api.bots import Style
from polish_bank_api.cli.extras import require_analytics
from polish_bank_api.cli.frame import Command
from polish_bank_api.cli.options import GAME, format_option, json_option
from polish_bank_api.cli.terminal import progress_bar, say, say_json
from polish_bank_api.errors import UnusableError
from polish_bank_api.log import commands
from polish_bank_api.postgres.connect import connect
from polish_bank_api.settings import database_url, read_settings
from polish_bank_api.webhooks import storage
from polish_bank_api.words import counted

if TYPE_CHECKING:
    from polish_bank_api.analytics.export.manifest import Format
    from polish_bank_api.analytics.simulate.tally import Estimate, Summary


FEW_BANKS = 30


@click.command(cls=Command)
@click.option("--rounds", default=10_000, type=click.IntRange(1, 10**9), help="How many rounds in all.")
@click.option("--seed", default=0, help="The same seed and options give the same history.")
@click.option("--out", metavar="DIR", help="Write the datasets here, as `export` would.")
@format_option
@click.option(
    "--database", "fill_database", is_flag=True, help="Append the play to a database that has no real play or webhook."
)
@click.option(
    "--bot",
    "styles",
    multiple=True,
    type=click.Choice(["timid", "bold", "random"]),
    help="A player's style; once for each player.  [default: one of each]",
)
@click.option(
    "--rounds-per-table", default=500, type=click.IntRange(1, 100_000), help="A table closes after this many."
)
@click.option("--pack", default=52, type=click.Choice([52, 32]), help="The number of cards.")
@click.option("--deposit", default=100, help="What a banker puts up.")
@click.option("--min-bet", default=1, help="The smallest bet.")
@click.option("--max-bet", type=int, help="The largest bet.")
@click.option("--seats", default=8, help="The seats at a table.")
@click.option("--turn-seconds", type=int, help="Give tables a clock, which then cuts one round in twenty.")
@click.option("--unit", default="chips", help="What one chip is.")
@click.option("--game", default="polish_bank/1", type=GAME, help="The game. The options below need game 2 or 3.")
@click.option("--min-buy-in", type=int, help="The fewest chips to join with.")
@click.option("--share-room", is_flag=True, default=None, help="Limit each bet to an equal share of the room.")
@click.option("--max-bank-rounds", type=int, help="The most rounds that one bank is dealt.")
@click.option("--rake-bps", type=int, help="The house's part of a bank's profit: 500 is 5%.")
@click.option("--idle-seconds", type=int, help="Close a table that is idle for this long. Bots never are.")
@click.option("--betting-seconds", type=int, help="Game 3: how long the betting lasts.")
@json_option
def simulate(
    rounds: int,
    seed: int,
    out: str | None,
    format: "Format | None",
    fill_database: bool,
    styles: tuple[Style, ...],
    rounds_per_table: int,
    as_json: bool,
    **rule_options: object,
) -> None:
    """Let bots play, and see how banks fare under some rules."""
    require_analytics()
    from polish_bank_api.analytics.export.places import parse_place
    from polish_bank_api.analytics.simulate import simulator

    rules_given = {name: value for name, value in rule_options.items() if value is not None}
    try:
        rules = msgspec.convert(rules_given, Rules)
    except ValueError as error:
        raise UnusableError(f"Those rules are not allowed: {error}.") from None
    default: tuple[Style, ...] = ("timid", "bold", "random")
    styles = styles or default[: rules.seats]
    if not 2 <= len(styles) <= rules.seats:
        raise UnusableError(f"Give --bot from 2 to {rules.seats} times: once for each player.")
    place = None if out is None else parse_place(out)
    with ExitStack() as stack:
        target = None
        if fill_database:
            settings = read_settings()
            target = stack.enter_context(database_url(settings, create=True)), settings.secrets_file
            connection = stack.enter_context(connect(target[0]))
            rotation.require_matching(connection, settings.secrets_file)
            if commands.has_another_actor(connection, simulator.ACTOR) or storage.any_exist(connection):
                raise UnusableError(
                    "This database has real play or a webhook, and a wallet could take simulated cash-outs for real "
                    "ones. Simulate into a database of its own, or into a folder with --out."
                )
        size = {"rounds": rounds, "rounds_per_table": rounds_per_table, "seed": seed}
        plan = simulator.Plan(rules=rules, styles=styles, **size, out=place, format=format, database=target)
        summary = simulator.simulate(plan, stack.enter_context(progress_bar("Simulating"))).summary(rules)
    if as_json:
        say_json(summary)
    else:
        _tell(summary, rules, styles)


def _tell(summary: "Summary", rules: Rules, styles: tuple[Style, ...]) -> None:
    def against_exact(estimate: "Estimate") -> str:
        return f"{estimate.observed:.2%} (exact {estimate.exact:.2%}; chance allows ± {estimate.margin:.2%})"

    players = ", ".join(styles)
    say(f"{counted(summary.rounds, 'round')} with {rules.pack} cards and a deposit of {rules.deposit}: {players}.")
    say(f"The punters win   {against_exact(summary.punters_win)}")
    say(f"The bank's edge   {against_exact(summary.bank_edge)}")
    if summary.unfinished_banks:
        left_out = counted(summary.unfinished_banks, "bank")
        say(f"Left out, as too long to play to the end: {left_out}. Raise --rounds-per-table.", colour="yellow")
    if (profit := summary.bank_profit) is None:
        return
    if summary.banks < FEW_BANKS:
        say("So few banks give only a rough idea. Raise --rounds.", colour="yellow")
    say(f"Of {counted(summary.banks, 'bank')}, {summary.broke:.1%} broke and {summary.tripled:.1%} tripled.")
    spread = f"median {summary.median_rounds}, longest {summary.longest_rounds}"
    say(f"A bank lasts      {summary.mean_rounds:.1f} rounds ({spread})")
    worth = f"{profit.observed:+,.1f} ± {profit.margin:,.1f} {rules.unit}"
    say(f"Holding it earns  {worth}, which is {profit.observed / rules.deposit:.1%} of the deposit")
    if rules.rake_bps:
        say(f"The house takes   {summary.rake_per_bank:,.1f} {rules.unit} a bank; the earnings above are after that")
