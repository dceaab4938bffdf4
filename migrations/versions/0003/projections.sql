-- Each projection has a module of the same name in projections/. Its row here is what gives the roles their rights.
CREATE TABLE projections (
    name       text PRIMARY KEY,
    sql_tables text[] NOT NULL,            -- that it fills
    made_in    text NOT NULL,              -- the revision that created them
    position   bigint NOT NULL DEFAULT 0,  -- its rows cover the feed up to this record
    hash       text                        -- of that record
);
INSERT INTO projections SELECT name, '{tree_nodes}', '0002', position, hash FROM followers WHERE name = 'tree';
INSERT INTO projections
SELECT name, '{movements,movement_days}', '0002', position, hash FROM followers WHERE name = 'movements';
DROP TABLE followers;

-- These start empty, and the servers fill them. To convert the old rows would take as long as the log is.
DROP TABLE rounds, round_players, round_spans;
INSERT INTO projections VALUES ('rounds', '{rounds,round_players}', '0003');
CREATE TABLE rounds (
    started_at timestamptz NOT NULL,
    ended_at   timestamptz,
    round      bigint NOT NULL,
    version    bigint NOT NULL,  -- of round_started
    table_id   uuid NOT NULL,
    status     text NOT NULL,
    PRIMARY KEY (table_id, round)
);
CREATE INDEX rounds_by_time ON rounds (started_at, table_id, round);
CREATE INDEX rounds_by_table ON rounds (table_id, started_at, round);
CREATE INDEX rounds_by_span ON rounds USING gist (tstzrange(started_at, ended_at, '[]'));
CREATE INDEX rounds_by_status ON rounds (status, started_at, table_id, round) WHERE status <> 'settled';

-- Who banked or bet in each round.
CREATE TABLE round_players (
    started_at timestamptz NOT NULL,
    round      bigint NOT NULL,
    table_id   uuid NOT NULL,
    player     text NOT NULL,
    PRIMARY KEY (player, started_at, table_id, round)
);

INSERT INTO projections VALUES ('seatings', '{seatings}', '0003');
CREATE TABLE seatings (
    occurred_at timestamptz NOT NULL,
    position    bigint NOT NULL,  -- of the record
    rake        bigint NOT NULL,
    table_id    uuid NOT NULL,
    player      text NOT NULL,
    folded      text COLLATE "C" NOT NULL,  -- the player, without capitals or accents
    unit        text NOT NULL,
    type        text NOT NULL
);
CREATE INDEX seatings_by_player ON seatings (player, occurred_at);
CREATE INDEX seatings_by_folded_player ON seatings (folded, player) WHERE type = 'player_joined';

INSERT INTO projections VALUES ('units', '{units}', '0003');
CREATE TABLE units (
    unit      text PRIMARY KEY,
    on_tables numeric NOT NULL,
    rake      numeric NOT NULL
);
