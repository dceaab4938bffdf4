"""The Merkle tree of RFC 9162, section 2.1, and its proofs that one tree is the beginning of another."""

import hashlib
from collections.abc import Iterator, Sequence

from msgspec import Struct


class Subtree(Struct, frozen=True, gc=False):
    """The complete subtree over 2 ** `level` leaves that is number `index` at its level. It never changes."""

    level: int
    index: int

    @property
    def leaves(self) -> range:
        return range(self.index << self.level, (self.index + 1) << self.level)


class Frontier:
    """A tree that grows a leaf at a time. It keeps only the hashes of its largest complete subtrees."""

    def __init__(self, size: int = 0, peaks: Sequence[bytes] = ()) -> None:
        """`peaks` are the hashes of `subtrees(range(size))`."""
        self.size, self._peaks = size, list(peaks)

    def add(self, leaf: bytes) -> list[bytes]:
        """The hashes of the subtrees that this leaf completes, by level."""
        peak, carry = hashlib.sha256(b"\x00" + leaf).digest(), self.size
        completed = [peak]
        while carry & 1:
            completed.append(peak := _node(self._peaks.pop(), peak))
            carry >>= 1
        self._peaks.append(peak)
        self.size += 1
        return completed

    @property
    def root(self) -> bytes:
        return join(self._peaks)


def subtrees(leaves: range) -> Iterator[Subtree]:
    """The complete subtrees, largest first, that make up the whole tree or one of the ranges of `proof_ranges`."""
    start = leaves.start
    while start < leaves.stop:
        level = (leaves.stop - start).bit_length() - 1
        yield Subtree(level=level, index=start >> level)
        start += 1 << level


def join(hashes: Sequence[bytes]) -> bytes:
    """The hash of a range, from those of its `subtrees`."""
    if not hashes:
        return hashlib.sha256().digest()
    *larger, joined = hashes
    for left in reversed(larger):
        joined = _node(left, joined)
    return joined


def proof_ranges(old_size: int, size: int) -> list[range]:
    """The ranges of leaves whose hashes, in order, prove that the tree of `size` begins with that of `old_size`."""
    if not 0 < old_size < size:
        return []
    ranges, start, end = [], 0, size
    while end != old_size:
        middle = start + (1 << (end - start - 1).bit_length() - 1)
        if old_size <= middle:
            ranges.append(range(middle, end))
            end = middle
        else:
            ranges.append(range(start, middle))
            start = middle
    if start:  # otherwise this is the old tree, whose root the verifier has
        ranges.append(range(start, end))
    return ranges[::-1]


def is_consistent(old_size: int, old_root: bytes, size: int, root: bytes, proof: Sequence[bytes]) -> bool:
    """Whether `proof` shows that the old tree is the beginning of the new one."""
    ranges = proof_ranges(old_size, size)
    if old_size > size or len(proof) != len(ranges):
        return False
    if not ranges:
        return old_root == (root if old_size == size else join([]))
    steps = list(zip(ranges, proof, strict=True))
    old = new = steps.pop(0)[1] if ranges[0].stop == old_size else old_root
    for leaves, hash in steps:
        if leaves.start >= old_size:
            new = _node(new, hash)
        else:
            old, new = _node(hash, old), _node(hash, new)
    return (old, new) == (old_root, root)


def _node(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\x01" + left + right).digest()
