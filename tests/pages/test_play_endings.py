"""However play ends, /play says what happened, what became of the chips, and what the player can do next."""

import re

import pytest
from playwright.sync_api import expect

from tests.pages.screens import ROOM, assert_accessible, stop_the_clock
from tests.parts.waiting import eventually

HOUSE = {"game": "polish_bank/2", "turn_seconds": 600}
GAME_3 = {"game": "polish_bank/3", "betting_seconds": 600, "turn_seconds": 600}


def assert_ending(screen, title, words, link):
    expect(screen.at("#ending h2")).to_have_text(title)
    expect(screen.at("#ending p")).to_contain_text(words)
    expect(screen.at("#ending").get_by_role("link", name=link)).to_have_attribute("href", f"{ROOM}lobby")


def assert_room_heard(screen, type, table):
    message = {"type": f"polish-bank:{type}", "table": table.id}
    assert eventually(lambda: screen.page.evaluate("heard").count(message)) == 1


def time_out(table):
    table.server.order(f"/v1/sandbox/tables/{table.id}/time-out", version=table.get()["version"])


def live(screen):
    expect(screen.at("#status")).to_have_text("Live")
    return screen


def test_a_punter_leaves_at_once_and_follows_the_link_out_of_the_frame(sandbox, phone):
    table = sandbox.table("ada", "bo", **HOUSE)
    bo = phone(table, "bo", room="")
    bo.press("Seat")
    bo.press("Leave")
    assert_ending(bo, "You have left the table", "Your 1,000 chips went back to your card room.", "another table")
    assert_room_heard(bo, "left", table)
    expect(bo.at("#dock button:visible")).to_have_count(0)
    bo.at("#ending a").click()
    bo.page.wait_for_url(f"{ROOM}lobby")


def test_a_banker_confirms_before_leaving_and_a_reload_still_tells_the_ending(sandbox, phone):
    table = sandbox.table("ada", "bo", **HOUSE)
    table.do("open_bank", player="ada")
    ada = phone(table, "ada")
    ada.press("Seat")
    ada.press("Leave")
    expect(ada.at("#confirm")).to_contain_text("You take the 100 in the bank")
    assert_accessible(ada.page)
    ada.press("Stay")
    assert table.get()["banker"] == "ada"
    ada.press("Leave")
    ada.press("Leave anyway")
    expect(ada.at("#ending")).to_be_focused()
    ada.page.reload()
    assert_ending(ada, "You have left the table", "Your 1,000 chips went back", "another table")
    assert_accessible(ada.page)


def test_no_button_of_the_seat_moves_when_the_bank_comes_and_in_a_round_no_amount_is_promised(sandbox, phone):
    table = sandbox.table("ada", "bo", **HOUSE)
    bo = live(phone(table, "bo"))
    bo.press("Seat")
    expect(bo.button("Give up bank")).to_be_disabled()
    places = "[...document.querySelectorAll('#seat button')].map((each) => each.getBoundingClientRect())"
    before = bo.page.evaluate(places)
    table.do("surrender_bank", player="ada")
    table.start()
    expect(bo.at("#headline")).to_have_text("Round 1")
    expect(bo.button("Give up bank")).to_be_enabled()
    assert bo.page.evaluate(places) == before
    bo.press("Leave")
    expect(bo.at("#confirm-words")).to_contain_text("Any bets in this round are settled first.")


def test_a_removed_player_is_told_that_their_bet_came_back(sandbox, phone):
    table = sandbox.table("ada", "removed", **HOUSE)
    table.bet(removed=5)
    screen = live(phone(table, "removed"))
    sandbox.order("/v1/removals", player="removed")
    assert_ending(screen, "You were removed from the table", "Your 1,000 chips went back", "Back to the card room")
    expect(screen.at("#result")).to_contain_text("Every bet was returned.")


