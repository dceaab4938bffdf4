"""The complaints that a support desk gets, each settled in a browser."""

import re
import threading
from contextlib import closing

from playwright.sync_api import expect

import polish_bank as pb
from tests.pages.desks import at
from tests.pages.screens import assert_accessible
from tests.parts.callers import Table
from tests.proxy import Proxy

MARKUP = "<img src=x onerror=alert(1)>"


def find(page, **fields):
    for label, value in fields.items():
        page.get_by_label(re.compile(f"^{label}")).fill(value)
    page.get_by_role("button", name="Find").click()


def test_staff_create_a_table_seat_a_player_whose_link_plays_and_check_the_round(console, desk):
    page = console(key=desk.key)
    page.locator("select[name=game]").select_option("polish_bank/2")
    for label, value in ("Rake", "500"), ("Seconds for a turn", "600"):
        page.get_by_label(label).fill(value)
    page.get_by_label("Equal shares").check()
    assert_accessible(page)
    page.get_by_role("button", name="Create the table").press("Enter")
    for player in " ada ", "bo":
        page.get_by_label("Player", exact=True).fill(player)
        page.keyboard.press("Enter")
        expect(page.locator(".seating [role=status]")).to_contain_text(f"{player.strip()} is seated")
    table = Table(desk.server, re.search("tables/([^?]+)", page.url)[1])
    rules = table.get()["rules"]
    assert (rules["rake_bps"], rules["share_room"], table.get()["banker"]) == (500, True, "ada")
    expect(page.locator("main")).to_contain_text("5%")

    table.start()
    with closing(page.context.new_page()) as phone:
        phone.goto(page.get_by_label("Their link").input_value())
        for name in "Max bet", "Bet", "Cut":
            phone.get_by_role("button", name=name, exact=True).click()
        expect(page.locator(".card")).to_have_count(4)
    assert_accessible(page)

    page.get_by_role("link", name="Check round 1").click()
    expect(page.locator("#verdict h2")).to_have_text("Verified")
    assert_accessible(page)
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save the evidence").click()
    assert saved.value.path().read_bytes() == desk.server.http.get(f"{table.path}/rounds/1/evidence").content


def test_i_was_not_paid_is_settled_from_a_player_and_the_time_of_the_bet(console, desk):
    table = at(desk, "2020-12-24T11:25:32Z").table("ada", MARKUP)
    table.start()
    desk.time.wait(5)
    table.send("place_bet", player=MARKUP, round=1, amount=999)
    table.do("place_bet", player=MARKUP, round=1, amount=20)
    returned = table.do("cut", player=MARKUP, round=1, position=3)["events"][2]["event"]["payouts"][0]["returned"]

    page = console("/find")
    find(page, Player=MARKUP, From="2020-12-24T12:25:37")
    expect(page.locator("#refusals")).to_contain_text("The largest bet that the table takes now is 50")
    expect(page.locator("#rounds tbody tr")).to_have_text([re.compile("Round 1.*24 Dec 2020, 12:25:32")])
    assert ("11%3A25%3A37" in page.url, "zone=Europe%2FWarsaw" in page.url, desk.read_key in page.url) == (
        True,
        True,
        False,
    )
    page.get_by_role("link", name="Round 1").click()
    expect(page.locator("#verdict h2")).to_have_text("Verified")
    assert page.locator("#round td").all_inner_texts()[:3] == [MARKUP, "20", str(returned)]
    expect(page.locator("img")).to_have_count(0)

    ticket = console(page.url.partition("#")[2].partition("?")[0], zone="Asia/Tokyo")
    expect(ticket.locator("#round")).to_contain_text("20:25:37")
    expect(ticket.get_by_label("Times in")).to_have_value("Asia/Tokyo")


def test_my_wallet_is_30_short_is_settled_from_the_months_statement_and_a_reference(console, desk):
    server = at(desk, "2020-11-30T22:00:00Z")
    carried_over = server.table("short")
    desk.time.wait(7200)
    carried_over.do("close_table")
    table = server.table("ada")
    table.do("join", player="short", chips=30, reference="tx-30")
    desk.time.wait(40 * 86400)
    table.do("leave", player="short")

    page = console("/find")
    find(page, Player="short", From="2020-12-01T00:00", To="2021-01-01T00:00")
    expect(page.locator("#statement td")).to_have_text(["chips", "1,000", "30", "1,000", "0", "0", "30", "+970"])
    expect(page.locator("#statement li")).to_have_text(f"30 chips on Table {table.id[:8]}")
    expect(page.locator("#transfers td.number")).to_have_text(["\N{MINUS SIGN}30 chips", "+1,000 chips"])
    assert_accessible(page)
    find(page, Player="ada", From="2020-01-01T00:00", To="2020-01-02T00:00", Reference="tx-30 ")
    expect(page.locator("#commands")).to_contain_text("Accepted")
    expect(page.locator("#statement h2")).to_contain_text("short")
    page.locator("#commands a").click()
    expect(page.locator("#seats")).to_contain_text("short")


