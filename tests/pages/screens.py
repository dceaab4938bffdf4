"""Using /play as a person does, and checking any page with axe-core."""

import re

from playwright.sync_api import expect

from tests.parts.commands import ROOT

AXE = ROOT / "tools/javascript/node_modules/axe-core/axe.min.js"
RELAYS = re.compile(r"https://(api\d?\.drand\.sh|drand\.cloudflare\.com)/\w{64}/public/(\w+)(\?\w+)?$")
WIDTHS = 360, 1280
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


class Screen:
    def __init__(self, page, player):
        self.page, self.player, self.at = page, player, page.locator

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        """It waits until the button is lit."""
        self.button(name).click()

    def bet(self, amount):
        self.page.get_by_label("Your bet").fill(str(amount))
        self.press("Bet")

    def assert_shows(self, table):
        seats = table["seats"]
        names = ["You" if seat["player"] == self.player else seat["player"] for seat in seats]
        expect(self.at("#status")).to_have_text("Live")
        expect(self.at("#seats .name")).to_have_text(names)
        expect(self.at("#seats .chips")).to_have_text([f"{seat['chips']:,}" for seat in seats])
        expect(self.at("#seats .stake")).to_have_count(len(table["bets"]))
        expect(self.at("#bank b")).to_have_text(f"{table['bank']:,}")
        offered = {move["command"] for move in table["actions"] if move["player"] == self.player} - {"buy_chips"}
        lit = "[...document.querySelectorAll('[data-move][aria-disabled=false]')].map((each) => each.dataset.move)"
        expect(self.at("[data-move][aria-disabled=false]")).to_have_count(len(offered))
        assert set(self.page.evaluate(lit)) == offered
