"""Python programs that start as forks of a process which has done their imports.

The tests start over a thousand, and importing takes far longer than most of them run. Each is still a process of its
own, with its own environment, files and process group. So are the workers that it starts. Tests of how a program
starts, or of how its processes are related, use `subprocess` instead.
"""

import json
import multiprocessing
import os
import resource
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
import time
from multiprocessing import forkserver, reduction
from multiprocessing.context import ForkServerContext, ForkServerProcess
from pathlib import Path

import msgspec

from polish_bank_api.timing.limits import DEFAULT_LIMITS

# A fork takes longer the more is imported, so the analysts' libraries have a server of their own.
_SERVERS = {name: forkserver.ForkServer() for name in ("service", "analytics")}
for _name, _server in _SERVERS.items():
    _server.set_forkserver_preload([f"tests.parts.preloaded.{_name}"])
_ANALYSTS_WORDS = {"export", "--export", "report", "simulate"}
_starting = threading.Lock()


class _Inheriting(ForkServerProcess):
    """It takes from whoever starts it what a spawned process would, unless it is given others."""

    env = files = group = None
    server = "service"

    def start(self):
        self.env, self.group = self.env or dict(os.environ), os.getpgrp() if self.group is None else self.group
        self.files = [_Descriptor(each) for each in self.files or (0, 1, 2)]
        self.most_files, self.folder = resource.getrlimit(resource.RLIMIT_NOFILE), Path.cwd()
        with _starting:
            (server := _SERVERS[self.server]).ensure_running()
            self.address, forkserver.connect_to_new_process = server._forkserver_address, server.connect_to_new_process
            super().start()

    def run(self):
        os.setpgid(0, self.group)
        os.environ.clear()
        os.environ.update(self.env)
        os.chdir(self.folder)
        time.tzset()
        resource.setrlimit(resource.RLIMIT_NOFILE, self.most_files)
        for number, descriptor in enumerate(self.files):
            os.dup2(descriptor, number)
            os.close(descriptor)
        sys.stdin = os.fdopen(0)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for name, seconds in json.loads(self.env.get("TEST_LIMITS", "{}")).items():
            msgspec.structs.force_setattr(DEFAULT_LIMITS, name, seconds)
        # Its own workers come from the same server.
        _SERVERS["service"] = server = forkserver._forkserver
        server._forkserver_address, server.ensure_running = self.address, lambda: None
        multiprocessing.context._concrete_contexts["spawn"] = _Context()
        super().run()


class _Context(ForkServerContext):
    _name, Process = "spawn", _Inheriting


class _Descriptor:
    def __init__(self, number):
        self._number = number

    def __reduce__(self):
        return _detached, (reduction.DupFd(self._number),)


def _detached(duplicate):
    return duplicate.detach()


class Forked:
    """As `subprocess.Popen([sys.executable, *arguments])` with its stdout in a pipe, or else in the file given."""

    def __init__(self, arguments, env, *, stdin=None, stdout=None, stderr=None):
        reading, writing = os.pipe()
        self._process = _Inheriting(target=_python, args=[list(map(str, arguments))])
        self._process.env, self._process.group = env, 0
        self._process.server = "service" if _ANALYSTS_WORDS.isdisjoint(arguments) else "analytics"
        with open(os.devnull) as nothing:  # noqa: PTH123
            self._process.files = (
                (stdin or nothing).fileno(),
                stdout.fileno() if stdout else writing,
                (stderr or sys.__stderr__).fileno(),
            )
            self._process.start()
        os.close(writing)
        self.pid, self.stdout = self._process.pid, os.fdopen(reading)

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("it", timeout)
        return self.poll()

    def send_signal(self, number):
        os.kill(self.pid, number)


def run_python(arguments, env, input="", on_start=lambda process: None):
    """As `subprocess.run([sys.executable, *arguments])` with text and captured output."""
    with (
        tempfile.TemporaryFile("w+") as stdin,
        tempfile.TemporaryFile("w+") as out,
        tempfile.TemporaryFile("w+") as err,
    ):
        stdin.write(input)
        stdin.seek(0)
        on_start(process := Forked(arguments, env, stdin=stdin, stdout=out, stderr=err))
        process.stdout.close()
        status = process.wait()
        out.seek(0), err.seek(0)
        return subprocess.CompletedProcess(arguments, status, out.read(), err.read())


def _python(arguments):
    match arguments:
        case ["-m", "polish_bank_api", *rest]:
            sys.modules["polish_bank_api.cli"].main(rest, prog_name="polish-bank")
        case ["-c", code, *rest]:
            sys.argv = ["-c", *rest]
            exec(code, {"__name__": "__main__"})
        case _:
            sys.argv = arguments
            runpy.run_path(arguments[0], run_name="__main__")
