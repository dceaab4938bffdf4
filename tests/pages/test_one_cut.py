"""A cut is made once, so an operator gains nothing by refusing one, and every refusal is checked."""

import json
import re

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from polish_bank.cards import winner
from polish_bank.receipts import Refused, SignedRefusal
from polish_bank.shuffle import shuffle
from polish_bank_api.access.secrets import Secrets
from tests.pages.node import in_node
from tests.pages.screens import PROTECTS_YOU, Screen, assert_accessible

# The table stays at its cut, since no move reaches the server. What is read from it is read once.
NO_SECOND_CUT = """
import { connect } from "./bundles/client.js";

const { fetch, setTimeout } = globalThis;
const read = new Map();
let [cuts, changesBets] = [[], false];
globalThis.setTimeout = (action, delay, ...rest) => setTimeout(action, delay === 1000 ? 0 : delay, ...rest);
const ANSWERS = [
  () => problem(409, "wrong_phase"),
  () => problem(409, "bad_cut", "a.b.c"),
  () => problem(400, "invalid_request"),
  () => problem(403, "forbidden"),
  () => problem(422, "idempotency_key_reused"),
  () => problem(503, "overloaded"),
  () => new Response("Bad gateway", { status: 502 }),
  () => Response.json({}),
  () => Promise.reject(new TypeError("fetch failed")),
];
globalThis.fetch = async (url, options) => {
  if (options.method === "POST") return cuts.push(options.body), pick(ANSWERS)();
  if (url.includes("/stream")) return problem(429, "too_many_requests");
  if (!read.has(url)) read.set(url, fetch(url, options).then((response) => response.text()));
  const text = await read.get(url);
  return new Response(changesBets ? text.replaceAll(/(?<="hash":")./g, "x") : text);
};

const counts = [];
for (let device = 0; device < 100; device++) {
  const storage = storageOf({});
  const open = () => ((changesBets = random() < 0.3), connect({ ...given, storage }));
  const cut = (tab) => tab.send("cut", pick([{}, { position: pick([1, 17, 51]) }])).catch(() => {});
  const tabs = [await open()];
  cuts = [];
  for (let step = 0; step < 8; step++) {
    const action = pick(["cut", "cut in every tab", "reload", "new tab"]);
    if (action === "reload") tabs.shift().close();
    if (action === "reload" || action === "new tab") tabs.push(await open());
    await Promise.all((action === "cut in every tab" ? tabs : [pick(tabs)]).map(cut));
  }
  for (const tab of tabs) tab.close();
  counts.push([cuts.length, new Set(cuts).size, cuts[0]]);
}
answer(counts);
"""
TOO_SOON = """
import { connect } from "./bundles/client.js";

const client = await connect(given);
const codeOf = (fields) => client.send("cut", fields).catch((error) => error.code);
const codes = [await codeOf({})];
await client.send("place_bet", { amount: 5 });
codes.push(await codeOf({ position: 52 }));
const { events } = await client.send("cut", { position: 9 });
answer([...codes, events[0].event.position]);
"""


# The first tab's cut is refused. A second tab then cuts, and checks the round.
AFTER_A_RELOAD = """
import { connect } from "./bundles/client.js";

const { fetch } = globalThis;
const [items, cuts] = [{}, new Set()];
let [room, shownVersion] = [given.hasStorage ? Infinity : 0, undefined];
const sizeOf = (all) => Object.entries(all).flat().join("").length;
const storage = storageOf(items);
storage.setItem = (name, text) => {
  if (sizeOf({ ...items, [name]: text }) > room) throw new Error("The quota is exceeded.");
  items[name] = text;
};
globalThis.fetch = (url, options) => {
  const isFirstCut = url.endsWith("/cut") && !cuts.size;
  if (url.endsWith("/cut")) cuts.add(options.body);
  if (shownVersion && url.includes("?version=")) url = url.replace(/\\d+$/, shownVersion);
  return isFirstCut ? Promise.resolve(problem(409, "wrong_phase")) : fetch(url, options);
};

const first = await connect({ ...given, storage });
const { version } = first.table;
await first.send("place_bet", { amount: 5 });
room = sizeOf(items);
await first.send("cut").catch(() => first.close());
shownVersion = version; // the betting, over again
const second = await connect({ ...given, storage });
shownVersion = undefined;
second.records = [];
await second.send("cut");
answer([cuts.size, (await second.check(1)).protects]);
"""
WHILE_IT_GOES_ON = """
import { connect } from "./bundles/client.js";

const { fetch } = globalThis;
const client = await connect(given);
await client.send("place_bet", { amount: 5 });
globalThis.fetch = async (url, options) => {
  const response = await fetch(url, options);
  if (url.endsWith("/evidence")) {
    globalThis.fetch = fetch;
    await client.send("cut");
  }
  return response;
};
answer([(await client.check(1)).verdict, (await client.check(1)).verdict]);
"""