def test_a_removed_banker_of_game_3_is_offered_no_more_bets(sandbox, phone):
    table = sandbox.table("barred", "bo", "cy", **GAME_3)
    table.start()
    table.do("place_bet", player="cy", round=1, amount=5)
    bo = live(phone(table, "bo"))
    sandbox.order("/v1/removals", player="barred")
    expect(bo.at("#prompt")).to_contain_text("The banker was removed")
    expect(bo.at("#dock button:visible")).to_have_text(["Pass"])


def test_a_draining_table_says_so_deals_its_round_and_closes(sandbox, phone):
    table = sandbox.table("ada", "bo", **HOUSE)
    table.bet(bo=5)
    sandbox.order(f"{table.path}/drain")
    bo = phone(table, "bo")
    expect(bo.at("#closing")).to_contain_text("This table closes after this round.")
    bo.press("Cut")
    words = re.compile("Your (995|1,010) chips went back")
    assert_ending(bo, "The card room has closed this table", words, "another table")
    expect(bo.at("#result")).to_contain_text(re.compile("Round 1: .* You (won 10|lost 5)"))
    expect(bo.at("#result .mark.verified")).to_be_visible()


def test_an_idle_table_closes_and_without_a_room_url_the_page_says_where_to_go(sandbox, phone):
    table = sandbox.table("bo", **HOUSE, idle_seconds=600)
    bo = live(phone(table, "bo", token=sandbox.device("bo").token))
    time_out(table)
    expect(bo.at("#ending h2")).to_have_text("The table closed, because nobody was playing")
    expect(bo.at("#ending p")).to_contain_text("1,000 chips went back to your card room. Go back to your card room")
    expect(bo.at("#ending a")).to_have_count(0)


def test_a_player_who_is_out_of_chips_is_sent_for_more_and_then_plays_on(sandbox, phone):
    table = sandbox.table("ada", "bo", **HOUSE)
    bo = live(phone(table, "bo", room=""))
    table.do("cash_out", player="bo", chips=1000)
    assert_ending(bo, "You are out of chips", "You keep your seat.", "Get more chips")
    assert_room_heard(bo, "chips-needed", table)
    expect(bo.at("#dock button:visible")).to_have_text(["Leave"])
    table.do("buy_chips", player="bo", chips=50)
    bo.play_a_round(table)
    expect(bo.at("#ending")).to_be_hidden()


def test_a_banker_who_cannot_pay_the_deposit_may_give_up_the_bank(sandbox, phone):
    table = sandbox.table("ada", "bo", deposit=5000)
    ada = phone(table, "ada")
    assert_ending(ada, "You cannot open the bank", "You have 1,000, and it takes 5,000", "Get more chips")
    assert_accessible(ada.page)
    ada.press("Give up bank")
    expect(ada.at("#prompt")).to_have_text("Waiting for bo to open the bank.")


def test_without_a_working_token_history_says_why_and_a_new_token_brings_it_all_back(sandbox, phone):
    table = sandbox.table("ada", "revoked", **HOUSE)
    table.bet(revoked=5)
    screen = live(phone(table, "revoked"))
    sandbox.order("/v1/player-tokens/revoke", player="revoked")
    assert_ending(screen, "Your pass has expired", "you had 1,000 chips here", "Back to the card room")
    expect(screen.at("#dock button:visible")).to_have_count(0)
    for _ in "before a reload", "after it":
        screen.press("History")
        expect(screen.at("#statement")).to_contain_text("Your pass has expired, so your history cannot be read.")
        screen.page.reload()
        assert_ending(screen, "Your pass has expired", "Your chips stay yours", "Back to the card room")
    assert_accessible(screen.page)
    screen.press("History")
    screen.give_token(table, sandbox.device("revoked").token)
    expect(screen.at("#rounds li")).to_contain_text("Round 1")
    screen.press("Close")
    screen.press("Cut")
    expect(screen.at("#result")).to_contain_text("Round 1:")


