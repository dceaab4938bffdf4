"""Real parts for tests and benchmarks: a Postgres cluster, databases in it, and the service on them."""

import json
import os
import random
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import httpx
import psycopg
from litestar.testing import TestClient

from polish_bank_api.access import rotation
from polish_bank_api.access.api_keys import create_key
from polish_bank_api.http.app import PolishBank, app_for
from polish_bank_api.postgres.connect import connect
from polish_bank_api.postgres.local.cluster import Cluster
from polish_bank_api.postgres.migrate import migrate
from polish_bank_api.settings import read_settings
from tests.forks import run_forked
from tests.game import BEACON, random_move
from tests.relay import CHAIN, sound_relay

LOCK_THE_FEED = "SELECT FROM locks WHERE name = 'feed' FOR UPDATE"
ROOT = Path(__file__).parents[1]
POLISH_BANK = [sys.executable, "-m", "polish_bank_api"]


def clean_environment(**settings):
    """This process's environment, without the user's own Polish Bank or proxies."""
    ours = ("POLISH_BANK_DATABASE", "POLISH_BANK_SECRETS", "POLISH_BANK_HOME")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    settings = {"beacon": CHAIN, "beacon_url": sound_relay().url} | settings
    return kept | {"no_proxy": "127.0.0.1"} | {f"POLISH_BANK_{name.upper()}": str(v) for name, v in settings.items()}


def eventually(check, seconds=30):
    """Wait for a true value. The limit is there to end a broken test, not to measure a working one."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return value


@contextmanager
def running_cluster(folder, settings=""):
    cluster = Cluster(folder / "postgres", read_settings().postgres_bin)
    cluster.create()
    (cluster.data / "pg_hba.conf").write_text("local all all trust\nlocal replication all trust\n")
    with (cluster.data / "postgresql.conf").open("a") as file:
        file.write(settings)
    cluster.start()
    try:
        yield cluster
    finally:
        if cluster.data.exists() and cluster.is_running():
            cluster.stop("immediate")  # a checkpoint would sync every file of every test's database


def children(pid):
    found = subprocess.run(["pgrep", "-P", str(pid), "-f", "spawn_main"], capture_output=True)
    return set(map(int, found.stdout.split()))


def patched(folder, code):
    """`polish-bank`, with this code run first in each of its processes."""
    script = folder / f"patched_{uuid.uuid4().hex}.py"
    script.write_text(f"{code}\nif __name__ == '__main__':\n    from polish_bank_api.cli import main\n    main()\n")
    return [sys.executable, str(script)]


def new_database(cluster, options=""):
    name = f"test_{uuid.uuid4().hex[:12]}"
    with psycopg.connect(cluster.url("postgres"), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} {options}")
    return name


class Bank:
    """A migrated database with its secrets and a key, and the servers started on it."""

    def __init__(self, cluster, home):
        self.cluster, self.home, self.servers = cluster, home, []
        self.name = new_database(cluster)
        self.url = cluster.url(self.name)
        self.secrets_file = home / "secrets.json"

    def prepare(self):
        with connect(self.url, migrated=False) as connection:
            migrate(connection)
            rotation.prepare(connection, self.secrets_file)
        self.key = self.new_key("lobby", "play", "manage")[1]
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

    def serve(self, *arguments, port=0, command=POLISH_BANK, **settings):
        log = self.home / f"server-{len(self.servers)}.log"
        command = [*command, "serve", "--port", str(port), *arguments]
        self.servers.append(Server(command, self.environment(**settings), log))
        self.servers[-1].connect(self.key)
        return self.servers[-1]

    def app(self, **options):
        """The service in this process, behind Litestar's test client. `options` are the plugin's."""
        plugin = PolishBank(
            self.url, self.secrets_file, **{"beacon": BEACON.beacon, "beacon_url": sound_relay().url} | options
        )
        self.servers.append(App(app_for(plugin), self.key))
        return self.servers[-1]

    def sql(self, query, *params):
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(query, params or None)
            return cursor.fetchall() if cursor.description else None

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

    def close(self):
        for server in self.servers:
            server.kill()


def run(*arguments, status=0, env=None, input="", program=None):
    """To time a command, or to test how it starts, give the `program`."""
    arguments, env = list(map(str, arguments)), env or clean_environment()
    if program is None:
        done = run_forked(arguments, env, input)
    else:
        done = subprocess.run([*program, *arguments], env=env, capture_output=True, text=True, input=input)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


class Api:
    """Ways to call the service, through the client in `http`."""

    def get(self, path, **params):
        return self.http.get(path, params=params or None).raise_for_status().json()

    def pages(self, path, **params):
        """Every item of a list, and the cursor at its end."""
        items, page = [], {"has_more": True, "cursor": params.pop("cursor", "")}
        while page["has_more"]:
            page = self.get(path, cursor=page["cursor"], **params)
            items += page["items"]
        return items, page["cursor"]

    def table(self, *players, labels=None, **rules):
        """A new table, with these players seated and 1,000 chips each."""
        created = self.http.post("/v1/tables", json={"rules": {"deposit": 100} | rules, "labels": labels})
        table = Table(self, created.raise_for_status().json()["table"]["id"])
        for player in players:
            table.do("join", player=player, chips=1000)
        return table

    def device(self, player, **fields):
        """The same service, as a player's own device calls it."""
        made = self.http.post("/v1/player-tokens", json={"player": player} | fields)
        return Device(self.http, made.raise_for_status().json()["token"])

    def seat(self, player, key=None, chips=1000, labels=None, **rules):
        body = {"player": player, "chips": chips, "rules": {"deposit": 100} | rules, "labels": labels}
        return self.http.post("/v1/seats", json=body, headers={"Idempotency-Key": key or str(uuid.uuid4())})