def options_for(table, player):
    return {"address": table.server.address, "table": table.id, "token": table.server.device(player).token}


def test_no_answers_reloads_or_tabs_make_a_device_send_two_cuts(listening):
    table = listening.table("ada", "bo")
    table.bet(bo=5)
    sent, different, firsts = zip(*in_node(NO_SECOND_CUT, options_for(table, "bo")), strict=True)
    assert (min(sent) >= 8, set(different), len(set(firsts))) == (True, {1}, 100)


def test_a_cut_is_not_sent_before_the_betting_has_closed_nor_fixed_at_an_impossible_position(listening):
    table = listening.table("ada", "bo")
    table.start()
    assert in_node(TOO_SOON, options_for(table, "bo")) == ["wrong_phase", "bad_cut", 9]
    assert listening.get("/v1/commands", table_id=table.id, refused=True)["items"] == []


@pytest.mark.parametrize(("has_storage", "told"), [(True, [1, ["bo"]]), (False, [2, []])], ids=["full", "none"])
def test_full_storage_still_keeps_the_cut_and_without_any_a_second_cut_claims_nothing(listening, has_storage, told):
    table = listening.table("ada", "bo")
    table.start()
    assert in_node(AFTER_A_RELOAD, options_for(table, "bo") | {"hasStorage": has_storage}) == told


def test_a_round_that_goes_on_while_it_is_checked_does_not_fail(listening):
    table = listening.table("ada", "bo")
    table.start()
    assert in_node(WHILE_IT_GOES_ON, options_for(table, "bo")) == ["unchecked", "verified"]


def refusal(code="wrong_phase", signed=None):
    return 409, json.dumps({"status": 409, "code": code, "detail": "Try again.", "refusal": signed})


@pytest.fixture
def betting(listening, middleman, phone):
    table = listening.table("ada", "bo")
    bo = phone(table, "bo", address=middleman.address)
    expect(bo.at("#status")).to_have_text("Live")
    table.start()
    return table, bo


def refuse_cuts(middleman):
    cuts = []
    middleman.forge = lambda path, body: path.endswith("/cut") and (cuts.append(json.loads(body)) or refusal())
    return cuts


def reasons_of(screen):
    screen.at("#result .mark").click()
    return screen.at("#proof-body")


def test_two_tabs_and_a_reload_send_one_cut_and_say_who_would_have_won_with_it(middleman, betting):
    (table, bo), cuts = betting, refuse_cuts(middleman)
    bo.bet(5)
    other = Screen(bo.page.context.new_page(), "bo")
    other.page.goto(f"{middleman.address}/play#table={table.id}&token={table.server.device('bo').token}")
    for tab in bo, other:
        expect(tab.button("Cut")).to_have_attribute("aria-disabled", "false")
    other.page.evaluate(
        """() => { new BroadcastChannel("now").onmessage = () => document.querySelector("[data-move=cut]").click() }"""
    )
    bo.page.evaluate(
        """() => { new BroadcastChannel("now").postMessage(1); document.querySelector("[data-move=cut]").click() }"""
    )
    for tab in bo, other:
        expect(tab.at("#notice")).to_contain_text("Try again.")
    bo.page.reload()
    with bo.page.expect_response(re.compile("/cut$")):
        bo.press("Cut")
    assert cuts == [cuts[0]] * 3

    dealt = table.do("cut", player="bo", round=1, position=1)["events"][1]["event"]
    entropy = [each["event"]["entropy"] for each in table.records() if each["event"]["type"] == "bet_placed"]
    pack = shuffle(52, bytes.fromhex(dealt["seed"]), table.id, 1, [*entropy, cuts[0]["entropy"]])
    bankers, *punters = (pack * 2)[cuts[0]["position"] :][:4]
    expect(bo.at("#result .mark")).to_have_text("The operator may have known these cards.")
    expect(reasons_of(bo)).to_contain_text(re.compile(f"With your cut, .*: a win for the {winner(bankers, punters)}"))
    assert not bo.page.evaluate("window.wasMarked")