def test_a_pause_is_told_to_the_banker_who_meets_it_and_to_the_punter_who_waits(bank, phone):
    table = (server := bank.serve()).table("ada", "bo", **HOUSE)
    answered = []

    def prepare(page):
        stop_the_clock(page)
        page.on("response", lambda response: response.url.endswith("/v1/pause") and answered.append(page))

    ada, bo = (live(phone(table, player, prepare=prepare)) for player in ("ada", "bo"))
    eventually(lambda: ada.page.evaluate("true") and len(answered) == 2)
    server.order("/v1/pause", message="Back at <b>04:10</b>.")
    ada.page.clock.run_for(500)
    ada.press("Open bank")
    eventually(lambda: bo.page.clock.run_for(1000) or bo.at("#ending").is_visible())
    for screen in ada, bo:
        assert_ending(screen, "The room is paused", "Your 1,000 chips are safe", "Back to the card room")
        expect(screen.at("#ending p")).to_contain_text("Back at <b>04:10</b>.")
        expect(screen.at("#dock button:visible")).to_have_text(["Leave"])
    bo.page.clock.resume()
    assert_accessible(bo.page)
    server.order("/v1/resume")
    ada.page.clock.run_for(4000)
    ada.page.clock.resume()
    ada.press("Open bank")
    expect(bo.at("#prompt")).to_have_text("Waiting for ada to start a round.")


@pytest.mark.parametrize("rules", [HOUSE, GAME_3], ids=["game 2", "game 3"])
def test_a_bet_that_comes_too_late_says_so_and_takes_no_chips(sandbox, phone, rules):
    table, held = sandbox.table("ada", "bo", **rules), []
    table.start()
    bo = phone(table, "bo", prepare=lambda page: page.route("**/place-bet", lambda route: held.append(route)))
    bo.bet(5)
    eventually(lambda: bo.page.evaluate("true") and held)
    time_out(table)
    held[0].continue_()
    expect(bo.at("#notice")).to_have_text("Your bet came too late, so no chips were taken.")
    expect(bo.at("#seats .me .chips")).to_have_text("1,000")
    bo.press("Dismiss")
    expect(bo.at("#notice")).to_be_hidden()


@pytest.mark.parametrize("rules", [HOUSE, GAME_3], ids=["game 2", "game 3"])
def test_only_a_deal_that_the_sandbox_chose_has_the_banner(sandbox, phone, rules):
    table = sandbox.table("ada", "bo", **rules)
    bo = live(phone(table, "bo"))
    for round in 1, 2:
        if round == 2:
            expect(bo.at("#result .mark")).to_be_visible()
            expect(bo.at("#chosen")).to_be_empty()
            sandbox.order(f"/v1/sandbox/tables/{table.id}/next-deal", winner="punters")
        table.start()
        bo.bet(5)
        expect(bo.at("#seats .me .stake")).to_be_visible()
        bo.press("Cut") if rules is HOUSE else time_out(table)
    expect(bo.at("#chosen")).to_contain_text("a sandbox for tests, and chose who won round 2.")
    expect(bo.at("#headline")).to_have_text("You win 10")
    has_replaced_the_cut = rules is HOUSE
    mark = "This round failed the checks." if has_replaced_the_cut else "The sandbox chose this deal."
    expect(bo.at("#result .mark")).to_have_text(mark)


def test_a_stranger_an_api_key_and_half_a_link_each_get_their_reason(sandbox, phone):
    table = sandbox.table("ada")
    screen = phone(table, "stranger")
    assert_ending(screen, "You have no seat at this table", "None of your chips are here.", "Find a table")
    assert_accessible(screen.page)
    screen.give_token(table, "pb_sandbox")
    expect(screen.at("#ending")).to_contain_text("That is an API key.")
    screen.page.goto(f"{sandbox.address}/play")
    expect(screen.at("#ending")).to_contain_text("This link is not complete")
