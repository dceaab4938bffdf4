"""What the verifier page does with the files that it is given, and what it shows."""

import json
import re

import msgspec
import pytest
from playwright.sync_api import expect

import polish_bank as pb
from polish_bank.receipts import Signer, jwks
from polish_bank.records import Head
from polish_bank_api.web.files import verifier_page
from tests import house_lies
from tests.game import TABLE_ID, Game
from tests.lies import honest, last_round, resign, with_future_event
from tests.pages.verifiers import JWKS, as_file, both, drop
from tests.saved_files import as_saved, damaged


def test_files_verify_the_same_however_they_were_saved(saved_page):
    evidence = honest(1, rounds=3)
    files = zip(
        *(as_saved(value).values() for value in (evidence, json.loads(JWKS), evidence["receipts"][0])), strict=True
    )
    for evidence_file, keys_file, receipt_file in files:
        saved_page.reload()
        drop(saved_page, keys=keys_file, kept=receipt_file, evidence=evidence_file)
        expect(saved_page.locator("#verdict h2")).to_have_text("Verified")
        expect(saved_page.locator("#checks")).to_contain_text("receipt that was kept")


def test_a_damaged_file_gets_its_cause_and_no_verdict_and_the_good_files_are_kept(saved_page):
    evidence = honest(1, rounds=1)
    saved_page.reload()
    drop(saved_page, keys=JWKS, evidence=as_file(evidence))
    for data, cause in [*damaged(evidence), (b"I bet 20. I was not paid. Please help", "not evidence")]:
        if data != b'{"keys": []}':
            expect(saved_page.locator("#verdict h2")).to_have_text("Verified")
            drop(saved_page, damaged=data)
            expect(saved_page.locator("#problem")).to_contain_text(cause)
            expect(saved_page.locator("#verdict")).to_be_hidden()
            expect(saved_page.locator("#held li")).to_have_text(
                [re.compile(role) for role in ("keys", "evidence", "cannot")]
            )
            saved_page.get_by_label("Remove damaged").click()
            expect(saved_page.locator("#verdict")).to_be_visible()


def test_a_corrected_file_of_the_same_name_can_be_picked_again(saved_page, tmp_path):
    saved_page.reload()
    drop(saved_page, keys=JWKS)
    for data, shown in (b"{", "#problem"), (as_file(honest(1, rounds=1)), "#verdict"):
        (tmp_path / "evidence.json").write_bytes(data)
        saved_page.set_input_files("#files", tmp_path / "evidence.json")
        expect(saved_page.locator(shown)).to_be_visible()
    expect(saved_page.locator("#held li")).to_have_count(2)


def won_round():
    """A bet of 20 that was paid 60, as a file."""
    game = Game().seat("ada", "bo").bet(bo=20)
    game.cut("punters")
    return json.dumps(last_round(game.evidence()))


@pytest.mark.parametrize("order", [1, -1])
def test_a_forgery_fails_beside_the_genuine_file_in_either_order(saved_page, order):
    genuine = won_round()
    files = {"forged": genuine.replace('"returned": 60', '"returned": 600').encode(), "genuine": genuine.encode()}
    saved_page.reload()
    drop(saved_page, keys=JWKS, **dict(list(files.items())[::order]))
    expect(saved_page.locator("#verdict")).to_contain_text(
        re.compile("Failed.*This is about forged. genuine: verified")
    )
    saved_page.get_by_label("Remove forged").click()
    expect(saved_page.locator("#verdict h2")).to_have_text("Verified")


@pytest.mark.parametrize(("honest", "edited"), [('"returned": 60', '"returned": 600'), ('"amount": 20', '"amount": 2')])
def test_what_depends_on_a_changed_record_is_neither_ticked_nor_blamed_nor_drawn(saved_page, honest, edited):
    saved_page.reload()
    drop(saved_page, keys=JWKS, evidence=won_round().replace(honest, edited).encode())
    expect(saved_page.locator("#verdict > ul > li")).to_have_text(
        ["A record in round 1 was changed after it was signed."]
    )
    checks = saved_page.locator("#checks li").all_inner_texts()
    assert [text.endswith(": no" if place == 0 else "(not checked)") for place, text in enumerate(checks)] == [True] * 6
    shown = saved_page.locator("#result").inner_text()
    assert not re.search(r"\b600\b|bet 2\.|[0-9a-f]{64}|payouts in round", shown.replace(TABLE_ID, ""))
    expect(saved_page.locator("#round .card, #round td")).to_have_count(0)


