"""The operator's controls in the console, and the console's forms on a bad day."""

import re
import uuid
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.pages.desks import at
from tests.pages.screens import assert_accessible
from tests.proxy import Proxy

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def manager(console, desk):
    """The console with a key that may do everything. It agrees to every question."""

    def open_at(address, **options):
        page = console(address, key=desk.key, **options)
        page.on("dialog", lambda dialog: dialog.accept())
        return page

    yield open_at
    desk.server.order("/v1/resume")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_the_room_is_paused_with_a_message_that_every_view_shows_and_resumed(manager, desk):
    page = manager("/room")
    page.get_by_label("Message for the players").fill(MARKUP)
    press(page, "Pause")
    expect(page.locator("#room-status")).to_contain_text("has been paused since")
    assert desk.server.get("/v1/pause")["message"] == MARKUP
    assert_accessible(page)
    page.get_by_role("link", name="Tables").click()
    press(page, "Create the table")
    for told in page.locator("#paused"), page.locator(".problem"):
        expect(told).to_contain_text(f"The room is paused: {MARKUP}")
    page.locator("#paused a").click()
    press(page, "Resume")
    expect(page.locator("#paused")).to_be_hidden()
    assert desk.server.get("/v1/pause")["paused"] is False


def test_every_table_with_a_label_is_drained_and_no_other(manager, desk):
    club = uuid.uuid4().hex
    idle, busy, other = (desk.server.table("ada", "bo", labels={"club": each}) for each in (club, club, "other"))
    busy.bet(bo=5)
    page = manager("/room")
    page.get_by_label("Label").fill(club)
    press(page, "Drain them")
    expect(page.locator(".draining .advice")).to_contain_text("KEY:VALUE")
    page.get_by_label("Label").fill(f"club: {club}")
    press(page, "Drain them")
    expect(page.locator(".draining [role=status]")).to_have_text(
        re.compile(f"Closed: 1 table.*{busy.id[:8]} will close")
    )
    assert [(each.get()["phase"], each.get()["draining"]) for each in (idle, busy, other)] == [
        ("closed", True),
        ("cutting", True),
        ("awaiting_deposit", False),
    ]


def test_a_drained_table_says_so_and_once_closed_is_not_live_and_names_the_key(manager, desk):
    table = desk.server.table("ada", "bo")
    table.bet(bo=5)
    page = manager(f"/tables/{table.id}")
    press(page, "Drain the table")
    expect(page.locator("h1 .badge")).to_have_text(["live", "draining"])
    table.do("cut", player="bo", round=1, position=1)
    expect(page.locator("h1 .badge")).to_have_text(["closed"])
    closing_line = "The table closed. The command came from lobby. The reason given: The table was drained."
    expect(page.locator(".timeline li").last).to_contain_text(closing_line)


def test_a_removal_and_a_void_each_have_their_own_note_result_and_line(manager, desk):
    table = desk.server.table("ada", "bo", removed := uuid.uuid4().hex[:8])
    table.bet(bo=5)
    page = manager(f"/tables/{table.id}")
    page.locator(".removal").get_by_label("Player to remove").fill("nobody")
    press(page, "Remove")
    expect(page.locator(".removal [role=status]")).to_contain_text("nobody is at no table")
    page.locator(".removal").get_by_label("Player to remove").fill(removed)
    page.locator(".removal").get_by_label("Why they are removed").fill(MARKUP)
    press(page, "Remove")
    expect(page.locator(".removal [role=status]")).to_have_text(f"{removed} has left Table {table.id[:8]}.")
    page.locator(".voiding").get_by_label("Why the round is voided").fill("A gateway failed.")
    press(page, "Void the round")
    expect(page.locator(".voiding [role=status]")).to_have_text("Round 1 was voided.")
    assert_accessible(page)
    press(page, "Close the table")
    for words in (
        f"{removed} was removed, and cashed out 1,000. The command came from lobby. The reason given: {MARKUP}",
        "called it off. The command came from lobby. The reason given: A gateway failed.",
        "The table closed. The command came from lobby. v",
    ):
        expect(page.locator(".timeline")).to_contain_text(words)


