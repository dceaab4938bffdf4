"""The machines: a primary with a synchronous standby, a relay in front of it, PgBouncer, and service processes."""

import os
import shutil
import signal
import subprocess
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psycopg

from polish_bank_api.postgres.local.cluster import Cluster
from tests.parts.banks import Bank
from tests.parts.clusters import running_cluster
from tests.parts.waiting import eventually
from tests.pgbouncer.bouncer import Bouncer
from tests.proxy import Proxy
from tests.relay import DRANDS_DELAY, Relay

PROCESSES = 3
_SETTINGS = "shared_buffers = 32MB\nmax_wal_size = 64MB\nwal_keep_size = 64MB\nwal_retrieve_retry_interval = 100ms\n"


def socket_of(cluster):
    return psycopg.conninfo.conninfo_to_dict(cluster.url())["host"] + "/.s.PGSQL.5432"


def processes_of(cluster):
    postmaster = int((cluster.data / "postmaster.pid").read_text().split()[0])
    children = subprocess.run(["pgrep", "-P", str(postmaster)], capture_output=True).stdout.split()
    return [postmaster, *map(int, children)]


def signal_all(pids, number):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def crash(cluster):
    signal_all(processes_of(cluster)[:1], signal.SIGSTOP)  # so that it forks no more
    pids = processes_of(cluster)
    signal_all(pids, signal.SIGKILL)
    states = ["ps", "-o", "stat=", "-p", ",".join(map(str, pids))]
    eventually(
        lambda: all(each.startswith(b"Z") for each in subprocess.run(states, capture_output=True).stdout.split())
    )
    # An init that is slow to reap would leave a process behind that Postgres takes for a running server.
    shutil.rmtree(Path(socket_of(cluster)).parent)
    (cluster.data / "postmaster.pid").unlink()


class World(ExitStack):
    def build(self, folder, command, pgbouncer, processes=PROCESSES):
        self.folder, self.command, self.copies, self.bouncer = folder, command, 0, None
        # Postgres gets a small disk of its own, which can really be filled. Only root may mount one.
        self.disk = folder / "disk"
        self.disk.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", "size=1200m", "soak", self.disk]
        self.has_own_disk = os.geteuid() == 0 and subprocess.run(mount, capture_output=True).returncode == 0
        if self.has_own_disk:
            self.callback(subprocess.run, ["umount", "--lazy", self.disk], check=True)

        self.primary = self.enter_context(running_cluster(self.disk, _SETTINGS))
        self.bank = self.enter_context(closing(Bank(self.primary, folder).prepare()))
        self.relay, self.replication = (
            self.enter_context(closing(Proxy(lambda: socket_of(self.primary)))) for _ in "ab"
        )
        self.bank.url = self.url(self.replication.port)  # the harness's own way in, which no fault is aimed at
        self.add_standby()

        self.urls = [self.url(self.relay.port)] * processes
        if pgbouncer:
            self.bouncer = self.enter_context(closing(Bouncer(folder, self.relay.port)))
            self.urls[-1] = self.url(self.bouncer.port)
        self.beacon_relays = [
            self.enter_context(closing(Relay(late_by=DRANDS_DELAY, holds=holds))) for holds in (False, True)
        ]
        self.servers = [self.serve(number) for number in range(processes)]
        return self

    def url(self, port):
        return f"postgresql://polish_bank@127.0.0.1:{port}/{self.bank.name}?sslmode=disable"

    def serve(self, number):
        return self.bank.serve(
            "--quiet",
            command=self.command,
            database_url=self.urls[number],
            beacon_url=",".join(each.url for each in self.beacon_relays),
        )

    def copy_of_primary(self):
        self.copies += 1
        copy = Cluster(self.disk / f"copy-{self.copies}", self.primary.binaries)
        copy.data.mkdir(mode=0o700)
        copy.run("pg_basebackup", "--dbname", self.bank.url, "--checkpoint=fast", "--no-sync")
        self.callback(lambda: copy.data.exists() and copy.is_running() and crash(copy))
        return copy

    def add_standby(self):
        self.standby = self.copy_of_primary()
        (self.standby.data / "standby.signal").touch()
        source = (
            f"host=127.0.0.1 port={self.replication.port} user=polish_bank application_name=standby sslmode=disable"
        )
        (self.standby.data / "postgresql.auto.conf").write_text(
            f"primary_conninfo = '{source}'\nsynchronous_standby_names = 'standby'\n"
        )
        self.standby.start()
        self.bank.sql("ALTER SYSTEM SET synchronous_standby_names = 'standby'")
        self.bank.sql("SELECT pg_reload_conf()")
        self.await_standby()

    def await_standby(self):
        eventually(
            lambda: self.bank.sql(
                "SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync' AND state = 'streaming'"
            ),
            120,
        )

    def discard(self, cluster):
        crash(cluster)
        shutil.rmtree(cluster.data)

    def await_replay(self):
        [(written,)] = self.bank.sql("SELECT pg_current_wal_flush_lsn()")
        eventually(lambda: self.bank.sql("SELECT 1 FROM pg_stat_replication WHERE replay_lsn >= %s::pg_lsn", written))

    def cancel_waits(self):
        """Cancel every commit's wait for the standby, and say whether there was one."""
        return self.bank.sql("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'")

    def start_from(self, copy):
        """It takes the place of the primary and the standby. One with a `standby.signal` is promoted."""
        self.discard(self.standby)
        self.discard(self.primary)
        copy.start()
        if (copy.data / "standby.signal").exists():
            copy.run("pg_ctl", "promote", "--wait")
        self.primary = copy
        self.add_standby()

    def fail_over(self):
        """The standby takes over with what it has. One that was down gets nothing more from the old primary."""
        self.discard(self.primary)
        if not self.standby.is_running():
            self.standby.start()
        self.standby.run("pg_ctl", "promote", "--wait")
        self.primary = self.standby
        self.add_standby()
