"""Export what is new in the feed."""

from collections.abc import Callable
from pathlib import Path

from polish_bank import read_record
from polish_bank.records import read_records
from polish_bank_api.analytics.folder import Cursor, Manifest, writing
from polish_bank_api.analytics.formats import Format
from polish_bank_api.analytics.ledger import Ledger
from polish_bank_api.errors import UnusableError
from polish_bank_api.store import history
from polish_bank_api.store.connect import Connection
from polish_bank_api.store.standby import await_standby


def export(connection: Connection, root: Path, format: Format | None, progress: Callable[[int, int], None]) -> int:
    """Bring the folder up to the feed's present end, and say how many records that took."""
    with writing(root, format) as folder:
        manifest = folder.manifest
        start, end = manifest.cursor.feed_position, history.last_position(connection)
        await_standby(connection)
        cursor, ledger = manifest.cursor, Ledger(manifest.open_tables)
        try:
            _require_same_history(connection, manifest, root)
            progress(0, end - start)
            for page in history.feed_lines(connection, start, end):
                records, stored = read_records(page), page.split(b"\n")
                if not len(records) == len(stored) == min(history.PAGE, end - cursor.feed_position):
                    raise ValueError(f"the feed has a gap or a damaged record after position {cursor.feed_position}")
                folder.stage(ledger.add(records, stored, cursor.feed_position + 1))
                cursor = Cursor(cursor.feed_position + len(records), records[-1].hash)
                if folder.is_due:
                    folder.commit(cursor)
                progress(cursor.feed_position - start, end - start)
        except ValueError as error:
            raise UnusableError(f"The history cannot be folded: {error}. Run `polish-bank audit`.") from None
        if cursor != manifest.cursor or not manifest.files:
            folder.commit(cursor)
        return end - start


def _require_same_history(connection: Connection, manifest: Manifest, root: Path) -> None:
    source = _hash_at(connection, 1)
    if manifest.source not in (None, source):
        raise UnusableError(f"{root} holds another database's history. Export to a new folder.")
    manifest.source = source
    if manifest.cursor.hash != _hash_at(connection, manifest.cursor.feed_position):
        raise UnusableError(
            f"The history has changed: the database lacks the last record in {root}. "
            "If it is a replica, let it catch up. If it was restored, export to a new folder."
        )


def _hash_at(connection: Connection, position: int) -> str | None:
    [line] = history.feed_lines(connection, position - 1, position)
    return read_record(line).hash if line else None
