"""Look-ups: SQL tables that are derived from the log, for finding things quickly. Each has one module here."""

from polish_bank_api.clock import deadlines
from polish_bank_api.projections import round_players, rounds
from polish_bank_api.tables import lobby
from polish_bank_api.tables.lookups_contract import Applied, Lookup

LOOKUPS: tuple[Lookup, ...] = (lobby, deadlines, rounds, round_players)


def derive_all(command: Applied) -> dict[str, object] | None:
    """One command's changes to every look-up, as the SQL function derive() takes them."""
    changes: dict[str, object] = {}
    for lookup in LOOKUPS:
        if row := lookup.derive(command):
            changes.update(row)
    return changes or None
