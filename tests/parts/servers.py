"""The service, in the test's own process or as `polish-bank serve`."""

import asyncio
import json
import os
import re
import signal
import socket
import subprocess
import threading
from contextlib import contextmanager

import httpx
from litestar.testing import TestClient

from polish_bank_api.http.app import PolishBank
from tests.parts.callers import Api
from tests.parts.commands import POLISH_BANK, ROOT, clean_environment
from tests.parts.forks import Forked


class App(Api):
    def __init__(self, app, key, prefix=""):
        self.http = TestClient(app, base_url=f"http://testserver.local{prefix}", raise_server_exceptions=False)
        self.http.headers["Authorization"] = f"Bearer {key}"
        self.http.__enter__()
        self.service, self.is_running = app.plugins.get(PolishBank).service, True

    def tick(self):
        """Run the clock now, and wait for it."""
        self.call(self.service.time_outs.tick)

    def call(self, function, *arguments):
        return self.http.blocking_portal.call(function, *arguments)

    @contextmanager
    def standing_still(self):
        """As under SIGSTOP: its event loop does nothing, and its connections stay open."""
        has_stopped, may_go_on = threading.Event(), threading.Event()
        self.http.blocking_portal.start_task_soon(lambda: (has_stopped.set(), may_go_on.wait()))
        has_stopped.wait()
        try:
            yield
        finally:
            may_go_on.set()

    def crash(self):
        """As under SIGKILL: it tells nobody."""
        self.service._take_leave = lambda: asyncio.sleep(0)
        self.kill()

    def kill(self):
        if self.is_running:
            self.is_running = False
            self.http.__exit__()


def children(pid):
    found = subprocess.run(["pgrep", "-P", str(pid), "-f", "spawn_main"], capture_output=True)
    return set(map(int, found.stdout.split()))


class Server(Api):
    """`polish-bank serve`, for what needs a socket or a process."""

    def __init__(self, command, env, log, *, is_forked=False):
        """`log` is a path, or a descriptor to take over."""
        self.log, self.http = log, None
        with open(log, "ab") as stderr:  # noqa: PTH123
            if is_forked:
                self.process = Forked(command[1:], env, stderr=stderr)
            else:
                self.process = subprocess.Popen(
                    command, env=env, stdout=subprocess.PIPE, stderr=stderr, text=True, start_new_session=True, cwd=ROOT
                )
        self.banner = self.process.stdout.readline()
        assert "http://" in self.banner, log.read_text()
        self.address = self.banner.split()[-1]

    def connect(self, key):
        headers, limits = {"Authorization": f"Bearer {key}"}, httpx.Limits(max_connections=None)
        # It speaks no TLS, and loading the certificates would take as long as most tests.
        self.http = httpx.Client(
            base_url=self.address, headers=headers, timeout=60, limits=limits, trust_env=False, verify=False
        )
        self.get("/health/live")

    def workers(self):
        """The ids of the processes that serve."""
        if not isinstance(self.process, Forked):
            return children(self.process.pid)
        found = subprocess.run(["pgrep", "-g", str(self.process.pid), "-f", "forkserver"], capture_output=True)
        return set(map(int, found.stdout.split())) - {self.process.pid}

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(60)

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.process.stdout.close()
        if self.http:
            self.http.close()

    def log_lines(self):
        """Without the warnings, at its start, that the tests' Postgres is not durable."""
        lines = self.log.read_bytes().split(b"\n")[:-1]
        return [json.loads(line) for line in lines if not re.match(b"Warning: .*(fsync|full_page_writes) = off", line)]


def start_sandbox(folder, *arguments, is_forked=True, **settings):
    """End it with `stop`, since a kill would leave its Postgres running."""
    command = [*POLISH_BANK, "serve", "--sandbox", "--port", "0", *arguments]
    server = Server(command, clean_environment(**settings), folder / "sandbox.log", is_forked=is_forked)
    server.connect("pb_sandbox")
    return server


@contextmanager
def serving_locally(home, program=POLISH_BANK):
    """`serve` with the local database in that folder. A kill would leave its Postgres running."""
    command = [*program, "serve", "--port", "0"]
    server = Server(command, clean_environment(home=home), home.with_suffix(".log"), is_forked=program == POLISH_BANK)
    try:
        server.connect((home / "api-key").read_text())
        yield server
    finally:
        assert server.stop() == 0
        server.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