class Device(Api):
    """Another client's connections, with a credential of its own."""

    def __init__(self, client, token):
        self.token, headers = token, {"Authorization": f"Bearer {token}"}

        def with_token(call):
            return lambda *args, **options: call(*args, **options | {"headers": headers | options.get("headers", {})})

        calls = "get", "post", "request", "stream"
        self.http = SimpleNamespace(**{name: with_token(getattr(client, name)) for name in calls})


class App(Api):
    def __init__(self, app, key, prefix=""):
        self.http = TestClient(app, base_url=f"http://testserver.local{prefix}", raise_server_exceptions=False)
        self.http.headers["Authorization"] = f"Bearer {key}"
        self.http.__enter__()
        self.service, self._is_running = app.plugins.get(PolishBank).service, True

    def tick(self):
        """Run the clock now, and wait for it."""
        self.http.blocking_portal.call(self.service.clock.tick)

    def kill(self):
        if self._is_running:
            self._is_running = False
            self.http.__exit__()


class ManualTime:
    """A `now` that moves only when it is told to."""

    def __init__(self):
        self.now = datetime.now(UTC)

    def __call__(self):
        return self.now

    def wait(self, seconds):
        self.now += timedelta(seconds=seconds)


class Server(Api):
    """`polish-bank serve`, for what needs a socket or a process."""

    def __init__(self, command, env, log):
        """`log` is a path, or a descriptor to take over."""
        self.log, self.http = log, None
        with open(log, "ab") as stderr:  # noqa: PTH123
            self.process = subprocess.Popen(
                command, env=env, stdout=subprocess.PIPE, stderr=stderr, text=True, start_new_session=True, cwd=ROOT
            )
        self.banner = self.process.stdout.readline()
        assert "http://" in self.banner, log.read_text()
        self.address = self.banner.split()[-1]

    def connect(self, key):
        headers, limits = {"Authorization": f"Bearer {key}"}, httpx.Limits(max_connections=None)
        self.http = httpx.Client(base_url=self.address, headers=headers, timeout=60, limits=limits, trust_env=False)
        self.get("/health/live")

    def workers(self):
        """The ids of the processes that serve."""
        return children(self.process.pid)

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(60)

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.process.stdout.close()
        if self.http:
            self.http.close()

    def log_lines(self):
        return [json.loads(line) for line in self.log.read_bytes().split(b"\n")[:-1]]


