"""Kinds of option that several commands share."""

from pathlib import Path

import click

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
GAME = click.Choice(["polish_bank/1", "polish_bank/2"])  # not imported, so that --help is instant
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
