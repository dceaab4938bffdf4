"""The commands, their options and their help. Each imports its work only when run, so that --help is instant."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from polish_bank_api.cli import dispute_commands
from polish_bank_api.cli.analytics_commands import export, report, simulate
from polish_bank_api.cli.frame import Main
from polish_bank_api.cli.options import FILE, GAME
from polish_bank_api.cli.webhook_commands import webhooks

if TYPE_CHECKING:
    from polish_bank.rules import Game

EPILOG = """\b
Environment:
  POLISH_BANK_HOME               the secrets and the local database
  POLISH_BANK_DATABASE_URL       your own Postgres, in place of the local one
  POLISH_BANK_DATABASE_URL_FILE  the same, read from a file
  POLISH_BANK_SECRETS_FILE       the secrets, if not in the home
  POLISH_BANK_POSTGRES_BIN       which Postgres programs run the local database

Exit status: 0 for success, 1 for a finding, 130 or 143 if interrupted, and 2 for anything else."""


@click.group(
    cls=Main,
    commands=[export, report, simulate, webhooks, *dispute_commands.COMMANDS],
    epilog=EPILOG,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="polish-bank")
def main() -> None:
    """Polish Bank: serve the card game, audit it, and analyse it. Start with `demo` or `serve`."""


@main.command()
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", default=8000, type=click.IntRange(0, 65535), help="The port; 0 takes a free one.")
@click.option("--workers", default=1, type=click.IntRange(1, 64), help="How many processes serve.")
@click.option("--quiet", is_flag=True, help="Log warnings and errors, but not each request.")
@click.option("--sandbox", is_flag=True, help="For tests: a scratch database, where you choose winners and time-outs.")
@click.option(
    "--webhook",
    "webhook_urls",
    multiple=True,
    metavar="URL",
    help="With --sandbox: deliver every record there. Repeatable.",
)
def serve(host: str, port: int, workers: int, quiet: bool, sandbox: bool, webhook_urls: tuple[str, ...]) -> None:
    """Serve the API.

    Without POLISH_BANK_DATABASE_URL this also runs a private Postgres, and on first use makes the secrets and an
    API key. With it, run `migrate` first.
    """
    if sandbox and workers > 1:
        raise click.UsageError("A sandbox is one process, so it takes no --workers.")
    if webhook_urls and not sandbox:
        raise click.UsageError("--webhook is for --sandbox. Otherwise use `polish-bank webhooks add URL`.")
    from polish_bank_api.cli.sandbox import serve_sandbox
    from polish_bank_api.cli.serve import serve

    if sandbox:
        serve_sandbox(host, port, quiet, webhook_urls)
    else:
        serve(host, port, workers, quiet)


@main.command()
@click.option("--service-role", metavar="ROLE", help="Let this role serve, but not alter the log or its guards.")
@click.option("--reader-role", metavar="ROLE", help="Let this role export and audit, and write nothing.")
def migrate(service_role: str | None, reader_role: str | None) -> None:
    """Create or upgrade the database's schema.

    On first use this makes the secrets too. It is safe to repeat, and to run twice at once.
    """
    from polish_bank_api.cli.administer import migrate

    migrate(service_role, reader_role)


@main.group()
def keys() -> None:
    """Create, list and revoke API keys."""


@keys.command("create")
@click.argument("name")
@click.option(
    "--scope",
    "scopes",
    required=True,
    multiple=True,
    type=click.Choice(["read", "play", "manage"]),
    help="What it may do; repeat for several. `play` and `manage` include `read`.",
)
@click.argument("more_scopes", nargs=-1, type=click.Choice(["read", "play", "manage"]), metavar="")
def create_key(name: str, scopes: tuple[Any, ...], more_scopes: tuple[Any, ...]) -> None:
    """Create a key, and print it once.

    NAME is the caller's identity in the log. To rotate a key, create another with the same name, then revoke the old.
    """
    from polish_bank_api.cli.administer import create_key

    create_key(name, [*scopes, *more_scopes])


@keys.command("list")
def list_keys() -> None:
    """List the keys' ids, names and scopes."""
    from polish_bank_api.cli.administer import list_keys

    list_keys()


@keys.command("revoke")
@click.argument("id")
def revoke_key(id: str) -> None:
    """Revoke a key at once. ID is from `keys list`."""
    from polish_bank_api.cli.administer import revoke_key

    revoke_key(id)


@main.group()
def secrets() -> None:
    """Rotate or replace the signing and seed keys."""


@secrets.command()
@click.option(
    "--after",
    default=0,
    type=click.IntRange(0, 10**5),
    metavar="MINUTES",
    help="Wait this long before using them, to give the file time to reach other machines.",
)
def rotate(after: int) -> None:
    """Add new keys, while play goes on.

    Old receipts still verify, and open rounds still deal.
    """
    from polish_bank_api.cli.administer import rotate_secrets

    rotate_secrets(after)


@secrets.command()
@click.option("--keys", type=FILE, metavar="JWKS", help="A saved copy of the old public keys, to go on serving.")
@click.confirmation_option(prompt="This gives up the lost secrets for good, and voids every open round. Go on?")
def adopt(keys: Path | None) -> None:
    """Replace secrets that are lost for good.

    Every open round is voided, and its stakes are returned.
    """
    from polish_bank_api.cli.administer import adopt_secrets

    adopt_secrets(keys)


@main.group()
def games() -> None:
    """List the games, and enable one after an upgrade."""


@games.command("list")
def list_games() -> None:
    """List the games, and whether new tables may play each."""
    from polish_bank_api.cli.administer import list_games

    list_games()


@games.command("enable")
@click.argument("game", type=GAME)
def enable_game(game: "Game") -> None:
    """Let new tables play a game, at once and for good.

    First upgrade every process that serves, and every reader of the feed. An older wallet would miss its cash-outs.
    """
    from polish_bank_api.cli.administer import enable_game

    enable_game(game)


@main.command()
def recover() -> None:
    """Void every open round and pause every webhook, after a restore.

    The rounds' seeds may have been published in the part that was lost. A server voids them by itself, except after a
    disk snapshot or a backup from an earlier release: then run this before `serve`.
    """
    from polish_bank_api.cli.administer import recover

    recover()


@main.command()
@click.option("--banks", default=3, type=click.IntRange(1, 1000), help="How many banks to play to their handover.")
@click.option("--keep", is_flag=True, help="Play in your own database, for good, and not in a scratch one.")
@click.option("--game", default="polish_bank/1", type=GAME, help="Game 2 adds passing, cashing out and a rake.")
def demo(banks: int, keep: bool, game: "Game") -> bool:
    """Play a few banks through the real API, and tell the story.

    Then rebuild the table from its stored events, and show that the two agree.
    """
    from polish_bank_api.cli.demo import demo

    return demo(banks, keep, game)


@main.command()
@click.option("--pack", type=click.Choice([52, 32]), help="Only this pack.")
def odds(pack: Literal[32, 52] | None) -> None:
    """Print the exact odds."""
    from polish_bank import odds
    from polish_bank.cards import PACKS

    for size in [pack] if pack else PACKS:
        win, edge = odds(size).punters_win, odds(size).bank_edge
        click.echo(
            f"{size} cards: the punters win {win} ({float(win):.2%}); the bank's edge is {edge} ({float(edge):.2%})"
        )