def test_a_search_that_finds_nothing_says_what_is_true_and_where_to_look(console, desk):
    table = at(desk, "2021-03-01T10:00Z").table("ada", "bo", "Żaneta")
    table.round(bo=1)
    page = console("/find")
    find(page, Player="zaneta", From="2021-03-01T00:00", To="2021-03-02T00:00")
    expect(page.locator("#statement")).to_contain_text("No player has this id")
    page.locator("#statement").get_by_role("link", name="Żaneta").click()
    expect(page.locator("#statement td").first).to_have_text("chips")
    expect(page.locator("#rounds")).to_contain_text("banked or bet in no round then")
    page.get_by_role("link", name="Show every round").click()
    expect(page.locator("#rounds tbody tr")).to_have_count(1)


def test_the_clock_cut_though_i_had_cut_shows_the_deadline_and_how_late_the_cut_was(console, desk):
    table = at(desk, "2040-12-24T11:25:32Z").table("ada", "bo", turn_seconds=8)
    table.bet(bo=5)
    desk.time.wait(9.25)
    table.send("cut", player="bo", round=1, position=17)
    banker = table.get()["banker"]
    desk.time.wait(8.5)
    table.send("start_round", player=banker)
    story = ["12:25:40The time to cut ran out.", "Nobody cut in time", "It came 1.250 s after the deadline to cut."]
    for address in f"/tables/{table.id}/rounds/1", f"/tables/{table.id}":
        timeline = console(address).locator(".timeline")
        expect(timeline).to_contain_text(re.compile(".*".join(story)))
    expect(timeline).to_contain_text("It came 0.500 s after the deadline to start a round.")


def test_a_void_shows_who_did_it_and_the_same_uncut_cards_as_replay(console, desk):
    table = desk.server.table("ada", "bo")
    table.bet(bo=5)
    table.do("void_round", round=1, note=MARKUP)
    [uncut] = re.findall("Uncut.*", desk.run("replay", table.id).stdout)
    void = console(f"/tables/{table.id}/rounds/1").locator(".void")
    for words in "The command came from lobby.", MARKUP, uncut, "It is not what the players lost":
        expect(void).to_contain_text(words)


def test_a_table_is_live_steps_back_to_any_version_and_gives_its_whole_evidence(console, desk):
    table = desk.server.table("ada", "bo", game="polish_bank/2", turn_seconds=600)
    page = console(f"/tables/{table.id}")
    expect(page.locator("h1")).to_contain_text("live")
    before_cut = table.bet(bo=7)
    expect(page.locator("#now")).to_contain_text(re.compile("Waiting for the cut.*deadline to cut.*min left"))
    expect(page.get_by_role("heading", name="Seat a player")).to_have_count(0)
    table.do("cut", player="bo", round=1, position=3)
    expect(page.locator(".card")).to_have_count(4)

    page.get_by_role("button", name="Back").click()
    expect(page.locator("#seats tbody tr").last).to_have_text(re.compile("bo.*to cut.*7.*993"))
    assert f"version={before_cut['version']}" in page.url
    page.get_by_label("Version").fill("1")
    expect(page.locator("#now")).to_have_text("Nobody is seated.")
    page.get_by_role("button", name="Live").click()
    expect(page.locator(".card")).to_have_count(4)
    with page.expect_download() as saved:
        page.get_by_role("button", name="whole table's evidence").click()
    assert pb.read_evidence(saved.value.path().read_bytes()).records == table.records()


def test_the_lobby_is_live_and_the_id_that_it_shows_can_be_found(console, desk):
    page = console("/tables")
    expect(page.get_by_role("heading", name="Tables")).to_be_visible()
    table = desk.server.table("ada", "newly seated")
    expect(page.locator("tbody tr").first).to_contain_text("newly seated")
    table.round(**{"newly seated": 1})
    page.get_by_role("link", name="Find").first.click()
    find(page, Table=table.id[:8])
    expect(page.locator("#rounds tbody tr")).to_have_count(1)


def test_back_returns_to_the_same_place_in_a_list(console, desk):
    oldest, *_ = (desk.server.table() for _ in range(18))
    page = console("/tables")
    link = page.get_by_role("link", name=oldest.id[:8])
    link.click()
    expect(page.locator("#now")).to_have_text("Nobody is seated.")
    page.go_back()
    expect(link).to_be_in_viewport()
    assert page.evaluate("scrollY") > 0


