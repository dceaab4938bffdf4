"""Signed checkpoints of the whole feed, and proofs that one extends another."""

from collections.abc import Sequence

from polish_bank import merkle
from polish_bank.checkpoints import Checkpoint, sign_checkpoint
from polish_bank.receipts import Signer
from polish_bank_api.errors import ProblemError
from polish_bank_api.service import following
from polish_bank_api.store.followers import tree
from polish_bank_api.store.pool import Reader


async def latest(reader: Reader, signer: Signer) -> bytes:
    tail = await following.tail_of(reader, tree)
    [root] = await _hashes(reader, [range(tail.through)], stored_through=tail.after)
    return sign_checkpoint(Checkpoint(origin=await tree.origin(reader), size=tail.through, root=root), signer)


async def consistency_proof(reader: Reader, old_size: int, size: int) -> list[bytes]:
    tail = await following.tail_of(reader, tree)
    if not old_size <= size <= tail.through:
        raise ProblemError("invalid_size", f"`old` must be at most `size`, and `size` at most {tail.through}.")
    return await _hashes(reader, merkle.proof_ranges(old_size, size), stored_through=tail.after)


async def _hashes(reader: Reader, ranges: Sequence[range], stored_through: int) -> list[bytes]:
    wanted = {subtree for leaves in ranges for subtree in merkle.subtrees(leaves)}
    try:
        hashes = await tree.hashes(reader, wanted, stored_through)
    except ValueError as error:
        raise following.damaged(error) from None
    return [merkle.join([hashes[subtree] for subtree in merkle.subtrees(leaves)]) for leaves in ranges]
