"""Kinds of option that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from polish_bank.games import GAMES
from polish_bank.values import MAX_EXACT

Command = TypeVar("Command", bound=Callable[..., object])

FILE = click.Path(dir_okay=False, path_type=Path)
GAME = click.Choice(list(GAMES))
ROUND = click.IntRange(1, MAX_EXACT)
format_option = click.option(
    "--format",
    type=click.Choice(["parquet", "csv", "jsonl", "delta"]),
    help="[default: what DIR holds; else parquet, or delta in S3]",
)
csv_option = click.option("--csv", "as_csv", is_flag=True, help="Print CSV, for a spreadsheet.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")


def period_options(command: Command) -> Command:
    """The command gets `since`, `until`, `on` and `zone`."""
    options = [
        click.option("--from", "since", metavar="TIME", help='Such as "yesterday 21:30" or "2026-12-24 21:30".'),
        click.option("--to", "until", metavar="TIME", help="Up to, and not including, this time."),
        click.option("--on", metavar="DAY|MONTH", help="A whole day or month, such as yesterday or 2026-12."),
        click.option(
            "--zone", help="The zone of times that give none, such as Europe/Warsaw.  [default: this machine's]"
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command
