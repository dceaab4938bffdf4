"""Using /play as a person does, and checking any page with axe-core."""

import re
import time

from playwright.sync_api import expect

from tests.parts.commands import ROOT
from tests.parts.waiting import eventually

AXE = ROOT / "tools/javascript/node_modules/axe-core/axe.min.js"
RELAYS = re.compile(r"https://(api\d?\.drand\.sh|drand\.cloudflare\.com)/\w{64}/public/(\w+)(\?\w+)?$")
ROOM = "http://127.0.0.1:2/"  # a card room, whose pages the browser is handed without a request
WIDTHS = 360, 1280
PROTECTS_YOU = "Nobody could rig this deal against you."
NOTE_EVERY_MARK = """new MutationObserver(() => {
  window.wasMarked ||= Boolean(document.querySelector(".mark.verified"));
}).observe(document, { childList: true, subtree: true })"""


def answer_as_quicknets_relays(target, answer):
    """`answer` is given a round's number or "latest", and gives a status and a body."""

    def fulfil(route):
        status, body = answer(RELAYS.match(route.request.url)[2])
        route.fulfill(status=status, body=body, headers={"Access-Control-Allow-Origin": "*"})

    target.route(RELAYS, fulfil)


def assert_accessible(page):
    """On a phone and on a desk, in light and dark."""
    size = page.viewport_size
    page.evaluate(AXE.read_text())
    page.emulate_media(reduced_motion="reduce")
    for width, scheme in zip(WIDTHS, ("light", "dark"), strict=True):
        page.set_viewport_size({"width": width, "height": 740})
        page.emulate_media(color_scheme=scheme)
        violations = page.evaluate("async () => (await axe.run()).violations")
        assert not violations, [(each["id"], [node["html"][:120] for node in each["nodes"]]) for each in violations]
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.set_viewport_size(size)


def stop_the_clock(page):
    """Before the page loads. From then on, its time passes only by `page.clock.run_for`."""
    page.clock.install(time=(now := time.time()) - 3600)
    page.clock.pause_at(now)


class Screen:
    def __init__(self, page, player, frame=None):
        self.page, self.player, self.frame = page, player, frame or page.main_frame
        self.at = self.frame.locator

    def button(self, name):
        return self.frame.get_by_role("button", name=name, exact=True)

    def press(self, name):
        """It waits until the move is open."""
        self.button(name).click()

    def bet(self, amount):
        self.at("#amount").fill(str(amount))
        self.press("Bet")

    def give_token(self, table, token):
        self.page.evaluate("pass => location.hash = pass", f"table={table.id}&token={token}")

    def play_a_round(self, table):
        """As the only punter, in game 1 or 2."""
        expect(self.at("#status")).to_have_text("Live")
        round = table.start()["round"]
        self.bet(5)
        self.press("Cut")
        expect(self.at("#result")).to_contain_text(f"Round {round}:")
        self.assert_shows(table.get())

    def assert_shows(self, table):
        own = [seat["player"] for seat in table["seats"]].index(self.player)
        seats = table["seats"][own:] + table["seats"][:own]
        expect(self.at("#status")).to_have_text("Live")
        expect(self.at("#seats .name")).to_have_text(["You", *(seat["player"] for seat in seats[1:])])
        expect(self.at("#seats .chips")).to_have_text([f"{seat['chips']:,}" for seat in seats])
        expect(self.at("#seats .stake")).to_have_count(len(table["bets"]))
        expect(self.at("#bank b")).to_have_text(f"{table['bank']:,}")
        offered = {move["command"] for move in table["actions"] if move["player"] == self.player} - {"buy_chips"}
        shown = "[...document.querySelectorAll('[aria-disabled=false]')].map((each) => each.dataset.move)"
        eventually(lambda: set(self.frame.evaluate(shown)) == offered)
