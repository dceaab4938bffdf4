import pytest

import polish_bank as pb
from tests.game import Game
from tests.house_lies import LIES, honest, huge_rake, rake_in_game_1, table, told
from tests.lies import check, last_round, resign


def test_honest_histories_verify_whole_and_from_their_last_round():
    for evidence in huge_rake(), *map(honest, range(12)):
        assert check(evidence).verdict == check(last_round(evidence)).verdict == "verified"


@pytest.mark.parametrize("lie", LIES)
def test_each_lie_is_named_once(lie):
    evidence, code, version = told(lie)
    assert [(finding.code, finding.version) for finding in check(evidence).findings] == [(code, version)]


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda event: event.pop("bank_rounds"), "position"),
        (lambda event: event.update(last_round=True), "position"),
        (lambda event: event.update(bank_rounds=1), "position"),
        (lambda event: event["seats"][0].update(status="sitting_out"), "position"),
        (lambda event: event["seats"][1].update(status="leaving"), "position"),
        (lambda event: event["seats"][1].pop("status"), "position"),
        (lambda event: [seat.update(status="sitting_out") for seat in event["seats"][1:]], "position"),
        (lambda event: event["rules"].pop("rake_bps"), "malformed"),
        (lambda event: event["rules"].update(turn_seconds=None), "malformed"),
    ],
)
def test_a_round_cannot_open_with_an_impossible_position(change, code):
    records = last_round(table().start().evidence())["records"]
    assert check(resign(records)).verdict == "unfinished"
    change(records[0]["event"])
    assert [finding.code for finding in check(resign(records)).findings] == [code]


@pytest.mark.parametrize(("bank_rounds", "verdict"), [(1, "unfinished"), (2, "failed")])
def test_a_bank_cannot_have_settled_its_limit_and_start_another_round(bank_rounds, verdict):
    records = last_round(table(max_bank_rounds=2).start().evidence())["records"]
    records[0]["event"] |= {"round": 9, "bank_rounds": bank_rounds, "last_round": True}
    assert check(resign(records)).verdict == verdict


@pytest.mark.parametrize(
    "change", [lambda event: event.update(bank_rounds=0), lambda event: event["seats"][0].update(status="playing")]
)
def test_a_round_of_game_1_cannot_open_with_a_field_of_game_2(change):
    records = last_round(Game().seat("ada", "bo").start().evidence())["records"]
    change(records[0]["event"])
    assert [finding.code for finding in check(resign(records)).findings] == ["position"]


def test_a_finding_about_an_absent_field_can_be_printed():
    game = table()
    game.play(pb.SurrenderBank("ada"))
    records = game.evidence()["records"]
    del records[-1]["event"]["rake"]
    for evidence, values in (resign(records), (None, 0)), (told(rake_in_game_1)[0], (0, None)):
        assert [(each.recorded, each.expected) for each in check(evidence).findings] == [values]


def test_closing_a_table_is_recognised_whichever_event_comes_first():
    empty, without_banker = Game(game="polish_bank/2"), Game(game="polish_bank/2").seat("ada", chips=1)
    for game in empty, without_banker, table(), table().start():
        game.play(pb.CloseTable())
        assert check(game.evidence()).verdict == "verified"


def test_a_banker_who_hands_over_to_leave_must_then_leave():
    game = table()
    game.play(pb.Leave("ada"))
    *records, _ = game.evidence()["records"]
    records[-1]["ends_command"] = True
    assert [finding.code for finding in check(resign(records)).findings] == ["event"]