def test_the_cutter_is_not_said_to_have_removed_a_player_who_goes_after_the_round(console, desk):
    table = desk.server.table("ada", "bo", game="polish_bank/2", turn_seconds=600)
    table.bet(bo=5)
    table.do("leave", player="ada", reason="removed")
    table.via(desk.server.device("bo")).do("cut", player="bo", round=1, position=1)
    orders = console(f"/tables/{table.id}").locator(".timeline li", has_text="The command came from")
    expect(orders).to_have_text([re.compile("ada was to be removed after the round. The command came from lobby.")])


def test_a_players_tokens_are_revoked(manager, desk):
    device, page = desk.server.device(player := uuid.uuid4().hex[:8]), manager("/room")
    page.get_by_label("Player whose links must stop").fill(player)
    press(page, "Revoke")
    expect(page.locator(".revoking [role=status]")).to_contain_text("has stopped working")
    assert device.http.get("/v1/key").status_code == 401


def test_the_timeline_gives_each_days_date_in_the_chosen_zone(console, desk):
    table = at(desk, "2020-12-24T22:59:00Z").table("ada")
    desk.time.wait(120)
    table.do("buy_chips", player="ada", chips=1)
    days = console(f"/tables/{table.id}").locator(".timeline .day")
    expect(days).to_have_text([re.compile("Thursday,? 24 December 2020"), re.compile("Friday,? 25 December 2020")])


def test_pressing_a_button_again_after_a_lost_answer_does_nothing_twice(manager, desk):
    unit, port = uuid.uuid4().hex, desk.server.http.base_url.port
    with closing(Proxy(lambda: port)) as network:
        page = manager("/tables", server=f"http://127.0.0.1:{network.port}")

        def press_twice(name, lost, between=lambda: None):
            network.loses = lambda answer: lost in answer
            press(page, name)
            expect(page.locator("form .problem")).to_contain_text("may or may not have been done")
            network.loses = lambda answer: False
            between()
            press(page, name)

        def load_again():
            page.reload()
            page.get_by_label("Unit").fill(unit)

        page.get_by_label("Unit").fill(unit)
        press_twice("Create the table", b"table_created", load_again)
        page.get_by_label("Player", exact=True).fill("ada")
        press_twice("Seat them, and get their link", b'"receipt"')
        expect(page.locator(".seating [role=status]")).to_contain_text("ada is seated")
        press_twice("Close the table", b'"receipt"')
        expect(page.locator(".closing [role=status]")).to_have_text("The table is closed.")
    [table] = (each for each in desk.server.pages("/v1/tables")[0] if each["rules"]["unit"] == unit)
    logged = desk.server.get("/v1/commands", table_id=table["id"])["items"]
    assert [each["command"] for each in logged] == ["create_table", "join", "close_table"]


def test_a_link_that_was_just_made_outlasts_a_change_of_the_zone(manager, desk):
    page = manager(f"/tables/{desk.server.table().id}")
    page.get_by_label("Player", exact=True).fill("ada")
    page.keyboard.press("Enter")
    link = page.get_by_label("Their link").input_value()
    page.get_by_label("Times in").select_option("Asia/Tokyo")
    expect(page.get_by_role("link", name="All its rounds")).to_have_attribute("href", re.compile("Tokyo"))
    expect(page.get_by_label("Their link")).to_have_value(link)


def test_a_unit_that_is_not_allowed_gets_advice_beside_its_field(manager):
    page = manager("/tables")
    page.get_by_label("Unit").fill("zł")
    press(page, "Create the table")
    advice = page.locator(".advised", has=page.get_by_label("Unit")).get_by_role("alert")
    expect(advice).to_contain_text("such as PLN")
    expect(page.locator(".problem")).to_have_count(0)
    assert_accessible(page)
    page.get_by_label("Unit").fill("PLN")
    expect(advice).to_be_hidden()


def test_on_a_phone_the_game_is_on_the_first_screen_and_the_forms_are_below_it(manager, desk):
    page = manager(f"/tables/{desk.server.table('ada', 'bo').id}")
    expect(page.locator("#seats")).to_be_in_viewport(ratio=1)
    expect(page.locator(".seating")).not_to_be_in_viewport()