def test_a_cut_that_is_refused_and_then_taken_still_protects(middleman, betting):
    (table, bo), cuts = betting, refuse_cuts(middleman)
    bo.bet(5)
    bo.press("Cut")
    expect(bo.at("#notice")).to_contain_text("Try again.")
    middleman.forge = lambda path, body: None
    bo.press("Cut")
    expect(bo.at("#result .mark")).to_have_text(PROTECTS_YOU)
    assert {"type": "pack_cut", **cuts[0]} in [each["event"] for each in table.records()]


def test_a_bet_that_is_refused_without_a_signature_leaves_the_round_unconfirmed(middleman, betting):
    _, bo = betting
    middleman.forge = lambda path, body: body and json.loads(body).get("amount") == 6 and refusal("bet_too_large")
    bo.bet(6)
    expect(bo.at("#notice")).to_contain_text("Try again.")
    bo.bet(5)
    bo.press("Cut")
    expect(reasons_of(bo)).to_contain_text("refused without a signature")
    assert not bo.page.evaluate("window.wasMarked")


def test_a_cut_on_other_bets_than_the_signed_ones_fails(middleman, betting):
    _, bo = betting
    closing = re.compile(r'(?<="type":"betting_closed")(.*?"hash":")\w')
    middleman.change = lambda path, text: text if "evidence" in path else closing.sub(r"\1x", text)
    bo.bet(5)
    bo.press("Cut")
    expect(reasons_of(bo)).to_contain_text("The bets that this device cut on are not the signed ones")


def test_a_device_that_opens_during_the_cut_cuts_but_does_not_say_that_it_protects(listening, phone):
    table = listening.table("ada", "bo")
    table.bet(bo=5)
    (bo := phone(table, "bo")).press("Cut")
    expect(bo.at("#result .mark")).to_have_text("Nobody can vouch for this deal.")


def refuse_bets(bank, middleman, table, lie):
    record = table.records()[min(lie.get("version", 6), 6) - 1]

    def refuse(body):
        refused = Refused(
            command="place_bet",
            request=json.loads(body),
            code="bet_too_large",
            occurred_at=record["occurred_at"],
            actor="lobby/bo",
            idempotency_key=middleman.posted[-1][1],
            if_match=None,
        )
        refused = replace(refused, **{name: value for name, value in lie.items() if hasattr(refused, name)})
        claim = SignedRefusal(table_id=table.id, version=lie.get("version", 6), hash=record["hash"], refused=refused)
        *signed, signature = Secrets(bank.secrets_file).signer.sign(claim).split(".")
        return refusal(refused.code, ".".join([*signed, lie.get("signature", signature)]))

    middleman.forge = lambda path, body: path.endswith("place-bet") and refuse(body)


def test_a_refusal_at_a_version_that_never_comes_leaves_the_round_unconfirmed(shared_bank, middleman, betting):
    table, bo = betting
    refuse_bets(shared_bank, middleman, table, {"version": 99_999, "code": "wrong_round"})
    bo.bet(6)
    expect(bo.at("#notice")).to_contain_text("too late")
    middleman.forge = lambda path, body: None
    bo.bet(5)
    bo.press("Cut")
    expect(reasons_of(bo)).to_contain_text("on a record that this device was not shown")
    assert not bo.page.evaluate("window.wasMarked")


@pytest.mark.parametrize(
    ("lie", "told"),
    [
        ({}, "(place_bet) that the rules accept"),
        ({"request": {"player": "bo", "round": 1, "amount": 999}}, "of another request"),
        ({"if_match": [1], "code": "version_mismatch"}, "of another request"),
        ({"version": 5, "code": "wrong_round"}, "on an older table"),
        ({"signature": "A" * 86}, "a signature that does not match"),
    ],
    ids=["legal", "another amount", "another If-Match", "older", "bad signature"],
)
def test_a_false_refusal_fails_the_round_at_once_and_is_kept(shared_bank, middleman, betting, lie, told):
    table, bo = betting
    refuse_bets(shared_bank, middleman, table, lie)
    bo.bet(5)
    expect(bo.at("#notice")).to_contain_text(told)
    bo.at("#failures button").click()
    expect(bo.button("Save refusal 1")).to_be_visible()
    if not lie:
        assert_accessible(bo.page)
