"""The witness's journal, and the client's live check: python -m benchmarks.witness. Name a part, to run only that."""

import json
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime
from functools import partial

import msgspec

from benchmarks.bench import banks, interleaved, median_pair, seconds, settle
from benchmarks.targets import finish, row
from polish_bank import Rules
from polish_bank.beacon import QUICKNET
from polish_bank.checkpoints import Checkpoint, sign_checkpoint
from polish_bank.merkle import Frontier
from polish_bank_api.access.secrets import Secrets
from polish_bank_api.analytics.simulate import simulator
from polish_bank_api.analytics.simulate.playing import Playing
from polish_bank_api.audit.journal import line_of
from polish_bank_api.beacon.private import PrivateBeacon
from tests.pages.node import in_node
from tests.parts.banks import Bank
from tests.parts.commands import POLISH_BANK, clean_environment
from tests.parts.waiting import await_projections
from tests.relay import DRANDS_DELAY, Relay

RECORDS, JOURNAL_LINES, REPEATS = 1_000_000, 86_400, 3  # about a day, with a line for every second
TABLES, ROUNDS_AT_A_TABLE = 20, 5
BEACON = PrivateBeacon(b"with quicknet's period", period=QUICKNET.period)
# One punter bets at any moment of the betting. In half of the rounds the other never decides, so the clock closes it.
PLAY = """
import { connect } from "./client.mjs";

const { fetch } = globalThis;
globalThis.fetch = (url, options) => {
  const asked = /^https:.*(\\/public\\/\\w+)(.*)/.exec(url);
  return fetch(asked ? given.relay + asked[1] + (given.ignoresQuery ? "" : asked[2]) : url, options);
};
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
async function until(condition) {
  while (!condition()) await pause(50);
}
const offers = (client, command) => client.moves.some((move) => move.command === command);

async function play({ table, tokens }) {
  await pause(3000 * random());
  const clients = await Promise.all(tokens.map((token) => connect({ address: given.address, table, token })));
  const [banker, punter, other] = clients;
  const marks = [];
  await banker.send("open_bank");
  for (let round = 1; round <= given.rounds; round++) {
    await pause(3000 * random());
    if (offers(other, "sit_in")) await other.send("sit_in");
    await until(() => banker.table.version >= other.table.version);
    await banker.send("start_round");
    await until(() => offers(punter, "place_bet") && offers(other, "pass_round"));
    if (random() < 0.5) await other.send("pass_round");
    await pause(Math.max(0, Date.parse(punter.table.deadline) - punter.now() - 1200) * random());
    await punter.send("place_bet", { amount: 1 });
    await until(() => banker.checks.has(round) && punter.checks.has(round));
    marks.push([banker, punter].every(({ checks }) => checks.get(round).protects === "everyone"));
  }
  return marks;
}
answer((await Promise.all(given.tables.map(play))).flat());
"""


def live(new_bank: Callable[..., Bank]) -> None:
    """Real clients and a real witness, with no faults, behind a cache that heeds the query and one that ignores it."""
    for ignores_query in False, True:
        bank = new_bank()
        with closing(Relay(beacon=BEACON, late_by=DRANDS_DELAY)) as relay:
            server = bank.serve(beacon=msgspec.json.encode(BEACON.beacon).decode(), beacon_url=relay.url)
            client = server.http.get("/client.js").text
            for field in "public_key", "genesis_time":  # so that it takes this beacon for quicknet
                client = client.replace(str(getattr(QUICKNET, field)), str(getattr(BEACON.beacon, field)))
            (bank.home / "client.mjs").write_text(client)
            (keys := bank.home / "jwks.json").write_bytes(server.http.get("/.well-known/jwks.json").content)
            tables = []
            for number in range(TABLES):
                players = [f"{name}-{number}" for name in ("ada", "bo", "cy")]
                table = server.table(*players, game="polish_bank/3", betting_seconds=4, turn_seconds=600)
                tables.append({"table": table.id, "tokens": [server.device(each).token for each in players]})
            given = {"address": server.address, "relay": relay.url, "tables": tables, "rounds": ROUNDS_AT_A_TABLE}
            watch = [*POLISH_BANK, "witness", server.address, "--keys", keys, "--journal", bank.home / "journal"]
            with subprocess.Popen(watch, env=clean_environment(), stderr=subprocess.DEVNULL) as witness:
                try:
                    marks = Counter(in_node(PLAY, given | {"ignoresQuery": ignores_query}, bank.home))
                finally:
                    witness.terminate()
            bank.close()
        cache = "ignores" if ignores_query else "heeds"
        row(f"rounds with both marks, behind a cache that {cache} the query", marks[True], marks.total(), least=0.99)
        audit = json.loads(bank.run("audit", "--journal", bank.home / "journal", "--json").stdout)
        dealt = audit["witnessed_rounds"] + audit["unwitnessed_rounds"]
        row("of those rounds, witnessed", audit["witnessed_rounds"], dealt, least=0.95)


def journal(new_bank: Callable[..., Bank]) -> None:
    play_in_order(bank := new_bank())
    (keys := bank.home / "jwks.json").write_bytes(bank.serve().http.get("/.well-known/jwks.json").content)
    await_projections(bank, seconds=900)
    bank.close()
    bank.run("export", bank.home / "export")
    records = write_journal(bank)
    settle(bank)

    def audit(*options: object) -> float:
        return seconds(lambda: bank.run("audit", "--keys", keys, *options, program=POLISH_BANK))

    for name, source in ("the database", []), ("an export", ["--export", bank.home / "export"]):
        times = interleaved(
            REPEATS, partial(audit, *source, "--journal", bank.home / "journal"), partial(audit, *source)
        )
        row(f"seconds to audit {records:,} records in {name}, with a journal", *median_pair(*times), most=1.1)


def play_in_order(bank: Bank) -> None:
    """Unlike `simulate --database`, this stores the records in the order of their dates."""
    signer, start = Secrets(bank.secrets_file).signer, simulator.START
    while bank.sql("SELECT coalesce(max(position), 0) FROM events")[0][0] < RECORDS:
        tables = [Playing(Rules(deposit=100), ["random"] * 3, f"{start}/{number}", start) for number in range(TABLES)]
        simulator.fill(bank.url, [simulator.entries(each, start, list(each.play(50)), signer) for each in tables])
        start = max(each.now for each in tables)


def write_journal(bank: Bank) -> int:
    """As a witness would have seen the feed. It gives the number of records."""
    feed = bank.sql("SELECT record ->> 'hash', record ->> 'occurred_at' FROM events ORDER BY position")
    sizes = {len(feed) * line // JOURNAL_LINES for line in range(1, JOURNAL_LINES + 1)}
    signer, tree = Secrets(bank.secrets_file).signer, Frontier()
    with (bank.home / "journal").open("wb") as file:
        for hash, occurred_at in feed:
            tree.add(bytes.fromhex(hash))
            if tree.size in sizes:
                note = sign_checkpoint(Checkpoint(origin="bank", size=tree.size, root=tree.root), signer)
                file.write(line_of(note, datetime.fromisoformat(occurred_at).astimezone(UTC)))
    return len(feed)


if __name__ == "__main__":
    print(f"{'':72}{'ours':>10}{'against':>10}  ratio")
    for part in live, journal:
        if part.__name__ in sys.argv or not sys.argv[1:]:
            with banks() as new_bank:
                part(new_bank)
    finish()
