"""The commands that need the `analytics` extra, with their options and help."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from polish_bank_api.cli.frame import Command
from polish_bank_api.cli.options import FILE, GAME, json_option, period_options
from polish_bank_api.errors import UnusableError

if TYPE_CHECKING:
    from polish_bank_api.analytics.export.manifest import Format
    from polish_bank_api.bots import Style

format_option = click.option(
    "--format",
    type=click.Choice(["parquet", "csv", "jsonl", "delta"]),
    help="[default: what DIR holds; else parquet, or delta in S3]",
)


def require_extra() -> None:
    if not all(map(find_spec, ["deltalake", "duckdb", "jinja2", "matplotlib", "numpy", "pyarrow", "scipy"])):
        how = "In the checkout, run `make analytics`, or `pip install '.[analytics]'`."
        raise UnusableError(f"This command needs the analytics extra, polish-bank[analytics]. {how}")


@click.command(cls=Command)
@click.argument("place", metavar="DIR")
@format_option
@click.option("--compact", is_flag=True, help="Delta only: afterwards, merge each date's small files.")
def export(place: str, format: "Format | None", compact: bool) -> None:
    """Export history as datasets, to a folder or, as Delta, to s3://BUCKET/PREFIX.

    A second run adds only what is new, and a killed one is safe to repeat. It needs no secrets and only reads the
    database, so a replica will do.
    """
    require_extra()
    from polish_bank_api.cli.export import export

    export(place, format, compact)


@click.command(cls=Command)
@click.argument("place", metavar="DIR")
@click.option(
    "--out", "-o", type=FILE, help="Where to write the page.  [default: report.html, in DIR if that is a folder]"
)
@click.option(
    "--tolerated-voids",
    default=0.02,
    type=click.FloatRange(0, 1, min_open=True),
    metavar="SHARE",
    help="The share of rounds with bets that may be voided without a finding.",
)
@period_options
@click.option("--label", "labels", multiple=True, metavar="KEY:VALUE", help="Only tables with this label. Repeatable.")
@json_option
def report(
    place: str,
    out: Path | None,
    tolerated_voids: float,
    labels: tuple[str, ...],
    as_json: bool,
    **period: str | None,
) -> bool:
    """Total and plot an export's money, and test whether its cards are fair.

    Days are those of --zone. Exit 1 means that a test has a finding, and 2 that there was nothing to test.
    """
    require_extra()
    from polish_bank_api.cli.periods import ask_period
    from polish_bank_api.cli.report import report

    return report(place, out, tolerated_voids, ask_period(**period, aside=True), labels, as_json)


@click.command(cls=Command)
@click.option("--rounds", default=10_000, type=click.IntRange(1, 10**9), help="How many rounds in all.")
@click.option("--seed", default=0, help="The same seed and options give the same history.")
@click.option("--out", metavar="DIR", help="Write the datasets here, as `export` would.")
@format_option
@click.option("--database", is_flag=True, help="Append the play to a database that has no real play or webhook.")
@click.option(
    "--bot",
    "bots",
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
@click.option("--game", default="polish_bank/1", type=GAME, help="The game. The options below need polish_bank/2.")
@click.option("--min-buy-in", type=int, help="The fewest chips to join with.")
@click.option("--share-room", is_flag=True, default=None, help="Limit each bet to an equal share of the room.")
@click.option("--max-bank-rounds", type=int, help="The most rounds that one bank is dealt.")
@click.option("--rake-bps", type=int, help="The house's part of a bank's profit: 500 is 5%.")
@click.option("--idle-seconds", type=int, help="Close a table that is idle for this long. Bots never are.")
@json_option
def simulate(
    rounds: int,
    seed: int,
    out: str | None,
    format: "Format | None",
    database: bool,
    bots: "tuple[Style, ...]",
    rounds_per_table: int,
    as_json: bool,
    **rules: object,
) -> None:
    """Let bots play, and see how banks fare under some rules."""
    require_extra()
    from polish_bank_api.cli.simulate import simulate

    given = {name: value for name, value in rules.items() if value is not None}
    simulate(given, bots, rounds, rounds_per_table, seed, out, format, database, as_json)
