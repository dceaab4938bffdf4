"""Running an application under Granian, which supervises one worker process or several."""

import multiprocessing
import resource
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING

from granian import Granian
from granian.constants import HTTPModes, Interfaces, Loops
from granian.http import HTTP1Settings
from granian.log import LogLevels
from msgspec import Struct

from polish_bank_api.errors import UnusableError
from polish_bank_api.server import worker
from polish_bank_api.server.logs import log_as_json

if TYPE_CHECKING:
    from litestar import Litestar

DRAIN_SECONDS = 10
BACKLOG = 4096
MAX_CONNECTIONS = 10_000
SPARE_DESCRIPTORS = 64  # for the database and the secrets
MAX_HEAD_BYTES = 32 * 1024
IDLE_SECONDS = 75  # longer than a proxy's usual 60, so that it is never we who close first


class Address(Struct, frozen=True, kw_only=True):
    ip: str
    port: int
    url: str


@contextmanager
def reserve(host: str, port: int) -> Iterator[Address]:
    """Find the port free, and hold it. Granian would share it with any other server that is listening there.

    A restart must be able to bind beside the last run's closing connections. That takes SO_REUSEADDR, with which two
    servers that are both starting can bind too. So the UDP port of the same number, which only one can have, is a lock.
    """
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.socket(family) as holder, socket.socket(family, socket.SOCK_DGRAM) as lock:
        try:
            if port:
                lock.bind((host, port))
                holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind((host, port))
        except OSError as error:
            reason = error.strerror or str(error)
            raise UnusableError(f"Cannot listen on {host}:{port}: {reason}. Choose another --host or --port.") from None
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        ip, port, *_ = holder.getsockname()
        yield Address(ip=ip, port=port, url=f"http://{f'[{host}]' if ':' in host else host}:{port}")


def run(
    create_app: Callable[[], "Litestar"],
    address: Address,
    workers: int,
    when_listening: Callable[[], None],
    beside: AbstractContextManager[None] | None = None,
) -> None:
    """Serve until a signal to stop, then finish what is in flight.

    `create_app` is pickled, and run in each worker. `beside` is entered in this process, for as long as it serves.
    """
    multiprocessing.set_start_method("spawn", force=True)  # this process has threads, which a fork would break
    server = Granian(
        "polish-bank",
        address=address.ip,
        port=address.port,
        interface=Interfaces.ASGI,
        loop=Loops.uvloop,
        http=HTTPModes.http1,
        websockets=False,
        workers=workers,
        respawn_failed_workers=True,
        workers_kill_timeout=DRAIN_SECONDS,
        backlog=BACKLOG,
        backpressure=_allow_connections(),  # in Granian 2 this limits connections; in 3 it does not
        http1_settings=HTTP1Settings(header_read_timeout=IDLE_SECONDS * 1000, max_buffer_size=MAX_HEAD_BYTES),
        log_level=LogLevels.warning,
        log_dictconfig={"handlers": {}, "loggers": {}},  # so that its lines go to our log
    )
    log_as_json()
    stop_on_hang_up()
    # Granian is about to take a hang-up for a request to reload.
    server.on_startup(partial(signal.signal, signal.SIGHUP, signal.getsignal(signal.SIGHUP)))
    threading.Thread(target=_await_listening, args=[address, when_listening], daemon=True).start()
    with beside or nullcontext():
        server.serve(target_loader=partial(worker.start, create_app), wrap_loader=False)


def stop_on_hang_up() -> None:
    """Unless it is ignored, as under nohup."""
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))


def _allow_connections() -> int:
    """How many a worker may have. The usual soft limit of 1,024 descriptors would allow too few, so it is raised."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * MAX_CONNECTIONS if hard == resource.RLIM_INFINITY else min(2 * MAX_CONNECTIONS, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return min(MAX_CONNECTIONS, max(wanted - SPARE_DESCRIPTORS, wanted // 2))


def _await_listening(address: Address, then: Callable[[], None]) -> None:
    """A worker listens only once its application has started."""
    while True:
        with suppress(OSError), socket.create_connection((address.ip, address.port)):
            break
        time.sleep(0.02)
    then()
