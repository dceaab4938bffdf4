"""The server with a planted fault: it answers a command before its commit."""

import msgspec

from polish_bank_api.cli import main
from polish_bank_api.log.append import Appender


async def answer_then_commit(self, batch):
    # Creations and empty commits stay honest, or the clients would trip over the fault before any other strikes.
    if honest := [each for each in batch if each[0] is None or each[0].name == "create_table"]:
        await write(self, honest)
    if not (batch := [each for each in batch if each not in honest]):
        return
    async with self._pool.connection() as connection, connection.transaction():
        entries = msgspec.json.encode({"entries": [entry for entry, _ in batch]}).decode()
        [outcomes] = await (await connection.execute("SELECT append(%s::jsonb)", [entries])).fetchone()
        for (_, future), outcome in zip(batch, outcomes, strict=True):
            future.set_result(outcome)


write, Appender._write = Appender._write, answer_then_commit
main()
