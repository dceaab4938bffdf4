"""The database in a home folder, which every command that needs it shares."""

import fcntl
import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from psycopg import pq

from polish_bank_api.errors import UnusableError
from polish_bank_api.postgres.connect import connect, value
from polish_bank_api.postgres.local.cluster import NAME, Cluster
from polish_bank_api.postgres.local.copies import renew_name

log = logging.getLogger(__name__)

WATCH_SECONDS = 1


def has_database(home: Path) -> bool:
    return (home / "postgres").exists()


@contextmanager
def local_database(home: Path, chosen_binaries: Path | None = None) -> Iterator[str]:
    """The URL of the database in `home`. Its first user creates and starts it, and its last user stops it."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    cluster = Cluster(home / "postgres", chosen_binaries)
    with (home / "postgres.users").open("w") as users:
        try:
            with _locked(home / "postgres.lock"):
                fcntl.flock(users, fcntl.LOCK_SH)
                _bring_up(cluster)
            yield cluster.url()
        finally:
            with _locked(home / "postgres.lock"):
                try:
                    fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    pass
                else:
                    if cluster.data.exists() and cluster.is_running():
                        cluster.stop()
                        renew_name(cluster.data)
                fcntl.flock(users, fcntl.LOCK_UN)


@contextmanager
def kept_running(home: Path, chosen_binaries: Path | None = None) -> Iterator[None]:
    """Start the database again whenever it dies, at the same URL. Use this inside `local_database`."""
    cluster, done = Cluster(home / "postgres", chosen_binaries), threading.Event()
    address = f"{cluster.url()}&connect_timeout=2".encode()

    def watch() -> None:
        while not done.wait(WATCH_SECONDS):
            if pq.PGconn.ping(address) != pq.Ping.NO_RESPONSE:
                continue
            try:
                with _locked(home / "postgres.lock"):
                    if not cluster.is_running():
                        log.error("The local database has stopped. Starting it again.")
                        _start(cluster)
            except (UnusableError, OSError) as error:
                log.error("The local database did not start: %s", error)

    watcher = threading.Thread(target=watch, name="local database")
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _bring_up(cluster: Cluster) -> None:
    if not cluster.data.exists():
        print(f"Creating a local database in {cluster.data} ...", file=sys.stderr, flush=True)
        cluster.create()
    if not cluster.is_running():
        _start(cluster)
    with connect(cluster.url("postgres"), migrated=False) as connection:
        if not value(connection, "SELECT true FROM pg_database WHERE datname = %s", NAME):
            connection.execute(f"CREATE DATABASE {NAME}")


def _start(cluster: Cluster) -> None:
    """The SQL function database_identity() reads this setting in place of the time of the start."""
    cluster.start(f"-c polish_bank.local_copy={renew_name(cluster.data)}")


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
