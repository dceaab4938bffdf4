"""The options and help of `polish-bank webhooks`."""

import click

from polish_bank_api.cli.frame import Group
from polish_bank_api.cli.options import json_option

cursor_option = click.option(
    "--cursor", help="Deliver what follows this cursor of the feed: the one that the receiver saved."
)


@click.group(cls=Group)
def webhooks() -> None:
    """Push the feed to receivers, as Standard Webhooks."""


@webhooks.command()
@click.argument("url")
@click.option("--type", "types", multiple=True, metavar="TYPE", help="Only this type of event; repeat for several.")
@cursor_option
@click.option("--from-start", is_flag=True, help="Deliver all of history, and not only what happens from now.")
def add(url: str, types: tuple[str, ...], cursor: str | None, from_start: bool) -> None:
    """Add a webhook, and print its secret once."""
    from polish_bank.events import EVENT_TYPES
    from polish_bank_api.cli.webhooks import add

    if cursor is not None and from_start:
        raise click.UsageError("Give --cursor or --from-start, not both.")
    if unknown := set(types) - set(EVENT_TYPES):
        raise click.BadParameter(f"{min(unknown)!a} is not one of {', '.join(EVENT_TYPES)}.", param_hint="--type")
    add(url, types, cursor, from_start)


@webhooks.command("list")
@json_option
def list_all(as_json: bool) -> None:
    """List each webhook's id, state, cursor, lag and last error."""
    from polish_bank_api.cli.webhooks import list_all

    list_all(as_json)


@webhooks.command()
@click.argument("id")
@cursor_option
def resume(id: str, cursor: str | None) -> None:
    """Resume a paused webhook, or retry a failing one at once."""
    from polish_bank_api.cli.webhooks import resume

    resume(id, cursor)


@webhooks.command()
@click.argument("id")
def remove(id: str) -> None:
    """Remove a webhook. ID is from `webhooks list`."""
    from polish_bank_api.cli.webhooks import remove

    remove(id)
