"""A private Postgres in a folder. It has no TCP port, and its socket admits only the user who owns the folder."""

import os
import pwd
import shutil
import stat
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Literal

from polish_bank_api.errors import UnusableError
from polish_bank_api.postgres.local import binaries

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
        self._sockets_note = data.with_suffix(".sockets")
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

    def start(self, options: str = "") -> None:
        (self.data / "pg_ident.conf").write_text(f'owner "{pwd.getpwuid(os.geteuid()).pw_name}" {NAME}\n')
        sockets = self._sockets_left_by_a_crash() or self._new_sockets()
        self.run("pg_ctl", "start", *_WAIT, "-l", "{data}/server.log", "-o", f"-p 5432 -k {sockets} {options}")

    def stop(self, mode: Literal["fast", "immediate"] = "fast") -> None:
        sockets = self._sockets()
        self.run("pg_ctl", "stop", *_WAIT, f"--mode={mode}")
        for left in sockets.glob(".s.PGSQL.*"):
            left.unlink()
        sockets.rmdir()
        self._sockets_note.unlink(missing_ok=True)

    def is_running(self) -> bool:
        with suppress(OSError, IndexError):  # as a container's first process, we inherit it, and must reap it
            os.waitpid(int((self.data / "postmaster.pid").read_text().split()[0]), os.WNOHANG)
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

    def _new_sockets(self) -> Path:
        """A socket's path ends at 107 bytes, so it cannot be in a folder that the user chose."""
        sockets = Path(tempfile.mkdtemp(prefix="polish-bank-", dir="/tmp"))
        _give_to_server(sockets)
        self._sockets_note.write_text(str(sockets))
        return sockets

    def _sockets_left_by_a_crash(self) -> Path | None:
        """Running processes still have that folder in their URL. It is used again if it is still ours alone."""
        with suppress(OSError):
            sockets = Path(self._sockets_note.read_text())
            found = sockets.lstat()
            owner = binaries.as_server_user().get("user", os.geteuid())
            if sockets.is_absolute() and found.st_mode == stat.S_IFDIR | 0o700 and found.st_uid == owner:
                return sockets
        return None


def _give_to_server(folder: Path) -> None:
    if (user := binaries.as_server_user()) and folder.stat().st_uid != user["user"]:
        for path in [*folder.rglob("*"), folder]:
            os.chown(path, user["user"], user["group"], follow_symlinks=False)