@pytest.mark.parametrize("is_signed_again", [False, True])
def test_a_payout_that_was_edited_and_hashed_again_is_not_drawn_whatever_key_signs_it(saved_page, is_signed_again):
    game, forger = Game().seat("ada", "bo").bet(bo=50), Signer(b"f" * 32)
    game.cut("punters")  # which breaks the bank, so the payout is not its command's last record
    genuine = game.evidence()
    records = resign(json.loads(json.dumps(genuine["records"]).replace('"returned": 150', '"returned": 777')))[
        "records"
    ]
    forged = genuine | {"records": records}
    if is_signed_again:
        forged["receipts"][-1] = forger.sign(Head(TABLE_ID, records[-1]["version"], records[-1]["hash"]))
    saved_page.reload()
    drop(saved_page, keys=JWKS, evidence=as_file(forged))
    expect(saved_page.locator("#verdict")).to_contain_text(
        "It is forged" if is_signed_again else "signature is missing"
    )
    expect(saved_page.locator("#round")).to_contain_text("bo bet 50.")
    assert "777" not in saved_page.locator("#result").inner_text()


def test_a_signed_lie_is_named_by_its_round_among_the_files_rounds_with_what_it_should_be(saved_page):
    game = Game().seat("ada", "bo")
    for winner in "banker", "punters", "banker":
        game.bet(bo=20).cut(winner)
    records = json.loads(json.dumps(game.evidence()["records"]).replace('"returned": 60', '"returned": 6'))
    saved_page.reload()
    drop(saved_page, keys=JWKS, evidence=as_file(resign(records)))
    expect(saved_page.locator("#verdict > ul > li")).to_have_text(
        ["The payouts in round 2 are wrong. bo should get 60 for 20."]
    )
    outcomes = saved_page.locator("#rounds tbody td:last-child")
    expect(outcomes).to_have_text(["", "the banker won", "failed the checks", "the banker won"])
    expect(saved_page.locator("#round h2").first).to_contain_text("Round 2")
    saved_page.get_by_role("button", name="Round 3").click()
    expect(saved_page.locator("#round h2").first).to_contain_text("Round 3")


def test_the_wrong_keys_are_one_sentence_that_says_where_to_get_the_right_ones(saved_page):
    other = Signer(b"o" * 32)
    saved_page.reload()
    drop(
        saved_page,
        keys=msgspec.json.encode(jwks({other.kid: other.public_key})),
        evidence=as_file(honest(1, rounds=30)),
    )
    expect(saved_page.locator("#problem")).to_have_text(
        re.compile(
            r"^There is no verdict. Cannot use keys: [^.]*\. Fetch the operator's /.well-known/jwks.json [^.]*\.$"
        )
    )
    expect(saved_page.locator("#verdict")).to_be_hidden()
    drop(saved_page, right=JWKS)
    saved_page.get_by_label("Remove keys").click()
    expect(saved_page.locator("#verdict h2")).to_have_text("Verified")


def test_a_receipt_from_the_round_before_is_set_aside_but_a_later_one_shows_a_round_cut_short(saved_page):
    evidence = honest(1, rounds=3)
    saved_page.reload()
    drop(saved_page, keys=JWKS, evidence=as_file(last_round(evidence)), stale=evidence["receipts"][6].encode())
    expect(saved_page.locator("#verdict h2")).to_have_text("Verified")
    expect(saved_page.locator("#held")).to_contain_text("another round or table, so it was not used")
    expect(saved_page.locator("#verdict")).to_contain_text("stale was not checked")
    expect(saved_page.locator("#checks")).not_to_contain_text("receipt that was kept")
    saved_page.reload()
    game = Game().seat("ada", "bo").bet(bo=1)
    unfinished = as_file(game.evidence())
    game.cut("punters")
    drop(saved_page, keys=JWKS, evidence=unfinished, later=game.receipts[-1].encode())
    expect(saved_page.locator("#verdict")).to_contain_text("cut short")


