"""The room's totals for the report's period, as `/v1/totals` gives them."""

from collections import Counter

from msgspec import Struct

from polish_bank_api.analytics.export.reader import Export, Span, span_of
from polish_bank_api.analytics.export.warehouse import Warehouse
from polish_bank_api.analytics.report.selection import Selection, at_selected_tables, open_tables


class Balance(Struct, frozen=True, kw_only=True):
    """`opening` and `closing` are None if the export lacks dates both before the period and after it."""

    unit: str
    opening: int | None
    bought_in: int
    cashed_out: int
    rake: int
    closing: int | None


def balances(warehouse: Warehouse, export: Export, selection: Selection) -> list[Balance]:
    query = """
        SELECT unit, sum(greatest(-amount, 0)), sum(if(account = 'wallet', greatest(amount, 0), 0)),
               sum(if(account = 'house', amount, 0))
        FROM transfers GROUP BY unit"""
    moved = {unit: amounts for unit, *amounts in warehouse.sql(query).fetchall()}
    held = _held_at_start(warehouse, export, selection)
    found = []
    for unit in sorted({*moved, *(held or ())}):
        bought_in, cashed_out, rake = moved.get(unit, (0, 0, 0))
        opening, closing = (None, None) if held is None else (held[unit], held[unit] + bought_in - cashed_out - rake)
        found.append(
            Balance(unit=unit, opening=opening, bought_in=bought_in, cashed_out=cashed_out, rake=rake, closing=closing)
        )
    return found


def _held_at_start(warehouse: Warehouse, export: Export, selection: Selection) -> Counter[str] | None:
    """From the earlier movements. If those were archived, it is worked back from the tables where the export ends."""

    def brought_in(span: Span) -> Counter[str]:
        rows = export.rows(warehouse, "movements", span).filter("account IN ('wallet', 'house')")
        return Counter(dict(at_selected_tables(warehouse, selection, rows).aggregate("unit, -sum(amount)").fetchall()))

    if selection.since is None:
        return Counter()
    before, from_then_on = span_of(None, selection.since), span_of(selection.since, None)
    if export.has_all_of("movements", before):
        return +brought_in(before)
    if not export.has_all_of("movements", from_then_on):
        return None
    at_end = Counter[str]()
    for table in open_tables(warehouse, export, selection).values():
        at_end[table.rules.unit] += table.bank + table.staked + sum(seat.chips for seat in table.seats)
    return at_end - brought_in(from_then_on)
