"""The browser has no pairing, so it compares a deal's signature with what quicknet's relays give."""

import json
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests import beacon_lies
from tests.lies import last_round
from tests.pages.screens import answer_as_quicknets_relays, assert_accessible
from tests.pages.verifiers import (
    JWKS,
    as_file,
    assert_both_verify_whole_and_by_the_last_round,
    assert_same_verdict_on_every_value_changed,
    both,
    drop,
)


@pytest.fixture
def online_page(browser, saved_page):
    """Its relays give the recorded rounds."""

    def recorded(asked):
        return 200, json.dumps({"round": int(asked), "signature": beacon_lies.SIGNATURES[int(asked)]})

    with closing(browser.new_page()) as page:
        answer_as_quicknets_relays(page, recorded)
        page.goto(saved_page.url)
        yield page


def test_the_two_verifiers_agree_on_honest_play(modules):
    assert_both_verify_whole_and_by_the_last_round(
        modules, [beacon_lies.honest(seed, 25) for seed in range(10)], ("unconfirmed", "verified")
    )


def test_they_agree_on_every_value_changed_and_signed_again(modules):
    assert_same_verdict_on_every_value_changed(modules, beacon_lies.dealt().evidence())


@pytest.mark.parametrize("lie", beacon_lies.LIES)
def test_each_lie_fails_in_one_rounds_evidence(modules, online_page, lie):
    game, code = lie()
    evidence = last_round(game.evidence())
    in_python, in_browser = both(modules, evidence)
    assert in_python[1][0][0] == code
    assert code == "seed" or in_python == in_browser
    drop(online_page, keys=JWKS, evidence=as_file(evidence))
    expect(online_page.locator("#verdict h2")).to_have_text("Failed")


def test_a_deal_is_verified_only_once_a_relay_has_confirmed_it(saved_page, online_page):
    for page, verdict in (saved_page, "Not confirmed"), (online_page, "Verified"):
        drop(page, keys=JWKS, evidence=as_file(beacon_lies.dealt().evidence()))
        expect(page.locator("#verdict h2")).to_have_text(verdict)
        assert_accessible(page)


@pytest.mark.parametrize(
    ("game", "words"),
    [(beacon_lies.missed, "a win for the banker"), (beacon_lies.with_a_later_genesis, "not quicknet")],
)
def test_a_missed_or_private_beacon_is_never_confirmed(online_page, game, words):
    drop(online_page, keys=JWKS, evidence=as_file(last_round(game().evidence())))
    expect(online_page.locator("#verdict h2")).to_have_text("Not confirmed")
    expect(online_page.locator("main")).to_contain_text(words)
