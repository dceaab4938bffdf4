"""/play behind bad proxies, on bad networks, and in old or locked-down browsers."""

import json
import re
import time
from email.utils import formatdate

import pytest
from playwright.sync_api import expect

from tests.pages.node import WEB, in_node
from tests.pages.screens import PROTECTS_YOU, ROOM, stop_the_clock

BLOCKED = """
const refusal = () => new DOMException("Access is denied.", "SecurityError");
for (const name of ["localStorage", "sessionStorage"])
  Object.defineProperty(window, name, { get() { throw refusal() } });
navigator.locks.request = async () => { throw refusal() };
"""
WITHOUT_ED25519 = """
const importKey = crypto.subtle.importKey.bind(crypto.subtle);
crypto.subtle.importKey = async (...all) => {
  if (all[2] === "Ed25519") throw new DOMException("Unrecognized name", "NotSupportedError");
  return importKey(...all);
};
"""
CHECK_TWICE = """
const client = await (await import("./bundles/client.js")).connect(given);
const whileOpen = await client.check(1);
await client.send("cut");
answer([whileOpen, await client.check(1)].map(({ verdict, browserLacks }) => [verdict, browserLacks]));
"""
OVER_PLAIN_HTTP = "delete Crypto.prototype.subtle; delete Navigator.prototype.locks"


def is_stream(path):
    return "/events/stream" in path


def running(script):
    return lambda page: page.add_init_script(script)


@pytest.mark.parametrize(
    "answer",
    [None, (403, "<h1>Blocked</h1>"), (403, json.dumps({"code": "forbidden"})), (502, ""), (200, "data: {\n\n")],
    ids=["held back", "refused", "refused as if by the server", "bad gateway", "garbled"],
)
def test_a_round_is_played_whatever_a_proxy_does_to_the_stream(listening, middleman, phone, answer):
    if answer:
        middleman.forge = lambda path, body: is_stream(path) and answer
    else:
        middleman.holds = is_stream
    table = listening.table("ada", "bo")
    bo = phone(table, "bo", address=middleman.address)
    bo.play_a_round(table)
    expect(bo.at("#result .mark")).to_have_text(PROTECTS_YOU)

    table.do("leave", player="bo", reason="removed")  # which a tab that polls must learn too
    expect(bo.at("#ending")).to_contain_text("You were removed from the table")


def test_a_stream_that_works_is_not_polled_beside(listening, phone):
    table, asked = listening.table("ada", "bo"), []
    bo = phone(table, "bo", prepare=stop_the_clock)
    expect(bo.at("#status")).to_have_text("Live")
    bo.page.on("request", lambda request: "/events?" in request.url and asked.append(request.url))
    for chips in range(1, 5):
        table.do("buy_chips", player="bo", chips=chips)
        bo.assert_shows(table.get())
        bo.page.clock.run_for(2000)
    assert asked == []


@pytest.mark.parametrize(
    ("script", "mark"),
    [
        (BLOCKED, PROTECTS_YOU),
        ("delete AbortSignal.any", PROTECTS_YOU),
        (WITHOUT_ED25519, "This browser cannot check signatures."),
        (OVER_PLAIN_HTTP, "This browser cannot check without HTTPS."),
    ],
    ids=["site data blocked", "no AbortSignal.any", "no Ed25519", "no WebCrypto"],
)
def test_a_round_is_played_whatever_the_browser_lacks(listening, phone, script, mark):
    table = listening.table("ada", "bo")
    bo = phone(table, "bo", prepare=running(script))
    bo.play_a_round(table)
    expect(bo.at("#result .mark")).to_have_text(mark)
    assert bo.page.evaluate("window.wasMarked") == (mark == PROTECTS_YOU)
    bo.at("#result .mark").click()
    expect(bo.button("Save the evidence")).to_be_visible()
    bo.page.reload()
    bo.assert_shows(table.get())


def test_a_browser_that_cannot_check_signatures_still_finds_a_false_payout(listening, middleman, phone):
    middleman.change = lambda path, text: re.sub(r'("returned":)\d+', r"\g<1>77", text)
    table = listening.table("ada", "bo")
    bo = phone(table, "bo", address=middleman.address, prepare=running(WITHOUT_ED25519))
    bo.play_a_round(table)
    expect(bo.at("#result .mark")).to_have_text("This round failed the checks.")


