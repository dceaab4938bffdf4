"""A card room's own page, on its own origin, plays with players' tokens."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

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


def test_a_page_from_another_origin_plays_a_round_with_tokens_and_none_with_a_key(
    browser, shared_bank, listening, tmp_path
):
    table = listening.table("ada", "bo")
    tokens = {player: listening.device(player).token for player in ("ada", "bo")}
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as room:
        threading.Thread(target=room.serve_forever, daemon=True).start()
        page = browser.new_page()
        page.goto(f"http://127.0.0.1:{room.server_port}/")
        outcome = page.evaluate(PLAY, [listening.address + table.path, tokens, shared_bank.key])
        room.shutdown()
    assert outcome == ["bet_too_large", "settled", "blocked"]
    assert [record["actor"] for record in table.records()[-3:]] == ["lobby/bo"] * 3
