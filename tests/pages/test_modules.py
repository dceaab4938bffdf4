import json
import subprocess
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import msgspec
import pytest

from polish_bank.receipts import jwks
from polish_bank_api import web
from tests import house_lies, lies
from tests.game import KEYS
from tests.programs import program

WEB = Path(web.__file__).parent
JUDGE = """
import { readFileSync } from "node:fs";
import { readEvidence, readKeys } from "./verify/files.js";
import { judge } from "./verify/judgement.js";

const [keys, ...histories] = readFileSync(0, "utf8").split("\\n").map((line) => Buffer.from(line));
for (const evidence of histories) console.log((await judge(readEvidence(evidence), readKeys(keys))).verdict);
"""


PLAY = """
import { connect } from "./client.mjs";

const [address, table, token] = process.argv.slice(1);
const client = await connect({ address, table, token: "pbt_expired", renewToken: async () => token });
const refusal = await client.send("place_bet", { amount: 999 }).catch((error) => error.code);
await client.send("place_bet", { amount: 5 });
await client.send("cut");
const { verdict, protects, receipts } = await client.check(1);
client.close();
console.log(JSON.stringify([refusal, verdict, protects, receipts.length]));
"""


PAST_THE_LIMIT = """
import { connect } from "./client.mjs";

const [address, table, token] = process.argv.slice(1);
const client = await connect({ address, table, token });
const codes = new Set();
for (let sent = 0; sent <= 60; sent++) codes.add(await client.send("sit_in").catch((error) => error.code));

const { fetch } = globalThis;
globalThis.fetch = (url, options) => {
  if (!options.body) return fetch(url, options);
  globalThis.fetch = fetch;
  return fetch(url, { ...options, body: options.body.slice(0, 9) });
};
const { events } = await client.send("place_bet", { amount: 5 });
client.close();
console.log(JSON.stringify([...codes, events[0].event.type]));
"""


def run_client(script, table, player, folder):
    (folder / "client.mjs").write_bytes(table.server.http.get("/client.js").content)
    node = [program("node", "nodejs", 22), "--input-type=module", "--eval", script]
    arguments = [table.server.address, table.id, table.server.device(player).token]
    done = subprocess.run([*node, *arguments], cwd=folder, capture_output=True, text=True, timeout=50, check=True)
    return json.loads(done.stdout)


def test_the_client_as_it_is_served_plays_and_verifies_in_node(listening, tmp_path):
    table = listening.table("ada", "bo")
    table.start()
    assert run_client(PLAY, table, "bo", tmp_path) == ["bet_too_large", "verified", ["bo"], 2]


def test_the_client_gives_up_a_move_past_the_limit_and_retries_a_bet_that_was_cut_short(listening, tmp_path):
    table = listening.table("ada", "restless", game="polish_bank/2", turn_seconds=600)
    table.start()
    told = run_client(PAST_THE_LIMIT, table, "restless", tmp_path)
    assert told == ["not_sitting_out", "too_many_requests", "bet_placed"]


def test_the_checks_run_in_node_where_there_is_no_dom():
    histories = [lies.honest(1, rounds=2), house_lies.honest(1, rounds=2), lies.lie("payout", 0, 0)[0]]
    lines = [msgspec.json.encode(jwks(KEYS)).decode(), *map(json.dumps, histories)]
    node = [program("node", "nodejs", 22), "--input-type=module", "--eval", JUDGE]
    done = subprocess.run(node, cwd=WEB, input="\n".join(lines), capture_output=True, text=True, timeout=60)
    assert done.stdout.split() == ["verified", "verified", "failed"], done.stderr


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("games/house.js", 200),
        ("files.py", 404),
        ("../http/pages.py", 404),
        ("..%2Fhttp%2Fpages.py", 404),
        ("%2e%2e/web/games/house.js", 404),
        (f"{WEB}/games/house.js", 404),
    ],
    ids=["module", "Python", "parent", "encoded slashes", "out and in again", "absolute"],
)
def test_only_the_folders_own_scripts_and_styles_are_served(listening, name, status):
    # httpx would resolve the dots before it sent the request.
    with closing(HTTPConnection("127.0.0.1", listening.http.base_url.port)) as connection:
        connection.request("GET", f"/console/{name}")
        assert connection.getresponse().status == status
