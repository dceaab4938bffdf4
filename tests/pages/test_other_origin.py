"""A card room's own page, on its own origin, plays with players' tokens."""

import threading
from contextlib import closing, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

from tests.pages.screens import assert_accessible
from tests.parts.commands import ROOT

PLAY = """async ([table, tokens, key]) => {
  const ask = (player, path = "", options = {}) =>
    fetch(table + path, { ...options, headers: { Authorization: `Bearer ${tokens[player]}`, ...options.headers } });
  async function move(player, command, fields) {
    const headers = {
      "Content-Type": "application/json",
      "Idempotency-Key": crypto.randomUUID(),
      "If-Match": (await ask(player)).headers.get("ETag"),
    };
    const body = JSON.stringify({ player, ...fields });
    return (await ask(player, `/${command}`, { method: "POST", headers, body })).json();
  }
  const stream = (await ask("ada", "/events/stream")).body.pipeThrough(new TextDecoderStream()).getReader();
  await move("ada", "open-bank");
  await move("ada", "start-round");
  const refusal = await move("bo", "place-bet", { round: 1, amount: 99 });
  await move("bo", "place-bet", { round: 1, amount: 20 });
  await move("bo", "cut", { round: 1, position: 5, entropy: crypto.randomUUID() });
  for (let heard = ""; !heard.includes("round_settled"); ) heard += (await stream.read()).value;
  const withKey = await fetch(table, { headers: { Authorization: `Bearer ${key}` } }).catch(() => "blocked");
  return [refusal.code, (await (await ask("bo", "/rounds/1")).json()).status, withKey];
}"""


@contextmanager
def card_room(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as room:
        threading.Thread(target=room.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{room.server_port}"
        finally:
            room.shutdown()


def test_a_page_from_another_origin_plays_a_round_with_tokens_and_none_with_a_key(
    browser, shared_bank, listening, tmp_path
):
    table = listening.table("ada", "bo")
    tokens = {player: listening.device(player).token for player in ("ada", "bo")}
    with card_room(tmp_path) as room, closing(browser.new_page()) as page:
        page.goto(room)
        outcome = page.evaluate(PLAY, [listening.address + table.path, tokens, shared_bank.key])
    assert outcome == ["bet_too_large", "settled", "blocked"]
    assert [record["actor"] for record in table.records()[-3:]] == ["lobby/bo"] * 3


def test_the_example_page_plays_a_round_with_the_client_and_verifies_it(browser, listening):
    table = listening.table("ada", "bo")
    table.start()
    assert len((ROOT / "examples/own_page.html").read_text().splitlines()) < 60
    with card_room(ROOT / "examples") as room, closing(browser.new_page()) as page:
        page.goto(f"{room}/own_page.html#api={listening.address}&table={table.id}&token={listening.device('bo').token}")
        expect(page.locator("#table")).to_contain_text("live")
        for name in "Bet the least", "Cut":
            page.get_by_role("button", name=name).click()
        expect(page.locator("#result")).to_contain_text(": verified")
        assert_accessible(page)

        page.goto("about:blank")
        page.goto(f"{room}/own_page.html#api={listening.address}&table={table.id}&token={listening.device('cy').token}")
        expect(page.locator("#table")).to_have_text("You are not seated at this table.")
        expect(page.get_by_role("button")).to_have_count(0)
