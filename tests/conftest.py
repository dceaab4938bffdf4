import gc
import shutil
from contextlib import closing

import pytest

from tests.parts.banks import Bank
from tests.parts.clusters import add_template, running_cluster
from tests.parts.servers import start_sandbox

# Each needs an outside tool, and has a make target of its own.
collect_ignore = ["clients", "lakehouse", "pages", "pgbouncer", "upgrade"]


def pytest_collection_finish():
    """Spare the garbage collector from walking all that has been imported, again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield add_template(cluster)


@pytest.fixture
def bank(cluster, tmp_path):
    """A database of the test's own."""
    bank = Bank.ready(cluster, tmp_path)
    yield bank
    bank.discard()


@pytest.fixture(scope="module")
def shared_bank(cluster, tmp_path_factory):
    """One database with two instances of the service, for tests that keep to their own tables.

    An idle service still beats and looks at the clock, so none outlives its module.
    """
    bank = Bank.ready(cluster, tmp_path_factory.mktemp("shared"))
    with closing(bank):
        bank.app(follows_feed=True)
        bank.app()
        yield bank


@pytest.fixture
def server(shared_bank):
    return shared_bank.servers[0]


@pytest.fixture
def other_server(shared_bank):
    return shared_bank.servers[1]


@pytest.fixture(scope="module")
def listening(shared_bank):
    """A server on a socket, for streams, browsers and other programs."""
    return shared_bank.serve()


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    server = start_sandbox(tmp_path_factory.mktemp("sandbox"))
    yield server
    assert server.stop() == 0
    server.kill()


@pytest.fixture(scope="module")
def browser():
    """Chromium from the PATH, or else Playwright's own. No name resolves, so nothing but 127.0.0.1 is reachable."""
    from playwright.sync_api import sync_playwright

    installed = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=installed, args=[offline, "--disable-quic"])
        yield browser
        browser.close()
