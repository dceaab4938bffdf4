"""`make room`, as a newcomer uses it."""

from contextlib import closing

from playwright.sync_api import expect

from tests.pages.screens import PROTECTS_YOU, Screen, assert_accessible
from tests.parts.rooms import running_room


def test_a_newcomer_signs_in_plays_a_round_in_the_frame_and_goes_back_to_the_lobby_with_their_chips(browser):
    with running_room() as address, closing(browser.new_page(reduced_motion="reduce")) as page:
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(address)
        room = Screen(page, None)
        page.get_by_label("Your name").fill("Zofia")
        room.press("Sign in")
        expect(room.at("#balance")).to_have_text("Wallet 2,000")
        assert_accessible(page)
        room.press("Low stakes: bring 200")

        table = Screen(page, None, page.frames[1])
        expect(table.at("#seats .name")).to_have_text(["You", "Ada (bot)", "Bo (bot)"])
        table.bet(5)
        expect(page).to_have_title("● Your turn · The card room")
        table.press("Cut")
        expect(table.at("#result .mark")).to_have_text(PROTECTS_YOU)
        has_won = "You won" in table.at("#result").inner_text()
        room.press("Leave")
        table.at("#ending a").click()
        expect(room.button("Low stakes: bring 200")).to_be_visible()
        expect(room.at("#balance")).to_have_text("Wallet 2,010" if has_won else "Wallet 1,995")
        room.press("Exclude me")
        expect(room.at("#excluded")).to_be_visible()
