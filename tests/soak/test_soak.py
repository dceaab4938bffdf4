import pytest

from tests.parts.commands import patched
from tests.soak.harness import FAULTS, kill_postgres_in_a_commit, soak

# The server with a planted fault: it answers a command before its commit.
ANSWERS_EARLY = """
import msgspec
from polish_bank_api.log import append

async def answer_then_commit(self, parts):
    # Creations and empty commits stay honest, or the clients would trip over the fault before any other strikes.
    if honest := [part for part in parts if not part.entries or part.entries[0].name == "create_table"]:
        await write(self, honest)
    for part in (part for part in parts if part not in honest):
        async with self.pool.connection() as connection, connection.transaction():
            batch = [each.decode() for each in append._arguments(append._Batch(entries=part.entries))]
            [answer] = await (await connection.execute("SELECT append(%s::jsonb, %s)::text", batch)).fetchone()
            part.committed.set_result(msgspec.json.decode(answer, type=append.Committed))

def keep_pool(self, *arguments, **options):
    begin(self, *arguments, **options)
    self._appender.pool, self._appender._write = self._pools.play, answer_then_commit.__get__(self._appender)

from polish_bank_api.service import Service
write, begin, Service.__init__ = append.Appender._write, Service.__init__, keep_pool
"""


def test_nothing_is_lost_to_one_fault_of_each_kind(tmp_path):
    counts, _ = soak(tmp_path, 1, FAULTS, len(FAULTS))
    assert all(counts[fault.__name__] == 1 for fault in FAULTS)


def test_the_harness_catches_a_server_that_answers_before_the_commit(tmp_path):
    with pytest.raises(AssertionError, match="an acknowledged command is lost"):
        soak(tmp_path, 1, [kill_postgres_in_a_commit], 1, command=patched(tmp_path, ANSWERS_EARLY))
