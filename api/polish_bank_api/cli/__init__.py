"""The `polish-bank` command."""

import click

from polish_bank_api.cli.frame import Main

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
    epilog=EPILOG,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="polish-bank")
def main() -> None:
    """Polish Bank: serve the card game, audit it, and analyse it. Start with `demo` or `serve`."""
