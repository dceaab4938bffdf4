"""PgBouncer in transaction mode, in front of a Postgres on 127.0.0.1."""

import os
import shutil
import socket
import subprocess

from polish_bank_api.postgres.local.binaries import as_server_user
from tests.parts.waiting import eventually


class Bouncer:
    def __init__(self, folder, postgres_port, extra_settings=""):
        self.program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
        assert self.program, "This needs PgBouncer. On Debian: apt-get install pgbouncer"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.settings = folder / "pgbouncer.ini"
        self.settings.write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres_port} user=polish_bank\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\nserver_login_retry = 1\nserver_tls_sslmode = disable\n"
            + extra_settings
        )
        self.settings.chmod(0o644)
        self.start()

    def start(self):
        with self.settings.open() as opened:  # its user may be unable to reach this folder
            command = [self.program, "--quiet", "/dev/stdin"]
            self.process = subprocess.Popen(command, stdin=opened, cwd="/", **as_server_user())
        eventually(self._is_listening)

    def close(self):
        self.process.kill()
        self.process.wait()

    def _is_listening(self):
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0
