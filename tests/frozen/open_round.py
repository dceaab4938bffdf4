"""The round that each frozen database leaves open. Restoring the database voids it."""

import msgspec

from polish_bank import Cut, Record, decide, replay
from polish_bank_api.access.secrets import Secrets
from tests.parts.waiting import eventually


def await_void(table, version):
    """The records that follow that version."""
    records = eventually(lambda: table.records()[version:])
    assert "round_voided" in [record["event"]["type"] for record in records]
    return records


def events_of_a_cut(table, version, secrets_file):
    """What the cut that the release recorded gives now, from the stored records and secrets."""
    records = msgspec.convert(table.records()[:version], list[Record])
    events = decide(replay(records), Cut("bo", round=2, position=17), records[-1].occurred_at, Secrets(secrets_file))
    return msgspec.json.decode(msgspec.json.encode(events))
