"""/play, with a server that tells the truth."""

import json
from contextlib import closing

from playwright.sync_api import expect

from tests.pages.middleman import Middleman
from tests.pages.screens import PROTECTS_YOU, Screen
from tests.parts.clocks import ManualTime
from tests.parts.servers import free_port
from tests.parts.waiting import eventually

HOUSE = {"game": "polish_bank/2", "turn_seconds": 600}
MARKUP = "<img src=x onerror=alert(1)>"


def test_three_players_play_through_a_lost_answer_a_handover_a_time_out_an_expired_token_and_a_restart(bank, phone):
    server = bank.serve(port=(port := free_port()))
    table = server.table("ada", "bo", "cy", **HOUSE, max_bank_rounds=1, rake_bps=500)

    def agree(*event_types):
        """Once the log ends with these, each screen must show what the API does."""
        eventually(lambda: {*event_types} <= {record["event"]["type"] for record in table.records()[seen:]})
        shown = table.get()
        for screen in ada, bo, cy:
            screen.assert_shows(shown)
        return shown["version"]

    with closing(Middleman(server.address)) as network:
        ada, bo, cy = phone(table, "ada"), phone(table, "bo", address=network.address), phone(table, "cy")
        seen = 0
        seen = agree()
        ada.press("Open bank")
        ada.press("Start round")
        seen = agree("round_started")

        network.loses = lambda path: path.endswith("place-bet")
        bo.bet(7)
        expect(bo.at("#prompt")).to_have_text("Sending your move…")
        eventually(lambda: len(network.posted) > 1)
        network.loses = lambda path: False
        seen = agree("bet_placed")
        assert len(set(network.posted)) == 1

        cy.press("Pass")
        bo.press("Cut")
        seen = agree("round_settled", "bank_handed_over")
        expect(bo.at("#result .mark")).to_have_text(PROTECTS_YOU)
        expect(ada.at("#result .mark")).to_have_text("Only bo can vouch for this deal.")
        expect(bo.at("#log")).to_contain_text("You are the new banker.")

        bo.press("Open bank")
        bo.press("Start round")
        ada.bet(3)
        seen = agree("bet_placed")
        later = bank.app(now=(clock := ManualTime()))
        clock.wait(601)
        later.tick()
        later.kill()
        seen = agree("player_sat_out")
        expect(cy.at("#prompt")).to_contain_text("You are sitting out. Press Sit in")

        expired = server.device("cy", ttl_seconds=1)
        eventually(lambda: expired.http.get(table.path).status_code == 401)
        cy = phone(table, "cy", token=expired.token)
        expect(cy.at("#ending")).to_contain_text("Your pass has expired")
        cy.give_token(table, server.device("cy").token)
        cy.press("Sit in")
        seen = agree("player_sat_in")

        server.kill()
        for screen in ada, bo, cy:
            expect(screen.at("#status")).to_have_text("Reconnecting…")
        expect(ada.button("Cut")).to_be_disabled()
        table = table.via(bank.serve(port=port))
        ada.press("Cut")
        agree("round_settled")
        expect(ada.at("#result .mark")).to_have_text(PROTECTS_YOU)

    commands = table.server.pages("/v1/commands", table_id=table.id)[0]
    moves = [(each["actor"], each["command"]) for each in commands if (each["actor"] or "").startswith("lobby/")]
    assert [f"{actor.removeprefix('lobby/')} {command}" for actor, command in moves] == [
        *("ada open_bank", "ada start_round", "bo place_bet", "cy pass_round", "bo cut"),
        *("bo open_bank", "bo start_round", "ada place_bet", "cy sit_in", "ada cut"),
    ]


