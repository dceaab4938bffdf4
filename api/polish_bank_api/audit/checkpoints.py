"""Signed checkpoints of the whole feed, and proofs that one extends another."""

from collections.abc import Sequence
from functools import partial

from polish_bank import merkle
from polish_bank.checkpoints import Checkpoint, sign_checkpoint
from polish_bank_api.access.secrets import Secrets
from polish_bank_api.crowds import SharedWork
from polish_bank_api.errors import ProblemError
from polish_bank_api.log.append import Appender
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.projections import following, tree
from polish_bank_api.timing.limits import Limits


class Checkpoints:
    """Anyone may ask, so all callers together get one connection. A crowd that wants proofs delays no checkpoint."""

    def __init__(self, reader: Reader, appender: Appender, secrets: Secrets, limits: Limits) -> None:
        self._reader, self._appender, self._secrets = reader, appender, secrets
        self._signing, self._proving = (SharedWork(1, limits.shared_read_wait) for _ in range(2))

    async def latest(self) -> bytes:
        return await self._signing.run("latest", self._sign)

    async def consistency_proof(self, old_size: int, size: int) -> list[bytes]:
        return await self._proving.run((old_size, size), partial(self._prove, old_size, size))

    async def _sign(self) -> bytes:
        await self._appender.require_no_stuck_commit()  # a witness would take its records for backdated
        tail = await following.tail_of(self._reader, tree.PROJECTION)
        [root] = await self._hashes([range(tail.through)], stored_through=tail.after)
        checkpoint = Checkpoint(origin=await tree.origin(self._reader), size=tail.through, root=root)
        return sign_checkpoint(checkpoint, self._secrets.signer)

    async def _prove(self, old_size: int, size: int) -> list[bytes]:
        tail = await following.tail_of(self._reader, tree.PROJECTION)
        if not old_size <= size <= tail.through:
            raise ProblemError("invalid_size", f"`old` must be at most `size`, and `size` at most {tail.through}.")
        return await self._hashes(merkle.proof_ranges(old_size, size), stored_through=tail.after)

    async def _hashes(self, ranges: Sequence[range], stored_through: int) -> list[bytes]:
        wanted = {subtree for leaves in ranges for subtree in merkle.subtrees(leaves)}
        try:
            hashes = await tree.hashes(self._reader, wanted, stored_through)
        except ValueError as error:
            raise following.damaged(error) from None
        return [merkle.join([hashes[subtree] for subtree in merkle.subtrees(leaves)]) for leaves in ranges]
