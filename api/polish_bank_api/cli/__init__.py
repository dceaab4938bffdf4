"""The `polish-bank` command."""

from polish_bank_api.cli.commands import main

__all__ = ["main"]
