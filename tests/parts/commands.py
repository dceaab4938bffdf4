"""Running `polish-bank`."""

import os
import subprocess
import sys
import uuid
from pathlib import Path

import click

from polish_bank_api.cli import main
from tests.parts.forks import run_python
from tests.relay import CHAIN, sound_relay

ROOT = Path(__file__).parents[2]


POLISH_BANK = [sys.executable, "-m", "polish_bank_api"]


def clean_environment(**settings):
    """This process's environment, without the user's own Polish Bank, collector or proxies."""
    ours = ("POLISH_BANK_DATABASE", "POLISH_BANK_SECRETS", "POLISH_BANK_HOME", "OTEL_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    settings = {"beacon": CHAIN, "beacon_url": sound_relay().url} | settings
    return kept | {"no_proxy": "127.0.0.1"} | {f"POLISH_BANK_{name.upper()}": str(v) for name, v in settings.items()}


def patched(folder, code):
    """`polish-bank`, with this code run first in each of its processes."""
    script = folder / f"patched_{uuid.uuid4().hex}.py"
    script.write_text(f"{code}\nif __name__ == '__main__':\n    from polish_bank_api.cli import main\n    main()\n")
    return [sys.executable, str(script)]


def every_command(group=main, words=()):
    for name in group.list_commands(None):
        if isinstance(command := group.get_command(None, name), click.Group):
            yield from every_command(command, (*words, name))
        else:
            yield (*words, name), command


def run(*arguments, status=0, env=None, input="", program=None):
    """To time a command, or to test how it starts, give the `program`."""
    arguments, env = list(map(str, arguments)), env or clean_environment()
    if program is None:
        done = run_python([*POLISH_BANK[1:], *arguments], env, input)
    else:
        done = subprocess.run([*program, *arguments], env=env, capture_output=True, text=True, input=input)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done
