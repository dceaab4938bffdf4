"""The page and the client give the verdicts that tests/api/cli/test_verdicts.py has of the command."""

import random
from collections import Counter
from typing import get_args

import msgspec
import pytest
from playwright.sync_api import expect

import polish_bank as pb
from polish_bank.decide import refusal_of
from polish_bank.receipts import jwks
from polish_bank.refusals import RefusalCode
from tests.game import GAME_3, Game, any_command
from tests.lies import last_round
from tests.pages.node import in_node
from tests.pages.verifiers import as_file, both, both_for_each, drop
from tests.verdict_cases import CASES, FOR_ALL_THREE, Case, a_forged_receipt

TITLES = {"verified": "Verified", "unconfirmed": "Not confirmed", "unfinished": "Unfinished", "failed": "Failed"}
# The served client, at a server that gives only evidence and keys, with what a device has kept in its storage.
CHECK = """
import { connect } from "./bundles/client.js";

const [address, items, checks] = ["http://127.0.0.1/", {}, []];
for (const { evidence, keys, receipts, refusals } of given) {
  const [{ table_id: table, event }] = evidence.records;
  const served = { "v1/key": { player: "cy" }, "jwks.json": keys, evidence };
  globalThis.fetch = async (url) => {
    const name = Object.keys(served).find((each) => url.endsWith(each));
    return name ? Response.json(served[name]) : problem(403, "forbidden");
  };
  const kept = { [`${table} ${event.round}`]: { receipts, refusals, promised: [] } };
  items[`polish-bank ${address} rounds of cy`] = JSON.stringify(kept);
  const client = await connect({ address, table, token: "pbt_", storage: storageOf(items) });
  checks.push(await client.check(event.round));
}
answer(checks.map(({ verdict, reasons }) => [verdict, reasons.join(" ")]));
"""


def by_the_client(*cases, kept_as="refusals"):
    """One device checks them in turn."""
    given = [
        {"evidence": case.evidence, "keys": jwks(case.keys), "receipts": [], "refusals": [], kept_as: case.kept}
        for case in cases
    ]
    return in_node(CHECK, msgspec.to_builtins(given))


@pytest.mark.parametrize("make", CASES)
def test_the_page_gives_each_verdict(make, saved_page, modules):
    case = make()
    in_python, in_browser = both(modules, case.evidence, case.kept, case.keys)
    assert in_python == in_browser
    assert [code for code, _ in in_browser[1]] == case.codes

    saved_page.reload()
    kept = {f"kept{number}": each.encode() for number, each in enumerate(case.kept)}
    drop(saved_page, evidence=as_file(case.evidence), keys=msgspec.json.encode(jwks(case.keys)), **kept)
    if case.verdict:
        expect(saved_page.locator("#verdict h2")).to_have_text(TITLES[case.verdict])
    elif case.blames in kept:
        expect(saved_page.locator("#verdict")).to_contain_text(f"{case.blames} was not checked")
        expect(saved_page.locator("#verdict h2")).to_have_text("Verified")
    else:
        expect(saved_page.locator("#problem")).to_contain_text(f"There is no verdict. Cannot use {case.blames}: ")
        expect(saved_page.locator("#result")).to_be_hidden()
    expect(saved_page.locator("#result" if case.verdict or kept else "#problem")).to_contain_text(case.says)


@pytest.mark.parametrize("make", FOR_ALL_THREE)
def test_the_client_gives_each_verdict(make):
    [(verdict, reasons)] = by_the_client(case := make())
    assert (verdict, case.says in reasons) == (case.verdict or "unchecked", True), reasons


def test_the_client_knows_that_its_own_receipt_is_not_forged_so_a_bad_signature_fails():
    assert by_the_client(a_forged_receipt(), kept_as="receipts")[0][0] == "failed"


def test_the_client_remembers_that_a_seed_key_was_said_to_be_lost():
    game = Game().seat("ada", "bo").bet(bo=5).lose_seed_key()
    voided = last_round(game.evidence())
    game.wait(1)
    game.round("banker", bo=5)
    checks = by_the_client(
        *(Case(evidence=each, verdict=None, says="") for each in (voided, last_round(game.evidence())))
    )
    assert [verdict for verdict, _ in checks] == ["unconfirmed", "failed"]


def test_the_browser_and_python_refuse_any_command_with_the_same_code(modules):
    rng, seen = random.Random(1), Counter()
    games = [{}, {"game": "polish_bank/2", "min_buy_in": 5, "share_room": True}, {"game": "polish_bank/2"}, GAME_3]
    for seed, rules in enumerate(games * 2):
        game, refusals = Game(seed, deposit=40, seats=4, pack=32, min_bet=2, turn_seconds=5, **rules), []

        def refuse_some(game=game, refusals=refusals):
            for command in (any_command(rng, game.table) for _ in range(8)):
                refusal = refusal_of(game.table, command, game.now)
                refusals.append(game.refusal(command, refusal.code if refusal else "table_full"))
                seen[refusal and refusal.code] += 1

        def store(events, actor, store=game.store, refuse_some=refuse_some):
            store(events, actor)
            refuse_some()

        game.store = store
        game.play_at_random(10).play(pb.CloseTable())
        [(in_python, in_browser)] = both_for_each(modules, [game.evidence()], refusals)
        assert in_python == in_browser
        assert len(in_browser[1]) == seen.pop(None)
    assert set(get_args(RefusalCode)) - set(seen) == {"chip_limit", "bad_signature", "time_out_due", "time_out_not_due"}
