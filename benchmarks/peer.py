"""What we are measured against: the `eventsourcing` library behind the same server, and a route that does nothing.

The peer has our routes, kernel and events, and no keys, idempotency, hashes, receipts, command log or `actions`.
It is tuned: cache on and trusted (no fast-forward, no deep copies), database functions on, handlers in threads.
"""

import os
import threading
from collections import defaultdict
from datetime import UTC, datetime
from functools import partial
from typing import Any
from uuid import UUID

import msgspec
from eventsourcing.application import Application
from eventsourcing.domain import Aggregate
from litestar import Litestar, post
from psycopg.conninfo import conninfo_to_dict

import polish_bank as pb
from polish_bank.commands import COMMAND_NAMES
from polish_bank_api.server import process

COMMANDS = {name.replace("_", "-"): command for command, name in COMMAND_NAMES.items()}
SEEDS = pb.KeyedSeeds({"peer": b"k" * 32}, os.urandom)
Json = dict[str, Any]


class PeerTable(Aggregate):
    def __init__(self, rules: Json) -> None:
        self.table = pb.new_table(str(self.id), pb.Rules(**rules), self.created_on)

    class Happened(Aggregate.Event):
        event: Json

        def apply(self, aggregate: "PeerTable") -> None:
            aggregate.table = pb.evolve(aggregate.table, msgspec.convert(self.event, pb.Event), self.timestamp)


def application(url: str) -> Application:
    parts = conninfo_to_dict(url)
    settings = {
        "PERSISTENCE_MODULE": "eventsourcing.postgres",
        **{f"POSTGRES_{name.upper()}": parts[name] for name in ("dbname", "host", "port", "user")},
        "POSTGRES_PASSWORD": "unused",
        "POSTGRES_POOL_SIZE": "8",
        "POSTGRES_MAX_OVERFLOW": "0",
        "POSTGRES_ENABLE_DB_FUNCTIONS": "y",
        "AGGREGATE_CACHE_MAXSIZE": "10000",
        "AGGREGATE_CACHE_FASTFORWARD": "n",
        "DEEPCOPY_FROM_AGGREGATE_CACHE": "n",
    }
    return Application(env=settings)


def replay(app: Application, limit: int) -> int:
    """Fold the first `limit` events of the log, and say how many there were."""
    tables, done = {}, 0
    while done < limit and (page := app.recorder.select_notifications(done + 1, 5000)):
        for notification in page:
            event = app.mapper.to_domain_event(notification)
            tables[event.originator_id] = event.mutate(tables.get(event.originator_id))
        done += len(page)
    return done


def create_app(url: str) -> Litestar:
    app, locks = application(url), defaultdict(threading.Lock)

    @post("/v1/tables", sync_to_thread=True)
    def create_table(data: Json) -> Json:
        aggregate = PeerTable(data["rules"])
        app.save(aggregate)
        return {"events": [], "table": aggregate.table}

    @post("/v1/tables/{table_id:uuid}/{name:str}", status_code=200, sync_to_thread=True)
    def play(table_id: UUID, name: str, data: Json) -> Json:
        with locks[table_id]:
            aggregate = app.repository.get(table_id)
            events = pb.decide(aggregate.table, COMMANDS[name](**data), datetime.now(UTC), SEEDS)
            for event in events:
                aggregate.trigger_event(PeerTable.Happened, event=msgspec.to_builtins(event))
            app.save(aggregate)
            return {"events": events, "table": aggregate.table}

    @post("/nothing", status_code=200)
    async def nothing() -> None:
        return None

    return Litestar([create_table, play, nothing], logging_config=None, openapi_config=None)


def serve(url: str) -> None:
    with process.reserve("127.0.0.1", 0) as address:
        process.run(partial(create_app, url), address, 1, lambda: print(f"The peer is at {address.url}", flush=True))
