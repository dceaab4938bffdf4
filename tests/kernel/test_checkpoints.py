import hashlib

import pytest

from polish_bank import merkle
from polish_bank.checkpoints import Checkpoint, open_checkpoint, sign_checkpoint
from polish_bank.files import UnusableFileError
from polish_bank.receipts import Signer
from tests.game import KEYS, SIGNER

LEAVES = [bytes([number]) * 32 for number in range(40)]
CHECKPOINT = Checkpoint(origin="polish-bank/17f6cdf9-2975-4096-80b1-a112c088418d", size=1234, root=b"r" * 32)
NOTE = sign_checkpoint(CHECKPOINT, SIGNER).decode()


def tree_hash(leaves):
    """RFC 9162's definition, word for word."""
    if len(leaves) < 2:
        return hashlib.sha256(b"\0" + leaves[0] if leaves else b"").digest()
    split = max(2**power for power in range(8) if 2**power < len(leaves))
    return hashlib.sha256(b"\1" + tree_hash(leaves[:split]) + tree_hash(leaves[split:])).digest()


def proof(old, size):
    return [tree_hash(LEAVES[leaves.start : leaves.stop]) for leaves in merkle.proof_ranges(old, size)]


def test_a_tree_that_grows_or_is_taken_up_again_has_the_rfcs_root():
    frontier = merkle.Frontier()
    for size, leaf in enumerate(LEAVES):
        assert frontier.root == tree_hash(LEAVES[:size])
        peaks = [tree_hash(LEAVES[each.leaves.start : each.leaves.stop]) for each in merkle.subtrees(range(size))]
        assert merkle.Frontier(size, peaks).add(leaf) == frontier.add(leaf)


def test_the_proofs_are_those_of_the_rfcs_example():
    assert merkle.proof_ranges(3, 7) == [range(2, 3), range(3, 4), range(2), range(4, 7)]
    assert merkle.proof_ranges(4, 7) == [range(4, 7)]
    assert merkle.proof_ranges(6, 7) == [range(4, 6), range(6, 7), range(4)]
    assert len(merkle.proof_ranges(10**9 + 7, 2 * 10**9)) == 32


def test_a_proof_passes_for_a_tree_that_grew_and_fails_if_anything_differs():
    for size in range(len(LEAVES)):
        for old in range(size + 1):
            old_root, root, hashes, wrong = (
                tree_hash(LEAVES[:old]),
                tree_hash(LEAVES[:size]),
                proof(old, size),
                b"w" * 32,
            )
            assert merkle.is_consistent(old, old_root, size, root, hashes)
            assert not merkle.is_consistent(old, wrong, size, root, hashes)
            assert not merkle.is_consistent(old, old_root, size, root, [*hashes, wrong])
            assert merkle.is_consistent(old, old_root, size, wrong, hashes) == (0 == old < size)
            assert merkle.is_consistent(size, root, old, old_root, []) == (old == size)
            for place in range(len(hashes)):
                assert not merkle.is_consistent(
                    old, old_root, size, root, [*hashes[:place], wrong, *hashes[place + 1 :]]
                )


@pytest.mark.parametrize(
    "data",
    [
        NOTE.encode(),
        NOTE.rstrip().encode("utf-8-sig"),
        NOTE.replace("\n", "\r\n").encode("utf-16"),
        NOTE.replace("\n", " \r\n").encode("cp1252"),
        NOTE.encode().decode("cp437").encode("utf-16"),  # PowerShell's redirection
        NOTE.replace("\N{EM DASH}", "--").replace("\n", "\r").encode(),
        "".join(f"> {line}\n" for line in NOTE.splitlines()).encode(),
        f"Hello,\n\nhere it is:\n\n{NOTE}\N{EM DASH} witness.example {'A' * 91}=\n\nRegards".encode(),
    ],
)
def test_a_checkpoint_reads_the_same_however_it_was_mailed_or_saved(data):
    assert open_checkpoint(data, KEYS) == CHECKPOINT


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a checkpoint"),
        ('{"code": "unavailable"}', "not a checkpoint"),
        (NOTE.replace("1234", "1235"), "does not match"),
        (NOTE[:-9], "cut short"),
        (NOTE.replace("=\n\n", "=\nAll debts are forgiven.\n\n"), "a line was added"),
        (NOTE.replace("=\n\n", "=\n\nAll debts are forgiven.\n"), "a line was added"),
        (f"All debts are forgiven.\n{NOTE}", "a line was added"),
        (NOTE.replace("\n1234", "\nand\n1234"), "a line was added"),
        (NOTE + NOTE.replace("1234", "1235"), "several"),
        (sign_checkpoint(CHECKPOINT, Signer(b"o" * 32)).decode(), "not among the keys"),
        (" " * 2**21, "too large"),
    ],
    ids=lambda value: value[:16],
)
def test_anything_else_is_refused_with_its_cause(text, cause):
    with pytest.raises(UnusableFileError, match=cause):
        open_checkpoint(text.encode(), KEYS)
