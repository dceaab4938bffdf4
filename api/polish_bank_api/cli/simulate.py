"""`simulate`: letting bots play, and telling how the banks fared."""

from contextlib import ExitStack

import msgspec

from polish_bank import Rules
from polish_bank_api.access import rotation
from polish_bank_api.analytics.export.manifest import Format
from polish_bank_api.analytics.export.places import parse_place
from polish_bank_api.analytics.simulate import simulator as simulator
from polish_bank_api.analytics.simulate.tally import Estimate, Summary
from polish_bank_api.bots import Style
from polish_bank_api.cli.terminal import counted, progress_bar, say, say_json
from polish_bank_api.errors import UnusableError
from polish_bank_api.log import commands
from polish_bank_api.play import games
from polish_bank_api.postgres.connect import connect
from polish_bank_api.settings import database_url, read_settings
from polish_bank_api.webhooks import storage

FEW_BANKS = 30


def simulate(
    rules_given: dict[str, object],
    styles: tuple[Style, ...],
    rounds: int,
    rounds_per_table: int,
    seed: int,
    out: str | None,
    format: Format | None,
    fill_database: bool,
    as_json: bool,
) -> None:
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
            if rules.game not in games.enabled(connection):
                raise UnusableError(games.why_not_enabled(rules.game))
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


def _tell(summary: Summary, rules: Rules, styles: tuple[Style, ...]) -> None:
    def against_exact(estimate: Estimate) -> str:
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
