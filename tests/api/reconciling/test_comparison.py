"""Given these transfers, when the ledger has this slip, then these differences."""

from datetime import datetime

import pytest
from msgspec.structs import replace

from polish_bank_api.feed.transfers import Transfer
from polish_bank_api.reconciling.comparison import compare
from polish_bank_api.reconciling.ledger import Entry
from polish_bank_api.reconciling.pairing import amount_of


def transfer(version, type, player, chips, reference, stay):
    known = {"type": type, "player": player, "chips": chips, "reference": reference, "stay": stay}
    return Transfer(table_id="t", version=version, occurred_at=f"2027-01-0{version}T12:00Z", unit="EUR", **known)


LOG = [
    transfer(2, "buy_in", "ada", 100, "a", "a"),
    transfer(3, "buy_in", "bo", 100, "b", "b"),
    transfer(4, "buy_in", "ada", 50, "more", "a"),
    transfer(5, "cash_out", "bo", 30, "out", "b"),
    transfer(6, "cash_out", "ada", 150, None, "a"),
    transfer(7, "cash_out", "bo", 0, None, "b"),
]
NAMINGS = {
    "by place": lambda each: {"table_id": each.table_id, "version": each.version},
    "by both": lambda each: {"table_id": each.table_id, "version": each.version, "reference": each.reference},
    "by reference or stay": lambda each: {"reference": each.reference or each.stay},
    "by reference or nothing": lambda each: {"reference": each.reference},
}


@pytest.fixture(params=NAMINGS)
def rows(request):
    unnamed = {"row": 0, "reference": None, "table_id": None, "version": None, "unit": "EUR"}
    naming = NAMINGS[request.param]
    return [Entry(player=each.player, amount=amount_of(each), **unnamed | naming(each)) for each in LOG[:-1]]


def compared(rows, log=LOG, since="2027-01-01", until="2027-02-01"):
    period = (datetime.fromisoformat(f"{day}T00:00Z") for day in (since, until))
    return compare([replace(entry, row=row) for row, entry in enumerate(rows)], log, *period)


def slips(*given):
    found = compared(*given).differences
    return [(each.kind, each.ledger and each.ledger.row, each.transfer and each.transfer.version) for each in found]


def test_a_true_ledger_agrees_in_any_order_and_with_or_without_units(rows):
    assert slips(rows) == slips(rows[::-1]) == slips([replace(each, unit=None) for each in rows]) == []


@pytest.mark.parametrize("place", range(4))
def test_each_kind_of_slip_is_found_and_nothing_else(rows, place):
    entry, version, others = rows[place], LOG[place].version, rows[:place] + rows[place + 1 :]
    assert slips(others) == [("missing_from_ledger", None, version)]
    assert slips(rows, LOG[:place] + LOG[place + 1 :]) == [("missing_from_log", place, None)]
    assert slips([*rows, entry]) == [("doubled_in_ledger", 5, None)]
    for kind, wrong in [
        ("other_amount", {"amount": entry.amount + 1}),
        ("other_amount", {"amount": -entry.amount}),
        ("other_player", {"player": "7"}),
        ("other_unit", {"unit": "PLN"}),
    ]:
        assert slips([*others, replace(entry, **wrong)]) == [(kind, 4, version)]


def test_a_buy_in_that_the_log_has_twice_is_found(rows):
    kind = "doubled_in_log" if rows[2].reference else "missing_from_ledger"
    assert slips(rows, [*LOG, replace(LOG[2], version=9)]) == [(kind, None, 9)]


def test_a_refund_agrees_only_if_the_buy_in_never_reached_a_table(rows):
    debit = replace(rows[0], reference="refused", table_id=None, version=None)
    result = compared([*rows, debit, replace(debit, amount=100)])
    assert (result.verdict, result.matched, result.refunds) == ("agree", 5, 1)
    assert slips([*rows, replace(debit, reference="b", player="bo", amount=100)]) == [("missing_from_log", 5, None)]


def test_only_the_period_must_be_in_the_ledger_and_a_row_may_be_a_day_outside_it(rows):
    period = LOG, "2027-01-04", "2027-01-06"
    assert slips(rows[2:4], *period) == []
    assert slips(rows[3:4], *period) == [("missing_from_ledger", None, 4)]
    assert (compared(rows[1:], *period).outside_period, slips(rows[1:], *period)) == (2, [])
    assert slips(rows, *period) == [("other_period", 0, 2)]


def test_a_buy_in_in_the_right_place_must_have_the_right_reference():
    entry = Entry(row=0, player="ada", amount=-100, unit=None, reference="b", table_id="t", version=2)
    assert slips([entry], LOG[:1]) == [("other_reference", 0, 2)]
    assert (
        slips([entry], [replace(LOG[0], reference=None)])
        == slips([replace(entry, reference="a", version=3)], LOG[:1])
        == []
    )


def test_the_books_agree_again_once_what_a_restore_lost_is_taken_back(rows):
    buy_in = Entry(row=0, player="cy", amount=-9, unit="EUR", reference="lost", table_id="t", version=60)
    cash_out = replace(buy_in, amount=9, version=61)
    assert len(slips([*rows, buy_in, cash_out])) == 2
    refund = replace(buy_in, amount=9, table_id=None, version=None)
    assert slips([*rows, buy_in, cash_out, refund, replace(cash_out, amount=-9)]) == []


def test_a_cash_out_that_a_restore_lost_is_not_taken_for_the_one_that_replaced_it():
    lost = Entry(row=0, player="ada", amount=150, unit=None, reference="a", table_id="t", version=60)
    assert slips([lost], LOG[4:]) == [("missing_from_ledger", None, 6), ("missing_from_log", 0, None)]
