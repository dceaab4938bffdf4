"""Running an application under uvicorn, in one process or several."""

import asyncio
import gc
import os
import resource
import signal
import socket
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import FrameType

import uvicorn
from litestar import Litestar

from polish_bank_api.errors import UnusableError
from polish_bank_api.http.app import PolishBank, app_for
from polish_bank_api.postgres.pool import DatabaseUrl
from polish_bank_api.sandbox import Sandbox
from polish_bank_api.server.logs import log_as_json, write_lines
from polish_bank_api.server.protocol import MAX_CONNECTIONS, BoundedHttp
from polish_bank_api.server.workers import Supervisor, stop_with_supervisor

DRAIN_SECONDS = 10
BACKLOG = 4096
IDLE_SECONDS = 75  # longer than a proxy's usual 60, so that it is never we who close first


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (")[0]
        raise UnusableError(f"Cannot listen on {host}:{port}: {reason}. Choose another --host or --port.") from None


def address_of(host: str, listener: socket.socket) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def bank_app(database_url: DatabaseUrl, secrets_file: Path, quiet: bool, sandbox: Sandbox | None = None) -> Litestar:
    """The application as `serve` runs it: its request log goes to stderr, and a signal ends its streams."""
    bank = PolishBank(database_url, secrets_file, request_log=None if quiet else write_lines, _sandbox=sandbox)
    app = app_for(bank)
    app.on_startup.append(lambda: _on_shutdown_signal(bank.end_streams))
    return app


def run(create_app: Callable[[], Litestar], listener: socket.socket, workers: int) -> None:
    """Serve until SIGINT or SIGTERM, then finish what is in flight."""
    log_as_json()
    _allow_more_descriptors()
    config = uvicorn.Config(
        partial(_start_worker, create_app),
        factory=True,
        workers=workers,
        loop="uvloop",
        http=BoundedHttp,
        ws="none",
        lifespan="on",
        backlog=BACKLOG,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=IDLE_SECONDS,
        timeout_graceful_shutdown=DRAIN_SECONDS,
        timeout_worker_healthcheck=30,
    )
    if workers == 1:
        for number in signal.SIGINT, signal.SIGTERM:  # uvicorn raises the signal again once it has shut down
            signal.signal(number, lambda *_: sys.exit(0))
        uvicorn.Server(config).run([listener])
        return
    with tempfile.TemporaryDirectory(prefix="polish-bank-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        Supervisor(config, [listener]).run()


def _allow_more_descriptors() -> None:
    """The usual soft limit of 1,024 would turn callers away long before the server's own limit does."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * MAX_CONNECTIONS if hard == resource.RLIM_INFINITY else min(2 * MAX_CONNECTIONS, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _start_worker(create_app: Callable[[], Litestar]) -> Litestar:
    log_as_json()
    stop_with_supervisor()
    app = create_app()
    app.on_startup.append(_tune_collector)
    return app


def _tune_collector() -> None:
    """Most objects alive now live for ever. Sparing the collector from walking them halves the slowest answers."""
    gc.freeze()
    gc.set_threshold(20_000)


def _on_shutdown_signal(callback: Callable[[], None]) -> None:
    """Call back as well as uvicorn, whose handlers are in place by now."""
    loop = asyncio.get_running_loop()
    for number in signal.SIGINT, signal.SIGTERM:

        def handle(number: int, frame: FrameType | None, uvicorns: object = signal.getsignal(number)) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(callback)
            if callable(uvicorns):
                uvicorns(number, frame)

        signal.signal(number, handle)
