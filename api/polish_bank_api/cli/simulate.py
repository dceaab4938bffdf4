"""`export`, `report` and `simulate`."""

import gc
from contextlib import ExitStack
from pathlib import Path

import msgspec

from polish_bank import Rules
from polish_bank_api.analytics.bots import Style
from polish_bank_api.analytics.formats import Format
from polish_bank_api.analytics.tally import Estimate, Summary
from polish_bank_api.cli.settings import database, database_url, read_settings
from polish_bank_api.cli.terminal import counted, progress_bar, say, say_json
from polish_bank_api.errors import UnusableError
from polish_bank_api.service import rotation
from polish_bank_api.store import games
from polish_bank_api.store.connect import connect

FEW_BANKS = 30
_VERDICTS = {
    "findings": "Some results need explaining:",
    "consistent": "No findings: the cards are consistent with chance.",
    "too_little_data": "No findings, but there is too little data to tell.",
}


def export(folder: Path, format: Format | None) -> None:
    from polish_bank_api.analytics.export import export

    gc.set_threshold(100_000)  # records and rows are many, short-lived and free of cycles
    with database() as connection, progress_bar("Exporting") as progress:
        records = export(connection, folder, format, progress)
    say(f"Exported {counted(records, 'new record')} to {folder}.")


def report(folder: Path, out: Path | None, tolerated_voids: float, as_json: bool) -> bool:
    from polish_bank_api.analytics.page import render
    from polish_bank_api.analytics.report import build_report
    from polish_bank_api.analytics.warehouse import open_export

    result, out = build_report(open_export(folder), tolerated_voids), out or folder / "report.html"
    out.write_text(render(result), encoding="utf-8")
    say(f"Wrote {out}, on {counted(result.rounds, 'round')}.", err=as_json)
    if as_json:
        say_json(result)
        return result.verdict != "findings"
    say(_VERDICTS[result.verdict])
    for test in result.tests:
        if test.status == "finding":
            about = ", ".join(filter(None, [test.description, test.player, test.pack and f"{test.pack} cards"]))
            gap = "" if test.observed is None else f"{test.observed:.2%} against {test.expected:.2%}, "
            say(f"  {about}: {gap}adjusted p = {test.adjusted_p_value:.2g}", colour="red")
    return result.verdict != "findings"


def simulate(
    rules_given: dict[str, object],
    styles: tuple[Style, ...],
    rounds: int,
    rounds_per_table: int,
    seed: int,
    out: Path | None,
    format: Format | None,
    fill_database: bool,
    as_json: bool,
) -> None:
    from polish_bank_api.analytics.simulate import Plan, simulate

    try:
        rules = msgspec.convert(rules_given, Rules)
    except ValueError as error:
        raise UnusableError(f"Those rules are not allowed: {error}.") from None
    default: tuple[Style, ...] = ("timid", "bold", "random")
    styles = styles or default[: rules.seats]
    if not 2 <= len(styles) <= rules.seats:
        raise UnusableError(f"Give --bot from 2 to {rules.seats} times: once for each player.")
    with ExitStack() as stack:
        target = None
        if fill_database:
            settings = read_settings()
            target = stack.enter_context(database_url(settings, create=True)), settings.secrets_file
            connection = stack.enter_context(connect(target[0]))
            rotation.require_matching(connection, settings.secrets_file)
            if rules.game not in games.enabled(connection):
                raise UnusableError(games.why_not_enabled(rules.game))
        size = {"rounds": rounds, "rounds_per_table": rounds_per_table, "seed": seed}
        plan = Plan(rules=rules, styles=styles, **size, out=out, format=format, database=target)
        summary = simulate(plan, stack.enter_context(progress_bar("Simulating"))).summary(rules)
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
