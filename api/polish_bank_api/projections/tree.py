"""`tree_nodes`: the feed's Merkle tree. Leaf `position - 1` is the 32 bytes of that record's hash."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from polish_bank import merkle
from polish_bank.merkle import Frontier, Subtree
from polish_bank_api.postgres.connect import Connection, Row, value
from polish_bank_api.postgres.queries import Reader
from polish_bank_api.projections.contract import Positions, Projection, Step

LOWEST_LEVEL = 6  # smaller subtrees are computed from the records, so the tree adds a row for every 32 of them

_ORIGIN = "SELECT origin FROM log_origin"
_LEAVES = """
    ARRAY(SELECT record ->> 'hash' FROM events WHERE position > {after} AND position <= {through} ORDER BY position)"""
_LEAVES_BETWEEN = "SELECT" + _LEAVES.format(after="%(after)s", through="%(through)s")
_PARTS = f"""
    SELECT (SELECT hash FROM tree_nodes n WHERE wanted.is_stored AND (n.level, n.index) = (wanted.level, wanted.index)),
           CASE WHEN NOT is_stored THEN {_LEAVES.format(after="index << level", through="(index + 1) << level")} END
    FROM unnest(%s::int[], %s::bigint[], %s::boolean[]) WITH ORDINALITY AS wanted (level, index, is_stored)
    ORDER BY ordinality"""  # noqa: S608 (constants)


async def origin(reader: Reader) -> str:
    [[name]] = await reader.fetch(_ORIGIN)
    return str(name)


async def hashes(reader: Reader, wanted: Collection[Subtree], stored_through: int) -> dict[Subtree, bytes]:
    """In one query, and so of one history. Raises `ValueError` if a record or a node is missing."""
    parts = sorted({part for subtree in wanted for part in _parts(subtree, stored_through)}, key=repr)
    columns = [each.level for each in parts], [each.index for each in parts]
    rows = await reader.fetch(_PARTS, [*columns, [_is_stored(each, stored_through) for each in parts]])
    known = {part: _hash_of_part(part, row) for part, row in zip(parts, rows, strict=True)}

    def hash_of(subtree: Subtree) -> bytes:
        return known.get(subtree) or merkle.join([hash_of(half) for half in _halves(subtree)])

    return {subtree: hash_of(subtree) for subtree in wanted}


async def _derive(reader: Reader, positions: Positions) -> Step:
    peaks = await hashes(reader, list(merkle.subtrees(range(positions.after))), stored_through=positions.after)
    [[texts]] = await reader.fetch(_LEAVES_BETWEEN, positions.params())
    nodes = _grow(Frontier(positions.after, list(peaks.values())), _leaves(texts, len(positions)))
    insert = """
        added AS (
            INSERT INTO tree_nodes (level, index, hash)
            SELECT node.* FROM moved, unnest(%(levels)s::int[], %(indexes)s::bigint[], %(hashes)s::bytea[]) AS node)"""
    levels, indexes = [each.level for each in nodes], [each.index for each in nodes]
    return Step(sql=insert, params={"levels": levels, "indexes": indexes, "hashes": list(nodes.values())})


def _agrees(connection: Connection, positions: Positions) -> bool:
    frontier, count = Frontier(), 0
    query = """
        SELECT hash FROM unnest(%s::int[], %s::bigint[]) WITH ORDINALITY AS wanted (level, index)
        JOIN tree_nodes USING (level, index) ORDER BY ordinality"""
    for leaves in _pages_of_leaves(connection, positions.through):
        nodes = _grow(frontier, leaves)
        stored = connection.execute(query, [[each.level for each in nodes], [each.index for each in nodes]])
        if [hash for [hash] in stored] != list(nodes.values()):
            return False
        count += len(nodes)
    return bool(count == value(connection, "SELECT count(*) FROM tree_nodes"))


def leaves_from_records(connection: Connection, size: int) -> Iterator[bytes]:
    """Without the stored nodes."""
    for page in Positions(after=0, through=size).pages():
        [[texts]] = connection.execute(_LEAVES_BETWEEN, page.params(), binary=True)
        yield from map(leaf_of, texts)


def roots_of(leaves: Iterable[bytes], sizes: Collection[int]) -> dict[int, bytes]:
    """The tree's root at each of those sizes that the leaves reach."""
    frontier = Frontier()
    roots = {0: frontier.root}
    for leaf in leaves:
        frontier.add(leaf)
        if frontier.size in sizes:
            roots[frontier.size] = frontier.root
    return roots


def _pages_of_leaves(connection: Connection, size: int) -> Iterator[list[bytes]]:
    for page in Positions(after=0, through=size).pages():
        [[texts]] = connection.execute(_LEAVES_BETWEEN, page.params(), binary=True)
        yield _leaves(texts, len(page))


def _grow(frontier: Frontier, leaves: Sequence[bytes]) -> dict[Subtree, bytes]:
    """Add the leaves, and give the nodes that are to be stored."""
    nodes = {}
    for leaf in leaves:
        completed = frontier.add(leaf)
        for level in range(LOWEST_LEVEL, len(completed)):
            nodes[Subtree(level=level, index=(frontier.size >> level) - 1)] = completed[level]
    return nodes


def _is_stored(subtree: Subtree, stored_through: int) -> bool:
    return subtree.level >= LOWEST_LEVEL and subtree.leaves.stop <= stored_through


def _parts(subtree: Subtree, stored_through: int) -> Iterator[Subtree]:
    """Pieces of it that are either stored, or are made of records that no stored node covers."""
    if subtree.level > LOWEST_LEVEL and subtree.leaves.start < stored_through < subtree.leaves.stop:
        for half in _halves(subtree):
            yield from _parts(half, stored_through)
    else:
        yield subtree


def _halves(subtree: Subtree) -> list[Subtree]:
    return [Subtree(level=subtree.level - 1, index=2 * subtree.index + side) for side in (0, 1)]


def _hash_of_part(part: Subtree, row: Row) -> bytes:
    stored, texts = row
    if stored is not None:
        return bytes(stored)
    frontier = Frontier()
    _grow(frontier, _leaves(texts or [], len(part.leaves)))
    return frontier.root


def _leaves(texts: Sequence[str | None], count: int) -> list[bytes]:
    if len(texts) != count:
        raise ValueError("records or nodes of the tree are missing")
    return list(map(leaf_of, texts))


def leaf_of(stated_hash: str | None) -> bytes:
    """A record without a sound hash gives an empty leaf. That is for the audit to find, and must stop no checkpoint."""
    try:
        return bytes.fromhex(stated_hash or "")
    except ValueError:
        return b""


PROJECTION = Projection(name="tree", derive=_derive, agrees=_agrees)
