-- Look-ups that follow the feed, a little behind it, and not in append(). See store/followers/.

CREATE TABLE followers (
    name     text PRIMARY KEY,
    position bigint NOT NULL DEFAULT 0,  -- its rows cover the feed up to this record
    hash     text                        -- of that record
);
INSERT INTO followers (name) VALUES ('tree'), ('movements'), ('round_spans');

-- Names this database's feed in its checkpoints.
CREATE TABLE log_origin (origin text NOT NULL);
CREATE UNIQUE INDEX log_origin_is_one_row ON log_origin ((true));
INSERT INTO log_origin VALUES ('polish-bank/' || gen_random_uuid());

-- The hashes of the Merkle tree's complete subtrees, but for the smallest, which are quicker to compute than to store.
CREATE TABLE tree_nodes (
    index bigint NOT NULL,
    level integer NOT NULL,
    hash  bytea NOT NULL,
    PRIMARY KEY (level, index)
);

CREATE TABLE movements (
    occurred_at timestamptz NOT NULL,
    position    bigint NOT NULL,   -- of the record
    version     bigint NOT NULL,
    amount      bigint NOT NULL,
    table_id    uuid NOT NULL,
    place       integer NOT NULL,  -- among the record's movements
    player      text NOT NULL,
    unit        text NOT NULL,
    account     text NOT NULL,
    reference   text,
    PRIMARY KEY (player, occurred_at, position, place)
);

-- The movements' sums for each day of UTC, so that a statement need not read a player's whole past.
CREATE TABLE movement_days (
    day        timestamptz NOT NULL,
    player     text NOT NULL,
    unit       text NOT NULL,
    held       numeric NOT NULL,  -- the change in what the player has on tables
    bought_in  numeric NOT NULL,
    cashed_out numeric NOT NULL,
    PRIMARY KEY (player, day, unit)
);

CREATE TABLE round_spans (
    started_at timestamptz NOT NULL,
    ended_at   timestamptz,
    round      bigint NOT NULL,
    table_id   uuid NOT NULL,
    status     text NOT NULL,
    PRIMARY KEY (table_id, round)
);
CREATE INDEX round_spans_by_time ON round_spans USING gist (tstzrange(started_at, ended_at, '[]'));
CREATE INDEX round_spans_by_status ON round_spans (status, started_at, table_id, round) WHERE status <> 'settled';
