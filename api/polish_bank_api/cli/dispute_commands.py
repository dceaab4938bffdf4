"""The options and help of the commands that settle a dispute."""

from pathlib import Path
from uuid import UUID

import click

from polish_bank_api.cli.analytics_commands import require_extra
from polish_bank_api.cli.frame import Command
from polish_bank_api.cli.options import FILE, json_option, period_options

ROUND = click.IntRange(1, 2**53 - 1)


@click.command(cls=Command)
@click.option("--player", help="Rounds that this player banked or bet in.")
@period_options
@click.option("--table", type=click.UUID, help="Only at this table.")
@click.option("--limit", default=100, type=click.IntRange(1, 100_000), help="The most to show of each kind.")
@json_option
def rounds(player: str | None, table: UUID | None, limit: int, as_json: bool, **period: str | None) -> None:
    """Find a player's rounds and refused commands.

    A round matches if it was open at any time in the period.
    """
    from polish_bank_api.cli.find import rounds
    from polish_bank_api.cli.periods import ask_period

    rounds(player, str(table) if table else None, ask_period(**period, aside=as_json), limit, as_json)


@click.command(cls=Command)
@click.option("--player", required=True, help="Whose statement it is.")
@period_options
@click.option("--movements", is_flag=True, help="List every movement of chips. With --csv or --json, only those.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, for a spreadsheet.")
@json_option
def statement(player: str, movements: bool, as_csv: bool, as_json: bool, **period: str | None) -> None:
    """Total a player's buy-ins, cash-outs and results over all tables."""
    from polish_bank_api.cli.periods import ask_period
    from polish_bank_api.cli.statement import statement

    if as_csv and as_json:
        raise click.UsageError("Give --csv or --json, not both.")
    asked = ask_period(**period, aside=as_csv or as_json)
    statement(player, asked, "csv" if as_csv else "json" if as_json else "text", movements)


@click.command(cls=Command)
@click.argument("table", type=click.UUID)
@click.option("--round", type=ROUND, metavar="N", help="Only this round.")
@click.option("--player", help="Only what concerns this player, through to their cash-out.")
@click.option("--zone", help="Show times in this zone, such as Europe/Warsaw.  [default: UTC]")
def replay(table: UUID, round: int | None, player: str | None, zone: str | None) -> None:
    """Tell a table's history move by move, with balances, deadlines and refusals."""
    from polish_bank_api.cli.find import replay

    replay(str(table), round, player, zone)


@click.command(cls=Command)
@click.argument("table", type=click.UUID)
@click.option("--round", type=ROUND, metavar="N", help="Only this round.")
@click.option("--out", "-o", type=FILE, help="Write to this file, and not to stdout.")
def evidence(table: UUID, round: int | None, out: Path | None) -> None:
    """Print a table's records and receipts, for `verify`."""
    from polish_bank_api.cli.find import evidence

    evidence(str(table), round, out)


@click.command(cls=Command)
@click.argument("file", type=FILE)
@click.option("--keys", required=True, type=FILE, metavar="JWKS", help="Your copy of /.well-known/jwks.json.")
@click.option(
    "--receipt",
    "receipts",
    multiple=True,
    type=FILE,
    help="A receipt or an answer that the player kept, which the evidence must bear out. Repeat for several.",
)
@click.option("--html", type=FILE, metavar="OUT", help="Also write a page that shows the round, and checks it again.")
@json_option
def verify(file: Path, keys: Path, receipts: tuple[Path, ...], html: Path | None, as_json: bool) -> bool:
    """Check an evidence file, with no database, network or secret.

    It checks the hash chain, the receipts, the seed and the shuffle, and decides every command again. Exit 1 means
    that it failed, or stops inside a round. A file may be up to 64 MiB.
    """
    from polish_bank_api.cli.prove import verify

    return verify(file, keys, receipts, html, as_json)


@click.command(cls=Command)
@click.option("--table", type=click.UUID, help="Only this table.")
@click.option("--keys", type=FILE, metavar="JWKS", help="The public keys to trust.  [default: from the secrets]")
@click.option(
    "--checkpoint",
    "checkpoints",
    multiple=True,
    type=FILE,
    help="A checkpoint that was kept, whose records must all be there unchanged. Repeat for several.",
)
@click.option("--rebuild", is_flag=True, help="Rebuild any look-ups that differ from the log. Commands wait meanwhile.")
@click.option("--export", metavar="DIR", help="Audit this export, and not the database. It needs --keys.")
@click.option(
    "--processes", type=click.IntRange(1, 1024), help="How many share the work.  [default: one for each core]"
)
@json_option
def audit(
    table: UUID | None,
    keys: Path | None,
    checkpoints: tuple[Path, ...],
    rebuild: bool,
    export: str | None,
    processes: int | None,
    as_json: bool,
) -> bool:
    """Verify every history in the database and its look-ups, or in an export and its datasets."""
    from polish_bank_api.cli.audit import audit_database, audit_export

    if table and checkpoints:
        raise click.UsageError("A checkpoint covers every table, so --checkpoint does not go with --table.")
    if export is None:
        return audit_database(str(table) if table else None, keys, checkpoints, rebuild, processes, as_json)
    if table or rebuild:
        raise click.UsageError("--table and --rebuild are for the database, so they do not go with --export.")
    if keys is None:
        raise click.UsageError("--export needs --keys: your own copy of /.well-known/jwks.json.")
    require_extra()
    return audit_export(export, keys, checkpoints, processes, as_json)


@click.command(cls=Command)
@click.argument("url")
@click.option("--keys", required=True, type=FILE, metavar="JWKS", help="Your copy of /.well-known/jwks.json.")
@click.option("--state", required=True, type=FILE, help="Holds the latest checkpoint. The first run creates it.")
def witness(url: str, keys: Path, state: Path) -> bool:
    """Check that a server's history has only grown since the last run.

    URL is the server's address. This needs no API key or database, so run it regularly on a machine that the operator
    does not control. Exit 1 means that history was changed or cut short, and 2 that nothing could be checked.
    """
    from polish_bank_api.cli.witness import witness

    return witness(url, keys, state)


COMMANDS = [rounds, statement, replay, evidence, verify, audit, witness]
