"""What each worker process does around its application: its log, its signals, and ending with its supervisor."""

import asyncio
import gc
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING

from polish_bank_api.beacon.choice import BeaconChoice
from polish_bank_api.postgres.pool import DatabaseUrl
from polish_bank_api.server.logs import log_as_json, log_requests

if TYPE_CHECKING:
    from litestar import Litestar

log = logging.getLogger(__name__)


def bank_app(
    database_url: DatabaseUrl,
    secrets_file: Path,
    beacon: BeaconChoice,
    *,
    quiet: bool,
    traces: bool = False,
    is_sandbox: bool = False,
    metrics_folder: Path | None = None,
) -> "Litestar":
    """The application as `serve` runs it: its request log goes to stderr, and a signal ends its streams."""
    from polish_bank_api.http.app import PolishBank, app_for  # which the supervisor has no need to load

    bank = PolishBank(
        database_url,
        secrets_file,
        request_log=None if quiet else log_requests,
        beacon=beacon.beacon,
        beacon_url=beacon.relays,
        _is_sandbox=is_sandbox,
        _follows_feed=False,
    )
    bank.mount.counts.workers_folder = metrics_folder
    app = app_for(bank)
    app.on_startup.append(lambda: _on_shutdown_signal(bank.end_streams))
    if traces:
        from polish_bank_api.server.tracing import Tracing

        tracing = Tracing()
        bank.mount.trace = tracing.trace
        app.on_shutdown.append(tracing.close)
    return app


def start(create_app: Callable[[], "Litestar"]) -> "Litestar":
    log_as_json()
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # the supervisor decides
    threading.Thread(target=_stop_with_supervisor, daemon=True).start()
    app = create_app()
    app.on_startup.append(_tune_collector)
    return app


def _stop_with_supervisor() -> None:
    """Shut down in the ordinary way, and so free the port."""
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        log.error("The supervisor died, so worker %s is stopping.", os.getpid())
        os.kill(os.getpid(), signal.SIGTERM)


def _tune_collector() -> None:
    """Most objects alive now live for ever. Sparing the collector from walking them halves the slowest answers."""
    gc.freeze()
    gc.set_threshold(20_000)


def _on_shutdown_signal(callback: Callable[[], None]) -> None:
    """Call back as well as the server, whose handlers are in place by now."""
    loop = asyncio.get_running_loop()
    for number in signal.SIGINT, signal.SIGTERM:

        def handle(number: int, frame: FrameType | None, servers: object = signal.getsignal(number)) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(callback)
            if callable(servers):
                servers(number, frame)

        signal.signal(number, handle)