def test_an_old_browser_is_blamed_only_when_nothing_else_is_missing(listening):
    table = listening.table("ada", "bo")
    table.bet(bo=5)
    given = {"address": listening.address, "table": table.id, "token": listening.device("bo").token}
    assert in_node(WITHOUT_ED25519 + CHECK_TWICE, given) == [["unchecked", None], ["unchecked", "ed25519"]]


def test_without_webcrypto_a_refusal_that_is_plainly_false_still_fails_the_round(listening, middleman, phone):
    table = listening.table("ada", "bo")
    table.start()
    bo = phone(table, "bo", address=middleman.address, prepare=running(OVER_PLAIN_HTTP))
    bo.bet(5)
    refusal = json.dumps({"code": "bad_cut", "detail": "No.", "refusal": "a.b.c"})
    middleman.forge = lambda path, body: path.endswith("/cut") and (409, refusal)
    bo.press("Cut")
    expect(bo.at("#failures")).to_contain_text("failed in round 1")


def test_the_page_uses_nothing_that_is_known_to_be_newer_than_safari_16_4_or_firefox_115():
    scripts = r"AbortSignal\.any|\.(aria[A-Z]|role\b)|groupBy|withResolvers|URL\.(canParse|parse)|fromAsync"
    styles = r"light-dark|:has\(|&|@starting-style|text-wrap|subgrid|@scope|@property"
    for name, too_new in ("play.js", scripts), ("client.js", scripts), ("play.css", styles):
        assert not re.findall(too_new, (WEB / "bundles" / name).read_text()), name


def test_in_a_sandboxed_frame_a_round_is_played_a_dialog_closes_and_the_link_leads_on(listening, phone):
    table = listening.table("ada", "bo")
    bo = phone(table, "bo", room='sandbox="allow-scripts"')
    bo.play_a_round(table)
    expect(bo.at("#result .mark")).to_have_text(PROTECTS_YOU)
    bo.press("Rules")
    bo.press("Close")
    expect(bo.at("dialog[open]")).to_have_count(0)
    table.do("leave", player="bo")
    bo.at("#ending a").click()
    bo.frame.wait_for_url(f"{ROOM}lobby")


@pytest.mark.parametrize("has_stream", [True, False], ids=["streaming", "polling"])
def test_a_cut_network_shows_within_4_seconds_and_play_goes_on_when_it_is_back(listening, middleman, phone, has_stream):
    middleman.forge = lambda path, body: not has_stream and is_stream(path) and (502, "")
    table = listening.table("ada", "bo")
    bo = phone(table, "bo", address=middleman.address, prepare=stop_the_clock)
    expect(bo.at("#status")).to_have_text("Live")
    if has_stream:
        table.do("buy_chips", player="bo", chips=1)
        bo.assert_shows(table.get())
    middleman.holds = lambda path: True
    bo.page.clock.run_for(3999)
    expect(bo.at("#status")).to_have_text("Reconnecting…")
    middleman.holds = lambda path: False
    bo.page.clock.resume()
    bo.play_a_round(table)


@pytest.mark.parametrize("fault", ["the clock is set back", "the clock is set on", "a stale Date"])
def test_the_countdown_stays_on_the_servers_time(listening, middleman, phone, fault):
    def get_an_answer():
        with bo.page.expect_response(re.compile("/v1/statement")):
            bo.press("History")
        bo.press("Close")

    table = listening.table("ada", "bo", turn_seconds=150)
    bo = phone(table, "bo", address=middleman.address, prepare=lambda page: page.clock.install())
    expect(bo.at("#status")).to_have_text("Live")
    if fault == "a stale Date":
        middleman.own_headers = {"date": formatdate(time.time() - 3600, usegmt=True)}
        get_an_answer()
        middleman.own_headers = {}
    else:
        bo.page.clock.set_system_time(time.time() + (3600 if fault.endswith("on") else -3600))
    table.start()
    expect(bo.button("Bet")).to_be_visible()
    for step in get_an_answer, lambda: bo.bet(5), lambda: bo.press("Cut"):
        expect(bo.at("#countdown")).to_have_text(re.compile(r"^1[0-5]\d s$"))
        step()
    expect(bo.at("#result .mark")).to_have_text(PROTECTS_YOU)
