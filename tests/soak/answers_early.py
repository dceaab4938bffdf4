"""The server with a planted fault: it answers a command before its commit."""

import msgspec

from polish_bank_api.cli import main
from polish_bank_api.store.append import Appender


async def answer_then_commit(self, batch):
    if any(entry is None or entry.name == "create_table" for entry, _ in batch):
        return await write(self, batch)  # or the clients would trip over the fault before any other strikes
    async with self._pool.connection() as connection, connection.transaction():
        entries = msgspec.json.encode([entry for entry, _ in batch]).decode()
        [outcomes] = await (await connection.execute("SELECT append(%s::jsonb)", [entries])).fetchone()
        for (_, future), outcome in zip(batch, outcomes, strict=True):
            future.set_result(outcome)
    return None


write, Appender._write = Appender._write, answer_then_commit
main()
