import pytest

from tests.house_lies import LIES, honest, huge_rake, table, told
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
