"""The rounds whose cards the operator may have known. No test of chance can speak for those."""

from collections import Counter
from datetime import UTC, datetime

from polish_bank import RoundStarted, Rules
from polish_bank.beacon import QUICKNET
from polish_bank.caveats import CaveatCode, withheld_from
from polish_bank.coverage import OpenRound
from polish_bank_api.analytics.export.reader import ALL_HISTORY, Export, Span
from polish_bank_api.analytics.export.warehouse import Rows, Warehouse, fetch_rows

# A deal without a cut is from a beacon. A void that does not say who would have won has published no seed.
_IN_DOUBT = """
    CREATE TABLE in_doubt AS
    SELECT table_id, count(winner) AS dealt, count(void_reason) AS voided FROM rounds
    WHERE if(winner NOTNULL, cut_position ISNULL, punters > 0 AND uncut_winner ISNULL) GROUP BY table_id"""
_A_START_AT_EACH_TABLE = """
    SELECT table_id, dealt, voided, any_value(record) FROM starts JOIN in_doubt USING (table_id) GROUP BY ALL"""


def count_doubts(
    warehouse: Warehouse, export: Export, span: Span, still_open: list[OpenRound]
) -> dict[CaveatCode, int]:
    """How many of the loaded rounds, and of the open ones, have each of the caveats that leave an audit unconfirmed."""
    counts, known = Counter[CaveatCode](), dict[str, tuple[int, int, Rules]]()
    warehouse.execute(_IN_DOUBT)
    if tables := len(warehouse.table("in_doubt")):
        known = _with_rules(warehouse, export, export.rows(warehouse, "events", span))
    if len(known) < tables and span != ALL_HISTORY:  # a table's only round began before the period did
        known = _with_rules(warehouse, export, export.at_hand(warehouse, "events"))
    for dealt, voided, rules in known.values():
        counts["private_beacon"] += 0 if rules.beacon == QUICKNET else dealt
        counts["beacon_missed" if rules.beacon else "seed_withheld"] += voided
    due = [at for each in still_open if (at := withheld_from(export.manifest.open_tables[each.table_id].table))]
    if due:
        [[latest_ms]] = export.at_hand(warehouse, "events").aggregate("epoch_ms(max(occurred_at))").fetchall()
        counts["deal_withheld"] = sum(datetime.fromtimestamp((latest_ms or 0) / 1000, UTC) >= at for at in due)
    return dict(sorted((+counts).items()))


def _with_rules(warehouse: Warehouse, export: Export, events: Rows) -> dict[str, tuple[int, int, Rules]]:
    events.filter("type = 'round_started'").create_view("starts")
    return {
        table_id: (dealt, voided, started.rules)
        for table_id, dealt, voided, text in fetch_rows(warehouse, _A_START_AT_EACH_TABLE)
        if isinstance(started := export.parse_record(text).event, RoundStarted)
    }
