"""`make test-pgbouncer`. No session setting lasts here: every transaction starts with the database's defaults."""

from contextlib import closing

import pytest

from tests.api.hosts.test_bounds import assert_abandoned_queries_end
from tests.pgbouncer.bouncer import Bouncer
from tests.proxy import Proxy
from tests.soak.world import socket_of

FORGETFUL = "server_reset_query_always = 1\n"  # as if each transaction met a new server connection


@pytest.fixture
def bounced_url(bank, tmp_path):
    with (
        closing(Proxy(lambda: socket_of(bank.cluster))) as relay,
        closing(Bouncer(tmp_path, relay.port, FORGETFUL)) as bouncer,
    ):
        yield f"postgresql://polish_bank@127.0.0.1:{bouncer.port}/{bank.name}?sslmode=disable"


def test_commands_work_where_serializable_is_the_default(bank, bounced_url):
    bank.sql(f"ALTER DATABASE {bank.name} SET default_transaction_isolation = serializable")
    server = bank.serve(database_url=bounced_url)
    server.table("ada", "bo").round(bo=5)
    assert server.get("/health/ready") == {"status": "ok"}
    bank.run("audit", database_url=bounced_url)


def test_an_abandoned_query_ends_on_the_server(bank, bounced_url):
    assert_abandoned_queries_end(bank, bank.serve(database_url=bounced_url))


def test_a_migration_builds_a_missing_index(bank, bounced_url):
    bank.sql("DROP INDEX commands_by_id")
    bank.run("migrate", database_url=bounced_url)
    assert bank.sql("SELECT indisvalid FROM pg_index WHERE indexrelid = 'commands_by_id'::regclass") == [(True,)]
