import pytest

from tests.servers import patched
from tests.soak.harness import FAULTS, kill_postgres_in_a_commit, soak

# The server with a planted fault: it answers a command before its commit.
ANSWERS_EARLY = """
import msgspec
from polish_bank_api.log.append import Appender

async def answer_then_commit(self, batch):
    # Creations and empty commits stay honest, or the clients would trip over the fault before any other strikes.
    if honest := [each for each in batch if each[0] is None or each[0].name == "create_table"]:
        await write(self, honest)
    if not (batch := [each for each in batch if each not in honest]):
        return
    async with self._pool.connection() as connection, connection.transaction():
        entries = msgspec.json.encode([entry for entry, _ in batch]).decode()
        [outcomes] = await (await connection.execute("SELECT append(%s::jsonb, NULL, NULL)", [entries])).fetchone()
        for (_, future), outcome in zip(batch, outcomes, strict=True):
            future.set_result(outcome)

write, Appender._write = Appender._write, answer_then_commit
"""


def test_nothing_is_lost_to_one_fault_of_each_kind(tmp_path):
    counts, _ = soak(tmp_path, 1, FAULTS, len(FAULTS))
    assert all(counts[fault.__name__] == 1 for fault in FAULTS)


def test_the_harness_catches_a_server_that_answers_before_the_commit(tmp_path):
    with pytest.raises(AssertionError, match="an acknowledged command is lost"):
        soak(tmp_path, 1, [kill_postgres_in_a_commit], 1, command=patched(tmp_path, ANSWERS_EARLY))