def test_the_zone_is_chosen_by_keyboard_and_the_form_keeps_what_was_typed(console):
    page = console("/find")
    page.get_by_label("Player").fill("half typed")
    page.get_by_label("Times in").focus()
    page.keyboard.type("Asia/Tokyo")
    expect(page).to_have_url(re.compile("zone=Asia%2FTokyo"))
    expect(page.get_by_label("Player")).to_have_value("half typed")


def test_a_round_that_all_passed_and_a_handover_are_told_as_what_they_were(console, desk):
    table = desk.server.table("ada", "bo", game="polish_bank/2", turn_seconds=600)
    table.start()
    table.do("pass_round", player="bo", round=1)
    table.do("surrender_bank", player="ada")
    page = console(f"/tables/{table.id}")
    expect(page.locator(".timeline")).to_contain_text("nobody chose to bet")
    expect(page.locator("#handover")).to_contain_text("bo")


def test_a_round_that_was_changed_in_the_database_fails_as_it_is_opened(console, desk):
    table = desk.server.table("ada", "bo")
    table.round(bo=20)
    desk.tamper(
        """UPDATE events SET record = replace(record::text, '"amount":20', '"amount":2')::json WHERE table_id = %s""",
        table.id,
    )
    page = console(f"/tables/{table.id}/rounds/1")
    expect(page.locator("#verdict")).to_contain_text("A record in round 1 was changed after it was signed.")


def test_a_lost_answer_is_retried_under_the_same_key_and_a_broken_stream_is_taken_up_again(console, desk):
    table, port, has_lost = desk.server.table("ada", "bo"), desk.server.http.base_url.port, threading.Event()
    with closing(Proxy(lambda: port)) as network:
        page = console(f"/tables/{table.id}", key=desk.key, server=f"http://127.0.0.1:{network.port}")
        page.get_by_label("Player", exact=True).fill("cy")
        expect(page.locator("h1")).to_contain_text("live")
        network.loses = lambda answer: b"player_joined" in answer and not has_lost.is_set()
        page.keyboard.press("Enter")
        expect(page.locator(".panel .problem")).to_contain_text("may or may not have been done")
        has_lost.set()
        expect(page.locator("h1")).to_contain_text("live")
        page.locator(".panel").get_by_role("button", name="Try again").click()
        expect(page.locator(".seating [role=status]")).to_contain_text("cy is seated")
        expect(page.locator("#seats tbody tr")).to_have_count(3)
    assert [seat["chips"] for seat in table.get()["seats"]] == [1000, 1000, 500]


def test_wrong_keys_addresses_and_times_and_empty_results_say_what_is_the_matter(console, desk):
    page = console("/find", key="pb_wrong", player="nobody")
    expect(page.get_by_role("alert")).to_contain_text("does not know that key")
    page.get_by_label("API key").fill(f" {desk.read_key} ")
    page.keyboard.press("Enter")
    expect(page.locator(".empty")).to_have_count(4)
    for moment, words in ("2026-03-29T02:30", "does not exist"), ("2026-10-25T02:30", "happened twice"):
        find(page, From=moment)
        expect(page.get_by_role("alert")).to_contain_text(words)
    for address, words in [
        ("/tables/00000000-0000-0000-0000-000000000001", "no table with that id"),
        (f"/tables/{desk.server.table().id}/rounds/9", "no round 9"),
        ("/find?from=yesterday", "damaged"),
        ("/find?zone=Mars/Olympus", "does not know the time zone"),
        ("/nowhere", "no such page"),
    ]:
        page.evaluate("address => location.hash = address", address)
        expect(page.get_by_role("alert")).to_contain_text(words)
    policy = desk.server.http.get("/console").headers["content-security-policy"]
    assert ("default-src 'none'" in policy, "unsafe" in policy) == (True, False)


def test_find_shows_a_seat_that_was_refused_before_any_table_was_tried(console, desk):
    desk.server.seat("short", chips=5, game="polish_bank/2", min_buy_in=77)
    page = console("/find", player="short")
    expect(page.locator("main")).to_contain_text(re.compile("No table.*Refused: Join this table with at least 77"))


def test_the_rooms_totals_for_a_month_are_those_of_its_zone(console, desk):
    table = at(desk, "2019-05-31T21:30Z").table("ada", "bo", unit="PLN")
    desk.time.wait(3600)
    table.do("buy_chips", player="ada", chips=30)
    table.do("leave", player="bo")
    page = console("/tables")
    page.get_by_role("link", name="Totals").click()
    page.get_by_label(re.compile("^From")).fill("2019-06-01T00:00")
    page.get_by_label(re.compile("^To")).fill("2019-07-01T00:00")
    page.get_by_role("button", name="Show").click()
    expect(page.locator("#totals td")).to_have_text(["PLN", "2,000", "30", "1,000", "0", "1,030"])
    assert_accessible(page)
