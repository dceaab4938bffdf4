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


def test_the_client_as_it_is_served_plays_and_verifies_in_node(listening, tmp_path):
    table = listening.table("ada", "bo")
    table.start()
    (tmp_path / "client.mjs").write_bytes(listening.http.get("/client.js").content)
    node = [program("node", "nodejs", 22), "--input-type=module", "--eval", PLAY]
    arguments = [listening.address, table.id, listening.device("bo").token]
    done = subprocess.run([*node, *arguments], cwd=tmp_path, capture_output=True, text=True, timeout=60, check=True)
    assert json.loads(done.stdout) == ["bet_too_large", "verified", ["bo"], 2]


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
