"""Whatever a proxy changes between the server and /play, the page says so, and never shows the mark."""

import json
import re

import pytest
from playwright.sync_api import expect

from polish_bank.records import Head
from polish_bank_api.access.secrets import Secrets
from tests.pages.screens import assert_accessible
from tests.relay import sound_relay

GAME_3 = {"game": "polish_bank/3", "betting_seconds": 8, "turn_seconds": 600}


def another_card(text):
    return re.sub(r'("banker_card":")(..)', lambda found: found[1] + ("2c" if found[2] != "2c" else "3c"), text)


def no_such_card(text):
    return re.sub(r'(?<="banker_card":")..', "1x", text)


def plus_one(field):
    return lambda text: re.sub(rf'("{field}":)(\d+)', lambda found: f"{found[1]}{int(found[2]) + 1}", text)


def joined(listening, middleman, phone, *players, relay=None, **rules):
    table = listening.table("ada", "bo", *players, **rules)
    bo = phone(table, "bo", address=middleman.address, relay=relay)
    expect(bo.at("#status")).to_have_text("Live")
    table.start()
    return table, bo


def assert_told_and_never_marked(screen):
    expect(screen.at("#failures")).to_contain_text("This device's checks failed in round 1")
    expect(screen.at("#result .mark")).to_have_text("This round failed the checks.")
    assert not screen.page.evaluate("window.wasMarked")


@pytest.mark.parametrize("where", ["everywhere", "except in the evidence"])
@pytest.mark.parametrize(
    ("lie", "rules"),
    [(another_card, {}), (no_such_card, {}), (plus_one("returned"), {}), (plus_one("beacon_round"), GAME_3)],
    ids=["card", "no such card", "payout", "beacon round"],
)
def test_a_changed_value(listening, middleman, phone, lie, rules, where):
    middleman.change = lambda path, text: text if "evidence" in path and where != "everywhere" else lie(text)
    _, bo = joined(listening, middleman, phone, **rules)
    bo.bet(5)
    if rules != GAME_3:
        bo.press("Cut")
    assert_told_and_never_marked(bo)


def test_a_server_that_calls_itself_a_sandbox_hides_no_failure(listening, middleman, phone):
    middleman.change = lambda path, text: plus_one("returned")(text)
    middleman.own_headers = {"Polish-Bank-Chosen-Deal": "true", "Polish-Bank-Sandbox": "true"}
    _, bo = joined(listening, middleman, phone)
    bo.bet(5)
    bo.press("Cut")
    assert_told_and_never_marked(bo)


def test_a_bet_that_has_a_receipt_and_is_dropped(shared_bank, listening, middleman, phone):
    table, bo = joined(listening, middleman, phone, "cy")
    before = table.get()
    receipt = Secrets(shared_bank.secrets_file).signer.sign(Head(table.id, before["version"] + 1, "0" * 64))
    answer = json.dumps({"events": [], "table": before, "receipt": receipt})
    middleman.forge = lambda path, body: path.endswith("place-bet") and answer
    with bo.page.expect_response(re.compile("place-bet$")):
        bo.bet(5)
    table.do("place_bet", player="cy", round=1, amount=5)
    table.do("close_betting", player="ada", round=1)
    table.do("cut", player="cy", round=1, position=5)
    assert_told_and_never_marked(bo)
    assert_accessible(bo.page)


def test_no_bet_is_sent_on_cards_that_the_relays_have_published(listening, middleman, phone):
    def ahead(asked):
        return 200, json.dumps({"round": 2**40, "signature": "a" * 96})

    _, bo = joined(listening, middleman, phone, relay=ahead, **GAME_3)
    bo.bet(5)
    expect(bo.at("#notice")).to_contain_text("public already, so no bet was sent")
    assert middleman.posted == []


def test_a_receipt_that_comes_after_the_cards_is_told_at_once_and_gets_no_mark(listening, middleman, phone):
    def ahead_once_the_bet_is_sent(asked):
        is_ahead = asked == "latest" and middleman.posted
        return (200, json.dumps({"round": 2**40, "signature": "a" * 96})) if is_ahead else sound_relay().answer(asked)

    _, bo = joined(listening, middleman, phone, relay=ahead_once_the_bet_is_sent, **GAME_3)
    bo.bet(5)
    expect(bo.at("#notice")).to_contain_text("The receipt came after the cards were public")
    expect(bo.at("#result .mark")).to_have_text("The operator may have known these cards.")
    assert not bo.page.evaluate("window.wasMarked")


def test_a_bet_that_is_refused_after_the_cards_are_public_is_told_at_once(listening, middleman, phone):
    def ahead_once_the_bet_is_sent(asked):
        return (200, json.dumps({"round": 2**40, "signature": "a" * 96})) if middleman.posted else (404, "")

    _, bo = joined(listening, middleman, phone, relay=ahead_once_the_bet_is_sent, **GAME_3)
    middleman.forge = lambda path, body: body and (400, json.dumps({"code": "invalid_request", "detail": "No."}))
    bo.bet(5)
    expect(bo.at("#notice")).to_contain_text("Your bet was refused after the cards were public")
