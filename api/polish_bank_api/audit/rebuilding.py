"""Deriving again what an audit has found not to follow from the log."""

from collections.abc import Sequence

from polish_bank_api.feed.pages import FEED, Source
from polish_bank_api.log import table_rows
from polish_bank_api.postgres.connect import Connection
from polish_bank_api.postgres.locks import lock
from polish_bank_api.postgres.queries import ask
from polish_bank_api.projections import following
from polish_bank_api.projections.contract import all_projections
from polish_bank_api.tables.folds import Folds
from polish_bank_api.tables.state import State

AT_ONCE = 200  # tables, for which commands wait


def rebuild(connection: Connection, sources: Sequence[Source]) -> None:
    """Tables get their rows again. FEED has the projections start again."""
    for projection in all_projections().values() if FEED in sources else ():
        ask(connection, following.start_again, projection)
    table_ids = [source for source in sources if source != FEED]
    for first in range(0, len(table_ids), AT_ONCE):
        some = table_ids[first : first + AT_ONCE]
        with connection.transaction():
            lock(connection, "feed")
            found = [each for each in ask(connection, Folds().load_each, some).values() if isinstance(each, State)]
            table_rows.replace_rows(connection, some, [table_rows.row_of(each.table, each.labels) for each in found])
