"""A support desk: a bank, and its console in a browser."""

from contextlib import closing
from datetime import datetime
from urllib.parse import urlencode

import pytest

from tests.parts.banks import Bank
from tests.parts.clocks import ManualTime


@pytest.fixture(scope="module")
def desk(cluster, tmp_path_factory):
    """A server to look through, and one whose time the tests set, to play on."""
    with closing(Bank(cluster, tmp_path_factory.mktemp("desk")).prepare()) as bank:
        bank.time = ManualTime()
        bank.server, bank.past = bank.serve(), bank.app(now=bank.time)
        bank.read_key = bank.new_key("support", "read")[1]
        yield bank


@pytest.fixture
def console(browser, desk):
    """Opens an address and pastes a key. No page may break its policy, throw, or call another server."""
    context, complaints = browser.new_context(viewport={"width": 390, "height": 800}, timezone_id="Europe/Warsaw"), []
    context.on("weberror", lambda error: complaints.append(error.error.message))
    context.on("console", lambda message: "Content Security" in message.text and complaints.append(message.text))
    context.on("request", lambda request: "127.0.0.1" in request.url or complaints.append(request.url))

    def open_at(address="", key=desk.read_key, server=desk.server.address, **params):
        page = context.new_page()
        page.goto(f"{server}/console#{address}?{urlencode(params)}" if address else server)
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
        return page

    at(desk, "2020-01-01T00:00Z")  # or its clock might end the turns of a table on the real time
    yield open_at
    for page in context.pages:
        assert page.evaluate("document.documentElement.scrollWidth") == 390
    context.close()
    assert complaints == []


def at(desk, moment):
    desk.time.now = datetime.fromisoformat(moment)
    return desk.past
