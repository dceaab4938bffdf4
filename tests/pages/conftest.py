from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect

from polish_bank_api.web.files import verifier_page
from tests.pages.desks import console, desk  # noqa: F401 (fixtures)
from tests.pages.middleman import Middleman
from tests.pages.node import WEB
from tests.pages.screens import NOTE_EVERY_MARK, RELAYS, ROOM, Screen, answer_as_quicknets_relays
from tests.relay import sound_relay

expect.set_options(timeout=15_000)

FRAME = """<script>heard = []; onmessage = ({{ data }}) => heard.push(data)</script>
    <body style="margin: 0"><iframe {} style="border: 0; width: 100%; height: 98vh" src="{}"></iframe>"""


@pytest.fixture
def phone(browser):
    """Opens a player's link on a device of their own. No page may break its policy, throw, or call another host."""
    contexts, complaints, origins = [], [], ExitStack()

    def note_request(request):
        if not (request.url.startswith(("http://127.0.0.1:", "blob:")) or RELAYS.match(request.url)):
            complaints.append(request.url)

    def open_link(table, player, *, address=None, token=None, relay=None, prepare=lambda page: None, room=None):
        """With `room`, the attributes of an iframe, it opens in a card room's page."""
        contexts.append(context := browser.new_context(viewport={"width": 360, "height": 740}, reduced_motion="reduce"))
        context.on("weberror", lambda error: complaints.append(error.error.stack))
        context.on("console", lambda message: "Content Security" in message.text and complaints.append(message.text))
        context.on("request", note_request)
        context.add_init_script(NOTE_EVERY_MARK)
        answer_as_quicknets_relays(context, relay or sound_relay().answer)
        prepare(page := context.new_page())
        token = token or table.server.device(player, room_url=f"{ROOM}lobby").token
        link = f"{address or table.server.address}/play#table={table.id}&token={token}"
        if room is None:
            page.goto(link)
            return Screen(page, player)
        page.route(f"{ROOM}**", lambda route: route.fulfill(content_type="text/html", body="The lobby"))
        page.goto(f"{origins.enter_context(closing(Middleman(table.server.address))).address}/health/live")
        page.set_content(FRAME.format(room, link))
        return Screen(page, player, page.frames[1])

    yield open_link
    for context in contexts:
        context.close()
    origins.close()
    assert complaints == []


@pytest.fixture
def middleman(listening):
    middleman = Middleman(listening.address)
    yield middleman
    middleman.close()


@pytest.fixture(scope="module")
def saved_page(browser, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "verify.html"
    path.write_text(verifier_page(), encoding="utf-8")
    page = browser.new_page(offline=True)
    page.goto(path.as_uri())
    return page


@pytest.fixture(scope="module")
def modules(browser):
    """An empty page that can import the modules from which the verifier is bundled."""
    page, origin = browser.new_page(), "http://127.0.0.1"
    page.route(f"{origin}/", lambda route: route.fulfill(content_type="text/html", body=""))
    page.route("**/*.js", lambda route: route.fulfill(path=f"{WEB}{route.request.url.removeprefix(origin)}"))
    page.goto(origin)
    return page
