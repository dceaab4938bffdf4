"""How /play looks and feels: the table, the deal, the chips, and calling the player to their turn."""

import itertools
import re

import pytest
from playwright.sync_api import expect

from tests.pages.screens import PROTECTS_YOU, assert_accessible, stop_the_clock

HOUSE = {"game": "polish_bank/2", "turn_seconds": 600}
SCREENS = (320, 568), (568, 320), (390, 750), (1280, 720)
BOXES = """(selector) => [...document.querySelectorAll(selector)]
  .filter((each) => each.getClientRects().length)
  .map((each) => ({
    ...each.getBoundingClientRect().toJSON(),
    html: each.outerHTML.slice(0, 90),
    fits: each.scrollWidth <= each.clientWidth + 1,
  }))"""
NOTE_CALLS = """
calls = [];
navigator.vibrate = () => calls.push("buzz");
OscillatorNode.prototype.start = () => calls.push("note");
OscillatorNode.prototype.stop = () => {};
Object.defineProperty(AudioContext.prototype, "state", { value: "running" });
"""


def overlap(one, other):
    across = min(one["right"], other["right"]) - max(one["left"], other["left"])
    return across > 1 and min(one["bottom"], other["bottom"]) - max(one["top"], other["top"]) > 1


@pytest.mark.parametrize(("players", "deposit"), [(3, 100), (8, 20_000), (12, 10**12)])
def test_on_any_screen_and_with_large_text_nothing_hides_the_cards_and_every_amount_fits(
    listening, phone, players, deposit
):
    table = listening.table(**HOUSE, seats=12, deposit=deposit)
    for number in range(players):
        table.do("join", player=f"player {number} has a long name", chips=min(5 * deposit - 1, 10**12))
    me, other = (f"player {number} has a long name" for number in (1, 2))
    table.round(**{me: 1})
    table.start()
    table.do("place_bet", player=other, round=2, amount=deposit // 7)
    screen = phone(table, me)
    screen.press("Max bet")
    for (width, height), text_px in itertools.product(SCREENS, (16, 32)):
        screen.page.set_viewport_size({"width": width, "height": height})
        screen.page.evaluate(f"document.documentElement.style.fontSize = '{text_px}px'")
        case = width, height, text_px
        vital = screen.page.evaluate(BOXES, ".card, #bank, #prompt, #dock button, #amount, header button")
        assert len(vital) > 15
        assert not [each for each in vital if min(each["x"], each["y"], width - each["right"]) < -1], case
        assert not [each for each in vital if each["bottom"] > height + 1], case
        assert not [pair for pair in itertools.combinations(vital, 2) if overlap(*pair)], case
        cards, others = (screen.page.evaluate(BOXES, each) for each in (".card", ".plate, .marks > *, #dock, #result"))
        assert not [pair for pair in itertools.product(cards, others) if overlap(*pair)], case
        assert min(card["width"] for card in cards) >= 28, case
        amounts = screen.page.evaluate(BOXES, ".chips, .stake, #bank, #amount, #dock button")
        assert not [each for each in amounts if not each["fits"]], case


def test_a_bet_is_made_of_chips_and_can_be_the_same_again_or_the_most(listening, phone):
    table = listening.table("ada", "bo", **HOUSE, deposit=1000, min_bet=30, max_bet=120)
    table.start()
    bo = phone(table, "bo")
    expect(bo.at("#dock button:visible")).to_have_text(["10", "25", "50", "100", "Max", "Pass", "×", "Bet"])  # noqa: RUF001
    bo.press("Bet")
    expect(bo.at("#notice")).to_have_text("Tap the chips to choose a bet from 30 to 120.")
    for name, amount in ("Add 10", 30), ("Add 100", 120), ("Clear", ""), ("Add 50", 50), ("Add 25", 75):
        bo.press(name)
        expect(bo.at("#amount")).to_have_value(str(amount))
    expect(bo.at("#hint")).to_have_text("to win 150")
    bo.press("Bet")
    expect(bo.at("#dock button:visible")).to_have_text(["Cut"])
    bo.press("Cut")
    expect(bo.at("#dock button:visible")).to_have_count(0)

    table.start()
    for name, amount in ("Max bet", 120), ("Same again", 75):
        bo.press(name)
        expect(bo.at("#amount")).to_have_value(str(amount))
    bo.press("Bet")
    expect(bo.at("#seats .me .stake")).to_have_text("75")


def test_the_cards_turn_one_by_one_and_nothing_tells_the_result_before_the_last(listening, phone):
    def with_motion(page):
        page.emulate_media(reduced_motion="no-preference")
        stop_the_clock(page)
        page.add_init_script("flights = 0; Element.prototype.animate = () => (flights++, new EventTarget())")

    table = listening.table("ada", "bo", **HOUSE)
    table.bet(bo=5)
    bo = phone(table, "bo", prepare=with_motion)
    expect(bo.button("Cut")).to_be_visible()
    bo.page.clock.run_for(500)
    bo.press("Cut")
    for turned, wait in enumerate([800, 650, 900, 600], 1):
        expect(bo.at(".card .face")).to_have_count(turned)
        expect(bo.at("#seats .me .chips")).to_have_text("995")
        assert not re.search(r"\b(won|lost|lose|beat|stands)\b|win \d", bo.at("body").inner_text())
        assert (bo.at(".card.wins").count(), bo.page.evaluate("flights")) == (0, 0)
        bo.page.clock.run_for(wait)
    expect(bo.at("#headline")).to_have_text(re.compile("You (win 10|lose 5)"))
    has_won = table.records()[-1]["event"]["winner"] == "punters"
    expect(bo.at("figure").nth(int(has_won)).locator(".wins").first).to_be_visible()
    expect(bo.at("figure").nth(int(not has_won)).locator(".wins")).to_have_count(0)
    assert bo.page.evaluate("flights")

    table.bet(bo=5)
    expect(bo.at("#prompt")).to_contain_text("cut")
    table.do("cut", player="bo", round=2, position=5)
    expect(bo.at("#prompt")).to_have_text("Dealing…")
    table.start()  # a quick banker must not cost the player any of their turn
    expect(bo.button("Bet")).to_be_visible()


def test_a_turn_shows_in_the_title_with_a_buzz_and_a_sound_that_can_be_turned_off_for_good(listening, phone):
    table = listening.table("ada", "bo", **HOUSE)
    bo = phone(table, "bo", prepare=lambda page: page.add_init_script(NOTE_CALLS))
    for round, calls in (1, ["buzz", "note", "note"]), (2, []):
        bo.at("#table").click()
        expect(bo.at("#status")).to_have_text("Live")
        expect(bo.page).to_have_title("Polish Bank")
        table.start()
        expect(bo.page).to_have_title("● Your turn · Polish Bank")
        assert bo.page.evaluate("calls") == calls
        table.do("pass_round", player="bo", round=round)
        if round == 1:
            bo.press("Sound")
            bo.page.reload()
    expect(bo.button("Sound")).to_have_attribute("aria-pressed", "false")


def test_the_focus_and_the_announcements_follow_a_round_that_is_played_by_keyboard(listening, phone):
    def press_enter_on(name):
        expect(bo.button(name)).to_be_focused()
        expect(bo.button(name)).to_be_enabled()
        bo.page.keyboard.press("Enter")

    table = listening.table("ada", "bo", **HOUSE)
    bo = phone(table, "bo")
    expect(bo.at("#status")).to_have_text("Live")
    table.start()
    press_enter_on("Add 2")
    expect(bo.at("#announcer")).to_have_text("Your bet is 2.")
    for _ in range(8):
        bo.page.keyboard.press("Tab")
    press_enter_on("Bet")
    press_enter_on("Cut")
    expect(bo.at("#prompt")).to_be_focused()
    expect(bo.at("#announcer")).to_contain_text(re.compile("You (won 4|lost 2)"))

    bo.button("History").focus()
    table.start()
    expect(bo.button("Bet")).to_be_enabled()
    expect(bo.button("History")).to_be_focused()


def test_the_card_room_names_the_players_and_no_name_reaches_the_server(listening, phone):
    table, sent = listening.table("p-1", "p-2", "p-3"), []
    table.round(**{"p-3": 5})
    screen = phone(table, "p-1", room="", prepare=lambda page: page.on("request", lambda each: sent.append(each)))
    expect(screen.at("#seats .name")).to_have_text(["You", "p-2", "p-3"])
    names = {"p-1": "Ada", "p-2": 7, "p-3": "<img src=x>Zofia"}
    screen.page.evaluate("names => frames[0].postMessage({ type: 'polish-bank:names', names }, '*')", names)
    expect(screen.at("#seats .name")).to_have_text(["You", "p-2", "<img src=x>Zofia"])
    expect(screen.at("#result .mark")).to_have_text("Only <img src=x>Zofia can vouch for this deal.")
    expect(screen.at("#seats .banker.awaited")).to_contain_text("You")
    screen.press("Start round")
    expect(screen.at("#seats .awaited .name")).to_have_text(["p-2", "<img src=x>Zofia"])
    screen.page.evaluate("frames[0].postMessage({ type: 'polish-bank:names', names: { 'p-2': 'YOU ' } }, '*')")
    expect(screen.at("#seats .name").nth(1)).to_have_text("“YOU”")
    assert not [each for each in sent if "Zofia" in f"{each.url} {each.post_data} {each.headers}"]
    turns = [each["isYours"] for each in screen.page.evaluate("heard") if each["type"] == "polish-bank:turn"]
    assert turns[0] is True


def test_each_state_and_dialog_is_accessible(listening, phone):
    table = listening.table("ada", "bo", "cy", "di", **HOUSE)
    table.start()
    table.do("sit_out", player="cy")
    table.do("pass_round", player="di", round=1)
    bo = phone(table, "bo")
    bo.press("Add 5")
    assert_accessible(bo.page)
    bo.press("Bet")
    bo.press("Cut")
    expect(bo.at("#result .mark")).to_have_text(PROTECTS_YOU)
    assert_accessible(bo.page)
    for opener, words in ("Rules", "This table"), ("History", "Round 1"), ("Seat", "Cash out"), (PROTECTS_YOU, "Save"):
        bo.press(opener)
        expect(bo.at("dialog[open]")).to_contain_text(words)
        assert_accessible(bo.page)
        bo.page.keyboard.press("Escape")
