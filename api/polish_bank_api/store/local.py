"""A private Postgres in a folder. It has no TCP port, and its socket admits only the user who owns the folder."""

import fcntl
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from polish_bank_api.errors import UnusableError
from polish_bank_api.store import binaries
from polish_bank_api.store.connect import connect, value

NAME = "polish_bank"  # of the role and of the database
_WAIT = ("--wait", "--timeout=600")  # on a slow disk, a recovery or a last checkpoint outlasts the default minute
_SETTINGS = """
listen_addresses = ''
shared_buffers = 256MB
max_wal_size = 4GB
log_min_error_statement = panic
"""


class Cluster:
    def __init__(self, data: Path, chosen_binaries: Path | None = None) -> None:
        self.data = data
        version = data / "PG_VERSION"
        self.binaries = binaries.find(int(version.read_text()) if version.exists() else None, chosen_binaries)

    def create(self) -> None:
        draft = self.data.with_suffix(".new")  # an interrupted initdb leaves nothing that looks like a database
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        self.run("initdb", "-U", NAME, "-E", "UTF8", "--locale=C", "--auth=reject", "--data-checksums", data=draft)
        (draft / "pg_hba.conf").write_text("local all all peer map=owner\n")
        with (draft / "postgresql.conf").open("a") as settings:
            settings.write(_SETTINGS)
        draft.rename(self.data)

    def start(self) -> None:
        (self.data / "pg_ident.conf").write_text(f'owner "{pwd.getpwuid(os.geteuid()).pw_name}" {NAME}\n')
        with suppress(OSError, IndexError):  # left by a crash
            self._remove_sockets(self._sockets())
        # A socket's path ends at 107 bytes, so it cannot be in a folder that the user chose.
        sockets = Path(tempfile.mkdtemp(prefix="polish-bank-", dir="/tmp"))
        _give_to_server(sockets)
        self.run("pg_ctl", "start", *_WAIT, "-l", "{data}/server.log", "-o", f"-p 5432 -k {sockets}")

    def stop(self, mode: Literal["fast", "immediate"] = "fast") -> None:
        sockets = self._sockets()
        self.run("pg_ctl", "stop", *_WAIT, f"--mode={mode}")
        self._remove_sockets(sockets)

    def is_running(self) -> bool:
        try:
            self.run("pg_ctl", "status")
        except UnusableError:
            return False
        return self._sockets().exists()

    def url(self, database: str = NAME) -> str:
        return f"postgresql://{NAME}@/{database}?host={self._sockets()}&port=5432"

    def run(self, program: str, *arguments: str, data: Path | None = None) -> None:
        """Run one of Postgres's programs on the data folder, as the server's user."""
        data = data or self.data
        _give_to_server(data)
        descriptor = os.open(data, os.O_RDONLY)
        # Root's server user cannot walk through root's home, but can use a folder that is open already.
        seen_as = f"/proc/self/fd/{descriptor}" if os.geteuid() == 0 else str(data)
        try:
            done = subprocess.run(
                [self.binaries / program, "-D", seen_as, *(each.replace("{data}", seen_as) for each in arguments)],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                cwd="/",
                env={"PATH": os.defpath, "LC_ALL": "C"},
                pass_fds=[descriptor],
                start_new_session=True,  # Ctrl-C is for the service, which must finish before its database does
                **binaries.as_server_user(),
            )
        finally:
            os.close(descriptor)
        if done.returncode:
            said = " ".join(done.stderr.split())
            raise UnusableError(f"Postgres's {program} failed ({said}). Its log is {data / 'server.log'}.")

    def _sockets(self) -> Path:
        return Path((self.data / "postmaster.pid").read_text().splitlines()[4])

    @staticmethod
    def _remove_sockets(sockets: Path) -> None:
        for left in sockets.glob(".s.PGSQL.*"):
            left.unlink()
        sockets.rmdir()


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
                fcntl.flock(users, fcntl.LOCK_UN)


def _bring_up(cluster: Cluster) -> None:
    if not cluster.data.exists():
        print(f"Creating a local database in {cluster.data} ...", file=sys.stderr, flush=True)
        cluster.create()
    if not cluster.is_running():
        cluster.start()
    with connect(cluster.url("postgres"), migrated=False) as connection:
        if not value(connection, "SELECT true FROM pg_database WHERE datname = %s", NAME):
            connection.execute(f"CREATE DATABASE {NAME}")


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _give_to_server(folder: Path) -> None:
    if (user := binaries.as_server_user()) and folder.stat().st_uid != user["user"]:
        for path in [*folder.rglob("*"), folder]:
            os.chown(path, user["user"], user["group"], follow_symlinks=False)
