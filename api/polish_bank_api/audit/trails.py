"""What one table's history leaves for the checks that span tables. It is compact, since workers send it back."""

from array import array

from polish_bank import BetPlaced, BettingClosed, CardsDealt, Table
from polish_bank.beacon import QUICKNET
from polish_bank.caveats import withheld_from
from polish_bank.lost_seeds import SeedKeyUses
from polish_bank_api.audit.histories import Checked


class Trail:
    """Times are in seconds since 1970."""

    def __init__(self, table_id: str) -> None:
        self.table_id = table_id
        self.positions, self.times = array("q"), array("d")  # of each record, by version
        self.seed_keys = SeedKeyUses()
        self.quicknet_bets = array("q")  # for each bet: its version, and its round's `deals_at`
        self.beacon_deals = array("q")  # for each dealt round: the version of `betting_closed`, and `deals_at`
        self.withheld_from: float | None = None
        self.is_closed = False
        self._betting_closed = 0

    def hear(self, batch: list[Checked]) -> None:
        """The next commands of a sound history."""
        self.positions.extend([row.position for command in batch for row in command.rows])
        self.times.extend([record.occurred_at.timestamp() for command in batch for record in command.records])
        for command in batch:
            if command.before is None:
                continue
            if command.before.beacon_round:
                self._note_beacon_round(command.before, command)
            else:
                self.seed_keys.note(command.before, command.records)
        table = batch[-1].after
        self.is_closed = table is not None and table.phase == "closed"
        self.withheld_from = overdue.timestamp() if (overdue := withheld_from(table)) else None

    def renumbered(self) -> "Trail":
        """As if the feed had this table alone."""
        self.positions = array("q", range(1, len(self.positions) + 1))
        return self

    def _note_beacon_round(self, table: Table, command: Checked) -> None:
        for record in command.records:
            if isinstance(record.event, BetPlaced) and table.rules.beacon == QUICKNET:
                self.quicknet_bets.extend((record.version, _deals_at(table)))
            elif isinstance(record.event, BettingClosed):
                self._betting_closed = record.version
            elif isinstance(record.event, CardsDealt):
                self.beacon_deals.extend((self._betting_closed, _deals_at(table)))


def _deals_at(table: Table) -> int:
    deals_at = table.deals_at
    return int(deals_at.timestamp()) if deals_at else 0
