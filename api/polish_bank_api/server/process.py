"""Running an application under uvicorn, in one process or several."""

import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable
from functools import partial

import uvicorn
from litestar.types import ASGIApp

from polish_bank_api.errors import UnusableError
from polish_bank_api.http.protocol import BoundedHttp
from polish_bank_api.http.workers import Supervisor, stop_with_supervisor
from polish_bank_api.logs import log_as_json

DRAIN_SECONDS = 10
BACKLOG = 4096


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (")[0]
        raise UnusableError(f"Cannot listen on {host}:{port}: {reason}. Choose another --host or --port.") from None


def run(create_app: Callable[[], ASGIApp], listener: socket.socket, workers: int) -> None:
    """Serve until SIGINT or SIGTERM, then finish what is in flight."""
    log_as_json()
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
        timeout_keep_alive=75,  # longer than a proxy's usual 60, so that it is never we who close first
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


def _start_worker(create_app: Callable[[], ASGIApp]) -> ASGIApp:
    stop_with_supervisor()
    return create_app()