def test_a_round_is_played_by_keyboard_and_its_saved_files_verify_offline(shared_bank, listening, phone, tmp_path):
    table = listening.table(MARKUP, "bo")
    table.start()
    bo = phone(table, "bo")
    expect(bo.button("Bet")).to_be_enabled()
    assert "token" not in bo.page.url
    bo.at("#amount").fill("10")
    bo.at("#amount").press("Enter")
    expect(bo.button("Cut")).to_be_enabled()
    bo.button("Cut").press("Enter")
    bo.at("#result .mark.verified").press("Enter")
    files = {}
    for name in "the evidence", "the keys", "receipt 1":
        with bo.page.expect_download() as saved:
            bo.button(f"Save {name}").press("Enter")
        files[name] = saved.value.path()
    shared_bank.run("verify", files["the evidence"], "--keys", files["the keys"], "--receipt", files["receipt 1"])
    expect(bo.at("img")).to_have_count(0)

    bo.page.reload()
    expect(bo.at("#result .mark")).to_have_text(PROTECTS_YOU)
    bo.press("History")
    expect(bo.at("#rounds li").first).to_contain_text("Round 1")


def test_game_3_is_verified_for_everyone_against_the_relays(listening, middleman, phone):
    table = listening.table("ada", "bo", game="polish_bank/3", betting_seconds=8, turn_seconds=600)
    ada, bo = (phone(table, player, address=middleman.address) for player in ("ada", "bo"))
    expect(bo.at("#status")).to_have_text("Live")
    ada.press("Open bank")
    ada.press("Start round")
    bo.bet(5)
    for screen in ada, bo:
        expect(screen.at("#prompt")).to_contain_text("The cards are coming")
    for screen in ada, bo:
        expect(screen.at("#result .mark")).to_have_text("Nobody could rig this deal.")


def test_no_control_moves_and_what_is_typed_stays_while_others_play(listening, phone):
    table = listening.table("ada", "bo", "cy", "di", **HOUSE)
    table.start()
    bo = phone(table, "bo")
    places = "[...document.querySelectorAll('#dock button')].map((b) => b.getBoundingClientRect())"
    bo.at("#amount").fill("2")
    before = bo.page.evaluate(places)
    table.do("place_bet", player="cy", round=1, amount=30)
    table.do("pass_round", player="di", round=1)
    bo.assert_shows(table.get())
    bo.page.keyboard.type("1")
    bo.press("Bet")
    expect(bo.at("#notice")).to_have_text("Choose a whole number from 1 to 20.")
    assert bo.page.evaluate(places) == before
    bo.at("#amount").fill("2")
    bo.button("Bet").dblclick()
    expect(bo.at("#seats .me .stake")).to_have_text("2")
    commands = listening.get("/v1/commands", table_id=table.id)["items"]
    assert [each["command"] for each in commands if each["actor"] == "lobby/bo"] == ["place_bet"]


def test_seven_tabs_are_all_live(listening, phone):
    table = listening.table("ada", "bo")
    first = phone(table, "bo")
    tabs = [first.page.context.new_page() for _ in range(6)]
    for tab in tabs:
        tab.goto(f"{first.page.url}&token={listening.device('bo').token}")
        expect(tab.locator("#status")).to_have_text("Live")
    table.start()
    Screen(tabs[-1], "bo").bet(10)
    for tab in first.page, *tabs:
        expect(tab.locator("#seats .me .stake")).to_have_text("10")


def test_a_page_that_embeds_it_is_asked_for_a_new_token(listening, middleman, browser):
    table = listening.table("ada", "bo")
    message = {"type": "polish-bank:token", "token": listening.device("ada").token}
    room = f"""<script>onmessage = ({{ source }}) => source.postMessage({json.dumps(message)}, "*")</script>
        <iframe width=360 height=740 src="{listening.address}/play#table={table.id}&token=pbt_expired"></iframe>"""
    with closing(browser.new_page()) as page:
        page.goto(f"{middleman.address}/health/live")
        page.set_content(room)
        page.frame_locator("iframe").get_by_role("button", name="Open bank").click()
        expect(page.frame_locator("iframe").locator("#bank b")).to_have_text("100")


def test_the_page_is_small_and_its_policy_is_strict(listening, phone):
    responses = []
    bo = phone(listening.table("ada", "bo"), "bo", prepare=lambda page: page.on("response", responses.append))
    expect(bo.at("#status")).to_have_text("Live")
    files = [response for response in responses if "/v1/" not in response.url]
    assert len(files) == 3
    assert sum(len(response.body()) for response in files) < 150_000
    policy = files[0].headers["content-security-policy"]
    assert ("default-src 'none'" in policy, "unsafe" in policy, "frame-ancestors 'none'" in policy) == (1, 0, 0)