def test_several_rounds_verify_with_their_receipts(saved_page):
    rounds = [last_round(honest(1, rounds=count)) for count in (1, 2, 3)]
    saved_page.reload()
    for number, evidence in enumerate(rounds):
        drop(saved_page, keys=JWKS, evidence=as_file(evidence), **{f"kept{number}": evidence["receipts"][-1].encode()})
    expect(saved_page.locator("#held button.plain")).to_have_text(["Verified"] * 3)
    expect(saved_page.locator("#held li")).to_have_count(7)
    expect(saved_page.locator("#checks")).to_contain_text("receipt that was kept")


def test_no_file_pushes_out_the_trusted_keys_or_a_forgery_of_the_same_name(saved_page):
    genuine = won_round()
    saved_page.reload()
    drop(saved_page, keys=JWKS, evidence=genuine.replace('"returned": 60', '"returned": 600').encode())
    drop(saved_page, evidence=genuine.encode())
    expect(saved_page.locator("#held button.plain")).to_have_text(["Failed", "Verified"])
    expect(saved_page.locator("#held button.plain .bad")).to_have_text(["Failed"])
    drop(saved_page, keys=msgspec.json.encode(jwks({"other": Signer(b"o" * 32).public_key})))
    expect(saved_page.locator("#problem")).to_contain_text("several sets of keys")
    expect(saved_page.locator("#verdict")).to_be_hidden()


@pytest.mark.parametrize("game", ["polish_bank/1", "polish_bank/2"])
def test_a_saved_answer_is_checked_whole(saved_page, bank, game):
    server = bank.app()
    table = server.table("ada", "bo", game=game, turn_seconds=600)
    answers = [table.do("open_bank", player="ada"), table.do("start_round", player="ada")]
    answers.append(table.do("place_bet", player="bo", round=1, amount=17))
    answers.append(table.do("cut", player="bo", round=1, position=3))
    keys, evidence = (server.http.get(path).content for path in ("/.well-known/jwks.json", f"{table.path}/evidence"))
    saved_page.reload()
    drop(saved_page, keys=keys, evidence=evidence, **{f"answer{n}": as_file(each) for n, each in enumerate(answers)})
    expect(saved_page.locator("#verdict h2")).to_have_text("Verified")
    for old, new in ('"stake": 17', '"stake": 71'), ('"chips": 900', '"chips": 9000'):
        drop(saved_page, edited=json.dumps(answers[-1]).replace(old, new).encode())
        expect(saved_page.locator("#problem")).to_contain_text("changed after it was saved")
        saved_page.get_by_label("Remove edited").click()
        expect(saved_page.locator("#verdict")).to_be_visible()


