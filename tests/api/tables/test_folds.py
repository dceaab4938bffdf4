import pytest

from polish_bank_api.log import records
from polish_bank_api.tables import folds, state
from tests.parts.callers import problem


@pytest.fixture
def long_table(bank, monkeypatch):
    """A table that has taken many commands since its last round."""
    monkeypatch.setattr(folds, "LONG_FOLD", 10)
    monkeypatch.setattr(folds, "RECORDS_AT_ONCE", 7)
    table = bank.app().table("ada", "bo")
    table.round(bo=1)
    return table, [table.do("buy_chips", player="bo", chips=1)["table"] for _ in range(30)]


def test_a_repeated_read_folds_only_what_is_new(long_table, monkeypatch):
    table, answers = long_table
    assert table.get() == answers[-1]
    latest = table.do("buy_chips", player="ada", chips=1)["table"]
    read, follow = [], state.follow
    monkeypatch.setattr(state, "follow", lambda *given: (read.extend(given[2]), follow(*given))[1])
    assert [table.get(), table.get(), *table.server.get("/v1/tables")["items"]] == [latest] * 3
    assert [record.version for record in read] == [latest["version"]]


def test_past_and_future_versions_are_right_beside_a_kept_fold(long_table):
    table, answers = long_table
    table.get()
    assert [table.get(version=each["version"]) for each in answers] == answers
    beyond = answers[-1]["version"] + 1
    assert problem(table.server.http.get(table.path, params={"version": beyond})) == (404, "version_not_found")
    assert table.start() == table.get()


def test_a_kept_fold_is_not_trusted_after_a_restore(bank, long_table):
    table, _ = long_table
    dump = bank.dump()
    table.do("buy_chips", player="ada", chips=1)
    lost = table.get()
    bank.restore(dump)
    other = table.via(bank.app()).do("buy_chips", player="ada", chips=2)["table"]
    assert other["version"] == lost["version"]
    assert table.get() == other != lost


def test_any_past_version_of_a_long_stretch_costs_a_short_fold(long_table, monkeypatch):
    table, answers = long_table
    table.get()
    read, follow = [], state.follow
    monkeypatch.setattr(state, "follow", lambda *given: (read.extend(given[2]), follow(*given))[1])
    for answer in reversed(answers[15:]):
        read.clear()
        assert table.get(version=answer["version"]) == answer
        assert len(read) < 2 * folds.RECORDS_AT_ONCE


def test_a_stretch_that_is_longer_than_a_page_loads_whole_and_keeps_few_states(long_table, monkeypatch):
    table, answers = long_table
    monkeypatch.setattr(records, "FOLD_PAGE", 4)
    monkeypatch.setattr(folds, "KEPT_STATES", 1)
    assert table.server.get("/v1/tables")["items"] == [answers[-1]]
    assert [table.get(version=each["version"]) for each in answers] == answers
    assert len(table.server.service.folds._kept[table.id]) <= 2
