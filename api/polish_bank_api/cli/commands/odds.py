"""Print the exact odds."""

import click

import polish_bank
from polish_bank.cards import PACKS, Pack
from polish_bank_api.cli.frame import Command


@click.command(cls=Command)
@click.option("--pack", type=click.Choice([52, 32]), help="Only this pack.")
def odds(pack: Pack | None) -> None:
    """Print the exact odds."""
    for size in [pack] if pack else PACKS:
        exact = polish_bank.odds(size)
        win, edge = (f"{each} ({float(each):.2%})" for each in (exact.punters_win, exact.bank_edge))
        click.echo(f"{size} cards: the punters win {win}; the bank's edge is {edge}")
