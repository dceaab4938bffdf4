"""Calling off every open round, when their seeds may be public or are lost."""

from collections.abc import AsyncIterator, Iterable

from polish_bank import VoidRound
from polish_bank.records import timestamp
from polish_bank_api.errors import ProblemError
from polish_bank_api.service.running import Service
from polish_bank_api.service.state import Caller


async def void_open_rounds(
    service: Service, table_ids: Iterable[str], actor: str, why: str
) -> AsyncIterator[tuple[str, int | ProblemError]]:
    """Each table that had an open round, with the round's number or what went wrong."""
    for table_id in table_ids:
        try:
            table = (await service.folds.load(service.reader, table_id)).table
            if table.round_is_open:
                void = VoidRound(round=table.round, note=f"{why} Voided at {timestamp(await service.time.now())}.")
                await service.dealer.play_before_deadline(table_id, void, Caller(actor))
                yield table_id, table.round
        except ProblemError as problem:
            yield table_id, problem