def start_sandbox(folder, *arguments, **settings):
    """End it with `stop`, since a kill would leave its Postgres running."""
    command = [*POLISH_BANK, "serve", "--sandbox", "--port", "0", *arguments]
    server = Server(command, clean_environment(**settings), folder / "sandbox.log")
    server.connect("pb_sandbox")
    return server


@contextmanager
def serving_locally(home, program=POLISH_BANK):
    """`serve` with the local database in that folder. A kill would leave its Postgres running."""
    server = Server([*program, "serve", "--port", "0"], clean_environment(home=home), home.with_suffix(".log"))
    try:
        server.connect((home / "api-key").read_text())
        yield server
    finally:
        assert server.stop() == 0
        server.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Table:
    def __init__(self, server, id):
        self.server, self.id, self.path = server, id, f"/v1/tables/{id}"

    def via(self, server):
        return Table(server, self.id)

    def send(self, command, key=None, if_match=None, **fields):
        headers = {"Idempotency-Key": key or str(uuid.uuid4())} | ({"If-Match": if_match} if if_match else {})
        return self.server.http.post(f"{self.path}/{command.replace('_', '-')}", json=fields, headers=headers)

    def do(self, command, key=None, **fields):
        response = self.send(command, key, **fields)
        assert response.status_code == 200, response.text
        return response.json()

    def get(self, **params):
        return self.server.get(self.path, **params)

    def records(self):
        return self.server.pages(f"{self.path}/events", limit=1000)[0]

    def start(self):
        table = self.get()
        if table["phase"] == "awaiting_deposit":
            self.do("open_bank", player=table["banker"])
        return self.do("start_round", player=table["banker"])["table"]

    def bet(self, **bets):
        """Bring the table as far as the cut, with these bets down."""
        table = self.start()
        for player, amount in bets.items():
            table = self.do("place_bet", player=player, round=table["round"], amount=amount)["table"]
        for player in table.get("undecided", ()):
            table = self.do("pass_round", player=player, round=table["round"])["table"]
        if table["phase"] == "betting":
            table = self.do("close_betting", player=table["banker"], round=table["round"])["table"]
        return table

    def round(self, **bets):
        table = self.bet(**bets)
        return self.do("cut", player=table["cutter"], round=table["round"], position=5, entropy=uuid.uuid4().hex)

    def await_deal(self):
        """Game 3's open round, once it has ended."""
        path = f"{self.path}/rounds/{self.get()['round']}"
        return eventually(lambda: (round := self.server.get(path))["status"] != "open" and round)

    def play_at_random(self, moves, seed=0):
        """Make that many legal moves, and give each answer."""
        rng, table, answers = random.Random(seed), self.get(), []
        for _ in range(moves):
            name, fields = next_move(rng, table)
            answers.append(self.do(name, **fields))
            table = answers[-1]["table"]
        return answers


def next_move(rng, table):
    seated = [seat["player"] for seat in table["seats"]]
    return random_move(rng, table["actions"], seated, table["round"], table["rules"]["deposit"])


def problem(response):
    """A problem document's status and code."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    document = response.json()
    assert document["status"] == response.status_code
    assert document["detail"]
    return response.status_code, document["code"]


def messages(response):
    """The fields of each server-sent message that has data."""
    fields, rest = {}, b""
    for chunk in response.iter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            name, _, value = line.decode().partition(": ")
            if line:
                fields[name] = value
            else:
                if "data" in fields:
                    yield fields | {"data": json.loads(fields["data"])}
                fields = {}


def await_projections(bank, seconds=30):
    eventually(
        lambda: not bank.sql("SELECT 1 FROM projections WHERE position <> (SELECT max(position) FROM events)"), seconds
    )
