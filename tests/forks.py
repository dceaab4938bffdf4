"""Running `polish-bank` in a process that is forked with its imports done.

The tests run it hundreds of times, and importing its libraries takes longer than most commands do.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from polish_bank_api.cli import main

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *(f"polish_bank_api.cli.commands.{name}" for name in main.list_commands(None)),
        *(f"polish_bank_api.analytics.{name}" for name in ("report.page", "simulate.simulator", "export.exporter")),
        "polish_bank_api.audit.export_audit",
        "polish_bank_api.service",
    ]
)


def every_command(group=main, words=()):
    for name in group.list_commands(None):
        if isinstance(command := group.get_command(None, name), click.Group):
            yield from every_command(command, (*words, name))
        else:
            yield (*words, name), command


def run_forked(arguments, env, input):
    """As `subprocess.run` with text and captured output."""
    with tempfile.TemporaryDirectory() as folder:
        stdin, stdout, stderr = files = [Path(folder, name) for name in ("stdin", "stdout", "stderr")]
        stdin.write_text(input)
        process = _FORKS.Process(target=_command, args=[arguments, env, files])
        process.start()
        process.join()
        return subprocess.CompletedProcess(arguments, process.exitcode, stdout.read_text(), stderr.read_text())


def _command(arguments, env, files):
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    for descriptor, path in enumerate(files):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), descriptor)
    sys.stdin = os.fdopen(0)
    main(arguments, prog_name="polish-bank")
