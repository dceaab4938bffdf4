"""One installation: a database, its secrets and a key, and the servers that are started on it."""

import json
import re
import select
import subprocess
import threading
import uuid

import psycopg

from polish_bank_api.access import rotation
from polish_bank_api.access.api_keys import create_key
from polish_bank_api.http.app import PolishBank, app_for
from polish_bank_api.postgres.connect import connect
from polish_bank_api.postgres.migrate import migrate
from polish_bank_api.timing.limits import Limits
from tests.game import BEACON
from tests.parts.clusters import migrated_database, new_database
from tests.parts.commands import POLISH_BANK, clean_environment, run
from tests.parts.servers import App, Server
from tests.relay import sound_relay

LOCK_THE_FEED = "SELECT FROM locks WHERE name = 'feed' FOR UPDATE"


class Bank:
    def __init__(self, cluster, home, make_database=new_database):
        self.cluster, self.home, self.servers = cluster, home, []
        self.name, self._connections = make_database(cluster), {}
        self.url = cluster.url(self.name)
        self.secrets_file = home / "secrets.json"

    @classmethod
    def ready(cls, cluster, home):
        """As after `prepare`, but sooner."""
        return cls(cluster, home, migrated_database).add_secrets_and_key()

    def prepare(self):
        with connect(self.url, migrated=False) as connection:
            migrate(connection)
        return self.add_secrets_and_key()

    def add_secrets_and_key(self):
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute("UPDATE log_origin SET origin = 'polish-bank/' || gen_random_uuid()")  # not a template's
            rotation.prepare(connection, self.secrets_file)
            self.key = create_key(connection, "lobby", ["play", "manage"])[1]
        return self

    def new_key(self, name, *scopes):
        with connect(self.url) as connection:
            return create_key(connection, name, scopes)

    def new_role(self):
        """A role's name, and its URL."""
        role = f"role_{uuid.uuid4().hex[:8]}"
        self.sql(f"CREATE ROLE {role} LOGIN")
        return role, self.url.replace("//polish_bank@", f"//{role}@")

    def rights_of(self, role):
        """On any table, or on any of its columns."""
        query = """
            SELECT table_name, privilege_type FROM information_schema.table_privileges WHERE grantee = %s
            UNION SELECT table_name, privilege_type FROM information_schema.column_privileges WHERE grantee = %s"""
        return set(self.sql(query, role, role))

    def environment(self, **settings):
        return clean_environment(**{"home": self.home, "database_url": self.url} | settings)

    def run(self, *arguments, status=0, program=None, **settings):
        return run(*arguments, status=status, env=self.environment(**settings), program=program)

    def serve(self, *arguments, port=0, command=None, limits=None, variables=None, **settings):
        """To time it, or to test how it starts, give the `command`. Otherwise it can have other `limits` on time."""
        log = self.home / f"server-{len(self.servers)}.log"
        words = [*(command or POLISH_BANK), "serve", "--port", str(port), *arguments]
        env = self.environment(**settings) | {"TEST_LIMITS": json.dumps(limits or {})} | (variables or {})
        self.servers.append(Server(words, env, log, is_forked=command is None))
        self.servers[-1].connect(self.key)
        return self.servers[-1]

    def app(self, limits=None, follows_feed=False, **options):
        """The service in this process, behind Litestar's test client. `options` are the plugin's.

        Unless it `follows_feed` it delivers no webhook, and its searches read the feed in place of the projections.
        """
        defaults = {"beacon": BEACON.beacon, "beacon_url": sound_relay().url, "_limits": Limits(**limits or {})}
        plugin = PolishBank(self.url, self.secrets_file, _follows_feed=follows_feed, **defaults | options)
        self.servers.append(App(app_for(plugin), self.key))
        return self.servers[-1]

    def sql(self, query, *params):
        """On a connection that is kept for as long as it works, since Postgres is slow to start one."""
        connection = self._connections.pop(name := (self.url, threading.get_ident()), None)
        if connection is None or select.select([connection], [], [], 0)[0]:  # the server has ended it
            connection = psycopg.connect(self.url, autocommit=True, prepare_threshold=None)
        cursor = connection.execute(query, params or None)
        rows = cursor.fetchall() if cursor.description else None
        if re.search(r"^\s*(SET|ALTER (DATABASE|ROLE))\b", query):  # the next query must have a fresh session
            connection.close()
        else:
            self._connections[name] = connection
        return rows

    def tamper(self, query, *params):
        """What the database's owner can do."""
        self.sql("ALTER TABLE events DISABLE TRIGGER append_only; ALTER TABLE commands DISABLE TRIGGER append_only")
        self.sql(query, *params)

    def dump(self):
        return subprocess.check_output([self.cluster.binaries / "pg_dump", "--clean", "--if-exists", self.url])

    def restore(self, dump):
        psql = [self.cluster.binaries / "psql", "-X", "-q", "-1", "-v", "ON_ERROR_STOP=1", self.url]
        patient = b"SET deadlock_timeout = '1min';\n"  # so that it is a running server's query that gives way
        subprocess.run(psql, input=patient + dump, check=True, stdout=subprocess.DEVNULL)

    def discard(self):
        """So that its files never reach the disk."""
        self.close()
        self.cluster.administrator.execute(f"DROP DATABASE IF EXISTS {self.name} WITH (FORCE)")

    def close(self):
        for server in self.servers:
            server.kill()
        while self._connections:
            self._connections.popitem()[1].close()