def test_the_largest_stakes_fit_a_phone(browser, saved_page):
    page = browser.new_page(viewport={"width": 360, "height": 700}, offline=True)
    page.goto(saved_page.url)
    drop(page, keys=JWKS, evidence=as_file(last_round(house_lies.huge_rake())))
    expect(page.locator("#round td").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_served_page_checks_a_real_round_and_names_stay_text(browser, listening):
    names = ["<script>document.title = 'run'</script>", "</script><img src=x onerror=alert(1)>"]
    table = listening.table(*names)
    won = table.round(**{names[1]: 20})["events"][2]["event"]["winner"] == "punters"
    evidence, keys = (
        listening.http.get(path).content for path in (f"{table.path}/rounds/1/evidence", "/.well-known/jwks.json")
    )
    page, requested = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{listening.address}/verify")
    drop(page, evidence=evidence)
    expect(page.locator("#status")).to_have_text("Now add the keys.")
    drop(page, keys=keys)

    expect(page.locator("#verdict h2")).to_have_text("Verified")
    assert set(page.locator("#round bdi").all_inner_texts()) == set(names)
    assert (page.locator(".card").count(), page.locator(".beats").count() > 0) == (4, won)
    assert page.locator("td").all_inner_texts()[1:] == (["20", "60", "+40"] if won else ["20", "0", "−20"])  # noqa: RUF001
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.pdf().count(b"/Type /Page\n") in (1, 2)
    assert requested == [f"{listening.address}/verify"]


@pytest.mark.parametrize(
    "markup",
    [
        "<script>document.title = 'ran'</script>",
        "<script src=\"data:text/javascript,document.title = 'ran'\"></script>",
        "<style>h1 { display: none }</style>",
    ],
    ids=["script", "data address", "style"],
)
def test_the_saved_page_runs_no_script_or_style_but_its_own(saved_page, tmp_path, markup):
    (path := tmp_path / "verify.html").write_text(verifier_page() + markup, encoding="utf-8")
    saved_page.goto(path.as_uri())
    try:
        expect(saved_page.locator("#not-running")).to_be_hidden()
        assert (saved_page.title(), saved_page.locator("h1").is_visible()) == ("Check a round of Polish Bank", True)
    finally:
        saved_page.go_back()


def test_fields_that_no_check_has_seen_do_not_change_what_is_shown(saved_page):
    game = Game().seat("ada", "bo").bet(bo=5)
    game.play(pb.VoidRound(1, "why"))
    records = game.evidence()["records"]
    records[-1]["event"] |= {"winner": "punters", "bank": 0}
    saved_page.reload()
    drop(saved_page, keys=JWKS, evidence=json.dumps(resign(records)).encode())
    expect(saved_page.locator("#round")).to_contain_text("Round 1: voided")
    expect(saved_page.locator("#round")).to_contain_text("100 before, and 100 after")


def test_an_unknown_game_gets_no_verdict(saved_page):
    records = honest(1, rounds=1)["records"]
    records[0]["event"]["rules"]["game"] = "polish_bank/99"
    saved_page.reload()
    drop(saved_page, keys=JWKS, evidence=json.dumps(resign(records)).encode())
    expect(saved_page.locator("#problem")).to_contain_text('too old to know the game "polish_bank/99"')
    expect(saved_page.locator("#verdict")).to_be_hidden()


def test_an_unknown_event_gets_no_verdict_unless_it_is_unsigned_or_follows_a_lie(saved_page, modules):
    signed = with_future_event()
    saved_page.reload()
    drop(saved_page, keys=JWKS, evidence=as_file(signed))
    expect(saved_page.locator("#problem")).to_contain_text('too old to know the event "side_bet_placed"')
    expect(saved_page.locator("#verdict")).to_be_hidden()
    edited = json.loads(json.dumps(signed).replace("side_bet_placed", "other"))
    signed["records"][3]["event"]["seat"] = 0
    for evidence in edited, resign(signed["records"]):
        assert [verdict for verdict, _, _ in both(modules, evidence)] == ["failed", "failed"]


def test_the_page_tells_a_restarted_turn_and_blames_nobody(saved_page):
    game = Game(turn_seconds=30).seat("ada", "bo").bet(bo=10)
    game.restart_turn()
    game.cut("banker")
    saved_page.reload()
    drop(saved_page, keys=JWKS, evidence=as_file(last_round(game.evidence())))
    expect(saved_page.locator("#round")).to_contain_text(
        re.compile(r"began again\. There was time to cut until .*\d+:01:00")
    )
    expect(saved_page.locator("#round")).not_to_contain_text("ran out")
    expect(saved_page.locator("#caveats")).to_contain_text("whether a player's cut was dropped")


def test_the_page_tells_a_rake_and_a_leaver(saved_page):
    game = house_lies.table(rake_bps=5000).bet(bo=10)
    game.play(pb.Leave("ada"))
    game.cut("banker")
    saved_page.reload()
    drop(saved_page, keys=JWKS, evidence=json.dumps(last_round(game.evidence())).encode())
    for words in "cy passed.", "ada asked to leave after the round.", "The house took a rake of 5.":
        expect(saved_page.locator("#round")).to_contain_text(words)


def test_the_page_that_verify_writes_holds_its_files_and_needs_no_network(bank, browser, tmp_path):
    table = bank.app().table("ada", "bo", "</script>")
    kept, keys, evidence = (tmp_path / f"{name}.json" for name in ("kept", "jwks", "evidence"))
    kept.write_text(json.dumps(table.round(**{"</script>": 1})))
    keys.write_text(json.dumps(table.server.get("/.well-known/jwks.json")))
    bank.run("evidence", table.id, "--round", 1, "--out", evidence)
    verified = bank.run("verify", evidence, "--keys", keys, "--receipt", kept, "--html", tmp_path / "round.html").stdout
    page = browser.new_page(offline=True)
    page.goto((tmp_path / "round.html").as_uri())
    expect(page.locator("#verdict h2")).to_have_text("Verified")
    assert page.locator("#keys").inner_text() == verified.split()[-1]
